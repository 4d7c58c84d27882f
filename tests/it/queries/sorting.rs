//! Sorts and windows that spill, against the same ones in memory. `models` checks those against plain code.

use rstest::rstest;
use selex::Session;
use selex_tests::{session, shown};

/// Keys of every kind, with NULLs and repeats. A `$` stands for a random number.
const KEYS: [&str; 16] = [
    "nullif($ % 3, 0)",
    "$ % 2 = 0",
    "id DIV 7",
    "array(-9223372036854775808, 9223372036854775807, NULL, 0)[$ % 4]",
    "array(double('nan'), 0D, -0D, -1e300, NULL, $ / 7)[$ % 6]",
    "CAST($ % 50 - 25 AS DECIMAL(9, 2))",
    "CAST(xxhash64($ % 300) AS DECIMAL(38, 0)) * 1000",
    "date_add(DATE'1969-12-01', $ % 60)",
    "nullif(left(hex($), $ % 12), '')",
    "array('north', 'north-east', '', NULL)[$ % 4]",
    "'a rather long prefix ' || $ % 400",
    "CAST(repeat(chr(0), $ % 20) AS BINARY)",
    "array('a', 'A', 'b', 'B ', NULL)[$ % 5] COLLATE UTF8_LCASE",
    "if($ % 7 = 0, NULL, struct(nullif($ % 3, 0), left(hex($), 1)))",
    "if($ % 11 = 0, NULL, slice(array(struct(nullif($ % 3, 0)), NULL, struct($ % 5)), 1, $ % 4))",
    "NULL",
];

const ORDERS: [&str; 4] = ["ASC", "DESC", "ASC NULLS LAST", "DESC NULLS FIRST"];

/// A session with the view `t(id, a, b, n, x, s)`, whose keys `a` and `b` and whose values depend on `seed`.
fn table(rows: usize, seed: usize, [a, b]: [&str; 2]) -> Session {
    let a = a.replace('$', &random(seed, 1));
    let b = b.replace('$', &random(seed, 2));
    let n = format!("nullif({} % 9, 0)", random(seed, 3));
    let view = format!(
        "CREATE TEMPORARY VIEW t AS SELECT id, {a} AS a, {b} AS b, {n} AS n, {n} / 7 * hash(id) AS x, \
         repeat('v', {n}) AS s FROM range({rows})"
    );
    let session = session();
    session.set_conf("selex.threads", 2).unwrap();
    session.sql(&view).unwrap();
    session
}

fn random(seed: usize, salt: usize) -> String {
    format!("pmod(hash(id, {seed}, {salt}), 1000000)")
}

fn answer(session: &Session, query: &str) -> String {
    shown(&session.sql(query).unwrap()).unwrap()
}

fn force_spill(session: &Session, batch_size: usize) {
    session.set_conf("selex.forceSpill", true).unwrap();
    session.set_conf("selex.batchSize", batch_size).unwrap();
}

#[test]
fn a_sort_that_spills_gives_the_same_rows_for_keys_of_every_type() {
    for seed in 0..2 * KEYS.len() {
        let keys = [KEYS[seed % KEYS.len()], KEYS[(seed * 7 + seed / KEYS.len() + 3) % KEYS.len()]];
        let session = table(600, seed, keys);
        let sorted = format!("SELECT id, s FROM t ORDER BY a {}, b {}", ORDERS[seed / 5 % 4], ORDERS[seed % 4]);
        let expected = answer(&session, &sorted);
        let first = |limit: usize| expected.split("; ").take(limit).collect::<Vec<_>>().join("; ");

        session.set_conf("selex.batchSize", 50).unwrap();
        assert_eq!(answer(&session, &format!("{sorted} LIMIT 9")), first(9), "{keys:?}");
        force_spill(&session, 40 + seed);
        assert_eq!(answer(&session, &sorted), expected, "{keys:?}");
        assert_eq!(answer(&session, &format!("{sorted} LIMIT 250")), first(250), "{keys:?}");
    }
}

#[test]
fn more_runs_than_one_merge_takes_are_merged_in_passes() {
    let session = table(3000, 0, [KEYS[0], "repeat('wide', 2000)"]);
    let query = "SELECT id, length(b) FROM (SELECT id, b || id AS b FROM t ORDER BY a DESC OFFSET 1)";
    let expected = answer(&session, query);
    force_spill(&session, 9);
    assert_eq!(answer(&session, query), expected);
}

const CALLS: &str = "row_number() OVER w, rank() OVER w, dense_rank() OVER w, percent_rank() OVER w, \
    cume_dist() OVER w, ntile(7) OVER w, lag(s) OVER w, lead(s, 70, 'none') OVER w, lag(n, 3) IGNORE NULLS OVER w, \
    lead(n, 2, id) IGNORE NULLS OVER w, nth_value(s, 5) IGNORE NULLS OVER w, sum(x) OVER w, stddev(x) OVER w, \
    max(s) OVER w, count(*) FILTER (WHERE n > 4) OVER w";

#[rstest]
#[case::small_partitions(["id % 97", KEYS[8]])]
#[case::large_partitions([KEYS[9], KEYS[4]])]
#[case::one_partition(["NULL", KEYS[10]])]
#[case::many_peers([KEYS[1], KEYS[0]])]
#[case::nested_keys([KEYS[13], KEYS[14]])]
fn a_window_that_spills_gives_the_same_values(#[case] keys: [&str; 2]) {
    let session = table(1500, 1, keys);
    let query = format!("SELECT id, {CALLS} FROM t WINDOW w AS (PARTITION BY a ORDER BY b DESC)");
    let expected = answer(&session, &query);
    force_spill(&session, 61);
    assert_eq!(answer(&session, &query), expected);
}

#[rstest]
#[case::whole("ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING")]
#[case::running("ROWS UNBOUNDED PRECEDING")]
#[case::shrinking("ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING")]
#[case::narrow("ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING")]
#[case::wide("ROWS BETWEEN 150 PRECEDING AND 20 PRECEDING")]
#[case::by_value("RANGE BETWEEN 30 PRECEDING AND 5 FOLLOWING")]
#[case::peers("RANGE BETWEEN CURRENT ROW AND CURRENT ROW")]
fn frames_that_spill_agree_to_the_last_digit(#[case] frame: &str) {
    let session = table(1200, 2, [KEYS[1], "if($ % 4 = 0, NULL, $ % 200)"]);
    let calls = "sum(x) OVER w AS total, variance(x) OVER w AS spread, percentile(n, 0.3) OVER w AS share, \
                 nth_value(id, 2) OVER w AS second, collect_list(id) OVER w AS ids, sum(id) OVER w AS id_sum";
    let query = format!(
        "SELECT id, total, spread, share, second, hash(ids), \
         assert_true(coalesce(id_sum, 0) = aggregate(ids, 0L, (sum, id) -> sum + id) AND second <=> get(ids, 1)) \
         FROM (SELECT id, {calls} FROM t WINDOW w AS (PARTITION BY a ORDER BY b {frame}))"
    );
    let expected = answer(&session, &query);
    force_spill(&session, 53);
    assert_eq!(answer(&session, &query), expected);
}

#[rstest]
#[case::short_keys([KEYS[0], KEYS[9]])]
#[case::long_keys([KEYS[3], KEYS[6]])]
fn a_window_with_no_order_gives_the_values_that_sorting_does(#[case] keys: [&str; 2]) {
    let session = table(20_000, 3, keys);
    let query = "SELECT id, sum(x) OVER w, last(n) OVER w, count(s) FILTER (WHERE n > 2) OVER w FROM t \
                 WINDOW w AS (PARTITION BY a, b) ORDER BY id";
    let found = answer(&session, query);
    session.set_conf("selex.fastPaths", false).unwrap();
    assert!(answer(&session, query) == found);
}

#[rstest]
#[case::sort("SELECT id FROM range(300000) ORDER BY -id OFFSET 299998", "1; 0")]
#[case::large_limit("SELECT sum(id) FROM (FROM range(300000) ORDER BY -id LIMIT 200000)", "39999900000")]
#[case::array_keys("SELECT id FROM range(30000) ORDER BY array_repeat(-id, 20) OFFSET 29999", "0")]
#[case::one_partition(
    "SELECT max(r), max(id - before), max(running), min(total) FROM (SELECT id, rank() OVER w AS r, \
     lag(id, 40000) OVER w AS before, sum(id) OVER w AS running, \
     count(*) OVER (ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) AS total \
     FROM range(300000) WINDOW w AS (ORDER BY id))",
    "300000, 40000, 44999850000, 300000"
)]
#[case::sliding_percentile(
    "SELECT sum(p) FROM (SELECT percentile_approx(id, 0.0) OVER (ORDER BY id ROWS 499 PRECEDING) p FROM range(3000))",
    "3126250"
)]
#[case::shared_set(
    "SELECT sum(size(s)) FROM (SELECT collect_set('user' || id) OVER (PARTITION BY id % 2) s FROM range(8000))",
    "32000000"
)]
fn these_are_larger_than_the_memory_limit(#[case] query: &str, #[case] expected: &str) {
    let session = session();
    session.set_conf("selex.threads", 2).unwrap();
    session.set_conf("selex.memoryLimit", "8m").unwrap();
    assert_eq!(answer(&session, query), expected);
}

#[rstest]
fn a_filter_on_a_rank_keeps_the_rows_that_it_would_of_a_whole_window(
    #[values("row_number", "rank", "dense_rank")] function: &str,
    #[values(("r <= 3", 3), ("r > 1 AND 5 > r AND n > 2", 4), ("r = 2", 2), ("r < 1", 0))] filter: (&str, usize),
) {
    let (condition, top) = filter;
    let session = table(2000, top, [KEYS[9], "nullif($ % 150, 0)"]);
    session.set_conf("selex.batchSize", 300).unwrap();
    let query = format!(
        "SELECT * FROM (SELECT id, n, {function}() OVER w AS r, rank() OVER w FROM t \
         WINDOW w AS (PARTITION BY a ORDER BY b)) WHERE {condition}"
    );
    assert!(answer(&session, &format!("EXPLAIN {query}")).contains(&format!("top [{top}]")));
    let found = answer(&session, &query);
    session.set_conf("selex.rewrites", false).unwrap();
    assert_eq!(found, answer(&session, &query));
}

#[test]
fn a_window_that_reads_later_rows_keeps_them_under_a_filter_on_a_rank() {
    let query = "SELECT id, next FROM (SELECT id, rank() OVER w AS r, lead(id) OVER w AS next FROM range(100) \
                 WINDOW w AS (ORDER BY id)) WHERE r = 1";
    assert_eq!(answer(&session(), query), "0, 1");
}

#[test]
fn dictionaries_with_nulls_can_be_the_keys_of_the_first_rows() {
    let session = table(900, 4, ["id DIV 30", "0"]);
    let sorted = "SELECT id, name FROM (SELECT id, first(s) OVER (PARTITION BY a) AS name FROM t)";
    for order in ORDERS {
        let query = format!("{sorted} ORDER BY name {order}, id DESC");
        let expected: Vec<_> = answer(&session, &query).split("; ").take(40).map(str::to_owned).collect();
        session.set_conf("selex.batchSize", 100).unwrap();
        assert_eq!(answer(&session, &format!("{query} LIMIT 40")), expected.join("; "));
    }
}

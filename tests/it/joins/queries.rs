//! Joins in whole queries: their memory, their time, their errors, and the filters that they send down.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rstest::rstest;
use selex::{Session, udf};
use selex_tests::{session, shown};

use crate::limits::{capped, joined};

fn with(settings: &[(&str, &str)]) -> Session {
    let session = session();
    for (key, value) in settings {
        session.set_conf(key, *value).unwrap();
    }
    session
}

fn answer(session: &Session, query: &str) -> String {
    shown(&session.sql(query).unwrap()).unwrap_or_else(|error| error.condition().to_owned())
}

#[rstest]
#[case::streamed_side("SELECT count(*) FROM range(2000000) JOIN range(2049) USING (id)", "2049")]
#[case::both_large(
    "SELECT count(*), sum(b.id) FROM range(400000) a JOIN range(400000) b ON a.id * 3 = b.id",
    "133334, 26666733333"
)]
#[case::full(
    "SELECT count(*), count(a.id) FROM range(300000) a FULL JOIN range(200000, 500000) b ON a.id = b.id",
    "500000, 300000"
)]
#[case::one_key(
    "SELECT count(*) FROM range(300000) a LEFT SEMI JOIN range(300000) b ON a.id DIV 900000 = b.id DIV 900000 AND a.id > b.id + 299990",
    "9"
)]
#[case::no_key(
    "SELECT count(*), count(b.id) FROM range(200000) a LEFT JOIN range(200000) b ON a.id > b.id + 199997",
    "200001, 3"
)]
fn a_join_keeps_to_a_small_memory_limit(#[case] query: &str, #[case] expected: &str) {
    assert_eq!(answer(&with(&[("selex.memoryLimit", "4m"), ("selex.batchSize", "4096")]), query), expected);
}

/// Each has billions of pairs.
#[rstest]
#[case::between(
    "range(200000) a JOIN (SELECT id * 10 lo, id * 10 + 9 hi FROM range(20000)) b ON a.id BETWEEN lo AND hi",
    "200000"
)]
#[case::band("range(60000) a JOIN range(60000) b ON b.id BETWEEN a.id - 1 AND a.id + 1", "179998")]
#[case::one_long_interval(
    "range(60000) a JOIN (SELECT id lo, if(id = 0, 99999, id) hi FROM range(60000)) b ON a.id BETWEEN lo AND hi",
    "119999"
)]
#[case::overlap(
    "range(60000) a JOIN range(60000) b ON a.id < b.id + 2 AND b.id < a.id + 2 AND a.id % 2 = b.id % 2",
    "60000"
)]
#[case::ties("range(60000) a JOIN range(60000) b ON a.id DIV 60000 < b.id DIV 59999", "60000")]
fn a_range_join_does_not_test_every_pair(#[case] tables: &str, #[case] expected: &str) {
    assert_eq!(answer(&session(), &format!("SELECT count(*) FROM {tables}")), expected);
}

#[rstest]
#[case::guarded("ON a.id <> 70 AND b.id < 100 DIV (a.id - 70) AND a.id > b.id", "357")]
#[case::unguarded("ON b.id < 100 DIV (a.id - 70)", "DIVIDE_BY_ZERO")]
fn a_bound_of_a_range_fails_as_its_condition_does(#[case] condition: &str, #[case] expected: &str) {
    let query = format!("SELECT count(b.id) FROM range(100) a LEFT JOIN range(200) b {condition}");
    assert_eq!(answer(&with(&[("selex.fastPaths", "false")]), &query), expected);
    assert_eq!(answer(&session(), &query), expected);
}

#[rstest]
#[case::condition(
    "SELECT a.id FROM range(9000) a JOIN range(10) b ON a.id % 10 = b.id AND 1 DIV (a.id - b.id - 5000) < 5",
    "DIVIDE_BY_ZERO"
)]
#[case::second_match(
    "SELECT (SELECT id FROM range(9) b WHERE b.id = a.id % 5 OR a.id = 5000) FROM range(9000) a",
    "SCALAR_SUBQUERY_TOO_MANY_ROWS"
)]
#[case::left_side(
    "SELECT x FROM (SELECT id, 1 DIV (id - 5000) x FROM range(9000)) LEFT JOIN range(20000) USING (id)",
    "DIVIDE_BY_ZERO"
)]
fn the_rows_before_an_error_go_on(
    #[case] query: &str,
    #[case] condition: &str,
    #[values("1000", "32768")] batch_size: &str,
    #[values("false", "true")] force_spill: &str,
) {
    let session = with(&[("selex.batchSize", batch_size), ("selex.forceSpill", force_spill)]);
    assert_eq!(answer(&session, &format!("SELECT count(*) FROM ({query} LIMIT 100)")), "100");
    assert_eq!(answer(&session, query), condition);
}

/// Most rows have no match, so they are tested with a Bloom filter first.
#[rstest]
#[case::integers("a.id * 1000003 = b.id * 7000021 AND nullif(a.id % 7, 0) <=> nullif(b.id % 1, 0)")]
#[case::strings("concat('a rather long prefix ', a.id) = concat('a rather long prefix ', b.id * 7)")]
fn a_few_of_many_rows_find_their_keys(#[case] condition: &str) {
    let query = format!("SELECT count(*), sum(b.id) FROM range(40000) a JOIN range(5000) b ON {condition}");
    assert_eq!(answer(&session(), &query), "5000, 12497500");
}

#[test]
fn a_limit_does_not_hide_a_second_match_in_a_larger_table() {
    let query = "SELECT (SELECT id FROM range(5000) b WHERE b.id % 100 = a.id) FROM range(100) a LIMIT 2";
    assert_eq!(answer(&session(), query), "SCALAR_SUBQUERY_TOO_MANY_ROWS");
}

#[rstest]
#[case::past_a_limit(
    "(FROM range(2000) a LEFT SEMI JOIN range(5000) b ON a.id = b.id AND 1 DIV (int(a.id < 500) + b.id - a.id) = 1 LIMIT 5)",
    "5"
)]
#[case::after_each_match(
    "range(100000) a LEFT SEMI JOIN range(400000) b ON a.id = b.id DIV 4 AND 1 DIV (3 - b.id + 4 * a.id) >= 0",
    "100000"
)]
fn a_semi_join_with_a_larger_table_spares_the_pairs_that_it_does_not_reach(
    #[case] table: &str,
    #[case] expected: &str,
) {
    assert_eq!(answer(&session(), &format!("SELECT count(*) FROM {table}")), expected);
}

#[test]
fn an_empty_build_side_spares_the_probe_side() {
    let query = "SELECT count(*) FROM range(1000000000000) a JOIN (SELECT * FROM range(5) WHERE id * id = 3) b ON a.id % 7 = b.id";
    assert_eq!(answer(&session(), query), "0");
}

#[test]
fn large_values_make_small_batches() {
    let query = "SELECT sum(length(concat(text, a.id % 10))) FROM range(3000) a \
                 JOIN (SELECT id, repeat(string(id), 100000) text FROM range(2)) b ON a.id % 2 = b.id";
    capped(|| assert_eq!(answer(&session(), query), "300003000"));
}

#[test]
fn a_long_chain_of_full_joins_fits_the_stack() {
    let joins = joined(300, " ", |n| format!("FULL JOIN range(2) t{n} ON a.id = t{n}.id"));
    capped(|| assert_eq!(answer(&session(), &format!("SELECT count(*) FROM range(3) a {joins}")), "3"));
}

/// Each table has a column `k`, and is joined to a few values of it.
#[rstest]
#[case::grouping("SELECT k, sum(v) v FROM t GROUP BY k")]
#[case::other_than_the_key("SELECT max(k) k, v FROM t GROUP BY v")]
#[case::rollup("SELECT k, sum(v) v FROM t GROUP BY ROLLUP(k)")]
#[case::half_a_group("SELECT k, 6 DIV (count(*) DIV 9) v FROM t GROUP BY k")]
#[case::partition("SELECT k, rank() OVER (PARTITION BY k ORDER BY v) v FROM t")]
#[case::across_partitions("SELECT k, rank() OVER (PARTITION BY v ORDER BY k) v FROM t")]
#[case::limit("SELECT k, v FROM t LIMIT 20")]
#[case::top("SELECT k, v FROM t ORDER BY v, k LIMIT 20")]
#[case::volatile("SELECT k, int(rand(1) * 1000) v FROM t")]
#[case::swapped_union("SELECT k, v FROM t UNION ALL SELECT v, k FROM t")]
#[case::generator("SELECT k, explode(array(v, k)) v FROM t")]
#[case::shared("WITH s AS (SELECT k, sum(v) v FROM t GROUP BY k) SELECT a.k, b.v FROM s a JOIN s b ON a.k = b.k + 1")]
#[case::outer_left("SELECT a.k, 6 DIV coalesce(b.v + 1, 0) v FROM t a LEFT JOIN t b ON a.k = b.k AND a.v = b.v")]
#[case::outer_right("SELECT b.k, a.v FROM t a LEFT JOIN t b ON a.id = b.id + 1")]
#[case::full("SELECT a.k, b.v FROM t a FULL JOIN t b ON a.k = b.v AND a.id = b.id")]
#[case::anti("SELECT k, 6 DIV (k DIV 7) v FROM t a WHERE NOT EXISTS (SELECT 1 FROM t b WHERE b.v = a.k)")]
#[case::widened("SELECT bigint(k) k, v FROM (SELECT smallint(k) k, max(v) v FROM t GROUP BY 1)")]
#[case::narrowed("SELECT try_cast(k AS TINYINT) k, v FROM (SELECT k * 5 k, max(v) v FROM t GROUP BY 1)")]
fn key_filters_change_no_answer(#[case] table: &str, #[values("3, 10, 41", "3, 10, 4000000000000")] keys: &str) {
    let query = format!(
        "WITH t AS (FROM view) SELECT count(*), sum(hash(k, v)) FROM ({table}) JOIN (SELECT explode(array({keys})) k) USING (k)"
    );
    // The last batch is left unfiltered, since few of its rows would be dropped.
    let key_of = |id: usize| if (600..899).contains(&id) { [3, 10][id % 2] } else { id % 50 };
    let answer = |fast_paths| {
        let session = with(&[("selex.fastPaths", fast_paths), ("selex.batchSize", "300")]);
        let rows = (0..900).map(|id| format!("({id}, {}, {})", key_of(id), id % 7));
        let rows = Vec::from_iter(rows).join(", ");
        session.sql(&format!("CREATE TEMPORARY VIEW view AS FROM VALUES {rows} AS v(id, k, v)")).unwrap();
        shown(&session.sql(&query).unwrap()).unwrap()
    };
    assert_eq!(answer("true"), answer("false"));
}

#[rstest]
#[case::integers("")]
#[case::strings("'")]
fn a_key_filter_spares_the_work_below_a_grouping(#[case] quote: &str) {
    let session = session();
    let calls = Arc::new(AtomicUsize::new(0));
    let counted = calls.clone();
    let count = move |value: i64| {
        counted.fetch_add(1, Ordering::Relaxed);
        value
    };
    session.register_udf("counted", udf(count)).unwrap();
    let rows = joined(1000, ", ", |id| format!("({id}, {quote}{id}{quote})"));
    let query = format!(
        "SELECT sum(v) FROM (SELECT k, sum(counted(id)) v FROM VALUES {rows} AS t(id, k) GROUP BY k) \
         JOIN (VALUES ({quote}7{quote}), ({quote}8{quote})) AS u(k) USING (k)"
    );
    assert_eq!(answer(&session, &query), "15");
    assert!(calls.load(Ordering::Relaxed) < 10);
}

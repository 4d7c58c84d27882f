//! Groupings against a plain model, for keys of each kind, few and many groups, several threads, and spilling.

use std::collections::{BTreeSet, HashMap};

use rstest::rstest;
use selex::{Session, Value};
use selex_tests::{session, shown};

/// A key as a function of `n`, and something that is the same text exactly where the key is equal.
type Key = (&'static str, &'static str);

const DENSE: Key = ("nullif(int(n) - 40, 3)", "n");
const FALLING: Key = ("-(id div 3) * (n % 2)", "-(id div 3) * (n % 2)");
const SPARSE: Key = ("array(-9223372036854775808, 9223372036854775807, NULL, xxhash64(n))[least(n, 3)]", "n");
const WIDE: Key = ("CAST(xxhash64(n) AS DECIMAL(38, 0)) * (n % 3 * 1000 + 1)", "n");
const MONEY: Key = ("CAST(n / 4 AS DECIMAL(12, 2))", "n");
const FLAG: Key = ("if(n % 3 = 0, NULL, n % 3 = 1)", "n % 3");
const DOUBLES: Key = ("array(double('nan'), if(id % 2 = 0, 0D, -0D), NULL, n / 7)[least(n, 3)]", "n");
const GROWING_TEXT: Key = ("nullif(repeat('é', id div 900) || n, '1')", "id div 900 || ' ' || n");
const LONG_TEXT: Key = ("if(n = 2, NULL, 'a rather long prefix ' || n)", "n");
const COLLATED: Key = ("(if(id % 2 = 0, 'a', 'A') || n) COLLATE UTF8_LCASE", "n");
const NESTED: Key = ("if(n = 1, NULL, array(named_struct('x', nullif(n, 0)), NULL))", "n");
const MAPS: Key = ("if(id % 2 = 0, map(0, n, 1, 1L), map(1, 1L, 0, n))", "n");
const VOID: Key = ("NULL", "0");

/// Threads, rows in a batch, and whether all is spilled.
const RUNS: [(usize, usize, bool); 4] = [(1, 500, false), (3, 10, false), (1, 8192, true), (4, 100, true)];

fn configured((threads, batch_size, spills): (usize, usize, bool)) -> Session {
    let session = session();
    session.set_conf("selex.threads", threads).unwrap();
    session.set_conf("selex.batchSize", batch_size).unwrap();
    session.set_conf("selex.forceSpill", spills).unwrap();
    session
}

fn query(session: &Session, sql: &str) -> Vec<Vec<Value>> {
    session.sql(sql).unwrap().values().unwrap()
}

fn longs(values: impl IntoIterator<Item = i64>) -> Value {
    Value::Array(values.into_iter().map(Value::Long).collect())
}

/// Aggregates of `id`, and their results for a group with these ids.
type Aggregates = (&'static str, fn(&[i64]) -> Vec<Value>);

const EXPORTED: Aggregates =
    ("count(*), sum(id), last(id), max(string(id)), count(1) FILTER (WHERE id % 2 = 0)", |ids| {
        vec![
            Value::Long(ids.len() as i64),
            Value::Long(ids.iter().sum()),
            Value::Long(ids[ids.len() - 1]),
            Value::String(ids.iter().map(i64::to_string).max().unwrap()),
            Value::Long(ids.iter().filter(|&id| id % 2 == 0).count() as i64),
        ]
    });
const LOGGED: Aggregates = ("collect_list(id), max_by(id, id, 2)", |ids| {
    vec![longs(ids.iter().copied()), longs(ids.iter().copied().rev().take(2))]
});
const DISTINCT: Aggregates = ("count(DISTINCT id % 5), collect_list(DISTINCT id % 7)", |ids| {
    let mut seen = BTreeSet::new();
    let remainders: BTreeSet<i64> = ids.iter().map(|id| id % 5).collect();
    vec![Value::Long(remainders.len() as i64), longs(ids.iter().map(|id| id % 7).filter(|&rest| seen.insert(rest)))]
});

/// Checks a grouping of `rows` rows by `keys`, which are made of seeded numbers below `draws`.
fn check(keys: &[Key], rows: usize, draws: usize, (aggregates, results_of): Aggregates, runs: &[(usize, usize, bool)]) {
    let numbers = format!("SELECT id, bigint(pmod(hash(id, {draws}), {draws})) AS n FROM range({rows})");
    let list = |of: fn(&Key) -> &str| keys.iter().map(of).collect::<Vec<_>>().join(", ");
    let mut groups: Vec<Vec<i64>> = Vec::new();
    let mut positions = HashMap::new();
    for (row, id) in query(&session(), &format!("SELECT {} FROM ({numbers})", list(|key| key.1))).iter().zip(0..) {
        let position = *positions.entry(format!("{row:?}")).or_insert(groups.len());
        groups.resize(groups.len().max(position + 1), Vec::new());
        groups[position].push(id);
    }
    let names = (0..keys.len()).map(|key| format!("k{key}")).collect::<Vec<_>>().join(", ");
    let table = format!("(SELECT id, {} FROM ({numbers})) AS t(id, {names})", list(|key| key.0));
    // As text, NaN is equal to itself. A group shows -0.0 as 0.0.
    let text = |row: &[Value]| format!("{row:?}").replace("-0.0", "0.0");
    let key_rows = query(&session(), &format!("SELECT {names} FROM {table}"));
    let row_of = |ids: &Vec<i64>| text(&[key_rows[ids[0] as usize].clone(), results_of(ids)].concat());
    for &run in runs {
        let sql = format!("SELECT {names}, {aggregates} FROM {table} GROUP BY {names}");
        let mut found: Vec<String> = query(&configured(run), &sql).iter().map(|row| text(row)).collect();
        let mut expected: Vec<String> = groups.iter().map(row_of).collect();
        let (.., spills) = run;
        if spills {
            found.sort();
            expected.sort();
        }
        assert_eq!(found.len(), expected.len(), "{run:?}");
        assert_eq!(found.iter().zip(&expected).find(|(found, expected)| found != expected), None, "{run:?}");
    }
}

#[rstest]
fn keys_of_each_kind_make_the_groups_of_a_model(
    #[values(
        &[DENSE][..], &[FALLING], &[SPARSE], &[WIDE], &[DOUBLES], &[GROWING_TEXT], &[COLLATED], &[NESTED], &[MAPS],
        &[FLAG, VOID, MONEY], &[LONG_TEXT, SPARSE, FALLING, GROWING_TEXT]
    )]
    keys: &[Key],
    #[values(6, 2000)] draws: usize,
) {
    check(keys, 3000, draws, EXPORTED, &RUNS);
}

#[rstest]
fn each_kind_of_aggregate_sees_its_rows_in_order(
    #[values(LOGGED, DISTINCT)] aggregates: Aggregates,
    #[values(&[DENSE][..], &[COLLATED, FLAG])] keys: &[Key],
    #[values(2, 700)] draws: usize,
) {
    check(keys, 3000, draws, aggregates, &RUNS);
}

/// Enough rows for several waves, and for partitions that are partitioned again.
#[rstest]
#[case(EXPORTED, 40_000, 30_000)]
#[case(LOGGED, 100_000, 1)]
#[case(DISTINCT, 40_000, 5000)]
fn large_groupings_match_the_model(#[case] aggregates: Aggregates, #[case] rows: usize, #[case] draws: usize) {
    check(&[DENSE], rows, draws, aggregates, &[(2, 64, false), (2, 4096, true)]);
}

#[rstest]
fn doubles_round_alike_for_any_threads_batches_and_memory(#[values("1", "id % 3", "id % 900", "id div 5")] key: &str) {
    let groups =
        format!("SELECT sum(x) s, stddev(x) d, sum(DISTINCT x) u FROM t GROUP BY {key}").replace(" GROUP BY 1", "");
    let sql = format!(
        "WITH t AS (SELECT id, 1 / (id + 1) x FROM range(70000)) SELECT bit_xor(xxhash64(s, d, u)) FROM ({groups})"
    );
    let hashes = [(1, 8192, false), (3, 1000, false), (2, 3333, true)].map(|run| query(&configured(run), &sql));
    assert_eq!(hashes[0], hashes[1]);
    assert_eq!(hashes[0], hashes[2]);
}

#[rstest]
#[case::many_groups(
    "SELECT count(*), max(n) FROM (SELECT count(*) n FROM range(600000) GROUP BY id * 1000)",
    "600000, 1"
)]
#[case::distinct_beside_plain("SELECT count(*), count(DISTINCT id % 10) FROM range(3000000)", "3000000, 10")]
#[case::many_distinct("SELECT count(DISTINCT xxhash64(id)) FROM range(600000)", "600000")]
#[case::sketches("SELECT max(c) FROM (SELECT approx_count_distinct(id, 0.01) c FROM range(50000) GROUP BY id)", "1")]
#[case::lists("SELECT sum(size(l)) FROM (SELECT collect_list(id) l FROM range(600000) GROUP BY id % 500)", "600000")]
fn a_grouping_runs_in_less_memory_than_its_data(#[case] sql: &str, #[case] expected: &str) {
    let session = configured((2, 4096, false));
    session.set_conf("selex.memoryLimit", "12m").unwrap();
    assert_eq!(shown(&session.sql(sql).unwrap()).unwrap(), expected);
}

#[rstest]
fn sums_of_few_groups_are_exact_at_any_size(#[values("1", "1125899906842624", "4000000000000000")] scale: &str) {
    let value = format!("nullif(id % 5 - 2, 1) * {scale}");
    let sql = format!(
        "SELECT sum(CAST({value} AS DECIMAL(18, 0))), sum(CAST({value} AS DECIMAL(30, 0)) * 100000), count({value}) \
         FROM range(5000) GROUP BY id % 3"
    );
    let plain = session();
    plain.set_conf("selex.fastPaths", false).unwrap();
    assert_eq!(query(&session(), &sql), query(&plain, &sql));
}

#[rstest]
fn grouping_sets_give_what_repeated_rows_do(
    #[values("ROLLUP (a, b, c)", "a, CUBE (b, c)", "GROUPING SETS ((a), (b, c), (a), ())")] sets: &str,
    #[values("id >= 0", "hash(id) = 1")] condition: &str,
) {
    let rows =
        format!("SELECT id, nullif(id % 5, 0) a, string(id % 37) b, id % 2 = 0 c FROM range(2500) WHERE {condition}");
    let aggregates = "count(*), avg(int(id)), sum(id * 1.5) FILTER (WHERE c), max(b), collect_set(a)";
    let sql = format!("SELECT a, b, c, grouping_id(), {aggregates} FROM ({rows}) GROUP BY {sets} ORDER BY 1, 2, 3, 4");
    let plain = session();
    plain.set_conf("selex.fastPaths", false).unwrap();
    let expected = query(&plain, &sql);
    assert_eq!(expected.is_empty(), condition != "id >= 0");
    for run in [RUNS[0], RUNS[3]] {
        assert_eq!(query(&configured(run), &sql), expected);
    }
}

#[rstest]
fn a_wide_pivot_puts_each_row_in_its_cell(#[values(false, true)] spills: bool) {
    let values = (0..300).map(|value| value.to_string()).collect::<Vec<_>>().join(", ");
    let rows = "SELECT id % 7 AS g, id % 301 AS p, id FROM range(1500)";
    let sql = format!("SELECT * FROM ({rows}) PIVOT (sum(id) FOR p IN ({values})) ORDER BY g");
    let found = query(&configured((2, 500, spills)), &sql);
    assert_eq!(found.len(), 7);
    for (row, group) in found.iter().zip(0..) {
        for (cell, value) in row[1..].iter().zip(0..) {
            assert_eq!(cell.as_i64(), (value..1500).step_by(301).filter(|id| id % 7 == group).reduce(|a, b| a + b));
        }
    }
}

#[test]
fn the_best_of_many_rows_keep_the_order_of_their_ties() {
    let found = query(&session(), "SELECT max_by(id, id div 2, 20000) FROM range(50000)");
    assert_eq!(found[0][0], longs((15_000..25_000).rev().flat_map(|key| [2 * key, 2 * key + 1])));
}

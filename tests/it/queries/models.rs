//! Each operator against a plain model of it, on enough rows to take its parallel paths.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap};

use rstest::rstest;
use selex::{Session, Value};
use selex_tests::session;

const ROWS: usize = 70_000;

/// Keys of each width, with NULLs and repeats. They are functions of `id`.
const FEW: &str = "nullif(pmod(hash(id), 7), 0)";
const MANY: &str = "nullif(pmod(hash(id, 1), 50000), 3)";
const EXTREMES: &str = "array(-9223372036854775808, 9223372036854775807, NULL, 0)[pmod(hash(id, 2), 4)]";
const DOUBLES: &str = "array(double('nan'), 0D, -1e300, NULL, hash(id) / 7)[pmod(hash(id, 3), 5)]";
const WIDE: &str = "CAST(xxhash64(id % 30000) AS DECIMAL(38, 0)) * 1000";
const SHORT_TEXT: &str = "nullif(left(hex(hash(id, 4)), id % 12), '')";
const LONG_TEXT: &str = "nullif('a rather long prefix ' || pmod(hash(id, 5), 40000), 'a rather long prefix 7')";
const NESTED: &str = "if(id % 11 = 0, NULL, slice(array(struct(nullif(id % 3, 0)), NULL, struct(id % 5)), 1, id % 4))";

/// A session with the view `t(id, a, b)`, and the rows of that view.
fn table(rows: usize, [a, b]: [&str; 2], threads: usize, batch_size: usize) -> (Session, Vec<Vec<Value>>) {
    let session = session();
    let values = query(&session, &format!("SELECT id, {a} AS a, {b} AS b FROM range({rows})"));
    session.sql(&format!("CREATE TEMPORARY VIEW t AS SELECT id, {a} AS a, {b} AS b FROM range({rows})")).unwrap();
    session.set_conf("selex.threads", threads).unwrap();
    session.set_conf("selex.batchSize", batch_size).unwrap();
    (session, values)
}

fn query(session: &Session, sql: &str) -> Vec<Vec<Value>> {
    session.sql(sql).unwrap().values().unwrap()
}

fn numbers(session: &Session, sql: &str) -> Vec<Vec<Option<i64>>> {
    query(session, sql).iter().map(|row| row.iter().map(Value::as_i64).collect()).collect()
}

/// Spark's ascending order.
fn compare(left: &Value, right: &Value) -> Ordering {
    match (left, right) {
        (Value::Null, _) | (_, Value::Null) => right.is_null().cmp(&left.is_null()),
        (Value::Double(x), Value::Double(y)) => x.partial_cmp(y).unwrap_or(x.is_nan().cmp(&y.is_nan())),
        (Value::Decimal(x, _), Value::Decimal(y, _)) => x.cmp(y),
        (Value::String(x), Value::String(y)) => x.cmp(y),
        (Value::Array(x), Value::Array(y)) | (Value::Struct(x), Value::Struct(y)) => {
            x.iter().zip(y).map(|(x, y)| compare(x, y)).find(|order| order.is_ne()).unwrap_or(x.len().cmp(&y.len()))
        }
        _ => left.as_i64().cmp(&right.as_i64()),
    }
}

#[rstest]
#[case([FEW, MANY])]
#[case([EXTREMES, DOUBLES])]
#[case([NESTED, LONG_TEXT])]
#[case([SHORT_TEXT, WIDE])]
fn a_sort_is_stable_and_a_limit_keeps_its_start(#[case] keys: [&str; 2]) {
    let (session, mut rows) = table(ROWS, keys, 3, 5000);
    rows.sort_by(|x, y| compare(&y[1], &x[1]).then(x[2].is_null().cmp(&y[2].is_null())).then(compare(&x[2], &y[2])));
    let expected: Vec<_> = rows.iter().map(|row| vec![row[0].as_i64()]).collect();
    let sorted = "SELECT id FROM t ORDER BY a DESC, b NULLS LAST";
    assert!(numbers(&session, sorted) == expected);
    assert!(numbers(&session, &format!("{sorted} LIMIT 900 OFFSET 100")) == expected[100..1000]);
}

#[rstest]
#[case([FEW, EXTREMES], 2, 8192)]
#[case([FEW, MANY], 8, 3000)]
#[case([MANY, "0"], 8, 16)]
#[case([DOUBLES, WIDE], 3, 8192)]
#[case([NESTED, FEW], 1, 2000)]
#[case([LONG_TEXT, SHORT_TEXT], 2, 8192)]
#[case([WIDE, "struct(xxhash64(id % 7), xxhash64(id % 5), xxhash64(id % 3), xxhash64(id % 11))"], 2, 8192)]
fn groups_come_in_the_order_of_their_first_rows(
    #[case] keys: [&str; 2],
    #[case] threads: usize,
    #[case] batch_size: usize,
) {
    let (session, rows) = table(ROWS, keys, threads, batch_size);
    let mut groups = HashMap::<_, Vec<i64>>::new();
    rows.iter().for_each(|row| groups.entry(format!("{:?}", &row[1..])).or_default().extend(row[0].as_i64()));
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort();

    let odd_sum = |ids: &[i64]| ids.iter().copied().filter(|id| id % 2 == 1).reduce(|x, y| x + y);
    let plain = |ids: &Vec<i64>| vec![Some(ids[0]), ids.last().copied(), Some(ids.len() as i64), odd_sum(ids)];
    let found = numbers(
        &session,
        "SELECT first(id), last(id), count(*), sum(id) FILTER (WHERE id % 2 = 1) FROM t GROUP BY a, b",
    );
    assert!(found == groups.iter().map(plain).collect::<Vec<_>>());

    let remainders =
        |ids: &Vec<i64>| vec![Some((0..5).filter(|&rest| ids.iter().any(|id| id % 5 == rest)).count() as i64)];
    let found = numbers(&session, "SELECT count(DISTINCT id % 5) FROM t GROUP BY a, b");
    assert!(found == groups.iter().map(remainders).collect::<Vec<_>>());
}

#[rstest]
#[case::indexed_once(MANY, 35_000, 8192)]
#[case::hashed(LONG_TEXT, 35_000, 8192)]
#[case::indexed_for_each_strip(MANY, 1000, 8192)]
#[case::more_matches_than_a_batch_holds(FEW, 200, 20)]
fn joins_match_a_nested_loop(#[case] key: &str, #[case] rows: usize, #[case] batch_size: usize) {
    let (session, rows) = table(rows, [key, "0"], 2, batch_size);
    let mut by_key = HashMap::<_, Vec<i64>>::new();
    for row in rows.iter().filter(|row| !row[1].is_null()) {
        by_key.entry(format!("{:?}", row[1])).or_default().extend(row[0].as_i64());
    }
    let mut partners = BTreeMap::<i64, Vec<i64>>::from_iter((0..rows.len() as i64).map(|id| (id, Vec::new())));
    for ids in by_key.values() {
        partners.extend(ids.iter().map(|&id| (id, ids.iter().copied().filter(|&later| later > id).collect())));
    }
    let join = |columns: &str, kind: &str| {
        numbers(&session, &format!("SELECT {columns} FROM t l {kind} JOIN t r ON l.a = r.a AND l.id < r.id"))
    };
    let pairs = |(&id, partners): (&i64, &Vec<i64>)| {
        let lonely = partners.is_empty().then_some(None);
        Vec::from_iter(partners.iter().copied().map(Some).chain(lonely).map(|partner| vec![Some(id), partner]))
    };
    let left: Vec<_> = partners.iter().flat_map(pairs).collect();
    assert!(join("l.id, r.id", "LEFT") == left);
    assert!(join("l.id, r.id", "INNER").iter().eq(left.iter().filter(|pair| pair[1].is_some())));
    for (kind, is_empty) in [("SEMI", false), ("ANTI", true)] {
        assert!(
            join("l.id", kind)
                .concat()
                .into_iter()
                .flatten()
                .eq(partners.keys().copied().filter(|id| partners[id].is_empty() == is_empty))
        );
    }
    let mut unmatched = partners.clone();
    partners.values().flatten().for_each(|id| drop(unmatched.remove(id)));
    assert!(
        join("l.id, r.id", "FULL")
            .into_iter()
            .eq(left.into_iter().chain(unmatched.into_keys().map(|id| vec![None, Some(id)])))
    );
}

#[rstest]
fn frames_of_any_width_match_their_rows(
    #[values("ROWS", "RANGE")] unit: &str,
    #[values((-2, 1), (-90, 40), (-5000, 0), (0, 5000), (30, 200), (-300, -100))] frame: (i64, i64),
) {
    let (session, _) = table(1500, ["id % 2", "pmod(hash(id), 600)"], 2, 8192);
    let over =
        format!("OVER (PARTITION BY a ORDER BY b {unit} BETWEEN {} FOLLOWING AND {} FOLLOWING)", frame.0, frame.1);
    let rows = numbers(
        &session,
        &format!("SELECT a, b, id, sum(id) {over}, min(id) {over}, first(id) {over}, last(id) {over} FROM t"),
    );
    for partition in rows.chunk_by(|x, y| x[0] == y[0]) {
        let place = |row: usize| if unit == "ROWS" { row as i64 } else { partition[row][1].unwrap() };
        for (row, found) in partition.iter().enumerate() {
            let inside =
                (0..partition.len()).filter(|&other| (frame.0..=frame.1).contains(&(place(other) - place(row))));
            let ids: Vec<i64> = inside.filter_map(|other| partition[other][2]).collect();
            let sum = ids.iter().copied().reduce(|x, y| x + y);
            assert_eq!(found[3..], [sum, ids.iter().min().copied(), ids.first().copied(), ids.last().copied()]);
        }
    }
}

#[rstest]
#[case([FEW, DOUBLES])]
#[case([MANY, EXTREMES])]
#[case([WIDE, SHORT_TEXT])]
fn ranks_follow_the_sorted_partitions(#[case] keys: [&str; 2]) {
    let (session, mut rows) = table(ROWS, keys, 3, 8192);
    rows.sort_by(|x, y| compare(&x[1], &y[1]).then(compare(&x[2], &y[2])));
    let mut expected = Vec::new();
    for partition in rows.chunk_by(|x, y| compare(&x[1], &y[1]).is_eq()) {
        let first = expected.len();
        for (dense_rank, peers) in (1..).zip(partition.chunk_by(|x, y| compare(&x[2], &y[2]).is_eq())) {
            let rank = (expected.len() - first + 1) as i64;
            expected.extend(peers.iter().map(|row| vec![row[0].as_i64(), Some(rank), Some(dense_rank)]));
        }
    }
    assert!(
        numbers(
            &session,
            "SELECT id, rank() OVER w, dense_rank() OVER w FROM t WINDOW w AS (PARTITION BY a ORDER BY b)"
        ) == expected
    );
}

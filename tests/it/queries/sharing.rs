//! Subplans that a query has more than once.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rstest::rstest;
use selex::Session;
use selex_tests::{session, shown};

use crate::limits::{capped, joined};

/// A session with the view `t(id, k)` of 1,000 rows, and the number of its rows that have been computed.
pub(super) fn counting() -> (Session, Arc<AtomicUsize>) {
    let session = session();
    let rows = Arc::new(AtomicUsize::new(0));
    let counter = rows.clone();
    let counted = move |id: i64| {
        counter.fetch_add(1, Ordering::Relaxed);
        id
    };
    session.register_udf("counted", counted).unwrap();
    session.sql("CREATE TEMPORARY VIEW t AS SELECT id, counted(id) % 4 AS k FROM range(1000)").unwrap();
    (session, rows)
}

fn answer(session: &Session, query: &str) -> String {
    shown(&session.sql(query).unwrap()).unwrap()
}

#[rstest]
#[case::common_table(
    "WITH s AS (SELECT k, sum(id) v FROM t GROUP BY k) SELECT k FROM s WHERE v = (SELECT max(v) FROM s)",
    "3"
)]
#[case::repeated_text(
    "SELECT min(a.n + b.n) FROM (SELECT k, count(*) n FROM t GROUP BY k) a JOIN (SELECT k, count(*) n FROM t GROUP BY k) b USING (k)",
    "500"
)]
#[case::other_columns_and_filters(
    "WITH s AS (SELECT k, min(id) lo, max(id) hi FROM t GROUP BY k) \
     SELECT lo FROM s WHERE hi = 997 UNION ALL SELECT hi FROM s WHERE lo = 2",
    "1; 998"
)]
#[case::scalar_subqueries("SELECT (SELECT min(k) FROM t), (SELECT max(k) FROM t), (SELECT max(k) FROM t)", "0, 3, 3")]
#[case::outer_side(
    "SELECT sum((SELECT count(*) FROM range(9) i WHERE i.id < o.k)) FROM (SELECT DISTINCT k FROM t) o",
    "6"
)]
fn a_repeated_subplan_runs_once(#[case] query: &str, #[case] expected: &str, #[values(false, true)] spills: bool) {
    let (session, rows) = counting();
    session.set_conf("selex.forceSpill", spills).unwrap();
    assert_eq!(answer(&session, query), expected);
    assert_eq!(rows.load(Ordering::Relaxed), 1000);
}

#[test]
fn aggregates_over_one_input_keep_their_own_filters() {
    let query = "SELECT * FROM (SELECT count(*), sum(10 DIV a.id) FROM range(6) a JOIN range(9) b USING (id) WHERE id > 4), \
                 (SELECT max(a.id) FROM range(6) a JOIN range(9) b USING (id) WHERE id < 2)";
    assert_eq!(answer(&session(), query), "1, 2, 1");
    let query =
        "SELECT (SELECT count(*) FROM range(99) WHERE id % 2 = 0), (SELECT sum(id) FROM range(99) WHERE id % 50 = 1)";
    assert_eq!(answer(&session(), query), "50, 52");
}

#[test]
fn a_cell_that_no_reader_needs_does_not_fail() {
    let query = "WITH s AS (SELECT k, count(*) n, sum(12 DIV k) v FROM (SELECT id % 3 k FROM range(900)) GROUP BY k) \
                 SELECT n FROM s WHERE k = 0 UNION ALL SELECT v FROM s WHERE k = 2 UNION ALL SELECT sum(n) FROM s";
    let session = session();
    assert!(answer(&session, &format!("EXPLAIN {query}")).contains("Shared"));
    assert_eq!(answer(&session, query), "300; 1800; 900");
    let error = shown(&session.sql(&query.replace("k = 2", "k < 2")).unwrap()).unwrap_err();
    assert_eq!(error.condition(), "DIVIDE_BY_ZERO");
}

/// The window of `w` orders its rows, and a copy that does not read `n` would drop it.
#[rstest]
#[case::outer_limit(
    "SELECT count((SELECT count(*) FROM range(5) i WHERE i.id < o.id)), max(n) FROM (SELECT * FROM w LIMIT 800) o",
    "800, 800"
)]
#[case::outer_rand(
    "SELECT count((SELECT count(*) FROM range(5) i WHERE i.id < o.r)), max(n) FROM (SELECT id + rand() r, n FROM w) o",
    "1000, 1000"
)]
#[case::common_table(
    "WITH c AS (SELECT id, n, rand() r FROM w) SELECT count_if(a.r = b.r), max(a.n) FROM c a JOIN c b ON a.id = b.id",
    "1000, 1000"
)]
fn readers_agree_on_what_depends_on_the_order_of_rows(#[case] query: &str, #[case] expected: &str) {
    let session = session();
    session.sql("CREATE TEMPORARY VIEW w AS SELECT id, row_number() OVER (ORDER BY -id) n FROM range(1000)").unwrap();
    assert_eq!(answer(&session, query), expected);
}

#[test]
fn a_limit_does_not_wait_for_a_whole_shared_join() {
    let query = "WITH j AS (SELECT a.id FROM range(1000000000000) a LEFT JOIN range(2) b ON a.id = b.id) \
                 (SELECT * FROM j LIMIT 1) UNION ALL (SELECT * FROM j LIMIT 2)";
    assert_eq!(answer(&session(), query), "0; 0; 1");
}

#[test]
fn a_table_that_is_used_twice_at_each_level_runs_once() {
    let (session, rows) = counting();
    let level = |n: usize| format!("t{} AS (SELECT k, a.n + b.n AS n FROM t{n} a JOIN t{n} b USING (k))", n + 1);
    let query = format!(
        "WITH t0 AS (SELECT k, count(*) n FROM t GROUP BY k), {} SELECT max(n) FROM t14",
        joined(14, ", ", level)
    );
    capped(|| {
        assert_eq!(answer(&session, &query), (250 << 14).to_string());
        assert_eq!(rows.load(Ordering::Relaxed), 1000);
    });
}

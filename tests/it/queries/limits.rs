//! Queries that are long, large or endless.

use rstest::rstest;
use selex_tests::{session, shown};

use crate::limits::{capped, joined};

#[rstest]
#[case::one_large_group("SELECT size(collect_list(id)) FROM range(1000000)")]
#[case::one_large_frame("SELECT max(size(l)) FROM (SELECT collect_list(id) OVER () AS l FROM range(1000000))")]
fn past_the_memory_limit_a_query_fails_and_the_session_lives_on(#[case] query: &str) {
    capped(|| {
        let session = session();
        session.set_conf("selex.memoryLimit", "4m").unwrap();
        assert_eq!(shown(&session.sql(query).unwrap()).unwrap_err().condition(), "UNABLE_TO_ACQUIRE_MEMORY");
        assert_eq!(
            shown(&session.sql("SELECT id % 2, count(*) FROM range(1000000) GROUP BY 1").unwrap()).unwrap(),
            "0, 500000; 1, 500000"
        );
    });
}

#[rstest]
#[case::top("SELECT id FROM range(1000000) ORDER BY -id LIMIT 2", "999999; 999998")]
#[case::small_right_side("SELECT count(*) FROM range(1000000) a JOIN range(5) b ON a.id % 10 = b.id", "500000")]
#[case::start_of_a_product("SELECT * FROM range(1000000000000), range(2) LIMIT 3", "0, 0; 0, 1; 1, 0")]
#[case::no_rows("SELECT * FROM range(1000000000000) ORDER BY id LIMIT 0", "")]
#[case::shared_frame(
    "SELECT sum(size(l)) FROM (SELECT collect_set(id % 100) OVER () AS l FROM range(10000))",
    "1000000"
)]
#[case::exists(
    "WITH t AS (SELECT id, id % 2 AS k FROM range(20000)) SELECT count(*) FROM t a WHERE EXISTS (SELECT 1 FROM t b WHERE b.k = a.k AND b.id <> a.id)",
    "20000"
)]
#[case::absent(
    "SELECT count(*) FROM (SELECT id % 3 AS a FROM range(200000)) WHERE NOT EXISTS (SELECT 1 FROM range(50000) WHERE id < a - 1)",
    "133334"
)]
fn these_hold_little_of_their_input(#[case] query: &str, #[case] expected: &str) {
    let session = session();
    session.set_conf("selex.memoryLimit", "4m").unwrap();
    assert_eq!(shown(&session.sql(query).unwrap()).unwrap(), expected);
}

#[rstest]
#[case::unions(format!("SELECT sum(n) FROM ({})", joined(2000, " UNION ALL ", |n| format!("SELECT {n} AS n"))), "1999000")]
#[case::distinct_unions(format!("SELECT count(*) FROM ({})", joined(300, " UNION ", |n| format!("SELECT {}", n % 7))), "7")]
#[case::joins(format!("SELECT count(*) FROM range(3) {}", joined(200, " ", |_| "JOIN range(5) USING (id)".into())), "3")]
#[case::common_tables(format!("WITH t0 AS (SELECT 0 n), {} TABLE t500", joined(500, ", ", |n| format!("t{} AS (SELECT max(n) + 1 n FROM t{n})", n + 1))), "500")]
#[case::subqueries(format!("SELECT {} FROM range(2, 3) o", joined(60, " + ", |n| format!("(SELECT count(*) FROM range({n}) i WHERE i.id = o.id)"))), "57")]
#[case::conditions(format!("SELECT count(*) FROM range(9) a, range(9) b WHERE {}", joined(2000, " AND ", |n| format!("a.id + b.id <> {}", n + 1))), "1")]
fn generated_queries_are_ordinary(#[case] query: String, #[case] expected: &str) {
    capped(|| assert_eq!(shown(&session().sql(&query).unwrap()).unwrap(), expected));
}

#[test]
fn tables_are_joined_in_an_order_that_has_keys() {
    let query = "SELECT count(*) FROM range(50000) a, range(50000) b, range(50000) c WHERE a.id = c.id AND c.id = b.id";
    assert_eq!(shown(&session().sql(query).unwrap()).unwrap(), "50000");
}

#[test]
fn a_distinct_aggregate_drops_repeats_as_it_reads() {
    let session = session();
    session.set_conf("selex.memoryLimit", "200m").unwrap();
    let query = "SELECT count(DISTINCT id DIV 1000000), sum(DISTINCT id % 3) FROM range(9000000)";
    assert_eq!(shown(&session.sql(query).unwrap()).unwrap(), "9, 3");
}

#[rstest]
#[case::in_each_branch("WHERE (a.id = b.id AND a.id < 2) OR (a.id = b.id AND b.id > 7)", "4")]
#[case::past_a_generator(", LATERAL explode(array(a.id, b.id)) WHERE a.id = b.id", "20")]
#[case::before_a_draw("WHERE a.id = b.id AND rand() < 1", "10")]
fn an_equality_becomes_a_key(#[case] rest: &str, #[case] expected: &str) {
    let query = format!("SELECT count(*) FROM range(10) a, range(10) b {rest}");
    let answer = |query: &str| shown(&session().sql(query).unwrap()).unwrap();
    assert!(answer(&format!("EXPLAIN {query}")).contains("InnerJoin on [id = id]"));
    assert_eq!(answer(&query), expected);
}

#[test]
fn approximations_stay_within_their_stated_error() {
    let query = "SELECT abs(approx_count_distinct(id) - 100000) <= 3 * 0.05 * 100000, \
                 abs(approx_percentile(id, 0.3) - 30000) <= 100000 / 10000 FROM (FROM range(100000) ORDER BY hash(id))";
    assert_eq!(shown(&session().sql(query).unwrap()).unwrap(), "true, true");
}

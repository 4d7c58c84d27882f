//! Subqueries: what they give, and which joins they become.

use rstest::rstest;
use selex::{Session, Value};
use selex_tests::{session, shown};

use crate::limits::{capped, joined};

/// A session with two small tables whose keys repeat, and are NULL or missing in places.
fn tables() -> Session {
    let session = session();
    for view in [
        "o AS VALUES (1, 1, 10), (2, 2, 20), (3, 3, NULL), (4, NULL, 10) AS o(id, k, x)",
        "t AS VALUES (1, 10), (1, 30), (2, NULL), (NULL, 20) AS t(k, x)",
    ] {
        session.sql(&format!("CREATE TEMPORARY VIEW {view}")).unwrap();
    }
    session
}

fn answer(session: &Session, query: &str) -> String {
    shown(&session.sql(query).unwrap()).unwrap()
}

/// The kinds of the joins in the plan of `query`, from the top.
fn joins(session: &Session, query: &str) -> Vec<String> {
    let plan = answer(session, &format!("EXPLAIN {query}"));
    plan.split_whitespace().filter_map(|word| word.strip_suffix("Join")).map(str::to_owned).collect()
}

#[rstest]
#[case::exists("EXISTS (SELECT * FROM t WHERE t.k = o.k)", "1; 2", &["Semi"])]
#[case::not_exists("NOT EXISTS (SELECT * FROM t WHERE t.k = o.k AND t.x <> o.x)", "2; 3; 4", &["Anti"])]
#[case::in_a_list("x IN (SELECT x FROM t)", "1; 2; 4", &["Semi"])]
#[case::not_in_without_nulls("id NOT IN (SELECT int(id) FROM range(3) WHERE id <> 1)", "1; 3; 4", &[])]
#[case::not_in("x NOT IN (SELECT x FROM t WHERE t.k = o.k)", "3; 4", &["Anti", "Anti"])]
#[case::under_or("id = 3 OR EXISTS (SELECT * FROM t WHERE t.k = o.k)", "1; 2; 3", &["Exists"])]
#[case::key_in_each_branch(
    "EXISTS (SELECT * FROM t WHERE t.k = o.k AND t.x = 30 OR t.k = o.k AND t.x IS NULL)",
    "1; 2",
    &["Semi"]
)]
#[case::count("(SELECT count(*) FROM t WHERE t.k = o.k) = 0", "3; 4", &["Left"])]
#[case::null_safe("(SELECT max(x) FROM t WHERE t.k <=> o.k) <=> 20", "4", &[])]
#[case::having("(SELECT count(*) + id FROM t WHERE t.k = o.k HAVING count(*) < 2) <=> 3", "2; 3", &["Left"])]
#[case::first_row("(SELECT x FROM t WHERE t.k = o.k ORDER BY x DESC LIMIT 1) IS NULL", "2; 3; 4", &["Left"])]
#[case::inequality("(SELECT count(*) FROM t WHERE t.k < o.k) = 2", "2", &[])]
fn a_condition_keeps_the_right_rows(#[case] condition: &str, #[case] expected: &str, #[case] kinds: &[&str]) {
    let session = tables();
    let query = format!("SELECT id FROM o WHERE {condition} ORDER BY id");
    assert_eq!(answer(&session, &query), expected);
    if !kinds.is_empty() {
        assert_eq!(joins(&session, &query), kinds);
    }
    session.set_conf("selex.rewrites", false).unwrap();
    assert_eq!(answer(&session, &query), expected);
}

#[rstest]
#[case::scalar("SELECT id FROM o WHERE x = (SELECT min(x) FROM t)", "1; 4")]
#[case::no_row("SELECT (SELECT x FROM t WHERE k = 9) FROM o LIMIT 1", "NULL")]
#[case::exists("SELECT count(*) FROM o WHERE EXISTS (SELECT 1 / (x - 10) FROM t)", "4")]
#[case::one_row_side(
    "SELECT id, n FROM o, (SELECT min(x) m, count(*) n, sum(1 / (x - 10)) FROM t) WHERE x > m",
    "2, 4"
)]
#[case::as_a_guard("SELECT 2 DIV id FROM range(3) WHERE id > (SELECT min(id) FROM range(9)) AND 2 DIV id > 1", "2")]
fn a_subquery_that_reads_no_outer_row_is_a_value(#[case] query: &str, #[case] expected: &str) {
    let session = tables();
    assert_eq!(answer(&session, query), expected);
    assert!(joins(&session, query).is_empty());
}

#[rstest]
#[case("SELECT if(id < 0, (SELECT id FROM range(2)), 1) FROM range(2)", Err("SCALAR_SUBQUERY_TOO_MANY_ROWS"))]
#[case("SELECT if(id < 0, (SELECT 1 / id FROM range(1)), 1) FROM range(2)", Err("DIVIDE_BY_ZERO"))]
#[case("SELECT (SELECT x FROM t WHERE t.k = o.k) FROM o", Err("SCALAR_SUBQUERY_TOO_MANY_ROWS"))]
#[case("SELECT (SELECT id FROM range(2)) FROM VALUES (1) t(a) WHERE a > 5", Ok(""))]
#[case("SELECT * FROM range(0), (SELECT max(1 / id) FROM range(2))", Ok(""))]
#[case("SELECT (SELECT max(1 / i.id) FROM range(3) i WHERE i.id + 1 = o.id) FROM range(2, 3) o", Ok("1.0"))]
fn a_subquery_fails_where_it_does_in_spark(#[case] query: &str, #[case] expected: Result<&str, &str>) {
    let result = shown(&tables().sql(query).unwrap());
    assert_eq!(result.as_deref().map_err(selex::Error::condition), expected);
}

#[test]
fn a_large_value_is_not_copied_for_each_row() {
    let session = session();
    session.set_conf("selex.memoryLimit", "20m").unwrap();
    let query = "SELECT sum(a[int(id)]) FROM range(50000), (SELECT array_sort(collect_list(id)) a FROM range(50000))";
    assert_eq!(answer(&session, query), "1249975000");
}

#[rstest]
fn not_in_drops_the_rows_that_may_have_a_match(#[values(1, 2, 4)] width: usize, #[values(0, 1, 2)] seed: usize) {
    let session = session();
    let table = |rows: usize, seed: usize| {
        let columns = joined(width, ", ", |n| format!("nullif(pmod(hash(id, {n}, {seed}), 7), 0) AS c{n}"));
        format!("SELECT {columns} FROM range({rows})")
    };
    let outer = table(300, seed);
    let inner = table(3 * width * width, seed + 10);
    let rows = |query: &str| session.sql(query).unwrap().values().unwrap();
    let may_equal = |a: &[Value], b: &[Value]| a.iter().zip(b).all(|(a, b)| a.is_null() || b.is_null() || a == b);
    let candidates = rows(&inner);
    let mut expected = rows(&outer);
    expected.retain(|row| !candidates.iter().any(|candidate| may_equal(row, candidate)));

    let operands = joined(width, ", ", |n| format!("c{n}"));
    let mut found = rows(&format!("SELECT * FROM ({outer}) WHERE ({operands}) NOT IN ({inner})"));
    found.sort_by_key(|row| format!("{row:?}"));
    expected.sort_by_key(|row| format!("{row:?}"));
    assert_eq!(found, expected);
}

#[test]
fn not_in_on_two_columns_tests_no_pairs() {
    let query = "SELECT count(*) FROM range(60000) WHERE (nullif(id, 7), nullif(id, 8)) \
                 NOT IN (SELECT if(id % 2 = 0, id, NULL), id FROM range(50000))";
    assert_eq!(answer(&session(), query), "10000");
}

/// `step` applied to `first` `levels` times. It has `$` in place of the level below.
fn stacked(first: &str, step: &str, levels: usize) -> String {
    let mut query = first.to_owned();
    for _ in 0..levels {
        query = step.replace('$', &query);
    }
    query
}

#[rstest]
#[case::correlated("SELECT id + (SELECT count(*) FROM range(1) i WHERE i.id < o.id) AS id FROM ($) o", "21; 22")]
#[case::not_in("SELECT id FROM range(1, 4) WHERE nullif(id, 0) NOT IN ($)", "1; 2")]
fn stacked_subqueries_do_not_double_the_plan(#[case] step: &str, #[case] expected: &str) {
    let query = stacked("SELECT id FROM range(1, 3)", step, 20) + " ORDER BY id";
    capped(|| assert_eq!(answer(&session(), &query), expected));
}

#[rstest]
#[case::at_the_top("$")]
#[case::in_a_subquery("SELECT ($)")]
#[case::in_a_common_table(
    "SELECT max(n) FROM (WITH c AS (%) SELECT count(*) n FROM c WHERE NOT flag UNION ALL SELECT -count(*) FROM c)"
)]
fn a_not_reaches_an_in_that_has_a_name(#[case] query: &str) {
    let flags = "SELECT DISTINCT id, x IN (SELECT x FROM t WHERE x > 10) AS flag FROM o";
    let query = query.replace('$', "SELECT count(*) FROM (%) WHERE NOT flag").replace('%', flags);
    assert_eq!(answer(&tables(), &query), "2");
}

//! Long is ordinary, and deep or huge has a limit. Each test runs on a 2 MB stack.

use rstest::rstest;
use selex::{col, lit};
use selex_tests::{session, shown};

pub(crate) fn on_a_small_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(2 << 20).spawn_scoped(scope, work).unwrap().join().unwrap()
    })
}

pub(crate) fn joined(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

fn answer(item: &str) -> String {
    let found = on_a_small_stack(|| shown(&session().sql(&format!("SELECT {item} FROM VALUES (1), (9999) AS t(a)"))?));
    found.unwrap_or_else(|error| error.condition().to_owned())
}

#[rstest]
#[case::sum(joined(10_000, " + ", |_| "a".into()), "10000; 99990000")]
#[case::constant_sum(joined(10_000, " + ", |_| "1".into()), "10000; 10000")]
#[case::or(joined(10_000, " OR ", |n| format!("a = {}", n + 2)), "false; true")]
#[case::case(format!("CASE {} END", joined(10_000, " ", |n| format!("WHEN a = {n} THEN {}", 2 * n))), "2; 19998")]
#[case::list(format!("a IN ({})", joined(100_000, ", ", |n| (n + 2).to_string())), "false; true")]
fn generated_sql_is_ordinary(#[case] item: String, #[case] expected: &str) {
    assert_eq!(answer(&item), expected);
}

#[test]
fn aliases_that_double_do_not_grow_the_work() {
    let aliases = joined(200, ", ", |n| format!("x{n} - x{n} + x{n} AS x{}", n + 1));
    let query = format!("SELECT x200 FROM (SELECT id AS x0, {aliases} FROM range(5, 7))");
    assert_eq!(on_a_small_stack(|| shown(&session().sql(&query)?)).unwrap(), "5; 6");
}

#[rstest]
#[case::one_column(|frame: &selex::DataFrame, _| frame.with_column("id", col("id") + 1), "1000; 1001")]
#[case::conditionals(|frame: &selex::DataFrame, _| frame.select_expr(["if(id < 500, id + 1, id) id"]), "500; 500")]
#[case::filters(|frame: &selex::DataFrame, _| frame.filter("id >= 0")?.select([(col("id") + 1).alias("id")]), "1000; 1001")]
#[case::new_columns(|frame: &selex::DataFrame, step| frame.with_column(&format!("c{step}"), lit(step)), "0; 1")]
fn a_frame_may_have_a_thousand_steps(
    #[case] step: fn(&selex::DataFrame, i32) -> selex::Result<selex::DataFrame>,
    #[case] expected: &str,
) {
    let found = on_a_small_stack(|| {
        shown(&(0..1000).try_fold(session().range(0, 2, 1)?, |frame, n| step(&frame, n))?.select(["id"])?)
    });
    assert_eq!(found.unwrap(), expected);
}

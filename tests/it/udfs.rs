//! The host's own functions.

use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering};

use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use arrow_array::{ArrayRef, Int32Array, RecordBatch};
use rstest::rstest;
use selex::{Error, Record, Udf, udf};
use selex_tests::{session, shown};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct Location {
    lat: f64,
    long: f64,
}

fn halve(batch: &RecordBatch) -> Result<ArrayRef, Error> {
    let numbers = batch.column(0).as_primitive::<Int32Type>();
    match numbers.iter().position(|number| number.is_some_and(|number| number % 2 == 1)) {
        Some(row) => Err(Error::new("ODD", "odd").at_row(row as u64)),
        None => Ok(Arc::new(numbers.iter().map(|number| Some(number? / 2)).collect::<Int32Array>())),
    }
}

#[rstest]
#[case::null_gives_null(udf(|n: i32| n + 1), "f(n)", "3; NULL; 4")]
#[case::option_sees_null(udf(|n: Option<i32>| n.unwrap_or(0)), "f(n)", "2; 0; 3")]
#[case::arguments_are_cast(udf(|text: &str, n: f64| format!("{text}{n}")), "f(n, 1)", "21; NULL; 31")]
#[case::struct_result(udf(|lat: f64| Location { lat, long: 0.0 }), "f(n).lat", "2.0; NULL; 3.0")]
#[case::struct_argument(udf(|at: Record<Location>| at.0.long), "f(named_struct('lat', 1D, 'long', 2D))", "2.0; 2.0; 2.0")]
#[case::list_argument(udf(|all: Vec<Option<i32>>| all.into_iter().flatten().count() as i32), "f(array(n, 1))", "2; 1; 2")]
#[case::given_result_type(udf(|day: i32| format!("2020-01-0{day}")).returns("date"), "f(n) + 1", "2020-01-03; NULL; 2020-01-04")]
#[case::only_for_rows_that_need_it(udf(|n: i32| 1 / (3 - n)), "if(n < 3, f(n), 0)", "1; 0; 0")]
#[case::arrow(Udf::arrow("int", halve), "if(n = 3, -1, f(n))", "1; NULL; -1")]
fn a_function_is_called_from_sql(
    #[case] function: Udf,
    #[case] item: &str,
    #[case] expected: &str,
) -> selex::Result<()> {
    let session = session();
    session.register_udf("f", function)?;
    assert_eq!(shown(&session.sql(&format!("SELECT {item} FROM VALUES (2), (NULL), (3) AS t(n)"))?)?, expected);
    Ok(())
}

#[rstest]
#[case::std_error(udf(|n: i32| u8::try_from(2 - n)))]
#[case::string(udf(|n: i32| if n < 3 { Ok(n) } else { Err("too many".to_owned()) }))]
#[case::boxed(udf(|n: i32| -> Result<u8, Box<dyn std::error::Error + Send + Sync>> { Ok(u8::try_from(2 - n)?) }))]
#[case::arrow(Udf::arrow("int", halve))]
fn an_error_fails_its_row(#[case] function: Udf) -> selex::Result<()> {
    let session = session();
    session.register_udf("f", function)?;
    let numbers = session.sql("VALUES (2), (3), (0), (5) AS t(n)")?;
    let error = numbers.select_expr(["f(n)"])?.collect().unwrap_err();
    assert_eq!((error.condition(), error.row()), ("FAILED_EXECUTE_UDF", Some(1)));
    assert_eq!(shown(&numbers.select_expr_with_errors(["f(n)"], "e")?.select_expr(["size(e)"])?)?, "0; 1; 0; 1");
    Ok(())
}

#[test]
fn the_result_is_nullable_and_its_plain_numbers_are_not() -> selex::Result<()> {
    let located =
        session().range(0, 1, 1)?.select([udf(|| Location { lat: 0.0, long: 0.0 }).call([0; 0]).alias("at")])?;
    assert_eq!(located.schema().to_ddl(), "at STRUCT<lat: DOUBLE NOT NULL, long: DOUBLE NOT NULL>");
    Ok(())
}

#[test]
fn a_nondeterministic_function_is_neither_shared_nor_copied() -> selex::Result<()> {
    let (session, calls) = (session(), AtomicI32::new(0));
    session.register_udf("next", udf(move || calls.fetch_add(1, Ordering::Relaxed)).nondeterministic())?;
    assert_eq!(
        shown(&session.sql("SELECT a, a, b FROM (SELECT next() a, next() b FROM range(2))")?)?,
        "0, 0, 2; 1, 1, 3"
    );
    Ok(())
}

#[test]
fn a_panic_fails_its_query_and_the_session_lives_on() -> selex::Result<()> {
    let session = session();
    session.register_udf("boom", |n: i64| if n == 5000 { panic!("at five thousand") } else { n })?;
    let error = session.sql("SELECT boom(id) FROM range(20000)")?.collect().unwrap_err();
    assert!(error.condition() == "FAILED_EXECUTE_UDF" && error.message().contains("at five thousand"), "{error}");
    assert_eq!(shown(&session.sql("SELECT boom(1)")?)?, "1");
    Ok(())
}

#[rstest]
#[case::too_short(Arc::new(Int32Array::from(vec![1])))]
#[case::another_type(Arc::new(arrow_array::Int8Array::from(vec![1, 2])))]
fn a_dynamic_function_cannot_give_any_array(#[case] result: ArrayRef) -> selex::Result<()> {
    let call = Udf::dynamic("int", move |_| Ok(result.clone())).call([selex::col("id")]);
    assert_eq!(session().range(0, 2, 1)?.select([call])?.collect().unwrap_err().condition(), "FAILED_EXECUTE_UDF");
    Ok(())
}

#[rstest]
#[case::operator("concat", "x || 'b'", "ab")]
#[case::special_form("isnull", "x IS NULL", "false")]
#[case::call("upper", "upper(x)", "A")]
#[case::qualified("upper", "session.upper(x)", "mine")]
#[case::name_of_an_internal_one("array_item", "array(array_item(x))[0]", "mine")]
#[case::name_of_a_missing_one("to_avro", "to_avro(x)", "mine")]
fn a_builtin_wins_over_a_registered_name(#[case] name: &str, #[case] item: &str, #[case] expected: &str) {
    let session = session();
    session.register_udf(name, udf(|_: &str| "mine".to_owned())).unwrap();
    assert_eq!(shown(&session.sql(&format!("SELECT {item} FROM VALUES ('a') t(x)")).unwrap()).unwrap(), expected);
}

#[test]
fn the_name_of_a_function_changes_no_plan() -> selex::Result<()> {
    use selex::{col, functions, lit};
    let left = session().sql("SELECT 'A' x, 'b' y")?;
    let joined = udf(|a: &str, b: &str| format!("{a}-{b}")).named("concat").call([col("x"), col("y")]);
    assert_eq!(shown(&left.select([functions::concat([joined, lit("!")])])?)?, "A-b!");

    let is_like = udf(|a: &str, b: &str| a.eq_ignore_ascii_case(b)).named("equal_null").call([col("x"), col("z")]);
    assert_eq!(shown(&left.join(&left.session().sql("SELECT 'a' z")?, is_like, "inner")?)?, "A, b, a");
    Ok(())
}

#[rstest]
fn a_nondeterministic_operand_of_a_subquery_runs_once_for_a_row(#[values("IN", "NOT IN")] test: &str) {
    let calls = Arc::new(AtomicI32::new(0));
    let counter = calls.clone();
    let session = session();
    let counted = udf(move |id: i64| {
        counter.fetch_add(1, Ordering::Relaxed);
        id
    });
    session.register_udf("f", counted.nondeterministic()).unwrap();
    let frame = session.sql(&format!("SELECT count(*) FROM range(10) WHERE f(id) {test} (FROM range(5))")).unwrap();
    assert_eq!(shown(&frame).unwrap(), "5");
    assert_eq!(calls.load(Ordering::Relaxed), 10);
}

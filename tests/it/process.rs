//! What a query does to the process around it: its threads, and its calls of the host's functions.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::channel;
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;

use rstest::rstest;
use selex::condition::{NOT_IMPLEMENTED, NOT_NULL_ASSERT_VIOLATION, QUERY_CANCELLED};
use selex::{Projection, Result, Session, Value, udf};
use selex_tests::{batch, session, shown};

fn session_of_threads(threads: usize) -> Session {
    let session = session();
    session.set_conf("selex.threads", threads).unwrap();
    session
}

/// Registers `f`, which fails at 50,000. The count of its calls is shared with every plan that still calls it.
fn register_counted(session: &Session) -> Arc<AtomicUsize> {
    let calls = Arc::new(AtomicUsize::new(0));
    let counted = calls.clone();
    let function = move |id: i64| {
        counted.fetch_add(1, SeqCst);
        if id == 50_000 { Err("bad row".to_owned()) } else { Ok(id) }
    };
    session.register_udf("f", function).unwrap();
    calls
}

#[rstest]
#[case::failed("SELECT f(id) FROM range(1000000000000)", false)]
#[case::failed_fold("SELECT max(f(id)) FROM range(1000000000000)", false)]
#[case::failed_below_a_limit("SELECT f(id) FROM range(1000000000000) LIMIT 90000", false)]
#[case::limited("SELECT f(id) FROM range(1000000000000) LIMIT 3", true)]
fn no_thread_holds_a_query_that_has_ended(#[case] sql: &str, #[case] succeeds: bool) {
    let session = session_of_threads(4);
    let calls = register_counted(&session);
    assert_eq!(session.sql(sql).unwrap().collect().is_ok(), succeeds);
    drop(session);
    assert_eq!(Arc::strong_count(&calls), 1);
}

#[test]
fn a_dropped_stream_stops_its_threads() -> Result<()> {
    let session = session_of_threads(4);
    let calls = register_counted(&session);
    let mut stream = session.sql("SELECT f(id) FROM range(60000, 1000000000000)")?.stream()?;
    assert!(stream.next().is_some_and(|batch| batch.is_ok()));
    drop((stream, session));
    assert_eq!(Arc::strong_count(&calls), 1);
    Ok(())
}

#[test]
fn a_query_inside_a_function_runs_while_other_calls_wait_for_it() {
    let lookup = Arc::new(OnceLock::new());
    let session = session_of_threads(2);
    let inner = session.sql("SELECT DISTINCT id FROM range(100000)").unwrap();
    session.register_udf("f", move |_: i64| *lookup.get_or_init(|| inner.count().unwrap() as i64)).unwrap();
    thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| {
                assert_eq!(shown(&session.sql("SELECT max(f(id)) FROM range(9000)").unwrap()).unwrap(), "100000")
            });
        }
    });
}

#[test]
fn a_query_runs_while_another_one_blocks_all_its_threads() -> Result<()> {
    let session = session_of_threads(4);
    let gate = Arc::new(Mutex::new(()));
    let closed = gate.lock().unwrap();
    let (entered, has_entered) = channel();
    let waiting_gate = gate.clone();
    session.register_udf("wait", move |id: i64| {
        _ = entered.send(());
        drop(waiting_gate.lock());
        id
    })?;
    let blocked = session.sql("SELECT wait(id) FROM range(40000)")?;
    let blocked = thread::spawn(move || blocked.collect().is_ok());
    has_entered.recv().unwrap();
    assert_eq!(shown(&session.sql("SELECT id FROM range(100000) GROUP BY id ORDER BY id DESC LIMIT 1")?)?, "99999");
    drop(closed);
    assert!(blocked.join().unwrap());
    Ok(())
}

#[rstest]
#[case("SELECT f(id) DIV (id - 2500) FROM range(3000)")]
#[case("SELECT f(id), 1 DIV (id - 2500) FROM range(3000) LIMIT 5")]
#[case("SELECT id FROM range(3000) WHERE 1 DIV (f(id) - 2500) = 0")]
#[case("SELECT (f(id) + 1) * 9223372036854775807 + 2 FROM range(3000)")]
#[case("SELECT try_add((f(id) + 1) * 2, 9223372036854775000) FROM range(3000)")]
#[case("SELECT nullif(f(id), 3) FROM range(3000)")]
#[case("SELECT f(id) BETWEEN 5 AND 9 FROM range(3000)")]
#[case("SELECT f(id) IN (id + 1, id + 2) FROM range(3000)")]
#[case("SELECT CASE f(id) WHEN 1 THEN 'a' WHEN 2 THEN 'b' END FROM range(3000)")]
#[case("SELECT f(id) AS x, x + x FROM range(3000)")]
#[case("SELECT x, x + 1 FROM (SELECT f(id) AS x FROM range(3000)) WHERE x > 5 ORDER BY x")]
#[case("SELECT s.* FROM (SELECT named_struct('a', f(id), 'b', 1) AS s FROM range(3000))")]
#[case("SELECT transform(array(1, 2), y -> y + x) FROM (SELECT f(id) AS x FROM range(3000))")]
#[case("WITH t AS (SELECT id, f(id) AS x FROM range(3000)) SELECT * FROM t JOIN t AS u USING (id)")]
#[case("WITH t AS (SELECT id, f(id) AS x FROM range(3000)) SELECT x FROM t UNION ALL SELECT x FROM t WHERE id > 5")]
#[case("WITH t AS (SELECT id FROM range(3000) WHERE f(id) > 5) SELECT id, (SELECT max(id) FROM t) FROM t")]
#[case("SELECT x, (SELECT max(id) FROM range(9) WHERE id < x) FROM (SELECT f(id) AS x FROM range(3000))")]
#[case("SELECT * FROM (SELECT f(id) AS x FROM range(3000)), LATERAL (SELECT id FROM range(9) WHERE id < x LIMIT 1)")]
fn a_nondeterministic_function_runs_once_for_a_row(#[case] sql: &str) -> Result<()> {
    let session = session_of_threads(2);
    let seen = Arc::new(Mutex::new(Vec::new()));
    let recorded = seen.clone();
    let record = move |id: i64| {
        recorded.lock().unwrap().push(id);
        id
    };
    session.register_udf("f", udf(record).nondeterministic())?;
    // Some of the queries fail on purpose.
    _ = session.sql(sql)?.collect();
    let seen = seen.lock().unwrap();
    assert!(!seen.is_empty() && seen.iter().copied().eq(0..seen.len() as i64), "{} calls", seen.len());
    Ok(())
}

#[test]
fn a_nondeterministic_function_runs_once_below_a_listed_error() -> Result<()> {
    let calls = Arc::new(AtomicUsize::new(0));
    let counted = calls.clone();
    let session = session();
    session.register_udf("f", udf(move |_: i64| counted.fetch_add(1, SeqCst) as i64).nondeterministic())?;
    session.range(0, 10, 1)?.select_expr_with_errors(["1 DIV f(id) AS a", "a + 1"], "errors")?.collect()?;
    assert_eq!(calls.load(SeqCst), 10);
    Ok(())
}

#[test]
fn the_rows_before_a_failure_keep_their_random_values() -> Result<()> {
    let first = |rest: &str| shown(&session().sql(&format!("SELECT rand(7), 1 DIV ({rest}) FROM range(9) LIMIT 2"))?);
    assert_eq!(first("id - 5")?, first("id - 50")?);
    Ok(())
}

#[test]
fn a_projection_can_be_cancelled_and_given_its_time() -> Result<()> {
    let rows = batch("SELECT 1 AS a");
    let cancel = Arc::new(AtomicBool::new(false));
    let projection =
        Projection::compile("a INT", ["unix_micros(now())"])?.at_time(42).cancelled_by(cancel.clone(), None);
    assert!(projection.may_read_clock());
    assert_eq!(selex_tests::shown_batch(&projection.evaluate(&rows)?), "42");
    cancel.store(true, SeqCst);
    assert!(projection.evaluate(&rows).unwrap_err().is(QUERY_CANCELLED));
    Ok(())
}

#[rstest]
fn what_each_task_would_repeat_is_refused_for_a_cluster(
    #[values("rand(1)", "uuid(1)", "shuffle(array(a), 1)", "randstr(3, 1)", "uniform(1, 9, 1)")] seeded: &str,
) {
    let compile = |item: &str| Projection::builder("a INT").conf("selex.distributed", true).compile([item]);
    assert!(compile(seeded).unwrap_err().is(NOT_IMPLEMENTED));
    assert!(compile(&seeded.replace(", 1)", ")").replace("(1)", "()")).is_ok());
}

#[test]
fn an_error_shows_no_control_character() {
    let text = session().sql("SELECT '\x1b[2J\u{9b}', \u{7}").unwrap_err().to_string();
    assert!(text.chars().all(|character| character == '\n' || !character.is_control()), "{text:?}");
    let lines: Vec<&str> = text.lines().collect();
    assert_eq!(lines[1].find(r"\u0007"), lines[2].find('^'));
}

#[rstest]
#[case("a INT NOT NULL", 1.into(), Value::Null)]
#[case("a ARRAY<STRUCT<b: INT NOT NULL>>", structs(&[1.into(), 2.into()]), structs(&[3.into(), Value::Null]))]
#[case("a MAP<INT, INT>", Value::Null, Value::Map(vec![(Value::Null, 1.into())]))]
fn a_null_where_the_schema_forbids_one_names_its_row(#[case] schema: &str, #[case] good: Value, #[case] bad: Value) {
    let error = session().from_values([vec![good], vec![bad]], schema).unwrap_err();
    assert!(error.is(NOT_NULL_ASSERT_VIOLATION) && error.row() == Some(1), "{error}");
}

fn structs(fields: &[Value]) -> Value {
    Value::Array(fields.iter().map(|field| Value::Struct(vec![field.clone()])).chain([Value::Null]).collect())
}

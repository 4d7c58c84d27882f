//! Frames of a host's own tables and streams.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use arrow_array::{RecordBatch, RecordBatchIterator};
use rstest::rstest;
use selex::condition::{INPUT_SCHEMA_MISMATCH, STREAM_ALREADY_READ};
use selex::{DataFrame, Morsel, Morsels, Result, ScanRequest, Source, StructType};
use selex_tests::{batch, session, shown};

/// A table of one batch, which notes what it is asked for.
struct OneBatch {
    schema: StructType,
    rows: RecordBatch,
    obeys_requests: bool,
    requests: Arc<Mutex<Vec<ScanRequest>>>,
}

impl OneBatch {
    fn of(query: &str) -> Self {
        let schema = session().sql(query).unwrap().schema().as_nullable();
        Self { schema, rows: batch(query), obeys_requests: true, requests: Arc::default() }
    }
}

impl Source for OneBatch {
    fn schema(&self) -> &StructType {
        &self.schema
    }

    fn scan(&self, request: &ScanRequest) -> Result<Morsels> {
        self.requests.lock().unwrap().push(request.clone());
        let rows = if self.obeys_requests { self.rows.project(&request.positions)? } else { self.rows.clone() };
        let morsel: Morsel = Box::new(std::iter::once(Ok(rows)));
        Ok(Box::new(std::iter::once(Ok(morsel))))
    }
}

fn streamed(batches: impl Iterator<Item = RecordBatch> + Send + 'static, like: &RecordBatch) -> DataFrame {
    session().from_reader(RecordBatchIterator::new(batches.map(Ok), like.schema())).unwrap()
}

#[test]
fn a_source_is_asked_for_only_what_each_query_uses() {
    let table = OneBatch::of("SELECT 1 AS a, named_struct('x', 2, 'y', 3) AS s");
    let requests = table.requests.clone();
    let frame = session().from_source(table).unwrap();
    assert_eq!(shown(&frame.select_expr(["s.y"]).unwrap()).unwrap(), "3");
    assert_eq!(frame.count().unwrap(), 1);
    let described = |request: &ScanRequest| format!("{:?} {}", request.positions, request.columns.to_ddl());
    assert_eq!(Vec::from_iter(requests.lock().unwrap().iter().map(described)), ["[1] s STRUCT<y: INT>", "[] "]);
}

#[rstest]
#[case("WHERE a > 1 AND 'x' >= s", "2", "0 Greater(Int(1)); 1 LessOrEqual(String(\"x\")); limit None")]
#[case("WHERE a = 2L OR a = 3", "2", "0 In([Int(2), Int(3)]); limit None")]
#[case("WHERE a < 9000000000 AND s IS NULL", "1", "1 IsNull; limit None")]
#[case("WHERE a + 1 = 3 OR s IS NULL", "1; 2", "limit None")]
#[case("WHERE s COLLATE UTF8_LCASE = 'X'", "2", "limit None")]
#[case("WHERE s IN ('x', NULL, 'y')", "2", "1 In([String(\"x\"), String(\"y\")]); limit None")]
#[case("LIMIT 1", "1", "limit Some(1)")]
fn a_source_is_told_simple_conditions_and_may_ignore_them(
    #[case] clause: &str,
    #[case] rows: &str,
    #[case] told: &str,
) {
    let table = OneBatch::of("SELECT * FROM VALUES (1, NULL), (2, 'x') AS t(a, s)");
    let requests = table.requests.clone();
    let session = session();
    session.from_source(table).unwrap().create_or_replace_temp_view("t").unwrap();
    let frame = session.sql(&format!("SELECT * FROM t {clause}")).unwrap().select(["a"]).unwrap();
    assert_eq!(shown(&frame).unwrap(), rows);
    let request = requests.lock().unwrap().remove(0);
    let predicates =
        request.predicates.iter().map(|predicate| format!("{} {:?}; ", predicate.position, predicate.test));
    assert_eq!(format!("{}limit {:?}", String::from_iter(predicates), request.limit), told);
}

#[test]
fn a_source_that_gives_other_columns_is_an_error() {
    let all_columns = OneBatch { obeys_requests: false, ..OneBatch::of("SELECT 1 AS a, 2 AS b") };
    let other_type = OneBatch { rows: batch("SELECT 1 AS a, 'x' AS b"), ..OneBatch::of("SELECT 1 AS a, 2 AS b") };
    for table in [all_columns, other_type] {
        let frame = session().from_source(table).unwrap().select(["b"]).unwrap();
        assert!(frame.collect().unwrap_err().is(INPUT_SCHEMA_MISMATCH));
    }
}

#[test]
fn a_reader_is_read_only_as_far_as_a_query_needs() {
    let rows = batch("SELECT id FROM range(10000)");
    let taken = Arc::new(AtomicUsize::new(0));
    let counter = taken.clone();
    let endless = std::iter::repeat(rows.clone()).inspect(move |_| _ = counter.fetch_add(1, Ordering::Relaxed));
    let frame = streamed(endless, &rows);
    assert_eq!(taken.load(Ordering::Relaxed), 0);
    assert_eq!(shown(&frame.limit(2)).unwrap(), "0; 1");
    assert!(taken.load(Ordering::Relaxed) < 1000);
}

#[test]
fn a_reader_runs_once() {
    let rows = batch("SELECT 1 AS a, 2 AS a");
    let frame = streamed(std::iter::once(rows.clone()), &rows);
    assert_eq!(shown(&frame.to_df(["x", "y"]).unwrap().select(["y"]).unwrap()).unwrap(), "2");
    assert!(frame.count().unwrap_err().is(STREAM_ALREADY_READ));
}

#[test]
fn each_batch_of_a_reader_must_have_its_schema() {
    let frame = streamed(std::iter::once(batch("SELECT 1 AS b")), &batch("SELECT 1 AS a"));
    assert!(frame.count().unwrap_err().is(INPUT_SCHEMA_MISMATCH));
}

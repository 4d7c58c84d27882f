//! What the integration tests and the benchmarks share.

use std::path::{Path, PathBuf};

use selex::arrow::RecordBatch;
use selex::{DataFrame, Session};

/// The path of a file in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// Makes the folder of the guides' sample files the working folder. It is for a doctest, which has a process to itself.
pub fn enter_sample_folder() {
    std::env::set_current_dir(repository("sql-examples/data")).unwrap();
}

/// A session in UTC.
pub fn session() -> Session {
    let session = Session::new();
    session.set_conf("spark.sql.session.timeZone", "UTC").unwrap();
    session
}

/// The rows of a frame as text: values with `, ` between them, and rows with `; `.
pub fn shown(frame: &DataFrame) -> selex::Result<String> {
    let row = |row: &Vec<Option<String>>| {
        row.iter().map(|cell| cell.as_deref().unwrap_or("NULL")).collect::<Vec<_>>().join(", ")
    };
    Ok(frame.texts()?.iter().map(row).collect::<Vec<_>>().join("; "))
}

/// Like [`shown`], for a batch.
pub fn shown_batch(batch: &RecordBatch) -> String {
    shown(&session().from_batch(batch.clone()).unwrap()).unwrap()
}

/// All the rows of a frame in one batch.
pub fn one_batch(frame: &DataFrame) -> selex::Result<RecordBatch> {
    let (schema, batches) = frame.collect_with_schema()?;
    Ok(arrow_select::concat::concat_batches(&schema, &batches)?)
}

/// The rows of a query in one batch.
pub fn batch(query: &str) -> RecordBatch {
    one_batch(&session().sql(query).unwrap()).unwrap()
}

/// Checks that the file at `path` holds `expected`. With `UPDATE_GOLDEN=1` it writes the file instead.
pub fn assert_golden(path: &Path, expected: &str) {
    let found = std::fs::read_to_string(path).unwrap_or_default();
    if found != expected && std::env::var_os("UPDATE_GOLDEN").is_some() {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        return std::fs::write(path, expected).unwrap();
    }
    let difference = similar::TextDiff::from_lines(found.as_str(), expected).unified_diff().to_string();
    assert!(
        found == expected,
        "{} is out of date. If the change is right, run with UPDATE_GOLDEN=1.\n{difference}",
        path.display()
    );
}

/// Runs the examples of the page on casting.
#[cfg(doctest)]
#[doc = include_str!("../../docs/casting.md")]
struct CastingPage;

/// Runs the examples of the page on flattening.
#[cfg(doctest)]
#[doc = include_str!("../../docs/flattening.md")]
struct FlatteningPage;

/// Runs the examples of the page on nesting.
#[cfg(doctest)]
#[doc = include_str!("../../docs/nesting.md")]
struct NestingPage;

/// Runs the examples of the page on JSON.
#[cfg(doctest)]
#[doc = include_str!("../../docs/json.md")]
struct JsonPage;

/// Runs the examples of the page on Rust.
#[cfg(doctest)]
#[doc = include_str!("../../docs/rust.md")]
struct RustPage;

/// Runs the example of the page on limits.
#[cfg(doctest)]
#[doc = include_str!("../../docs/limits.md")]
struct LimitsPage;

/// Runs the example of the page on finding types.
#[cfg(doctest)]
#[doc = include_str!("../../docs/suggest.md")]
struct SuggestPage;

//! `selex select --rejects`: runs a [`Selection`] so that no row stops it, and none is lost.
//!
//! Every row goes through all the steps with two more columns: where it comes from, and what has failed so far. Both
//! are arrays, which flattening leaves whole. At the end the good rows go on, and the others go to their file.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use arrow_select::filter::{filter, filter_record_batch};
use selex::arrow::array::{Array, BooleanArray, RecordBatchIterator};
use selex::arrow::{ArrayRef, RecordBatch, RecordBatchReader};
use selex::{
    BatchStream, Column, DataFrame, DataFrameReader, DataType, Error, Result, call_function, col, expr, lit, when,
};
use selex_io::SideFile;

use crate::selection::Selection;

const ORIGIN: &str = "__selex_origin";
const FAILURES: &str = "__selex_failures";
/// The failures of the latest step.
const LATEST: &str = "__selex_latest";
/// The value of the condition of `--where`. A reject that fails there names this as its column.
const CONDITION: &str = "WHERE";
/// These are the last columns after every step.
const CARRIED: [&str; 2] = [ORIGIN, FAILURES];

/// Where the rejects go.
pub(crate) struct RejectsFile<'a> {
    pub(crate) path: &'a str,
    /// Whether a file that is there may be replaced.
    pub(crate) overwrites: bool,
}

/// How many rows went each way.
#[derive(Clone, Copy, Default)]
pub(crate) struct Counts {
    pub(crate) kept: u64,
    pub(crate) rejected: u64,
}

/// Passes on the good rows, and writes the others as it meets them.
struct Sieve {
    /// Their last column is a struct that is NULL unless the row is rejected.
    batches: BatchStream,
    file: SideFile,
    counts: Counts,
}

/// Gives `deliver` a frame of the good rows, which can run once, and writes the others to `file`.
///
/// That has a line of JSON for each: its `file`, `line` and raw `text`, and the `column`, `condition` and `message` of
/// its first failure. It is committed only if `deliver` succeeds.
pub(crate) fn sift(
    selection: &Selection,
    reader: DataFrameReader,
    path: &str,
    file: RejectsFile,
    deliver: impl FnOnce(&DataFrame) -> Result<()>,
) -> Result<Counts> {
    let frame = run_steps(selection, selection.read(reader.with_origin(ORIGIN), path)?)?;
    let Some(DataType::Struct(reject)) = frame.schema().last().map(|field| field.data_type.clone()) else {
        return Err(Error::internal("the rejects are no struct"));
    };
    let file = SideFile::create(frame.session().file_systems(), file.path, file.overwrites, &reject)?;
    let batches = frame.stream()?;
    let schema = batches.schema().project(&Vec::from_iter(0..frame.columns().len() - 1))?;
    let sieve = Arc::new(Mutex::new(Some(Sieve { batches, file, counts: Counts::default() })));

    let shared = sieve.clone();
    let good_rows = std::iter::from_fn(move || Some(lock(&shared).as_mut()?.next()?.map_err(Into::into)));
    let delivered = frame.session().from_reader(RecordBatchIterator::new(good_rows, Arc::new(schema)));
    let delivered = delivered.and_then(|good| deliver(&good));
    let mut sieve = lock(&sieve).take().ok_or_else(|| Error::internal("the rejects are gone"))?;
    delivered?;
    // A printer that wanted only the first rows has left the others unsifted.
    while let Some(good) = sieve.next() {
        good?;
    }
    sieve.file.commit()?;
    Ok(sieve.counts)
}

fn lock(sieve: &Mutex<Option<Sieve>>) -> MutexGuard<'_, Option<Sieve>> {
    sieve.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The result for all rows, and then a struct that is NULL unless the row is rejected.
fn run_steps(selection: &Selection, read: DataFrame) -> Result<DataFrame> {
    let mut frame = start_carrying(&read)?;
    for column in &selection.from_json {
        frame = add_latest(&selection.expand(&frame, column, Some(LATEST))?)?;
    }
    if !selection.explode.is_empty() {
        frame = blank_failed_rows(&frame)?;
    }
    frame = selection.reshape(frame)?;
    if let Some(condition) = &selection.filter {
        frame = filter_or_fail(&frame, condition)?;
    }
    if !selection.exprs.is_empty() {
        let columns = selection.exprs.iter().map(|sql| frame.session().expr(sql));
        frame = add_latest(&frame.select_with_errors(columns, CARRIED, LATEST)?)?;
    }

    let first = |array: &str, name: &str| col(array).get_item(lit(0)).get_field(name).alias(name);
    let place = ["file", "line", "text"].map(|name| first(ORIGIN, name));
    let cause = ["column", "condition", "message"].map(|name| first(FAILURES, name));
    let reject = call_function("struct", place.into_iter().chain(cause));
    frame.with_column(FAILURES, when(has_failed(), reject))?.drop([ORIGIN])
}

/// Turns the origin that the reader gives into the two carried columns.
fn start_carrying(read: &DataFrame) -> Result<DataFrame> {
    let field = |name: &str| col(ORIGIN).get_field(name);
    // Parquet and Arrow have no text of a row, so it is made.
    let as_json = expr(&format!("to_json(struct(* EXCEPT ({ORIGIN})))"));
    let text = call_function("coalesce", [field("text"), as_json]).alias("text");
    let origin = call_function("array", [call_function("struct", [field("file"), field("line"), text])]);
    let failure =
        call_function("struct", [field("column"), expr("string(NULL) AS value"), field("condition"), field("message")]);
    let failures = when(field("condition").is_null(), expr("array()")).otherwise(call_function("array", [failure]));
    read.with_columns([(ORIGIN, origin), (FAILURES, failures)])
}

/// Makes the data of the rows that have failed NULL, so that each stays one row when arrays are exploded.
fn blank_failed_rows(frame: &DataFrame) -> Result<DataFrame> {
    let numbered = with_numbered_columns(frame)?;
    let names = numbered.columns();
    let data = &names[..names.len() - CARRIED.len()];
    numbered.with_columns(data.iter().map(|name| (name, when(!has_failed(), col(name)))))?.to_df(frame.columns())
}

/// The rows for which `condition` is true, and those that have failed, here or earlier.
fn filter_or_fail(frame: &DataFrame, condition: &str) -> Result<DataFrame> {
    // This refuses what is no condition, with the usual message.
    frame.filter(condition)?;
    let columns = [frame.session().expr(condition).alias(CONDITION), col("*")];
    let tested = with_numbered_columns(&add_latest(&frame.select_with_errors(columns, CARRIED, LATEST)?)?)?;
    let value = tested.columns()[0];
    tested.filter(has_failed() | col(value).cast(DataType::Boolean))?.drop([value])?.to_df(frame.columns())
}

/// `frame` with a name of its own for each column of data, as their real names may repeat.
fn with_numbered_columns(frame: &DataFrame) -> Result<DataFrame> {
    let numbered = (0..frame.columns().len() - CARRIED.len()).map(|position| format!("c{position}"));
    frame.to_df(numbered.chain(CARRIED.map(str::to_owned)))
}

fn has_failed() -> Column {
    call_function("size", [col(FAILURES)]).ne(lit(0))
}

/// Moves the failures of the latest step to the others.
fn add_latest(frame: &DataFrame) -> Result<DataFrame> {
    frame.with_column(FAILURES, call_function("concat", [col(FAILURES), col(LATEST)]))?.drop([LATEST])
}

impl Sieve {
    /// The good rows of the next batch.
    fn next(&mut self) -> Option<Result<RecordBatch>> {
        Some(self.batches.next()?.map_err(Error::from).and_then(|batch| self.sift(batch)))
    }

    fn sift(&mut self, mut batch: RecordBatch) -> Result<RecordBatch> {
        let rejects: ArrayRef = batch.remove_column(batch.num_columns() - 1);
        let kept = rejects.null_count();
        self.counts.kept += kept as u64;
        self.counts.rejected += (rejects.len() - kept) as u64;
        if kept == rejects.len() {
            return Ok(batch);
        }
        let is_rejected = BooleanArray::from_iter((0..rejects.len()).map(|row| rejects.is_valid(row)));
        self.file.push(filter(&rejects, &is_rejected)?)?;
        Ok(filter_record_batch(&batch, &BooleanArray::from(!is_rejected.values()))?)
    }
}

//! `selex select --rejects`: passes on the good rows, and writes the others to a file of their own.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use arrow_select::filter::{filter, filter_record_batch};
use selex::arrow::array::{Array, BooleanArray, RecordBatchIterator};
use selex::arrow::{RecordBatch, RecordBatchReader};
use selex::condition::TOO_MANY_REJECTS;
use selex::{BatchStream, DataFrame, DataType, Error, Result, Value};
use selex_io::SideFile;

use crate::bad_cells::describe;
use crate::print::is_closed_pipe;
use crate::report::counted;

/// Where the rejects go, and when sifting ends.
pub(crate) struct Sifting<'a> {
    pub(crate) path: &'a str,
    /// Whether a file that is there may be replaced.
    pub(crate) overwrites: bool,
    /// One more than this many rejects is an error.
    pub(crate) max_rejects: Option<u64>,
    /// No row after this many good ones is looked at.
    pub(crate) limit: Option<usize>,
}

/// How many rows went each way.
#[derive(Clone, Copy, Default)]
pub(crate) struct Counts {
    pub(crate) kept: u64,
    pub(crate) rejected: u64,
    /// Whether the reader of the output left early, so that the rest of the input was not read.
    pub(crate) was_cut_short: bool,
}

/// Passes on the good rows, and writes the others as it meets them.
struct Sieve {
    /// Their last column is a struct that is NULL unless the row is rejected.
    batches: BatchStream,
    reject_type: DataType,
    file: SideFile,
    counts: Counts,
    max_rejects: u64,
    limit: u64,
    /// The bad cells of the first reject.
    first: Vec<String>,
}

/// Gives `deliver` a frame of the good rows of `frame`, which can run once. The last column of `frame` is NULL for
/// those, and is written as a line of JSON for the others.
///
/// The file is committed only if `deliver` succeeds, or stops because its reader has closed the pipe.
pub(crate) fn sift(frame: &DataFrame, how: Sifting, deliver: impl FnOnce(&DataFrame) -> Result<()>) -> Result<Counts> {
    let Some(DataType::Struct(reject)) = frame.schema().last().map(|field| field.data_type.clone()) else {
        return Err(Error::internal("the rejects are no struct"));
    };
    let file = SideFile::create(frame.session().file_systems(), how.path, how.overwrites, &reject)?;
    let batches = frame.stream()?;
    let schema = batches.schema().project(&Vec::from_iter(0..frame.columns().len() - 1))?;
    let sieve = Arc::new(Mutex::new(Some(Sieve {
        batches,
        reject_type: DataType::Struct(reject),
        file,
        counts: Counts::default(),
        max_rejects: how.max_rejects.unwrap_or(u64::MAX),
        limit: how.limit.map_or(u64::MAX, |limit| limit as u64),
        first: Vec::new(),
    })));

    let shared = sieve.clone();
    let good_rows = std::iter::from_fn(move || Some(lock(&shared).as_mut()?.next()?.map_err(Into::into)));
    let delivered = frame.session().from_reader(RecordBatchIterator::new(good_rows, Arc::new(schema)));
    let delivered = delivered.and_then(|good| deliver(&good));
    let mut sieve = lock(&sieve).take().ok_or_else(|| Error::internal("the rejects are gone"))?;
    match delivered {
        Err(error) if is_closed_pipe(&error) => sieve.counts.was_cut_short = true,
        Err(error) => return Err(error),
        Ok(()) => {
            // A printer that wanted only the first rows has left the others unsifted.
            while let Some(good) = sieve.next() {
                good?;
            }
        }
    }
    // The batch that passed the maximum may have been read ahead, and its error never seen.
    sieve.check_count()?;
    sieve.file.commit()?;
    Ok(sieve.counts)
}

fn lock(sieve: &Mutex<Option<Sieve>>) -> MutexGuard<'_, Option<Sieve>> {
    sieve.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Sieve {
    /// The good rows of the next batch.
    fn next(&mut self) -> Option<Result<RecordBatch>> {
        if self.counts.kept == self.limit {
            return None;
        }
        Some(self.batches.next()?.map_err(Error::from).and_then(|batch| self.sift(self.within_limit(batch))))
    }

    /// `batch` up to the last good row that is still wanted.
    fn within_limit(&self, batch: RecordBatch) -> RecordBatch {
        let rejects = batch.column(batch.num_columns() - 1);
        let wanted = self.limit - self.counts.kept;
        if wanted > rejects.null_count() as u64 {
            return batch;
        }
        let last = (0..rejects.len()).filter(|&row| rejects.is_null(row)).nth(wanted as usize - 1);
        batch.slice(0, last.map_or(0, |row| row + 1))
    }

    fn sift(&mut self, mut batch: RecordBatch) -> Result<RecordBatch> {
        let rejects = batch.remove_column(batch.num_columns() - 1);
        let kept = rejects.null_count();
        self.counts.kept += kept as u64;
        if kept == rejects.len() {
            return Ok(batch);
        }
        let is_rejected = BooleanArray::from_iter((0..rejects.len()).map(|row| rejects.is_valid(row)));
        let rejects = filter(&rejects, &is_rejected)?;
        if self.counts.rejected == 0 {
            self.first = describe(&Value::read(&rejects, &self.reject_type, 0));
        }
        self.counts.rejected += rejects.len() as u64;
        self.check_count()?;
        self.file.push(rejects)?;
        Ok(filter_record_batch(&batch, &BooleanArray::from(!is_rejected.values()))?)
    }

    fn check_count(&self) -> Result<()> {
        if self.counts.rejected <= self.max_rejects {
            return Ok(());
        }
        let allowed = counted(self.max_rejects, "record");
        let first = self.first.join("\n");
        let message = format!("More than {allowed} failed, which --max-rejects does not allow. The first:\n{first}");
        Err(Error::new(TOO_MANY_REJECTS, message))
    }
}

//! Running a stage on fewer rows at a time when its values turn out to be large.
//!
//! A stage first gets a whole batch, and [room](layout::with_room) for columns of the usual size. If it needs more, it
//! stops before it allocates them, and gets a quarter of the rows. A single row gets all the room that the memory
//! limit leaves. After some slices that fit, the next is twice as long, so one huge row does not slow down the others.
//! An attempt that fails costs no more than filling its room.
//!
//! Every batch starts afresh. So the slices depend on the data alone, and not on what other threads have seen.
//!
//! A stage that is not deterministic cannot be tried again. It starts with a few rows, and the size of the columns that
//! it makes of those says how many it gets next.

use std::iter;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use arrow_array::Array;
use selex_eval::InputColumn;
use selex_types::condition::RESULT_TOO_LARGE;
use selex_types::{Error, Result, Settings, layout};

use super::{Stream, with_rows_before};
use crate::Batch;

/// How many slices of one length must fit before a longer one is tried.
const FITS_TO_GROW: usize = 8;

/// The first slice of a stage that cannot be tried again, and how many times longer each next one may be.
const CAUTIOUS_ROWS: usize = 16;

/// What is left of one batch.
struct Slices<F> {
    stage: Arc<F>,
    settings: Arc<Settings>,
    batch: Batch,
    /// The first row of the next slice, unless all are done.
    start: Option<usize>,
    rows: usize,
    max_rows: usize,
    /// How many slices of `rows` rows have fitted.
    fits: usize,
}

impl Stream {
    /// Like [`map`](Self::map), for a stage that may make much more than it is given. It gets at most `max_rows` rows.
    pub(crate) fn map_slices(
        self,
        columns: Vec<InputColumn>,
        max_rows: usize,
        stage: impl Fn(&Batch) -> Result<Batch> + Send + Sync + 'static,
    ) -> Stream {
        let stage = Arc::new(stage);
        let settings = self.execution.env.settings.clone();
        self.flat_map(columns, move |batch| {
            let rows = batch.rows.min(max_rows);
            let mut slices = Slices {
                stage: stage.clone(),
                settings: settings.clone(),
                batch,
                start: Some(0),
                rows,
                max_rows,
                fits: 0,
            };
            Box::new(iter::from_fn(move || slices.run_next()).flatten())
        })
    }

    /// Like [`map_slices`](Self::map_slices), for a stage that is not deterministic. It gets each row once, in order.
    ///
    /// With a row's error, it gives its result for the rows before that one.
    pub(crate) fn map_slices_in_order(
        self,
        columns: Vec<InputColumn>,
        stage: impl Fn(&Batch) -> Result<(Batch, Option<Error>)> + Send + Sync + 'static,
    ) -> Stream {
        let settings = self.execution.env.settings.clone();
        let next_rows = AtomicUsize::new(CAUTIOUS_ROWS);
        let run_from = Arc::new(move |batch: &Batch, start: usize| {
            let allowed_rows = next_rows.load(Ordering::Relaxed);
            let slice = batch.slice(start, allowed_rows.min(batch.rows - start));
            layout::take_largest_column();
            let mut results = Vec::new();
            match layout::with_room(settings.max_value_bytes(), || stage(&slice)) {
                Ok((result, None)) => {
                    let bytes = layout::take_largest_column().max(result.size());
                    let fitting_rows = settings.batch_bytes() / (bytes / slice.rows.max(1)).max(1);
                    let trusted_rows = allowed_rows.max(CAUTIOUS_ROWS * slice.rows);
                    next_rows.store(fitting_rows.clamp(1, trusted_rows), Ordering::Relaxed);
                    results.push(Ok(result));
                }
                Ok((before, Some(error))) => results.extend([Ok(before), Err(slice.locate(error))]),
                Err(error) => results.push(Err(slice.locate(error))),
            }
            (results, start + slice.rows)
        });
        self.flat_map_in_order(columns, move |batch| {
            let run_from = run_from.clone();
            let mut next_start = Some(0);
            let slices = iter::from_fn(move || {
                let (results, end) = run_from(&batch, next_start?);
                let goes_on = end < batch.rows && results.iter().all(Result::is_ok);
                next_start = goes_on.then_some(end);
                Some(results)
            });
            Box::new(slices.flatten())
        })
    }

    /// The same rows, with each batch that is far larger than usual cut up, so that no operator copies it whole.
    pub(crate) fn cut_large_batches(self) -> Stream {
        self.cut_batches(layout::size_of_rows)
    }

    /// Like [`cut_large_batches`](Self::cut_large_batches), for an operator that may decode the dictionaries.
    pub(crate) fn cut_for_decoding(self) -> Stream {
        self.cut_batches(|column, rows| match layout::as_dictionary(column) {
            Some(dictionary) => layout::size(dictionary.values()) / dictionary.values().len().max(1) * rows.len(),
            None => layout::size_of_rows(column, rows),
        })
    }

    fn cut_batches(self, size_of_rows: fn(&dyn Array, Range<usize>) -> usize) -> Stream {
        let usual_bytes = self.execution.settings().batch_bytes();
        let columns = self.columns.clone();
        let size = move |batch: &Batch, rows: Range<usize>| -> usize {
            batch.columns.iter().map(|column| size_of_rows(column, rows.clone())).sum()
        };
        self.flat_map(columns, move |batch| {
            if batch.rows <= 1 || size(&batch, 0..batch.rows) <= 2 * usual_bytes {
                return Box::new(iter::once(Ok(batch)));
            }
            let mut start = 0;
            Box::new(iter::from_fn(move || {
                let mut rows = batch.rows - start;
                if rows == 0 {
                    return None;
                }
                while rows > 1 && size(&batch, start..start + rows) > usual_bytes {
                    rows /= 2;
                }
                let slice = batch.slice(start, rows);
                start += rows;
                Some(Ok(slice))
            }))
        })
    }
}

impl<F: Fn(&Batch) -> Result<Batch>> Slices<F> {
    fn run_next(&mut self) -> Option<impl Iterator<Item = Result<Batch>> + use<F>> {
        let start = self.start?;
        loop {
            let rows = self.rows.min(self.batch.rows - start);
            let cut = if rows < self.batch.rows { Some(self.batch.slice(start, rows)) } else { None };
            let slice = cut.as_ref().unwrap_or(&self.batch);
            let run = |slice: &Batch| match slice.rows {
                0 | 1 => self.settings.with_room_for_one_row(|| (self.stage)(slice)),
                _ => layout::with_room(self.settings.batch_bytes(), || (self.stage)(slice)),
            };
            let outcome = run(slice);
            if rows > 1 && outcome.as_ref().is_err_and(|error| error.is(RESULT_TOO_LARGE)) {
                self.rows = rows.div_ceil(4);
                self.fits = 0;
                continue;
            }

            let is_last = outcome.is_err() || start + rows == self.batch.rows;
            let results = with_rows_before(slice, outcome, run);
            self.start = if is_last { None } else { Some(start + rows) };
            self.fits += 1;
            if self.fits == FITS_TO_GROW {
                self.rows = self.max_rows.min(2 * self.rows);
                self.fits = 0;
            }
            if is_last {
                // The later stages run before this is dropped, and should not find the input still in memory.
                self.batch.columns.clear();
            }
            return Some(results);
        }
    }
}

//! All the rows of an operator's input, held in memory.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};
use selex_types::{Error, Result, layout};

use super::memory::{Memory, Reservation};
use super::parallel;
use crate::Batch;

/// A batch that counts against the memory limit. Its rows no longer know their place in the input.
pub(super) struct Held {
    pub batch: Batch,
    _memory: Reservation,
}

impl Held {
    pub(super) fn new(batch: Batch, memory: &Memory) -> Result<Held> {
        let bytes = batch.columns.iter().map(|array| layout::size(array)).sum();
        Ok(Held { batch: Batch::new(batch.columns, batch.rows), _memory: memory.reserve(bytes)? })
    }

    pub(super) fn batches(held: &[Held]) -> Vec<&Batch> {
        held.iter().map(|held| &held.batch).collect()
    }
}

/// Columns whose rows can be picked by number.
pub(super) struct Table {
    /// One array for each column, unless it has too many bytes for one.
    columns: Vec<Vec<ArrayRef>>,
    /// The first row of each batch.
    starts: Vec<u32>,
    _memory: Reservation,
}

impl Table {
    /// The given columns of `batches`, of which there is at least one.
    pub(super) fn new(batches: &[&Batch], columns: &[usize], memory: &Memory) -> Result<Table> {
        let columns: Vec<_> = columns.iter().map(|&column| chunks(batches, column)).collect();
        let _memory = memory.reserve(columns.iter().flatten().map(|array| layout::size(array)).sum())?;
        let columns = parallel::map(columns, |chunks| {
            match chunks.iter().map(|array| layout::size(array)).sum::<usize>() < i32::MAX as usize {
                true => layout::concat(&chunks).map(|whole| vec![whole]).unwrap_or(chunks),
                false => chunks,
            }
        });
        let starts =
            batches.iter().scan(0, |row, batch| Some(std::mem::replace(row, *row + batch.rows as u32))).collect();
        Ok(Table { columns, starts, _memory })
    }

    /// Those `rows` of every column, and NULL wherever `nulls` says so.
    pub(super) fn take(&self, rows: &ScalarBuffer<u32>, nulls: Option<&NullBuffer>) -> Result<Vec<ArrayRef>> {
        let locate = |&row: &u32| {
            let batch = self.starts.partition_point(|&start| start <= row) - 1;
            (batch, (row - self.starts[batch]) as usize)
        };
        let take = |chunks: &Vec<ArrayRef>| match &chunks[..] {
            [whole] => layout::take_or_null(whole, rows.clone(), nulls.cloned()),
            _ => Ok(layout::mask(&layout::interleave(chunks, &rows.iter().map(locate).collect::<Vec<_>>())?, nulls)),
        };
        self.columns.iter().map(take).collect()
    }
}

pub(super) fn chunks(batches: &[&Batch], column: usize) -> Vec<ArrayRef> {
    batches.iter().map(|batch| batch.columns[column].clone()).collect()
}

/// Operators number rows with 32 bits.
pub(super) fn count_rows(batches: &[&Batch]) -> Result<usize> {
    let rows = batches.iter().map(|batch| batch.rows).sum();
    if rows < u32::MAX as usize { Ok(rows) } else { Err(Error::not_implemented("holding over 4 billion rows at once")) }
}

/// Those `rows` of the given columns of `batch`.
pub(super) fn take(
    batch: &Batch,
    columns: impl IntoIterator<Item = usize>,
    rows: &ScalarBuffer<u32>,
) -> Result<Vec<ArrayRef>> {
    columns.into_iter().map(|column| layout::take(&batch.columns[column], rows.clone())).collect()
}

/// The rows for which `flags` is true and not NULL.
pub(super) fn truths(flags: &ArrayRef) -> BooleanBuffer {
    let values = flags.as_boolean().values();
    flags.nulls().map_or_else(|| values.clone(), |nulls| values & nulls.inner())
}

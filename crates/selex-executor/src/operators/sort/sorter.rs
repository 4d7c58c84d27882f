//! The first phase of the sort: collecting rows, and spilling them as sorted runs when memory is refused.

use std::sync::Arc;
use std::{iter, mem};

use selex_types::Result;

use super::chunk::{SortSpec, SortedChunk};
use super::runs::{Capacity, Runs};
use crate::{Batch, Execution, Reservation};

/// A sort takes this much memory even when it is told to spill, if one batch needs it.
const LEAST_MEMORY: usize = 1 << 20;

/// A chunk numbers its rows with 32 bits.
const MAX_ROWS: usize = u32::MAX as usize - 1;

/// The result of a sort. It is one chunk unless the sort spilled, and none if there are no rows.
pub(crate) type SortedChunks = Box<dyn Iterator<Item = Result<SortedChunk>> + Send>;

pub(crate) struct Sorter {
    execution: Execution,
    spec: SortSpec,
    buffer: Buffer,
    /// It covers sorting the buffer too, so that spilling takes no more memory.
    reservation: Reservation,
    /// Whether the buffer takes memory that the sort was refused.
    must_spill: bool,
    runs: Runs,
}

/// The rows that are not in a run yet.
#[derive(Default)]
struct Buffer {
    batches: Vec<Batch>,
    rows: usize,
    peak_bytes: usize,
}

impl Sorter {
    pub(crate) fn new(execution: &Execution, spec: SortSpec) -> Result<Sorter> {
        Ok(Sorter {
            execution: execution.clone(),
            runs: Runs::new(execution, &spec),
            spec,
            buffer: Buffer::default(),
            reservation: execution.reserve()?,
            must_spill: false,
        })
    }

    /// Adds rows, whose columns are in the engine's layouts.
    pub(crate) fn push(&mut self, batch: Batch) -> Result<()> {
        if batch.rows == 0 {
            return Ok(());
        }
        let peak_bytes = self.spec.peak_bytes(&batch);
        let fits = self.buffer.rows + batch.rows <= MAX_ROWS
            && self.reservation.try_resize(self.buffer.peak_bytes + peak_bytes);
        if !fits {
            if self.buffer.rows > 0 {
                self.spill()?;
                return self.push(batch);
            }
            if peak_bytes > LEAST_MEMORY && batch.rows > 1 {
                let half = batch.rows / 2;
                self.push(batch.slice(0, half))?;
                return self.push(batch.slice(half, batch.rows - half));
            }
            self.reservation.resize(peak_bytes)?;
            self.must_spill = true;
        }
        self.buffer.rows += batch.rows;
        self.buffer.peak_bytes += peak_bytes;
        self.buffer.batches.push(Batch::new(batch.columns, batch.rows));
        Ok(())
    }

    /// Once the buffer has twice the rows that are wanted, drops those that are not, and returns the last one left.
    pub(super) fn trim_to_limit(&mut self) -> Result<Option<Batch>> {
        let limit = self.spec.limit;
        if self.buffer.rows / 2 < limit.max(1) {
            return Ok(None);
        }
        let batches = mem::take(&mut self.buffer).batches;
        let chunk = SortedChunk::new(&self.execution, batches, &self.spec.intermediate())?;
        let ranges = chunk.cut(0..limit, usize::MAX, self.execution.settings().batch_bytes());
        let kept = ranges.into_iter().map(|places| chunk.batch(places)).collect::<Result<Vec<Batch>>>()?;
        drop(chunk);
        let last = kept.last().map(|batch| batch.slice(batch.rows - 1, 1));
        for batch in kept {
            self.push(batch)?;
        }
        Ok(last)
    }

    fn spill(&mut self) -> Result<()> {
        let buffer = mem::take(&mut self.buffer);
        let data_bytes = buffer.batches.iter().map(Batch::size).sum();
        let chunk = SortedChunk::new(&self.execution, buffer.batches, &self.spec.intermediate())?;
        self.runs.add(chunk, Capacity { data_bytes, peak_bytes: buffer.peak_bytes })?;
        self.reservation.resize(0)
    }

    /// The rows that were added, as they came, if they all fit in memory.
    pub(crate) fn all_rows(&self) -> Option<&[Batch]> {
        if self.spills() { None } else { Some(&self.buffer.batches) }
    }

    /// Gives [all the rows](Self::all_rows) back unsorted, with the memory that they take.
    pub(crate) fn into_rows(self) -> (Vec<Batch>, Reservation) {
        (self.buffer.batches, self.reservation)
    }

    fn spills(&self) -> bool {
        self.must_spill || !self.runs.is_empty()
    }

    /// The rows that were added, in order.
    pub(crate) fn finish(mut self) -> Result<SortedChunks> {
        if self.spills() {
            if self.buffer.rows > 0 {
                self.spill()?;
            }
            return Ok(Box::new(self.runs.merge()?));
        }
        if self.buffer.rows == 0 {
            return Ok(Box::new(iter::empty()));
        }
        let mut chunk = SortedChunk::new(&self.execution, self.buffer.batches, &self.spec)?;
        self.reservation.resize(chunk.size())?;
        chunk.reservation = Some(Arc::new(self.reservation));
        Ok(Box::new(iter::once(Ok(chunk))))
    }
}

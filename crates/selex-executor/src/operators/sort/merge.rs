//! A multiway merge of sorted runs that works a range of keys at a time.
//!
//! It always reads on in the run whose last key read is the least, which is known as forecasting. No unread row comes
//! before that key, so a step cuts every run there, and gives the rows before the cuts to the in-memory sort. That
//! costs a little more than a tournament tree would on one thread. In return it uses all threads, works on whole
//! columns, and needs no second way to compare the rows of each type.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;
use std::vec;

use selex_types::Result;

use super::chunk::{SortSpec, SortedChunk};
use super::keys::RowKey;
use super::runs::Run;
use crate::spill::SpilledBatch;
use crate::{Batch, Execution, Reservation};

pub(super) struct Merge {
    execution: Execution,
    /// Its limit is the number of rows that are still wanted.
    spec: SortSpec,
    cursors: Vec<Cursor>,
    /// The frontier of each run that has unread blocks.
    frontiers: BinaryHeap<Reverse<Frontier>>,
    step_bytes: usize,
    reservation: Arc<Reservation>,
}

struct Cursor {
    /// The rows that have been read, and are in no chunk yet.
    loaded: Vec<Batch>,
    unread: vec::IntoIter<SpilledBatch>,
}

/// How far a run has been read. Equal keys go by their runs, which keeps the sort stable.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Frontier {
    last_key: Option<RowKey>,
    run: usize,
}

impl Merge {
    pub(super) fn new(
        execution: &Execution,
        spec: SortSpec,
        runs: Vec<Run>,
        step_bytes: usize,
        reservation: Arc<Reservation>,
    ) -> Merge {
        let frontiers = (0..runs.len()).map(|run| Reverse(Frontier { last_key: None, run })).collect();
        let cursors = runs.into_iter().map(|run| Cursor { loaded: Vec::new(), unread: run.into_iter() }).collect();
        Merge { execution: execution.clone(), spec, cursors, frontiers, step_bytes, reservation }
    }

    fn step(&mut self) -> Result<SortedChunk> {
        self.read_blocks()?;
        let mut batches = Vec::new();
        for run in 0..self.cursors.len() {
            // Each block before the last was read past because its rows were all ready.
            let Some(last) = self.cursors[run].loaded.pop() else { continue };
            batches.append(&mut self.cursors[run].loaded);
            let ready = self.count_ready(&last, run)?;
            if ready > 0 {
                batches.push(Batch::new(last.slice(0, ready).columns, ready));
            }
            if ready < last.rows {
                let waiting = last.rows - ready;
                self.cursors[run].loaded.push(Batch::new(last.slice(ready, waiting).columns, waiting));
            }
        }
        let mut chunk = SortedChunk::new(&self.execution, batches, &self.spec)?;
        self.spec.limit -= chunk.rows();
        chunk.is_last = self.is_done();
        chunk.reservation = Some(self.reservation.clone());
        Ok(chunk)
    }

    /// Reads a step's worth of blocks, and at least one of each run.
    fn read_blocks(&mut self) -> Result<()> {
        let mut bytes = 0;
        while let Some(Reverse(least)) = self.frontiers.peek()
            && (bytes < self.step_bytes || least.last_key.is_none())
        {
            let run = least.run;
            self.frontiers.pop();
            let cursor = &mut self.cursors[run];
            let Some(block) = cursor.unread.next() else { continue };
            bytes += block.bytes;
            let batch = block.read()?;
            if cursor.unread.len() > 0 {
                let last_key = RowKey::new(&batch.columns, batch.rows - 1, &self.spec.keys)?;
                self.frontiers.push(Reverse(Frontier { last_key: Some(last_key), run }));
            }
            cursor.loaded.push(batch);
        }
        Ok(())
    }

    /// How many rows of `batch`, which is of `run`, come before all unread rows. This is a binary search.
    fn count_ready(&self, batch: &Batch, run: usize) -> Result<usize> {
        let Some(Reverse(least)) = self.frontiers.peek() else { return Ok(batch.rows) };
        let mut low = 0;
        let mut high = batch.rows;
        while low < high {
            let middle = low.midpoint(high);
            let key = RowKey::new(&batch.columns, middle, &self.spec.keys)?;
            if (Frontier { last_key: Some(key), run }) <= *least {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        Ok(low)
    }

    fn is_done(&self) -> bool {
        self.frontiers.is_empty() || self.spec.limit == 0
    }
}

impl Iterator for Merge {
    type Item = Result<SortedChunk>;

    fn next(&mut self) -> Option<Result<SortedChunk>> {
        if self.is_done() {
            return None;
        }
        let chunk = self.step();
        if chunk.is_err() {
            self.frontiers.clear();
        }
        Some(chunk)
    }
}

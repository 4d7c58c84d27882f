//! Sorted runs on disk, and the passes that merge them until they are few enough to merge at once.
//!
//! All sizes follow from the largest buffer that the sort was allowed. A run is cut into about a thousand blocks, and
//! a merge holds a block or two of each of its runs, so one pass sorts over a hundred times what fits in memory.

use std::sync::Arc;
use std::{iter, mem};

use selex_types::Result;

use super::chunk::{SortSpec, SortedChunk};
use super::merge::Merge;
use crate::Execution;
use crate::operators::parallel;
use crate::spill::{SpillFile, SpilledBatch};

const BLOCKS_PER_BUFFER: usize = 1024;
const MIN_BLOCK_BYTES: usize = 16 << 10;
const MAX_BLOCK_BYTES: usize = 1 << 20;

/// A step of a merge reads about this share of a buffer.
const STEPS_PER_BUFFER: usize = 8;
const MIN_FAN_IN_BYTES: usize = 256 << 10;
const MAX_STEP_BYTES: usize = 16 << 20;

/// Blocks of rows, in order.
pub(super) type Run = Vec<SpilledBatch>;

/// What a buffer held when memory ran out.
#[derive(Clone, Copy, Default)]
pub(super) struct Capacity {
    pub data_bytes: usize,
    /// The memory that it took to sort that.
    pub peak_bytes: usize,
}

pub(super) struct Runs {
    execution: Execution,
    spec: SortSpec,
    /// In the order that their rows came in, which decides ties.
    runs: Vec<Run>,
    file: Option<SpillFile>,
    capacity: Capacity,
}

impl Runs {
    pub(super) fn new(execution: &Execution, spec: &SortSpec) -> Runs {
        Runs {
            execution: execution.clone(),
            spec: spec.clone(),
            runs: Vec::new(),
            file: None,
            capacity: Capacity::default(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    /// Writes `chunk`, which was made of a buffer of this `capacity`, as the next run.
    pub(super) fn add(&mut self, chunk: SortedChunk, capacity: Capacity) -> Result<()> {
        if capacity.peak_bytes > self.capacity.peak_bytes {
            self.capacity = capacity;
        }
        let run = self.write(iter::once(Ok(chunk)))?;
        self.runs.push(run);
        Ok(())
    }

    fn write(&mut self, chunks: impl Iterator<Item = Result<SortedChunk>>) -> Result<Run> {
        let settings = self.execution.settings();
        let file = match &self.file {
            Some(file) => file,
            None => self.file.insert(SpillFile::new(settings)?),
        };
        let block_rows = settings.batch_rows().div_ceil(4);
        let block_bytes = (self.capacity.data_bytes / BLOCKS_PER_BUFFER).clamp(MIN_BLOCK_BYTES, MAX_BLOCK_BYTES);
        let mut run = Vec::new();
        for chunk in chunks {
            let chunk = chunk?;
            let blocks = chunk.cut(0..chunk.rows(), block_rows, block_bytes);
            run.extend(parallel::with(&self.execution, chunk.rows(), || {
                parallel::try_map(blocks, |places| file.append(&chunk.batch(places)?))
            })?);
        }
        Ok(run)
    }

    /// The rows of all runs, in order.
    pub(super) fn merge(mut self) -> Result<Merge> {
        let room = (self.capacity.data_bytes / STEPS_PER_BUFFER).max(MIN_FAN_IN_BYTES);
        let fan_in = (room / largest_block(&self.runs)).max(2);
        while self.runs.len() > fan_in {
            self.merge_pass(fan_in)?;
        }
        let runs = mem::take(&mut self.runs);
        // A reader of the chunks tells by their keys whether a group goes on in the next.
        self.start_merge(runs, SortSpec { columns_read: usize::MAX, ..self.spec.clone() })
    }

    /// Merges neighbouring runs, `fan_in` at a time, but no more of them than it takes to leave `fan_in`.
    fn merge_pass(&mut self, fan_in: usize) -> Result<()> {
        // With a file for each pass, the disk gets back the room of those that have been read.
        self.file = None;
        let mut unmerged = mem::take(&mut self.runs).into_iter();
        while unmerged.len() > 1 && self.runs.len() + unmerged.len() > fan_in {
            let excess = self.runs.len() + unmerged.len() - fan_in;
            let group = unmerged.by_ref().take(fan_in.min(excess + 1)).collect();
            let merge = self.start_merge(group, self.spec.intermediate())?;
            let run = self.write(merge)?;
            self.runs.push(run);
        }
        self.runs.extend(unmerged);
        Ok(())
    }

    fn start_merge(&self, runs: Vec<Run>, spec: SortSpec) -> Result<Merge> {
        let Capacity { data_bytes, peak_bytes } = self.capacity;
        let step_bytes = (data_bytes / STEPS_PER_BUFFER).min(MAX_STEP_BYTES).max(runs.len() * largest_block(&runs));
        // A step sorts what it reads and as much that was left over, while the chunk before it is still in use.
        let needed = 4 * step_bytes * peak_bytes.div_ceil(data_bytes.max(1));
        let reservation = self.execution.memory.reserve(needed.min(peak_bytes))?;
        Ok(Merge::new(&self.execution, spec, runs, step_bytes, Arc::new(reservation)))
    }
}

fn largest_block(runs: &[Run]) -> usize {
    runs.iter().flatten().map(|block| block.bytes).max().unwrap_or(1)
}

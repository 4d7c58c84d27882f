//! A segment: some whole partitions, in order, whose rows are numbered from zero.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_buffer::BooleanBuffer;
use selex_types::Result;

use super::stored::StoredRows;
use crate::operators::sort::SortedChunk;

pub(super) struct Segment {
    pub rows: u32,
    pub batch_bytes: usize,
    /// About how many rows fit in that many bytes.
    pub batch_rows: usize,
    values: Values,
    /// The rows that start a partition, unless only the first does.
    pub partition_starts: Option<BooleanBuffer>,
    /// The rows that do not tie with the one before, if a call reads peers.
    pub peer_starts: Option<BooleanBuffer>,
}

enum Values {
    /// The places of `chunk` from `first` on.
    InChunk {
        chunk: Arc<SortedChunk>,
        first: usize,
    },
    Stored(StoredRows),
}

impl Segment {
    pub(super) fn in_chunk(chunk: &Arc<SortedChunk>, places: Range<usize>, batch_bytes: usize) -> Segment {
        let starts = |prefix: usize| Some(chunk.group_starts.get(prefix)?.slice(places.start, places.len()));
        Segment {
            rows: places.len() as u32,
            batch_bytes,
            batch_rows: chunk.count_fitting(places.clone(), batch_bytes),
            values: Values::InChunk { chunk: chunk.clone(), first: places.start },
            partition_starts: starts(0),
            peer_starts: starts(1),
        }
    }

    /// A segment of one partition.
    pub(super) fn stored(rows: StoredRows, peer_starts: Option<BooleanBuffer>, batch_bytes: usize) -> Segment {
        let batch_rows = rows.len() as usize / rows.blocks();
        Segment {
            rows: rows.len(),
            batch_bytes,
            batch_rows,
            values: Values::Stored(rows),
            partition_starts: None,
            peer_starts,
        }
    }

    /// Whether it is too much for one thread to make all its batches.
    pub(super) fn is_large(&self) -> bool {
        const MAX_ROWS: usize = 1 << 18;
        let rows = self.rows as usize;
        match &self.values {
            Values::InChunk { chunk, first } => {
                rows > MAX_ROWS || chunk.count_fitting(*first..first + rows, 4 * self.batch_bytes) < rows
            }
            Values::Stored(stored) => stored.blocks() > 4,
        }
    }

    /// The first batch of `rows`: at least one row, and no more than `max_rows` or a batch's worth of bytes.
    pub(super) fn first_batch(&self, rows: Range<u32>, max_rows: usize) -> Range<u32> {
        let start = rows.start as usize;
        let wanted = rows.len().min(max_rows);
        let count = match &self.values {
            Values::InChunk { chunk, first } => {
                chunk.count_fitting(first + start..first + start + wanted, self.batch_bytes)
            }
            Values::Stored(stored) => wanted.min(stored.rest_of_block(rows.start)),
        };
        rows.start..rows.start + count as u32
    }

    /// The values of `column` in `rows`, which are not none.
    pub(super) fn read(&self, column: usize, rows: Range<u32>) -> Result<ArrayRef> {
        match &self.values {
            Values::InChunk { chunk, first } => {
                chunk.read(column, first + rows.start as usize..first + rows.end as usize)
            }
            Values::Stored(stored) => stored.read(column, rows),
        }
    }

    /// The values of `column` in each of `rows`, which are not none, and mostly ascend.
    pub(super) fn take(&self, column: usize, rows: &[u32]) -> Result<ArrayRef> {
        match &self.values {
            Values::InChunk { chunk, first } => chunk.take(column, *first, rows),
            Values::Stored(stored) => stored.take(column, rows),
        }
    }
}

/// The first set bit of `starts` from `from` on, or its length if there is none.
pub(super) fn next_start(starts: &BooleanBuffer, from: usize) -> usize {
    let rest = starts.slice(from, starts.len() - from);
    from + rest.set_indices().next().unwrap_or(rest.len())
}

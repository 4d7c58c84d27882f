//! Dropping, before the sort, rows whose rank is too high to be wanted. Spark calls this a partial `WindowGroupLimit`.
//!
//! A row's rank in its batch is never higher than its true rank. So each batch is sorted by itself, on the thread that
//! made it, and only the first rows of each of its partitions go on. That is wasted where partitions are small, so a
//! batch first counts those in a sample of its rows.

use arrow_buffer::ScalarBuffer;
use selex_expr::window::WindowFunction;
use selex_planner::GroupLimit;
use selex_types::Result;

use crate::Stream;
use crate::operators::sort::{Candidates, SortKey, SortSpec};

/// Those rows of `input` that may be within `limit`, in the engine's layouts. `sort` is the window's.
pub(super) fn apply(input: Stream, sort: &SortSpec, limit: GroupLimit) -> Stream {
    let sort = sort.clone();
    input.choose_rows(move |batch| first_rows(batch, &sort, limit))
}

fn first_rows(batch: &Candidates, sort: &SortSpec, limit: GroupLimit) -> Result<ScalarBuffer<u32>> {
    let keys = &sort.keys;
    let partition_keys = sort.group_prefixes[0];
    let all_rows = batch.all_rows();
    if !may_drop_most(batch, &keys[..partition_keys], &all_rows, limit.rank)? {
        return Ok(all_rows);
    }
    let sorted = batch.keys(keys, &all_rows)?.sort(usize::MAX);
    let partition_starts = sorted.group_starts(partition_keys);
    let peer_starts = sorted.group_starts(keys.len());

    let mut kept = Vec::new();
    let mut row_number = 0;
    let mut rank = 0;
    for (place, row) in sorted.rows().into_iter().enumerate() {
        if partition_starts.value(place) {
            row_number = 0;
            rank = 0;
        }
        row_number += 1;
        rank = match limit.function {
            WindowFunction::Rank | WindowFunction::DenseRank if !peer_starts.value(place) => rank,
            WindowFunction::DenseRank => rank + 1,
            _ => row_number,
        };
        if rank <= limit.rank {
            kept.push(row);
        }
    }
    // Rows that tie are still in the order that they came in.
    Ok(kept.into())
}

/// Whether the partitions of `batch` seem so few that most of its rows come after the first `wanted` of theirs.
fn may_drop_most(batch: &Candidates, keys: &[SortKey], all_rows: &ScalarBuffer<u32>, wanted: usize) -> Result<bool> {
    const MAX_SAMPLE: usize = 2048;
    let most_partitions = batch.rows / 4 / wanted.max(1);
    if most_partitions == 0 {
        return Ok(false);
    }
    let sampled = batch.rows.min(MAX_SAMPLE);
    let sample = batch.keys(keys, &all_rows.slice(0, sampled))?.sort(usize::MAX);
    let partitions = sample.group_starts(keys.len()).count_set_bits();
    // Where a quarter of the sample repeats a key, it has seen a good share of all keys.
    Ok(partitions <= most_partitions.min(sampled / 4 * 3))
}

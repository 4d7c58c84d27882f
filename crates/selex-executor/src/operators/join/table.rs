//! The build side, ready to be probed by many threads.

use std::sync::Arc;

use arrow_array::ArrayRef;
use selex_types::{Result, layout};

use super::bitmap::Bitmap;
use super::bloom::Bloom;
use super::build::BuildRows;
use super::flags::Flags;
use super::keys::{KeyIds, partition_count};
use super::output;
use super::range::RangeIndex;
use super::runs::Runs;
use super::spec::{Alone, Spec};
use crate::Batch;
use crate::operators::memory::Reservation;
use crate::operators::parallel;

pub(super) struct Table {
    pub spec: Arc<Spec>,
    pub rows: usize,
    /// The carried columns, each as one array.
    pub columns: Vec<ArrayRef>,
    /// The bytes of each row, if some are so large that a batch must have fewer rows.
    pub row_bytes: Option<Vec<u32>>,
    pub keys: KeyIds,
    pub runs: Runs,
    pub range: Option<RangeIndex>,
    /// The positions that have had a match, if the join needs to know.
    pub flags: Option<Flags>,
    memory: Reservation,
}

impl Table {
    /// Whether so many rows can be numbered with 32 bits, and a column of `column_bytes` can have such offsets.
    pub(super) fn can_hold(rows: usize, column_bytes: usize) -> bool {
        rows <= 1 << 30 && column_bytes <= 3 << 29
    }

    /// The most memory that `rows` take on their way to becoming a table.
    pub(super) fn peak_bytes(spec: &Spec, rows: &BuildRows) -> usize {
        let index = match rows.bitmap_bytes(spec) {
            Some(bytes) if spec.needs_only_keys() => bytes,
            Some(bytes) if rows.keys[0].ascends => bytes + bytes / 2,
            Some(bytes) => bytes + bytes / 2 + rows.count * RUN_BYTES,
            None => {
                let key_bytes = spec.build.keys.iter().filter_map(|&column| rows.bytes.get(column)).sum();
                hashed_bytes(spec, rows.count, key_bytes)
            }
        };
        // The columns are joined one at a time, and the pieces of each are freed before the next.
        let copy = rows.bytes.iter().take(spec.build.carried.len()).copied().max().unwrap_or(0);
        rows.bytes.iter().sum::<usize>() + copy + index + rows.count * other_bytes_per_row(spec)
    }

    /// The same for rows of which only the size is known.
    pub(super) fn peak_bytes_unseen(spec: &Spec, rows: usize, bytes: usize) -> usize {
        2 * bytes + hashed_bytes(spec, rows, bytes) + rows * other_bytes_per_row(spec)
    }

    /// The table of `rows`, for which `memory` has room. `bitmap` is theirs.
    pub(super) fn new(
        spec: &Arc<Spec>,
        rows: BuildRows,
        bitmap: Option<Arc<Bitmap>>,
        memory: Reservation,
    ) -> Result<Table> {
        let count = rows.count;
        let (keys, runs, columns) = parallel::with(&spec.execution, count, || {
            let (keys, runs) = KeyIds::new(spec, &rows, bitmap)?;
            Ok((keys, runs, join_columns(spec, rows.batches)?))
        })?;
        let mut table = Table {
            spec: spec.clone(),
            rows: count,
            // A single row is a constant to those who read it, so its size does not add up.
            row_bytes: if count > 1 { output::row_bytes(spec, &spec.build, &columns, count) } else { None },
            columns,
            keys,
            runs,
            range: None,
            flags: (spec.build.alone != Alone::Never).then(|| Flags::new(count)),
            memory,
        };
        table.range = RangeIndex::new(spec, &table.columns, count, &mut table.runs)?;
        let size = table.size();
        table.memory.resize(size)?;
        Ok(table)
    }

    fn size(&self) -> usize {
        self.columns.iter().map(|column| layout::size(column)).sum::<usize>()
            + self.row_bytes.as_ref().map_or(0, |bytes| size_of_val(&bytes[..]))
            + self.keys.size()
            + self.runs.size()
            + self.range.as_ref().map_or(0, RangeIndex::size)
            + self.flags.as_ref().map_or(0, Flags::size)
    }
}

/// For each row its id, its start, its place in a run, and the next free place.
const RUN_BYTES: usize = 4 * size_of::<u32>();

/// The most that a hashed index takes while it is made.
fn hashed_bytes(spec: &Spec, rows: usize, key_bytes: usize) -> usize {
    /// Up to four slots for each key.
    const SLOT_BYTES: usize = 4 * size_of::<u64>();
    if spec.key_types.is_empty() {
        return 0;
    }
    let shares = if partition_count(spec.execution.threads(), rows) > 1 { size_of::<u32>() } else { 0 };
    2 * key_bytes + rows * (SLOT_BYTES + RUN_BYTES + shares) + Bloom::bytes(rows)
}

fn other_bytes_per_row(spec: &Spec) -> usize {
    let flag = if spec.build.alone == Alone::Never { 0 } else { size_of::<u32>() };
    let row_bytes = if spec.build.carried.is_empty() { 0 } else { size_of::<u32>() };
    flag + row_bytes + if spec.inequalities.is_some() { RangeIndex::PEAK_BYTES_PER_ROW } else { 0 }
}

/// The carried columns of `batches`, each as one array.
fn join_columns(spec: &Spec, batches: Vec<Batch>) -> Result<Vec<ArrayRef>> {
    let mut pieces: Vec<Vec<ArrayRef>> = vec![Vec::new(); spec.build.carried.len()];
    for batch in batches {
        for (pieces, array) in pieces.iter_mut().zip(batch.columns) {
            pieces.push(array);
        }
    }
    let join = |pieces: Vec<ArrayRef>, data_type| match &pieces[..] {
        [] => Ok(layout::all_null(data_type, 0)),
        [whole] => Ok(whole.clone()),
        _ => layout::concat(&pieces),
    };
    // Threads copy several columns at once only if there is room for that.
    let bytes = pieces.iter().flatten().map(|piece| layout::size(piece)).sum();
    let columns = pieces.into_iter().zip(&spec.build.carried);
    let mut copies = spec.execution.reserve()?;
    if parallel::threads() > 1 && copies.try_resize(bytes) {
        return parallel::try_map(columns, |(pieces, column)| join(pieces, &column.field.data_type));
    }
    columns.map(|(pieces, column)| join(pieces, &column.field.data_type)).collect()
}

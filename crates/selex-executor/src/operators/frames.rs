//! Window frames: which rows each one holds, and an aggregate over each in time that does not depend on its width.

use std::ops::Range;

use arrow_array::{Array, ArrayRef};
use arrow_buffer::{NullBuffer, ScalarBuffer};
use selex_expr::aggregate::{Accumulator, Aggregate};
use selex_expr::order::{Ordered, SortOrder};
use selex_types::{Result, layout, match_native};

use super::memory::Reservation;

/// Up to this mean width, adding up each frame from its rows is the quickest way, and rounds exactly as Spark does.
const NARROW: usize = 8;

/// The rows or merges that go to an accumulator at once, between looks at the memory used.
const STEP: usize = 4096;

/// A value for each row. Rows with the same frame share one, which may be large.
pub(super) struct Results {
    values: ArrayRef,
    /// Which of `values` each row has, unless each has its own.
    picks: Option<ScalarBuffer<u32>>,
}

impl From<ArrayRef> for Results {
    fn from(values: ArrayRef) -> Results {
        Results { values, picks: None }
    }
}

impl Results {
    pub(super) fn size(&self) -> usize {
        layout::size(&self.values) + self.picks.as_ref().map_or(0, |picks| 4 * picks.len())
    }

    /// The values of `rows` rows from `start`.
    pub(super) fn strip(&self, start: usize, rows: usize) -> Result<ArrayRef> {
        match &self.picks {
            Some(picks) => layout::take(&self.values, picks.slice(start, rows)),
            None => Ok(self.values.slice(start, rows)),
        }
    }
}

/// For each row, the first row of its partition whose key is past the row's own `limit`, or at it unless `inclusive`.
pub(super) fn seek(
    partitions: &[Range<u32>],
    keys: &ArrayRef,
    limits: &ArrayRef,
    order: SortOrder,
    inclusive: bool,
) -> Vec<u32> {
    let (keys, limits) = (ascending(keys, order), ascending(limits, order));
    let mut found = Vec::with_capacity(keys.len());
    for partition in partitions {
        let mut place = partition.start;
        for &limit in &limits[partition.start as usize..partition.end as usize] {
            while place < partition.end && (keys[place as usize] < limit || inclusive && keys[place as usize] == limit)
            {
                place += 1;
            }
            found.push(place);
        }
    }
    found
}

/// Numbers that grow as `values` do in `order`.
fn ascending(values: &ArrayRef, order: SortOrder) -> Vec<i128> {
    let null = if order.nulls_first { i128::MIN } else { i128::MAX };
    let number = |row, key: i128| match values.is_null(row) {
        true => null,
        false if order.descending => -key,
        false => key,
    };
    match_native!(values, T => layout::values::<T>(values).iter().enumerate().map(|(row, x)| number(row, Into::into(x.key()))).collect(), _ => vec![null; values.len()])
}

/// The aggregate of the `selection` of `args` in each of `frames`. Neither end of a frame is before that of the last.
pub(super) fn aggregate(
    function: &dyn Aggregate,
    args: &[ArrayRef],
    selection: Option<&NullBuffer>,
    frames: &[Range<u32>],
    memory: &mut Reservation,
) -> Result<Results> {
    let (mut distinct, mut frame_of_row) = (Vec::new(), Vec::with_capacity(frames.len()));
    for frame in frames {
        if distinct.last() != Some(frame) {
            distinct.push(frame.clone());
        }
        frame_of_row.push(distinct.len() as u32 - 1);
    }
    let mut states = function.accumulator();
    let first = if distinct.iter().map(|frame| frame.len()).sum::<usize>() <= NARROW * frames.len().max(STEP) {
        from_rows(&mut *states, args, selection, &distinct, memory)?;
        0
    } else {
        let (merges, groups) = plan_merges(&distinct, frames.len() as u32);
        states.grow(groups as usize);
        states.update(args, &(0..frames.len() as u32).collect::<Vec<_>>(), selection)?;
        for merges in merges.chunks(STEP / 16) {
            states.merge_within(merges)?;
            memory.resize(states.size())?;
        }
        frames.len()
    };
    let picks = (distinct.len() < frames.len()).then(|| frame_of_row.into());
    Ok(Results { values: states.finish(first..first + distinct.len())?, picks })
}

/// Gives each frame's rows to the group of the same number.
fn from_rows(
    states: &mut dyn Accumulator,
    args: &[ArrayRef],
    selection: Option<&NullBuffer>,
    frames: &[Range<u32>],
    memory: &mut Reservation,
) -> Result<()> {
    states.grow(frames.len());
    let mut members = (frames.iter().zip(0u32..))
        .flat_map(|(frame, group)| frame.clone().map(move |row| (row, group)))
        .filter(|&(row, _)| selection.is_none_or(|selection| selection.is_valid(row as usize)));
    loop {
        let (rows, groups): (Vec<u32>, Vec<u32>) = members.by_ref().take(STEP).unzip();
        if rows.is_empty() {
            return Ok(());
        }
        let args = args.iter().map(|arg| layout::take(arg, rows.clone())).collect::<Result<Vec<_>>>()?;
        states.update(&args, &groups, None)?;
        memory.resize(states.size())?;
    }
}

/// The merges that turn a group for each of `rows` rows into a group for each frame, and the groups they need in all.
///
/// It is a queue made of two stacks. Each row before `middle` holds the aggregate from itself to `middle`, and the group
/// `back` holds that from `middle` to `end`, so a frame is two merges, and each row is merged at most twice.
fn plan_merges(frames: &[Range<u32>], rows: u32) -> (Vec<(u32, u32)>, u32) {
    let mut merges = Vec::new();
    let (mut middle, mut end, mut back) = (0, 0, rows + frames.len() as u32);
    for (frame, result) in frames.iter().zip(rows..).filter(|(frame, _)| !frame.is_empty()) {
        if frame.start > middle {
            middle = if frame.start < end { frame.end } else { frame.start };
            merges.extend((frame.start + 1..middle).rev().map(|row| (row, row - 1)));
            (end, back) = (middle, back + 1);
        }
        merges.extend((end..frame.end).map(|row| (row, back)));
        end = frame.end;
        merges.extend((frame.start < middle).then_some((frame.start, result)));
        merges.push((back, result));
    }
    (merges, back + 1)
}

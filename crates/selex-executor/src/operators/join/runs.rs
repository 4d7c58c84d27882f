//! The build rows of each key, side by side: a counting sort by id, in the compressed sparse row format.
//!
//! A row's place in that order is its *position*. Unlike a chain of links, a run is read in order, has a known length
//! and can be searched. Rows of one key keep their order. Unique keys need no starts, and sorted ones no list of rows.

use std::ops::Range;

use arrow_buffer::ScalarBuffer;

use crate::operators::key_table::ABSENT;
use crate::operators::parallel;

#[derive(Default)]
pub(super) struct Runs {
    /// The first position of each id, and the end of the last. Without them, each id has one row and is its position.
    pub starts: Option<Vec<u32>>,
    /// The row at each position. Without them, each position is its row.
    pub rows: Option<Vec<u32>>,
}

impl Runs {
    /// One run of all rows.
    pub(super) fn one(rows: usize) -> Runs {
        Runs { starts: (rows > 1).then(|| vec![0, rows as u32]), rows: None }
    }

    /// The runs of rows with these `ids`. Each id below `distinct` is among them. A row whose id is absent is left out.
    pub(super) fn new(ids: &[u32], distinct: usize) -> Runs {
        let present = ids.iter().filter(|&&id| id != ABSENT).count();
        let is_sorted = present == ids.len() && ids.is_sorted();
        if present == distinct {
            return Runs { starts: None, rows: (!is_sorted).then(|| invert(ids, distinct)) };
        }
        let starts = count(ids, distinct);
        Runs { rows: (!is_sorted).then(|| scatter(ids, &starts)), starts: Some(starts) }
    }

    pub(super) fn size(&self) -> usize {
        [&self.starts, &self.rows].into_iter().flatten().map(|numbers| size_of_val(&numbers[..])).sum()
    }

    pub(super) fn is_unique(&self) -> bool {
        self.starts.is_none()
    }

    #[inline]
    pub(super) fn positions_of(&self, id: u32) -> Range<u32> {
        match &self.starts {
            Some(starts) => starts[id as usize]..starts[id as usize + 1],
            None => id..id + 1,
        }
    }

    #[inline]
    pub(super) fn row_at(&self, position: u32) -> u32 {
        self.rows.as_ref().map_or(position, |rows| rows[position as usize])
    }

    pub(super) fn rows_at(&self, positions: &ScalarBuffer<u32>) -> ScalarBuffer<u32> {
        match &self.rows {
            Some(rows) => positions.iter().map(|&position| rows[position as usize]).collect(),
            None => positions.clone(),
        }
    }
}

/// The row of each id, where each has one.
fn invert(ids: &[u32], distinct: usize) -> Vec<u32> {
    let mut rows = vec![0; distinct];
    let share = distinct.div_ceil(parallel::threads());
    parallel::map(rows.chunks_mut(share).enumerate(), |(number, rows)| {
        for_each_among(ids, number * share, rows.len(), |row, slot| rows[slot] = row);
    });
    rows
}

/// Where the run of each id starts.
fn count(ids: &[u32], distinct: usize) -> Vec<u32> {
    let mut starts = vec![0; distinct + 1];
    let share = distinct.div_ceil(parallel::threads());
    parallel::map(starts[1..].chunks_mut(share).enumerate(), |(number, counts)| {
        for_each_among(ids, number * share, counts.len(), |_, slot| counts[slot] += 1);
    });
    let mut total = 0;
    for start in &mut starts {
        total += *start;
        *start = total;
    }
    starts
}

/// The rows in the order of their ids.
fn scatter(ids: &[u32], starts: &[u32]) -> Vec<u32> {
    let distinct = starts.len() - 1;
    let share = distinct.div_ceil(parallel::threads());
    let shares: Vec<Range<usize>> =
        (0..distinct).step_by(share).map(|first| first..distinct.min(first + share)).collect();
    let mut rows = vec![0; starts[distinct] as usize];
    let slices = parallel::split(&mut rows, shares.iter().map(|own| (starts[own.end] - starts[own.start]) as usize));
    parallel::map(shares.iter().zip(slices), |(own, rows)| {
        let mut next: Vec<u32> = starts[own.clone()].iter().map(|start| start - starts[own.start]).collect();
        for_each_among(ids, own.start, own.len(), |row, slot| {
            rows[next[slot] as usize] = row;
            next[slot] += 1;
        });
    });
    rows
}

/// Calls `visit` with each row whose id is among the `count` from `first`, and with that id's distance from `first`.
///
/// Each thread reads all ids and writes only for its own, so the result does not depend on timing. It first picks its
/// rows out of a block with no branch, since they come in no pattern.
#[inline]
fn for_each_among(ids: &[u32], first: usize, count: usize, mut visit: impl FnMut(u32, usize)) {
    const BLOCK: usize = 1024;
    let slot_of = |id: u32| id.wrapping_sub(first as u32) as usize;
    let mut own = [0_u16; BLOCK];
    for (block, first_row) in ids.chunks(BLOCK).zip((0..).step_by(BLOCK)) {
        let mut found = 0;
        for (offset, &id) in block.iter().enumerate() {
            own[found % BLOCK] = offset as u16;
            found += usize::from(slot_of(id) < count);
        }
        for &offset in &own[..found] {
            visit(first_row + u32::from(offset), slot_of(block[usize::from(offset)]));
        }
    }
}

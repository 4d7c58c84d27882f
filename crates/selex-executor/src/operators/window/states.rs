//! An accumulator whose updates and merges are put off, so that it gets them many at a time.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_buffer::{NullBuffer, ScalarBuffer};
use selex_expr::aggregate::Accumulator;
use selex_types::{DataType, Result, layout};

use super::calls::Aggregation;
use super::segment::Segment;
use crate::{Execution, Reservation};

/// The most updates or merges that wait, between looks at the memory used.
const MAX_WAITING: usize = 4096;

/// Aggregate states, known by their numbers.
///
/// What waits is done in this order: updates, merges from `earlier`, other merges. A caller that adds rows to a state
/// that is in a waiting merge must [`flush`](Self::flush) first.
pub(super) struct States<'a> {
    execution: &'a Execution,
    segment: &'a Segment,
    aggregation: &'a Aggregation,
    accumulator: Box<dyn Accumulator>,
    reservation: Reservation,
    len: u32,
    /// No more rows than this are read at once.
    max_rows: usize,
    rows: Vec<u32>,
    /// The state that each of `rows` goes to.
    targets: Vec<u32>,
    earlier: Option<Arc<Frozen>>,
    merges_from_earlier: Vec<(u32, u32)>,
    merges: Vec<(u32, u32)>,
}

/// States that no longer change.
pub(super) struct Frozen {
    pub accumulator: Box<dyn Accumulator>,
    _reservation: Reservation,
}

impl<'a> States<'a> {
    pub(super) fn new(
        execution: &'a Execution,
        segment: &'a Segment,
        aggregation: &'a Aggregation,
    ) -> Result<States<'a>> {
        Ok(States {
            execution,
            segment,
            aggregation,
            accumulator: aggregation.function.accumulator(),
            reservation: execution.reserve()?,
            len: 0,
            max_rows: segment.batch_rows.min(MAX_WAITING),
            rows: Vec::new(),
            targets: Vec::new(),
            earlier: None,
            merges_from_earlier: Vec::new(),
            merges: Vec::new(),
        })
    }

    /// Makes `count` states that have seen no rows, and returns the first.
    pub(super) fn add_empty(&mut self, count: usize) -> u32 {
        let first = self.len;
        self.len += count as u32;
        first
    }

    /// Makes a state for each of `rows` that has seen just that row, and returns the first.
    pub(super) fn add_one_for_each(&mut self, rows: Range<u32>) -> Result<u32> {
        let first = self.len;
        for row in rows {
            self.rows.push(row);
            self.targets.push(self.len);
            self.len += 1;
            if self.rows.len() >= self.max_rows {
                self.flush()?;
            }
        }
        Ok(first)
    }

    /// Adds `rows` to `state`, one after another.
    pub(super) fn update(&mut self, state: u32, mut rows: Range<u32>) -> Result<()> {
        while !rows.is_empty() {
            let count = rows.len().min(self.max_rows - self.rows.len());
            self.rows.extend(rows.start..rows.start + count as u32);
            self.targets.resize(self.rows.len(), state);
            rows.start += count as u32;
            if self.rows.len() >= self.max_rows {
                self.flush()?;
            }
        }
        Ok(())
    }

    /// Adds the state `from` to the state `to`, as rows that come later.
    #[inline]
    pub(super) fn merge(&mut self, from: u32, to: u32) -> Result<()> {
        self.merges.push((from, to));
        if self.merges.len() >= MAX_WAITING { self.flush() } else { Ok(()) }
    }

    /// Like [`merge`](Self::merge), for a state of `earlier`.
    pub(super) fn merge_from(&mut self, earlier: &Arc<Frozen>, from: u32, to: u32) -> Result<()> {
        if !self.earlier.as_ref().is_some_and(|waiting| Arc::ptr_eq(waiting, earlier)) {
            self.flush()?;
            self.earlier = Some(earlier.clone());
        }
        self.merges_from_earlier.push((from, to));
        Ok(())
    }

    /// Does all that waits.
    pub(super) fn flush(&mut self) -> Result<()> {
        self.execution.context.check_cancelled()?;
        self.accumulator.grow(self.len as usize);
        if !self.rows.is_empty() {
            let (args, selection) = self.read_waiting_rows()?;
            self.accumulator.update(&args, &self.targets, selection.as_ref())?;
            self.rows.clear();
            self.targets.clear();
        }
        if let Some(earlier) = &self.earlier {
            self.accumulator.merge(&*earlier.accumulator, &self.merges_from_earlier)?;
            self.merges_from_earlier.clear();
        }
        self.accumulator.merge_within(&self.merges)?;
        self.merges.clear();
        // Half is for a vector that doubles, or for the results that are copied out of the states.
        self.reservation.resize(2 * self.accumulator.size())
    }

    /// The arguments and the selection of the rows that wait. Where frames overlap, each row is fetched only once.
    fn read_waiting_rows(&self) -> Result<(Vec<ArrayRef>, Option<NullBuffer>)> {
        let first = self.rows.iter().copied().min().unwrap_or(0);
        let last = self.rows.iter().copied().max().unwrap_or(0);
        if (last - first) as usize >= self.rows.len() / 2 {
            return self.aggregation.read(|column| self.segment.take(column, &self.rows));
        }
        let offsets: ScalarBuffer<u32> = self.rows.iter().map(|row| row - first).collect();
        self.aggregation.read(|column| layout::take(&self.segment.read(column, first..last + 1)?, offsets.clone()))
    }

    /// Whether a state may be a collection that grows with its rows. A sum, a maximum or a sketch is not.
    pub(super) fn may_grow(&self) -> bool {
        matches!(self.accumulator.state_type(), None | Some(DataType::Array(_)))
    }

    /// The bytes that some rows add to an empty state. These states stay as they are.
    pub(super) fn measure(&self, rows: Range<u32>) -> Result<usize> {
        let mut trial = States::new(self.execution, self.segment, self.aggregation)?;
        let state = trial.add_empty(1);
        trial.flush()?;
        let empty = trial.accumulator.size();
        trial.update(state, rows)?;
        trial.flush()?;
        Ok(trial.accumulator.size().saturating_sub(empty))
    }

    pub(super) fn freeze(mut self) -> Result<Frozen> {
        self.flush()?;
        Ok(Frozen { accumulator: self.accumulator, _reservation: self.reservation })
    }
}

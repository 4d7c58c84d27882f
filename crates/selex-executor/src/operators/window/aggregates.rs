//! An aggregate over each row's frame, in time that does not depend on the frame's width.
//!
//! Rows with the same frame share one result. A narrow frame is added up from its rows, which is quickest, and rounds
//! exactly as Spark does. Wider ones go through a queue made of two stacks. Its *back* is one state, which rows join as
//! the frame's end passes them. Its *front* has a state for each earlier row, of the rows from that one up to the back,
//! and is made anew from the frame whenever the start has left it. So a frame is two merges, and a running total is
//! just the back. Where states are as large as their rows, as those of a percentile are, a front would take the square
//! of the width, so those frames too are added up from their rows.
//!
//! Frames are evaluated in steps, each with an accumulator of its own, so memory holds only a few results at a time.
//! Which rows are merged with which never depends on the steps, so neither do the last digits of a sum.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::{Array, ArrayRef};
use selex_types::{Result, layout};

use super::WindowSpec;
use super::calls::Aggregation;
use super::evaluator::{Cursor, Round};
use super::frames::{Frame, FrameCursor};
use super::results::Results;
use super::segment::Segment;
use super::states::{Frozen, States};
use crate::Execution;

/// A frame is narrow up to this many rows, or if all frames of its width would together have no more than `FEW_ROWS`.
const NARROW: usize = 8;
const FEW_ROWS: usize = 1 << 16;

/// This many rows join the back by an update. Fewer are not worth a flush, and are merged into it one by one.
const LONG_STRETCH: usize = 128;

/// A front of up to this many rows is made without measuring a state first.
const SHORT_FRONT: usize = 64;
const MAX_FRONT_BYTES: usize = 16 << 20;
const SMALL_STATE_BYTES: usize = 512;

const MAX_STEP_FRAMES: usize = 4096;
const STEP_BYTES: usize = 1 << 20;
/// The results of steps are joined until they have this many bytes.
const RESULT_BYTES: usize = 1 << 20;
/// Steps start small, and grow by at most this factor.
const STEP_GROWTH: usize = 16;

pub(super) struct AggregateCursor {
    execution: Execution,
    aggregation: Aggregation,
    frame_cursor: FrameCursor,
    /// The frame of each row of the round, and the number of those rows that are done.
    frames: Vec<Range<u32>>,
    done: usize,
    queue: Queue,
    /// The most that the widths of the frames in the next step add up to, going by the size of the last step.
    step_width: usize,
    /// The last frame and its result, which the rows of the next round may share.
    last: Option<(Range<u32>, ArrayRef)>,
}

struct Queue {
    /// Frames up to this width do not use the queue.
    narrow: usize,
    /// The front has the rows before these.
    back_rows: Range<u32>,
    back: Place,
    /// There is none if frames that start before the back are to be added up from their rows.
    front: Option<Front>,
}

struct Front {
    first_row: u32,
    /// The state of `first_row`. Those of the later rows follow it.
    first: Place,
}

/// Where a state is.
#[derive(Default)]
struct Place {
    /// The states of an earlier step, or `None` for those of the present one.
    step: Option<Arc<Frozen>>,
    state: u32,
}

impl AggregateCursor {
    pub(super) fn new(aggregation: &Aggregation, frame: Frame, spec: &WindowSpec) -> AggregateCursor {
        let narrow = if frame.is_whole_partition() { usize::MAX } else { NARROW.max(FEW_ROWS / spec.rows) };
        AggregateCursor {
            execution: spec.execution.clone(),
            aggregation: aggregation.clone(),
            frame_cursor: FrameCursor::new(frame),
            frames: Vec::new(),
            done: 0,
            queue: Queue { narrow, back_rows: 0..0, back: Place::default(), front: None },
            step_width: STEP_GROWTH,
            last: None,
        }
    }

    /// The next rows, if they have the same wide frame as the last.
    fn repeat_last(&mut self) -> Option<Results> {
        let (last_frame, value) = self.last.as_ref()?;
        let rows = self.frames[self.done..].iter().take_while(|frame| *frame == last_frame).count();
        // A frame of few rows is cheaper to evaluate again than to give a batch of its own.
        if rows == 0 || last_frame.len() < LONG_STRETCH {
            return None;
        }
        self.done += rows;
        Some(Results::shared(value.clone(), vec![0; rows]))
    }

    /// The results for some more frames. For each of their rows, it adds the result's number plus `first` to `picks`.
    fn step(&mut self, segment: &Segment, first: u32, picks: &mut Vec<u32>) -> Result<ArrayRef> {
        let mut distinct: Vec<Range<u32>> = Vec::new();
        let mut width = 0;
        for frame in &self.frames[self.done..] {
            if distinct.last() != Some(frame) {
                let is_full = distinct.len() == MAX_STEP_FRAMES || width + frame.len() > self.step_width;
                if is_full && !distinct.is_empty() {
                    break;
                }
                width += frame.len().max(1);
                distinct.push(frame.clone());
            }
            picks.push(first + distinct.len() as u32 - 1);
            self.done += 1;
        }

        let mut states = States::new(&self.execution, segment, &self.aggregation)?;
        states.add_empty(distinct.len());
        self.queue.start_step(&mut states)?;
        for (frame, result) in distinct.iter().zip(0..) {
            self.queue.evaluate(&mut states, frame.clone(), result)?;
        }
        let states = Arc::new(states.freeze()?);
        self.queue.end_step(&states);

        let fitting_width = width.saturating_mul(STEP_BYTES) / states.accumulator.size().max(1);
        self.step_width = fitting_width.min(self.step_width.max(STEP_GROWTH * width));
        states.accumulator.finish(0..distinct.len())
    }
}

impl Cursor for AggregateCursor {
    fn next(&mut self, segment: &Segment, round: &Round) -> Result<Results> {
        if self.done == self.frames.len() {
            self.frames = self.frame_cursor.frames(segment, round)?;
            self.done = 0;
        }
        if let Some(results) = self.repeat_last() {
            return Ok(results);
        }
        self.last = None;
        let mut pieces = Vec::new();
        let mut picks = Vec::with_capacity(self.frames.len() - self.done);
        let mut count = 0;
        let mut bytes = 0;
        while self.done < self.frames.len() && bytes < RESULT_BYTES {
            let values = self.step(segment, count, &mut picks)?;
            count += values.len() as u32;
            bytes += layout::size(&values);
            pieces.push(values);
        }
        let values = layout::concat(&pieces)?;
        self.last = Some((self.frames[self.done - 1].clone(), values.slice(values.len() - 1, 1)));
        Ok(Results::shared(values, picks))
    }
}

impl Queue {
    /// Copies the back into the `states` of a new step.
    fn start_step(&mut self, states: &mut States) -> Result<()> {
        let back = Place { step: None, state: states.add_empty(1) };
        if let Some(earlier) = &self.back.step {
            states.merge_from(earlier, self.back.state, back.state)?;
            states.flush()?;
        }
        self.back = back;
        Ok(())
    }

    /// Keeps those of the step's `states` that later frames may need.
    fn end_step(&mut self, states: &Arc<Frozen>) {
        if !self.back_rows.is_empty() {
            self.back.step = Some(states.clone());
        }
        if let Some(front) = &mut self.front {
            front.first.step.get_or_insert_with(|| states.clone());
        }
    }

    /// Makes the empty state `result` that of `frame`.
    #[inline]
    fn evaluate(&mut self, states: &mut States, frame: Range<u32>, result: u32) -> Result<()> {
        if frame.len() <= self.narrow {
            return states.update(result, frame);
        }
        if frame.start > self.back_rows.start {
            self.flip(states, frame.clone())?;
        }
        if frame.start < self.back_rows.start {
            let Some(front) = &self.front else { return states.update(result, frame) };
            let state = front.first.state + (frame.start - front.first_row);
            match &front.first.step {
                Some(earlier) => states.merge_from(earlier, state, result)?,
                None => states.merge(state, result)?,
            }
        }
        self.extend_back(states, frame.end)?;
        if self.back_rows.is_empty() { Ok(()) } else { states.merge(self.back.state, result) }
    }

    /// Starts again with an empty back. If `frame` slides on from the last one, its rows become the front.
    fn flip(&mut self, states: &mut States, frame: Range<u32>) -> Result<()> {
        let slides = frame.start < self.back_rows.end;
        let middle = if slides { frame.end } else { frame.start };
        self.back_rows = middle..middle;
        self.back = Place { step: None, state: states.add_empty(1) };
        self.front = None;
        if slides && is_front_worthwhile(states, frame.clone())? {
            let first = states.add_one_for_each(frame.clone())?;
            for state in (first + 1..first + frame.len() as u32).rev() {
                states.merge(state, state - 1)?;
            }
            self.front = Some(Front { first_row: frame.start, first: Place { step: None, state: first } });
        }
        Ok(())
    }

    #[inline]
    fn extend_back(&mut self, states: &mut States, end: u32) -> Result<()> {
        let rows = self.back_rows.end..end;
        if self.back_rows.is_empty() {
            states.update(self.back.state, rows)?;
        } else if rows.len() >= LONG_STRETCH {
            states.flush()?;
            states.update(self.back.state, rows)?;
        } else {
            let first = states.add_one_for_each(rows.clone())?;
            for state in first..first + rows.len() as u32 {
                states.merge(state, self.back.state)?;
            }
        }
        self.back_rows.end = end;
        Ok(())
    }
}

/// Whether a state for each row of `frame` would save time, and not take too much memory.
fn is_front_worthwhile(states: &States, frame: Range<u32>) -> Result<bool> {
    let width = frame.len();
    if width <= SHORT_FRONT || !states.may_grow() {
        return Ok(true);
    }
    let state_bytes = states.measure(frame)?;
    let is_as_large_as_its_rows = state_bytes >= 4 * width;
    let is_too_large = state_bytes > SMALL_STATE_BYTES && state_bytes.saturating_mul(width) > MAX_FRONT_BYTES;
    Ok(!is_as_large_as_its_rows && !is_too_large)
}

//! The functions that give the value of another row: `lag`, `lead` and `nth_value`.

use arrow_array::{Array, ArrayRef};
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder, NullBuffer};
use selex_types::{Result, layout};

use super::calls::{NthValue, Shift};
use super::evaluator::{Cursor, Round};
use super::frames::{Frame, FrameCursor};
use super::results::Results;
use super::segment::Segment;

pub(super) struct ShiftCursor {
    shift: Shift,
    counter: Counter,
}

impl ShiftCursor {
    pub(super) fn new(shift: Shift, segment: &Segment) -> Result<ShiftCursor> {
        let counter = Counter::new(segment, shift.column, shift.ignore_nulls && shift.offset != 0)?;
        Ok(ShiftCursor { shift, counter })
    }
}

impl Cursor for ShiftCursor {
    fn next(&mut self, segment: &Segment, round: &Round) -> Result<Results> {
        let offset = i64::from(self.shift.offset);
        let sources = round.map(&round.partitions, |row, partition| {
            let from = if offset > 0 { self.counter.before(row + 1) - 1 } else { self.counter.before(row) };
            self.counter.nth(from + offset).filter(|source| partition.contains(source))
        });
        let values = take_or_null(segment, self.shift.column, &sources, round)?;
        let Some(defaults) = self.shift.defaults else { return Ok(Results::new(values)) };
        let defaults = segment.read(defaults, round.rows.clone())?;
        let picks: Vec<_> = sources.iter().enumerate().map(|(at, source)| (source.is_none().into(), at)).collect();
        Ok(Results::new(layout::interleave(&[values, defaults], &picks)?))
    }
}

pub(super) struct NthValueCursor {
    nth: NthValue,
    frames: FrameCursor,
    counter: Counter,
}

impl NthValueCursor {
    pub(super) fn new(nth: NthValue, frame: Frame, segment: &Segment) -> Result<NthValueCursor> {
        let counter = Counter::new(segment, nth.column, nth.ignore_nulls)?;
        Ok(NthValueCursor { nth, frames: FrameCursor::new(frame), counter })
    }
}

impl Cursor for NthValueCursor {
    fn next(&mut self, segment: &Segment, round: &Round) -> Result<Results> {
        let mut sources = Vec::new();
        let mut picks = Vec::with_capacity(round.rows.len());
        for frame in self.frames.frames(segment, round)? {
            let position = self.counter.before(frame.start) + i64::from(self.nth.position);
            let source = self.counter.nth(position).filter(|source| frame.contains(source));
            if sources.last() != Some(&source) {
                sources.push(source);
            }
            picks.push(sources.len() as u32 - 1);
        }
        Ok(Results::shared(take_or_null(segment, self.nth.column, &sources, round)?, picks))
    }
}

/// The values of `column` in the rows `sources`, of which there is at least one, and NULL for `None`.
fn take_or_null(segment: &Segment, column: usize, sources: &[Option<u32>], round: &Round) -> Result<ArrayRef> {
    let are_found = BooleanBuffer::collect_bool(sources.len(), |at| sources[at].is_some());
    let found: Vec<u32> = sources.iter().flatten().copied().collect();
    if found.len() == sources.len() {
        return segment.take(column, &found);
    }
    // An empty list of rows would not tell the layout.
    let values =
        segment.take(column, if found.is_empty() { std::slice::from_ref(&round.rows.start) } else { &found })?;
    let mut positions = vec![0; sources.len()];
    for (position, at) in (0..).zip(are_found.set_indices()) {
        positions[at] = position;
    }
    layout::take_or_null(&values, positions.into(), Some(NullBuffer::new(are_found)))
}

/// Numbers the rows that count when stepping through a column. It must be asked about ever later rows.
enum Counter {
    All,
    NotNull {
        valid: BooleanBuffer,
        /// Where [`Counter::before`] has got to.
        counted: Position,
        /// Where [`Counter::nth`] has got to.
        found: Position,
    },
}

#[derive(Default)]
struct Position {
    row: usize,
    /// The number of rows before it that count.
    before: i64,
}

impl Position {
    fn advance(&mut self, valid: &BooleanBuffer) {
        self.before += i64::from(valid.value(self.row));
        self.row += 1;
    }
}

impl Counter {
    fn new(segment: &Segment, column: usize, ignore_nulls: bool) -> Result<Counter> {
        if !ignore_nulls {
            return Ok(Counter::All);
        }
        let mut valid = BooleanBufferBuilder::new(segment.rows as usize);
        let mut start = 0;
        while start < segment.rows {
            let rows = segment.first_batch(start..segment.rows, usize::MAX);
            start = rows.end;
            match segment.read(column, rows.clone())?.logical_nulls() {
                Some(nulls) => valid.append_buffer(nulls.inner()),
                None => valid.append_n(rows.len(), true),
            }
        }
        Ok(Counter::NotNull { valid: valid.finish(), counted: Position::default(), found: Position::default() })
    }

    /// How many rows before `row` count.
    #[inline]
    fn before(&mut self, row: u32) -> i64 {
        let Counter::NotNull { valid, counted, .. } = self else { return row.into() };
        while counted.row < row as usize {
            counted.advance(valid);
        }
        counted.before
    }

    /// The row that counts and has `n` such rows before it. It may lie beyond the segment.
    #[inline]
    fn nth(&mut self, n: i64) -> Option<u32> {
        let Counter::NotNull { valid, found, .. } = self else { return n.try_into().ok() };
        while found.row < valid.len() && (found.before < n || !valid.value(found.row)) {
            found.advance(valid);
        }
        if found.before == n { Some(found.row as u32) } else { None }
    }
}

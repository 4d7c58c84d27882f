//! Evaluating all calls over a segment, a batch of rows at a time.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_buffer::BooleanBuffer;
use selex_types::Result;

use super::WindowSpec;
use super::aggregates::AggregateCursor;
use super::calls::{Call, Function};
use super::offsets::{NthValueCursor, ShiftCursor};
use super::ranking::RankingCursor;
use super::results::Results;
use super::segment::{Segment, next_start};
use crate::Batch;

/// The state of one call as it moves through a segment.
pub(super) trait Cursor: Send {
    /// The values for the rows of `round` that it has given none for yet, or for the first of those if they are large.
    fn next(&mut self, segment: &Segment, round: &Round) -> Result<Results>;
}

/// A batch of rows that is being evaluated.
#[derive(Default)]
pub(super) struct Round {
    pub rows: Range<u32>,
    /// The partitions that have any of `rows`. The first and the last may reach beyond them.
    pub partitions: Vec<Range<u32>>,
    /// The same for the groups of rows that tie in the window's order. It is right only if a call reads peers.
    pub peers: Vec<Range<u32>>,
}

pub(super) struct Evaluator {
    spec: Arc<WindowSpec>,
    segment: Arc<Segment>,
    round: Round,
    next_row: u32,
    /// They are made with the first round, by the thread that does the work.
    cursors: Vec<Box<dyn Cursor>>,
    /// For each call, the values that it has given from `next_row` on.
    pending: Vec<Option<Results>>,
}

/// Rows whose calls have been evaluated, and whose other columns are still to be copied.
pub(super) struct EvaluatedRows {
    spec: Arc<WindowSpec>,
    segment: Arc<Segment>,
    rows: Range<u32>,
    results: Vec<ArrayRef>,
}

impl Round {
    /// `value` of each row, and of the one of `groups` that it is in.
    #[inline]
    pub(super) fn map<T>(&self, groups: &[Range<u32>], mut value: impl FnMut(u32, &Range<u32>) -> T) -> Vec<T> {
        let mut values = Vec::with_capacity(self.rows.len());
        for group in groups {
            values.extend(self.rows_in(group).map(|row| value(row, group)));
        }
        values
    }

    /// Those of its rows that are in `group`.
    pub(super) fn rows_in(&self, group: &Range<u32>) -> Range<u32> {
        group.start.max(self.rows.start)..group.end.min(self.rows.end)
    }

    fn advance(&mut self, segment: &Segment, max_rows: usize) {
        self.rows = segment.first_batch(self.rows.end..segment.rows, max_rows);
        advance_groups(&mut self.partitions, segment.partition_starts.as_ref(), &self.rows, segment.rows);
        advance_groups(&mut self.peers, segment.peer_starts.as_ref(), &self.rows, segment.rows);
    }
}

/// Replaces the `groups` of the rows just before `rows` with those of `rows`. Without `starts` there is one group.
fn advance_groups(groups: &mut Vec<Range<u32>>, starts: Option<&BooleanBuffer>, rows: &Range<u32>, total: u32) {
    groups.retain(|group| group.end > rows.start);
    let mut start = groups.last().map_or(rows.start, |unfinished| unfinished.end);
    if start >= rows.end {
        return;
    }
    let Some(starts) = starts else { return groups.push(start..total) };
    let from = start + 1;
    for offset in starts.slice(from as usize, (rows.end - from) as usize).set_indices_u32() {
        groups.push(start..from + offset);
        start = from + offset;
    }
    groups.push(start..next_start(starts, rows.end as usize) as u32);
}

impl Evaluator {
    pub(super) fn new(spec: Arc<WindowSpec>, segment: Segment) -> Evaluator {
        Evaluator {
            pending: spec.calls.iter().map(|_| None).collect(),
            spec,
            segment: Arc::new(segment),
            round: Round::default(),
            next_row: 0,
            cursors: Vec::new(),
        }
    }

    fn cursor(&self, call: &Call) -> Result<Box<dyn Cursor>> {
        Ok(match &call.function {
            Function::Ranking(ranking) => Box::new(RankingCursor::new(*ranking)),
            Function::Shift(shift) => Box::new(ShiftCursor::new(*shift, &self.segment)?),
            Function::NthValue(nth) => Box::new(NthValueCursor::new(*nth, call.frame, &self.segment)?),
            Function::Aggregate(aggregation) => Box::new(AggregateCursor::new(aggregation, call.frame, &self.spec)),
        })
    }

    fn evaluate(&mut self) -> Result<EvaluatedRows> {
        if self.next_row == 0 {
            self.cursors = self.spec.calls.iter().map(|call| self.cursor(call)).collect::<Result<_>>()?;
        }
        if self.next_row == self.round.rows.end {
            self.round.advance(&self.segment, self.spec.execution.settings().batch_rows());
        }

        // The batch ends where the first call runs out of values, or where its values get too large.
        let mut count = (self.round.rows.end - self.next_row) as usize;
        let mut available = Vec::new();
        for (cursor, pending) in self.cursors.iter_mut().zip(&mut self.pending) {
            let results = match pending.take() {
                Some(results) => results,
                None => cursor.next(&self.segment, &self.round)?,
            };
            count = results.count_fitting(count, self.segment.batch_bytes);
            available.push(results);
        }
        let mut results = Vec::new();
        for ((values, pending), call) in available.into_iter().zip(&mut self.pending).zip(&self.spec.calls) {
            results.push(values.first(count, call.shares_values)?);
            *pending = values.after(count);
        }

        let rows = self.next_row..self.next_row + count as u32;
        self.next_row = rows.end;
        Ok(EvaluatedRows { spec: self.spec.clone(), segment: self.segment.clone(), rows, results })
    }
}

impl Iterator for Evaluator {
    type Item = Result<EvaluatedRows>;

    fn next(&mut self) -> Option<Result<EvaluatedRows>> {
        if self.next_row == self.segment.rows {
            return None;
        }
        let evaluated = self.evaluate();
        if evaluated.is_err() {
            self.next_row = self.segment.rows;
        }
        Some(evaluated)
    }
}

impl EvaluatedRows {
    pub(super) fn into_batch(self) -> Result<Batch> {
        let mut columns = Vec::new();
        for &column in &self.spec.passed {
            columns.push(self.segment.read(column, self.rows.clone())?);
        }
        columns.extend(self.results);
        Ok(Batch::new(columns, self.rows.len()))
    }
}

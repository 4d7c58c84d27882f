//! Finding the rows of each row's frame.
//!
//! Neither edge of a frame is ever before that of the last row's, so each edge is a cursor that only moves forward.

use std::ops::Range;

use arrow_array::{Array, ArrayRef};
use selex_expr::order::{Ordered, SortOrder};
use selex_planner::{FrameBound, Window};
use selex_types::{Result, layout, match_native};

use super::evaluator::Round;
use super::segment::Segment;
use crate::operators::input::Inputs;

/// The keys that an edge of a `RANGE` frame reads at once.
const KEYS_AT_ONCE: u32 = 4096;

#[derive(Clone, Copy)]
pub(super) struct Frame {
    start: Bound,
    end: Bound,
}

/// A [`FrameBound`], with columns for its expressions.
#[derive(Clone, Copy)]
enum Bound {
    Unbounded,
    Rows(i64),
    Peers,
    Value(ValueBound),
}

#[derive(Clone, Copy)]
struct ValueBound {
    keys: usize,
    limits: usize,
    order: SortOrder,
}

impl Frame {
    /// Adds what the frame reads to `inputs`.
    pub(super) fn new([start, end]: &[FrameBound; 2], window: &Window, inputs: &mut Inputs) -> Frame {
        let mut bound = |bound: &FrameBound| match bound {
            FrameBound::Unbounded => Bound::Unbounded,
            FrameBound::Rows(offset) => Bound::Rows(*offset),
            FrameBound::Peers => Bound::Peers,
            FrameBound::Value(limit) => {
                let (key, order) = &window.order_by[0];
                Bound::Value(ValueBound { keys: inputs.add(key), limits: inputs.add(limit), order: *order })
            }
        };
        Frame { start: bound(start), end: bound(end) }
    }

    pub(super) fn reads_peers(&self) -> bool {
        matches!(self.start, Bound::Peers) || matches!(self.end, Bound::Peers)
    }

    pub(super) fn is_whole_partition(&self) -> bool {
        matches!((self.start, self.end), (Bound::Unbounded, Bound::Unbounded))
    }
}

pub(super) struct FrameCursor {
    start: Edge,
    end: Edge,
}

impl FrameCursor {
    pub(super) fn new(frame: Frame) -> FrameCursor {
        let edge = |bound, is_end| Edge { bound, is_end, row: 0, keys: Vec::new(), keys_start: 0 };
        FrameCursor { start: edge(frame.start, false), end: edge(frame.end, true) }
    }

    /// The frame of each row of `round`.
    pub(super) fn frames(&mut self, segment: &Segment, round: &Round) -> Result<Vec<Range<u32>>> {
        let starts = self.start.rows(segment, round)?;
        let ends = self.end.rows(segment, round)?;
        Ok(starts.into_iter().zip(ends).map(|(start, end)| start..end.max(start)).collect())
    }
}

struct Edge {
    bound: Bound,
    /// The start of a frame is its first row, and its end is the row after its last.
    is_end: bool,
    /// Where an edge that goes by value has got to.
    row: u32,
    /// The keys that it has read, from the row `keys_start` on.
    keys: Vec<i128>,
    keys_start: u32,
}

impl Edge {
    /// Where the edge is for each row of `round`.
    fn rows(&mut self, segment: &Segment, round: &Round) -> Result<Vec<u32>> {
        let is_end = self.is_end;
        let edge_of = |_, group: &Range<u32>| if is_end { group.end } else { group.start };
        Ok(match self.bound {
            Bound::Unbounded => round.map(&round.partitions, edge_of),
            Bound::Peers => round.map(&round.peers, edge_of),
            Bound::Rows(offset) => round.map(&round.partitions, |row, partition| {
                let edge = i64::from(row) + offset + i64::from(is_end);
                edge.clamp(partition.start.into(), partition.end.into()) as u32
            }),
            Bound::Value(bound) => self.seek(bound, segment, round)?,
        })
    }

    /// For each row, the first row of its partition whose key is past the row's limit, or for a start also at it.
    fn seek(&mut self, bound: ValueBound, segment: &Segment, round: &Round) -> Result<Vec<u32>> {
        let limits = ascending(&segment.read(bound.limits, round.rows.clone())?, bound.order);
        let mut edges = Vec::with_capacity(limits.len());
        for partition in &round.partitions {
            self.row = self.row.max(partition.start);
            for row in round.rows_in(partition) {
                let limit = limits[(row - round.rows.start) as usize];
                while self.row < partition.end {
                    let key = self.key(bound, segment)?;
                    if key > limit || (key == limit && !self.is_end) {
                        break;
                    }
                    self.row += 1;
                }
                edges.push(self.row);
            }
        }
        Ok(edges)
    }

    /// The key of the row that the edge has got to.
    #[inline]
    fn key(&mut self, bound: ValueBound, segment: &Segment) -> Result<i128> {
        if (self.row - self.keys_start) as usize >= self.keys.len() {
            let rows = self.row..segment.rows.min(self.row.saturating_add(KEYS_AT_ONCE));
            self.keys = ascending(&segment.read(bound.keys, rows)?, bound.order);
            self.keys_start = self.row;
        }
        Ok(self.keys[(self.row - self.keys_start) as usize])
    }
}

/// Numbers that grow as `values` do in `order`.
fn ascending(values: &ArrayRef, order: SortOrder) -> Vec<i128> {
    fn keys<T: Ordered>(values: &[T], descending: bool) -> Vec<i128> {
        let keys = values.iter().map(|value| value.key().into());
        keys.map(|key: i128| if descending { !key } else { key }).collect()
    }
    let mut numbers = match_native!(values, T => keys(layout::values::<T>(values), order.descending), _ => {
        vec![0; values.len()]
    });
    if let Some(nulls) = values.logical_nulls() {
        for row in (!nulls.inner()).set_indices() {
            numbers[row] = if order.nulls_first { i128::MIN } else { i128::MAX };
        }
    }
    numbers
}

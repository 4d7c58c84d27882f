//! About how many rows a join gives.

use super::Estimator;
use super::columns::{ColumnEstimate, combinations};
use crate::{Join, JoinKind};

/// An anti join is assumed to keep at least this share, since someone thought it worth asking.
const LEAST_UNMATCHED: f64 = 0.1;

impl Estimator {
    pub(super) fn join_rows(&self, join: &Join) -> f64 {
        let left_rows = self.rows(&join.left);
        let right_rows = self.rows(&join.right);
        let left = Vec::from_iter(join.keys.iter().map(|key| self.expr(&key.left, &[&join.left])));
        let right = Vec::from_iter(join.keys.iter().map(|key| self.expr(&key.right, &[&join.right])));
        let keys = possible_keys(&left, &right).max(1.0);
        let passing = self.selectivity(&join.conditions, &[&join.left, &join.right]);
        let pairs = left_rows * right_rows / keys * passing;

        let right_keys = combinations(&right, |key| key.distinct.unwrap_or(key.table_rows)).min(right_rows);
        let matched = (left_rows * right_keys / keys).min(pairs).min(left_rows);
        match join.kind {
            JoinKind::Inner => pairs,
            JoinKind::Left => pairs.max(left_rows),
            JoinKind::Full => pairs.max(left_rows).max(right_rows),
            JoinKind::Semi => matched,
            JoinKind::Anti => (left_rows - matched).max(left_rows * LEAST_UNMATCHED),
            _ => left_rows,
        }
    }
}

/// How many values the keys of both sides are drawn from. One pair of rows in that many matches.
fn possible_keys(left: &[ColumnEstimate], right: &[ColumnEstimate]) -> f64 {
    if let ([left], [right]) = (left, right) {
        return possible_values(left, right);
    }
    // The parts of a key depend on each other in ways that nothing records, and the truth lies between the two sides.
    let of_side = |side| combinations(side, |key| key.domain.unwrap_or(key.table_rows));
    (of_side(left) * of_side(right)).sqrt()
}

fn possible_values(left: &ColumnEstimate, right: &ColumnEstimate) -> f64 {
    let (narrow, wide) = match (left.domain, right.domain) {
        // The smaller table is taken to have the key, and the larger to refer to it.
        (None, None) => return left.table_rows.min(right.table_rows),
        (Some(known), None) | (None, Some(known)) => return known,
        (Some(a), Some(b)) if a <= b => (left, right),
        _ => (right, left),
    };
    let all = wide.domain.unwrap_or(1.0);
    let (Some(inner), Some(outer)) = (&narrow.range, &wide.range) else { return all };
    // A calendar may span centuries, and the sales that refer to it five years. A filter that leaves few of its days
    // most likely leaves days that have sales.
    let overlap = (inner.end() - inner.start() + 1.0) / (outer.end() - outer.start() + 1.0);
    let in_use = (all * overlap.min(1.0)).max(narrow.domain.unwrap_or(1.0));
    if wide.distinct_or_guess() <= in_use { in_use } else { all }
}

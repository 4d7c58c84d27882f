//! Whether it is cheaper to compute a plan once for all its readers, or a copy for each.
//!
//! Costs are estimated rows, weighted by operator. The unit is about what it takes to read one value from a file. Sharing
//! pays for storing its rows, and a copy gains from what only its own reader knows: filters, a limit, and key filters.

use crate::{Estimator, JoinKind, Operator, Plan, Side};

/// The part of a plan's work that no key filter spares, such as reading the keys.
const UNFILTERED_WORK: f64 = 0.3;

/// How much of a plan's rows the operators above it need.
#[derive(Clone, Copy)]
pub(super) struct Demand {
    /// Whether a limit may end the reading after a few rows.
    is_limited: bool,
    /// The share of the rows that pass the key filters of the joins above.
    kept: f64,
}

impl Demand {
    pub(super) const ALL: Demand = Demand { is_limited: false, kept: 1.0 };

    /// The demand on the input of `plan` at `position`, if this is the demand on `plan`.
    pub(super) fn below(self, plan: &Plan, position: usize, estimator: &Estimator) -> Demand {
        match plan.operator() {
            Operator::Limit { limit: Some(_), .. } => Demand { is_limited: true, kept: 1.0 },
            Operator::Join(join) => {
                let side = if position == 0 { Side::Left } else { Side::Right };
                if side == join.build {
                    return Demand::ALL;
                }
                let drops_unmatched = match side {
                    Side::Left => matches!(join.kind, JoinKind::Inner | JoinKind::Semi),
                    Side::Right => join.kind != JoinKind::Full,
                };
                if !drops_unmatched || join.keys.is_empty() {
                    return self;
                }
                let probe = plan.operator().inputs()[position];
                Demand { kept: self.kept * (estimator.rows(plan) / estimator.rows(probe)).min(1.0), ..self }
            }
            Operator::Aggregate(aggregate) if !aggregate.keys.is_empty() => Demand { is_limited: false, ..self },
            Operator::Aggregate(_) | Operator::Sort(_) | Operator::Window(_) => Demand::ALL,
            _ => self,
        }
    }
}

pub(super) fn is_worth_sharing(shared: &Plan, copies: &[(Plan, Demand)], estimator: &Estimator) -> bool {
    // Each value is stored once, and each reader goes through all the rows.
    let stored = estimator.rows(shared) * (shared.output().len() + copies.len()) as f64;
    let mut separate = 0.0;
    for (copy, demand) in copies {
        if !demand.is_limited || reads_all_first(copy) {
            separate += work(copy, estimator) * (UNFILTERED_WORK + (1.0 - UNFILTERED_WORK) * demand.kept);
        }
    }
    work(shared, estimator) + stored < separate
}

/// Whether `plan` does most of its work before it gives a row.
fn reads_all_first(plan: &Plan) -> bool {
    matches!(plan.row_steps().1.operator(), Operator::Aggregate(_) | Operator::Sort(_) | Operator::Window(_))
}

/// The cost of running `plan`, without that of the other fragments that it reads.
fn work(plan: &Plan, estimator: &Estimator) -> f64 {
    let mut total = 0.0;
    let mut waiting = vec![plan];
    while let Some(plan) = waiting.pop() {
        let inputs = plan.operator().inputs();
        let rows_in: f64 = inputs.iter().map(|input| estimator.rows(input)).sum();
        let rows = estimator.rows(plan);
        total += match plan.operator() {
            Operator::Scan { .. } => rows * plan.output().len().max(1) as f64,
            Operator::Join(join) if join.keys.is_empty() => estimator.rows(&join.left) * estimator.rows(&join.right),
            Operator::Join(_) => 2.0 * rows_in + rows,
            Operator::Aggregate(aggregate) => {
                rows_in * (3.0 * aggregate.keys.len() as f64 + 0.25 * aggregate.calls.len() as f64)
            }
            Operator::Sort(_) | Operator::Window(_) => 10.0 * rows_in,
            _ => 0.25 * rows_in.max(rows),
        };
        waiting.extend(inputs);
    }
    total
}

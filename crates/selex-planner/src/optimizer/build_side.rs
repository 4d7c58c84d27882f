//! Chooses the side of each join that is held in memory: the one with fewer estimated rows.
//!
//! ```text
//! Join(customers, orders)   =>   Join(customers, orders) build [left]
//! ```
//!
//! That keeps the table small, and its keys then filter the scans of the larger side.

use selex_expr::Environment;
use selex_types::Result;

use super::transform::bottom_up;
use crate::{Estimator, Join, Operator, Plan, Side};

/// Joining this many rows costs less than choosing how to, so their rows come in the order of the left side.
pub(super) const FEW_ROWS: f64 = 1000.0;

/// How many times as many rows the right side must have for the left one to be held.
const MARGIN: f64 = 1.2;

pub(super) fn choose_build_sides(plan: &Plan, _: &Environment<'_>) -> Result<Plan> {
    let estimator = Estimator::default();
    bottom_up(plan, &mut |plan| {
        let Operator::Join(join) = plan.operator() else { return Ok(None) };
        if !join.can_hold_left() {
            return Ok(None);
        }
        let right_rows = estimator.rows(&join.right);
        if right_rows <= FEW_ROWS || right_rows <= estimator.rows(&join.left) * MARGIN {
            return Ok(None);
        }
        Ok(Some(Plan::new(Operator::Join(Join { build: Side::Left, ..join.clone() }), plan.output().to_vec())))
    })
}

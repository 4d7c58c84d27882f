//! Merges a projection into the one below it, and a window into one below it that has the same partitions and order.
//!
//! ```text
//! Project [y + 1]                                  Window [lag(x, 2)] by k
//!   Project [x * 2 AS y]  =>  Project [x * 2 + 1]    Window [lag(x, 1)] by k  =>  Window [lag(x, 1), lag(x, 2)] by k
//! ```
//!
//! A frame that is built by a chain of `withColumn` calls has such a step for each call. Projections stay apart if a value
//! would be computed twice.

use foldhash::HashSet;
use selex_expr::{ColumnId, Environment, Expr};
use selex_types::Result;

use super::expressions::{columns_of, is_free, repeats_work};
use super::transform::{as_deterministic_projection, bottom_up, definitions};
use crate::walk::inline;
use crate::{Attribute, Operator, Plan, Window};

pub(super) fn may_merge(operator: &Operator) -> bool {
    match operator {
        Operator::Project { input, .. } => matches!(input.operator(), Operator::Project { .. }),
        Operator::Window(_) => true,
        _ => false,
    }
}

pub(super) fn merge_steps(plan: &Plan, _: &Environment<'_>) -> Result<Plan> {
    bottom_up(plan, &mut |plan| match plan.operator() {
        Operator::Window(window) => merge_window(window, plan.output()),
        _ => merge_projection(plan),
    })
}

/// `plan` and its input as one projection, if both are projections and that repeats no work.
pub(super) fn merge_projection(plan: &Plan) -> Result<Option<Plan>> {
    let Operator::Project { input, exprs, lists_errors: false } = plan.operator() else { return Ok(None) };
    let Some((below, computed)) = as_deterministic_projection(input) else { return Ok(None) };
    let definitions = definitions(input, computed);
    if repeats_work(exprs, &definitions) {
        return Ok(None);
    }
    let exprs = exprs.iter().map(|expr| inline(expr, &definitions)).collect::<Result<_>>()?;
    Ok(Some(below.clone().project(exprs, plan.output().to_vec())))
}

/// One window for `upper`, which gives `output`, and for the window below it. A projection between them comes after.
fn merge_window(upper: &Window, output: &[Attribute]) -> Result<Option<Plan>> {
    let passed: Vec<Expr>;
    let (lower_plan, between) = match as_deterministic_projection(&upper.input) {
        Some(projection) => projection,
        None => {
            passed = upper.input.output().iter().map(Attribute::expr).collect();
            (&upper.input, &passed[..])
        }
    };
    let Operator::Window(lower) = lower_plan.operator() else { return Ok(None) };
    let definitions = definitions(&upper.input, between);

    // The upper window must read nothing that the lower one or the projection computes.
    let results: HashSet<ColumnId> = lower.calls.iter().map(|(id, _)| *id).collect();
    let is_ready = |column: &ColumnId| {
        let Some(definition) = definitions.get(column) else { return false };
        is_free(definition) && !columns_of(definition).iter().any(|read| results.contains(read))
    };
    let mut moved = Operator::Window(upper.clone());
    if moved.is_volatile() || upper.calls.iter().any(|(id, _)| results.contains(id)) {
        return Ok(None);
    }
    for expr in moved.exprs_mut() {
        if !columns_of(expr).iter().all(is_ready) {
            return Ok(None);
        }
        *expr = inline(expr, &definitions)?;
    }
    let Operator::Window(moved) = moved else { return Ok(None) };
    if moved.partition_by != lower.partition_by || moved.order_by != lower.order_by {
        return Ok(None);
    }

    let added = &output[output.len() - moved.calls.len()..];
    let mut merged = lower.clone();
    merged.calls.extend(moved.calls);
    let merged = Plan::new(Operator::Window(merged), [lower_plan.output(), added].concat());
    let value = |column: &Attribute| definitions.get(&column.id).map_or_else(|| column.expr(), |&expr| expr.clone());
    Ok(Some(merged.project(output.iter().map(value).collect(), output.to_vec())))
}

//! Turns a join with a side of exactly one row into a projection of [`SubqueryValue`]s, one for each column of that side.
//!
//! The operators above then read those leaves and not the columns. So a condition on one filters in the scan, and a large
//! array or map is one constant, where a column would hold a copy of it for each row.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use selex_expr::{ColumnId, Environment, Expr};
use selex_types::{Result, with_stack};

use crate::walk::inline;
use crate::{Attribute, Join, JoinKind, Operator, Plan, SubqueryValue};

/// The outputs of a plan that are a value in every row.
type Constants = HashMap<ColumnId, Expr>;

/// `plan` must have been decorrelated.
pub(crate) fn single_rows_to_values(plan: &Plan, env: &Environment<'_>) -> Result<Plan> {
    let applies = |node: &Plan| match node.operator() {
        Operator::Join(join) => single_side(join).is_some(),
        operator => !operator.values().is_empty(),
    };
    if plan.any(&applies) { Ok(rewrite(plan, env)?.0) } else { Ok(plan.clone()) }
}

fn rewrite(plan: &Plan, env: &Environment<'_>) -> Result<(Plan, Constants)> {
    let mut operator = plan.operator().clone();
    operator.map_values(&mut |value| with_stack(|| single_rows_to_values(&value.plan, env)))?;
    let mut by_input = Vec::new();
    for input in operator.inputs_mut() {
        let (rewritten, constants) = with_stack(|| rewrite(input, env))?;
        *input = rewritten;
        by_input.push(constants);
    }
    let mut constants: Constants = by_input.iter().flatten().map(|(id, value)| (*id, value.clone())).collect();
    if !constants.is_empty() {
        for expr in operator.exprs_mut() {
            *expr = inline(expr, &constants)?;
        }
    }

    match &operator {
        Operator::Join(join) if let Some((single, other)) = single_side(join) => {
            let values = values_of(single, env);
            let mut joined = other.clone().extend(values.clone(), single.output());
            constants.extend(single.output().iter().map(|column| column.id).zip(values));
            for condition in &join.conditions {
                joined = joined.filter(inline(condition, &constants)?);
            }
            return Ok((joined.select(plan.output().to_vec()), constants));
        }
        Operator::Project { exprs, .. } => {
            let columns = plan.output().iter().map(|column| column.id).zip(exprs.iter().cloned());
            constants = columns.filter(|(_, expr)| SubqueryValue::of(expr).is_some()).collect();
        }
        // Any other join may put NULL in place of the right side.
        Operator::Join(join) if !matches!(join.kind, JoinKind::Inner | JoinKind::Full) => {
            constants = by_input.swap_remove(0);
        }
        Operator::Join(Join { kind: JoinKind::Inner, .. })
        | Operator::Filter { .. }
        | Operator::Limit { .. }
        | Operator::Generate { .. }
        | Operator::Sort(_)
        | Operator::Window(_) => {}
        _ => constants.clear(),
    }
    if !constants.is_empty() {
        constants = plan.output().iter().filter_map(|column| constants.remove_entry(&column.id)).collect();
    }
    Ok((Plan::new(operator, plan.output().to_vec()), constants))
}

/// The side of `join` that has one row, and the other, if the join only adds that row to the rows of the other.
fn single_side(join: &Join) -> Option<(&Plan, &Plan)> {
    // What reads the last step of a recursion has another row in each step.
    let is_single =
        |side: &Plan| side.has_one_row() && !side.any(&|node| matches!(node.operator(), Operator::LastStep(_)));
    match join.kind {
        _ if !join.keys.is_empty() => None,
        JoinKind::Inner if is_single(&join.right) => Some((&join.right, &join.left)),
        JoinKind::Inner if is_single(&join.left) => Some((&join.left, &join.right)),
        JoinKind::Left if join.conditions.is_empty() && is_single(&join.right) => Some((&join.right, &join.left)),
        _ => None,
    }
}

/// A value for each column of `single`, which is computed once for all of them.
fn values_of(single: &Plan, env: &Environment<'_>) -> Vec<Expr> {
    let shared = single.clone().shared();
    let value = |column: &Attribute| {
        let plan = Plan::new(shared.operator().clone(), vec![column.clone()]);
        let id = FixedState::default().hash_one(ColumnId::fresh());
        SubqueryValue { id, plan }.into_expr(env).nullable(column.field.nullable)
    };
    single.output().iter().map(value).collect()
}

//! Moves conditions down, to the joins that can use them and to the rows of the groups that they would drop.

use std::mem;

use foldhash::HashMap;
use selex_expr::{Builtin, ColumnId, Expr, Volatility};
use selex_types::{DataType, Result, with_stack};

use super::joins;
use crate::walk::inline;
use crate::{Aggregate, Operator, Plan, RequiredColumns};

pub(super) fn improve(plan: &Plan) -> Result<Plan> {
    let has = |test: fn(&Operator) -> bool| plan.any(&|plan| test(plan.operator()));
    let filters_groups = |operator: &Operator| match operator {
        Operator::Filter { input, .. } => input.any(&|plan| matches!(plan.operator(), Operator::Aggregate(_))),
        _ => false,
    };
    let gains = has(|operator| matches!(operator, Operator::Join(_) | Operator::Shared { .. }))
        || has(|operator| matches!(operator, Operator::Aggregate(_))) && has(filters_groups);
    if gains { place_conditions(plan, Vec::new()) } else { Ok(plan.clone()) }
}

/// `plan` under `conditions`, which are tested in order, each as early as it can be.
pub(super) fn place_conditions(plan: &Plan, conditions: Vec<Expr>) -> Result<Plan> {
    with_stack(|| match plan.operator() {
        Operator::Filter { input, .. } if conditions.is_empty() && input.size() == 1 => Ok(plan.clone()),
        Operator::Filter { input, condition } => {
            let mut moved = [conjuncts(condition), conditions].concat();
            let kept = moved.split_off(moved.iter().take_while(|condition| is_movable(condition)).count());
            Ok(filtered(place_conditions(input, moved)?, kept))
        }
        Operator::Join(join) => joins::under(plan, join, conditions),
        _ => {
            let (mut moved, kept) = divide(plan, conditions)?;
            Ok(filtered(plan.map_inputs(&mut |input| place_conditions(input, mem::take(&mut moved)))?, kept))
        }
    })
}

/// The `conditions` that the input of `plan` can test, as that reads them, and those that stay above `plan`.
fn divide(plan: &Plan, conditions: Vec<Expr>) -> Result<(Vec<Expr>, Vec<Expr>)> {
    let (mut moved, mut kept) = (Vec::new(), Vec::new());
    let Some(sources) = sources(plan) else { return Ok((moved, conditions)) };
    let own = RequiredColumns::all(plan.output());
    let is_made_here = |part: &Expr| part.as_column().is_some_and(|id| own.contains(id) && !sources.contains_key(&id));
    for condition in conditions {
        // A condition that stays may guard the next.
        let is_guarded = !kept.is_empty() && condition.can_fail() && !may_link(&condition, plan);
        if is_guarded || condition.any(&is_made_here) {
            kept.push(condition);
        } else {
            moved.push(inline(&condition, &sources)?);
        }
    }
    Ok((moved, kept))
}

/// The columns of `plan` that can be tested on its input instead, and what each is there. `None` if nothing can be.
fn sources(plan: &Plan) -> Option<HashMap<ColumnId, Expr>> {
    Some(match plan.operator() {
        operator if operator.is_volatile() => return None,
        Operator::Project { exprs, lists_errors: false, .. } => {
            let columns = plan.output().iter().map(|column| column.id).zip(exprs.iter().cloned());
            columns.filter(|(_, expr)| expr.as_column().is_some()).collect()
        }
        Operator::Generate { input, .. } => input.output().iter().map(|column| (column.id, column.expr())).collect(),
        Operator::Aggregate(Aggregate { keys, firsts, .. }) if !keys.is_empty() => {
            // A condition could tell apart the zeros of one group, or its strings under a collation.
            let is_loose = |part: &DataType| part.is_floating() || part.is_string() && *part != DataType::STRING;
            let is_exact_key = |expr: &Expr| keys.contains(expr) && !expr.data_type().contains(&is_loose);
            firsts.iter().filter(|(_, expr)| is_exact_key(expr)).cloned().collect()
        }
        _ => return None,
    })
}

/// Whether `condition` could be the key of a join in `plan`.
fn may_link(condition: &Expr, plan: &Plan) -> bool {
    condition.as_call_of(Builtin::Equal).is_some_and(|call| !call.args.iter().any(Expr::is_foldable))
        && plan.any(&|plan| matches!(plan.operator(), Operator::Join(_)))
}

/// The conjuncts of `condition`. Before an OR come those that all its branches have, since they may be keys.
pub(super) fn conjuncts(condition: &Expr) -> Vec<Expr> {
    let with_implied = |conjunct: Expr| {
        let mut common = Vec::new();
        if let branches @ [first, _, ..] = &conjunct.operands(Builtin::Or)[..]
            && is_movable(&conjunct)
        {
            common = first.conjuncts();
            for branch in branches.iter().map(Expr::conjuncts) {
                // One that can fail must not pass the tests that guard it.
                common.retain(|shared| branch[0] == *shared || !shared.can_fail() && branch.contains(shared));
            }
        }
        common.into_iter().chain([conjunct])
    };
    condition.conjuncts().into_iter().flat_map(with_implied).collect()
}

pub(super) fn filtered(plan: Plan, conditions: Vec<Expr>) -> Plan {
    conditions.into_iter().fold(plan, Plan::filter)
}

pub(super) fn is_movable(expr: &Expr) -> bool {
    expr.volatility() != Volatility::Volatile
}

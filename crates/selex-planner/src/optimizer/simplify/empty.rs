//! Carries up through a plan the knowledge that an operator gives no rows.

use std::sync::Arc;

use selex_expr::Expr;

use crate::optimizer::expressions::is_never_true;
use crate::optimizer::transform::{filling_in, union_sources, with_output};
use crate::{Attribute, Join, JoinKind, Memory, Operator, Plan};

/// A simpler plan for `plan`, if it or one of its inputs is known to give no rows.
pub(super) fn without_empty_inputs(plan: &Plan) -> Option<Plan> {
    let gives_no_rows = match plan.operator() {
        Operator::Filter { input, condition } => rejects_all(condition) || is_empty(input),
        Operator::Limit { input, limit, .. } => *limit == Some(0) || is_empty(input),
        Operator::Project { input, .. } | Operator::Generate { input, .. } => is_empty(input),
        Operator::Sort(sort) => is_empty(&sort.input),
        Operator::Window(window) => is_empty(&window.input),
        Operator::Aggregate(aggregate) => !aggregate.keys.is_empty() && is_empty(&aggregate.input),
        Operator::Join(join) => return join_without_matches(join, plan.output()),
        Operator::Union(inputs) => return union_without_empty_inputs(plan, inputs),
        _ => false,
    };
    if gives_no_rows { Some(empty(plan.output())) } else { None }
}

fn join_without_matches(join: &Join, output: &[Attribute]) -> Option<Plan> {
    let padded = |side: &Plan| filling_in(side.clone(), output, |column| Expr::null(column.field.data_type.clone()));
    let has_no_matches = is_empty(&join.right) || join.conditions.iter().any(rejects_all);
    match join.kind {
        JoinKind::Full if is_empty(&join.left) => Some(padded(&join.right)),
        JoinKind::Full if is_empty(&join.right) => Some(padded(&join.left)),
        JoinKind::Full => None,
        _ if is_empty(&join.left) => Some(empty(output)),
        _ if !has_no_matches => None,
        JoinKind::Inner | JoinKind::Semi => Some(empty(output)),
        JoinKind::Anti => Some(with_output(join.left.clone(), output)),
        JoinKind::Left | JoinKind::Single => Some(padded(&join.left)),
        JoinKind::Mark(_) => Some(filling_in(join.left.clone(), output, |_| Expr::literal(false))),
    }
}

fn union_without_empty_inputs(union: &Plan, inputs: &[Plan]) -> Option<Plan> {
    let output = union.output();
    if !inputs.iter().any(is_empty) {
        return None;
    }
    let inputs: Vec<Plan> = inputs.iter().filter(|input| !is_empty(input)).cloned().collect();
    Some(match &inputs[..] {
        [] => empty(output),
        [only] => {
            let sources = union_sources(union, only);
            only.clone().project(output.iter().map(|column| sources[&column.id].clone()).collect(), output.to_vec())
        }
        _ => Plan::new(Operator::Union(inputs), output.to_vec()),
    })
}

fn empty(output: &[Attribute]) -> Plan {
    let table = Arc::new(Memory { batches: Vec::new(), host_schema: None });
    Plan::new(Operator::Memory { table, positions: (0..output.len()).collect() }, output.to_vec())
}

fn rejects_all(condition: &Expr) -> bool {
    condition.conjuncts().iter().any(is_never_true)
}

fn is_empty(plan: &Plan) -> bool {
    matches!(plan.operator(), Operator::Memory { table, .. } if table.batches.iter().all(|(_, rows)| *rows == 0))
}

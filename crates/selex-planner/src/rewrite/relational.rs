//! Dropping what nothing uses from the operators that look at many rows at once.

use selex_types::{Result, with_stack};

use super::prune;
use crate::{Aggregate, Attribute, Join, Operator, Plan, Recursion, RequiredColumns, Sort, Window};

pub(super) fn aggregate(plan: &Aggregate, needs: &RequiredColumns) -> Result<Operator> {
    let mut plan = plan.clone();
    plan.firsts.retain(|(id, _)| needs.contains(*id));
    plan.calls.retain(|(id, _)| needs.contains(*id));
    over_pruned_inputs(Operator::Aggregate(plan), &[])
}

pub(super) fn window(plan: &Window, needs: &RequiredColumns, output: &[Attribute]) -> Result<Operator> {
    let mut plan = plan.clone();
    plan.calls.retain(|(id, _)| needs.contains(*id));
    over_pruned_inputs(Operator::Window(plan), output)
}

/// The columns that the conditions read are held whole, like those that pass through.
pub(super) fn join(plan: &Join, output: &[Attribute]) -> Result<Operator> {
    let tested = RequiredColumns::of(&plan.conditions);
    let held = [output, &tested.among(plan.left.output()), &tested.among(plan.right.output())].concat();
    over_pruned_inputs(Operator::Join(plan.clone()), &held)
}

pub(super) fn union(inputs: &[Plan], is_needed: impl Iterator<Item = bool> + Clone) -> Result<Operator> {
    let pruned = |input: &Plan| {
        let columns = input.output().iter().zip(is_needed.clone()).filter(|(_, is_needed)| *is_needed);
        let (exprs, output): (_, Vec<_>) =
            columns.map(|(column, _)| (column.expr(), Attribute::fresh(column.field.clone()))).unzip();
        with_stack(|| prune(&input.clone().project(exprs, output.clone()), &RequiredColumns::all(&output)))
    };
    inputs.iter().map(pruned).collect::<Result<_>>().map(Operator::Union)
}

pub(super) fn recursion(Recursion { id, anchor, step, max_levels }: &Recursion) -> Result<Operator> {
    let whole = |plan: &Plan| with_stack(|| prune(plan, &RequiredColumns::all(plan.output())));
    Ok(Operator::Recursion(Recursion { id: *id, anchor: whole(anchor)?, step: whole(step)?, max_levels: *max_levels }))
}

/// Asks the inputs of `operator` only for what it reads, and for the columns that it has `passed` through.
pub(super) fn over_pruned_inputs(mut operator: Operator, passed: &[Attribute]) -> Result<Operator> {
    let mut needs = RequiredColumns::all(passed);
    operator.exprs().into_iter().for_each(|expr| needs.read(expr));
    for input in operator.inputs_mut() {
        *input = with_stack(|| prune(input, &needs))?;
    }
    Ok(operator)
}

/// `plan`, of which only the first `limit` rows are read.
pub(super) fn first_rows(plan: &Plan, limit: usize) -> Result<Plan> {
    match plan.operator() {
        Operator::Sort(sort) => {
            let limit = Some(sort.limit.map_or(limit, |own| own.min(limit)));
            Ok(Plan::new(Operator::Sort(Sort { limit, ..sort.clone() }), plan.output().to_vec()))
        }
        Operator::Project { .. } => plan.map_inputs(&mut |input| with_stack(|| first_rows(input, limit))),
        _ => Ok(plan.clone()),
    }
}

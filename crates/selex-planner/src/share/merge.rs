//! Makes one aggregate of several that have no keys and read the same input, as Spark's `MergeScalarSubqueries` does.
//!
//! They may have different filters. The merged one reads the rows that any of them keeps, and each call gets a `FILTER`.

use foldhash::HashMap;
use selex_expr::{Builtin, ColumnId, Environment, Expr};
use selex_types::Result;

use crate::logic::{all_of, any_branch, take_common};
use crate::row_steps::inline_steps;
use crate::walk::inline;
use crate::{Aggregate, AggregateCall, Attribute, Operator, Plan};

/// An aggregate with no keys, as calls and conditions on the plan below its projections and filters.
pub(super) struct Member {
    pub plan: Plan,
    pub input: Plan,
    conditions: Vec<Expr>,
    calls: Vec<AggregateCall>,
}

impl Member {
    pub(super) fn of(plan: &Plan) -> Result<Option<Member>> {
        let Operator::Aggregate(aggregate) = plan.operator() else { return Ok(None) };
        if !aggregate.keys.is_empty() || !aggregate.firsts.is_empty() || plan.operator().is_volatile() {
            return Ok(None);
        }
        let (steps, input) = aggregate.input.row_steps();
        // A subquery could hold another member, whose result would then be needed to compute itself.
        if steps.iter().chain([&plan]).any(|step| step.operator().exprs().into_iter().any(Expr::has_subquery)) {
            return Ok(None);
        }
        let mut definitions = HashMap::default();
        let conditions = inline_steps(&steps, &mut definitions)?;
        let calls = aggregate.calls.iter().map(|(_, call)| inline_call(call, &definitions)).collect::<Result<_>>()?;
        Ok(Some(Member { plan: plan.clone(), input: input.clone(), conditions, calls }))
    }
}

/// One aggregate over `input` for all `members`, and the columns of it that each of those gives.
pub(super) fn merge(mut input: Plan, members: &[Member], env: &Environment<'_>) -> Result<(Plan, Vec<Vec<Attribute>>)> {
    let mut branches = Vec::new();
    let mut renamings = Vec::new();
    for member in members {
        let ids = member.input.output().iter().map(|column| column.id);
        let renaming: HashMap<ColumnId, Expr> = ids.zip(input.output().iter().map(Attribute::expr)).collect();
        branches.push(member.conditions.iter().map(|test| inline(test, &renaming)).collect::<Result<Vec<_>>>()?);
        renamings.push(renaming);
    }
    for test in take_common(&mut branches) {
        input = input.filter(test);
    }
    for test in any_branch(branches.clone(), env)? {
        input = input.filter(test);
    }

    let mut calls = Vec::new();
    let mut output = Vec::new();
    let mut columns = Vec::new();
    for ((member, renaming), branch) in members.iter().zip(&renamings).zip(branches) {
        let mut own = Vec::new();
        for (call, column) in member.calls.iter().zip(member.plan.output()) {
            let column = Attribute::fresh(column.field.clone());
            calls.push((column.id, restricted(inline_call(call, renaming)?, &branch, env)?));
            own.push(column);
        }
        output.extend_from_slice(&own);
        columns.push(own);
    }
    let aggregate = Aggregate { input, keys: Vec::new(), firsts: Vec::new(), calls };
    Ok((Plan::new(Operator::Aggregate(aggregate), output), columns))
}

/// `call` over only the rows that meet `tests`. An argument that can fail is not computed for the others.
fn restricted(mut call: AggregateCall, tests: &[Expr], env: &Environment<'_>) -> Result<AggregateCall> {
    if tests.is_empty() {
        return Ok(call);
    }
    let filter = all_of(tests.iter().cloned().chain(call.filter).collect(), env)?;
    let mut args = call.function.children().to_vec();
    for arg in args.iter_mut().filter(|arg| arg.can_fail()) {
        *arg = env.call(Builtin::If, [filter.clone(), arg.clone(), Expr::null(arg.data_type().clone())])?;
    }
    call.function = call.function.with_children(args);
    call.filter = Some(filter);
    Ok(call)
}

fn inline_call(call: &AggregateCall, definitions: &HashMap<ColumnId, Expr>) -> Result<AggregateCall> {
    let mut call = call.clone();
    for expr in call.exprs_mut() {
        *expr = inline(expr, definitions)?;
    }
    Ok(call)
}

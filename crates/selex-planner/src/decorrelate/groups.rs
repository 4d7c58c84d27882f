//! Joins an aggregate with no keys that is correlated by equalities, as in `(SELECT avg(x) FROM t WHERE t.k = outer.k)`.
//!
//! The table is grouped by its side of the equalities, and left joined. An outer row that finds no group must still get
//! what the aggregate gives for no rows, such as a count of zero. Forgetting that is known as the count bug. So the
//! projections and filters above the aggregate run after the join, on those values.

use selex_expr::{Body, Builtin, Environment, Expr};
use selex_types::Result;

use super::copies_of;
use super::expressions::flag;
use super::lateral::{columns_of, definitions};
use super::lift::Lifter;
use crate::logic::all_of;
use crate::row_steps::inline_steps;
use crate::walk::inline;
use crate::{AggregateCall, Attribute, JoinKind, Lateral, Operator, Plan, RequiredColumns};

/// `lateral` as such a join, if its right side has that shape.
pub(super) fn join_groups(lateral: &Lateral, env: &Environment<'_>) -> Result<Option<Plan>> {
    let (steps, core) = lateral.right.row_steps();
    let Operator::Aggregate(aggregate) = core.operator() else { return Ok(None) };
    if !aggregate.keys.is_empty() || !aggregate.firsts.is_empty() || core.operator().is_volatile() {
        return Ok(None);
    }
    let Some(mut values) = definitions(&lateral.parameters) else { return Ok(None) };
    let lifter = Lifter::new(&columns_of(&lateral.parameters), env);
    let Some(lifted) = lifter.aggregate(core)? else { return Ok(None) };
    if lifter.may_guard(&lifted.conditions) {
        return Ok(None);
    }

    let conditions = lifted.conditions.iter().map(|test| inline(test, &values)).collect::<Result<_>>()?;
    let keys = RequiredColumns::of(&lifted.conditions).among(lifted.table.output());
    let results = copies_of(core.output());
    let found = flag("found");
    let exprs = keys.iter().chain(core.output()).map(Attribute::expr).chain([Expr::literal(true)]).collect();
    let groups = lifted.table.project(exprs, [&keys[..], &results, std::slice::from_ref(&found)].concat());
    let mut joined = lateral.left.clone().join(groups, JoinKind::Left, conditions);

    let is_missing = env.call(Builtin::IsNull, [found.expr().nullable(true)])?;
    for ((id, call), result) in aggregate.calls.iter().zip(&results) {
        let Some(for_no_rows) = result_for_no_rows(call) else { return Ok(None) };
        let mut value = result.expr().nullable(true);
        if for_no_rows.as_constant().is_some_and(|constant| !constant.is_null()) {
            value = env.call(Builtin::If, [is_missing.clone(), for_no_rows, value])?.nullable(result.field.nullable);
        }
        values.insert(*id, value);
    }
    let mut tests = inline_steps(&steps, &mut values)?;
    // The conditions also read the left row, whose columns may have the same ids as those inside the right side.
    let given = RequiredColumns::all(lateral.right.output());
    values.retain(|id, _| given.contains(*id));
    for condition in &lateral.conditions {
        tests.push(inline(condition, &values)?);
    }

    let mut exprs: Vec<Expr> = lateral.left.output().iter().map(Attribute::expr).collect();
    for column in lateral.right.output() {
        let mut value = inline(&column.expr(), &values)?;
        if lateral.kind != JoinKind::Inner && !tests.is_empty() {
            let null = Expr::null(value.data_type().clone());
            value = env.call(Builtin::If, [all_of(tests.clone(), env)?, value, null])?;
        }
        exprs.push(value);
    }
    if lateral.kind == JoinKind::Inner {
        for test in tests {
            joined = joined.filter(test);
        }
    }
    Ok(Some(joined.project(exprs, lateral.kind.output(&lateral.left, &lateral.right))))
}

/// What `call` gives for a group with no rows, unless that is an error.
fn result_for_no_rows(call: &AggregateCall) -> Option<Expr> {
    let Body::Aggregate(function) = &call.function.as_application()?.body else { return None };
    let mut accumulator = function.accumulator();
    accumulator.grow(1);
    Some(call.function.folded(accumulator.finish(0..1).ok()?))
}

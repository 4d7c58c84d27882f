//! Merging projections, and filtering before computing. Both also keep errors away from rows that Spark never computes.

use foldhash::HashMap;
use selex_expr::{ColumnId, Expr, Kind, Volatility};
use selex_types::Result;

use crate::{Attribute, Needs, Operator, Plan};

/// A projection of `input`, merged into it if that is a projection too and no work would be repeated.
pub(super) fn project(input: Plan, exprs: Vec<Expr>, output: Vec<Attribute>) -> Result<Plan> {
    let Some((below, computed)) = movable_projection(&input) else { return Ok(input.project(exprs, output)) };
    let definitions: HashMap<ColumnId, &Expr> = input.output().iter().map(|column| column.id).zip(computed).collect();
    if repeats_work(&exprs, &definitions) {
        return Ok(input.project(exprs, output));
    }
    let mut define = |expr: &Expr| Ok(expr.as_column().and_then(|column| definitions.get(&column).copied().cloned()));
    Ok(below.clone().project(exprs.iter().map(|expr| expr.replace(&mut define)).collect::<Result<_>>()?, output))
}

/// A filter of `input`. If that is a projection, what the condition does not read is computed after the filter.
pub(super) fn filter(input: Plan, condition: Expr, output: Vec<Attribute>) -> Plan {
    let Some((below, computed)) = movable_projection(&input) else {
        return Plan::new(Operator::Filter { input, condition }, output);
    };
    let (tested, wanted) = (Needs::of([&condition]), Needs::all(&output));
    let columns = || input.output().iter().zip(computed);
    let later = columns().filter(|(column, _)| wanted.contains(column.id));
    let (later_output, later): (Vec<_>, Vec<_>) = later
        .map(|(column, expr)| (column.clone(), if tested.contains(column.id) { column.expr() } else { expr.clone() }))
        .unzip();
    let carried = Needs::of(&later);

    let passed = carried.among(below.output()).into_iter().map(|column| (column.expr(), column));
    let first =
        columns().filter(|(column, _)| tested.contains(column.id)).map(|(column, expr)| (expr.clone(), column.clone()));
    let (first, first_output): (Vec<_>, Vec<_>) =
        passed.filter(|(_, column)| !tested.contains(column.id)).chain(first).unzip();
    let kept = carried.among(&first_output);
    let input = below.clone().project(first, first_output);
    Plan::new(Operator::Filter { input, condition }, kept).project(later, later_output)
}

/// The input and the expressions of a projection that may run on other rows than it does.
fn movable_projection(plan: &Plan) -> Option<(&Plan, &[Expr])> {
    let Operator::Project { input, exprs, lists_errors: false } = plan.operator() else { return None };
    exprs.iter().all(|expr| expr.volatility() != Volatility::Volatile).then_some((input, exprs))
}

/// Whether putting `definitions` in place of their columns could compute one of them more than once for a row.
///
/// Outputs that only pick a column or a field run on every row, so they share one result. A use inside a call may
/// run on some rows only, and one inside a lambda runs for each element.
fn repeats_work(exprs: &[Expr], definitions: &HashMap<ColumnId, &Expr>) -> bool {
    let costly =
        |expr: &Expr| expr.as_column().filter(|column| definitions.get(column).is_some_and(|expr| !is_free(expr)));
    let (mut picked, mut uses) = (Vec::new(), HashMap::<ColumnId, usize>::default());
    for expr in exprs {
        if is_free(expr) {
            picked.extend(costly(root(expr)));
            continue;
        }
        expr.visit(&mut |part| {
            let weight = if let Kind::Lambda(..) = part.kind() { 2 } else { 1 };
            let mut count =
                |inner: &Expr| costly(inner).into_iter().for_each(|column| *uses.entry(column).or_default() += weight);
            match weight {
                1 => count(part),
                _ => part.visit(&mut |inner| (count(inner), true).1),
            }
            weight == 1
        });
    }
    uses.values().any(|&count| count > 1) || picked.iter().any(|column| uses.contains_key(column))
}

fn is_free(expr: &Expr) -> bool {
    matches!(root(expr).kind(), Kind::Column(_) | Kind::Literal { .. })
}

/// What `expr` picks a field of, or `expr` itself.
fn root(mut expr: &Expr) -> &Expr {
    while let Kind::Field(base, _) | Kind::Relabel(base) = expr.kind() {
        expr = base;
    }
    expr
}

//! Merging projections, and filtering before computing. Both also keep errors away from rows that Spark never computes.

use foldhash::HashMap;
use selex_expr::{ColumnId, Expr, Kind, Volatility};
use selex_types::{Result, with_stack};

use crate::walk::inline;
use crate::{Attribute, Operator, Plan, RequiredColumns};

/// A projection of `input`, merged into it if that is a projection too and no work would be repeated.
pub(super) fn project(input: Plan, exprs: Vec<Expr>, output: Vec<Attribute>) -> Result<Plan> {
    let Some((below, computed)) = movable_projection(&input) else { return Ok(input.project(exprs, output)) };
    let definitions: HashMap<ColumnId, &Expr> = input.output().iter().map(|column| column.id).zip(computed).collect();
    if repeats_work(&exprs, &definitions) {
        return Ok(input.project(exprs, output));
    }
    Ok(below.clone().project(exprs.iter().map(|expr| inline(expr, &definitions)).collect::<Result<_>>()?, output))
}

/// A filter of `input`. If that is a projection, a column is computed only for rows that meet the conjuncts before
/// the first that reads it.
pub(super) fn filter(input: Plan, condition: &Expr, output: Vec<Attribute>) -> Result<Plan> {
    let conjuncts = condition.conjuncts();
    let (first, later) = (RequiredColumns::of(&conjuncts[..1]), RequiredColumns::of(&conjuncts[1..]));
    let is_guarded =
        |(column, expr): (&Attribute, &Expr)| later.contains(column.id) && !first.contains(column.id) && !is_free(expr);
    if !movable_projection(&input).is_some_and(|(_, computed)| input.output().iter().zip(computed).any(is_guarded)) {
        return filter_first(input, condition.clone(), output);
    }
    let all = input.output().to_vec();
    let filtered = conjuncts.into_iter().try_fold(input, |plan, conjunct| filter_first(plan, conjunct, all.clone()))?;
    project(filtered, output.iter().map(Attribute::expr).collect(), output)
}

/// A filter of `input`. If that is a projection, what the condition does not read is computed after the filter.
fn filter_first(input: Plan, condition: Expr, output: Vec<Attribute>) -> Result<Plan> {
    let Some((below, computed)) = movable_projection(&input) else {
        return Ok(Plan::new(Operator::Filter { input, condition }, output));
    };
    let (tested, wanted) = (RequiredColumns::of([&condition]), RequiredColumns::all(&output));
    let columns = || input.output().iter().zip(computed);
    let later = columns().filter(|(column, _)| wanted.contains(column.id));
    let definitions: HashMap<_, _> =
        columns().filter(|(column, _)| tested.contains(column.id)).map(|(column, expr)| (column.id, expr)).collect();
    if movable_projection(below).is_some() && definitions.values().all(|expr| expr.as_column().is_some()) {
        // Nothing that is tested is computed here, so the next projection can wait too.
        let (output, exprs): (_, Vec<_>) = later.map(|(column, expr)| (column.clone(), expr.clone())).unzip();
        let (condition, kept) = (inline(&condition, &definitions)?, RequiredColumns::of(&exprs).among(below.output()));
        return Ok(with_stack(|| filter(below.clone(), &condition, kept))?.project(exprs, output));
    }
    let (later_output, later): (Vec<_>, Vec<_>) = later
        .map(|(column, expr)| (column.clone(), if tested.contains(column.id) { column.expr() } else { expr.clone() }))
        .unzip();
    let carried = RequiredColumns::of(&later);

    let passed = carried.among(below.output()).into_iter().map(|column| (column.expr(), column));
    let first =
        columns().filter(|(column, _)| tested.contains(column.id)).map(|(column, expr)| (expr.clone(), column.clone()));
    let (first, first_output): (Vec<_>, Vec<_>) =
        passed.filter(|(_, column)| !tested.contains(column.id)).chain(first).unzip();
    let kept = carried.among(&first_output);
    let input = below.clone().project(first, first_output);
    Ok(Plan::new(Operator::Filter { input, condition }, kept).project(later, later_output))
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

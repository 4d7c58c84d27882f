//! Adding columns to a relation, or replacing some. Programs do it in loops, so the others are not analyzed again.

use std::sync::Arc;

use selex_expr::{Expr, Volatility};
use selex_parser::ast;
use selex_planner::{Attribute, Operator, Plan};
use selex_types::Result;

use crate::{Analyzer, Relation, ScopeColumn};

impl Analyzer<'_> {
    /// `input` with each item at the given positions, or after the other columns if there are none. Each is an alias.
    pub fn extend(&self, input: &Relation, items: &[(ast::Expr, Vec<usize>)]) -> Result<Relation> {
        let (new, places): (Vec<_>, Vec<_>) = items.iter().map(|(item, places)| (item.clone(), &places[..])).unzip();
        if places.iter().all(|places| places.len() < 2)
            && let Ok(selected) = self.select(input, &new)
            && let Operator::Project { input: below, exprs, .. } = selected.plan.operator()
            && std::ptr::eq(below.operator(), input.plan.operator())
            && exprs.len() == items.len()
        {
            let (below, own) = own_exprs(&input.plan, exprs, &places.concat());
            let columns = placed(input.scope.columns.clone(), &selected.scope.columns, &places);
            let scope = input.scope.followed_by(columns);
            return Ok(Relation {
                plan: below.project(placed(own, exprs, &places), scope.attributes()),
                scope: Arc::new(scope),
            });
        }
        // Generators, windows and subqueries put operators in between.
        self.select(input, &placed(input.scope.columns.iter().map(ScopeColumn::reference).collect(), &new, &places))
    }
}

/// A plan, and the expressions over it that give the columns of `plan`.
///
/// If `plan` is a projection that only passes on what `added` reads and replaces, they can join it.
fn own_exprs(plan: &Plan, added: &[Expr], replaced: &[usize]) -> (Plan, Vec<Expr>) {
    if let Operator::Project { input, exprs, lists_errors: false } = plan.operator() {
        let is_passed = |at: usize| exprs[at].as_column() == Some(plan.output()[at].id);
        let position = |part: &Expr| part.as_column().and_then(|id| plan.output().iter().position(|own| own.id == id));
        let reads_computed = |expr: &Expr| expr.any(&|part| position(part).is_some_and(|at| !is_passed(at)));
        let is_volatile = |expr: &Expr| expr.volatility() == Volatility::Volatile;
        if replaced.iter().all(|&at| is_passed(at))
            && !added.iter().any(reads_computed)
            && !exprs.iter().chain(added).any(is_volatile)
        {
            return (input.clone(), exprs.clone());
        }
    }
    (plan.clone(), plan.output().iter().map(Attribute::expr).collect())
}

fn placed<T: Clone>(mut all: Vec<T>, new: &[T], places: &[&[usize]]) -> Vec<T> {
    for (item, places) in new.iter().zip(places) {
        places.iter().for_each(|&position| all[position] = item.clone());
        all.extend(places.is_empty().then(|| item.clone()));
    }
    all
}

//! Which predicates pass a projection. One that reads a computed column then computes that column again.
//!
//! That is worth it if the column is cheap, or if it is not costly and the predicate can go on through a join, a grouping
//! or the like. A predicate that stays is still tested before the other columns are computed: see `defer.rs`.

use std::borrow::Borrow;
use std::cell::LazyCell;
use std::iter::successors;

use foldhash::HashMap;
use selex_expr::{Application, Body, ColumnId, Expr};
use selex_types::{DataType, Result};

use super::predicate::{Predicate, Role};
use crate::logic::may_be_key;
use crate::optimizer::expressions::{has_subquery, is_costly, is_free};
use crate::{Operator, Plan};

/// A predicate stays once it has been rewritten this often, so that a long chain of steps takes linear time.
const MAX_REWRITES: usize = 64;

/// The most times that a predicate takes in computed columns. Each time can multiply the work of testing it.
const MAX_EXPANSIONS: usize = 3;

/// How many projections and filters are looked through, to see whether a predicate could go further.
const MAX_LOOKAHEAD: usize = 64;

/// The `predicates` that the `input` of a projection can test, as that reads them, and those that stay above.
pub(super) fn divide(
    input: &Plan,
    definitions: &HashMap<ColumnId, &Expr>,
    predicates: Vec<Predicate>,
) -> Result<(Vec<Predicate>, Vec<Predicate>)> {
    let can_go_further = LazyCell::new(|| can_be_passed(input));
    let mut moved = Vec::new();
    let mut kept = Vec::new();
    let mut is_behind_test = false;
    let mut is_behind_volatile = false;
    for predicate in predicates {
        let is_worth_it = |column: &ColumnId| {
            definitions.get(column).is_none_or(|definition| is_cheap(definition) || *can_go_further)
        };
        // A predicate that stays may guard a later one. The key of a join must get to that join all the same.
        let is_guarded = is_behind_volatile
            || is_behind_test && predicate.is_volatile()
            || is_behind_test && predicate.expr.can_fail() && !(may_be_key(&predicate.expr) && *can_go_further);
        if !is_guarded && can_inline(&predicate, definitions) && predicate.reads_only(is_worth_it) {
            moved.push(predicate.inlining(definitions)?);
        } else {
            is_behind_test |= predicate.role != Role::IdleGuard;
            is_behind_volatile |= predicate.is_volatile();
            kept.push(predicate);
        }
    }
    Ok((moved, kept))
}

/// Whether `definitions` has all the columns of `predicate`, and they may be computed once more for it.
pub(super) fn can_inline(predicate: &Predicate, definitions: &HashMap<ColumnId, impl Borrow<Expr>>) -> bool {
    let may_repeat = |definition: &Expr| {
        let is_affordable = || predicate.expansions < MAX_EXPANSIONS && !is_costly(definition);
        is_free(definition) || predicate.role == Role::Test && (is_subquery_test(definition) || is_affordable())
    };
    predicate.rewrites < MAX_REWRITES
        && predicate.reads_only(|column| definitions.get(column).is_some_and(|to| may_repeat(to.borrow())))
}

/// The answer of an `IN` subquery for a NULL depends on the `NOT`s above it, so they must meet, whatever that costs.
fn is_subquery_test(expr: &Expr) -> bool {
    has_subquery(expr) && *expr.data_type() == DataType::Boolean
}

/// Whether `expr` is a few steps that each take a few instructions for a row.
fn is_cheap(expr: &Expr) -> bool {
    let is_slow = |call: &Application| match &call.body {
        Body::Kernel(kernel) => !kernel.is_infallible() && kernel.blockwise().is_none(),
        _ => false,
    };
    is_subquery_test(expr) || !has_subquery(expr) && !expr.any(&|part| part.as_application().is_some_and(is_slow))
}

/// Whether the projections and filters at the top of `plan` are over an operator that a predicate can pass.
fn can_be_passed(plan: &Plan) -> bool {
    let steps = successors(Some(plan), |plan| match plan.operator() {
        Operator::Project { input, .. } | Operator::Filter { input, .. } => Some(input),
        _ => None,
    });
    steps.take(MAX_LOOKAHEAD).any(|plan| {
        matches!(
            plan.operator(),
            Operator::Join(_)
                | Operator::Lateral(_)
                | Operator::Aggregate(_)
                | Operator::Window(_)
                | Operator::Sort(_)
                | Operator::Union(_)
                | Operator::Generate { .. }
        )
    })
}

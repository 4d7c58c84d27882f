//! What follows from an `OR` of conjunctions.
//!
//! ```text
//! (a.k = b.k AND a.x = 1 AND b.y = 2) OR (a.k = b.k AND a.x = 3 AND b.y = 4)
//! ```
//!
//! Every branch has `a.k = b.k`, so that comes out, and can be the key of a join. Every branch also asks something of the
//! table `a` alone, so `a` can test `x = 1 OR x = 3` before the join.

use foldhash::HashSet;
use selex_expr::{Builtin, ColumnId, Environment, Expr};
use selex_types::Result;

use super::predicate::{Predicate, Role};
use super::projections::may_be_key;
use crate::optimizer::expressions::{columns_of, connect, is_volatile};

/// `condition` as conjuncts: those that all its branches have, and then the `OR` of what is left.
pub(super) fn factor(condition: Expr, env: &Environment<'_>) -> Result<Vec<Expr>> {
    let Some(branches) = branches_of(&condition) else { return Ok(vec![condition]) };
    let mut common = branches[0].clone();
    for branch in &branches {
        // One that can fail does not pass the tests that may guard it, unless a join would have no key without it.
        let may_come_first = |shared: &Expr| branch[0] == *shared || !shared.can_fail() || may_be_key(shared);
        let own: HashSet<&Expr> = branch.iter().collect();
        common.retain(|shared| own.contains(shared) && may_come_first(shared));
    }
    if common.is_empty() {
        return Ok(vec![condition]);
    }
    let mut remainders = Vec::new();
    for mut branch in branches {
        branch.retain(|conjunct| !common.contains(conjunct));
        if branch.is_empty() {
            return Ok(common);
        }
        remainders.push(connect(Builtin::And, branch, env)?);
    }
    common.push(connect(Builtin::Or, remainders, env)?);
    Ok(common)
}

/// A predicate that follows from `predicate` and reads only columns that are `given`, if every branch has such a part.
pub(super) fn implied_for(
    predicate: &Predicate,
    is_given: impl Fn(&ColumnId) -> bool,
    env: &Environment<'_>,
) -> Result<Option<Predicate>> {
    let Some(branches) = branches_of(&predicate.expr) else { return Ok(None) };
    let mut parts = Vec::new();
    for mut branch in branches {
        branch.retain(|conjunct| !conjunct.can_fail() && columns_of(conjunct).iter().all(&is_given));
        if branch.is_empty() {
            return Ok(None);
        }
        parts.push(connect(Builtin::And, branch, env)?);
    }
    let mut seen = HashSet::default();
    parts.retain(|part| seen.insert(part.clone()));
    Ok(Some(Predicate::new(connect(Builtin::Or, parts, env)?, Role::Test)))
}

/// The conjuncts of each branch, if `condition` is a deterministic `OR`.
fn branches_of(condition: &Expr) -> Option<Vec<Vec<Expr>>> {
    if !condition.is_call_of(Builtin::Or) || is_volatile(condition) {
        return None;
    }
    Some(condition.operands(Builtin::Or).iter().map(Expr::conjuncts).collect())
}

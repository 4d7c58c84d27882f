//! Makes a key of each equality that has a side from each input of a join, so that rows are matched by hashing.
//!
//! ```text
//! Join where [a.id + 1 = b.id, a.x < b.x]   =>   Join on [a.id + 1 = b.id] where [a.x < b.x]
//! ```

use foldhash::HashSet;
use selex_expr::{Builtin, ColumnId, Environment, Expr};
use selex_types::Result;

use super::expressions::columns_of;
use super::transform::{bottom_up, column_ids};
use crate::logic::as_equality;
use crate::{JoinKey, Operator, Plan};

pub(super) fn find_join_keys(plan: &Plan, _: &Environment<'_>) -> Result<Plan> {
    bottom_up(plan, &mut |plan| {
        let Operator::Join(join) = plan.operator() else { return Ok(None) };
        let left = column_ids(&join.left);
        let right = column_ids(&join.right);
        let mut join = join.clone();
        for condition in std::mem::take(&mut join.conditions).iter().flat_map(Expr::conjuncts) {
            match as_key(&condition, &left, &right) {
                Some(key) => join.keys.push(key),
                None => join.conditions.push(condition),
            }
        }
        Ok(Some(Plan::new(Operator::Join(join), plan.output().to_vec())))
    })
}

fn as_key(condition: &Expr, left: &HashSet<ColumnId>, right: &HashSet<ColumnId>) -> Option<JoinKey> {
    let [first, second] = as_equality(condition)?;
    let is_from = |expr: &Expr, side: &HashSet<ColumnId>| {
        let columns = columns_of(expr);
        !columns.is_empty() && columns.iter().all(|column| side.contains(column))
    };
    let null_safe = condition.is_call_of(Builtin::NullSafeEqual);
    if is_from(first, left) && is_from(second, right) {
        Some(JoinKey { left: first.clone(), right: second.clone(), null_safe })
    } else if is_from(second, left) && is_from(first, right) {
        Some(JoinKey { left: second.clone(), right: first.clone(), null_safe })
    } else {
        None
    }
}

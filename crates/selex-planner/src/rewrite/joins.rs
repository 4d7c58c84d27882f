//! Gives each side of a join the conditions that it can test, and finds the keys to match rows by.

use selex_expr::{Builtin, Expr};
use selex_types::Result;

use super::conditions::{conjuncts, filtered, is_movable, place_conditions};
use crate::{Join, JoinKey, JoinKind, Operator, Plan, Side};

/// `plan`, which is `join`, under the conditions `above`.
pub(super) fn under(plan: &Plan, join: &Join, mut above: Vec<Expr>) -> Result<Plan> {
    let Join { left, right, kind, .. } = join;
    if *kind == JoinKind::Inner {
        return Ok(inner_joins(plan, above)?.select(plan.output().to_vec()));
    }
    let mut own: Vec<Expr> = join.conditions.iter().flat_map(conjuncts).collect();
    let (mut on_left, mut on_right) = (Vec::new(), Vec::new());
    if *kind != JoinKind::Full {
        on_left.extend(above.extract_if(.., |condition| !reads_any(condition, right) && !reads_mark(condition, *kind)));
        on_right.extend(own.extract_if(.., |condition| is_movable(condition) && !reads_any(condition, left)));
    }
    let (left, right) = (place_conditions(left, on_left)?, place_conditions(right, on_right)?);
    let join = with_keys(left, right, *kind, join.keys.clone(), own);
    Ok(filtered(Plan::new(Operator::Join(join), plan.output().to_vec()), above))
}

/// Joins the tables under a tree of inner joins in the order written, but for putting off those that nothing links yet.
fn inner_joins(plan: &Plan, above: Vec<Expr>) -> Result<Plan> {
    let (mut tables, mut conditions, mut keys) = (Vec::new(), above, Vec::new());
    let mut waiting = vec![plan];
    while let Some(plan) = waiting.pop() {
        match plan.operator() {
            // Keys that are given belong between these two sides, so such a join stays whole.
            Operator::Join(join)
                if join.kind == JoinKind::Inner
                    && keys.is_empty()
                    && (join.keys.is_empty() || tables.is_empty() && waiting.is_empty()) =>
            {
                conditions.splice(..0, join.conditions.iter().flat_map(conjuncts));
                keys.clone_from(&join.keys);
                waiting.extend([&join.right, &join.left]);
            }
            _ => tables.push(plan),
        }
    }
    let mut joined: Option<Plan> = None;
    while !tables.is_empty() {
        let is_linked = |table: &&Plan| {
            joined
                .as_ref()
                .is_none_or(|joined| conditions.iter().any(|condition| as_key(condition, joined, table).is_some()))
        };
        let table = tables.remove(tables.iter().position(is_linked).unwrap_or(0));
        let is_ready = |condition: &mut Expr| !tables.iter().any(|later| reads_any(condition, later));
        let mut ready: Vec<Expr> = conditions.extract_if(.., is_ready).collect();
        let is_own = |condition: &mut Expr| joined.as_ref().is_none_or(|joined| !reads_any(condition, joined));
        let own = ready.extract_if(.., is_own).collect();
        let table = place_conditions(table, own)?;
        joined = Some(match joined {
            None => table,
            Some(left) => {
                let output = [left.output(), table.output()].concat();
                Plan::new(
                    Operator::Join(with_keys(left, table, JoinKind::Inner, std::mem::take(&mut keys), ready)),
                    output,
                )
            }
        });
    }
    Ok(joined.expect("a join has tables"))
}

fn with_keys(left: Plan, right: Plan, kind: JoinKind, mut keys: Vec<JoinKey>, mut conditions: Vec<Expr>) -> Join {
    conditions.retain(|condition| as_key(condition, &left, &right).map(|key| keys.push(key)).is_none());
    Join { left, right, kind, keys, conditions, build: Side::Right }
}

/// `condition` as a key, if it is an equality with a side from each plan.
fn as_key(condition: &Expr, left: &Plan, right: &Plan) -> Option<JoinKey> {
    let call = condition.as_application().filter(|_| is_movable(condition))?;
    let null_safe = match call.function.properties.builtin? {
        Builtin::Equal => false,
        Builtin::NullSafeEqual => true,
        _ => return None,
    };
    let [a, b] = &call.args[..] else { return None };
    let is_from = |expr, own, other| reads_any(expr, own) && !reads_any(expr, other);
    let (a, b) = [(a, b), (b, a)].into_iter().find(|(a, b)| is_from(a, left, right) && is_from(b, right, left))?;
    Some(JoinKey { left: a.clone(), right: b.clone(), null_safe })
}

fn reads_any(expr: &Expr, plan: &Plan) -> bool {
    expr.any(&|part| part.as_column().is_some_and(|id| plan.output().iter().any(|column| column.id == id)))
}

fn reads_mark(expr: &Expr, kind: JoinKind) -> bool {
    expr.any(&|part| part.as_column().is_some_and(|id| kind == JoinKind::Mark(id)))
}

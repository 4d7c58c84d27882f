//! Moves conditions down to the joins that can use them, and finds the keys to match rows by.

use foldhash::HashMap;
use selex_expr::{ColumnId, Expr, Volatility};
use selex_types::{Result, with_stack};

use crate::{Join, JoinKey, JoinKind, Operator, Plan};

pub(super) fn improve(plan: &Plan) -> Result<Plan> {
    let has_join = plan.any(&|plan| matches!(plan.operator(), Operator::Join(_)));
    if has_join { place_conditions(plan, Vec::new()) } else { Ok(plan.clone()) }
}

/// `plan` under `conditions`, which are tested in order, each as early as it can be.
fn place_conditions(plan: &Plan, conditions: Vec<Expr>) -> Result<Plan> {
    let below = |input: &Plan, conditions| with_stack(|| place_conditions(input, conditions));
    match plan.operator() {
        Operator::Filter { input, condition } if is_movable(condition) => {
            below(input, [condition.conjuncts(), conditions].concat())
        }
        Operator::Project { input, exprs, lists_errors: false } if exprs.iter().all(is_movable) => {
            let definitions: HashMap<ColumnId, &Expr> =
                plan.output().iter().map(|column| column.id).zip(exprs).collect();
            let definition = |part: &Expr| part.as_column().and_then(|id| definitions.get(&id).copied());
            let is_computed = |part: &Expr| definition(part).is_some_and(|expr| expr.as_column().is_none());
            let (kept, moved): (Vec<_>, Vec<_>) =
                conditions.into_iter().partition(|condition| condition.any(&is_computed));
            let moved = moved.iter().map(|condition| condition.replace(&mut |part| Ok(definition(part).cloned())));
            Ok(filtered(
                below(input, moved.collect::<Result<_>>()?)?.project(exprs.clone(), plan.output().to_vec()),
                kept,
            ))
        }
        Operator::Join(join) if join.kind == JoinKind::Inner => {
            Ok(inner_joins(plan, conditions)?.select(plan.output().to_vec()))
        }
        Operator::Join(join) => {
            let Join { left, right, kind, .. } = join;
            let mut own: Vec<Expr> = join.conditions.iter().flat_map(Expr::conjuncts).collect();
            let mut above = conditions;
            let (mut on_left, mut on_right) = (Vec::new(), Vec::new());
            if *kind != JoinKind::Full {
                on_left.extend(
                    above.extract_if(.., |condition| !reads_any(condition, right) && !reads_mark(condition, *kind)),
                );
                on_right.extend(own.extract_if(.., |condition| is_movable(condition) && !reads_any(condition, left)));
            }
            let join = with_keys(below(left, on_left)?, below(right, on_right)?, *kind, join.keys.clone(), own);
            Ok(filtered(Plan::new(Operator::Join(join), plan.output().to_vec()), above))
        }
        _ => Ok(filtered(plan.map_inputs(&mut |input| below(input, Vec::new()))?, conditions)),
    }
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
                conditions.splice(..0, join.conditions.iter().flat_map(Expr::conjuncts));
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
        let table = with_stack(|| place_conditions(table, own))?;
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
    Join { left, right, kind, keys, conditions }
}

/// `condition` as a key, if it is an equality with a side from each plan.
fn as_key(condition: &Expr, left: &Plan, right: &Plan) -> Option<JoinKey> {
    let call = condition.as_application().filter(|_| is_movable(condition))?;
    let ("=" | "<=>" | "equal_null", [a, b]) = (&*call.name, &call.args[..]) else { return None };
    let is_from = |expr, own, other| reads_any(expr, own) && !reads_any(expr, other);
    let (a, b) = [(a, b), (b, a)].into_iter().find(|(a, b)| is_from(a, left, right) && is_from(b, right, left))?;
    Some(JoinKey { left: a.clone(), right: b.clone(), null_safe: call.name != "=" })
}

fn filtered(plan: Plan, conditions: Vec<Expr>) -> Plan {
    conditions.into_iter().fold(plan, Plan::filter)
}

fn is_movable(expr: &Expr) -> bool {
    expr.volatility() != Volatility::Volatile
}

fn reads_any(expr: &Expr, plan: &Plan) -> bool {
    expr.any(&|part| part.as_column().is_some_and(|id| plan.output().iter().any(|column| column.id == id)))
}

fn reads_mark(expr: &Expr, kind: JoinKind) -> bool {
    expr.any(&|part| part.as_column().is_some_and(|id| kind == JoinKind::Mark(id)))
}

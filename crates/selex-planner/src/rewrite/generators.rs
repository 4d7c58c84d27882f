//! A generator repeats every column that passes through it, so the fields of structs are picked before it runs.

use foldhash::{HashMap, HashSet};
use selex_expr::{ColumnId, Expr};
use selex_types::{Field, Result};

use crate::{Attribute, Operator, Plan};

/// If `input` is a generator and `exprs` read fields that pass through it: the same, with those fields as columns.
pub(super) fn pick_fields_first(input: &Plan, exprs: &[Expr]) -> Result<Option<(Plan, Vec<Expr>)>> {
    let Operator::Generate { input: below, rows, generated, outer } = input.operator() else { return Ok(None) };
    let passing: HashSet<ColumnId> = below.output().iter().map(|column| column.id).collect();
    let (mut picks, mut columns, mut known) = (Vec::new(), Vec::new(), HashMap::<Expr, Expr>::default());
    let mut pick = |expr: &Expr| {
        let (root, _) = expr.field_path();
        let is_passing_field = expr.as_column().is_none() && root.as_column().is_some_and(|id| passing.contains(&id));
        let add = || {
            picks.push(expr.clone());
            columns.push_mut(Attribute::fresh(Field::new("field", expr.data_type().clone(), true))).expr()
        };
        Ok(is_passing_field.then(|| known.entry(expr.clone()).or_insert_with(add).clone().nullable(expr.is_nullable())))
    };
    let exprs = exprs.iter().map(|expr| expr.replace(&mut pick)).collect::<Result<_>>()?;
    if picks.is_empty() {
        return Ok(None);
    }
    let all = below.output().iter().map(Attribute::expr).chain(picks).collect();
    let below = below.clone().project(all, [below.output(), &columns].concat());
    let generate = Operator::Generate { input: below, rows: rows.clone(), generated: generated.clone(), outer: *outer };
    Ok(Some((Plan::new(generate, [input.output(), &columns].concat()), exprs)))
}

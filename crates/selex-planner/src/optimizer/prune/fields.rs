//! Keeps the unread fields of structs from being computed, or carried through operators that copy whole columns.

use foldhash::{HashMap, HashSet};
use selex_expr::{Builtin, ColumnId, Expr, RequiredFields};
use selex_types::{DataType, Field, Result};

use crate::optimizer::transform::{column_ids, union_sources};
use crate::walk::inline;
use crate::{Attribute, Operator, Plan};

/// `expr` for a reader of only these `fields` of its result. The others may be NULL.
pub(super) fn computing_only(expr: &Expr, fields: &RequiredFields) -> Expr {
    let RequiredFields::Only(read) = fields else { return expr.clone() };
    if !expr.is_call_of(Builtin::Struct) && !expr.is_call_of(Builtin::NamedStruct) {
        return expr.for_fields(fields).unwrap_or_else(|| expr.clone());
    }
    let narrowed = |(position, value): (usize, &Expr)| match read.get(&position) {
        Some(inner) => computing_only(value, inner),
        None => Expr::null(value.data_type().clone()),
    };
    expr.with_children(expr.children().iter().enumerate().map(narrowed).collect())
}

/// If `plan` reads fields of structs that its input copies: the same, with those fields picked below that input.
pub(super) fn pick_fields_first(plan: &Plan) -> Result<Option<Plan>> {
    let input = match plan.operator() {
        Operator::Project { input, lists_errors: false, .. } | Operator::Filter { input, .. } => input,
        Operator::Aggregate(aggregate) => &aggregate.input,
        _ => return Ok(None),
    };
    let is_struct = |column: &Attribute| matches!(column.field.data_type, DataType::Struct(_));
    if !copies_columns(input) || !input.output().iter().any(is_struct) {
        return Ok(None);
    }

    let mut reader = plan.operator().clone();
    let with_fields = match input.operator() {
        Operator::Union(_) => pick_in_union(&mut reader, input)?,
        _ => pick_in_inputs(&mut reader, input)?,
    };
    if with_fields.output().len() == input.output().len() {
        return Ok(None);
    }
    *reader.inputs_mut()[0] = with_fields;
    Ok(Some(Plan::new(reader, plan.output().to_vec())))
}

/// `copier`, also giving the fields that `reader` reads of the columns that pass through it.
fn pick_in_inputs(reader: &mut Operator, copier: &Plan) -> Result<Plan> {
    let mut operator = copier.operator().clone();
    let passed = column_ids(copier);
    let mut added = Vec::new();
    for input in operator.inputs_mut() {
        let (picks, columns) = replace_fields(reader.exprs_mut(), &(&column_ids(input) & &passed))?;
        *input = input.clone().extend(picks, &columns);
        added.extend(columns);
    }
    // The calls of a window stay its last outputs.
    Ok(Plan::new(operator, [&added, copier.output()].concat()))
}

/// The same for a union, in whose inputs the columns go by position.
fn pick_in_union(reader: &mut Operator, union: &Plan) -> Result<Plan> {
    let (picks, columns) = replace_fields(reader.exprs_mut(), &column_ids(union))?;
    let mut inputs = Vec::new();
    for input in union.operator().inputs() {
        let sources = union_sources(union, input);
        let picks = picks.iter().map(|pick| inline(pick, &sources)).collect::<Result<_>>()?;
        let own: Vec<Attribute> = columns.iter().map(|column| Attribute::fresh(column.field.clone())).collect();
        inputs.push(input.clone().extend(picks, &own));
    }
    Ok(Plan::new(Operator::Union(inputs), [union.output(), &columns].concat()))
}

/// Puts a new column in place of each field that `exprs` read of the `given` columns. Returns those fields and their columns.
fn replace_fields(exprs: Vec<&mut Expr>, given: &HashSet<ColumnId>) -> Result<(Vec<Expr>, Vec<Attribute>)> {
    let mut picks = Vec::new();
    let mut columns = Vec::new();
    let mut known = HashMap::<Expr, Expr>::default();
    for expr in exprs {
        *expr = expr.replace(&mut |part| {
            let (base, path) = part.field_path();
            if path.is_empty() || !base.as_column().is_some_and(|id| given.contains(&id)) {
                return Ok(None);
            }
            if !known.contains_key(part) {
                let column = Attribute::fresh(Field::new("field", part.data_type().clone(), true));
                known.insert(part.clone(), column.expr());
                picks.push(part.clone());
                columns.push(column);
            }
            Ok(Some(known[part].clone().nullable(part.is_nullable())))
        })?;
    }
    Ok((picks, columns))
}

/// Whether `plan` repeats, reorders or converts the columns that pass through it, or filters an operator that does.
fn copies_columns(plan: &Plan) -> bool {
    let copies = |plan: &Plan| {
        matches!(
            plan.operator(),
            Operator::Generate { .. }
                | Operator::Join(_)
                | Operator::Sort(_)
                | Operator::Window(_)
                | Operator::Union(_)
        )
    };
    match plan.operator() {
        Operator::Filter { input, .. } | Operator::Limit { input, .. } => copies(input),
        _ => copies(plan),
    }
}

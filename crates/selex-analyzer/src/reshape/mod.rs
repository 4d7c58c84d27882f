//! Steps that change how columns are nested. They work on types and positions, so any name is safe in them.

mod conform;
mod flatten;
mod nest;
mod update;

use std::sync::Arc;

use selex_expr::{Builtin, Environment, Expr};
use selex_planner::{Attribute, Plan};
use selex_types::{DataType, Field, Result, quote_if_needed};
pub use update::{Change, dropping_field, setting_field};

use crate::{Relation, ScopeColumn};

/// A column, or a field of a struct, and what computes it.
#[derive(Clone)]
struct Part {
    field: Field,
    value: Expr,
}

impl Part {
    fn new(name: impl Into<Arc<str>>, value: Expr) -> Part {
        Part { field: Field::new(name, value.data_type().clone(), value.is_nullable()), value }
    }

    fn columns_of(relation: &Relation) -> Vec<Part> {
        let part =
            |column: &ScopeColumn| Part { field: column.attribute.field.clone(), value: column.attribute.expr() };
        relation.scope.columns.iter().map(part).collect()
    }

    /// The fields of `value`, as they are where it is not NULL. Anything but a struct has none.
    fn fields_of(value: &Expr) -> Vec<Part> {
        let DataType::Struct(fields) = value.data_type() else { return Vec::new() };
        let part = |(at, field): (usize, &Field)| Part {
            field: field.clone(),
            value: value.field(at).nullable(field.nullable),
        };
        fields.iter().enumerate().map(part).collect()
    }

    /// This part, with its name and metadata, computed by `value`.
    fn with_value(&self, value: Expr) -> Part {
        Part {
            field: Field { nullable: value.is_nullable(), ..self.field.with_type(value.data_type().clone()) },
            value,
        }
    }
}

/// `parts` as the columns of `plan`, which has those of `input`. A column that has not changed keeps its identity.
fn project(input: &Relation, plan: Plan, parts: Vec<Part>) -> Relation {
    let mut columns = Vec::new();
    let mut exprs = Vec::new();
    for Part { field, value } in parts {
        columns.push(match value.as_column().and_then(|id| input.scope.with_id(id)) {
            Some(own) if own.attribute.field == field => own.clone(),
            _ => ScopeColumn::unqualified(Attribute::fresh(field)),
        });
        exprs.push(value);
    }
    let scope = input.scope.followed_by(columns);
    Relation { plan: plan.project(exprs, scope.attributes()), scope: Arc::new(scope) }
}

/// A struct of `parts`. If it replaces an `original`, it is NULL where that is.
fn structure(env: &Environment<'_>, original: Option<&Expr>, parts: Vec<Part>) -> Result<Expr> {
    let (fields, values): (Vec<Field>, Vec<Expr>) = parts.into_iter().map(|part| (part.field, part.value)).unzip();
    let built = match original {
        Some(original) if original.is_nullable() => {
            env.call(Builtin::StructLike, [vec![original.clone()], values].concat())?
        }
        _ => env.call(Builtin::Struct, values)?,
    };
    Ok(built.relabel(DataType::structure(fields)))
}

/// `array` with `change` applied to each element.
fn map_elements(env: &Environment<'_>, array: &Expr, change: impl FnOnce(Expr) -> Result<Expr>) -> Result<Expr> {
    let DataType::Array(of) = array.data_type() else { return change(array.clone()) };
    let element = Expr::variable(of.element.clone(), of.contains_null);
    let body = change(element.clone())?;
    if body == element {
        Ok(array.clone())
    } else {
        env.call(Builtin::Transform, vec![array.clone(), Expr::lambda(&[element], body)])
    }
}

/// A path as the user would write it.
fn dotted(path: &[impl AsRef<str>]) -> String {
    path.iter().map(|name| quote_if_needed(name.as_ref())).collect::<Vec<_>>().join(".")
}

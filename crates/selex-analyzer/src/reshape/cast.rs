//! Casting columns and fields in place.

use selex_expr::kernel::columns;
use selex_expr::param::ANY;
use selex_expr::{Builtin, CallSite, Environment, Expr, Function};
use selex_types::{DataType, Field, Result, quote_if_needed, with_stack};

use super::{Change, Part, list_errors, map_elements, structure};
use crate::{Analyzer, Relation};

impl Analyzer<'_> {
    /// `input` with the column or field at each path cast to its type.
    ///
    /// With `errors`, a cell that fails is NULL, and a last column of that name lists it.
    pub fn cast_columns(
        &self,
        input: &Relation,
        casts: Vec<(String, DataType)>,
        errors: Option<&str>,
    ) -> Result<Relation> {
        let mut changes = Vec::with_capacity(casts.len());
        for (path, to) in casts {
            let change = if errors.is_some() { Change::CastEachCell(to) } else { Change::Cast(to) };
            changes.push((self.split_path(input, &path)?, change));
        }
        match errors {
            Some(name) => list_errors(&self.env, input, self.updated_columns(input, &changes)?, name),
            None => self.update(input, &changes),
        }
    }
}

/// `value`, which is at `path`, cast to `to`. A field, an element or a map's value that fails is NULL by itself.
pub(super) fn cast_each_cell(env: &Environment<'_>, value: Expr, to: &DataType, path: &str) -> Result<Expr> {
    if value.data_type() == to {
        return Ok(value);
    }
    with_stack(|| match (value.data_type(), to) {
        (DataType::Array(_), DataType::Array(to)) => {
            map_elements(env, &value, |element| cast_each_cell(env, element, &to.element, path))
        }
        (DataType::Struct(from), DataType::Struct(to)) if from.len() == to.len() => {
            let mut parts = Vec::with_capacity(to.len());
            for (part, field) in Part::fields_of(&value).into_iter().zip(to.iter()) {
                let path = format!("{path}.{}", quote_if_needed(&part.field.name));
                let value = cast_each_cell(env, part.value, &field.data_type, &path)?;
                let field = Field { nullable: true, ..field.with_type(value.data_type().clone()) };
                parts.push(Part { field, value });
            }
            structure(env, Some(&value), parts)
        }
        (DataType::Map(from), DataType::Map(to)) => {
            // A key cannot be NULL, so one that fails takes its map with it.
            let with_keys = DataType::map(to.key.clone(), from.value.clone(), true);
            let map = contained(env, env.cast(value.clone(), &with_keys)?, path)?;
            let entry = [Expr::variable(to.key.clone(), false), Expr::variable(from.value.clone(), true)];
            let body = cast_each_cell(env, entry[1].clone(), &to.value, path)?;
            env.call(Builtin::TransformValues, vec![map, Expr::lambda(&entry, body)])
        }
        _ => contained(env, env.cast(value.clone(), to)?, path),
    })
}

/// `value`, or NULL where it fails. The column of errors lists those failures under `path`.
fn contained(env: &Environment<'_>, value: Expr, path: &str) -> Result<Expr> {
    let path = path.to_owned();
    let mut function = Function::new("contain", "A value, or NULL and a listed error where it fails.");
    function.generic([("value", ANY)], move |b| {
        let path = path.clone();
        Ok(b.apply(b.arg_type(0), columns(move |call| call.contain(0, &path))).lazy().nullable(true))
    });
    Ok(env.bind(&function, &function.name, vec![value], CallSite::default())?.expr)
}

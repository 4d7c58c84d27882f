//! Changing one field inside a struct, and keeping everything around it.

use std::sync::Arc;

use selex_expr::param::ANY;
use selex_expr::{Binder, Expr, Function};
use selex_parser::ast::{self, ExprKind};
use selex_types::condition::{DATATYPE_MISMATCH, INVALID_EXTRACT_BASE_FIELD_TYPE};
use selex_types::{DataType, Result, bail, same_name, with_stack};

use super::cast::cast_each_cell;
use super::{Part, dotted, map_elements, project, structure};
use crate::expressions::context::{FieldScope, LambdaScope, Names};
use crate::expressions::extracted::Extracted;
use crate::expressions::{Resolver, field_position};
use crate::{Analyzer, Relation};

/// What becomes of a column or a field.
pub enum Change {
    /// It gets the value of an expression, or of a lambda that is given its present value.
    Set(ast::Expr),
    /// The same, but a field that is missing is an error, and is not added.
    Replace(ast::Expr),
    Cast(DataType),
    /// It is cast, and each part of it that fails is NULL. A column of errors must list those.
    CastEachCell(DataType),
}

impl Analyzer<'_> {
    /// `input` with each change made at its path, which goes through structs and arrays.
    pub fn update(&self, input: &Relation, changes: &[(Vec<String>, Change)]) -> Result<Relation> {
        Ok(project(input, input.plan.clone(), self.updated_columns(input, changes)?))
    }

    pub(super) fn updated_columns(&self, input: &Relation, changes: &[(Vec<String>, Change)]) -> Result<Vec<Part>> {
        let case_sensitive = self.settings().case_sensitive;
        let extracted = Extracted::default();
        let resolver = Resolver::new(self, &input.scope, &extracted);
        let mut columns = Part::columns_of(input);
        for (path, change) in changes {
            match (input.scope.find(path, case_sensitive)?, change) {
                (Some((root, used)), _) => {
                    let is_root = |&at: &usize| input.scope.columns[at].attribute.id == root.attribute.id;
                    for at in input.scope.positions(root.name(), true).filter(is_root) {
                        let mut update = Update { resolver, path, change, surroundings: FieldScope::default() };
                        columns[at] = columns[at].with_value(update.apply(columns[at].value.clone(), used)?);
                    }
                }
                (None, Change::Set(value)) if path.len() == 1 => {
                    columns.push(Part::new(&*path[0], resolver.value(value)?))
                }
                (None, _) => return Err(input.scope.unknown_column(path, case_sensitive)),
            }
        }
        resolver.refuse_extracted("a nested field")?;
        Ok(columns)
    }
}

/// `value`, which is at the first `depth` names of `path`, with `source` in place of what is at the whole path.
///
/// `siblings` are the fields beside `value`, if it is a field.
pub(crate) fn replace_field(
    resolver: Resolver<'_>,
    value: Expr,
    path: &[String],
    depth: usize,
    source: &ast::Expr,
    siblings: Vec<(Arc<str>, Expr)>,
) -> Result<Expr> {
    let surroundings = FieldScope { siblings, ..FieldScope::default() };
    Update { resolver, path, change: &Change::Replace(source.clone()), surroundings }.apply(value, depth)
}

/// One change on its way down its path.
struct Update<'a> {
    resolver: Resolver<'a>,
    path: &'a [String],
    change: &'a Change,
    /// What has been passed on the way, which the new value may read.
    surroundings: FieldScope,
}

impl Update<'_> {
    /// `value`, which is at the first `depth` names of the path, with the change made inside it.
    fn apply(&mut self, value: Expr, depth: usize) -> Result<Expr> {
        let env = self.resolver.env;
        let Some(name) = self.path.get(depth) else {
            return match self.change {
                Change::Cast(to) => env.cast(value, &to.without_lengths()),
                Change::CastEachCell(to) => cast_each_cell(env, value, &to.without_lengths(), &dotted(self.path)),
                Change::Set(source) | Change::Replace(source) => self.field_resolver().apply_lambda(source, value),
            };
        };
        with_stack(|| match value.data_type() {
            DataType::Array(_) => map_elements(env, &value, |element| {
                self.surroundings.elements.push((value.clone(), element.clone()));
                self.apply(element, depth)
            }),
            DataType::Struct(fields) => {
                let mut parts = Part::fields_of(&value);
                let is_last = depth + 1 == self.path.len();
                if is_last {
                    self.surroundings.siblings =
                        parts.iter().map(|part| (part.field.name.clone(), part.value.clone())).collect();
                }
                let is_new = is_last && fields.positions(name, env.settings.case_sensitive).next().is_none();
                match self.change {
                    Change::Set(source) if is_new && !matches!(*source.kind, ExprKind::Lambda { .. }) => {
                        parts.push(Part::new(&**name, self.field_resolver().value(source)?));
                    }
                    _ => {
                        let at = field_position(fields, name, &env.settings)?;
                        parts[at] = parts[at].with_value(self.apply(parts[at].value.clone(), depth + 1)?);
                    }
                }
                structure(env, Some(&value), parts)
            }
            other => bail!(
                INVALID_EXTRACT_BASE_FIELD_TYPE,
                "{} is {other}, so it has no field `{name}`. A path goes through structs and arrays.",
                dotted(&self.path[..depth])
            ),
        })
    }

    /// The resolver for the field's new value. Inside an array that is the body of a lambda, which can hold no subquery.
    fn field_resolver(&self) -> Resolver<'_> {
        let is_in_array = !self.surroundings.elements.is_empty();
        let no_parameters = is_in_array.then_some(&LambdaScope { names: &[], variables: &[], outer: None });
        let lambda = self.resolver.names.lambda.or(no_parameters);
        self.resolver.with_names(Names { field: Some(&self.surroundings), lambda, ..self.resolver.names })
    }
}

/// Spark's `withField`: a function of a struct and a value, which it sets at `path`.
pub fn setting_field(path: Vec<String>) -> Function {
    let mut function = Function::new("update_fields", "A struct with one field added or replaced.");
    function.generic([("struct", ANY), ("value", ANY)], move |b| {
        b.spell_with(|args| spell(args[0], &path, &format!("WithField({})", args[1])));
        edit_fields(b, b.args[0].clone(), &path, &|parts, name| {
            let new = Part::new(name, b.args[1].clone());
            let mut is_replaced = false;
            for part in parts.iter_mut().filter(|part| same_name(&part.field.name, name, b.settings().case_sensitive)) {
                *part = new.clone();
                is_replaced = true;
            }
            if !is_replaced {
                parts.push(new);
            }
        })
    });
    function
}

/// Spark's `dropFields`, for one `path`: a function of a struct.
pub fn dropping_field(path: Vec<String>) -> Function {
    let mut function = Function::new("update_fields", "A struct without one field.");
    function.generic([("struct", ANY)], move |b| {
        b.spell_with(|args| spell(args[0], &path, "dropfield()"));
        edit_fields(b, b.args[0].clone(), &path, &|parts, name| {
            parts.retain(|part| !same_name(&part.field.name, name, b.settings().case_sensitive));
        })
    });
    function
}

/// `value`, after `edit` was given the fields of the struct that has the last name of `path`, and that name.
fn edit_fields(b: &Binder<'_>, value: Expr, path: &[String], edit: &dyn Fn(&mut Vec<Part>, &str)) -> Result<Expr> {
    let DataType::Struct(fields) = value.data_type() else {
        let found = value.data_type();
        bail!(
            DATATYPE_MISMATCH::UNEXPECTED_INPUT_TYPE,
            "Only a struct has fields to set or drop, and this is {found}."
        );
    };
    let mut parts = Part::fields_of(&value);
    if let [name] = path {
        edit(&mut parts, name);
    } else {
        let at = field_position(fields, &path[0], b.settings())?;
        parts[at] = Part::new(&*path[0], with_stack(|| edit_fields(b, value.field(at), &path[1..], edit))?);
    }
    if parts.is_empty() {
        bail!(DATATYPE_MISMATCH::CANNOT_DROP_ALL_FIELDS, "A struct must keep a field. Drop the struct itself instead.");
    }
    structure(b.env, Some(&value), parts)
}

/// The name that Spark generates for `operation` at `path` in the struct called `base`.
fn spell(base: &str, path: &[String], operation: &str) -> String {
    let inner = match path {
        [name, rest @ ..] if !rest.is_empty() => {
            format!("WithField({})", with_stack(|| spell(&format!("{base}.{name}"), rest, operation)))
        }
        _ => operation.to_owned(),
    };
    format!("update_fields({base}, {inner})")
}

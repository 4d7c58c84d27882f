//! Changing one field inside a struct, and keeping everything around it.

use selex_expr::param::ANY;
use selex_expr::{Binder, Expr, Function};
use selex_parser::ast::{self, ExprKind};
use selex_types::condition::{DATATYPE_MISMATCH, INVALID_EXTRACT_BASE_FIELD_TYPE};
use selex_types::{DataType, Result, bail, same_name, with_stack};

use super::{Part, dotted, map_elements, project, structure};
use crate::expressions::names::find_column;
use crate::expressions::{Resolver, field_position};
use crate::{Analyzer, Relation};

/// What becomes of a column or a field.
pub enum Change {
    /// It gets the value of an expression, or of a lambda that is given its present value.
    Set(ast::Expr),
    Cast(DataType),
}

impl Analyzer<'_> {
    /// `input` with each change made at its path, which goes through structs and arrays.
    pub fn update(&self, input: &Relation, changes: &[(Vec<String>, Change)]) -> Result<Relation> {
        let mut columns = Part::columns_of(input);
        for (path, change) in changes {
            let mut resolver = Resolver::new(self, &input.scope);
            match (find_column(&input.scope, path, self.settings().case_sensitive)?, change) {
                (Some((root, used)), _) => {
                    let is_root = |&at: &usize| input.scope.columns[at].attribute.id == root.attribute.id;
                    for at in input.scope.positions(root.name(), true).filter(is_root) {
                        let value =
                            Update { resolver: &mut resolver, path, change }.apply(columns[at].value.clone(), used)?;
                        columns[at] = columns[at].with_value(value);
                    }
                }
                (None, Change::Set(value)) if path.len() == 1 => {
                    columns.push(Part::new(&*path[0], resolver.value(value)?))
                }
                (None, _) => return Err(resolver.unknown_column(path)),
            }
            resolver.refuse_extracted("a nested field")?;
        }
        Ok(project(input, input.plan.clone(), columns))
    }
}

struct Update<'a, 'r> {
    resolver: &'a mut Resolver<'r>,
    path: &'a [String],
    change: &'a Change,
}

impl Update<'_, '_> {
    /// `value`, which is at the first `depth` names of the path, with the change made inside it.
    fn apply(&mut self, value: Expr, depth: usize) -> Result<Expr> {
        let env = &self.resolver.analyzer.env;
        with_stack(|| match (value.data_type(), self.path.get(depth), self.change) {
            (_, None, Change::Cast(to)) => env.cast(value.clone(), &to.without_lengths()),
            (_, None, Change::Set(source)) => self.resolver.applied_to(source, value.clone()),
            (DataType::Array(_), Some(_), _) => map_elements(env, &value, |element| {
                self.resolver.elements.push((value.clone(), element.clone()));
                self.apply(element, depth)
            }),
            (DataType::Struct(fields), Some(name), change) => {
                let mut parts = Part::fields_of(&value);
                let is_last = depth + 1 == self.path.len();
                if is_last {
                    self.resolver
                        .siblings
                        .extend(parts.iter().map(|part| (part.field.name.clone(), part.value.clone())));
                }
                let is_new = is_last && fields.positions(name, env.settings.case_sensitive).next().is_none();
                match change {
                    Change::Set(source) if is_new && !matches!(*source.kind, ExprKind::Lambda { .. }) => {
                        parts.push(Part::new(&**name, self.resolver.value(source)?));
                    }
                    _ => {
                        let at = field_position(fields, name, &env.settings)?;
                        parts[at] = parts[at].with_value(self.apply(parts[at].value.clone(), depth + 1)?);
                    }
                }
                structure(env, Some(&value), parts)
            }
            (other, Some(name), _) => bail!(
                INVALID_EXTRACT_BASE_FIELD_TYPE,
                "{} is {other}, so it has no field `{name}`. A path goes through structs and arrays.",
                dotted(&self.path[..depth])
            ),
        })
    }
}

/// Spark's `withField`: a function of a struct and a value, which it sets at `path`.
pub fn setting_field(path: Vec<String>) -> Function {
    let mut function = Function::new("update_fields", "A struct with one field added or replaced.");
    function.generic([("struct", ANY), ("value", ANY)], move |b| {
        b.spell_with(|args| spell(args[0], &path, &format!("WithField({})", args[1])));
        edit_fields(b, b.args[0].clone(), &path, &|parts, name| {
            let (new, mut is_replaced) = (Part::new(name, b.args[1].clone()), false);
            for part in parts.iter_mut().filter(|part| same_name(&part.field.name, name, b.settings().case_sensitive)) {
                (*part, is_replaced) = (new.clone(), true);
            }
            parts.extend((!is_replaced).then_some(new));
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

fn spell(base: &str, path: &[String], operation: &str) -> String {
    let inner = match path {
        [name, rest @ ..] if !rest.is_empty() => {
            format!("WithField({})", with_stack(|| spell(&format!("{base}.{name}"), rest, operation)))
        }
        _ => operation.to_owned(),
    };
    format!("update_fields({base}, {inner})")
}

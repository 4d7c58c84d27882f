//! Casts of arrays, maps and structs. Each part is cast as one flat column, and fields pair up by position.

use selex_expr::prelude::*;
use selex_expr::{Kind, Volatility};
use selex_types::condition::NOT_NULL_ASSERT_VIOLATION;

use super::Caster;

const NULL_INSIDE: Fault =
    Fault::new(NOT_NULL_ASSERT_VIOLATION, "{0} holds a NULL where {type} forbids one. Replace it with `coalesce`.");

impl Caster<'_, '_> {
    pub(super) fn nested(&mut self, value: Expr, to: &DataType) -> Result<Expr> {
        let result = to.without_lengths();
        let cast = match (&value.data_type().clone(), to) {
            (DataType::Array(from), DataType::Array(to)) => {
                let elements = self.part(variable(&from.element, from.contains_null), &to.element, to.contains_null)?;
                self.lists(&value, vec![elements], &result)
            }
            (DataType::Map(from), DataType::Map(to)) => {
                let keys = self.part(variable(&from.key, false), &to.key, false)?;
                let values = variable(&from.value, from.value_contains_null);
                let values = self.part(values, &to.value, to.value_contains_null)?;
                self.lists(&value, vec![keys, values], &result)
            }
            (DataType::Struct(from), DataType::Struct(to)) => {
                let field = |(at, to): (usize, &Field)| {
                    self.part(value.field(at).nullable(from[at].nullable), &to.data_type, to.nullable)
                };
                let fields = to.iter().enumerate().map(field).collect::<Result<_>>()?;
                self.structs(&value, fields, &result)
            }
            (from, _) => return Err(Error::internal(format_args!("no cast from {from} to {to}"))),
        };
        let Some(cast) = cast else { return Ok(value.relabel(result)) };
        // The lambdas inside hide that a constant stays one.
        let is_constant = value.is_foldable() && cast.volatility() == Volatility::Immutable;
        if is_constant && let Ok(constant) = self.b.env.evaluate_constant(&cast) {
            return Ok(cast.folded(constant));
        }
        Ok(cast)
    }

    /// The cast of `source`, which stands for a field or for the elements, to a type that may not allow NULL.
    fn part(&mut self, source: Expr, to: &DataType, allows_null: bool) -> Result<Part> {
        let cast = self.convert(source.clone(), to)?;
        let mut unlabeled = &cast;
        while let Kind::Relabel(inner) = unlabeled.kind() {
            unlabeled = inner;
        }
        let is_same = unlabeled.address() == source.address();
        let is_checked = !allows_null && (source.is_nullable() || !is_same);
        Ok(Part { is_free: is_same && !is_checked, source, cast, is_checked })
    }

    /// The cast of arrays, with one part, or of maps, with two. It is `None` if the values stay as they are.
    fn lists(&self, lists: &Expr, parts: Vec<Part>, to: &DataType) -> Option<Expr> {
        let checks = checks(&parts)?;
        let kernel = columns(move |call| {
            let lists = call.lists(0)?;
            let sources = if checks.len() == 1 { vec![&lists.elements] } else { vec![lists.keys(), lists.values()] };
            let mut parts = Vec::with_capacity(2);
            for (at, (source, &is_checked)) in sources.into_iter().zip(&checks).enumerate() {
                let part = call.lambda_on_elements(at + 1, &lists, std::slice::from_ref(source))?;
                if let Some(nulls) = part.logical_nulls().filter(|nulls| is_checked && nulls.null_count() > 0) {
                    for row in 0..call.rows {
                        if lists.range(row).any(|at| nulls.is_null(at)) {
                            call.fail(row, &NULL_INSIDE);
                        }
                    }
                }
                parts.push(part);
            }
            let elements = match parts.len() {
                1 => parts.remove(0),
                _ => layout::structure(parts, None, lists.elements.len()),
            };
            Ok(lists.with_elements(elements))
        });
        let lambdas = parts.into_iter().map(|part| Expr::lambda(&[part.source], part.cast));
        Some(self.assemble(lists, lambdas, to, kernel))
    }

    /// The cast of structs. It is `None` if the values stay as they are.
    fn structs(&self, structs: &Expr, fields: Vec<Part>, to: &DataType) -> Option<Expr> {
        let checks = checks(&fields)?;
        let kernel = columns(move |call| {
            call.restrict(call.args[0].nulls(call.rows).as_ref());
            let fields = (1..call.arg_count()).map(|at| call.flat(at)).collect::<Result<Vec<_>>>()?;
            for (field, &is_checked) in fields.iter().zip(&checks) {
                if is_checked && let Some(nulls) = field.logical_nulls() {
                    for row in (!nulls.inner()).set_indices() {
                        call.fail(row, &NULL_INSIDE);
                    }
                }
            }
            Ok(layout::structure(fields, call.nulls(), call.rows))
        });
        Some(self.assemble(structs, fields.into_iter().map(|field| field.cast), to, kernel).sees_nulls())
    }

    /// `kernel` applied to the whole value and then the casts of its parts.
    fn assemble(&self, whole: &Expr, parts: impl Iterator<Item = Expr>, to: &DataType, kernel: KernelRef) -> Expr {
        let cast = self.b.apply_to([whole.clone()].into_iter().chain(parts).collect(), to.clone(), kernel);
        if self.mode == CastMode::Try { cast.or_null() } else { cast.nullable(whole.is_nullable()) }
    }
}

/// The cast of one field, or of all elements, keys or values.
struct Part {
    source: Expr,
    cast: Expr,
    /// Whether the result may have a NULL that its type forbids.
    is_checked: bool,
    /// Whether only its type's name changes.
    is_free: bool,
}

/// Which parts to check for NULLs, or `None` if no part needs any work.
fn checks(parts: &[Part]) -> Option<Vec<bool>> {
    if parts.iter().all(|part| part.is_free) {
        return None;
    }
    Some(parts.iter().map(|part| part.is_checked).collect())
}

fn variable(data_type: &DataType, nullable: bool) -> Expr {
    Expr::variable(data_type.clone(), nullable)
}

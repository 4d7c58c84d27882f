//! Spark's `DataFrame.to`: columns and fields are matched by name, and cast as they are for storing.

use std::collections::HashSet;
use std::sync::Arc;

use selex_expr::{Builtin, CastMode, Expr};
use selex_types::coercion::can_store;
use selex_types::condition::{
    AMBIGUOUS_COLUMN_OR_FIELD, Condition, INCOMPATIBLE_DATA_FOR_TABLE, INVALID_COLUMN_OR_FIELD_DATA_TYPE,
    NOT_NULL_CONSTRAINT_VIOLATION, NULLABLE_COLUMN_OR_FIELD, UNRESOLVED_COLUMN, UNRESOLVED_FIELD,
};
use selex_types::{DataType, Field, Result, Span, StructType, bail, same_name, with_stack};

use super::{Part, dotted, map_elements, project, structure};
use crate::suggest::did_you_mean;
use crate::{Analyzer, Relation};

impl Analyzer<'_> {
    /// The columns of `input` that `schema` has, in its order and of its types.
    pub fn conform(&self, input: &Relation, schema: &StructType) -> Result<Relation> {
        Ok(project(input, input.plan.clone(), self.conform_parts(&Part::columns_of(input), schema, &[])?))
    }

    /// Which of `found` is stored as each of `target`: the one of its name if all have one, else that of its position.
    pub fn sources(&self, found: &StructType, target: &StructType) -> Result<Vec<usize>> {
        let case_sensitive = self.settings().case_sensitive;
        let named = Vec::from_iter(target.names().filter_map(|name| found.positions(name, case_sensitive).next()));
        if HashSet::<&usize>::from_iter(&named).len() == target.len() {
            return Ok(named);
        }
        for (at, (own, wanted)) in found.names().zip(target.names()).enumerate() {
            if !same_name(own, wanted, case_sensitive) && target.positions(own, case_sensitive).next().is_some() {
                bail!(
                    INCOMPATIBLE_DATA_FOR_TABLE::CANNOT_FIND_DATA,
                    "By position, `{own}` would be stored as `{wanted}`, at place {}. Give each value its target's name.",
                    at + 1
                );
            }
        }
        Ok((0..target.len()).collect())
    }

    /// `value`, with the fields of its structs in the order in which they are stored as `target`.
    pub fn ordered_for(&self, value: Expr, target: &DataType) -> Result<Expr> {
        match self.order_for(value.data_type(), target)? {
            ordered if ordered == *value.data_type() => Ok(value),
            ordered => self.conform_value(value, &ordered.as_nullable(), true, &[]),
        }
    }

    fn order_for(&self, found: &DataType, target: &DataType) -> Result<DataType> {
        with_stack(|| {
            Ok(match (found, target) {
                (DataType::Struct(found), DataType::Struct(target)) if found.len() == target.len() => {
                    let field = |(at, to): (usize, &Field)| {
                        Ok(found[at].with_type(self.order_for(&found[at].data_type, &to.data_type)?))
                    };
                    let sources = self.sources(found, target)?.into_iter();
                    DataType::Struct(sources.zip(target.iter()).map(field).collect::<Result<_>>()?)
                }
                (DataType::Array(found), DataType::Array(target)) => {
                    DataType::array(self.order_for(&found.element, &target.element)?, found.contains_null)
                }
                (DataType::Map(found), DataType::Map(target)) => DataType::map(
                    self.order_for(&found.key, &target.key)?,
                    self.order_for(&found.value, &target.value)?,
                    found.value_contains_null,
                ),
                _ => found.clone(),
            })
        })
    }

    fn conform_parts(&self, parts: &[Part], wanted: &StructType, parent: &[&str]) -> Result<Vec<Part>> {
        let found: StructType = parts.iter().map(|part| part.field.clone()).collect();
        let conform = |target: &Field| {
            let path = [parent, &[&target.name]].concat();
            let mut matches = found.positions(&target.name, self.settings().case_sensitive);
            let (value, own_metadata) = match (matches.next(), matches.next()) {
                (Some(at), None) => (
                    self.conform_value(parts[at].value.clone(), &target.data_type, target.nullable, &path)?,
                    &found[at].metadata,
                ),
                (Some(_), Some(_)) => {
                    bail!(AMBIGUOUS_COLUMN_OR_FIELD, "The frame has {} more than once.", dotted(&path))
                }
                (None, _) if target.nullable => (Expr::null(target.data_type.without_lengths()), &None),
                (None, _) => bail!(
                    if parent.is_empty() {
                        UNRESOLVED_COLUMN::WITH_SUGGESTION
                    } else {
                        UNRESOLVED_FIELD::WITH_SUGGESTION
                    },
                    "The frame has no {}, and the schema says that it is NOT NULL.{}",
                    dotted(&path),
                    did_you_mean(&target.name, found.names())
                ),
            };
            let mut part = Part::new(target.name.clone(), value);
            for metadata in [own_metadata, &target.metadata].into_iter().flatten() {
                Arc::make_mut(part.field.metadata.get_or_insert_default()).extend(metadata.as_ref().clone());
            }
            Ok(part)
        };
        wanted.iter().map(conform).collect()
    }

    fn conform_value(&self, value: Expr, to: &DataType, nullable: bool, path: &[&str]) -> Result<Expr> {
        let inside = |name| [path, &[name]].concat();
        let may_be_null = |condition: Condition, what: &str| {
            bail!(condition, "{what}{} may be NULL, and the schema says NOT NULL. Use `coalesce` first.", dotted(path))
        };
        with_stack(|| match (value.data_type(), to) {
            _ if value.is_nullable() && !nullable => may_be_null(NULLABLE_COLUMN_OR_FIELD, ""),
            (from, _) if from == to => Ok(value.clone()),
            (DataType::Struct(_), DataType::Struct(to)) => {
                let mut parts = self.conform_parts(&Part::fields_of(&value), to, path)?;
                if value.is_nullable() {
                    parts.iter_mut().zip(to.iter()).for_each(|(part, to)| part.field.nullable |= to.nullable);
                }
                structure(&self.env, Some(&value), parts)
            }
            (DataType::Array(from), DataType::Array(to)) if from.contains_null && !to.contains_null => {
                may_be_null(NOT_NULL_CONSTRAINT_VIOLATION::ARRAY_ELEMENT, "An element of ")
            }
            (DataType::Array(_), DataType::Array(to)) => map_elements(&self.env, &value, |element| {
                self.conform_value(element, &to.element, true, &inside("element"))
            }),
            (DataType::Map(from), DataType::Map(to)) if from.value_contains_null && !to.value_contains_null => {
                may_be_null(NOT_NULL_CONSTRAINT_VIOLATION::MAP_VALUE, "A value of ")
            }
            (DataType::Map(from), DataType::Map(to)) => {
                let entry = [
                    Expr::variable(from.key.clone(), false),
                    Expr::variable(from.value.clone(), from.value_contains_null),
                ];
                let values = self.conform_value(entry[1].clone(), &to.value, true, &inside("value"))?;
                let keys = self.conform_value(entry[0].clone(), &to.key, false, &inside("key"))?;
                let map = self.env.call(Builtin::TransformValues, vec![value.clone(), Expr::lambda(&entry, values)])?;
                if keys == entry[0] {
                    Ok(map)
                } else {
                    self.env.call(Builtin::TransformKeys, vec![map, Expr::lambda(&entry, keys)])
                }
            }
            (from, _) if can_store(from, &to.without_lengths()) => {
                self.env.cast_in(CastMode::Store, value.clone(), to, Span::NONE)
            }
            (from, _) => bail!(
                INVALID_COLUMN_OR_FIELD_DATA_TYPE,
                "{} is {from}, and the schema wants {to}. That needs an explicit cast.",
                dotted(path)
            ),
        })
    }
}

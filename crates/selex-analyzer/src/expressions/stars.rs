//! `*`, `t.*`, `s.*` and `* EXCEPT (...)`.

use selex_parser::ast::{self, ExprKind};
use selex_planner::Attribute;
use selex_types::condition::{
    CANNOT_RESOLVE_STAR_EXPAND, EXCEPT_NESTED_COLUMN_INVALID_TYPE, EXCEPT_OVERLAPPING_COLUMNS,
};
use selex_types::{DataType, Field, Result, Span, bail};

use super::{Resolved, Resolver, field_position};
use crate::suggest::quoted;
use crate::{Scope, ScopeColumn};

/// What `EXCEPT` drops: the value at `position` among those of the star, or the field at `path` inside it.
struct Dropped<'p> {
    position: usize,
    path: &'p [String],
}

impl Resolver<'_> {
    /// `items`, with all that a star stands for in place of each star.
    pub(crate) fn resolve_all(&self, items: &[ast::Expr]) -> Result<Vec<Resolved>> {
        let mut resolved = Vec::with_capacity(items.len());
        for item in items {
            match &*item.kind {
                ExprKind::Star { bound: Some(columns), .. } => resolved.extend(self.resolve_all(columns)?),
                ExprKind::Star { target, except, .. } => {
                    resolved.extend(self.at(item, |this| this.star(target, except, item.span))?);
                }
                _ => resolved.push(self.resolve(item)?),
            }
        }
        Ok(resolved)
    }

    fn star(&self, target: &[String], except: &[Vec<String>], span: Span) -> Result<Vec<Resolved>> {
        let columns = self.names.scope.star_columns(target, self.case_sensitive());
        let is_own_table = target.is_empty() || !columns.is_empty();
        let values = if is_own_table {
            columns.iter().map(|column| self.column(column, column.name())).collect()
        } else if let Some(values) = self.outer_table_star(target) {
            values
        } else {
            self.struct_star(target, span)?
        };
        if except.is_empty() {
            return Ok(values);
        }

        // The names to drop are looked up among what the star stands for.
        let as_column = |value: &Resolved| {
            let field = Field::new(value.label.clone().unwrap_or_default(), value.expr.data_type().clone(), true);
            ScopeColumn::unqualified(Attribute::fresh(field))
        };
        let offered = if is_own_table {
            Scope::new(columns.into_iter().cloned().collect())
        } else {
            Scope::new(values.iter().map(as_column).collect())
        };
        let mut dropped = Vec::new();
        for parts in except {
            let (column, used) = offered.require(parts, self.case_sensitive())?;
            for (position, other) in offered.columns.iter().enumerate() {
                if other.attribute.id == column.attribute.id {
                    dropped.push(Dropped { position, path: &parts[used..] });
                }
            }
        }
        self.without(values, &dropped, span)
    }

    /// The columns of the outer query's table `target`, if it has one and this query has no such struct.
    fn outer_table_star(&self, target: &[String]) -> Option<Vec<Resolved>> {
        let outer_row = self.outer_row()?;
        let columns = outer_row.resolver.names.scope.star_columns(target, self.case_sensitive());
        if columns.is_empty() || !matches!(self.names.scope.find(target, self.case_sensitive()), Ok(None)) {
            return None;
        }
        let import = |column: &ScopeColumn| {
            let name = column.attribute.field.name.clone();
            let text = self.text(|| format!("outer({}.{name})", target[0]));
            Resolved::named(outer_row.import(column.attribute.expr(), &name), text, name)
        };
        Some(columns.into_iter().map(import).collect())
    }

    fn struct_star(&self, target: &[String], span: Span) -> Result<Vec<Resolved>> {
        // Spark expands stars before it binds lambdas, so a column comes before a parameter of its name.
        let root = if self.names.lambda.is_some()
            && let Ok(Some((column, used))) = self.names.scope.find(target, self.case_sensitive())
        {
            Some((self.column(column, &target[used - 1]), &target[used..]))
        } else {
            self.root(target, span)?
        };
        let Some((mut base, fields)) = root else {
            bail!(CANNOT_RESOLVE_STAR_EXPAND, "There is no table or struct column {} to expand.", quoted(target));
        };
        for field in fields {
            base = self.field(base, field, span)?;
        }
        if let Some(last) = fields.last() {
            base = self.aliased(base, last.as_str().into());
        }
        let DataType::Struct(fields) = base.expr.data_type() else {
            bail!(
                CANNOT_RESOLVE_STAR_EXPAND,
                "Only a struct can be expanded with `.*`, and {} is {}.",
                quoted(target),
                base.expr.data_type()
            );
        };
        Ok(self.fields_of(&base, fields))
    }

    /// The `fields` of the struct `base`.
    fn fields_of(&self, base: &Resolved, fields: &[Field]) -> Vec<Resolved> {
        let field = |(position, field): (usize, &Field)| {
            let text = self.text(|| format!("{}.{name} AS {name}", base.text, name = field.name));
            Resolved::named(base.expr.field(position), text, field.name.clone())
        };
        fields.iter().enumerate().map(field).collect()
    }

    /// `values`, less what is `dropped`. A struct that loses a field is built again.
    fn without(&self, values: Vec<Resolved>, dropped: &[Dropped<'_>], span: Span) -> Result<Vec<Resolved>> {
        let mut kept = Vec::new();
        for (position, value) in values.into_iter().enumerate() {
            let paths: Vec<&[String]> =
                dropped.iter().filter(|own| own.position == position).map(|own| own.path).collect();
            let name = value.label.clone().unwrap_or_default();
            match (&paths[..], value.expr.data_type()) {
                ([], _) => kept.push(value),
                ([[]], _) => {}
                _ if paths.iter().any(|path| path.is_empty()) => {
                    bail!(EXCEPT_OVERLAPPING_COLUMNS, "EXCEPT names `{name}`, or a part of it, more than once.");
                }
                (_, DataType::Struct(fields)) => {
                    let mut inner = Vec::new();
                    for path in paths {
                        let position = field_position(fields, &path[0], &self.env.settings)?;
                        inner.push(Dropped { position, path: &path[1..] });
                    }
                    let remaining = self.without(self.fields_of(&value, fields), &inner, span)?;
                    kept.push(self.aliased(self.structure(remaining, span)?, name));
                }
                (_, other) => bail!(
                    EXCEPT_NESTED_COLUMN_INVALID_TYPE,
                    "EXCEPT can drop fields of structs, and `{name}` is {other}."
                ),
            }
        }
        Ok(kept)
    }
}

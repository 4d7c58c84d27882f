//! `*`, `t.*`, `s.*` and `* EXCEPT (...)`.

use selex_parser::ast::{self, ExprKind};
use selex_planner::Attribute;
use selex_types::condition::{
    CANNOT_RESOLVE_STAR_EXPAND, EXCEPT_NESTED_COLUMN_INVALID_TYPE, EXCEPT_OVERLAPPING_COLUMNS,
};
use selex_types::{DataType, Field, Result, Span, bail};

use super::names::{find_column, quoted};
use super::{Resolved, Resolver, field_position};
use crate::{Scope, ScopeColumn};

impl Resolver<'_> {
    /// Adds `expr` to `resolved`, or all that it stands for if it is a star.
    pub(crate) fn resolve_into(&mut self, expr: &ast::Expr, resolved: &mut Vec<Resolved>) -> Result<()> {
        match &*expr.kind {
            ExprKind::Star { bound: Some(columns), .. } => {
                columns.iter().try_for_each(|column| self.resolve_into(column, resolved))?
            }
            ExprKind::Star { target, except, .. } => {
                resolved.extend(self.at(expr, |this| this.star(target, except, expr.span))?)
            }
            _ => resolved.push(self.resolve(expr)?),
        }
        Ok(())
    }

    fn star(&mut self, target: &[String], except: &[Vec<String>], span: Span) -> Result<Vec<Resolved>> {
        let (scope, case_sensitive) = (self.scope, self.env.settings.case_sensitive);
        let is_in_target = |column: &&ScopeColumn| match target {
            [] => true,
            [table] => column.is_in(table, case_sensitive),
            _ => false,
        };
        let hidden = scope.hidden.iter().filter(|_| !target.is_empty()).flat_map(|hidden| &hidden.columns);
        let columns: Vec<&ScopeColumn> = hidden.chain(&scope.columns).filter(is_in_target).collect();
        let is_table = target.is_empty() || !columns.is_empty();
        let values = match is_table {
            true => columns.iter().map(|column| self.column(column, column.name())).collect(),
            false => self.struct_star(target, span)?,
        };
        if except.is_empty() {
            return Ok(values);
        }

        // The names to drop are looked up among what the star stands for.
        let stand_in = |value: &Resolved| {
            let field = Field::new(value.label.clone().unwrap_or_default(), value.expr.data_type().clone(), true);
            ScopeColumn { attribute: Attribute::fresh(field), qualifier: None }
        };
        let offered =
            if is_table { columns.into_iter().cloned().collect() } else { values.iter().map(stand_in).collect() };
        let offered = Scope::new(offered, None);
        let mut dropped = Vec::new();
        for parts in except {
            let Some((column, used)) = find_column(&offered, parts, case_sensitive)? else {
                return Err(Resolver::new(self.analyzer, &offered).unknown_column(parts));
            };
            let same =
                offered.columns.iter().enumerate().filter(|(_, other)| other.attribute.id == column.attribute.id);
            dropped.extend(same.map(|(position, _)| (position, &parts[used..])));
        }
        self.without(values, &dropped, span)
    }

    fn struct_star(&mut self, target: &[String], span: Span) -> Result<Vec<Resolved>> {
        // Spark expands stars before it binds lambdas, so a column comes before a parameter of its name.
        let root = if !self.variables.is_empty()
            && let Ok(Some((column, used))) = find_column(self.scope, target, self.env.settings.case_sensitive)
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
        self.fields_of(&base).ok_or_else(|| {
            let (name, found) = (quoted(target), base.expr.data_type());
            selex_types::error!(
                CANNOT_RESOLVE_STAR_EXPAND,
                "Only a struct can be expanded with `.*`, and {name} is {found}."
            )
        })
    }

    fn fields_of(&self, base: &Resolved) -> Option<Vec<Resolved>> {
        let DataType::Struct(fields) = base.expr.data_type() else { return None };
        let field = |(position, field): (usize, &Field)| {
            let text = self.text(|| format!("{}.{name} AS {name}", base.text, name = field.name));
            Resolved::named(base.expr.field(position), text, field.name.clone())
        };
        Some(fields.iter().enumerate().map(field).collect())
    }

    /// `values`, less what `dropped` names: a position among them, and the path to a field there.
    fn without(&self, values: Vec<Resolved>, dropped: &[(usize, &[String])], span: Span) -> Result<Vec<Resolved>> {
        let mut kept = Vec::new();
        for (position, value) in values.into_iter().enumerate() {
            let paths: Vec<&[String]> =
                dropped.iter().filter(|(at, _)| *at == position).map(|(_, path)| *path).collect();
            let name = value.label.clone().unwrap_or_default();
            match (&paths[..], value.expr.data_type()) {
                ([], _) => kept.push(value),
                ([[]], _) => {}
                _ if paths.iter().any(|path| path.is_empty()) => {
                    bail!(EXCEPT_OVERLAPPING_COLUMNS, "EXCEPT names `{name}`, or a part of it, more than once.");
                }
                (_, DataType::Struct(fields)) => {
                    let inner = paths
                        .iter()
                        .map(|path| Ok((field_position(fields, &path[0], &self.env.settings)?, &path[1..])));
                    let fields = self.without(
                        self.fields_of(&value).unwrap_or_default(),
                        &inner.collect::<Result<Vec<_>>>()?,
                        span,
                    )?;
                    kept.push(self.aliased(self.structure(fields, span)?, name));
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

//! What a name refers to: a lambda's parameter, a column, or an alias earlier in the select list.

use std::iter;

use selex_expr::Builtin;
use selex_parser::ast::{self, Call, ExprKind, Opaque};
use selex_types::condition::{
    _LEGACY_ERROR_TEMP_1182, AMBIGUOUS_LATERAL_COLUMN_ALIAS, AMBIGUOUS_REFERENCE, AMBIGUOUS_REFERENCE_TO_FIELDS,
    MISSING_ATTRIBUTES, UNRESOLVED_COLUMN,
};
use selex_types::{Error, Result, Span, bail, error, quote_identifier, same_name};

use super::{Outputs, Resolved, Resolver};
use crate::suggest::did_you_mean;
use crate::{HostExpr, Scope, ScopeColumn};

impl<'a> Resolver<'a> {
    pub(super) fn name(&mut self, parts: &[String], span: Span) -> Result<Resolved> {
        let Some((root, fields)) = self.root(parts, span)? else { return Err(self.unknown_column(parts)) };
        self.along(root, fields, span)
    }

    fn along(&self, mut resolved: Resolved, fields: &[String], span: Span) -> Result<Resolved> {
        for field in fields {
            resolved = self.field(resolved, field, span)?;
            resolved.name = resolved.label.clone();
        }
        Ok(resolved)
    }

    /// What the first of `parts` refer to, and the rest of them, which are fields.
    pub(super) fn root<'p>(&mut self, parts: &'p [String], span: Span) -> Result<Option<(Resolved, &'p [String])>> {
        let [first, rest @ ..] = parts else { return Ok(None) };
        let case_sensitive = self.env.settings.case_sensitive;
        if let Some((_, variable)) = self.variables.iter().rfind(|(name, _)| same_name(name, first, case_sensitive)) {
            let text = self.text(|| "namedlambdavariable()".to_owned());
            return Ok(Some((Resolved::named(variable.clone(), text, first.as_str().into()), rest)));
        }
        if let Some((resolved, used)) = self.output(parts) {
            return Ok(Some((resolved, &parts[used..])));
        }
        for scope in self.scopes() {
            if let Some((column, used)) = find_column(scope, parts, case_sensitive)? {
                return Ok(Some((self.column(column, &parts[used - 1]), &parts[used..])));
            }
        }
        if let Some(sibling) = self.sibling(first)? {
            return Ok(Some((sibling, rest)));
        }
        if rest.is_empty()
            && let Some(function) = self.env.registry.bare_keyword(first)
        {
            let name = function.name.clone();
            let mut resolved = self.call(&Call::new(ast::Callee::Builtin(name), Vec::new()), span)?;
            if function.role == selex_expr::Role::Grouping {
                resolved = Resolved::named(resolved.expr, resolved.text, first.as_str().into());
            }
            return Ok(Some((resolved, rest)));
        }
        if let Some(alias) = self.lateral_alias(first, rest, span)? {
            self.lateral_uses += 1;
            return Ok(Some((alias, &[])));
        }
        Ok(self
            .outer_column(parts)?
            .or_else(|| self.sql_argument(parts))
            .map(|(resolved, used)| (resolved, &parts[used..])))
    }

    /// The column of the select list that `parts` start with, and how many of them name it.
    fn output(&self, parts: &[String]) -> Option<(Resolved, usize)> {
        let (Outputs { scope, exprs, unless }, case_sensitive) =
            (self.outputs.as_ref()?, self.env.settings.case_sensitive);
        let (column, used) = find_column(scope, parts, case_sensitive).ok()??;
        if let Ok(Some((input, _))) = find_column(self.scope, parts, case_sensitive)
            && unless.contains(input.attribute.id)
        {
            return None;
        }
        let position = scope.columns.iter().position(|own| own.attribute.id == column.attribute.id)?;
        Some((Resolved::named(exprs[position].clone(), String::new(), column.attribute.field.name.clone()), used))
    }

    /// The same for a column of the query around this one.
    fn outer_column(&self, parts: &[String]) -> Result<Option<(Resolved, usize)>> {
        let Some(outer) = self.analyzer.nesting.outers.last() else { return Ok(None) };
        let found = outer
            .scope
            .visible()
            .find_map(|scope| find_column(scope, parts, self.env.settings.case_sensitive).transpose());
        Ok(found.transpose()?.map(|(column, used)| {
            let name = parts[used - 1].as_str();
            let text = self.text(|| format!("outer({})", parts[..used].join(".")));
            (Resolved::named(outer.import(column.attribute.expr(), name), text, name.into()), used)
        }))
    }

    pub(super) fn host_column(&mut self, host: &Opaque) -> Result<Resolved> {
        match host.downcast_ref() {
            Some(HostExpr::Column(id, name)) if self.scope.has_twin(*id) => bail!(
                _LEGACY_ERROR_TEMP_1182,
                "Both sides of the join have the column `{name}` from one frame. Give each side an alias, and qualify the name."
            ),
            Some(HostExpr::Column(id, name) | HostExpr::OwnColumn(id, name)) => {
                match self.scopes().find_map(|scope| scope.with_id(*id)) {
                    Some(column) => Ok(self.column(column, name)),
                    None => bail!(
                        MISSING_ATTRIBUTES,
                        "The column `{name}` belongs to another frame. Refer to it by name instead."
                    ),
                }
            }
            Some(HostExpr::Invalid(error)) => Err(error.clone()),
            None => Err(Error::internal("a host made an expression of an unknown kind")),
        }
    }

    /// In a join of a frame with itself, `a["k"] == b["k"]` names one column twice, and means that of each side.
    pub(super) fn twins_compared(&self, call: &Call) -> Option<Call> {
        let id = |arg: &ast::Expr| match &*arg.kind {
            ExprKind::Host(host) if let Some(HostExpr::Column(id, _)) = host.downcast_ref() => Some(*id),
            _ => None,
        };
        let [left, right] = &call.args[..] else { return None };
        let left = id(left).filter(|&left| id(right) == Some(left))?;
        if !matches!(
            self.function(&call.function).ok()?.properties.builtin,
            Some(Builtin::Equal | Builtin::NullSafeEqual)
        ) {
            return None;
        }
        let args = [left, *self.scope.twins.get(&left)?].map(|id| self.scope.with_id(id).map(ScopeColumn::reference));
        Some(Call { args: args.into_iter().collect::<Option<_>>()?, ..call.clone() })
    }

    /// `column`, called `name`: a reference keeps the letter case that it was written in.
    pub(super) fn column(&mut self, column: &ScopeColumn, name: &str) -> Resolved {
        if let Some(reached) = &mut self.reached
            && self.scope.with_id(column.attribute.id).is_none()
        {
            reached.push(column.attribute.id);
        }
        let name = if column.name() == name { column.attribute.field.name.clone() } else { name.into() };
        Resolved::named(column.attribute.expr(), self.text(|| name.to_string()), name)
    }

    fn scopes(&self) -> impl Iterator<Item = &'a Scope> + use<'a> {
        let reaches = self.reached.is_some();
        iter::successors(Some(self.scope), move |scope| scope.behind.as_deref().filter(|_| reaches))
            .flat_map(Scope::visible)
    }

    fn sibling(&self, name: &str) -> Result<Option<Resolved>> {
        let mut found = self.siblings.iter().filter(|(own, _)| same_name(own, name, self.env.settings.case_sensitive));
        let Some((_, expr)) = found.next() else { return Ok(None) };
        if found.next().is_some() {
            bail!(AMBIGUOUS_REFERENCE_TO_FIELDS, "Several fields are called `{name}`. Rename one.");
        }
        Ok(Some(Resolved::named(expr.clone(), self.text(|| name.to_owned()), name.into())))
    }

    /// What is at `fields` in the earlier item called `name`.
    fn lateral_alias(&mut self, name: &str, fields: &[String], span: Span) -> Result<Option<Resolved>> {
        for alias in self.aliases.drain(..) {
            self.lateral.entry(alias.name.to_lowercase()).or_default().push(alias);
        }
        let candidates = self.lateral.get(&name.to_lowercase()).into_iter().flatten();
        let mut found = candidates.filter(|alias| same_name(&alias.name, name, self.env.settings.case_sensitive));
        let Some(alias) = found.next() else { return Ok(None) };
        if found.next().is_some() {
            bail!(
                AMBIGUOUS_LATERAL_COLUMN_ALIAS,
                "Several earlier columns are called `{name}`. Give them different names."
            );
        }
        let whole = Resolved::named(alias.expr.clone(), self.text(|| name.to_owned()), name.into());
        let mut resolved = self.along(whole, fields, span)?;
        if !alias.is_generated {
            resolved.text = self.text(|| format!("lateralAliasReference({})", fields.last().map_or(name, |last| last)));
        }
        Ok(Some(resolved))
    }

    pub(crate) fn unknown_column(&self, parts: &[String]) -> Error {
        let case_sensitive = self.env.settings.case_sensitive;
        let is_qualified =
            parts.len() > 1 && self.scope.columns.iter().any(|column| column.is_in(&parts[0], case_sensitive));
        let wanted = parts.get(usize::from(is_qualified)).map_or("", String::as_str);
        let hint = did_you_mean(wanted, self.scope.columns.iter().map(ScopeColumn::name));
        let condition =
            if hint.is_empty() { UNRESOLVED_COLUMN::WITHOUT_SUGGESTION } else { UNRESOLVED_COLUMN::WITH_SUGGESTION };
        error!(condition, "There is no column {}.{hint}", quoted(parts))
    }
}

/// The column that `parts` start with, and how many of them name it. `t.a` is first tried as a table and its column.
pub(crate) fn find_column<'s>(
    scope: &'s Scope,
    parts: &[String],
    case_sensitive: bool,
) -> Result<Option<(&'s ScopeColumn, usize)>> {
    for used in (1..=parts.len().min(2)).rev() {
        let mut found = scope
            .named(&parts[used - 1], case_sensitive)
            .filter(|column| used == 1 || column.is_in(&parts[0], case_sensitive));
        let Some(column) = found.next() else { continue };
        if found.any(|other| other.attribute.id != column.attribute.id) {
            let name = quoted(&parts[..used]);
            bail!(
                AMBIGUOUS_REFERENCE,
                "Several columns are called {name}. Qualify it with a table's name, or rename one."
            );
        }
        return Ok(Some((column, used)));
    }
    Ok(None)
}

pub(crate) fn quoted(parts: &[String]) -> String {
    parts.iter().map(|part| quote_identifier(part)).collect::<Vec<_>>().join(".")
}

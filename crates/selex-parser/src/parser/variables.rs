//! `DECLARE`, `SET VAR` and `EXECUTE IMMEDIATE`.

use selex_types::Result;
use selex_types::condition::INVALID_SQL_SYNTAX;

use super::Parser;
use crate::ast::{ExprKind, QueryKind, Statement};

pub(super) const VARIABLE: &[&str] = &["VARIABLE", "VAR"];

impl Parser<'_> {
    /// What follows `DECLARE`.
    pub(super) fn declare(&mut self) -> Result<Statement> {
        let start = self.next;
        let replaces = self.eat_all(&["OR", "REPLACE"]);
        if self.is_any(0, VARIABLE) && self.is_name(1) && !self.is(1, "DEFAULT") {
            self.advance();
        }
        let names = self.list(Self::object_name)?;
        let has_type = self.kind(0).is_some() && !self.is_any(0, &["DEFAULT", "=", ";"]);
        let data_type = if has_type { Some(self.data_type()?) } else { None };
        let default = if self.eat_any(&["DEFAULT", "="]) { Some(self.expression_text()?) } else { None };
        if data_type.is_none() && default.is_none() {
            let condition = INVALID_SQL_SYNTAX::VARIABLE_TYPE_OR_DEFAULT_REQUIRED;
            return Err(self.error(start, condition, "A variable needs a type, a default or both."));
        }
        Ok(Statement::Declare { names, replaces, data_type, default })
    }

    /// What follows `SET VAR`: `(a, b) = (query)`, or `a = 1, b = 2`, which stands for `SELECT 1 AS a, 2 AS b`.
    pub(super) fn set_variables(&mut self) -> Result<Statement> {
        let start = self.next;
        if self.is(0, "(") {
            let names = self.tuple(Self::multipart_name)?;
            self.expect("=")?;
            return Ok(Statement::SetVariables(names, self.parenthesized(Self::query)?));
        }
        let assignment = |p: &mut Self| {
            let name = p.multipart_name()?;
            p.expect("=")?;
            let value = p.expr()?;
            // In Spark, a later value sees a literal that was just assigned, but otherwise the variable's older value.
            if !matches!(*value.kind, ExprKind::Literal(..)) {
                return Ok((name, value));
            }
            let alias = ExprKind::Alias { value, name: name[name.len() - 1].clone() };
            Ok((name, p.node(start, alias)))
        };
        let (names, items) = self.list(assignment)?.into_iter().unzip();
        let input = self.node(start, QueryKind::OneRow);
        Ok(Statement::SetVariables(names, self.node(start, QueryKind::Project { input, items })))
    }

    /// What follows `EXECUTE IMMEDIATE`.
    pub(super) fn execute_immediate(&mut self) -> Result<Statement> {
        let text = self.expr()?;
        let into = self.clause(&["INTO"], |p| p.list(Self::multipart_name))?.unwrap_or_default();
        let using = self.clause(&["USING"], |p| {
            let is_enclosed = p.is(0, "(") && !p.is_subquery(0) && matches!(p.peek(p.after_group(0)), "" | ";");
            if is_enclosed { p.tuple(Self::named_expr) } else { p.list(Self::named_expr) }
        })?;
        Ok(Statement::ExecuteImmediate { text, into, using: using.unwrap_or_default() })
    }
}

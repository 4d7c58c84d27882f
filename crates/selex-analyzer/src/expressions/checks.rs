//! What each clause refuses, once its expressions have been resolved.

use selex_expr::Expr;
use selex_types::condition::{
    GROUP_BY_AGGREGATE, INVALID_WHERE_CONDITION, UNSUPPORTED_EXPR_FOR_OPERATOR, UNSUPPORTED_GROUPING_EXPRESSION,
    WINDOW_FUNCTION_NOT_ALLOWED_IN_CLAUSE,
};
use selex_types::{Error, Result, bail, error};

use super::Resolver;
use super::context::Clause;
use super::extracted::PartKind;

impl Resolver<'_> {
    /// Fails if `expr` is not computed from one row: if it has a window or an aggregate.
    pub(crate) fn check_row_wise(&self, expr: &Expr) -> Result<()> {
        self.refuse_window(expr)?;
        if self.extracted.has(expr, PartKind::Grouping) {
            return Err(no_grouping_sets());
        }
        if self.extracted.has(expr, PartKind::Aggregate) {
            let condition = match self.clause {
                Clause::Where => INVALID_WHERE_CONDITION,
                Clause::GroupBy => GROUP_BY_AGGREGATE,
                _ => UNSUPPORTED_EXPR_FOR_OPERATOR,
            };
            bail!(condition, "An aggregate cannot stand in {}. To filter groups, use HAVING.", self.clause.name());
        }
        Ok(())
    }

    pub(crate) fn refuse_window(&self, expr: &Expr) -> Result<()> {
        if !self.extracted.has(expr, PartKind::Window) {
            return Ok(());
        }
        let condition = match self.clause {
            Clause::Where | Clause::Having => WINDOW_FUNCTION_NOT_ALLOWED_IN_CLAUSE,
            _ => UNSUPPORTED_EXPR_FOR_OPERATOR,
        };
        let clause = self.clause.name();
        bail!(condition, "A window cannot stand in {clause}. Select it under an alias, or filter on it with QUALIFY.")
    }

    /// Fails if anything was resolved that needs an operator of its own, which cannot stand in `place`.
    pub(crate) fn refuse_extracted(&self, place: &str) -> Result<()> {
        if !self.extracted.is_empty() {
            bail!(UNSUPPORTED_EXPR_FOR_OPERATOR, "Aggregates and windows cannot stand in {place}.");
        }
        Ok(())
    }
}

pub(crate) fn no_grouping_sets() -> Error {
    error!(
        UNSUPPORTED_GROUPING_EXPRESSION,
        "`grouping` and `grouping_id` need ROLLUP, CUBE or GROUPING SETS before them."
    )
}

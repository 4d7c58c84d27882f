//! What a query sees of the queries around it.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use selex_expr::Expr;
use selex_parser::ast::{Query, Window};
use selex_planner::Attribute;
use selex_types::{Field, Result};

use crate::{Analyzer, Relation, Scope};

/// What a query sees of the queries around it. At the top, that is nothing.
#[derive(Clone, Default)]
pub struct Nesting<'a> {
    /// The common tables, the innermost last.
    pub(crate) tables: Vec<(String, Relation)>,
    pub(crate) windows: Vec<(String, Window)>,
    /// The calls of SQL functions whose bodies this is in, the innermost last.
    pub(crate) calls: Vec<Arc<Arguments>>,
    /// The rows around each subquery since the last of `calls`. Only the innermost one's columns are in sight.
    pub(crate) outers: Vec<&'a Outer<'a>>,
}

/// The parameters of one call of a SQL function, and their values.
pub(crate) struct Arguments {
    pub(crate) function: String,
    pub(crate) values: Vec<(String, Expr)>,
    /// How many calls have been analyzed under this one, if it is the outermost.
    pub(crate) inner_calls: AtomicUsize,
}

/// The row that a subquery is computed for.
pub(crate) struct Outer<'a> {
    pub(crate) scope: &'a Scope,
    used: &'a RefCell<Correlation>,
}

/// What a subquery reads of the outer row, and the column that stands for each such value inside it.
#[derive(Default)]
pub(crate) struct Correlation {
    pub(crate) values: Vec<(Expr, Attribute)>,
    /// The name of each reference, which Spark puts in the subquery's own.
    pub(crate) names: Vec<Arc<str>>,
}

impl Outer<'_> {
    /// `value`, which is an expression of the outer query, as the subquery reads it.
    pub(crate) fn import(&self, value: Expr, name: &str) -> Expr {
        if value.is_foldable() {
            return value;
        }
        let Correlation { values, names } = &mut *self.used.borrow_mut();
        names.push(name.into());
        let position = values.iter().position(|(known, _)| *known == value).unwrap_or_else(|| {
            let column = Attribute::fresh(Field::new(name, value.data_type().clone(), value.is_nullable()));
            values.push((value, column));
            values.len() - 1
        });
        values[position].1.expr()
    }

    pub(crate) fn stands_in(&self, expr: &Expr) -> bool {
        self.used.borrow().values.iter().any(|(_, column)| expr.as_column() == Some(column.id))
    }
}

impl Analyzer<'_> {
    /// `query`, which may read the columns of `scope`. None of its own columns is in any other plan.
    pub(crate) fn subquery(&self, scope: &Scope, query: &Query) -> Result<(Relation, Correlation)> {
        let used = RefCell::default();
        let outer = Outer { scope, used: &used };
        let mut inner: Analyzer<'_> = self.clone();
        inner.nesting.outers.push(&outer);
        let relation = inner.relation(query)?.renewed(&|_| true)?;
        Ok((relation, used.take()))
    }
}

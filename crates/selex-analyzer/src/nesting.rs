//! What a query sees of the queries around it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use selex_expr::Expr;
use selex_parser::ast::{Query, Window};
use selex_planner::{Attribute, Operator, Parameter, Plan, RequiredColumns};
use selex_types::{Field, Result};

use crate::expressions::Resolver;
use crate::{Analyzer, Relation};

/// What a query sees of the queries around it. At the top, that is nothing.
#[derive(Clone, Default)]
pub(crate) struct Nesting<'a> {
    /// The common tables, the innermost last.
    pub(crate) tables: Vec<(String, Relation)>,
    /// The definitions of `WINDOW` clauses, the innermost last.
    pub(crate) windows: Vec<(String, Window)>,
    /// The calls of SQL functions whose bodies this is in, the innermost last.
    pub(crate) calls: Vec<Rc<SqlFunctionCall>>,
    /// The rows around each subquery since the last of `calls`. Only the innermost one's columns are in sight.
    pub(crate) outer_rows: Vec<&'a OuterRow<'a>>,
}

impl Nesting<'_> {
    /// Whether `plan` reads a row, an argument or a step of a recursion from here, and so cannot run by itself.
    pub(crate) fn is_needed_by(&self, plan: &Plan) -> bool {
        let arguments = self.calls.iter().flat_map(|call| &call.arguments).map(|(_, value)| value);
        let mut columns = RequiredColumns::of(arguments.filter(|value| !value.is_foldable())).ids();
        for row in &self.outer_rows {
            columns.extend(row.correlation.borrow().parameters.iter().map(|parameter| parameter.column.id));
        }
        let is_read_step = |table: &Plan| match table.operator() {
            Operator::LastStep(id) => plan.any(&|own| matches!(own.operator(), Operator::LastStep(read) if read == id)),
            _ => false,
        };
        columns.into_iter().any(|column| plan.reads(column))
            || self.tables.iter().any(|(_, table)| is_read_step(&table.plan))
    }
}

/// One call of a SQL function.
pub(crate) struct SqlFunctionCall {
    pub(crate) function: String,
    pub(crate) full_name: String,
    /// The name and the value of each parameter.
    pub(crate) arguments: Vec<(String, Expr)>,
    /// How many calls have been analyzed under this one, if it is the outermost.
    pub(crate) inner_calls: Cell<usize>,
}

/// The row that a subquery is computed for.
pub(crate) struct OuterRow<'a> {
    /// That of the expression in which the subquery stands.
    pub(crate) resolver: Resolver<'a>,
    correlation: RefCell<Correlation>,
}

/// What a subquery reads of the outer row.
#[derive(Default)]
pub(crate) struct Correlation {
    pub(crate) parameters: Vec<Parameter>,
    /// The name of each reference, which Spark puts in the subquery's generated name.
    pub(crate) names: Vec<Arc<str>>,
    /// Whether it has an aggregate of the outer query. The parameters that only that aggregate read are then unused.
    has_aggregate: bool,
}

impl OuterRow<'_> {
    /// `value`, which is an expression of the outer query, as the subquery reads it.
    pub(crate) fn import(&self, value: Expr, name: &str) -> Expr {
        if value.is_foldable() {
            return value;
        }
        let Correlation { parameters, names, .. } = &mut *self.correlation.borrow_mut();
        names.push(name.into());
        if let Some(known) = parameters.iter().find(|parameter| parameter.value == value) {
            return known.column.expr();
        }
        let column = Attribute::fresh(Field::new(name, value.data_type().clone(), value.is_nullable()));
        let imported = column.expr();
        parameters.push(Parameter { column, value });
        imported
    }

    /// Like [`import`](Self::import), for the result of an aggregate that the outer query computes.
    pub(crate) fn import_aggregate(&self, result: Expr, name: &str) -> Expr {
        self.correlation.borrow_mut().has_aggregate = true;
        self.import(result, name)
    }

    /// The expression of the outer query that `expr` stands for, if it is a parameter.
    pub(crate) fn value_of(&self, expr: &Expr) -> Option<Expr> {
        let id = expr.as_column()?;
        let parameters = &self.correlation.borrow().parameters;
        parameters.iter().find(|parameter| parameter.column.id == id).map(|parameter| parameter.value.clone())
    }

    pub(crate) fn is_read_by(&self, expr: &Expr) -> bool {
        expr.any(&|part| self.value_of(part).is_some())
    }
}

impl Resolver<'_> {
    /// `query`, which may read the row at hand, and what it reads. None of its own columns is in any other plan.
    pub(crate) fn correlated(&self, query: &Query) -> Result<(Relation, Correlation)> {
        let outer_row = OuterRow { resolver: *self, correlation: RefCell::default() };
        let mut inner = Analyzer { env: self.env.clone(), ..self.analyzer.clone() };
        inner.nesting.outer_rows.push(&outer_row);
        let relation = inner.relation(query)?.with_new_ids(&|_| true)?;

        let mut correlation = outer_row.correlation.take();
        if correlation.has_aggregate {
            correlation.parameters.retain(|parameter| relation.plan.reads(parameter.column.id));
        }
        Ok((relation, correlation))
    }
}

//! Analyzing the operators of a query.

mod block;
mod carry;
mod extend;
mod grouping;
mod joins;
mod ordering;
mod pivot;
mod select;
mod sets;
mod sources;
mod summary;

use std::sync::Arc;

pub(crate) use select::Generator;
use selex_expr::{ColumnId, Expr};
use selex_parser::ast::{self, Query, QueryKind};
use selex_planner::{Attribute, Operator, Plan};
use selex_types::condition::{
    ASSIGNMENT_ARITY_MISMATCH, Condition, DATATYPE_MISMATCH, INVALID_INLINE_TABLE, INVALID_LIMIT_LIKE_EXPRESSION,
    INVALID_WHERE_CONDITION, QUERY_TOO_LARGE, UNRESOLVED_COLUMN,
};
use selex_types::{DataType, Error, Field, Result, Value, bail, error, with_stack};

use self::block::Block;
pub(crate) use self::summary::Summary;
use crate::expressions::Resolver;
use crate::{Analyzer, Relation, Scope};

/// The most operators in a plan. A table that is used twice at each step doubles their number.
const MAX_OPERATORS: usize = 250_000;

impl Analyzer<'_> {
    pub fn relation(&self, query: &Query) -> Result<Relation> {
        let sql = self.env.sql.as_deref().unwrap_or_default();
        let within_limit = |relation: Relation| {
            if relation.plan.size() > MAX_OPERATORS {
                bail!(
                    QUERY_TOO_LARGE,
                    "The query has more than {MAX_OPERATORS} operators, with each use of a table or a frame counted. \
                     Collect or write out one that is used many times."
                );
            }
            Ok(relation)
        };
        with_stack(|| self.relation_kind(query))
            .and_then(within_limit)
            .map_err(|error| error.at(query.span).in_sql(sql))
    }

    fn relation_kind(&self, query: &Query) -> Result<Relation> {
        match &*query.kind {
            QueryKind::OneRow => Ok(Relation::new(Plan::new(Operator::OneRow, Vec::new()))),
            QueryKind::Table(name) => self.table(name),
            QueryKind::File(path) => self.catalog.file(None, path),
            QueryKind::Values(rows) => self.values(rows),
            QueryKind::Range(args) => self.range(args),
            QueryKind::TableFunction(call) => self.table_function(call, query.span),
            QueryKind::Host(host) => {
                host.downcast_ref().cloned().ok_or_else(|| Error::internal("a host's frame is not one"))
            }
            QueryKind::Alias { input, name, columns } => {
                let is_inline = matches!(*input.kind, QueryKind::Values(_));
                let condition =
                    if is_inline { INVALID_INLINE_TABLE::NUM_COLUMNS_MISMATCH } else { ASSIGNMENT_ARITY_MISMATCH };
                let input = self.relation(input)?;
                Ok(if columns.is_empty() { input } else { input.renamed(columns, condition)? }.qualified(name))
            }
            QueryKind::Boundary(input) => {
                let Relation { plan, scope } = self.relation(input)?;
                let mut own = Scope::new(scope.columns.clone(), None);
                own.hidden.clone_from(&scope.hidden);
                Ok(Relation { plan, scope: Arc::new(own) })
            }
            QueryKind::Project { input, items } => self.select(&self.relation(input)?, items),
            QueryKind::Filter { input, condition } => {
                let input = self.relation(input)?;
                let block = Block { having: Some(condition), ..Block::default() };
                self.filter(&input, condition).or_else(|error| self.summarize_again(&input, block).ok_or(error))
            }
            QueryKind::Limit { input, limit, offset } => {
                let Relation { plan, scope } = self.relation(input)?;
                let count = |count: &Option<ast::Expr>| count.as_ref().map(|count| self.row_count(count)).transpose();
                Ok(Relation { plan: plan.limit(count(offset)?.unwrap_or(0), count(limit)?), scope })
            }
            QueryKind::LateralView { input, generator, outer, name, columns } => {
                self.lateral_view(&self.relation(input)?, generator, *outer, name, columns)
            }
            QueryKind::Aggregate(_) | QueryKind::Qualify { .. } => {
                self.select_block(query, Block::default())?.ok_or_else(|| Error::internal("QUALIFY has no SELECT"))
            }
            QueryKind::Summarize { input, grouping, aggregates, is_pipe } => {
                self.summarize(self.relation(input)?, grouping, aggregates, *is_pipe)
            }
            QueryKind::Replace { input, name, value } => self.replace(&self.relation(input)?, name, value),
            QueryKind::WithWindows { input, windows } => self.with_windows(windows).relation(input),
            QueryKind::Sort { input, keys } => self.sort(input, keys),
            QueryKind::Distinct { input, on } => self.distinct(&self.relation(input)?, on.as_deref()),
            QueryKind::Sample { input, fraction, seed } => self.sample(self.relation(input)?, *fraction, *seed),
            QueryKind::Join(join) => self.join(join),
            QueryKind::SetOperation(operation) => self.set_operation(operation),
            QueryKind::With { tables, recursive, body } => self.with(tables, *recursive, body),
            QueryKind::Pivot(pivot) => self.pivot(pivot),
            QueryKind::Unpivot(unpivot) => self.unpivot(unpivot),
        }
    }

    pub fn filter(&self, input: &Relation, condition: &ast::Expr) -> Result<Relation> {
        let mut resolver = Resolver::new(self, &input.scope);
        resolver.reached = Some(Vec::new());
        let resolved = resolver.condition(condition)?;
        resolver.at(condition, |this| this.check_row_wise(&resolved, "WHERE", INVALID_WHERE_CONDITION))?;
        input.reaching(resolver.reached.take(), |plan| resolver.filter(plan, resolved))
    }

    /// The count of a LIMIT or an OFFSET.
    fn row_count(&self, count: &ast::Expr) -> Result<usize> {
        let resolved = Resolver::new(self, &Scope::default()).value(count)?;
        match resolved.is_foldable().then(|| self.env.value_of(&resolved)).transpose()? {
            Some(Value::Int(count @ 0..)) => Ok(count as usize),
            _ => Err(error!(INVALID_LIMIT_LIKE_EXPRESSION, "LIMIT and OFFSET need a constant INT, from 0 up.")
                .at(count.span)),
        }
    }
}

impl Resolver<'_> {
    pub(crate) fn condition(&mut self, condition: &ast::Expr) -> Result<Expr> {
        self.at(condition, |this| match this.value(condition)? {
            resolved if *resolved.data_type() == DataType::Boolean => Ok(resolved),
            other => bail!(
                DATATYPE_MISMATCH::FILTER_NOT_BOOLEAN,
                "A condition must be BOOLEAN, and this is {}.",
                other.data_type()
            ),
        })
    }
}

impl Relation {
    /// The same columns under `names`. `condition` is that of the error for a wrong number of them.
    pub fn renamed(&self, names: &[impl AsRef<str>], condition: Condition) -> Result<Relation> {
        let columns = self.scope.attributes();
        if names.len() != columns.len() {
            bail!(condition, "There are {} column(s), and {} name(s) for them.", columns.len(), names.len());
        }
        let rename = |(column, name): (&Attribute, &_)| {
            Attribute::fresh(Field { name: AsRef::<str>::as_ref(name).into(), ..column.field.clone() })
        };
        let output = columns.iter().zip(names).map(rename).collect();
        Ok(Relation::new(self.plan.clone().project(columns.iter().map(Attribute::expr).collect(), output)))
    }

    /// The same columns after `step`, which may add more, and also reads those `reached` from behind a projection.
    fn reaching(&self, reached: Option<Vec<ColumnId>>, step: impl FnOnce(Plan) -> Result<Plan>) -> Result<Relation> {
        let plan = step(self.exposing(&reached.unwrap_or_default())?)?;
        Ok(Relation::narrowed(plan, self.scope.clone()))
    }

    /// The plan, also giving the columns that only a qualifier reaches.
    pub(crate) fn exposed(&self) -> Result<Plan> {
        self.exposing(&[])
    }

    /// The same, and with the columns `reached` from behind a projection.
    fn exposing(&self, reached: &[ColumnId]) -> Result<Plan> {
        let hidden = self.scope.hidden.iter().flat_map(|hidden| &hidden.columns).map(|column| column.attribute.id);
        let plan = reached.iter().copied().chain(hidden).try_fold(self.plan.clone(), |plan, id| plan.exposing(id));
        plan.ok_or_else(|| error!(UNRESOLVED_COLUMN::WITHOUT_SUGGESTION, "A column here is no longer in the frame."))
    }
}

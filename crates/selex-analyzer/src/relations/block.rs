//! One `SELECT`, from its list to its `ORDER BY`. Those clauses are analyzed together, since any may add an aggregate.

use std::sync::Arc;

use selex_expr::order::SortOrder;
use selex_expr::{Expr, Volatility};
use selex_parser::ast::{self, Grouping, Query, QueryKind, SortKey};
use selex_planner::{Attribute, Plan, RequiredColumns};
use selex_types::condition::{
    Condition, PIPE_OPERATOR_AGGREGATE_EXPRESSION_CONTAINS_NO_AGGREGATE_FUNCTION, QUALIFY_AGGREGATE_NOT_ALLOWED,
    QUALIFY_REQUIRES_WINDOW_FUNCTION, UNRESOLVED_COLUMN, UNSUPPORTED_EXPR_FOR_OPERATOR,
    WINDOW_FUNCTION_NOT_ALLOWED_IN_CLAUSE,
};
use selex_types::{DataType, Result, bail};

use super::grouping::Clause;
use crate::expressions::extracted::Part;
use crate::expressions::{Outputs, Resolver};
use crate::{Analyzer, Relation, Scope};

#[derive(Clone, Copy, Default)]
pub(super) struct Block<'a> {
    pub(super) items: &'a [ast::Expr],
    /// Empty if there is only `HAVING`.
    pub(super) grouping: Option<&'a [Grouping]>,
    pub(super) having: Option<&'a ast::Expr>,
    pub(super) qualify: Option<&'a ast::Expr>,
    pub(super) order_by: &'a [SortKey],
    /// How many of the last items must each hold an aggregate.
    pub(super) aggregates: usize,
}

impl Analyzer<'_> {
    /// `query` with the later clauses of `block`, or `None` if it is not a `SELECT`.
    pub(super) fn select_block(&self, query: &Query, block: Block<'_>) -> Result<Option<Relation>> {
        match &*query.kind {
            QueryKind::Project { input, items } => {
                self.block(&self.relation(input)?, Block { items, ..block }).map(Some)
            }
            QueryKind::Aggregate(ast::Aggregate { input, grouping, items, having }) => {
                let block = Block { items, grouping: Some(grouping), having: having.as_ref(), ..block };
                self.block(&self.relation(input)?, block).map(Some)
            }
            QueryKind::Qualify { input, condition } => {
                self.select_block(input, Block { qualify: Some(condition), ..block })
            }
            QueryKind::WithWindows { input, windows } => self.with_windows(windows).select_block(input, block),
            _ => Ok(None),
        }
    }

    pub(super) fn with_windows(&self, windows: &[(String, ast::Window)]) -> Self {
        let mut analyzer = self.clone();
        analyzer.nesting.windows.extend_from_slice(windows);
        analyzer
    }

    pub(super) fn block(&self, input: &Relation, block: Block<'_>) -> Result<Relation> {
        let mut resolver = Resolver::new(self, &input.scope);
        let mut list = resolver.select_list(&input.scope, block.items)?;
        resolver.in_select_list = false;
        if !list.exprs.iter().rev().take(block.aggregates).all(|expr| resolver.extracted.has(expr, Part::Aggregate)) {
            bail!(
                PIPE_OPERATOR_AGGREGATE_EXPRESSION_CONTAINS_NO_AGGREGATE_FUNCTION,
                "Each item of AGGREGATE needs an aggregate function. Put keys after GROUP BY."
            );
        }
        let keys = resolver.group_keys(block.grouping.unwrap_or_default(), block.items, &list.exprs)?;
        if let Some(input) = keys.with_missing_keys(input) {
            return self.block(&input, block);
        }

        let outputs = Arc::new(Scope::new(std::mem::take(&mut list.columns), None));
        let selected_aggregates = resolver.extracted.aggregates.len();
        let having = block.having.map(|having| {
            resolver.outputs = Some(Outputs { scope: outputs.clone(), exprs: list.exprs.clone(), unless: keys.read() });
            resolver.having(having)
        });
        let mut having = having.transpose()?;
        // QUALIFY sees the select list first only if that has a window.
        let has_window =
            block.qualify.is_some() && list.exprs.iter().any(|expr| resolver.extracted.has(expr, Part::Window));
        resolver.outputs = has_window.then(|| Outputs {
            scope: outputs.clone(),
            exprs: list.exprs.clone(),
            unless: RequiredColumns::default(),
        });
        let has_hidden_aggregates = resolver.extracted.aggregates.len() > selected_aggregates;
        let mut qualify = block.qualify.map(|qualify| resolver.qualify(qualify, &list.exprs)).transpose()?;
        resolver.outputs = None;
        let is_grouped = block.grouping.is_some() || resolver.extracted.has_aggregates();
        let mut order_by =
            resolver.order_by(block.order_by, &outputs, is_grouped && !has_hidden_aggregates, is_grouped)?;

        let mut plan = input.exposed()?;
        if is_grouped {
            let selected = outputs.attributes();
            let rows = list.generators.iter_mut().map(|generator| &mut generator.rows);
            let later = (list.exprs.iter_mut().chain(rows).map(|expr| (expr, Clause::Select)))
                .chain(having.iter_mut().chain(&mut qualify).map(|expr| (expr, Clause::Later(&[]))))
                .chain(order_by.iter_mut().map(|(key, _)| (key, Clause::Later(&selected))));
            plan = resolver.group(plan, keys, later)?;
        }
        if let Some(having) = having {
            plan = resolver.filter(plan, having)?;
        }
        for generator in list.generators {
            plan = resolver.provide(plan, [&generator.rows])?;
            plan = generator.after(plan);
        }
        plan = resolver.provide(plan, list.exprs.iter().chain(&qualify).chain(order_by.iter().map(|(key, _)| key)))?;
        plan = qualify.into_iter().fold(plan, Plan::filter);

        let mut scope = Arc::into_inner(outputs).unwrap_or_default();
        for (column, expr) in scope.columns.iter_mut().zip(&list.exprs) {
            // A key is NULL in the grouping sets that lack it.
            column.attribute.field.nullable |= expr.is_nullable();
        }
        scope.behind = (!is_grouped).then(|| input.scope.clone());
        Ok(Relation { plan: project_sorted(plan, list.exprs, scope.attributes(), order_by), scope: Arc::new(scope) })
    }
}

/// `exprs` as `output`, in the order of `keys`, which may also read other columns of `plan`.
fn project_sorted(plan: Plan, mut exprs: Vec<Expr>, output: Vec<Attribute>, keys: Vec<(Expr, SortOrder)>) -> Plan {
    if keys.is_empty() {
        return plan.project(exprs, output);
    }
    let selected = RequiredColumns::all(&output);
    let mut hidden = RequiredColumns::of(keys.iter().map(|(key, _)| key)).among(plan.output());
    hidden.retain(|column| !selected.contains(column.id));
    exprs.extend(hidden.iter().map(Attribute::expr));
    plan.project(exprs, [&output[..], &hidden].concat()).sort(keys).select(output)
}

impl Resolver<'_> {
    /// `plan` with the windows and subqueries that `exprs` read.
    pub(crate) fn provide<'e>(&mut self, plan: Plan, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<Plan> {
        self.extracted.provide(plan, exprs, &self.env)
    }

    /// The rows of `plan` that meet `condition`. Its subqueries are computed only for rows that meet the rest of it,
    /// and their columns stay.
    pub(super) fn filter(&mut self, plan: Plan, condition: Expr) -> Result<Plan> {
        if !self.extracted.has(&condition, Part::Subquery) {
            return Ok(plan.filter(condition));
        }
        let waits = |test: &Expr| self.extracted.has(test, Part::Subquery) || test.volatility() == Volatility::Volatile;
        let (later, first): (Vec<_>, Vec<_>) = condition.conjuncts().into_iter().partition(waits);
        let plan = self.provide(first.into_iter().fold(plan, Plan::filter), &later)?;
        Ok(later.into_iter().fold(plan, Plan::filter))
    }

    /// Fails if `expr`, which stands in `clause`, has a window, or an aggregate; for that, with `condition`.
    pub(crate) fn check_row_wise(&self, expr: &Expr, clause: &str, condition: Condition) -> Result<()> {
        self.refuse_window(expr, clause)?;
        if self.extracted.has(expr, Part::Grouping) {
            return Err(super::grouping::no_grouping_sets());
        }
        if self.extracted.has(expr, Part::Aggregate) {
            bail!(condition, "An aggregate cannot stand in {clause}. To filter groups, use HAVING.");
        }
        Ok(())
    }

    fn refuse_window(&self, expr: &Expr, clause: &str) -> Result<()> {
        if self.extracted.has(expr, Part::Window) {
            let condition = if let "WHERE" | "HAVING" = clause {
                WINDOW_FUNCTION_NOT_ALLOWED_IN_CLAUSE
            } else {
                UNSUPPORTED_EXPR_FOR_OPERATOR
            };
            bail!(
                condition,
                "A window cannot stand in {clause}. Select it under an alias, or filter on it with QUALIFY."
            );
        }
        Ok(())
    }

    fn having(&mut self, condition: &ast::Expr) -> Result<Expr> {
        self.at(condition, |this| {
            let condition = this.value(condition)?;
            this.refuse_window(&condition, "HAVING")?;
            this.env.cast(condition, &DataType::Boolean)
        })
    }

    fn qualify(&mut self, condition: &ast::Expr, selected: &[Expr]) -> Result<Expr> {
        self.at(condition, |this| {
            let (aggregates, resolved) = (this.extracted.aggregates.len(), this.condition(condition)?);
            let outside_windows = RequiredColumns::of([&resolved]);
            if this.extracted.aggregates[aggregates..].iter().any(|(column, _)| outside_windows.contains(column.id)) {
                bail!(
                    QUALIFY_AGGREGATE_NOT_ALLOWED,
                    "QUALIFY filters on windows. To filter on an aggregate, use HAVING."
                );
            }
            if !selected.iter().chain([&resolved]).any(|expr| this.extracted.has(expr, Part::Window)) {
                bail!(
                    QUALIFY_REQUIRES_WINDOW_FUNCTION,
                    "QUALIFY needs a window, in itself or in the select list. Use WHERE."
                );
            }
            Ok(resolved)
        })
    }

    /// The keys of an `ORDER BY`, in which the names of `outputs` come first.
    fn order_by(
        &mut self,
        keys: &[SortKey],
        outputs: &Arc<Scope>,
        takes_aggregates: bool,
        is_grouped: bool,
    ) -> Result<Vec<(Expr, SortOrder)>> {
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        let exprs = outputs.columns.iter().map(|column| column.attribute.expr()).collect();
        self.outputs = Some(Outputs { scope: outputs.clone(), exprs, unless: RequiredColumns::default() });
        let keys = self.sort_keys(keys, outputs);
        self.outputs = None;
        for (key, _) in keys.iter().flatten() {
            if is_grouped && !takes_aggregates && self.extracted.has(key, Part::Aggregate) {
                bail!(
                    UNRESOLVED_COLUMN::WITH_SUGGESTION,
                    "After a HAVING with an aggregate that is not selected, ORDER BY sees only the select list. Select this aggregate under an alias."
                );
            }
            if is_grouped {
                self.refuse_window(key, "ORDER BY")
            } else {
                self.check_row_wise(key, "ORDER BY", UNSUPPORTED_EXPR_FOR_OPERATOR)
            }?;
        }
        keys
    }
}

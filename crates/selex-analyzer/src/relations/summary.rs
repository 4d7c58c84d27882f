//! `groupBy().agg()` and `|> AGGREGATE`, which are a `SELECT` of the keys and then the aggregates.

use std::sync::Arc;

use selex_parser::ast::{self, ExprKind, Grouping};
use selex_planner::{Attribute, Operator};
use selex_types::condition::UNSUPPORTED_FEATURE;
use selex_types::{Result, Value, bail};

use super::block::Block;
use super::grouping::at_position;
use super::ordering::ordinal;
use crate::{Analyzer, Relation, Scope, ScopeColumn};

/// The `SELECT` that a frame's `agg` stands for.
pub(crate) struct Summary {
    input: Relation,
    items: Vec<ast::Expr>,
    grouping: Vec<Grouping>,
}

impl Analyzer<'_> {
    /// In a pipe, a number in `grouping` is the position of a column of `input`.
    pub(super) fn summarize(
        &self,
        input: Relation,
        grouping: &[Grouping],
        aggregates: &[ast::Expr],
        is_pipe: bool,
    ) -> Result<Relation> {
        let mut items: Vec<ast::Expr> = Vec::new();
        // Each key is selected, and grouped by as a position, so that it is resolved once.
        let mut select = |keys: &Vec<ast::Expr>| {
            let first = items.len();
            for key in keys {
                match (&*key.kind, ordinal(key).filter(|_| is_pipe)) {
                    (_, Some(position)) => items.push(at_position(&input.scope.columns, position)?.reference()),
                    (ExprKind::Star { bound: Some(columns), .. }, _) => items.extend_from_slice(columns),
                    (ExprKind::Star { target, except, .. }, _) if target.is_empty() && except.is_empty() => {
                        items.extend(input.scope.columns.iter().map(ScopeColumn::reference));
                    }
                    _ => items.push(key.clone()),
                }
            }
            Ok((first..items.len()).map(|at| ExprKind::from(Value::Int(at as i32 + 1)).into()).collect::<Vec<_>>())
        };
        let by_position = grouping.iter().map(|element| match element {
            Grouping::Keys(keys) => select(keys).map(Grouping::Keys),
            _ if is_pipe => bail!(
                UNSUPPORTED_FEATURE::PIPE_OPERATOR_AGGREGATE_UNSUPPORTED_CASE,
                "AGGREGATE takes only plain keys. Use SELECT with GROUP BY."
            ),
            Grouping::Rollup(sets) => sets.iter().map(&mut select).collect::<Result<_>>().map(Grouping::Rollup),
            Grouping::Cube(sets) => sets.iter().map(&mut select).collect::<Result<_>>().map(Grouping::Cube),
            Grouping::Sets { keys, sets } => Ok(Grouping::Sets { keys: select(keys)?, sets: sets.clone() }),
        });
        let grouping = by_position.collect::<Result<Vec<_>>>()?;
        items.extend_from_slice(aggregates);
        let aggregates = if is_pipe { aggregates.len() } else { 0 };
        let Relation { plan, scope } =
            self.block(&input, Block { items: &items, grouping: Some(&grouping), aggregates, ..Block::default() })?;
        let mut scope = Scope::new(scope.columns.clone(), None);
        scope.summary = Some(Box::new(Summary { input, items, grouping }));
        Ok(Relation { plan, scope: Arc::new(scope) })
    }

    /// `summarized` under the `HAVING` or `ORDER BY` of `block`, if it comes straight from `agg` and they fit that.
    pub(super) fn summarize_again(&self, summarized: &Relation, block: Block<'_>) -> Option<Relation> {
        let Summary { input, items, grouping } = summarized.scope.summary.as_deref()?;
        // A filter, a sort or a limit since then shares the scope, and has put itself on top of the projection.
        let Operator::Project { input: below, .. } = summarized.plan.operator() else { return None };
        let Operator::Aggregate(_) = below.operator() else { return None };
        let plan = self.block(input, Block { items, grouping: Some(grouping), ..block }).ok()?.plan;
        let (exprs, scope) =
            (plan.output().iter().map(Attribute::expr).collect(), Scope::new(summarized.scope.columns.clone(), None));
        Some(Relation { plan: plan.project(exprs, scope.attributes()), scope: Arc::new(scope) })
    }
}

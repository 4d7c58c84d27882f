//! A select that lists its errors, and carries some columns past the expressions that it computes.

use std::sync::Arc;

use selex_parser::ast;
use selex_planner::{Operator, Plan};
use selex_types::condition::UNSUPPORTED_FEATURE;
use selex_types::{Error, Result, bail};

use crate::{Analyzer, Relation};

impl Analyzer<'_> {
    /// Like [`select_listing_errors`](Self::select_listing_errors), but `items` cannot see the columns of `input` at
    /// the positions `carried`, even through `*`. Those stand in the result just before the list of errors.
    pub fn select_carrying(
        &self,
        input: &Relation,
        items: &[ast::Expr],
        carried: &[usize],
        name: &str,
    ) -> Result<Relation> {
        let mut visible = input.scope.columns.to_vec();
        let carried: Vec<_> = carried.iter().map(|&position| visible[position].attribute.clone()).collect();
        visible.retain(|column| carried.iter().all(|hidden| hidden.id != column.attribute.id));
        let visible = Relation { plan: input.plan.clone(), scope: Arc::new(input.scope.with_columns(visible)) };

        let listed = self.select_listing_errors(&visible, items, name)?.plan;
        let Operator::Project { input, exprs, .. } = listed.operator() else {
            return Err(Error::internal("a select is no projection"));
        };
        let mut exprs = exprs.to_vec();
        let mut output = listed.output().to_vec();
        let errors = output.pop();
        for column in carried {
            if input.output().iter().all(|available| available.id != column.id) {
                bail!(
                    UNSUPPORTED_FEATURE,
                    "Rows cannot be followed one by one through an aggregate. Write them to a file first."
                );
            }
            exprs.push(column.expr());
            output.push(column);
        }
        output.extend(errors);
        Ok(Relation::new(Plan::new(Operator::Project { input: input.clone(), exprs, lists_errors: true }, output)))
    }
}

//! Looking through the projections and filters at the top of a plan.

use foldhash::HashMap;
use selex_expr::{ColumnId, Expr};
use selex_types::Result;

use crate::walk::inline;
use crate::{Operator, Plan};

impl Plan {
    /// The deterministic projections and filters at the top of this plan, the lowest first, and the plan below them.
    pub(crate) fn row_steps(&self) -> (Vec<&Plan>, &Plan) {
        let mut steps = Vec::new();
        let mut below = self;
        while let Operator::Project { input, lists_errors: false, .. } | Operator::Filter { input, .. } =
            below.operator()
            && !below.operator().is_volatile()
        {
            steps.push(below);
            below = input;
        }
        steps.reverse();
        (steps, below)
    }

    /// Whether it is sure to have exactly one row, being an aggregate with no keys.
    pub(crate) fn has_one_row(&self) -> bool {
        let mut below = self;
        while let Operator::Project { input, .. } | Operator::Shared { input, .. } = below.operator() {
            below = input;
        }
        matches!(below.operator(), Operator::Aggregate(aggregate) if aggregate.keys.is_empty())
    }

    pub(crate) fn has_at_most_one_row(&self) -> bool {
        let (_, below) = self.row_steps();
        matches!(below.operator(), Operator::OneRow | Operator::Limit { limit: Some(0 | 1), .. }) || below.has_one_row()
    }
}

/// Adds the columns that `steps` compute to `definitions`, and returns the conjuncts of their filters, in order. All of
/// those have the `definitions` in place of their columns.
pub(crate) fn inline_steps(steps: &[&Plan], definitions: &mut HashMap<ColumnId, Expr>) -> Result<Vec<Expr>> {
    let mut tests = Vec::new();
    for step in steps {
        let exprs = step.operator().exprs().into_iter().map(|expr| inline(expr, definitions));
        let exprs = exprs.collect::<Result<Vec<_>>>()?;
        match step.operator() {
            Operator::Filter { .. } => tests.extend(exprs[0].conjuncts()),
            _ => definitions.extend(step.output().iter().map(|column| column.id).zip(exprs)),
        }
    }
    Ok(tests)
}

//! Simplifies expressions, and removes the operators that then have nothing to do.
//!
//! ```text
//! Union                                          Filter (x > 1)
//!   Filter (true AND CAST(x AS BIGINT) > 1L)  =>   Scan a
//!     Scan a
//!   Filter ('b' = 'a')
//!     Scan b
//! ```

mod comparisons;
mod empty;
mod expressions;

use selex_expr::Environment;
use selex_types::Result;

use self::expressions::Simplifier;
use super::expressions::as_truth;
use super::transform::{bottom_up, with_output};
use crate::{Operator, Plan};

pub(super) fn simplify(plan: &Plan, env: &Environment<'_>) -> Result<Plan> {
    let mut simplifier = Simplifier::new(env);
    bottom_up(plan, &mut |plan| {
        let plan = simplify_expressions(plan, &mut simplifier)?;
        if let Operator::Filter { input, condition } = plan.operator()
            && as_truth(condition) == Some(true)
        {
            return Ok(Some(with_output(input.clone(), plan.output())));
        }
        Ok(Some(empty::without_empty_inputs(&plan).unwrap_or(plan)))
    })
}

fn simplify_expressions(plan: &Plan, simplifier: &mut Simplifier<'_>) -> Result<Plan> {
    let mut operator = plan.operator().clone();
    let exprs = match &mut operator {
        // Every step that fails must be listed.
        Operator::Project { lists_errors: true, .. } => Vec::new(),
        other => other.exprs_mut(),
    };
    let mut is_changed = false;
    for expr in exprs {
        let simplified = simplifier.simplify(expr)?;
        is_changed |= simplified.address() != expr.address();
        *expr = simplified;
    }
    Ok(if is_changed { Plan::new(operator, plan.output().to_vec()) } else { plan.clone() })
}

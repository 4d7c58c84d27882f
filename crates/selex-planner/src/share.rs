//! Makes an operator that calls a non-deterministic user function run once, however many others read it.
//!
//! A common table that is read twice must give both readers the same rows. Most can be computed twice, which holds
//! nothing in memory and lets each reader prune its own copy: even `rand` repeats itself, since its seed is in the plan.

use foldhash::HashMap;
use selex_expr::{Expr, FunctionOrigin, Volatility};
use selex_types::{Result, with_stack};

use crate::{Operator, Plan};

/// `plan` with an [`Operator::Shared`] over each such operator. It must have been decorrelated.
pub(crate) fn share(plan: &Plan) -> Result<Plan> {
    let mut uses = HashMap::default();
    let mut waiting = vec![plan];
    while let Some(plan) = waiting.pop() {
        if is_unrepeatable(plan.operator()) {
            *uses.entry(plan.address()).or_default() += 1;
        }
        waiting.extend(plan.operator().inputs());
    }
    uses.retain(|_, count| *count > 1);
    if uses.is_empty() { Ok(plan.clone()) } else { mark(plan, &uses) }
}

fn mark(plan: &Plan, uses: &HashMap<usize, usize>) -> Result<Plan> {
    let marked = plan.map_inputs(&mut |input| with_stack(|| mark(input, uses)))?;
    // What reads the last step of a recursion has other rows in each step.
    if uses.contains_key(&plan.address()) && !plan.any(&|plan| matches!(plan.operator(), Operator::LastStep(_))) {
        return Ok(Plan::new(Operator::Shared { id: plan.address(), input: marked }, plan.output().to_vec()));
    }
    Ok(marked)
}

fn is_unrepeatable(operator: &Operator) -> bool {
    let is_volatile_user_call = |part: &Expr| {
        let call = part.as_application();
        call.is_some_and(|call| call.volatility == Volatility::Volatile && call.function.origin == FunctionOrigin::User)
    };
    operator.is_volatile() && operator.exprs().into_iter().any(|expr| expr.any(&is_volatile_user_call))
}

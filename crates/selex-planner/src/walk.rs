//! Walking over plans, whatever their operators.

use std::borrow::Borrow;

use foldhash::HashMap;
use selex_expr::{ColumnId, Expr, Volatility};
use selex_types::{Result, with_stack};

use crate::{Aggregate, Join, Operator, Plan, Recursion, Sort, Window, Write};

impl Plan {
    /// Whether `test` holds for this plan or one below it.
    pub fn any(&self, test: &dyn Fn(&Plan) -> bool) -> bool {
        test(self) || self.operator().inputs().into_iter().any(|input| with_stack(|| input.any(test)))
    }

    /// This plan over other inputs, which have the same columns.
    pub(crate) fn map_inputs(&self, change: &mut dyn FnMut(&Plan) -> Result<Plan>) -> Result<Plan> {
        let mut operator = self.operator().clone();
        for input in operator.inputs_mut() {
            *input = change(input)?;
        }
        Ok(Plan::new(operator, self.output().to_vec()))
    }
}

/// `expr` with `definitions` in place of their columns.
pub(crate) fn inline(expr: &Expr, definitions: &HashMap<ColumnId, impl Borrow<Expr>>) -> Result<Expr> {
    expr.replace(&mut |part| Ok(part.as_column().and_then(|id| definitions.get(&id)).map(|to| to.borrow().clone())))
}

/// The inputs of an operator, by whichever kind of reference it is given.
macro_rules! inputs {
    ($operator:expr) => {
        match $operator {
            Operator::OneRow
            | Operator::Memory { .. }
            | Operator::Scan { .. }
            | Operator::Range { .. }
            | Operator::LastStep(_) => Vec::new(),
            Operator::Project { input, .. }
            | Operator::Filter { input, .. }
            | Operator::Limit { input, .. }
            | Operator::Generate { input, .. }
            | Operator::Aggregate(Aggregate { input, .. })
            | Operator::Sort(Sort { input, .. })
            | Operator::Write(Write { input, .. })
            | Operator::Window(Window { input, .. }) => vec![input],
            Operator::Join(Join { left, right, .. })
            | Operator::Recursion(Recursion { anchor: left, step: right, .. }) => vec![left, right],
            Operator::Union(inputs) => Vec::from_iter(inputs),
        }
    };
}

impl Operator {
    pub(crate) fn inputs(&self) -> Vec<&Plan> {
        inputs!(self)
    }

    pub(crate) fn inputs_mut(&mut self) -> Vec<&mut Plan> {
        inputs!(self)
    }

    /// Whether the operator computes something that is different each time.
    pub fn is_volatile(&self) -> bool {
        self.exprs().into_iter().any(|expr| expr.volatility() == Volatility::Volatile)
    }

    /// All that the operator computes from the rows of its inputs.
    pub(crate) fn exprs(&self) -> Vec<&Expr> {
        match self {
            Operator::Project { exprs, .. } => exprs.iter().collect(),
            Operator::Filter { condition: expr, .. } | Operator::Generate { rows: expr, .. } => vec![expr],
            Operator::Aggregate(Aggregate { keys, firsts, calls, .. }) => {
                let args = calls.iter().flat_map(|(_, call)| call.exprs());
                keys.iter().chain(firsts.iter().map(|(_, expr)| expr)).chain(args).collect()
            }
            Operator::Sort(Sort { keys, .. }) => keys.iter().map(|(key, _)| key).collect(),
            Operator::Window(Window { partition_by, order_by, calls, .. }) => {
                let args = calls.iter().flat_map(|(_, call)| call.exprs());
                partition_by.iter().chain(order_by.iter().map(|(key, _)| key)).chain(args).collect()
            }
            Operator::Join(Join { keys, conditions, .. }) => {
                keys.iter().flat_map(|key| [&key.left, &key.right]).chain(conditions).collect()
            }
            _ => Vec::new(),
        }
    }
}

//! Lets the `NOT` of a filter reach an `IN` subquery that lies below a join, a sort, a union or a grouping.
//!
//! In `SELECT DISTINCT a IN (...) AS flag FROM t`, the column `flag` is false where the answer is unknown, so a later
//! `WHERE NOT flag` cannot tell which rows to drop. Spark drops them because it pushes predicates down first. Here a copy of
//! the predicate is pushed down to the operator that defines the column, and the filter itself stays. That costs one walk
//! down the plan for each predicate that reads a nullable BOOLEAN column.

use foldhash::HashMap;
use selex_expr::{Builtin, ColumnId, Expr, Volatility};
use selex_types::{DataType, Result, with_stack};

use super::expressions::negation_below;
use crate::subquery::{Subquery, SubqueryKind};
use crate::walk::inline;
use crate::{Aggregate, Attribute, Join, JoinKind, Operator, Plan, RequiredColumns, Sort};

/// `plan`, with such copies of the predicates of its top operator, if that is a filter or a join.
pub(super) fn push_down_negations(plan: &Plan) -> Result<Plan> {
    let mut operator = plan.operator().clone();
    match &mut operator {
        Operator::Filter { input, condition } => {
            for test in condition.conjuncts() {
                *input = push_down(input, &test)?;
            }
        }
        Operator::Join(Join { left, right, kind, conditions, .. }) if *kind != JoinKind::Full => {
            let keeps_unmatched_left = !matches!(kind, JoinKind::Inner | JoinKind::Semi);
            for test in conditions.iter().flat_map(Expr::conjuncts) {
                let read = RequiredColumns::of([&test]);
                if read.among(left.output()).is_empty() {
                    *right = push_down(right, &test)?;
                } else if read.among(right.output()).is_empty() && !keeps_unmatched_left {
                    *left = push_down(left, &test)?;
                }
            }
        }
        _ => return Ok(plan.clone()),
    }
    Ok(Plan::new(operator, plan.output().to_vec()))
}

/// `plan` with `test` below each `IN` whose column it negates. That drops only rows which do not meet `test`.
fn push_down(plan: &Plan, test: &Expr) -> Result<Plan> {
    if !plan.has_subquery() {
        return Ok(plan.clone());
    }
    let read = RequiredColumns::of([test]);
    let is_flag = |column: &Attribute| column.field.nullable && column.field.data_type == DataType::Boolean;
    // Further down, a test meets rows that the operators in between would have dropped, so it must not be able to fail.
    if !read.among(plan.output()).iter().any(is_flag)
        || test.can_fail()
        || test.volatility() == Volatility::Volatile
        || plan.operator().is_volatile()
    {
        return Ok(plan.clone());
    }
    let has_negation = test.any(&|part| negation_below(part, false));
    plan.map_inputs(&mut |input| {
        let Some(definitions) = definitions(plan, input, test) else { return Ok(input.clone()) };
        // A column of the outer row has no definition either. Spark leaves a test that reads one where it is.
        if !read.ids().iter().all(|column| definitions.contains_key(column)) {
            return Ok(input.clone());
        }
        let test = inline(test, &definitions)?;
        if has_negation && has_in_subquery(&test) {
            return Ok(input.clone().filter(test));
        }
        with_stack(|| push_down(input, &test))
    })
}

/// The columns of `plan` that can be tested on its `input` instead, and what each is there. `None` if `test` must stay.
fn definitions(plan: &Plan, input: &Plan, test: &Expr) -> Option<HashMap<ColumnId, Expr>> {
    let outputs = plan.output().iter().map(|column| column.id);
    let passed_through = || input.output().iter().map(|column| (column.id, column.expr())).collect();
    match plan.operator() {
        Operator::Project { exprs, lists_errors: false, .. } => Some(outputs.zip(exprs.iter().cloned()).collect()),
        Operator::Union(_) => Some(outputs.zip(input.output().iter().map(Attribute::expr)).collect()),
        Operator::Filter { .. } | Operator::Generate { .. } | Operator::Sort(Sort { limit: None, .. }) => {
            Some(passed_through())
        }
        Operator::Aggregate(Aggregate { keys, firsts, .. }) => {
            let is_boolean_key = |expr: &Expr| *expr.data_type() == DataType::Boolean && keys.contains(expr);
            Some(firsts.iter().filter(|(_, expr)| is_boolean_key(expr)).cloned().collect())
        }
        Operator::Join(Join { left, kind, .. }) => {
            // Dropping a row from such a side makes a row of NULLs, which the filter must then drop.
            let is_padded = *kind == JoinKind::Full || *kind != JoinKind::Inner && input.address() != left.address();
            let rejects_nulls = test.as_call_of(Builtin::Not).is_some_and(|not| not.args[0].as_column().is_some());
            if is_padded && !rejects_nulls { None } else { Some(passed_through()) }
        }
        _ => None,
    }
}

fn has_in_subquery(expr: &Expr) -> bool {
    expr.any(&|part| Subquery::of(part).is_some_and(|subquery| subquery.kind == SubqueryKind::In))
}

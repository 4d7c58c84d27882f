//! Turns subqueries and `LATERAL` joins into plain joins, which is all that the executor runs.
//!
//! Each subquery in an operator's expressions is joined to that operator's input, and a column of the join takes its
//! place. Inner subqueries go first. `lateral.rs` does the joining where a subquery reads the outer row.

mod expressions;
mod lateral;
mod negated_columns;
mod negated_filters;

use foldhash::HashMap;
use selex_expr::{Environment, Expr, Volatility};
use selex_types::{Error, Result, with_stack};

use self::expressions::SubqueryJoiner;
use self::negated_columns::inline_negated_columns;
use self::negated_filters::push_down_negations;
use crate::subquery::Subquery;
use crate::{Join, Lateral, Operator, Plan, RequiredColumns};

/// `plan` with no subquery and no [`Operator::Lateral`] in it.
pub(crate) fn decorrelate(plan: &Plan, env: &Environment<'_>) -> Result<Plan> {
    Decorrelation { env, done: HashMap::default() }.rewrite(plan)
}

struct Decorrelation<'a> {
    env: &'a Environment<'a>,
    /// What became of each operator, by its address, so that a shared one stays shared. The clone keeps the address.
    done: HashMap<usize, (Plan, Plan)>,
}

impl Decorrelation<'_> {
    fn rewrite(&mut self, plan: &Plan) -> Result<Plan> {
        if !plan.has_subquery() {
            return Ok(plan.clone());
        }
        if let Some((_, rewritten)) = self.done.get(&plan.address()) {
            return Ok(rewritten.clone());
        }
        let inlined = push_down_negations(&inline_negated_columns(plan)?)?;
        let over_new_inputs = inlined.map_inputs(&mut |input| with_stack(|| self.rewrite(input)))?;
        let rewritten = self.rewrite_operator(&over_new_inputs)?;
        rewritten.check_size()?;
        self.done.insert(plan.address(), (plan.clone(), rewritten.clone()));
        Ok(rewritten)
    }

    /// Deals with the subqueries of the top operator of `plan`. Its inputs have none left.
    fn rewrite_operator(&mut self, plan: &Plan) -> Result<Plan> {
        if !plan.has_subquery() {
            return Ok(plan.clone());
        }
        let output = plan.output().to_vec();
        match plan.operator().clone() {
            Operator::Filter { input, condition } => Ok(self.filter(input, &condition)?.select(output)),
            Operator::Join(Join { mut left, mut right, kind, keys, conditions, build }) => {
                let conditions = self.join_conditions(&mut left, &mut right, &conditions)?;
                Ok(Plan::new(Operator::Join(Join { left, right, kind, keys, conditions, build }), output))
            }
            Operator::Lateral(Lateral { mut left, mut right, mut parameters, kind, conditions }) => {
                let conditions = self.join_conditions(&mut left, &mut right, &conditions)?;
                // The argument of a SQL function can bring a subquery into the value of a parameter.
                let mut joiner = SubqueryJoiner::new(self, left);
                for parameter in &mut parameters {
                    parameter.value = joiner.replace_subqueries(&parameter.value)?;
                }
                let left = joiner.finish();
                let source = left.clone();
                let joined = Lateral { left, right, parameters, kind, conditions }.into_joins(&source, self.env)?;
                Ok(joined.select(output))
            }
            mut operator => {
                let [input] = operator.inputs()[..] else { return Err(Error::internal("a subquery has no input")) };
                let mut joiner = SubqueryJoiner::new(self, input.clone());
                for expr in operator.exprs_mut() {
                    *expr = joiner.replace_subqueries(expr)?;
                }
                *operator.inputs_mut()[0] = joiner.finish();
                Ok(Plan::new(operator, output))
            }
        }
    }

    /// The subqueries of a filter are computed only for the rows that meet the rest of its condition.
    fn filter(&mut self, mut input: Plan, condition: &Expr) -> Result<Plan> {
        let must_wait = |test: &Expr| test.has_subquery() || test.volatility() == Volatility::Volatile;
        let (later, first): (Vec<Expr>, Vec<Expr>) = condition.conjuncts().into_iter().partition(must_wait);
        for test in first {
            input = input.filter(test);
        }
        let mut joiner = SubqueryJoiner::new(self, input);
        let later = later.iter().map(|test| joiner.replace_subqueries(test)).collect::<Result<Vec<_>>>()?;
        let mut filtered = joiner.finish();
        for test in later {
            filtered = filtered.filter(test);
        }
        Ok(filtered)
    }

    /// `conditions` without subqueries. Each of those reads one side only, and is joined to that side.
    fn join_conditions(&mut self, left: &mut Plan, right: &mut Plan, conditions: &[Expr]) -> Result<Vec<Expr>> {
        let mut conditions = conditions.to_vec();
        let right_columns = right.output().to_vec();
        let reads_only_left = |subquery: &Expr| RequiredColumns::of([subquery]).among(&right_columns).is_empty();
        for (side, is_own) in [(left, &reads_only_left as &dyn Fn(&Expr) -> bool), (right, &|_| true)] {
            let mut joiner = SubqueryJoiner::new(self, side.clone()).only(is_own);
            for condition in &mut conditions {
                *condition = joiner.replace_subqueries(condition)?;
            }
            *side = joiner.finish();
        }
        Ok(conditions)
    }

    /// The plan of `subquery`, with no subqueries of its own.
    fn plan_of(&mut self, subquery: &Subquery) -> Result<Plan> {
        with_stack(|| self.rewrite(&subquery.plan))
    }
}

//! Replaces the subqueries in expressions by columns of joins.
//!
//! A scalar subquery is a single join, and `EXISTS` and `IN` are mark joins. As in Spark, `IN` is then never NULL. Where
//! the standard's answer is unknown, it is the one that lets no row through a filter: false, or true under a `NOT`. A `NOT`
//! reaches an `IN` only through `AND`, `OR`, `NOT` and comparisons with `true` or `false`. It does not reach the `IN` of
//! `NOT coalesce(a IN (...), false)`.

use foldhash::HashMap;
use selex_expr::{Builtin, Expr, Volatility};
use selex_types::{DataType, Field, Result, Value, with_stack};

use super::Decorrelation;
use crate::subquery::{Subquery, SubqueryKind, equalities};
use crate::{Attribute, JoinKind, Lateral, Parameter, Plan, RequiredColumns};

/// Joins subqueries to the input of one operator.
pub(super) struct SubqueryJoiner<'j, 'a> {
    decorrelation: &'j mut Decorrelation<'a>,
    /// The input as it came.
    input: Plan,
    /// The input with the joins so far.
    joined: Plan,
    /// Which subqueries to join. The others stay.
    is_wanted: &'j dyn Fn(&Expr) -> bool,
    /// What each expression became, under an even or an odd number of `NOT`s.
    replaced: HashMap<(Expr, bool), Expr>,
    /// Each whole expression so far, and what it became. One that reads an earlier one by its alias gets that same value.
    earlier: Vec<(Expr, Expr)>,
}

impl<'j, 'a> SubqueryJoiner<'j, 'a> {
    pub(super) fn new(decorrelation: &'j mut Decorrelation<'a>, input: Plan) -> Self {
        SubqueryJoiner {
            decorrelation,
            joined: input.clone(),
            input,
            is_wanted: &|_| true,
            replaced: HashMap::default(),
            earlier: Vec::new(),
        }
    }

    pub(super) fn only(self, is_wanted: &'j dyn Fn(&Expr) -> bool) -> Self {
        SubqueryJoiner { is_wanted, ..self }
    }

    pub(super) fn replace_subqueries(&mut self, expr: &Expr) -> Result<Expr> {
        let replaced = self.replace(expr, false)?;
        if expr.has_subquery() {
            self.earlier.push((expr.clone(), replaced.clone()));
        }
        Ok(replaced)
    }

    /// The input, with a column for each subquery that was replaced.
    pub(super) fn finish(self) -> Plan {
        self.joined
    }

    fn replace(&mut self, expr: &Expr, is_negated: bool) -> Result<Expr> {
        let subquery = Subquery::of(expr);
        if !expr.has_subquery() || subquery.is_some() && !(self.is_wanted)(expr) {
            return Ok(expr.clone());
        }
        if is_negated && let Some((_, value)) = self.earlier.iter().find(|(own, _)| own.address() == expr.address()) {
            return Ok(value.clone());
        }
        // Only an unknown answer depends on a NOT, so other subqueries are joined once for both kinds of use.
        let is_negated = match subquery {
            Some(subquery) => is_negated && subquery.kind == SubqueryKind::In && expr.is_nullable(),
            None => is_negated,
        };
        let key = (expr.clone(), is_negated);
        if let Some(known) = self.replaced.get(&key) {
            return Ok(known.clone());
        }
        let negates_children = negation_below(expr, is_negated);
        let children = expr.children().iter().map(|child| with_stack(|| self.replace(child, negates_children)));
        let children = children.collect::<Result<Vec<_>>>()?;
        let replaced = match subquery {
            Some(subquery) => self.join_subquery(subquery, children, is_negated)?.nullable(expr.is_nullable()),
            None => expr.with_children(children),
        };
        self.replaced.insert(key, replaced.clone());
        Ok(replaced)
    }

    /// Joins `subquery`, whose expression has `args`, and returns its value.
    fn join_subquery(&mut self, subquery: &Subquery, mut args: Vec<Expr>, is_negated: bool) -> Result<Expr> {
        let plan = self.decorrelation.plan_of(subquery)?;
        let values = args.split_off(args.len() - subquery.parameters.len());
        let parameter = |(column, value): (&Attribute, Expr)| Parameter { column: column.clone(), value };
        let parameters: Vec<Parameter> = subquery.parameters.iter().zip(values).map(parameter).collect();
        let operands: Vec<Expr> = args.into_iter().map(|operand| self.computed_once(operand)).collect();
        match subquery.kind {
            SubqueryKind::Scalar => {
                let value = plan.output()[0].expr();
                self.join(plan, &parameters, JoinKind::Single, Vec::new())?;
                Ok(value)
            }
            SubqueryKind::Exists if parameters.is_empty() => self.has_row(plan.limit(0, Some(1)), &[], Vec::new()),
            SubqueryKind::Exists => self.has_row(plan, &parameters, Vec::new()),
            SubqueryKind::In if is_negated => self.may_have_equal_row(plan, &parameters, &operands),
            SubqueryKind::In => {
                let tests = equalities(&operands, &plan, self.decorrelation.env)?;
                self.has_row(plan, &parameters, tests)
            }
        }
    }

    /// `value`, as a column of the input if it is different each time. A join computes its conditions for each pair.
    fn computed_once(&mut self, value: Expr) -> Expr {
        if value.volatility() != Volatility::Volatile {
            return value;
        }
        let column = Attribute::fresh(Field::new("operand", value.data_type().clone(), value.is_nullable()));
        self.joined = self.joined.clone().extend(vec![value], std::slice::from_ref(&column));
        column.expr()
    }

    /// Whether `plan` has a row that equals `operands`, or that could if its NULLs and theirs were known.
    fn may_have_equal_row(&mut self, plan: Plan, parameters: &[Parameter], operands: &[Expr]) -> Result<Expr> {
        let env = self.decorrelation.env;
        let tests = equalities(operands, &plan, env)?;
        let ([operand], [column]) = (operands, plan.output()) else {
            let is_not_false = |test| env.call(Builtin::Coalesce, [test, Expr::literal(true)]);
            let tests = tests.into_iter().map(is_not_false).collect::<Result<_>>()?;
            return self.has_row(plan, parameters, tests);
        };
        // For one operand, two cheap joins do: one by a key, and one with at most two rows that say whether the subquery
        // has a NULL and whether it has anything else.
        let is_null = Attribute::fresh(Field::new("is_null", DataType::Boolean, false));
        let kinds = plan.clone().project(vec![env.call(Builtin::IsNull, [column.expr()])?], vec![is_null.clone()]);
        let kinds = kinds.distinct(vec![is_null.expr()]);
        let meets_null = env.call(Builtin::Or, [is_null.expr(), env.call(Builtin::IsNull, [operand.clone()])?])?;
        let is_found = self.has_row(plan, parameters, tests)?;
        let is_unknown = self.has_row(kinds, parameters, vec![meets_null])?;
        env.call(Builtin::Or, [is_found, is_unknown])
    }

    /// Whether `plan` has a row that meets `conditions`.
    fn has_row(&mut self, plan: Plan, parameters: &[Parameter], conditions: Vec<Expr>) -> Result<Expr> {
        let mark = Attribute::fresh(Field::new("exists", DataType::Boolean, false));
        self.join(plan, parameters, JoinKind::Mark(mark.id), conditions)?;
        Ok(mark.expr())
    }

    fn join(&mut self, right: Plan, parameters: &[Parameter], kind: JoinKind, conditions: Vec<Expr>) -> Result<()> {
        // The values of the parameters are collected in a second run of the left side. Leaving the earlier joins out of
        // that keeps the plan from doubling with each subquery.
        let read = RequiredColumns::of(parameters.iter().map(|parameter| &parameter.value));
        let reads_earlier_join = read.among(self.joined.output()).len() > read.among(self.input.output()).len();
        let source = if reads_earlier_join { &self.joined } else { &self.input };
        let lateral = Lateral { left: self.joined.clone(), right, parameters: parameters.to_vec(), kind, conditions };
        self.joined = lateral.into_joins(source, self.decorrelation.env)?;
        Ok(())
    }
}

/// Whether the children of `expr` count as negated, if `expr` itself `is_negated` or not.
pub(super) fn negation_below(expr: &Expr, is_negated: bool) -> bool {
    let Some(call) = expr.as_application() else { return false };
    let compares_with = |truth: bool| call.args.iter().any(|arg| arg.as_constant() == Some(Value::Boolean(truth)));
    match call.function.properties.builtin {
        Some(Builtin::And | Builtin::Or) => is_negated,
        Some(Builtin::Not) => !is_negated,
        Some(Builtin::Equal) if compares_with(true) => is_negated,
        Some(Builtin::Equal) if compares_with(false) => !is_negated,
        _ => false,
    }
}

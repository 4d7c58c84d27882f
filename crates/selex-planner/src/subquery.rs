//! Queries that run for each row of another: subqueries in expressions, and the right side of a `LATERAL` join.
//!
//! Such a query reads no column of the query around it. It has *parameters* instead: columns that no operator gives, and
//! whose values come from the outer row. Those values are ordinary expressions of the outer query, so whatever rewrites or
//! inspects expressions needs to know nothing of subqueries. [`decorrelate`](crate::decorrelate) turns both kinds into joins, or into
//! [values](crate::SubqueryValue) where they have no parameters.

use std::sync::Arc;

use foldhash::HashMap;
use selex_expr::{Body, Builtin, Environment, Expr};
use selex_types::{DataType, Result, with_stack};

use crate::fingerprint::fingerprint;
use crate::{Attribute, JoinKind, Operator, Plan};

/// A column that a subquery reads, and the expression of the outer query that gives its value.
#[derive(Clone)]
pub struct Parameter {
    pub column: Attribute,
    pub value: Expr,
}

/// A join whose right side is computed again for each left row.
#[derive(Clone)]
pub struct Lateral {
    pub left: Plan,
    /// It gives no column of `left`, though an operator inside it may.
    pub right: Plan,
    pub parameters: Vec<Parameter>,
    pub kind: JoinKind,
    pub conditions: Vec<Expr>,
}

/// The body of a subquery expression. The expression's arguments are the operands of `IN`, if it is one, and then a
/// value for each of `parameters`.
pub(crate) struct Subquery {
    pub(crate) kind: SubqueryKind,
    pub(crate) plan: Plan,
    pub(crate) parameters: Vec<Attribute>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum SubqueryKind {
    Scalar,
    Exists,
    /// It has an operand for each column of the plan.
    In,
}

impl Subquery {
    /// The body of `expr`, if that is a subquery.
    pub(crate) fn of(expr: &Expr) -> Option<&Subquery> {
        let Body::Subquery(body) = &expr.as_application()?.body else { return None };
        body.downcast_ref()
    }
}

impl Plan {
    /// The value in this plan's one column: NULL if it has no row, and an error if it has several.
    pub fn scalar_subquery(self, parameters: Vec<Parameter>, env: &Environment<'_>) -> Expr {
        let data_type = self.output()[0].field.data_type.clone();
        self.subquery(SubqueryKind::Scalar, Vec::new(), parameters, data_type, env).nullable(true)
    }

    /// Whether this plan has a row.
    pub fn exists_subquery(self, parameters: Vec<Parameter>, env: &Environment<'_>) -> Expr {
        self.subquery(SubqueryKind::Exists, Vec::new(), parameters, DataType::Boolean, env)
    }

    /// Whether this plan has a row that equals `operands`, which have the types of its columns.
    pub fn in_subquery(self, operands: Vec<Expr>, parameters: Vec<Parameter>, env: &Environment<'_>) -> Expr {
        let nullable = operands.iter().any(Expr::is_nullable) || self.output().iter().any(|own| own.field.nullable);
        self.subquery(SubqueryKind::In, operands, parameters, DataType::Boolean, env).nullable(nullable)
    }

    /// Like [`join`](Self::join), for a `right` side that reads `parameters`.
    pub fn lateral_join(self, right: Plan, parameters: Vec<Parameter>, kind: JoinKind, conditions: Vec<Expr>) -> Plan {
        if parameters.is_empty() {
            return self.join(right, kind, conditions);
        }
        let output = kind.output(&self, &right);
        Plan::new(Operator::Lateral(Lateral { left: self, right, parameters, kind, conditions }), output)
    }

    /// This plan over other inputs and with other plans in its subqueries, which all have the same columns.
    pub(crate) fn map_subplans(&self, change: &mut dyn FnMut(&Plan) -> Result<Plan>) -> Result<Plan> {
        let mut operator = self.operator().clone();
        for input in operator.inputs_mut() {
            *input = change(input)?;
        }
        // An expression that reads another by its alias has that same node, and must keep it.
        let mut done = HashMap::default();
        for expr in operator.exprs_mut() {
            *expr = map_subqueries(expr, change, &mut done)?;
        }
        Ok(Plan::new(operator, self.output().to_vec()))
    }

    fn subquery(
        self,
        kind: SubqueryKind,
        mut args: Vec<Expr>,
        parameters: Vec<Parameter>,
        data_type: DataType,
        env: &Environment<'_>,
    ) -> Expr {
        let mut columns = Vec::new();
        for Parameter { column, value } in parameters {
            columns.push(column);
            args.push(value);
        }
        let name = match kind {
            SubqueryKind::Scalar => "subquery",
            SubqueryKind::Exists => "exists",
            SubqueryKind::In => "in_subquery",
        };
        let subquery = Subquery { kind, plan: self, parameters: columns };
        env.subquery(name, fingerprint(&subquery), Arc::new(subquery), args, data_type)
    }
}

/// `expr` with another plan in each subquery. `done` goes by addresses.
fn map_subqueries(
    expr: &Expr,
    change: &mut dyn FnMut(&Plan) -> Result<Plan>,
    done: &mut HashMap<usize, Expr>,
) -> Result<Expr> {
    if !expr.has_subquery() {
        return Ok(expr.clone());
    }
    if let Some(known) = done.get(&expr.address()) {
        return Ok(known.clone());
    }
    let children = expr.children().iter().map(|child| with_stack(|| map_subqueries(child, change, done)));
    let mut changed = expr.with_children(children.collect::<Result<_>>()?);
    if let Some(Subquery { kind, plan, parameters }) = Subquery::of(expr) {
        let body = Subquery { kind: *kind, plan: change(plan)?, parameters: parameters.clone() };
        changed = changed.adjust(|call| call.body = Body::Subquery(Arc::new(body)));
    }
    done.insert(expr.address(), changed.clone());
    Ok(changed)
}

/// `operands[0] = plan.output()[0]`, and so on.
pub(crate) fn equalities(operands: &[Expr], plan: &Plan, env: &Environment<'_>) -> Result<Vec<Expr>> {
    let equal = |(operand, column): (&Expr, &Attribute)| env.call(Builtin::Equal, [operand.clone(), column.expr()]);
    operands.iter().zip(plan.output()).map(equal).collect()
}

//! Subqueries that have one value for the whole query, which PostgreSQL calls init plans.
//!
//! Such a subquery is no join. It stays in its expression as a leaf that reads no column and cannot fail, so a condition
//! carries it down to a scan. The executor computes it before it compiles that expression, and puts in a literal.

use std::sync::Arc;

use selex_expr::{Body, Environment, Expr};
use selex_types::Result;

use crate::{Operator, Plan};

/// The value in the one column of `plan`: NULL if it has no row, and an error if it has several.
pub struct SubqueryValue {
    /// Two with the same id are computed once.
    pub id: u64,
    /// It reads nothing of the query around it.
    pub plan: Plan,
}

impl SubqueryValue {
    /// The body of `expr`, if that is such a leaf.
    pub fn of(expr: &Expr) -> Option<&SubqueryValue> {
        let Body::Subquery(body) = &expr.as_application()?.body else { return None };
        body.downcast_ref()
    }

    pub(crate) fn into_expr(self, env: &Environment<'_>) -> Expr {
        let data_type = self.plan.output()[0].field.data_type.clone();
        let leaf = env.subquery("subquery", self.id, Arc::new(self), Vec::new(), data_type);
        leaf.adjust(|call| call.function.properties.never_fails = true).stable().nullable(true)
    }
}

impl Operator {
    /// The leaves in the operator's own expressions that are a [`SubqueryValue`].
    pub(crate) fn values(&self) -> Vec<Expr> {
        let mut leaves = Vec::new();
        for expr in self.exprs().into_iter().filter(|expr| expr.has_subquery()) {
            expr.visit(&mut |part| {
                if SubqueryValue::of(part).is_some() {
                    leaves.push(part.clone());
                }
                part.has_subquery()
            });
        }
        leaves
    }

    /// Gives each [`SubqueryValue`] in the operator's own expressions the plan that `change` returns for it.
    pub(crate) fn map_values(&mut self, change: &mut dyn FnMut(&SubqueryValue) -> Result<Plan>) -> Result<()> {
        for expr in self.exprs_mut().into_iter().filter(|expr| expr.has_subquery()) {
            *expr = expr.replace(&mut |part| {
                let Some(value) = SubqueryValue::of(part) else { return Ok(None) };
                let body = Body::Subquery(Arc::new(SubqueryValue { id: value.id, plan: change(value)? }));
                Ok(Some(part.clone().adjust(|call| call.body = body)))
            })?;
        }
        Ok(())
    }
}

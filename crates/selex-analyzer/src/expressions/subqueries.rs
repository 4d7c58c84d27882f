//! Subqueries in expressions.

use selex_expr::{Builtin, Expr};
use selex_parser::ast::{self, Query};
use selex_planner::{Attribute, JoinKind, Plan, Subquery};
use selex_types::coercion::common_type;
use selex_types::condition::{
    DATATYPE_MISMATCH, INVALID_SUBQUERY_EXPRESSION, UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY,
};
use selex_types::{DataType, Field, Result, Span, bail};

use super::{Resolved, Resolver};
use crate::Analyzer;
use crate::nesting::Correlation;

impl Resolver<'_> {
    pub(super) fn scalar_subquery(&mut self, query: &Query, span: Span) -> Result<Resolved> {
        let (plan, correlation, text) = self.subquery("scalarsubquery", query)?;
        let [column] = plan.output() else {
            let condition = INVALID_SUBQUERY_EXPRESSION::SCALAR_SUBQUERY_RETURN_MORE_THAN_ONE_OUTPUT_COLUMN;
            bail!(condition, "A subquery that stands for one value has {} columns.", plan.output().len());
        };
        let column = Attribute { id: column.id, field: Field { nullable: true, ..column.field.clone() } };
        let subquery =
            Subquery { plan: plan.clone(), outer: correlation.values, kind: JoinKind::Single, conditions: Vec::new() };
        let value = self.extracted.subquery(column, subquery);
        Ok(Resolved::new(self.shared(value, span, &plan, Vec::new()), text))
    }

    pub(super) fn exists(&mut self, query: &Query, span: Span) -> Result<Resolved> {
        let (mut plan, correlation, text) = self.subquery("exists", query)?;
        if correlation.values.is_empty() {
            plan = plan.limit(0, Some(1));
        }
        let found = self.has_row(&plan, &correlation, Vec::new());
        Ok(Resolved::new(self.shared(found, span, &plan, Vec::new()), text))
    }

    /// As in Spark, the answer is never NULL: an unknown one is whichever does not let the row through.
    pub(super) fn in_subquery(&mut self, values: &[ast::Expr], query: &Query, span: Span) -> Result<Resolved> {
        let values = values.iter().map(|value| self.resolve(value)).collect::<Result<Vec<_>>>()?;
        let (plan, correlation, list) = self.subquery("listquery", query)?;
        if values.len() != plan.output().len() {
            let (left, right) = (values.len(), plan.output().len());
            bail!(
                DATATYPE_MISMATCH::IN_SUBQUERY_LENGTH_MISMATCH,
                "IN has {left} value(s) on its left, and {right} column(s) in its subquery."
            );
        }
        let equal = |(value, column): (&Resolved, &Attribute)| {
            let (left, right) = (value.expr.data_type(), &column.field.data_type);
            let common = common_type(&[left, right], &self.env.settings)
                .or_else(|| left.same_structure(right).then(|| left.as_nullable()));
            let Some(common) = common else {
                bail!(DATATYPE_MISMATCH::IN_SUBQUERY_DATA_TYPE_MISMATCH, "IN cannot compare {left} with {right}.");
            };
            self.env.call(
                Builtin::Equal,
                vec![self.env.cast(value.expr.clone(), &common)?, self.env.cast(column.expr(), &common)?],
            )
        };
        let tests = values.iter().zip(plan.output()).map(equal).collect::<Result<Vec<_>>>()?;
        let nullable = tests.iter().any(Expr::is_nullable);
        let not_false = |test: &Expr| self.env.call(Builtin::Coalesce, vec![test.clone(), Expr::literal(true)]);
        let found = match &tests[..] {
            _ if !(nullable && self.is_negated) => self.has_row(&plan, &correlation, tests),
            // Any row will do for a NULL on the left, so the rows that are not NULL are as good as one.
            [test] => {
                let [left, right] = [0, 1].map(|side| {
                    self.env.call(Builtin::IsNull, test.children().get(side).cloned().into_iter().collect::<Vec<_>>())
                });
                let is_null = Attribute::fresh(Field::new("is_null", DataType::Boolean, false));
                let kinds = plan.clone().project(vec![right?], vec![is_null.clone()]).distinct(vec![is_null.expr()]);
                let unknown = self.env.call(Builtin::Or, vec![is_null.expr(), left?])?;
                let either =
                    vec![self.has_row(&plan, &correlation, tests), self.has_row(&kinds, &correlation, vec![unknown])];
                self.env.call(Builtin::Or, either)?
            }
            several => {
                let tests = several.iter().map(not_false).collect::<Result<_>>()?;
                self.has_row(&plan, &correlation, tests)
            }
        };
        let text = self.text(|| match &values[..] {
            [only] => format!("({} IN ({list}))", only.text),
            several => {
                let field = |(at, value): (usize, &Resolved)| {
                    format!("{}, {}", value.label.as_deref().map_or(format!("_{at}"), str::to_owned), value.text)
                };
                format!(
                    "(named_struct({}) IN ({list}))",
                    several.iter().enumerate().map(field).collect::<Vec<_>>().join(", ")
                )
            }
        });
        let operands = values.into_iter().map(|value| value.expr).chain([Expr::literal(self.is_negated)]).collect();
        Ok(Resolved::new(self.shared(found.nullable(nullable), span, &plan, operands), text))
    }

    /// `value`, or that of an earlier subquery with the same text and `operands`, so that a key of GROUP BY matches.
    fn shared(&mut self, value: Expr, span: Span, plan: &Plan, operands: Vec<Expr>) -> Expr {
        let written = self.env.sql.as_deref().and_then(|sql| sql.get(span.range())).unwrap_or_default();
        // The same text means something else with another `?`, or in another call of a SQL function.
        let may_differ = written.is_empty() || written.contains('?') || !self.analyzer.nesting.calls.is_empty();
        if may_differ || plan.any(&|plan| plan.operator().is_volatile()) {
            return value;
        }
        self.extracted.known_subqueries.entry((written.to_owned(), operands)).or_insert(value).clone()
    }

    /// The plan of `query`, what it reads of this row, and its name.
    fn subquery(&self, kind: &str, query: &Query) -> Result<(Plan, Correlation, String)> {
        if !self.variables.is_empty() {
            bail!(
                UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY::HIGHER_ORDER_FUNCTION,
                "A lambda cannot hold a subquery. Select it as a column first."
            );
        }
        let analyzer = Analyzer { env: self.env.clone(), ..self.analyzer.clone() };
        let (relation, correlation) = analyzer.subquery(self.scope, query)?;
        let text = self.text(|| format!("{kind}({})", correlation.names.join(", ")));
        Ok((relation.plan, correlation, text))
    }

    /// Whether `plan` has a row that meets `conditions`.
    fn has_row(&mut self, plan: &Plan, correlation: &Correlation, conditions: Vec<Expr>) -> Expr {
        let column = Attribute::fresh(Field::new("exists", DataType::Boolean, false));
        let subquery = Subquery {
            plan: plan.clone(),
            outer: correlation.values.clone(),
            kind: JoinKind::Mark(column.id),
            conditions,
        };
        self.extracted.subquery(column, subquery)
    }
}

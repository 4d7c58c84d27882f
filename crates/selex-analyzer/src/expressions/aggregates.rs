//! Calls of aggregate and window functions, with their clauses.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use selex_expr::order::SortOrder;
use selex_expr::{Body, Builtin, Expr, Modifiers, Role, Volatility};
use selex_parser::ast::{self, Call, ExprKind, SortKey};
use selex_planner::AggregateCall;
use selex_types::condition::{
    _LEGACY_ERROR_TEMP_1031, AGGREGATE_FUNCTION_WITH_NONDETERMINISTIC_EXPRESSION, DATATYPE_MISMATCH,
    DISTINCT_WINDOW_FUNCTION_UNSUPPORTED, INVALID_AGGREGATE_FILTER, INVALID_SQL_SYNTAX,
    INVALID_USAGE_OF_STAR_WITH_TABLE_IDENTIFIER_IN_COUNT, NESTED_AGGREGATE_FUNCTION, UNSUPPORTED_EXPR_FOR_OPERATOR,
    UNSUPPORTED_EXPR_FOR_WINDOW, UNSUPPORTED_FEATURE, UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY,
    WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE,
};
use selex_types::{DataType, Result, Span, Value, bail};

use super::calls::Found;
use super::extracted::Part;
use super::{Resolved, Resolver};

impl Resolver<'_> {
    /// A call of a function that is not computed from one row.
    pub(super) fn aggregate(&mut self, function: &Found<'_>, call: &Call, span: Span) -> Result<Resolved> {
        let name: &str = &(**function).name;
        check_clauses(function, call)?;
        let is_grouped = call.over.is_none();
        // The arguments are of the rows before grouping, so they do not see the select list.
        let outputs = self.outputs.take_if(|_| is_grouped);
        let lateral_uses = self.lateral_uses;
        let bound = self.bind_with_clauses(function, call, span);
        self.outputs = outputs.or(self.outputs.take());
        let (bound, filter) = bound?;

        if let Some(window) = &call.over {
            let resolved = self.windowed(function, call, window, bound, filter)?;
            if self.in_select_list && self.lateral_uses > lateral_uses {
                bail!(
                    UNSUPPORTED_FEATURE::LATERAL_COLUMN_ALIAS_IN_WINDOW,
                    "A window cannot read an alias from its own select list. Use a subquery."
                );
            }
            return Ok(resolved);
        }
        if self.in_select_list && self.lateral_uses > lateral_uses {
            bail!(
                UNSUPPORTED_FEATURE::LATERAL_COLUMN_ALIAS_IN_AGGREGATE_FUNC,
                "An aggregate cannot read an alias from its own select list. Use a subquery."
            );
        }
        if function.role == Role::Grouping {
            let expr = self.extracted.grouping(name, bound.expr.data_type().clone(), bound.expr.children().to_vec());
            return Ok(Resolved::new(expr, bound.text));
        }
        let filter = match (filter, self.pivot_filter.clone()) {
            (Some(own), Some(pivot)) => Some(self.env.call(Builtin::And, vec![pivot, own])?),
            (own, pivot) => own.or(pivot),
        };
        let expr = bound.expr.replace(&mut |part| {
            let Some(call) = self.operator_call(part, call, &filter)? else { return Ok(None) };
            call.exprs().try_for_each(|arg| self.check_aggregated(arg))?;
            Ok(Some(self.extracted.aggregate(call)))
        })?;
        Ok(Resolved::new(expr, bound.text))
    }

    /// `part` as an operator computes it, if it is an application of an aggregate or a window function.
    pub(super) fn operator_call(
        &self,
        part: &Expr,
        call: &Call,
        filter: &Option<Expr>,
    ) -> Result<Option<AggregateCall>> {
        if part.as_application().is_none_or(|applied| matches!(applied.body, Body::Kernel(_))) {
            return Ok(None);
        }
        let is_variable = |part: &Expr| self.variables.iter().any(|(_, variable)| variable == part);
        if part.any(&is_variable) {
            bail!(UNSUPPORTED_EXPR_FOR_OPERATOR, "An aggregate or a window cannot read the parameter of a lambda.");
        }
        // A row that the filter rejects must raise no error.
        let guard = |arg: &Expr| match filter {
            Some(filter) if !arg.children().is_empty() => {
                self.env.call(Builtin::If, vec![filter.clone(), arg.clone(), Expr::null(arg.data_type().clone())])
            }
            _ => Ok(arg.clone()),
        };
        let clauses = (
            call.ignore_nulls,
            call.within_group.iter().map(|key| (key.descending, key.nulls_first)).collect::<Vec<_>>(),
        );
        let function = part.with_children(part.children().iter().map(guard).collect::<Result<_>>()?);
        let function =
            function.adjust(|applied| applied.identity = FixedState::default().hash_one((applied.identity, clauses)));
        Ok(Some(AggregateCall { function, filter: filter.clone(), distinct: call.distinct }))
    }

    pub(crate) fn sort_key(&mut self, key: &SortKey) -> Result<(Resolved, SortOrder)> {
        let value = self.resolve(&key.value)?;
        check_orderable(&value.expr).map_err(|error| error.at(key.value.span))?;
        Ok((value, sort_order(key)))
    }

    fn bind_with_clauses(&mut self, function: &Found<'_>, call: &Call, span: Span) -> Result<(Resolved, Option<Expr>)> {
        let key = |key| {
            self.sort_key(key)
                .map(|(value, order)| (value.into_argument(), order))
                .map(|((expr, written), order)| (expr, order, written))
        };
        let within_group = call.within_group.iter().map(key).collect::<Result<_>>()?;
        let modifiers = Modifiers { distinct: call.distinct, ignore_nulls: call.ignore_nulls, within_group };
        let one: [ast::Expr; 1] = [ExprKind::from(Value::Int(1)).into()];
        let args = match &call.args[..] {
            [only]
                if let ExprKind::Star { target, except, .. } = &*only.kind
                    && function.properties.builtin == Some(Builtin::Count) =>
            {
                match &target[..] {
                    [] if except.is_empty() && !call.distinct => &one,
                    [table]
                        if self
                            .scope
                            .columns
                            .iter()
                            .any(|column| column.is_in(table, self.env.settings.case_sensitive)) =>
                    {
                        bail!(
                            INVALID_USAGE_OF_STAR_WITH_TABLE_IDENTIFIER_IN_COUNT,
                            "Write count(*) for all rows, or name the columns."
                        )
                    }
                    _ => &call.args[..],
                }
            }
            args => args,
        };
        let mut bound = self.bind(function, args, modifiers, span)?;
        let Some(filter) = &call.filter else { return Ok((bound, None)) };
        let Resolved { expr: filter, text, .. } = self.resolve(filter)?;
        let (cause, fault) = if *filter.data_type() != DataType::Boolean {
            (INVALID_AGGREGATE_FILTER::NOT_BOOLEAN, "is not BOOLEAN")
        } else if filter.volatility() == Volatility::Volatile {
            (INVALID_AGGREGATE_FILTER::NON_DETERMINISTIC, "is not deterministic")
        } else if call.over.is_none() && self.extracted.has(&filter, Part::Aggregate) {
            (INVALID_AGGREGATE_FILTER::CONTAINS_AGGREGATE, "holds an aggregate")
        } else if self.extracted.has(&filter, Part::Window) {
            (INVALID_AGGREGATE_FILTER::CONTAINS_WINDOW_FUNCTION, "holds a window")
        } else {
            bound.text = self.text(|| format!("{} FILTER (WHERE {text})", bound.text));
            return Ok((bound, Some(filter)));
        };
        bail!(cause, "The condition after FILTER {fault}.")
    }

    /// Checks something that an aggregate reads from each row.
    fn check_aggregated(&self, arg: &Expr) -> Result<()> {
        if self.extracted.has(arg, Part::Aggregate) {
            bail!(NESTED_AGGREGATE_FUNCTION, "An aggregate cannot hold another. Compute the inner one in a subquery.");
        }
        if self.extracted.has(arg, Part::Window) {
            bail!(_LEGACY_ERROR_TEMP_1031, "An aggregate cannot hold a window. Compute the window in a subquery.");
        }
        if arg.volatility() == Volatility::Volatile {
            bail!(
                AGGREGATE_FUNCTION_WITH_NONDETERMINISTIC_EXPRESSION,
                "An aggregate's argument must be deterministic. Compute it in a subquery."
            );
        }
        let nesting = &self.analyzer.nesting;
        if let Some(outer) = nesting.outers.last()
            && nesting.calls.is_empty()
            && arg.any(&|part| outer.stands_in(part))
        {
            bail!(
                UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY::CORRELATED_REFERENCE,
                "An aggregate in a subquery cannot read a column of the outer query."
            );
        }
        Ok(())
    }
}

pub(crate) fn sort_order(key: &SortKey) -> SortOrder {
    SortOrder { descending: key.descending, nulls_first: key.nulls_first }
}

pub(crate) fn check_orderable(key: &Expr) -> Result<()> {
    if !key.data_type().is_orderable() {
        bail!(DATATYPE_MISMATCH::INVALID_ORDERING_TYPE, "Values of the type {} have no order.", key.data_type());
    }
    Ok(())
}

fn check_clauses(function: &selex_expr::Function, call: &Call) -> Result<()> {
    let name = &function.name;
    let role = function.role;
    let is_aggregate = role == Role::Aggregate;
    let refused = [
        (call.distinct && !is_aggregate, "DISTINCT"),
        (call.filter.is_some() && !is_aggregate, "FILTER"),
        (call.ignore_nulls.is_some() && !function.properties.takes_null_treatment, "IGNORE NULLS or RESPECT NULLS"),
        (!call.within_group.is_empty() && !function.properties.takes_within_group, "WITHIN GROUP"),
    ];
    if let Some((_, clause)) = refused.iter().find(|(is_refused, _)| *is_refused) {
        bail!(INVALID_SQL_SYNTAX::FUNCTION_WITH_UNSUPPORTED_SYNTAX, "`{name}` cannot take {clause}.");
    }
    match call.over {
        None if role == Role::Window => {
            bail!(WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE, "`{name}` needs OVER (ORDER BY ...).")
        }
        Some(_) if role == Role::Grouping => {
            bail!(UNSUPPORTED_EXPR_FOR_WINDOW, "`{name}` cannot take OVER.")
        }
        Some(_) if call.distinct => {
            bail!(
                DISTINCT_WINDOW_FUNCTION_UNSUPPORTED,
                "A window cannot take DISTINCT. To count distinct values, use size(collect_set(...))."
            )
        }
        _ => Ok(()),
    }
}

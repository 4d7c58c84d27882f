//! `OVER (...)`: calls of window functions, and the keys of their windows.

use selex_expr::Role;
use selex_expr::order::SortOrder;
use selex_parser::ast::{Call, Window, WindowSpec};
use selex_planner::{FrameBound, WindowCall};
use selex_types::condition::{
    DISTINCT_WINDOW_FUNCTION_UNSUPPORTED, EXPRESSION_TYPE_IS_NOT_ORDERABLE, INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC,
    MISSING_WINDOW_SPECIFICATION, WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE,
};
use selex_types::{Result, Span, bail, same_name};

use super::aggregates::BoundCall;
use super::context::EnclosingCall;
use super::extracted::WindowKeys;
use super::functions::Declared;
use super::{Resolved, Resolver};

impl<'a> Resolver<'a> {
    /// A call of a window function, or of an aggregate with `OVER`.
    pub(super) fn window_call(&self, function: &Declared<'_>, call: &Call, span: Span) -> Result<Resolved> {
        let name = &function.name;
        let inside = Resolver { enclosing_call: Some(EnclosingCall::Window), ..*self };
        let BoundCall { function: bound, filter } = inside.bind_with_clauses(function, call, span)?;
        let Some(window) = &call.over else {
            bail!(WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE, "`{name}` needs OVER (ORDER BY ...).");
        };
        if call.distinct && function.role == Role::Aggregate {
            bail!(
                DISTINCT_WINDOW_FUNCTION_UNSUPPORTED,
                "A window cannot take DISTINCT. To count distinct values, use size(collect_set(...))."
            );
        }

        let spec = self.window_spec(window)?;
        let partition_by = spec.partition_by.iter().map(|key| inside.resolve(key)).collect::<Result<Vec<_>>>()?;
        if let Some(key) = partition_by.iter().find(|key| !key.expr.data_type().is_orderable()) {
            bail!(EXPRESSION_TYPE_IS_NOT_ORDERABLE, "A window cannot be partitioned by {}.", key.expr.data_type());
        }
        let order_by = spec.order_by.iter().map(|key| inside.sort_key(key)).collect::<Result<Vec<_>>>()?;
        let keys = WindowKeys {
            partition_by: partition_by.iter().map(|key| key.expr.clone()).collect(),
            order_by: order_by.iter().map(|(key, order)| (key.expr.clone(), *order)).collect(),
        };
        self.refuse_lambda_variables(keys.partition_by.iter().chain(keys.order_by.iter().map(|(key, _)| key)))?;
        let frame = inside.frame(name, &bound.expr, spec.frame.as_ref(), &keys.order_by)?;

        let properties = function.properties;
        let omits_within_group = properties.takes_within_group && call.within_group.is_empty();
        let is_whole_partition = order_by.is_empty() && frame.bounds == [FrameBound::Unbounded, FrameBound::Unbounded];
        if properties.needs_whole_partition && !omits_within_group && !is_whole_partition {
            bail!(
                INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC,
                "The window of `{name}` can have neither ORDER BY nor a frame."
            );
        }

        let expr = self.replace_operator_calls(&bound.expr, call, &filter, |call| {
            Ok(self.extracted.add_window(keys.clone(), WindowCall { call, frame: frame.bounds.clone() }))
        })?;
        let text = self.text(|| format!("{} OVER ({}{})", bound.text, keys_text(&partition_by, &order_by), frame.text));
        Ok(Resolved::new(expr, text))
    }

    fn window_spec<'w>(&self, mut window: &'w Window) -> Result<&'w WindowSpec>
    where
        'a: 'w,
    {
        // A name may stand for one that was defined before it.
        let mut definitions = &self.analyzer.nesting.windows[..];
        loop {
            let name = match window {
                Window::Spec(spec) => return Ok(spec),
                Window::Named(name) => name,
            };
            // `w` and `W` can be two windows.
            let find = |case_sensitive| definitions.iter().rposition(|(own, _)| same_name(own, name, case_sensitive));
            let Some(position) = find(true).or_else(|| find(self.case_sensitive())) else {
                bail!(MISSING_WINDOW_SPECIFICATION, "There is no window `{name}`. Define it in a WINDOW clause.");
            };
            window = &definitions[position].1;
            definitions = &definitions[..position];
        }
    }
}

/// How the keys of a window read inside a generated name, with a space after each clause.
fn keys_text(partition_by: &[Resolved], order_by: &[(Resolved, SortOrder)]) -> String {
    let mut text = String::new();
    if !partition_by.is_empty() {
        let keys: Vec<&str> = partition_by.iter().map(|key| key.text.as_str()).collect();
        text += &format!("PARTITION BY {} ", keys.join(", "));
    }
    if !order_by.is_empty() {
        let key_text = |(key, order): &(Resolved, SortOrder)| {
            let direction = if order.descending { "DESC" } else { "ASC" };
            let nulls = if order.nulls_first { "FIRST" } else { "LAST" };
            format!("{} {direction} NULLS {nulls}", key.text)
        };
        text += &format!("ORDER BY {} ", order_by.iter().map(key_text).collect::<Vec<_>>().join(", "));
    }
    text
}

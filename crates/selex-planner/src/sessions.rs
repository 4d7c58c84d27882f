//! Merges overlapping time intervals into sessions, for `GROUP BY session_window(...)`.
//!
//! This is the usual "gaps and islands" query, built from window operators. In the order of their starts, an interval opens
//! a new session if it starts after all earlier ones have ended. It costs three sorts of the rows.

use selex_expr::order::SortOrder;
use selex_expr::{Builtin, Environment, Expr};
use selex_types::{Field, Result};

use crate::{AggregateCall, Attribute, FrameBound, Plan, WindowCall};

impl Plan {
    /// This plan with `merged` after its columns: the session that each row's `interval` belongs to, among the rows that
    /// agree in `keys`. Both are structs of a start and an end.
    pub fn merge_sessions(
        self,
        keys: Vec<Expr>,
        interval: &Expr,
        merged: &Attribute,
        env: &Environment<'_>,
    ) -> Result<Plan> {
        let start = interval.field(0);
        let end = interval.field(1);
        let by_start = vec![(start.clone(), SortOrder { descending: false, nulls_first: true })];

        let (plan, latest_end) = self.window_max(&end, &keys, &by_start, FrameBound::Rows(-1), env)?;
        let overlaps = env.call(Builtin::LessOrEqual, [start.clone(), latest_end])?;
        let opening = env.call(Builtin::If, [overlaps, Expr::null(start.data_type().clone()), start])?;
        let (plan, session_start) = plan.window_max(&opening, &keys, &by_start, FrameBound::Peers, env)?;

        let session_keys = [keys, vec![session_start.clone()]].concat();
        let (plan, session_end) = plan.window_max(&end, &session_keys, &[], FrameBound::Unbounded, env)?;
        let session = env.call(Builtin::Struct, [session_start, session_end])?.relabel(merged.field.data_type.clone());
        Ok(plan.extend(vec![session], std::slice::from_ref(merged)))
    }

    /// This plan with the greatest `value` from the start of each partition up to `last_row`; and that column.
    fn window_max(
        self,
        value: &Expr,
        partition_by: &[Expr],
        order_by: &[(Expr, SortOrder)],
        last_row: FrameBound,
        env: &Environment<'_>,
    ) -> Result<(Plan, Expr)> {
        let call = AggregateCall { function: env.call(Builtin::Max, [value.clone()])?, filter: None, distinct: false };
        let call = WindowCall { call, frame: [FrameBound::Unbounded, last_row] };
        let column = Attribute::fresh(Field::new("max", value.data_type().clone(), true));
        let greatest = column.expr();
        Ok((self.window(partition_by.to_vec(), order_by.to_vec(), vec![(column, call)]), greatest))
    }
}

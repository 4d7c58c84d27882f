//! `OVER (...)`: the keys and the frame of a window.

use selex_expr::order::SortOrder;
use selex_expr::window::WindowFunction;
use selex_expr::{Body, Builtin, Expr};
use selex_parser::ast::{self, Call, Frame, FrameUnit, Window, WindowSpec};
use selex_planner::{FrameBound, WindowCall};
use selex_types::coercion::{CastMode, can_cast};
use selex_types::condition::{
    _LEGACY_ERROR_TEMP_1035, _LEGACY_ERROR_TEMP_1036, DATATYPE_MISMATCH, EXPRESSION_TYPE_IS_NOT_ORDERABLE,
    INVALID_SQL_SYNTAX, INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC, MISSING_WINDOW_SPECIFICATION,
    WINDOW_FUNCTION_FRAME_NOT_ORDERED,
};
use selex_types::{DataType, Result, Value, bail, same_name};

use super::extracted::WindowKeys;
use super::{Resolved, Resolver};

/// One end of a frame, how it reads, and its distance from the current row if it has one.
struct Edge {
    bound: FrameBound,
    text: String,
    offset: Option<Expr>,
}

impl<'a> Resolver<'a> {
    /// `function`, which is the bound `call` of `name`, over `window`.
    pub(super) fn windowed(
        &mut self,
        declaration: &selex_expr::Function,
        call: &Call,
        window: &Window,
        function: Resolved,
        filter: Option<Expr>,
    ) -> Result<Resolved> {
        let name = &*declaration.name;
        let spec = self.window_spec(window)?;
        let partition_by = spec.partition_by.iter().map(|key| self.resolve(key)).collect::<Result<Vec<_>>>()?;
        if let Some(key) = partition_by.iter().find(|key| !key.expr.data_type().is_orderable()) {
            bail!(EXPRESSION_TYPE_IS_NOT_ORDERABLE, "A window cannot be partitioned by {}.", key.expr.data_type());
        }
        let order_by = spec.order_by.iter().map(|key| self.sort_key(key)).collect::<Result<Vec<_>>>()?;
        let keys = WindowKeys {
            partition_by: partition_by.iter().map(|key| key.expr.clone()).collect(),
            order_by: order_by.iter().map(|(key, order)| (key.expr.clone(), *order)).collect(),
        };

        let (unit, [start, end]) = self.frame(name, &function.expr, spec, &keys.order_by)?;
        let is_whole =
            keys.order_by.is_empty() && [&start, &end].iter().all(|edge| edge.bound == FrameBound::Unbounded);
        if !is_whole
            && declaration.properties.needs_whole_partition
            && !(declaration.properties.takes_within_group && call.within_group.is_empty())
        {
            bail!(
                INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC,
                "The window of `{name}` can have neither ORDER BY nor a frame."
            );
        }
        let text = self.text(|| {
            let clause = |words: &str, items: Vec<String>| {
                if items.is_empty() { String::new() } else { format!("{words} {} ", items.join(", ")) }
            };
            let sorted = |(key, order): &(Resolved, SortOrder)| {
                format!(
                    "{} {} NULLS {}",
                    key.text,
                    if order.descending { "DESC" } else { "ASC" },
                    if order.nulls_first { "FIRST" } else { "LAST" }
                )
            };
            let partition_by = clause("PARTITION BY", partition_by.iter().map(|key| key.text.clone()).collect());
            let order_by = clause("ORDER BY", order_by.iter().map(sorted).collect());
            let unit = if unit == FrameUnit::Rows { "ROWS" } else { "RANGE" };
            format!("{} OVER ({partition_by}{order_by}{unit} BETWEEN {} AND {})", function.text, start.text, end.text)
        });
        let frame = [start.bound, end.bound];
        let expr = function.expr.replace(&mut |part| {
            let call = self.operator_call(part, call, &filter)?;
            Ok(call.map(|call| self.extracted.window(keys.clone(), WindowCall { call, frame: frame.clone() })))
        })?;
        Ok(Resolved::new(expr, text))
    }

    fn window_spec<'w>(&self, mut window: &'w Window) -> Result<&'w WindowSpec>
    where
        'a: 'w,
    {
        // A name may stand for one that was defined before it.
        let mut named = self.analyzer.nesting.windows.iter().rev();
        loop {
            let name = match window {
                Window::Spec(spec) => return Ok(spec),
                Window::Named(name) => name,
            };
            match named.find(|(own, _)| same_name(own, name, self.env.settings.case_sensitive)) {
                Some((_, defined)) => window = defined,
                None => {
                    bail!(MISSING_WINDOW_SPECIFICATION, "There is no window `{name}`. Define it in a WINDOW clause.")
                }
            }
        }
    }

    /// The frame that was written, or else the one that `function` implies.
    fn frame(
        &mut self,
        name: &str,
        function: &Expr,
        spec: &WindowSpec,
        order_by: &[(Expr, SortOrder)],
    ) -> Result<(FrameUnit, [Edge; 2])> {
        use ast::FrameBound::{CurrentRow, Following, UnboundedFollowing, UnboundedPreceding};
        let running = |unit| Frame { unit, start: UnboundedPreceding, end: CurrentRow };
        let mut kind = None;
        function.visit(&mut |part| {
            if let Some(Body::Window(found)) = part.as_application().map(|call| &call.body) {
                kind = Some(if part == function { *found } else { WindowFunction::RowNumber });
            }
            true
        });
        if kind.is_some() && order_by.is_empty() {
            bail!(WINDOW_FUNCTION_FRAME_NOT_ORDERED, "`{name}` needs an ORDER BY in its window.");
        }
        let frame = match (kind, spec.frame.clone()) {
            (None | Some(WindowFunction::NthValue { .. }), Some(frame)) => frame,
            (None, None) if order_by.is_empty() => {
                Frame { unit: FrameUnit::Rows, start: UnboundedPreceding, end: UnboundedFollowing }
            }
            (None | Some(WindowFunction::NthValue { .. }), None) => running(FrameUnit::Range),
            (Some(WindowFunction::Shift { offset, .. }), None) => {
                let bound = Following(ast::ExprKind::from(Value::Int(offset)).into());
                Frame { unit: FrameUnit::Rows, start: bound.clone(), end: bound }
            }
            (Some(WindowFunction::Shift { .. }), Some(_)) => {
                bail!(_LEGACY_ERROR_TEMP_1035, "`{name}` cannot take a frame.")
            }
            (Some(kind), written) => {
                let own = if kind == WindowFunction::CumeDist { FrameUnit::Range } else { FrameUnit::Rows };
                if !matches!(written, None | Some(Frame { start: UnboundedPreceding, end: CurrentRow, .. }))
                    || written.is_some_and(|frame| frame.unit != own)
                {
                    bail!(_LEGACY_ERROR_TEMP_1036, "`{name}` has a frame of its own, and cannot take another.");
                }
                running(own)
            }
        };
        if matches!(frame.start, UnboundedFollowing) || matches!(frame.end, UnboundedPreceding) {
            bail!(DATATYPE_MISMATCH::SPECIFIED_WINDOW_FRAME_INVALID_BOUND, "This frame ends before it starts.");
        }
        let edges = [self.edge(frame.unit, &frame.start, order_by)?, self.edge(frame.unit, &frame.end, order_by)?];
        if let [Some(start), Some(end)] = edges.each_ref().map(|edge| edge.offset.clone()) {
            if start.data_type() != end.data_type() {
                bail!(
                    DATATYPE_MISMATCH::SPECIFIED_WINDOW_FRAME_DIFF_TYPES,
                    "A frame's bounds must have one type, not {} and {}.",
                    start.data_type(),
                    end.data_type()
                );
            }
            if start.data_type().is_orderable()
                && self.env.value_of(&self.env.call(Builtin::Greater, vec![start, end])?)? == Value::Boolean(true)
            {
                bail!(DATATYPE_MISMATCH::SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON, "This frame ends before it starts.");
            }
        }
        Ok((frame.unit, edges))
    }

    fn edge(&mut self, unit: FrameUnit, bound: &ast::FrameBound, order_by: &[(Expr, SortOrder)]) -> Result<Edge> {
        let plain = |bound, text: &str| Ok(Edge { bound, text: text.to_owned(), offset: None });
        let (distance, is_before) = match bound {
            ast::FrameBound::UnboundedPreceding => return plain(FrameBound::Unbounded, "UNBOUNDED PRECEDING"),
            ast::FrameBound::UnboundedFollowing => return plain(FrameBound::Unbounded, "UNBOUNDED FOLLOWING"),
            _ if unit == FrameUnit::Range && order_by.is_empty() => {
                bail!(DATATYPE_MISMATCH::RANGE_FRAME_WITHOUT_ORDER, "A RANGE frame needs an ORDER BY.")
            }
            ast::FrameBound::CurrentRow if unit == FrameUnit::Rows => return plain(FrameBound::Rows(0), "CURRENT ROW"),
            ast::FrameBound::CurrentRow => return plain(FrameBound::Peers, "CURRENT ROW"),
            ast::FrameBound::Preceding(distance) => (self.resolve(distance)?, true),
            ast::FrameBound::Following(distance) => (self.resolve(distance)?, false),
        };
        if !distance.expr.is_foldable() {
            bail!(INVALID_SQL_SYNTAX::INVALID_WINDOW_FRAME_BOUND, "A frame's bound must be a constant.");
        }
        let mut text = format!("{} {}", distance.text, if is_before { "PRECEDING" } else { "FOLLOWING" });
        let mut offset = if is_before { self.env.call(Builtin::Subtract, vec![distance.expr])? } else { distance.expr };
        let bound = match (unit, order_by) {
            (FrameUnit::Rows, _) => match self.env.value_of(&offset)? {
                Value::Int(rows) => FrameBound::Rows(rows.into()),
                _ => bail!(
                    DATATYPE_MISMATCH::SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE,
                    "A bound of a ROWS frame must be an INT."
                ),
            },
            (FrameUnit::Range, [(key, order)]) => {
                let (to, from) = (key.data_type(), offset.data_type());
                let is_time = matches!(to, DataType::Date | DataType::Timestamp | DataType::TimestampNtz);
                if !is_time && to != from && can_cast(from, to, CastMode::Legacy) {
                    offset = self.env.cast(offset, to)?;
                    text = if is_before { format!("(- {}) FOLLOWING", distance.text) } else { text };
                }
                FrameBound::Value(self.range_limit(key, order.descending, &offset)?)
            }
            _ => bail!(
                DATATYPE_MISMATCH::RANGE_FRAME_MULTI_ORDER,
                "A RANGE frame with a distance needs exactly one ORDER BY key."
            ),
        };
        Ok(Edge { bound, text, offset: Some(offset) })
    }

    /// The value of `key` that lies `offset` further along the order.
    fn range_limit(&self, key: &Expr, descending: bool, offset: &Expr) -> Result<Expr> {
        use DataType::*;
        let (key_type, offset_type) = (key.data_type(), offset.data_type());
        if !(offset_type.is_numeric() || offset_type.is_ansi_interval() || *offset_type == CalendarInterval) {
            bail!(
                DATATYPE_MISMATCH::SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE,
                "A RANGE frame cannot measure distances in {offset_type}."
            );
        }
        let fits = match key_type {
            Date => *offset_type == Int || offset_type.is_ansi_interval(),
            Timestamp | TimestampNtz => !offset_type.is_numeric(),
            _ => key_type == offset_type,
        };
        if !fits {
            bail!(
                DATATYPE_MISMATCH::RANGE_FRAME_INVALID_TYPE,
                "A distance of {offset_type} does not fit a key of {key_type}."
            );
        }
        let limit = self
            .env
            .call(if descending { Builtin::Subtract } else { Builtin::Add }, vec![key.clone(), offset.clone()])?;
        match (limit.data_type(), key_type) {
            (Decimal(sum), Decimal(own)) if sum.scale == own.scale => Ok(limit),
            _ => self.env.cast(limit, key_type),
        }
    }
}

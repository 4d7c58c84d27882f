//! The frame of a window: which rows around the current one a call reads.

use selex_expr::order::SortOrder;
use selex_expr::window::WindowFunction;
use selex_expr::{Body, Builtin, Expr};
use selex_parser::ast::{self, FrameUnit};
use selex_planner::FrameBound;
use selex_types::coercion::{CastMode, can_cast};
use selex_types::condition::{
    _LEGACY_ERROR_TEMP_1035, _LEGACY_ERROR_TEMP_1036, DATATYPE_MISMATCH, INVALID_SQL_SYNTAX,
    WINDOW_FUNCTION_FRAME_NOT_ORDERED,
};
use selex_types::{DataType, Result, Value, bail};

use super::Resolver;

pub(super) struct ResolvedFrame {
    pub(super) bounds: [FrameBound; 2],
    /// How it reads inside a generated name.
    pub(super) text: String,
}

/// One end of a frame.
struct Edge {
    bound: FrameBound,
    text: String,
    /// How far after the current row it lies, if it was written with a distance.
    offset: Option<Expr>,
}

impl Resolver<'_> {
    /// The frame of `function`, which is a bound call of `name`.
    pub(super) fn frame(
        &self,
        name: &str,
        function: &Expr,
        written: Option<&ast::Frame>,
        order_by: &[(Expr, SortOrder)],
    ) -> Result<ResolvedFrame> {
        let frame = frame_for(name, function, written, !order_by.is_empty())?;
        if matches!(frame.start, ast::FrameBound::UnboundedFollowing)
            || matches!(frame.end, ast::FrameBound::UnboundedPreceding)
        {
            bail!(DATATYPE_MISMATCH::SPECIFIED_WINDOW_FRAME_INVALID_BOUND, "This frame ends before it starts.");
        }
        let start = self.edge(frame.unit, &frame.start, order_by)?;
        let end = self.edge(frame.unit, &frame.end, order_by)?;
        if let (Some(start), Some(end)) = (start.offset, end.offset) {
            self.check_offsets(start, end)?;
        }
        let unit = if frame.unit == FrameUnit::Rows { "ROWS" } else { "RANGE" };
        let text = self.text(|| format!("{unit} BETWEEN {} AND {}", start.text, end.text));
        Ok(ResolvedFrame { bounds: [start.bound, end.bound], text })
    }

    fn check_offsets(&self, start: Expr, end: Expr) -> Result<()> {
        if start.data_type() != end.data_type() {
            bail!(
                DATATYPE_MISMATCH::SPECIFIED_WINDOW_FRAME_DIFF_TYPES,
                "A frame's bounds must have one type, not {} and {}.",
                start.data_type(),
                end.data_type()
            );
        }
        if !start.data_type().is_orderable() {
            return Ok(());
        }
        let is_reversed = self.env.call(Builtin::Greater, [start, end])?;
        if self.env.value_of(&is_reversed)? == Value::Boolean(true) {
            bail!(DATATYPE_MISMATCH::SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON, "This frame ends before it starts.");
        }
        Ok(())
    }

    fn edge(&self, unit: FrameUnit, bound: &ast::FrameBound, order_by: &[(Expr, SortOrder)]) -> Result<Edge> {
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
                let to = key.data_type();
                let from = offset.data_type();
                let is_time = matches!(to, DataType::Date | DataType::Timestamp | DataType::TimestampNtz);
                if !is_time && to != from && can_cast(from, to, CastMode::Legacy) {
                    offset = self.env.cast(offset, to)?;
                    if is_before {
                        text = format!("(- {}) FOLLOWING", distance.text);
                    }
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
        let key_type = key.data_type();
        let offset_type = offset.data_type();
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

/// The frame that was `written`, or else the one that `function` implies. Rankings and shifts have frames of their own.
fn frame_for(name: &str, function: &Expr, written: Option<&ast::Frame>, is_ordered: bool) -> Result<ast::Frame> {
    use ast::FrameBound::{CurrentRow, Following, UnboundedFollowing, UnboundedPreceding};
    let running = |unit| ast::Frame { unit, start: UnboundedPreceding, end: CurrentRow };
    let kind = window_function_of(function);
    if kind.is_some() && !is_ordered {
        bail!(WINDOW_FUNCTION_FRAME_NOT_ORDERED, "`{name}` needs an ORDER BY in its window.");
    }
    match kind {
        None | Some(WindowFunction::NthValue { .. }) => Ok(match written {
            Some(frame) => frame.clone(),
            None if is_ordered => running(FrameUnit::Range),
            None => ast::Frame { unit: FrameUnit::Rows, start: UnboundedPreceding, end: UnboundedFollowing },
        }),
        Some(WindowFunction::Shift { offset, .. }) => {
            if written.is_some() {
                bail!(_LEGACY_ERROR_TEMP_1035, "`{name}` cannot take a frame.");
            }
            let bound = Following(ast::ExprKind::from(Value::Int(offset)).into());
            Ok(ast::Frame { unit: FrameUnit::Rows, start: bound.clone(), end: bound })
        }
        Some(ranking) => {
            let own_unit = if ranking == WindowFunction::CumeDist { FrameUnit::Range } else { FrameUnit::Rows };
            match written {
                None => Ok(running(own_unit)),
                Some(ast::Frame { unit, start: UnboundedPreceding, end: CurrentRow }) if *unit == own_unit => {
                    Ok(running(own_unit))
                }
                Some(_) => bail!(_LEGACY_ERROR_TEMP_1036, "`{name}` has a frame of its own, and cannot take another."),
            }
        }
    }
}

/// The window function that `function` applies, or `None` for an aggregate. One that is computed from other window
/// functions, as `counter_diff` is from `lag`, has the frame of a ranking.
fn window_function_of(function: &Expr) -> Option<WindowFunction> {
    let applied = |expr: &Expr| match expr.as_application()?.body {
        Body::Window(kind) => Some(kind),
        _ => None,
    };
    applied(function).or_else(|| function.any(&|part| applied(part).is_some()).then_some(WindowFunction::RowNumber))
}

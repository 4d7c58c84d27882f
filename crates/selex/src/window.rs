//! Sort keys, windows, and the other clauses that a call built as a [`Column`] can take.

use selex_parser::ast::{self, Call, ExprKind, Frame, FrameBound, FrameUnit, SortKey, WindowSpec};
use selex_types::condition::UNSUPPORTED_EXPR_FOR_WINDOW;
use selex_types::error;

use crate::{Column, IntoColumn, lit};

/// The rows that [`Column::over`] computes a function from.
///
/// ```
/// use selex::{Session, Window, call_function, col};
///
/// let running = Window::new().order_by(["id"]).rows_between(-1, Window::CURRENT_ROW);
/// let frame = Session::new().sql("FROM range(4)")?.select([call_function("sum", [col("id")]).over(&running)])?;
/// assert_eq!(frame.values()?.concat(), [0i64, 1, 3, 5].map(selex::Value::from));
/// # Ok::<(), selex::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Window(WindowSpec);

impl Window {
    /// The first row of the partition.
    pub const UNBOUNDED_PRECEDING: i64 = i64::MIN;
    /// The row itself.
    pub const CURRENT_ROW: i64 = 0;
    /// The last row of the partition.
    pub const UNBOUNDED_FOLLOWING: i64 = i64::MAX;

    /// All the rows.
    pub fn new() -> Window {
        Window::default()
    }

    /// Only the rows that agree in `columns`.
    pub fn partition_by(self, columns: impl IntoIterator<Item = impl IntoColumn>) -> Window {
        Window(WindowSpec { partition_by: exprs(columns), ..self.0 })
    }

    /// The rows in this order. Unless a frame is given, a row sees those up to itself and its ties.
    pub fn order_by(self, keys: impl IntoIterator<Item = impl IntoColumn>) -> Window {
        Window(WindowSpec { order_by: sort_keys(keys), ..self.0 })
    }

    /// The rows from `start` to `end` after the current one.
    pub fn rows_between(self, start: i64, end: i64) -> Window {
        self.between(FrameUnit::Rows, start, end)
    }

    /// The rows whose sort key is from `start` to `end` past that of the current one.
    pub fn range_between(self, start: i64, end: i64) -> Window {
        self.between(FrameUnit::Range, start, end)
    }

    fn between(self, unit: FrameUnit, start: i64, end: i64) -> Window {
        let [start, end] = [start, end].map(|offset| match offset {
            Window::UNBOUNDED_PRECEDING => FrameBound::UnboundedPreceding,
            Window::CURRENT_ROW => FrameBound::CurrentRow,
            Window::UNBOUNDED_FOLLOWING => FrameBound::UnboundedFollowing,
            _ => match i32::try_from(offset) {
                Ok(offset) => FrameBound::Following(lit(offset).0),
                Err(_) => FrameBound::Following(lit(offset).0),
            },
        });
        Window(WindowSpec { frame: Some(Frame { unit, start, end }), ..self.0 })
    }
}

/// Sort keys.
impl Column {
    /// Sorts from the smallest value, with NULLs first.
    pub fn asc(self) -> Column {
        self.sorted(false, true)
    }

    /// Sorts from the smallest value, with NULLs last.
    pub fn asc_nulls_last(self) -> Column {
        self.sorted(false, false)
    }

    /// Sorts from the largest value, with NULLs last.
    pub fn desc(self) -> Column {
        self.sorted(true, false)
    }

    /// Sorts from the largest value, with NULLs first.
    pub fn desc_nulls_first(self) -> Column {
        self.sorted(true, true)
    }

    fn sorted(self, descending: bool, nulls_first: bool) -> Column {
        ExprKind::SortKey(SortKey { descending, nulls_first, ..sort_key(self.0) }).into()
    }
}

/// The clauses of a call of an aggregate or a window function.
impl Column {
    /// This call, computed for each row from the rows of `window`.
    pub fn over(self, window: &Window) -> Column {
        self.with_clause("over", |call| call.over = Some(Box::new(ast::Window::Spec(window.0.clone()))))
    }

    /// This aggregate of the distinct values only: `count(DISTINCT x)`.
    pub fn distinct(self) -> Column {
        self.with_clause("distinct", |call| call.distinct = true)
    }

    /// This call with `IGNORE NULLS`.
    pub fn ignore_nulls(self) -> Column {
        self.with_clause("ignore_nulls", |call| call.ignore_nulls = Some(true))
    }

    /// This aggregate of only the rows for which `condition` is true: `FILTER (WHERE ...)`.
    pub fn filter(self, condition: Column) -> Column {
        self.with_clause("filter", |call| call.filter = Some(condition.0))
    }

    /// This aggregate of the rows in this order: `WITHIN GROUP (ORDER BY ...)`.
    pub fn within_group(self, keys: impl IntoIterator<Item = impl IntoColumn>) -> Column {
        self.with_clause("within_group", |call| call.within_group = sort_keys(keys))
    }

    fn with_clause(self, method: &str, add: impl FnOnce(&mut Call)) -> Column {
        match ExprKind::clone(&self.0.kind) {
            ExprKind::Call(mut call) => {
                add(&mut call);
                let mut column = Column::from(ExprKind::Call(call));
                column.0.text.clone_from(&self.0.text);
                column
            }
            ExprKind::Alias { value, name } => Column(value).with_clause(method, add).alias(&name),
            _ => Column::or_invalid(Err(error!(
                UNSUPPORTED_EXPR_FOR_WINDOW,
                "`{method}` can only follow a call of an aggregate or a window function."
            ))),
        }
    }
}

pub(crate) fn exprs(columns: impl IntoIterator<Item = impl IntoColumn>) -> Vec<ast::Expr> {
    columns.into_iter().map(|column| column.into_column().0).collect()
}

pub(crate) fn sort_keys(keys: impl IntoIterator<Item = impl IntoColumn>) -> Vec<SortKey> {
    exprs(keys).into_iter().map(sort_key).collect()
}

fn sort_key(expr: ast::Expr) -> SortKey {
    match &*expr.kind {
        ExprKind::SortKey(key) => key.clone(),
        _ => SortKey::new(expr, false),
    }
}

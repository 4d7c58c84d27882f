//! The operators that look at many rows at once. Every other part of a query is built from these and the row-wise ones.

use selex_expr::order::SortOrder;
use selex_expr::window::WindowFunction;
use selex_expr::{Builtin, ColumnId, Environment, Expr};
use selex_types::{DataType, Field, Result};

use crate::{Attribute, Operator, Plan};

/// One row for each distinct value of `keys`, or just one row if there are none.
#[derive(Clone)]
pub struct Aggregate {
    pub input: Plan,
    pub keys: Vec<Expr>,
    /// Columns that have their value in the group's first row, as its keys do.
    pub firsts: Vec<(ColumnId, Expr)>,
    pub calls: Vec<(ColumnId, AggregateCall)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AggregateCall {
    /// An application of an aggregate, or in a window also of a window function.
    pub function: Expr,
    pub filter: Option<Expr>,
    pub distinct: bool,
}

/// The rows in order. Ties keep the order that they came in.
#[derive(Clone)]
pub struct Sort {
    pub input: Plan,
    pub keys: Vec<(Expr, SortOrder)>,
    pub limit: Option<usize>,
}

/// The rows in the order of their partitions and `order_by`, with a column for each call.
#[derive(Clone)]
pub struct Window {
    pub input: Plan,
    pub partition_by: Vec<Expr>,
    pub order_by: Vec<(Expr, SortOrder)>,
    pub calls: Vec<(ColumnId, WindowCall)>,
    pub limit: Option<GroupLimit>,
}

/// Only the rows of a [`Window`] that `function` ranks up to `rank` are wanted.
///
/// The window may leave any of the others out. Those that it gives have wrong ranks, which are still above `rank`.
#[derive(Clone, Copy, Debug)]
pub struct GroupLimit {
    /// It is `row_number`, `rank` or `dense_rank`.
    pub function: WindowFunction,
    pub rank: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WindowCall {
    pub call: AggregateCall,
    /// The first and the last row.
    pub frame: [FrameBound; 2],
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FrameBound {
    /// The edge of the partition.
    Unbounded,
    /// This many rows after the current one.
    Rows(i64),
    /// The edge of the rows that tie with the current one.
    Peers,
    /// The edge of the rows whose one sort key has this value.
    Value(Expr),
}

/// The pairs of rows whose `keys` are equal and that meet all `conditions`.
#[derive(Clone)]
pub struct Join {
    pub left: Plan,
    pub right: Plan,
    pub kind: JoinKind,
    /// The rewrites find these among the conditions.
    pub keys: Vec<JoinKey>,
    pub conditions: Vec<Expr>,
    /// The side that is held in a table. The other streams past it.
    pub build: Side,
}

impl Join {
    /// Whether `build` may be the left side. It may not if a left row's error depends on all its candidates together.
    pub fn can_hold_left(&self) -> bool {
        match self.kind {
            JoinKind::Inner | JoinKind::Left | JoinKind::Full => true,
            // A candidate that fails counts only if none before it has matched.
            JoinKind::Semi | JoinKind::Anti | JoinKind::Mark(_) => !self.conditions.iter().any(Expr::can_fail),
            // A row may go on only once it is known to have no second match.
            JoinKind::Single => false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Left,
    Right,
}

#[derive(Clone, Debug)]
pub struct JoinKey {
    pub left: Expr,
    pub right: Expr,
    /// Whether NULL matches NULL.
    pub null_safe: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinKind {
    Inner,
    Left,
    Full,
    /// The left rows that have a match.
    Semi,
    /// The left rows that have none.
    Anti,
    /// Each left row, with this column to say whether it has a match.
    Mark(ColumnId),
    /// A left join in which a second match is an error: a scalar subquery.
    Single,
}

/// Repeats `step` on the rows that it last gave, starting from those of `anchor`, until it gives none.
#[derive(Clone)]
pub struct Recursion {
    /// Names the [`Operator::LastStep`] that `step` reads.
    pub id: ColumnId,
    pub anchor: Plan,
    pub step: Plan,
    /// It is an error if more levels than this have rows. The anchor is the first.
    pub max_levels: usize,
}

impl Plan {
    /// The first of the rows that agree in `keys`.
    pub fn distinct(self, keys: Vec<Expr>) -> Plan {
        let output = self.output().to_vec();
        let firsts = output.iter().map(|column| (column.id, column.expr())).collect();
        Plan::new(Operator::Aggregate(Aggregate { input: self, keys, firsts, calls: Vec::new() }), output)
    }

    pub fn sort(self, keys: Vec<(Expr, SortOrder)>) -> Plan {
        let output = self.output().to_vec();
        Plan::new(Operator::Sort(Sort { input: self, keys, limit: None }), output)
    }

    /// This plan with a column for each of `calls` after its own.
    pub fn window(
        self,
        partition_by: Vec<Expr>,
        order_by: Vec<(Expr, SortOrder)>,
        calls: Vec<(Attribute, WindowCall)>,
    ) -> Plan {
        let output = self.output().iter().chain(calls.iter().map(|(column, _)| column)).cloned().collect();
        let calls = calls.into_iter().map(|(column, call)| (column.id, call)).collect();
        Plan::new(Operator::Window(Window { input: self, partition_by, order_by, calls, limit: None }), output)
    }

    /// This plan with a column that numbers, from 1, the rows that agree in `keys`; and that column.
    pub fn numbered(self, keys: Vec<Expr>, env: &Environment<'_>) -> Result<(Plan, Expr)> {
        let call = AggregateCall { function: env.call(Builtin::RowNumber, Vec::new())?, filter: None, distinct: false };
        let number = Attribute::fresh(Field::new("row_number", DataType::Int, false));
        let call = WindowCall { call, frame: [FrameBound::Unbounded, FrameBound::Rows(0)] };
        Ok((self.window(keys, Vec::new(), vec![(number.clone(), call)]), number.expr()))
    }

    /// This plan with `exprs` computed as `columns` after its own.
    pub fn extend(self, exprs: Vec<Expr>, columns: &[Attribute]) -> Plan {
        let all = self.output().iter().map(Attribute::expr).chain(exprs).collect();
        let output = [self.output(), columns].concat();
        self.project(all, output)
    }

    /// The two sides have no column in common.
    pub fn join(self, right: Plan, kind: JoinKind, conditions: Vec<Expr>) -> Plan {
        let output = kind.output(&self, &right);
        Plan::new(
            Operator::Join(Join { left: self, right, kind, keys: Vec::new(), conditions, build: Side::Right }),
            output,
        )
    }
}

impl JoinKind {
    /// The columns that a join of this kind gives.
    pub(crate) fn output(self, left: &Plan, right: &Plan) -> Vec<Attribute> {
        let side = |plan: &Plan, may_be_missing: bool| {
            let mut columns = plan.output().to_vec();
            for column in &mut columns {
                column.field.nullable |= may_be_missing;
            }
            columns
        };
        let mut output = side(left, self == JoinKind::Full);
        match self {
            JoinKind::Semi | JoinKind::Anti => {}
            JoinKind::Mark(id) => output.push(Attribute { id, field: Field::new("exists", DataType::Boolean, false) }),
            _ => output.extend(side(right, self != JoinKind::Inner)),
        }
        output
    }
}

impl AggregateCall {
    /// What the call reads of each row.
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        self.function.children().iter().chain(&self.filter)
    }

    /// The whole call of the function, and the filter.
    pub fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        std::iter::once(&mut self.function).chain(&mut self.filter)
    }
}

impl WindowCall {
    /// What the call and its frame read of each row.
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        let limits = self.frame.iter().filter_map(|bound| match bound {
            FrameBound::Value(limit) => Some(limit),
            _ => None,
        });
        self.call.exprs().chain(limits)
    }

    /// The whole call of the function, the filter, and the limits of the frame.
    pub fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let limits = self.frame.iter_mut().filter_map(|bound| match bound {
            FrameBound::Value(limit) => Some(limit),
            _ => None,
        });
        self.call.exprs_mut().chain(limits)
    }
}

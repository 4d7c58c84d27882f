//! About how many different values a column or an expression has.

use std::ops::RangeInclusive;

use selex_expr::{Builtin, ColumnId, Expr, Kind};
use selex_types::{DataType, with_stack};

use super::Estimator;
use crate::{ColumnStatistics, Operator, Plan, RequiredColumns};

/// What is assumed of a column that says nothing: the share of its rows that have a value of their own.
const UNKNOWN_DISTINCT_SHARE: f64 = 0.1;

/// The values of a column at one point of a plan.
#[derive(Clone, Default)]
pub(super) struct ColumnEstimate {
    pub distinct: Option<f64>,
    /// How many different values it had in its table, before any row was dropped.
    pub domain: Option<f64>,
    /// The range of the values in its table.
    pub range: Option<RangeInclusive<f64>>,
    pub null_share: Option<f64>,
    /// The address of the plan that made the column. Columns of one table have no more combinations than it has rows.
    pub table: usize,
    pub table_rows: f64,
}

impl ColumnEstimate {
    pub(super) fn distinct_or_guess(&self) -> f64 {
        self.distinct.unwrap_or(self.table_rows * UNKNOWN_DISTINCT_SHARE).max(1.0)
    }

    fn with_at_most(mut self, values: f64) -> ColumnEstimate {
        self.distinct = Some(self.distinct.map_or(values, |distinct| distinct.min(values)));
        self.domain = Some(self.domain.map_or(values, |domain| domain.min(values)));
        self
    }
}

/// How many combinations `columns` have, if each has `values` of its own.
pub(super) fn combinations(columns: &[ColumnEstimate], values: impl Fn(&ColumnEstimate) -> f64) -> f64 {
    let mut by_table: Vec<(usize, f64)> = Vec::new();
    for column in columns {
        match by_table.iter_mut().find(|(table, _)| *table == column.table) {
            Some((_, product)) => *product = (*product * values(column)).min(column.table_rows),
            None => by_table.push((column.table, values(column))),
        }
    }
    by_table.iter().map(|(_, product)| product).product()
}

impl Estimator {
    /// The values of `expr`, which reads the columns of `inputs`.
    pub(super) fn expr(&self, expr: &Expr, inputs: &[&Plan]) -> ColumnEstimate {
        if let Some(id) = expr.as_column() {
            let input = inputs.iter().find(|input| input.output().iter().any(|column| column.id == id));
            return input.map(|input| self.column(input, id)).unwrap_or_default();
        }
        match expr.children() {
            [value] if keeps_numbers(expr) => return with_stack(|| self.expr(value, inputs)),
            _ if expr.is_foldable() => return ColumnEstimate::default().with_at_most(1.0),
            _ => {}
        }
        // A function has no more values than the most varied of its arguments, unless it mixes several.
        let mut widest = ColumnEstimate::default();
        for id in RequiredColumns::of([expr]).ids() {
            let column = self.expr(&Expr::column(id, DataType::Null, true), inputs);
            if column.distinct_or_guess() >= widest.distinct_or_guess() {
                widest = ColumnEstimate { range: None, ..column };
            }
        }
        if *expr.data_type() == DataType::Boolean {
            return widest.with_at_most(2.0);
        }
        if keeps_values_apart(expr) {
            return widest;
        }
        // Others, such as `month` or `%`, may leave very few. Assuming so puts off a join that could be huge.
        let values = widest.distinct_or_guess().sqrt();
        widest.with_at_most(values)
    }

    fn column(&self, plan: &Plan, id: ColumnId) -> ColumnEstimate {
        if let Some(known) = self.columns.borrow().get(&(plan.address(), id)) {
            return known.clone();
        }
        let rows = self.rows(plan);
        let mut column = with_stack(|| self.trace(plan, id));
        column.distinct = column.distinct.map(|distinct| distinct.min(rows).max(1.0));
        self.columns.borrow_mut().insert((plan.address(), id), column.clone());
        column
    }

    /// Follows an output of `plan` down to where it was made.
    fn trace(&self, plan: &Plan, id: ColumnId) -> ColumnEstimate {
        let made_here = ColumnEstimate { table: plan.address(), table_rows: self.rows(plan), ..Default::default() };
        let Some(position) = plan.output().iter().position(|column| column.id == id) else { return made_here };
        let own = &plan.output()[position];
        match plan.operator() {
            Operator::Scan { .. } | Operator::Memory { .. } => match self.statistics(plan).columns.get(position) {
                Some(statistics) => stored(statistics, &own.field.data_type, made_here),
                None => made_here,
            },
            Operator::Range { start, end, .. } => {
                let range = Some(*start.min(end) as f64..=*start.max(end) as f64);
                ColumnEstimate { range, null_share: Some(0.0), ..made_here }.with_at_most(self.rows(plan))
            }
            Operator::Project { input, exprs, .. } if position < exprs.len() => self.expr(&exprs[position], &[input]),
            Operator::Filter { input, condition } => {
                let mut column = self.column(input, id);
                let mut tests = condition.conjuncts();
                tests.retain(|test| RequiredColumns::of([test]).ids() == [id]);
                column.distinct = column.distinct.map(|distinct| distinct * self.selectivity(&tests, &[input]));
                column
            }
            Operator::Aggregate(aggregate) => match aggregate.firsts.iter().find(|(first, _)| *first == id) {
                Some((_, expr)) => self.expr(expr, &[&aggregate.input]),
                None => made_here,
            },
            Operator::Shared { input, .. } => self.column(input, id),
            Operator::Union(inputs) => {
                let branches = inputs.iter().map(|input| self.column(input, input.output()[position].id));
                let widest = branches.max_by(|a, b| a.distinct_or_guess().total_cmp(&b.distinct_or_guess()));
                ColumnEstimate {
                    table: made_here.table,
                    table_rows: made_here.table_rows,
                    ..widest.unwrap_or_default()
                }
            }
            other => {
                let inputs = other.inputs();
                let input = inputs.iter().find(|input| input.output().iter().any(|column| column.id == id));
                input.map_or(made_here, |input| self.column(input, id))
            }
        }
    }
}

/// `column` of a table, with what the table's statistics say of it.
fn stored(statistics: &ColumnStatistics, data_type: &DataType, mut column: ColumnEstimate) -> ColumnEstimate {
    let rows = column.table_rows;
    column.null_share = statistics.nulls.map(|nulls| (nulls as f64 / rows).min(1.0));
    column.range =
        statistics.range.clone().filter(|range| (range.end() - range.start()).is_finite() && !range.is_empty());
    if let Some(distinct) = statistics.distinct {
        column = column.with_at_most((distinct as f64).min(rows).max(1.0));
    }
    if let Some(range) = column.range.clone()
        && (data_type.is_integral() || *data_type == DataType::Date)
    {
        column = column.with_at_most((range.end() - range.start() + 1.0).min(rows));
    }
    column
}

/// Whether `expr` gives the numbers of its one argument, under another type.
fn keeps_numbers(expr: &Expr) -> bool {
    let is_numeric_cast = expr.is_call_of(Builtin::Cast)
        && expr.data_type().is_numeric()
        && expr.children().iter().all(|value| value.data_type().is_numeric());
    is_numeric_cast || matches!(expr.kind(), Kind::Relabel(_))
}

/// Whether `expr` usually gives different results for different rows.
fn keeps_values_apart(expr: &Expr) -> bool {
    let builtins =
        [Builtin::Add, Builtin::Subtract, Builtin::Multiply, Builtin::Cast, Builtin::Coalesce, Builtin::Concat];
    !expr.any(&|part| part.as_application().is_some() && !builtins.iter().any(|&builtin| part.is_call_of(builtin)))
}

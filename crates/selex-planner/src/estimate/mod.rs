//! Cardinality estimation: about how many rows a plan gives.
//!
//! These are the textbook rules of System R. Values are spread evenly over their range, conditions are independent, and
//! the keys of a join's smaller side occur on its larger side. They need only what a footer says, and they only have to
//! be right enough to tell a small input from a large one. Each figure is worked out once, when it is first asked for.

mod columns;
mod joins;
mod sample;
mod selectivity;

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashMap;
use selex_expr::ColumnId;
use selex_types::with_stack;

use self::columns::{ColumnEstimate, combinations};
use crate::{Operator, Plan, Statistics};

/// The rows of a source that does not know its size. Such a source is better streamed than held.
const UNKNOWN_ROWS: f64 = 1e7;
/// The rows that a generator or a recursion makes of each that it is given.
const FAN_OUT: f64 = 4.0;
/// Products of many large tables stop here, so that they stay finite.
const MOST_ROWS: f64 = 1e100;

/// Estimates plans, and remembers what it has found.
#[derive(Default)]
pub struct Estimator {
    /// By the address of the plan. The clone keeps that address from being used again.
    rows: RefCell<HashMap<usize, (Plan, f64)>>,
    columns: RefCell<HashMap<(usize, ColumnId), ColumnEstimate>>,
    statistics: RefCell<HashMap<usize, Rc<Statistics>>>,
}

impl Estimator {
    /// About how many rows `plan` gives. It is never less than one.
    pub fn rows(&self, plan: &Plan) -> f64 {
        if let Some((_, rows)) = self.rows.borrow().get(&plan.address()) {
            return *rows;
        }
        let rows = with_stack(|| self.count(plan)).clamp(1.0, MOST_ROWS);
        self.rows.borrow_mut().insert(plan.address(), (plan.clone(), rows));
        rows
    }

    fn count(&self, plan: &Plan) -> f64 {
        let at_most = |rows: f64, limit: Option<usize>| limit.map_or(rows, |limit| rows.min(limit as f64));
        match plan.operator() {
            Operator::Memory { table, .. } => table.batches.iter().map(|(_, rows)| *rows as f64).sum(),
            Operator::Scan { .. } => self.statistics(plan).rows.map_or(UNKNOWN_ROWS, |rows| rows as f64),
            Operator::Range { start, end, step } => (*end as f64 - *start as f64) / *step as f64,
            Operator::Filter { input, condition } => {
                self.rows(input) * self.selectivity(&condition.conjuncts(), &[input])
            }
            Operator::Limit { input, offset, limit } => at_most(self.rows(input) - *offset as f64, *limit),
            Operator::Sort(sort) => at_most(self.rows(&sort.input), sort.limit),
            Operator::Generate { input, .. } => self.rows(input) * FAN_OUT,
            Operator::Recursion(recursion) => self.rows(&recursion.anchor) * FAN_OUT,
            Operator::Aggregate(aggregate) => {
                let input = &aggregate.input;
                let keys = Vec::from_iter(aggregate.keys.iter().map(|key| self.expr(key, &[input])));
                combinations(&keys, ColumnEstimate::distinct_or_guess).min(self.rows(input))
            }
            Operator::Join(join) => self.join_rows(join),
            Operator::Lateral(lateral) => self.rows(&lateral.left),
            Operator::Shared { input, .. } => self.rows(input),
            other => other.inputs().into_iter().map(|input| self.rows(input)).sum(),
        }
    }

    /// The statistics of the columns that `leaf` gives.
    fn statistics(&self, leaf: &Plan) -> Rc<Statistics> {
        let find = || match leaf.operator() {
            Operator::Scan { source, positions, .. } => source.statistics(positions),
            Operator::Memory { table, positions } => sample::statistics(table, positions, leaf.output()),
            _ => Statistics::default(),
        };
        self.statistics.borrow_mut().entry(leaf.address()).or_insert_with(|| Rc::new(find())).clone()
    }
}

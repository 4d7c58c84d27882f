//! The filter of a scan as a list of tests, each of which can run by itself on the few columns that it reads.

use std::collections::BTreeMap;
use std::iter;
use std::slice::from_ref;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};
use foldhash::HashMap;
use selex_eval::{Columns, Form, InputColumn, Projector};
use selex_expr::kernel::Context;
use selex_expr::{ColumnId, Expr, FunctionOrigin};
use selex_planner::{KeyFilter, PartitionFilter, RequiredColumns, as_filter_test};
use selex_types::condition::RESULT_TOO_LARGE;
use selex_types::{Error, Result, Settings, layout};

use crate::Execution;
use crate::operators::rowwise::truths;

// What a test costs for a row, where decoding a number costs one.
const STRING_COST: f64 = 8.0;
const CALL_COST: f64 = 0.25;
const KEY_FILTER_COST: f64 = 1.0;

pub(super) struct ScanFilter {
    /// All the columns of the scan.
    pub(super) columns: Vec<InputColumn>,
    /// First those that cannot fail, which may run in any order, and then the others in the order that they must keep.
    pub(super) tests: Vec<Test>,
    pub(super) infallible_tests: usize,
    pub(super) context: Arc<Context>,
    settings: Arc<Settings>,
}

/// Which rows pass a test, and the error of the first that fails, if any does.
pub(super) type Outcome = (BooleanBuffer, Option<Error>);

pub(super) struct Test {
    kind: Kind,
    /// The places of the columns that it reads.
    pub(super) columns: Vec<usize>,
    /// What it costs for a row without a dictionary.
    pub(super) cost: f64,
    /// Whether it may run on values that no row has. A user's function could notice that.
    pub(super) takes_any_value: bool,
}

enum Kind {
    Condition(Box<Projector>),
    Keys(Arc<dyn KeyFilter>, InputColumn),
}

impl ScanFilter {
    /// None of `conjuncts` is volatile. Those of `key_filters` that are for other columns are ignored.
    pub(super) fn new(
        execution: &Execution,
        columns: Vec<InputColumn>,
        conjuncts: &[Expr],
        key_filters: &[(ColumnId, Arc<dyn KeyFilter>)],
    ) -> Result<ScanFilter> {
        let places: HashMap<ColumnId, usize> = columns.iter().enumerate().map(|(at, column)| (column.id, at)).collect();
        // Conjuncts over the same columns are one test, so that they share the decoding and their subexpressions.
        let mut infallible = BTreeMap::<Vec<usize>, Vec<Expr>>::new();
        let mut fallible = Vec::<(Vec<usize>, Vec<Expr>)>::new();
        for conjunct in conjuncts {
            let ids = RequiredColumns::of([conjunct]).ids();
            let read = Vec::from_iter(ids.iter().filter_map(|id| places.get(id).copied()));
            match fallible.last_mut() {
                _ if !conjunct.can_fail() => infallible.entry(read).or_default().push(conjunct.clone()),
                Some((last, group)) if *last == read => group.push(conjunct.clone()),
                _ => fallible.push((read, vec![conjunct.clone()])),
            }
        }

        let mut tests = Vec::new();
        for (read, group) in infallible {
            tests.push(Test::condition(execution, &columns, read, &group)?);
        }
        for (id, filter) in key_filters {
            if let Some(&place) = places.get(id) {
                let cost = decoding_cost(&columns[place]) + KEY_FILTER_COST;
                let kind = Kind::Keys(filter.clone(), columns[place].clone());
                tests.push(Test { kind, columns: vec![place], cost, takes_any_value: true });
            }
        }
        tests.sort_by(|left, right| left.cost.total_cmp(&right.cost));
        let infallible_tests = tests.len();
        for (read, group) in fallible {
            tests.push(Test::condition(execution, &columns, read, &group)?);
        }
        Ok(ScanFilter {
            columns,
            tests,
            infallible_tests,
            context: execution.context.clone(),
            settings: execution.env.settings.clone(),
        })
    }

    /// Runs a condition, on half of the rows at a time if what it computes would be too large for one batch.
    fn evaluate(&self, condition: &Projector, columns: &[ArrayRef], rows: usize) -> Result<Outcome> {
        let run = || match condition.run_until_failure(Columns::Declared(columns), rows, &self.context)? {
            (_, Some(error)) if error.is(RESULT_TOO_LARGE) => Err(error),
            (results, error) => Ok((truths(&results[0]), error)),
        };
        if rows == 1 {
            return match self.settings.with_room_for_one_row(run) {
                Err(error) if error.is(RESULT_TOO_LARGE) => Ok((BooleanBuffer::new_unset(1), Some(error.at_row(0)))),
                outcome => outcome,
            };
        }
        let outcome = layout::with_room(self.settings.batch_bytes(), run);
        if !outcome.as_ref().is_err_and(|error| error.is(RESULT_TOO_LARGE)) {
            return outcome;
        }
        let mut passes = BooleanBufferBuilder::new(rows);
        for half in [0..rows / 2, rows / 2..rows] {
            let columns = Vec::from_iter(columns.iter().map(|column| column.slice(half.start, half.len())));
            let (more, error) = self.evaluate(condition, &columns, half.len())?;
            passes.append_buffer(&more);
            if let Some(error) = error {
                passes.resize(rows);
                return Ok((passes.finish(), Some(error.after_rows(half.start as u64))));
            }
        }
        Ok((passes.finish(), None))
    }
}

impl PartitionFilter for ScanFilter {
    fn may_match(&self, constants: &[Option<ArrayRef>]) -> bool {
        for test in &self.tests {
            let values: Option<Vec<ArrayRef>> = test.columns.iter().map(|&place| constants[place].clone()).collect();
            // A test that fails here is left to the rows that reach it.
            if let Some(values) = values
                && let Ok((passes, None)) = test.run(self, &values, 1)
                && !passes.value(0)
            {
                return false;
            }
        }
        true
    }
}

impl Test {
    fn condition(execution: &Execution, columns: &[InputColumn], read: Vec<usize>, group: &[Expr]) -> Result<Test> {
        let condition = as_filter_test(&execution.conjunction(group)?, &execution.env)?;
        let inputs = Vec::from_iter(read.iter().map(|&place| columns[place].clone()));
        let mut cost = inputs.iter().map(decoding_cost).sum();
        let mut takes_any_value = true;
        condition.visit(&mut |part| {
            if let Some(call) = part.as_application() {
                cost += CALL_COST;
                takes_any_value &= call.function.origin == FunctionOrigin::Builtin;
            }
            true
        });
        let projector = execution.projector(&inputs, iter::once("WHERE".into()), from_ref(&condition))?;
        Ok(Test { kind: Kind::Condition(Box::new(projector)), columns: read, cost, takes_any_value })
    }

    /// Whether rows that fail it may be kept all the same.
    pub(super) fn is_optional(&self) -> bool {
        matches!(self.kind, Kind::Keys(..))
    }

    /// Which rows pass. If a row fails, its error comes too, and only the rows before it are decided.
    pub(super) fn run(&self, filter: &ScanFilter, columns: &[ArrayRef], rows: usize) -> Result<Outcome> {
        match &self.kind {
            Kind::Condition(projector) => filter.evaluate(projector, columns, rows),
            Kind::Keys(keys, column) => Ok((keys.test(&column.import(&columns[0])?), None)),
        }
    }
}

fn decoding_cost(column: &InputColumn) -> f64 {
    if matches!(column.form, Form::Own) { 1.0 } else { STRING_COST }
}

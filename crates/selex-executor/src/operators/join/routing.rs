//! Carries key filters down a plan, from the joins that made them towards the tables that can skip rows.
//!
//! A filter on a column says that the rows which fail it, NULLs among them, will be dropped further up. It passes an
//! operator if input rows that fail it can only lead to such output rows. It never passes a limit, which would take
//! other rows instead, a volatile expression, which would give other values, or a shared plan, which has other readers.
//!
//! A table may apply a filter to only some of its rows. A grouping or an outer join then gives rows that are not only
//! useless but wrong, such as half of a sum. Those could fail in an expression on their way up, so they are dropped at
//! once.

use std::sync::Arc;

use arrow_buffer::BooleanBuffer;
use foldhash::{HashMap, HashSet};
use selex_expr::{Builtin, ColumnId, Expr};
use selex_planner::{Attribute, Join, JoinKind, KeyFilter, Operator, Plan};
use selex_types::Result;
use selex_types::layout;

use super::output;
use crate::{Execution, Stream};

pub(super) type KeyFilters = Vec<(ColumnId, Arc<dyn KeyFilter>)>;

/// Only the filters of the nearest joins go on, so that a chain of thousands does not take quadratic time.
const MOST_FILTERS: usize = 32;

/// What is done with the filters that have reached an operator.
#[derive(Default)]
struct Route {
    /// Those for its inputs. Each input picks those for its own columns.
    below: KeyFilters,
    /// Those that its own rows are tested with.
    here: KeyFilters,
    /// Whether every row must be tested, even if few are dropped.
    is_required: bool,
}

impl Execution {
    /// The rows of `plan`, as `stream` makes them in an execution that has the key filters for its inputs.
    pub(crate) fn with_key_filters(
        &self,
        plan: &Plan,
        stream: impl FnOnce(&Execution) -> Result<Stream>,
    ) -> Result<Stream> {
        if self.key_filters.is_empty() {
            return stream(self);
        }
        let own: HashSet<ColumnId> = plan.output().iter().map(|column| column.id).collect();
        let mut filters: KeyFilters = self.key_filters.iter().filter(|(id, _)| own.contains(id)).cloned().collect();
        filters.drain(..filters.len().saturating_sub(MOST_FILTERS));
        let route = route(plan, filters);
        let execution = Execution { key_filters: route.below, ..self.clone() };
        apply(stream(&execution)?, route.here, route.is_required)
    }
}

fn route(plan: &Plan, filters: KeyFilters) -> Route {
    let operator = plan.operator();
    if filters.is_empty() || operator.is_volatile() {
        return Route::default();
    }
    let passing = |below| Route { below, ..Route::default() };
    match operator {
        // An input ignores the filters for columns that it does not have, such as generated ones.
        Operator::Scan { .. } | Operator::Filter { .. } | Operator::Generate { .. } => passing(filters),
        Operator::Sort(sort) if sort.limit.is_none() => passing(filters),
        Operator::Project { exprs, .. } => {
            let sources = plan.output().iter().map(|column| column.id).zip(exprs);
            passing(trace(&filters, sources).below)
        }
        Operator::Aggregate(aggregate) => {
            let keys = aggregate.firsts.iter().filter(|(_, expr)| aggregate.keys.contains(expr));
            trace(&filters, keys.map(|(id, expr)| (*id, expr)))
        }
        Operator::Window(window) => {
            trace(&filters, window.partition_by.iter().filter_map(|key| Some((key.as_column()?, key))))
        }
        Operator::Union(inputs) => passing(into_union(&filters, plan.output(), inputs)),
        Operator::Join(join) => into_join(filters, join),
        Operator::Memory { .. } | Operator::Range { .. } | Operator::Shared { .. } => {
            Route { here: filters, ..Route::default() }
        }
        _ => Route::default(),
    }
}

/// The route of those `filters` whose columns are among `sources`, each with what it is in the input.
fn trace<'a>(filters: &KeyFilters, sources: impl Iterator<Item = (ColumnId, &'a Expr)>) -> Route {
    let sources: HashMap<ColumnId, &Expr> = sources.collect();
    let mut route = Route { is_required: true, ..Route::default() };
    for (id, filter) in filters {
        if let Some(source) = sources.get(id).and_then(|expr| source_column(expr)) {
            route.below.push((source, filter.clone()));
            route.here.push((*id, filter.clone()));
        }
    }
    route
}

fn into_union(filters: &KeyFilters, output: &[Attribute], inputs: &[Plan]) -> KeyFilters {
    // Two inputs may be the same table, and have one of its columns in different places. That one has no position.
    let mut positions: HashMap<ColumnId, Option<usize>> = HashMap::default();
    for input in inputs {
        for (position, column) in input.output().iter().enumerate() {
            let known = positions.entry(column.id).or_insert(Some(position));
            if *known != Some(position) {
                *known = None;
            }
        }
    }
    let mut below = KeyFilters::new();
    for (id, filter) in filters {
        let Some(position) = output.iter().position(|column| column.id == *id) else { continue };
        let sources = positions.iter().filter(|&(_, &known)| known == Some(position));
        below.extend(sources.map(|(&source, _)| (source, filter.clone())));
    }
    below
}

/// A filter goes to the side that has its column, and across each key that is this column to the other side.
fn into_join(mut filters: KeyFilters, join: &Join) -> Route {
    if join.kind == JoinKind::Single {
        // Dropping one of two matches would hide their error.
        filters.retain(|(id, _)| join.left.output().iter().any(|column| column.id == *id));
    }
    let mut route = Route { is_required: true, ..Route::default() };
    for (id, filter) in filters {
        let mut has_crossed = false;
        for key in &join.keys {
            let (Some(left), Some(right)) = (source_column(&key.left), source_column(&key.right)) else { continue };
            if id == left || id == right {
                route.below.push((if id == left { right } else { left }, filter.clone()));
                has_crossed = true;
            }
        }
        route.below.push((id, filter.clone()));
        // A row that has lost its matches is in the output as one that has none.
        let may_lose_matches = match join.kind {
            JoinKind::Inner | JoinKind::Semi => false,
            JoinKind::Full => true,
            JoinKind::Left => has_crossed || join.right.output().iter().any(|column| column.id == id),
            JoinKind::Anti | JoinKind::Mark(_) | JoinKind::Single => has_crossed,
        };
        if may_lose_matches {
            route.here.push((id, filter));
        }
    }
    route
}

/// The column that `expr` is, or that it casts to a wider integer.
pub(super) fn source_column(expr: &Expr) -> Option<ColumnId> {
    let Some(cast) = expr.as_call_of(Builtin::Cast) else { return expr.as_column() };
    let [value] = &cast.args[..] else { return None };
    let width = |expr: &Expr| layout::of(expr.data_type()).primitive_width();
    let widens = value.data_type().is_integral() && expr.data_type().is_integral() && width(value) <= width(expr);
    if widens { value.as_column() } else { None }
}

/// `stream` without the rows that fail `filters`. Unless that `is_required`, a batch skips those that drop little.
fn apply(stream: Stream, filters: KeyFilters, is_required: bool) -> Result<Stream> {
    const SAMPLE_ROWS: usize = 256;
    if filters.is_empty() {
        return Ok(stream);
    }
    let (positions, tested) = stream.find(filters.iter().map(|(id, _)| *id))?;
    let columns = stream.columns.clone();
    Ok(stream.map(columns, move |batch| {
        let mut kept = BooleanBuffer::new_set(batch.rows);
        for (((_, filter), column), &position) in filters.iter().zip(&tested).zip(&positions) {
            let values = &batch.columns[position];
            if !is_required && batch.rows > SAMPLE_ROWS {
                let passed = filter.test(&column.import(&values.slice(0, SAMPLE_ROWS))?);
                if passed.count_set_bits() > SAMPLE_ROWS / 2 {
                    continue;
                }
            }
            kept = &kept & &filter.test(&column.import(values)?);
        }
        output::filter(batch, kept)
    }))
}

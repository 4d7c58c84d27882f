//! A fast path for windows with no order, whose calls all aggregate whole partitions.
//!
//! It numbers the partitions, aggregates them as a grouping would, and looks each row's results up. The rows stay where
//! they are, so no column is copied. It gives up if the rows or the states do not fit in memory.

use std::iter;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_buffer::ScalarBuffer;
use selex_planner::{Morsel, Morsels};
use selex_types::{Result, layout};

use super::WindowSpec;
use super::calls::{Aggregation, Function};
use crate::operators::parallel;
use crate::operators::sort::sizes::size_of_columns;
use crate::operators::sort::{GroupIds, NormalizedKeys, Sorter};
use crate::{Batch, Reservation};

/// Fewer rows cost little to sort, and then come in the order of their partitions, as they do in Spark.
const MIN_ROWS: usize = 1 << 14;

pub(super) struct Totals {
    /// The partition of each row.
    ids: ScalarBuffer<u32>,
    /// For each call, its value for each partition.
    values: Vec<ArrayRef>,
}

/// The results for the rows that `sorter` holds, if this path applies.
pub(super) fn aggregate(spec: &WindowSpec, sorter: &Sorter) -> Result<Option<Totals>> {
    let has_order = spec.sort.keys.len() > spec.partition_keys().len();
    if has_order || spec.rows < MIN_ROWS || !spec.execution.settings().fast_paths {
        return Ok(None);
    }
    let mut aggregations = Vec::new();
    for call in &spec.calls {
        match &call.function {
            Function::Aggregate(aggregation) if call.frame.is_whole_partition() && !call.shares_values => {
                aggregations.push(aggregation);
            }
            _ => return Ok(None),
        }
    }
    let Some(batches) = sorter.all_rows() else { return Ok(None) };
    parallel::with(&spec.execution, spec.rows, || {
        let partitions = NormalizedKeys::new(batches, spec.partition_keys())?.group_ids();
        let values = parallel::try_map(aggregations, |call| aggregate_call(spec, call, batches, &partitions))?;
        let values: Option<Vec<ArrayRef>> = values.into_iter().collect();
        Ok(values.map(|values| Totals { ids: partitions.ids.into(), values }))
    })
}

/// The value of `call` for each of `partitions`, unless its states do not fit.
fn aggregate_call(
    spec: &WindowSpec,
    call: &Aggregation,
    batches: &[Batch],
    partitions: &GroupIds,
) -> Result<Option<ArrayRef>> {
    const ROWS_AT_ONCE: usize = 4096;
    let mut accumulator = call.function.accumulator();
    let mut reservation = spec.execution.reserve()?;
    if !reservation.try_resize(partitions.count * accumulator.group_size()) {
        return Ok(None);
    }
    accumulator.grow(partitions.count);
    let mut ids = &partitions.ids[..];
    for batch in batches {
        for start in (0..batch.rows).step_by(ROWS_AT_ONCE) {
            spec.execution.context.check_cancelled()?;
            let rows = ROWS_AT_ONCE.min(batch.rows - start);
            let (args, selection) = call.read(|column| Ok(batch.columns[column].slice(start, rows)))?;
            accumulator.update(&args, &ids[..rows], selection.as_ref())?;
            ids = &ids[rows..];
            if !reservation.try_resize(accumulator.size()) {
                return Ok(None);
            }
        }
    }
    accumulator.finish(0..partitions.count).map(Some)
}

impl Totals {
    /// The rows of `sorter` as they came, with their results.
    pub(super) fn morsels(self, spec: Arc<WindowSpec>, sorter: Sorter) -> Result<Morsels<Batch>> {
        let (batches, mut reservation) = sorter.into_rows();
        let rows_bytes: usize = batches.iter().map(Batch::size).sum();
        reservation.resize(rows_bytes + size_of_val(&self.ids[..]) + size_of_columns(&self.values))?;
        let shared: Arc<(Totals, Reservation)> = Arc::new((self, reservation));
        let mut next_row = 0;
        Ok(Box::new(batches.into_iter().map(move |batch| {
            let first_row = next_row;
            next_row += batch.rows;
            let shared = shared.clone();
            let spec = spec.clone();
            Ok(Box::new(iter::once_with(move || shared.0.extend(&spec, &batch, first_row))) as Morsel<Batch>)
        })))
    }

    /// The output for `batch`, whose rows start at `first_row`.
    fn extend(&self, spec: &WindowSpec, batch: &Batch, first_row: usize) -> Result<Batch> {
        let mut columns: Vec<ArrayRef> = spec.passed.iter().map(|&column| batch.columns[column].clone()).collect();
        for values in &self.values {
            columns.push(layout::take(values, self.ids.slice(first_row, batch.rows))?);
        }
        Ok(Batch::new(columns, batch.rows))
    }
}

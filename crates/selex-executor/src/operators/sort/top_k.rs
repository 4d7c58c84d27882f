//! Top-k: a sort of which only the first `k` rows are wanted.
//!
//! The last of any `k` rows in order is a *cutoff*: no row that sorts after it is wanted. Threads share the best one
//! that they have found, and compare each batch with it, a key at a time, before they copy or decode anything. On
//! input in random order that drops nearly all rows for one comparison each. The rest go to the usual sort.

use std::cmp::Ordering;
use std::mem;
use std::sync::{Arc, Mutex};

use arrow_array::{Array, ArrayRef};
use arrow_buffer::{BooleanBuffer, ScalarBuffer};
use selex_expr::kernel::vectorized;
use selex_expr::order::{Ordered, RowKeys};
use selex_types::layout::{self, Bytes};
use selex_types::{Collation, DataType, Result, match_native};

use super::candidates::Candidates;
use super::chunk::SortSpec;
use super::keys::{RowKey, SortKey};
use super::sorter::Sorter;
use crate::pool::lock;
use crate::{Batch, Stream};

/// Gives `sorter` those rows of `input` that may be among the first. The columns of `input` may have any form.
pub(super) fn push_candidates(input: Stream, spec: &SortSpec, sorter: &mut Sorter) -> Result<()> {
    let top_k = Arc::new(TopK { keys: spec.keys.clone(), limit: spec.limit, cutoff: Mutex::new(None) });
    let shared = top_k.clone();
    for batch in input.choose_rows(move |batch| shared.choose(batch)).map_ordered(Ok) {
        sorter.push(batch?)?;
        if let Some(last) = sorter.trim_to_limit()? {
            top_k.offer_cutoff(&last)?;
        }
    }
    Ok(())
}

struct TopK {
    keys: Vec<SortKey>,
    limit: usize,
    cutoff: Mutex<Option<Arc<Cutoff>>>,
}

struct Cutoff {
    key: RowKey,
    /// For each sort key, an array of one row.
    values: Vec<ArrayRef>,
}

impl TopK {
    /// The rows of `batch` that may be wanted. Rows that tie keep their order.
    fn choose(&self, batch: &Candidates) -> Result<ScalarBuffer<u32>> {
        let cutoff = lock(&self.cutoff).clone();
        let rows = match cutoff {
            Some(cutoff) => self.rows_up_to(&cutoff, batch)?.into(),
            None => batch.all_rows(),
        };
        if rows.len() / 2 < self.limit.max(1) {
            return Ok(rows);
        }
        let sorted = batch.keys(&self.keys, &rows)?.sort(self.limit);
        let first: ScalarBuffer<u32> = sorted.rows().into_iter().map(|at| rows[at as usize]).collect();
        if let Some(&last) = first.last() {
            self.offer_cutoff(&batch.take(&vec![last].into())?)?;
        }
        Ok(first)
    }

    /// Makes the one row of `batch` the cutoff, if it is better than the present one.
    fn offer_cutoff(&self, batch: &Batch) -> Result<()> {
        let key = RowKey::new(&batch.columns, 0, &self.keys)?;
        let offered = Cutoff { key, values: self.keys.iter().map(|key| batch.columns[key.column].clone()).collect() };
        let mut cutoff = lock(&self.cutoff);
        if cutoff.as_ref().is_none_or(|present| offered.key < present.key) {
            *cutoff = Some(Arc::new(offered));
        }
        Ok(())
    }

    /// The rows that do not sort after `cutoff`. One that ties with it may have come before it, so it stays.
    fn rows_up_to(&self, cutoff: &Cutoff, batch: &Candidates) -> Result<Vec<u32>> {
        let mut kept = Vec::new();
        let mut tied = match self.keys.first() {
            Some(key) => rows_not_after(&batch.columns[key.column], &cutoff.values[0], key)?,
            None => batch.all_rows().into(),
        };
        for (key, bound) in self.keys.iter().zip(&cutoff.values) {
            if tied.is_empty() {
                break;
            }
            let rows = ScalarBuffer::from(mem::take(&mut tied));
            let values = batch.values(key.column, &rows)?;
            for (&row, order) in rows.iter().zip(compare(&values, bound, key)?) {
                match order {
                    Ordering::Less => kept.push(row),
                    Ordering::Equal => tied.push(row),
                    Ordering::Greater => {}
                }
            }
        }
        kept.append(&mut tied);
        // Both are a few ascending runs, which this sort merges.
        kept.sort();
        Ok(kept)
    }
}

/// The rows of `column` that do not sort after `bound`, and perhaps some that are NULL.
fn rows_not_after(column: &ArrayRef, bound: &ArrayRef, key: &SortKey) -> Result<Vec<u32>> {
    let mut kept = match layout::as_dictionary(column) {
        Some(dictionary) if dictionary.values().len() <= column.len() => {
            let orders = compare(dictionary.values(), bound, key)?;
            let entries = dictionary.keys().values();
            BooleanBuffer::collect_bool(column.len(), |row| {
                orders.get(entries[row] as usize).is_some_and(|order| order.is_le())
            })
        }
        _ => {
            let orders = compare(&layout::decode(column)?, bound, key)?;
            BooleanBuffer::collect_bool(column.len(), |row| orders[row].is_le())
        }
    };
    if let Some(nulls) = layout::as_dictionary(column).and_then(|dictionary| dictionary.keys().nulls()) {
        kept = &kept | &!nulls.inner();
    }
    Ok(kept.set_indices_u32().collect())
}

/// Where each of `values` sorts against the one row of `bound`.
fn compare(values: &ArrayRef, bound: &ArrayRef, key: &SortKey) -> Result<Vec<Ordering>> {
    let mut orders = compare_ascending(values, bound, &key.data_type)?;
    if key.order.descending {
        for order in &mut orders {
            *order = order.reverse();
        }
    }
    let null_against_value = if key.order.nulls_first { Ordering::Less } else { Ordering::Greater };
    let is_bound_null = bound.logical_null_count() > 0;
    if is_bound_null {
        orders.fill(null_against_value.reverse());
    }
    if let Some(nulls) = values.logical_nulls() {
        for row in (!nulls.inner()).set_indices() {
            orders[row] = if is_bound_null { Ordering::Equal } else { null_against_value };
        }
    }
    Ok(orders)
}

/// The result means nothing where either side is NULL.
fn compare_ascending(values: &ArrayRef, bound: &ArrayRef, data_type: &DataType) -> Result<Vec<Ordering>> {
    if let DataType::String(Collation::BINARY) | DataType::Binary = data_type {
        let strings = Bytes::new(values);
        let bound = Bytes::new(bound).get(0);
        return Ok((0..strings.rows()).map(|row| strings.get(row).cmp(bound)).collect());
    }
    match_native!(values, T => Ok(compare_numbers(layout::values::<T>(values), layout::values::<T>(bound)[0])), _ => {
        let keys = RowKeys::of(values, data_type)?;
        let bound = RowKeys::of(bound, data_type)?;
        Ok((0..values.len()).map(|row| keys.get(row).cmp(bound.get(0))).collect())
    })
}

fn compare_numbers<T: Ordered>(numbers: &[T], bound: T) -> Vec<Ordering> {
    vectorized(|| numbers.iter().map(|number| number.order(bound)).collect())
}

//! The columns of the rows that a join has chosen.
//!
//! Numbers are copied. Strings and nested values become dictionaries whose entries are the column that they came from,
//! so a chain of joins copies only their row numbers, and a value is copied once at most, by whoever reads it.

use arrow_array::cast::AsArray;
use arrow_array::types::UInt32Type;
use arrow_array::{Array, ArrayRef, UInt32Array};
use arrow_buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};
use arrow_schema::DataType as Arrow;
use selex_eval::Form;
use selex_types::layout::{self, Bytes, Filter};
use selex_types::{Error, Result};

use super::spec::{Input, Place, Spec};
use crate::Batch;
use crate::batch::Pick;

/// Which rows of one side make up a batch.
pub(super) enum Rows {
    All,
    /// These, and NULL wherever the buffer says so.
    Chosen(ScalarBuffer<u32>, Option<NullBuffer>),
    /// So many rows of NULLs.
    Missing(usize),
}

/// Picks rows from the columns of one side.
pub(super) struct Picker<'a> {
    input: &'a Input,
    columns: &'a [ArrayRef],
    rows: Rows,
    /// The keys of the last dictionary, before and after. The columns that a join gave from one side share theirs.
    last_keys: Option<(&'a UInt32Array, UInt32Array)>,
}

impl<'a> Picker<'a> {
    pub(super) fn new(input: &'a Input, columns: &'a [ArrayRef], rows: Rows) -> Picker<'a> {
        Picker { input, columns, rows, last_keys: None }
    }

    fn column(&mut self, position: usize) -> Result<ArrayRef> {
        let column = &self.input.carried[position];
        let (rows, nulls) = match &self.rows {
            Rows::All => return Ok(self.columns[position].clone()),
            Rows::Missing(count) => return Ok(layout::all_null(&column.field.data_type, *count)),
            Rows::Chosen(rows, nulls) => (rows.clone(), nulls.clone()),
        };
        let array = &self.columns[position];
        if !matches!(column.form, Form::Encoded) || array.is_empty() {
            if array.len() == 1 && nulls.is_none() {
                return layout::repeat(array, rows.len());
            }
            return layout::take_or_null(array, rows, nulls);
        }
        let Some(dictionary) = layout::as_dictionary(array) else {
            return layout::dictionary(array.clone(), rows, nulls);
        };
        let keys = match &self.last_keys {
            Some((before, after)) if are_same(before, dictionary.keys()) => after.clone(),
            _ => layout::take_or_null(dictionary.keys(), rows, nulls)?.as_primitive::<UInt32Type>().clone(),
        };
        self.last_keys = Some((dictionary.keys(), keys.clone()));
        let (_, keys, nulls) = keys.into_parts();
        layout::dictionary(dictionary.values().clone(), keys, nulls)
    }
}

fn are_same(first: &UInt32Array, second: &UInt32Array) -> bool {
    first.values().ptr_eq(second.values()) && first.nulls() == second.nulls()
}

/// The columns at `places`. `marks` says which rows have a match.
pub(super) fn columns(
    places: &[Place],
    mut probe: Picker<'_>,
    mut build: Picker<'_>,
    marks: Option<&BooleanBuffer>,
) -> Result<Vec<ArrayRef>> {
    let column = |place: &Place| match *place {
        Place::Probe(position) => probe.column(position),
        Place::Build(position) => build.column(position),
        Place::Mark => match marks {
            Some(marks) => Ok(layout::booleans(marks.clone(), None)),
            None => Err(Error::internal("a join has no marks")),
        },
    };
    places.iter().map(column).collect()
}

/// The rows of `batch` that are `kept`.
pub(super) fn filter(batch: &Batch, kept: BooleanBuffer) -> Result<Batch> {
    let filter = Filter::new(&kept, batch.columns.len());
    let count = filter.count();
    if count == batch.rows {
        return Ok(batch.clone());
    }
    let columns = batch.columns.iter().map(|column| filter.apply(column)).collect::<Result<_>>()?;
    Ok(batch.picked(columns, count, Pick::Kept(kept), true))
}

/// The bytes of each row in the carried `columns` of one side, unless a whole batch of the largest would be no harm.
pub(super) fn row_bytes(spec: &Spec, input: &Input, columns: &[ArrayRef], rows: usize) -> Option<Vec<u32>> {
    let settings = spec.execution.settings();
    let harmless = settings.batch_bytes() / settings.batch_rows();
    let mut fixed = 0;
    let mut varying = Vec::new();
    for (column, array) in input.carried.iter().zip(columns) {
        fixed += layout::row_width(array.data_type());
        if matches!(column.form, Form::Encoded) {
            varying.push(array);
        }
    }
    if varying.is_empty() && fixed <= harmless {
        return None;
    }
    let mut bytes = vec![fixed as u32; rows];
    for array in varying {
        match layout::as_dictionary(array) {
            // A single entry is a constant to those who read it.
            Some(dictionary) if dictionary.values().len() <= 1 => {}
            Some(dictionary) => {
                // The key of a NULL may be any number.
                let last = dictionary.values().len() - 1;
                let entries = dictionary.keys().values().iter().map(|&key| last.min(key as usize));
                add_value_bytes(dictionary.values(), entries, &mut bytes);
            }
            None => add_value_bytes(array, 0..rows, &mut bytes),
        }
    }
    let largest = bytes.iter().copied().max().unwrap_or(0);
    (largest as usize > harmless).then_some(bytes)
}

/// Adds the size of each of those `rows` of `values` to the next of `totals`.
fn add_value_bytes(values: &ArrayRef, rows: impl Iterator<Item = usize>, totals: &mut [u32]) {
    if matches!(values.data_type(), Arrow::Utf8 | Arrow::Binary) {
        let values = Bytes::new(values);
        for (total, row) in totals.iter_mut().zip(rows) {
            *total = total.saturating_add(values.range(row).len() as u32);
        }
        return;
    }
    for (total, row) in totals.iter_mut().zip(rows) {
        *total = total.saturating_add(layout::size_of_rows(values, row..row + 1).try_into().unwrap_or(u32::MAX));
    }
}

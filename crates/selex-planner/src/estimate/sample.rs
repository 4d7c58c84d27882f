//! Statistics of a table in memory, from a few of its rows.

use foldhash::HashSet;
use selex_types::arrow::import;
use selex_types::{DataType, Value};

use crate::{Attribute, ColumnStatistics, Memory, Statistics};

/// The sample is this many runs of rows, spread evenly from the first row to the last.
const RUNS: usize = 8;
const ROWS_PER_RUN: usize = 16;

/// The statistics of the `columns` of `table`, which are at `positions` in it.
pub(super) fn statistics(table: &Memory, positions: &[usize], columns: &[Attribute]) -> Statistics {
    let rows: usize = table.batches.iter().map(|(_, rows)| rows).sum();
    let mut statistics = Statistics::of_rows(rows as u64);
    for (&position, column) in positions.iter().zip(columns) {
        statistics.columns.push(summarize(&sample(table, rows, position, &column.field.data_type)));
    }
    statistics
}

fn sample(table: &Memory, rows: usize, position: usize, data_type: &DataType) -> Vec<Value> {
    let mut values = Vec::new();
    if !data_type.is_numeric() && !data_type.is_string() && !matches!(data_type, DataType::Date | DataType::Timestamp) {
        return values;
    }
    let last_start = rows.saturating_sub(ROWS_PER_RUN);
    let mut starts = (0..RUNS).map(|run| last_start * run / (RUNS - 1)).peekable();
    let mut first_row = 0;
    for (arrays, length) in &table.batches {
        while let Some(start) = starts.next_if(|&start| start < first_row + length) {
            let offset = start - first_row;
            let mut run = arrays[position].slice(offset, ROWS_PER_RUN.min(length - offset));
            if table.host_schema.is_some() {
                // The query itself reports a column that cannot be read.
                let Ok(imported) = import(&run, data_type, "") else { return Vec::new() };
                run = imported;
            }
            values.extend((0..run.len()).map(|row| Value::read(&run, data_type, row)));
        }
        first_row += length;
    }
    values
}

fn summarize(sample: &[Value]) -> ColumnStatistics {
    let mut statistics = ColumnStatistics::default();
    let numbers = Vec::from_iter(sample.iter().filter_map(number));
    let least = numbers.iter().copied().reduce(f64::min);
    let greatest = numbers.iter().copied().reduce(f64::max);
    statistics.range = least.zip(greatest).map(|(least, greatest)| least..=greatest);

    let texts: HashSet<&str> = sample.iter().filter_map(Value::as_str).collect();
    // Only a sample in which values repeat has seen most of them.
    if (1..sample.len() / 2).contains(&texts.len()) {
        statistics.distinct = Some(texts.len() as u64);
    }
    statistics
}

/// `value` on the scale of [`ColumnStatistics::range`].
pub(super) fn number(value: &Value) -> Option<f64> {
    match *value {
        Value::Float(number) => Some(number.into()),
        Value::Double(number) => Some(number),
        Value::Decimal(digits, of) => Some(digits as f64 / 10_f64.powi(of.scale.into())),
        Value::Date(days) => Some(days.into()),
        Value::Timestamp(micros) | Value::TimestampNtz(micros) => Some(micros as f64),
        _ => value.as_i64().map(|number| number as f64),
    }
}

//! The operators that have no input.

use std::iter;
use std::sync::Arc;

use selex_eval::{Form, InputColumn};
use selex_planner::{Attribute, Memory, Morsel, Source};
use selex_types::{Result, StructType, layout};

use crate::{Batch, Execution, Stream};

pub(crate) fn memory(execution: &Execution, table: &Arc<Memory>, positions: &[usize], output: &[Attribute]) -> Stream {
    let mut columns = Stream::own_columns(output);
    if let Some(schema) = &table.host_schema {
        columns
            .iter_mut()
            .zip(positions)
            .for_each(|(column, &at)| column.form = Form::Host(schema.fields()[at].clone()));
    }
    // Work on numbers is so quick that the fixed cost of a batch shows. Unless the user chose, they get longer strips.
    let is_narrow = |column: &Attribute| layout::of(&column.field.data_type).is_primitive();
    let is_chosen = execution.settings().given().any(|(key, _)| key == "selex.batchSize");
    let most_rows = execution.settings().batch_size * if !is_chosen && output.iter().all(is_narrow) { 4 } else { 1 };
    let strip = strip_rows(execution, table.batches.iter().map(|(_, rows)| rows).sum(), most_rows);
    let (table, positions) = (table.clone(), Arc::<[usize]>::from(positions));

    // A morsel is one strip of a large batch, or as many small batches as make one.
    let (mut batch, mut start) = (0, 0);
    let morsels = iter::from_fn(move || {
        let (mut pieces, mut rows) = (Vec::new(), 0);
        while let Some(&(_, length)) = table.batches.get(batch).filter(|_| rows < strip / 2 + 1) {
            let taken = if length - start < strip + strip / 4 { length - start } else { strip };
            pieces.push((batch, start, taken));
            rows += taken;
            (batch, start) = if start + taken == length { (batch + 1, 0) } else { (batch, start + taken) };
        }
        let (table, positions) = (table.clone(), positions.clone());
        let batches = (!pieces.is_empty()).then_some(pieces)?.into_iter().map(move |(batch, start, rows)| {
            let (arrays, length) = &table.batches[batch];
            let piece = |&at: &usize| if rows == *length { arrays[at].clone() } else { arrays[at].slice(start, rows) };
            Ok(Batch::new(positions.iter().map(piece).collect(), rows))
        });
        Some(Ok(Box::new(batches) as Morsel<Batch>))
    });
    Stream::new(execution, columns, Box::new(morsels))
}

/// The rows in a strip: fewer than `most_rows` for an input that would otherwise leave threads idle.
fn strip_rows(execution: &Execution, total_rows: usize, most_rows: usize) -> usize {
    const WORTH_A_THREAD: usize = 2048;
    (total_rows / (4 * execution.threads())).max(WORTH_A_THREAD).min(most_rows)
}

pub(crate) fn source(
    execution: &Execution,
    source: &dyn Source,
    wanted: &StructType,
    output: &[Attribute],
) -> Result<Stream> {
    let columns = Stream::own_columns(output).into_iter().map(|column| InputColumn { form: Form::Foreign, ..column });
    let morsels = source.scan(wanted, execution.settings().batch_size)?.map(|morsel| {
        let batches = morsel?.map(|batch| batch.map(|batch| Batch::new(batch.columns().to_vec(), batch.num_rows())));
        Ok(Box::new(batches) as Morsel<Batch>)
    });
    Ok(Stream::new(execution, columns.collect(), Box::new(morsels)))
}

pub(crate) fn range(execution: &Execution, start: i64, end: i64, step: i64, output: &[Attribute]) -> Stream {
    let distance = (i128::from(end) - i128::from(start)) * i128::from(step.signum());
    let count = (distance.max(0) as u64).div_ceil(step.unsigned_abs());
    let strip = strip_rows(execution, count.try_into().unwrap_or(usize::MAX), execution.settings().batch_size);
    let morsels = (0..count).step_by(strip).map(move |first| {
        let rows = (count - first).min(strip as u64);
        let batch = iter::once_with(move || {
            let value = |row: u64| start.wrapping_add((row as i64).wrapping_mul(step));
            Ok(Batch::new(
                vec![layout::primitive((first..first + rows).map(value).collect::<Vec<_>>(), None)],
                rows as usize,
            ))
        });
        Ok(Box::new(batch) as Morsel<Batch>)
    });
    Stream::new(execution, Stream::own_columns(output), Box::new(morsels))
}

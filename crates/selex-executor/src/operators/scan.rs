//! Scans of a table in memory, and of a range of numbers.

use std::iter;
use std::ops::Range;
use std::sync::Arc;

use arrow_schema::DataType as Arrow;
use selex_eval::Form;
use selex_planner::{Attribute, Memory, Morsel};
use selex_types::layout;

use crate::{Batch, Execution, Stream};

pub(crate) fn memory(
    execution: &Execution,
    table: &Arc<Memory>,
    positions: &[usize],
    output: &[Attribute],
    may_copy: bool,
) -> Stream {
    let mut columns = Stream::own_columns(output);
    if let Some(schema) = &table.host_schema {
        for (column, &position) in columns.iter_mut().zip(positions) {
            column.form = Form::Host(schema.fields()[position].clone());
        }
    }
    let most_rows = match row_bytes(output) {
        Some(bytes) => execution.settings().batch_rows_of_width(bytes),
        None => execution.settings().batch_rows(),
    };
    let batch_rows = rows_per_batch(table.batches.iter().map(|(_, rows)| rows).sum(), most_rows);
    let joins =
        may_copy && table.batches.len() > 8 && positions.iter().all(|&at| is_plain(table.batches[0].0[at].data_type()));
    let table = table.clone();
    let positions = Arc::<[usize]>::from(positions);

    let mut last = Piece { batch: 0, rows: 0..0 };
    let morsels = iter::from_fn(move || {
        let pieces = next_pieces(&table, &mut last, batch_rows);
        if pieces.is_empty() {
            return None;
        }
        let table = table.clone();
        let positions = positions.clone();
        let batches = pieces.into_iter().map(move |piece| piece.read(&table, &positions));
        Some(Ok(if joins { Box::new(join_tiny(batches).map(Ok)) } else { Box::new(batches.map(Ok)) as Morsel<Batch> }))
    });
    Stream::new(execution, columns, Box::new(morsels)).cut_large_batches()
}

/// Some rows of one batch of a table.
#[derive(Clone)]
struct Piece {
    batch: usize,
    rows: Range<usize>,
}

impl Piece {
    fn read(&self, table: &Memory, positions: &[usize]) -> Batch {
        let (arrays, length) = &table.batches[self.batch];
        let rows = self.rows.len();
        let column =
            |&at: &usize| if rows == *length { arrays[at].clone() } else { arrays[at].slice(self.rows.start, rows) };
        Batch::new(positions.iter().map(column).collect(), rows)
    }
}

/// The morsel that follows `last`: about `batch_rows` rows of a large batch, or as many small batches as make those.
fn next_pieces(table: &Memory, last: &mut Piece, batch_rows: usize) -> Vec<Piece> {
    let mut pieces = Vec::new();
    let mut rows = 0;
    while rows <= batch_rows / 2
        && let Some(&(_, length)) = table.batches.get(last.batch)
    {
        let start = last.rows.end;
        // A short remainder is not worth a batch of its own.
        let end = if length - start < batch_rows + batch_rows / 4 { length } else { start + batch_rows };
        last.rows = start..end;
        pieces.push(last.clone());
        rows += end - start;
        if end == length {
            *last = Piece { batch: last.batch + 1, rows: 0..0 };
        }
    }
    pieces
}

/// The bytes of one row, unless the size of some column's values varies.
fn row_bytes(columns: &[Attribute]) -> Option<usize> {
    let width = |column: &Attribute| match layout::of(&column.field.data_type) {
        Arrow::Null | Arrow::Boolean => Some(1),
        other => other.primitive_width(),
    };
    columns.iter().map(width).sum()
}

/// Puts tiny batches together, as copying their rows costs less than working on each and handing it to the host.
fn join_tiny(batches: impl Iterator<Item = Batch>) -> impl Iterator<Item = Batch> {
    const TINY: usize = 16 << 10;
    const JOINED: usize = 16 * TINY;
    let size = |batch: &Batch| batch.rows + batch.size();
    let mut batches = batches.map(move |batch| (size(&batch), batch)).peekable();
    let runs = iter::from_fn(move || {
        let (mut bytes, first) = batches.next()?;
        let is_tiny = bytes < TINY;
        let mut run = vec![first];
        while let Some((more, batch)) = batches.next_if(|(more, _)| is_tiny && *more < TINY && bytes < JOINED) {
            bytes += more;
            run.push(batch);
        }
        Some(joined(&run).map_or(run, |all| vec![all]))
    });
    runs.flatten()
}

/// `batches` as one, if there are several. Arrow refuses those that differ in a nested NOT NULL.
fn joined(batches: &[Batch]) -> Option<Batch> {
    let [first, _, ..] = batches else { return None };
    let column =
        |at: usize| layout::concat(&Vec::from_iter(batches.iter().map(|batch| batch.columns[at].clone()))).ok();
    let columns = (0..first.columns.len()).map(column).collect::<Option<_>>()?;
    Some(Batch::new(columns, batches.iter().map(|batch| batch.rows).sum()))
}

/// Whether a column of this type is measured exactly, and is still the same when joined, as a dictionary is not.
fn is_plain(data_type: &Arrow) -> bool {
    match data_type {
        Arrow::List(inner) | Arrow::Map(inner, _) => is_plain(inner.data_type()),
        Arrow::Struct(fields) => fields.iter().all(|field| is_plain(field.data_type())),
        other => other.is_primitive() || matches!(other, Arrow::Boolean | Arrow::Utf8 | Arrow::Binary),
    }
}

/// The rows in a batch: fewer than `most_rows` for an input that would otherwise leave threads idle.
///
/// The number of threads plays no part, since a sum of doubles can depend on where batches end.
fn rows_per_batch(total_rows: usize, most_rows: usize) -> usize {
    const WORTH_A_THREAD: usize = 2048;
    const ENOUGH_BATCHES: usize = 8;
    (total_rows / ENOUGH_BATCHES).max(WORTH_A_THREAD).min(most_rows)
}

pub(crate) fn range(execution: &Execution, start: i64, end: i64, step: i64, output: &[Attribute]) -> Stream {
    let distance = (i128::from(end) - i128::from(start)) * i128::from(step.signum());
    let count = (distance.max(0) as u64).div_ceil(step.unsigned_abs());
    let batch_rows = rows_per_batch(count.try_into().unwrap_or(usize::MAX), execution.settings().batch_rows());
    let morsels = (0..count).step_by(batch_rows).map(move |first| {
        let rows = (count - first).min(batch_rows as u64);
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

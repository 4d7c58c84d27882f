//! Sorting, and keeping only the first rows.

use std::sync::Arc;

use arrow_buffer::ScalarBuffer;
use selex_planner::{Attribute, Sort};
use selex_types::Result;

use super::input::{Inputs, KeyColumn, strips};
use super::memory::Memory;
use super::parallel;
use super::table::{Held, Table, count_rows};
use crate::{Batch, Stream};

/// The bytes that sorting takes for each row, besides those of its key.
pub(super) const BYTES_TO_SORT: usize = 20;

impl Stream {
    pub(crate) fn sort(self, sort: &Sort, output: &[Attribute]) -> Result<Stream> {
        let execution = self.execution.clone();
        let mut inputs = Inputs::default();
        let (passed, keys) = (inputs.add_columns(output), inputs.add_sort_keys(&sort.keys));
        let sorter = Arc::new(Sorter { inputs, keys, limit: sort.limit, memory: execution.memory.clone() });
        let held = match sort.limit {
            Some(limit) => sorter.candidates(self, limit)?,
            None => sorter.inputs.hold(self)?,
        };
        let batches = Held::batches(&held);
        let (table, rows) = parallel::with(&execution, count_rows(&batches)?, || sorter.sort(&batches, &passed))?;
        let all = 0..rows.len();
        let make = move |strip: std::ops::Range<usize>| table.take(&rows.slice(strip.start, strip.len()), None);
        Ok(Stream::new(&execution, Stream::own_columns(output), Box::new(strips(&execution, all, Arc::new(make)))))
    }
}

struct Sorter {
    inputs: Inputs,
    keys: Vec<KeyColumn>,
    limit: Option<usize>,
    memory: Memory,
}

impl Sorter {
    /// Some `columns` of `batches`, and the order of their rows.
    fn sort(&self, batches: &[&Batch], columns: &[usize]) -> Result<(Table, ScalarBuffer<u32>)> {
        let _memory = self.memory.reserve(count_rows(batches)? * (BYTES_TO_SORT + 8 * self.keys.len()))?;
        let rows = self.inputs.keys(batches, &self.keys)?.sort(self.limit).rows();
        Ok((Table::new(batches, columns, &self.memory)?, rows.into()))
    }

    /// The rows that may be among the first `limit`. It holds a few times that many, however long `stream` is.
    fn candidates(self: &Arc<Self>, stream: Stream, limit: usize) -> Result<Vec<Held>> {
        let sorter = self.clone();
        let firsts = self.inputs.compute(stream)?.map_ordered(move |batch| match batch.rows / 2 > limit {
            true => sorter.first_rows(&[&batch]),
            false => Held::new(batch, &sorter.memory),
        });
        let (mut held, mut rows) = (vec![Held::new(self.inputs.no_rows(), &self.memory)?], 0);
        for batch in firsts {
            rows += held.push_mut(batch?).batch.rows;
            if rows / 4 > limit.max(parallel::BLOCK) {
                (held, rows) = (vec![self.first_rows(&Held::batches(&held))?], limit);
            }
        }
        Ok(held)
    }

    fn first_rows(&self, batches: &[&Batch]) -> Result<Held> {
        let (table, rows) = self.sort(batches, &(0..self.inputs.len()).collect::<Vec<_>>())?;
        Held::new(Batch::new(table.take(&rows, None)?, rows.len()), &self.memory)
    }
}

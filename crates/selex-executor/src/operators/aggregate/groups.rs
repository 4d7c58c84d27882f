//! Groups in memory: a table of their keys, and the states of their aggregates.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::{Array, ArrayRef};
use arrow_buffer::ScalarBuffer;
use selex_expr::aggregate::Accumulator;
use selex_types::{Result, layout};

use super::piece::{Content, Piece};
use super::shape::{Output, Shape, Source};
use crate::Batch;
use crate::operators::key_table::{Inserted, KeyTable};

/// About the most bytes of states that go into one batch.
const BATCH_BYTES: usize = 4 << 20;

pub(super) struct Groups {
    shape: Arc<Shape>,
    table: KeyTable,
    /// The groups that have states. The table has more keys between `insert` and `update`.
    len: usize,
    /// For each leading column that is stored, a chunk for each piece that had new groups.
    chunks: Vec<Vec<ArrayRef>>,
    /// The group after the last of each chunk.
    chunk_ends: Vec<usize>,
    stored_bytes: usize,
    accumulators: Vec<Box<dyn Accumulator>>,
    /// The group of every row, if there are no keys.
    zeros: Vec<u32>,
}

impl Groups {
    pub(super) fn new(shape: &Arc<Shape>) -> Result<Groups> {
        Ok(Groups {
            shape: shape.clone(),
            table: shape.new_table()?,
            len: 0,
            chunks: vec![Vec::new(); shape.sources.len()],
            chunk_ends: Vec::new(),
            stored_bytes: 0,
            accumulators: shape.calls.iter().map(|call| call.function.accumulator()).collect(),
            zeros: Vec::new(),
        })
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn size(&self) -> usize {
        let states: usize = self.accumulators.iter().map(|accumulator| accumulator.size()).sum();
        self.table.size() + self.stored_bytes + states
    }

    /// The bytes that growing may take beyond [`size`](Self::size), if `rows` more keys come.
    pub(super) fn growth(&self, rows: usize) -> usize {
        // The table and the vectors of states double at powers of two, and the old copy lives until the new is filled.
        let doubles = self.shape.has_keys() && self.len + rows > self.len.next_power_of_two();
        if doubles { 2 * (self.table.size() + self.len * self.shape.group_size) } else { 0 }
    }

    /// Finds or adds the keys of `batch`. This makes no states yet, so that the caller can first reserve their memory.
    pub(super) fn insert(&mut self, batch: &Batch) -> Result<Inserted> {
        if self.shape.has_keys() {
            return self.table.insert(&self.shape.keys_of(batch), batch.rows);
        }
        Ok(Inserted { ids: Vec::new(), new_rows: if self.len == 0 { vec![0] } else { Vec::new() } })
    }

    /// Adds `piece`, whose keys were just `inserted`, to the states.
    pub(super) fn update(&mut self, piece: &Piece, inserted: &Inserted) -> Result<()> {
        let batch = &piece.batch;
        if !inserted.new_rows.is_empty() {
            self.add_groups(batch, &inserted.new_rows)?;
        }
        let mut ids = &inserted.ids[..];
        if !self.shape.has_keys() {
            self.zeros.resize(batch.rows.max(self.zeros.len()), 0);
            ids = &self.zeros[..batch.rows];
        }
        let mut columns = batch.columns.clone();
        for (position, &call) in piece.calls.iter().enumerate() {
            let accumulator = &mut self.accumulators[call];
            match &piece.content {
                Content::Rows => {
                    let call = &self.shape.calls[call];
                    for column in call.columns() {
                        columns[column] = layout::decode(&columns[column])?;
                    }
                    let (args, selection) = call.read(|column| Ok(columns[column].clone()))?;
                    accumulator.update(&args, ids, selection.as_ref())?;
                }
                Content::States => accumulator.import(&columns[self.shape.sources.len() + position], ids)?,
                Content::Accumulators(others) => accumulator.merge(&*others[call], &[(0, 0)])?,
            }
        }
        Ok(())
    }

    /// Without keys there is a group even for no rows.
    pub(super) fn ensure_keyless_group(&mut self) -> Result<()> {
        if self.shape.has_keys() || self.len > 0 {
            return Ok(());
        }
        let columns = self.shape.types.iter().map(|data_type| layout::all_null(data_type, 1)).collect();
        self.add_groups(&Batch::new(columns, 1), &[0])
    }

    /// Makes a group for each of these `rows`.
    fn add_groups(&mut self, batch: &Batch, rows: &[u32]) -> Result<()> {
        self.len += rows.len();
        for accumulator in &mut self.accumulators {
            accumulator.grow(self.len);
        }
        if !self.shape.stores_columns() {
            return Ok(());
        }
        let rows = ScalarBuffer::from(rows.to_vec());
        for (column, chunks) in self.chunks.iter_mut().enumerate() {
            if self.shape.sources[column] == Source::Stored {
                let chunk = layout::decode(&layout::take(&batch.columns[column], rows.clone())?)?;
                self.stored_bytes += layout::size(&chunk);
                chunks.push(chunk);
            }
        }
        self.chunk_ends.push(self.len);
        Ok(())
    }

    /// How many groups make a batch.
    pub(super) fn batch_rows(&self) -> usize {
        let fitting = BATCH_BYTES / (self.size() / self.len.max(1)).max(1);
        fitting.clamp(1, self.shape.execution.settings().batch_rows())
    }

    /// All groups, in ranges that each make a batch.
    pub(super) fn ranges(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let len = self.len;
        let step = self.batch_rows();
        (0..len).step_by(step).map(move |start| start..len.min(start + step))
    }

    /// The rows of the result for some `groups`.
    pub(super) fn results(&self, groups: Range<usize>) -> Result<Batch> {
        let mut columns = Vec::with_capacity(self.shape.outputs.len());
        for &output in &self.shape.outputs {
            columns.push(match output {
                Output::Leading(column) => self.leading_column(column, groups.clone())?,
                Output::Result(call) => self.accumulators[call].finish(groups.clone())?,
                Output::State(call) => self.accumulators[call].export(groups.clone())?,
            });
        }
        Ok(Batch::new(columns, groups.len()))
    }

    /// The states of some `calls` for some `groups`.
    pub(super) fn export(&self, groups: Range<usize>, calls: &Arc<[usize]>) -> Result<Piece> {
        let mut columns = self.leading_columns(groups.clone())?;
        for &call in calls.iter() {
            columns.push(self.accumulators[call].export(groups.clone())?);
        }
        Ok(Piece { batch: Batch::new(columns, groups.len()), content: Content::States, calls: calls.clone() })
    }

    /// The states of some `calls` for the only group.
    pub(super) fn into_piece(self, calls: &Arc<[usize]>) -> Result<Piece> {
        let batch = Batch::new(self.leading_columns(0..1)?, 1);
        Ok(Piece { batch, content: Content::Accumulators(self.accumulators.into()), calls: calls.clone() })
    }

    fn leading_columns(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>> {
        (0..self.shape.sources.len()).map(|column| self.leading_column(column, groups.clone())).collect()
    }

    /// One leading column for at least one group.
    fn leading_column(&self, column: usize, groups: Range<usize>) -> Result<ArrayRef> {
        if let Source::Key(position) = self.shape.sources[column] {
            return self.table.column(position, groups);
        }
        let first = self.chunk_ends.partition_point(|&end| end <= groups.start);
        let mut slices = Vec::new();
        for (chunk, &end) in self.chunks[column][first..].iter().zip(&self.chunk_ends[first..]) {
            let start = end - chunk.len();
            if start >= groups.end {
                break;
            }
            let wanted = start.max(groups.start)..end.min(groups.end);
            slices.push(chunk.slice(wanted.start - start, wanted.len()));
        }
        layout::concat(&slices)
    }
}

//! What all the tables of one grouping have in common.

use std::sync::Arc;

use arrow_array::ArrayRef;
use selex_expr::aggregate::Dependence;
use selex_types::{DataType, Result};

use super::call::Call;
use crate::operators::key_table::{KeyTable, hash_keys, partition_rows};
use crate::{Batch, Execution};

/// Every batch of a grouping starts with its *leading* columns: the keys, and what a group takes from its first row.
pub(super) struct Shape {
    pub execution: Execution,
    /// The type of each leading column.
    pub types: Vec<DataType>,
    /// Where a table keeps each leading column.
    pub sources: Vec<Source>,
    /// The leading columns that are keys.
    keys: Vec<usize>,
    pub key_types: Vec<DataType>,
    pub calls: Vec<Call>,
    pub outputs: Vec<Output>,
    /// Whether all calls can export their states.
    pub can_export: bool,
    /// The greatest of any call.
    pub dependence: Dependence,
    /// The bytes of the states of a new group.
    pub group_size: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    /// In the table of keys, as the key at this position.
    Key(usize),
    /// Beside the table.
    Stored,
}

/// A column of the result of a grouping.
#[derive(Clone, Copy)]
pub(super) enum Output {
    Leading(usize),
    /// The result of the call at this position.
    Result(usize),
    /// Its exported states.
    State(usize),
}

impl Shape {
    pub(super) fn new(
        execution: &Execution,
        types: &[DataType],
        keys: &[usize],
        calls: Vec<Call>,
        outputs: Vec<Output>,
    ) -> Arc<Shape> {
        let mut sources = vec![Source::Stored; types.len()];
        for (position, &column) in keys.iter().enumerate() {
            if KeyTable::keeps_values(&types[column]) {
                sources[column] = Source::Key(position);
            }
        }
        Arc::new(Shape {
            execution: execution.clone(),
            types: types.to_vec(),
            sources,
            keys: keys.to_vec(),
            key_types: keys.iter().map(|&column| types[column].clone()).collect(),
            can_export: calls.iter().all(|call| call.can_export),
            dependence: calls.iter().map(|call| call.dependence).max().unwrap_or(Dependence::None),
            group_size: calls.iter().map(|call| call.group_size).sum(),
            calls,
            outputs,
        })
    }

    pub(super) fn has_keys(&self) -> bool {
        !self.keys.is_empty()
    }

    pub(super) fn stores_columns(&self) -> bool {
        self.sources.contains(&Source::Stored)
    }

    pub(super) fn new_table(&self) -> Result<KeyTable> {
        KeyTable::new(&self.key_types, self.execution.settings())
    }

    pub(super) fn keys_of(&self, batch: &Batch) -> Vec<ArrayRef> {
        self.keys.iter().map(|&column| batch.columns[column].clone()).collect()
    }

    /// The rows of `batch` in each of `count` partitions by key. Each `level` splits in another way.
    pub(super) fn partition(&self, batch: &Batch, level: u32, count: usize) -> Result<Vec<Vec<u32>>> {
        Ok(partition_rows(&hash_keys(&self.keys_of(batch), &self.key_types, batch.rows, level)?, count))
    }
}

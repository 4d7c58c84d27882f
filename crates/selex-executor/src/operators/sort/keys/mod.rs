//! Normalized sort keys: for each row, a string of bits that orders as the row's key columns do.
//!
//! With these, sorting is written once, for integers, and is as fast on dates or strings as on numbers. The keys are
//! compressed: a column takes only the bits that the range of its values needs, and long values are replaced by their
//! ranks. So several columns usually share one word, but keys that were made of different rows cannot be compared.
//! [`RowKey`] serves for that.

mod encode;
mod radix;
mod ranks;

use arrow_array::ArrayRef;
use selex_expr::order::{RowKeys, SortOrder};
use selex_types::{DataType, Result};

use crate::Batch;
use crate::operators::parallel;

/// A column to sort by.
#[derive(Clone)]
pub(crate) struct SortKey {
    pub column: usize,
    pub data_type: DataType,
    pub order: SortOrder,
}

pub(crate) struct NormalizedKeys {
    rows: usize,
    /// From the most significant bits to the least.
    parts: Vec<Part>,
    /// At `n`, the number of bits that the first `n` key columns take.
    prefix_bits: Vec<u32>,
}

/// Up to 64 bits of each key: the value's distance from `base`.
struct Part {
    values: Vec<u64>,
    base: u64,
    bits: u32,
}

/// For each row, a number below `count` that is equal where the keys are. Not every number need be used.
pub(crate) struct GroupIds {
    pub ids: Vec<u32>,
    pub count: usize,
}

impl NormalizedKeys {
    /// The keys of the rows of `batches`, which are numbered end to end.
    pub(crate) fn new(batches: &[Batch], keys: &[SortKey]) -> Result<NormalizedKeys> {
        let rows = batches.iter().map(|batch| batch.rows).sum();
        let mut normalized = NormalizedKeys { rows, parts: Vec::new(), prefix_bits: vec![0] };
        for key in keys {
            let chunks: Vec<ArrayRef> = batches.iter().map(|batch| batch.columns[key.column].clone()).collect();
            encode::column(&mut normalized.parts, &chunks, &key.data_type, key.order)?;
            normalized.prefix_bits.push(normalized.parts.iter().map(|part| part.bits).sum());
        }
        Ok(normalized)
    }

    /// The most memory that making and sorting the keys takes for the rows of `batch`.
    pub(super) fn bytes_to_sort(batch: &Batch, keys: &[SortKey]) -> usize {
        let mut parts = 0;
        // Columns are ranked one after another, and all before the sort.
        let mut most_at_once = radix::BYTES_PER_ROW * batch.rows;
        for key in keys {
            let cost = encode::cost(&batch.columns[key.column], &key.data_type);
            parts += cost.parts;
            most_at_once = most_at_once.max(cost.temporary_bytes);
        }
        parts * size_of::<u64>() * batch.rows + most_at_once
    }

    /// Numbers the rows by their keys. A short key is its own number, and longer ones are sorted.
    pub(crate) fn group_ids(self) -> GroupIds {
        let mut ids = vec![0; self.rows];
        if self.bits() < bits_for(self.rows as u64) {
            parallel::blocks(&mut ids, |start, block| {
                for part in &self.parts {
                    for (id, row) in block.iter_mut().zip(start..) {
                        *id = (*id << part.bits) | part.get(row) as u32;
                    }
                }
            });
            return GroupIds { ids, count: 1 << self.bits() };
        }
        let columns = self.prefix_bits.len() - 1;
        let sorted = self.sort(usize::MAX);
        let mut count = 0;
        for (row, is_start) in sorted.rows().into_iter().zip(&sorted.group_starts(columns)) {
            count += u32::from(is_start);
            ids[row as usize] = count - 1;
        }
        GroupIds { ids, count: count as usize }
    }

    fn bits(&self) -> u32 {
        self.prefix_bits[self.prefix_bits.len() - 1]
    }
}

impl Part {
    #[inline]
    fn get(&self, row: usize) -> u64 {
        self.values[row].wrapping_sub(self.base)
    }
}

/// The key of one row, which can be compared with that of any other. It is too slow to make for every row.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct RowKey(Vec<u8>);

impl RowKey {
    pub(crate) fn new(columns: &[ArrayRef], row: usize, keys: &[SortKey]) -> Result<RowKey> {
        let values: Vec<ArrayRef> = keys.iter().map(|key| columns[key.column].slice(row, 1)).collect();
        let typed: Vec<_> = values.iter().zip(keys).map(|(value, key)| (value, &key.data_type, key.order)).collect();
        Ok(RowKey(RowKeys::new(&typed, 1)?.get(0).to_vec()))
    }
}

/// How many bits hold every number up to `largest`.
fn bits_for(largest: u64) -> u32 {
    u64::BITS - largest.leading_zeros()
}

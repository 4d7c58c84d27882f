//! A hash table from the values of key columns to dense ids, for groupings and joins.
//!
//! It works a batch at a time, in three steps. Each column becomes integers ([`column`]): numbers are their own, and
//! strings and nested values are interned. The integers of a row are packed into as few words as their ranges allow
//! ([`packing`]). The words are then looked up, in a plain array if they are small and dense (a perfect hash), and by
//! open addressing otherwise ([`slots`]). So one loop serves every type, and most keys cost one access to memory.
//!
//! A batch with a value outside the known ranges has all keys packed again. The ranges grow by a factor each time, so
//! that costs a constant for each key.

mod canonical;
mod column;
mod entries;
mod lookup;
mod packing;
mod partition;
mod slots;
mod strings;

use std::ops::Range;

use arrow_array::ArrayRef;
use selex_types::{DataType, Error, Result, Settings};

use column::{Column, Integers};
use lookup::{find_by_hash, find_by_position, insert_by_hash, insert_by_position};
use packing::{Bounds, Packing};
pub(super) use partition::{hash_keys, partition_rows};
use slots::Slots;

/// What [`KeyTable::find`] gives for a key that is not in the table.
pub(super) const ABSENT: u32 = u32::MAX;

/// Ids have 32 bits, and the slots are at most half full.
const MAX_KEYS: usize = 1 << 31;

/// Numbers distinct keys from zero, in the order in which it first sees them.
///
/// Keys are equal as they are in Spark's `GROUP BY`: NULL equals NULL, NaN equals NaN, -0.0 equals 0.0, and strings
/// follow their collation. Each column that it is given is in the engine's layout, or a dictionary of that.
pub(super) struct KeyTable {
    columns: Vec<Column>,
    /// For each integer of a key, what it has been so far.
    bounds: Vec<Bounds>,
    packing: Packing,
    /// The packed keys, in the order of their ids.
    words: Vec<u64>,
    index: Index,
    expected_keys: usize,
    fast_paths: bool,
}

enum Index {
    /// At each packed key, its id plus one, or zero.
    Array(Vec<u32>),
    Hashed(Slots),
}

/// What became of the rows of one batch.
pub(super) struct Inserted {
    /// The id of each row's key.
    pub ids: Vec<u32>,
    /// For each new id in turn, the first row that has it.
    pub new_rows: Vec<u32>,
}

impl KeyTable {
    /// An empty table for keys of these types. If there are none, all rows have the same key.
    pub(super) fn new(types: &[DataType], settings: &Settings) -> Result<KeyTable> {
        let mut columns = Vec::new();
        let mut bounds = Vec::new();
        for data_type in types {
            let column = Column::new(data_type, bounds.len(), settings.fast_paths)?;
            bounds.resize(column.fields.end, Bounds::default());
            columns.push(column);
        }
        Ok(KeyTable {
            columns,
            packing: Packing::for_hashing(&bounds),
            bounds,
            words: Vec::new(),
            index: Index::Hashed(Slots::default()),
            expected_keys: 0,
            fast_paths: settings.fast_paths,
        })
    }

    /// Says that about so many keys will come in all, which saves growing step by step.
    pub(super) fn expect(&mut self, keys: usize) {
        self.expected_keys = keys.min(MAX_KEYS);
    }

    /// The number of distinct keys.
    pub(super) fn len(&self) -> usize {
        self.words.len() / self.packing.width
    }

    /// The bytes that the table has allocated.
    pub(super) fn size(&self) -> usize {
        let index = match &self.index {
            Index::Array(array) => array.capacity() * size_of::<u32>(),
            Index::Hashed(slots) => slots.size(),
        };
        index + self.words.capacity() * size_of::<u64>() + self.columns.iter().map(Column::size).sum::<usize>()
    }

    /// Gives an id to each of the `rows` rows of `keys`.
    pub(super) fn insert(&mut self, keys: &[ArrayRef], rows: usize) -> Result<Inserted> {
        if self.len() + rows > MAX_KEYS {
            return Err(Error::not_implemented("holding over 2 billion distinct keys at once"));
        }
        let mut fields = Vec::with_capacity(self.bounds.len());
        for (column, array) in self.columns.iter_mut().zip(keys) {
            column.insert(array, &mut fields)?;
        }
        for (bounds, field) in self.bounds.iter_mut().zip(&fields) {
            bounds.include(field);
        }
        self.make_room(rows);
        let batch = self.packing.pack(&fields, rows);
        Ok(match &mut self.index {
            Index::Array(array) => insert_by_position(array, &mut self.words, &batch),
            Index::Hashed(slots) => insert_by_hash(slots, &mut self.words, &batch, &self.packing),
        })
    }

    /// The id of each of the `rows` rows of `keys`, or [`ABSENT`]. Many threads may call this at once.
    pub(super) fn find(&self, keys: &[ArrayRef], rows: usize) -> Result<Vec<u32>> {
        if self.words.is_empty() {
            return Ok(vec![ABSENT; rows]);
        }
        let mut fields = Vec::with_capacity(self.bounds.len());
        for (column, array) in self.columns.iter().zip(keys) {
            column.find(array, &mut fields)?;
        }
        if let Index::Array(array) = &self.index
            && let [Integers { values, nulls: None }] = &fields[..]
            && let Some(base) = self.packing.base_of_whole_word()
        {
            return Ok(find_by_position(array, values.iter().map(|value| value.wrapping_sub(base) as u64)));
        }
        let batch = self.packing.pack(&fields, rows);
        let mut ids = match &self.index {
            Index::Array(array) => find_by_position(array, batch.iter().copied()),
            Index::Hashed(slots) => find_by_hash(slots, &self.words, &batch, &self.packing),
        };
        self.packing.mark_misfits(&fields, &mut ids);
        Ok(ids)
    }

    /// Whether [`column`](Self::column) can give back keys of this type. It cannot if equal values may differ.
    pub(super) fn keeps_values(data_type: &DataType) -> bool {
        column::keeps_values(data_type)
    }

    /// The key column at `position`, for a range of ids.
    pub(super) fn column(&self, position: usize, ids: Range<usize>) -> Result<ArrayRef> {
        let column = &self.columns[position];
        let words = &self.words[ids.start * self.packing.width..ids.end * self.packing.width];
        let fields: Vec<Integers> = column.fields.clone().map(|field| self.packing.unpack(words, field)).collect();
        column.restore(&fields, ids.len())
    }

    /// Makes the packing hold all values within the bounds, and the index `rows` more keys.
    fn make_room(&mut self, rows: usize) {
        let keys = self.expected_keys.max(self.len() + rows);
        let longest_array = if self.fast_paths { longest_array(keys) } else { 0 };
        let fits = !self.words.is_empty() && self.packing.check(&mut self.bounds);
        match &mut self.index {
            Index::Array(array) if fits => {
                // An array may stay while it is twice too long, so that the table does not go back and forth.
                let length = self.packing.array_length(&self.bounds);
                if length <= array.len().max(2 * longest_array) {
                    array.resize(length.max(array.len()), 0);
                    return;
                }
            }
            Index::Hashed(slots) if fits && slots.has_room(keys) => return,
            _ => {}
        }
        if let Some(packing) = Packing::for_array(&self.bounds, longest_array) {
            self.repack(packing);
            let mut array = vec![0; self.packing.array_length(&self.bounds)];
            for (&word, id) in self.words.iter().zip(1..) {
                array[word as usize] = id;
            }
            self.index = Index::Array(array);
        } else if fits && let Index::Hashed(slots) = &mut self.index {
            slots.reserve(keys);
        } else {
            self.repack(Packing::for_hashing(&self.bounds));
            self.index = Index::Hashed(Slots::of_distinct(&self.packing.tags(&self.words), keys));
        }
    }

    /// Packs all keys in another way. The caller must build the index again.
    fn repack(&mut self, packing: Packing) {
        const BLOCK_KEYS: usize = 4096;
        self.index = Index::Array(Vec::new());
        let mut words = Vec::with_capacity(self.len().next_power_of_two() * packing.width);
        for block in self.words.chunks(BLOCK_KEYS * self.packing.width) {
            let fields: Vec<Integers> = (0..self.bounds.len()).map(|field| self.packing.unpack(block, field)).collect();
            words.extend(packing.pack(&fields, block.len() / self.packing.width));
        }
        self.words = words;
        self.packing = packing;
    }
}

/// The longest array that is better than hashing for so many keys: one about as small, or one that stays in cache.
fn longest_array(keys: usize) -> usize {
    const IN_NEAR_CACHE: usize = 1 << 18;
    const IN_FAR_CACHE: usize = 1 << 22;
    let times = |slots_per_key: usize| keys.saturating_mul(slots_per_key);
    times(8).max(times(16).min(IN_FAR_CACHE)).max(times(256).min(IN_NEAR_CACHE))
}

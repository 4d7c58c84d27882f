//! A blocked Bloom filter of keys: all the bits of one key lie in one word, so a test reads memory once.
//!
//! With 16 bits for a key, about one row in 200 passes that should not.

use arrow_array::ArrayRef;
use arrow_buffer::BooleanBuffer;
use selex_types::{DataType, Result, layout};

use super::bitmap::{integers, is_integer, test_each};
use crate::operators::key_table::hash_keys;
use crate::operators::parallel;

/// The level of [`hash_keys`] for these filters, which no partitioning uses.
const LEVEL: u32 = u32::MAX - 1;
const KEYS_PER_WORD: usize = 4;
/// A small filter can afford to be nearly exact.
const LEAST_WORDS: usize = 512;

pub(super) struct Bloom {
    types: Vec<DataType>,
    words: Vec<u64>,
}

impl Bloom {
    /// A filter of more keys misses the cache as the table itself does.
    pub(super) const MOST_KEYS: usize = 1 << 23;

    pub(super) fn bytes(keys: usize) -> usize {
        keys.div_ceil(KEYS_PER_WORD).max(LEAST_WORDS) * size_of::<u64>()
    }

    /// An empty filter for so many keys, each with a column for each of `types`.
    pub(super) fn new(types: &[DataType], keys: usize) -> Bloom {
        // A filter may pass a widening cast, so integers of all widths must hash alike.
        let widened = |data_type: &DataType| if is_integer(data_type) { DataType::Long } else { data_type.clone() };
        Bloom { types: types.iter().map(widened).collect(), words: vec![0; Bloom::bytes(keys) / size_of::<u64>()] }
    }

    pub(super) fn size(&self) -> usize {
        size_of_val(&self.words[..])
    }

    /// Adds the rows of `batches`, each of which is given as its key columns.
    pub(super) fn insert(&mut self, batches: &[Vec<ArrayRef>]) -> Result<()> {
        let count = self.words.len();
        for batches in batches.chunks(parallel::threads()) {
            for hashes in parallel::try_map(batches, |keys| self.hash(keys))? {
                for hash in hashes {
                    self.words[word_of(hash, count)] |= bits_of(hash);
                }
            }
        }
        Ok(())
    }

    /// Which rows of `keys` may have been added.
    pub(super) fn may_contain(&self, keys: &[ArrayRef]) -> Result<BooleanBuffer> {
        let words = &self.words[..];
        Ok(test_each(&self.hash(keys)?, |hash| bits_of(hash) & !words[word_of(hash, words.len())] == 0))
    }

    fn hash(&self, keys: &[ArrayRef]) -> Result<Vec<u64>> {
        let widened = |(key, data_type): (&ArrayRef, &DataType)| match data_type {
            DataType::Long => layout::primitive(integers(key), key.nulls().cloned()),
            _ => key.clone(),
        };
        let keys: Vec<ArrayRef> = keys.iter().zip(&self.types).map(widened).collect();
        hash_keys(&keys, &self.types, keys[0].len(), LEVEL)
    }
}

#[inline(always)]
fn word_of(hash: u64, words: usize) -> usize {
    (((hash >> 32) * words as u64) >> 32) as usize
}

#[inline(always)]
fn bits_of(hash: u64) -> u64 {
    1 << (hash & 63) | 1 << (hash >> 6 & 63) | 1 << (hash >> 12 & 63) | 1 << (hash >> 18 & 63)
}

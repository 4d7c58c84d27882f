//! Rows as integers. Grouping, joining and sorting all start by turning their key columns into [`Keys`], so each of
//! those algorithms is written once, for numbers, and is as fast on dates or short strings as on integers.

mod encode;
mod groups;
mod order;

use arrow_array::ArrayRef;
use selex_expr::order::SortOrder;
use selex_types::{DataType, Result};

pub(super) use groups::Groups;

use super::parallel;

/// A string of bits for each row. Rows that Spark holds equal have the same bits.
pub(super) struct Keys {
    rows: usize,
    /// From the most significant bits to the least.
    parts: Vec<Part>,
}

/// Up to 64 bits of each key: the value's distance from `base`. Only the range of values present takes bits.
struct Part {
    values: Vec<u64>,
    base: u64,
    bits: u32,
}

impl Keys {
    /// Keys that are all equal.
    pub(super) fn new(rows: usize) -> Keys {
        Keys { rows, parts: Vec::new() }
    }

    /// Adds a column, which comes in `chunks`. With an `order`, the bits also sort as the values do.
    pub(super) fn push(&mut self, chunks: &[ArrayRef], data_type: &DataType, order: Option<SortOrder>) -> Result<()> {
        encode::column(self, chunks, data_type, order)
    }

    /// Adds a column of numbers below `limit`.
    pub(super) fn push_ids(&mut self, ids: &[u32], limit: usize) {
        self.parts.push(Part::of_ids(ids, limit));
    }

    /// The length of each key.
    pub(super) fn bits(&self) -> u32 {
        self.parts.iter().map(|part| part.bits).sum()
    }

    /// The parts joined into as few words as hold them.
    fn words(self) -> Vec<Part> {
        let mut words: Vec<Part> = Vec::new();
        for part in self.parts {
            match words.last_mut() {
                Some(word) if word.bits + part.bits <= u64::BITS => word.append(&part),
                _ => words.push(part),
            }
        }
        words
    }
}

impl Part {
    fn of_ids(ids: &[u32], limit: usize) -> Part {
        Part { values: parallel::tabulate(ids.len(), |row| ids[row].into()), base: 0, bits: bits_for(limit as u64) }
    }

    #[inline]
    fn get(&self, row: usize) -> u64 {
        self.values[row].wrapping_sub(self.base)
    }

    fn append(&mut self, low: &Part) {
        let base = std::mem::take(&mut self.base);
        parallel::blocks(&mut self.values, |start, block| {
            for (high, value) in block.iter_mut().zip(&low.values[start..]) {
                *high = high.wrapping_sub(base).unbounded_shl(low.bits) | value.wrapping_sub(low.base);
            }
        });
        self.bits += low.bits;
    }
}

/// How many bits hold every number up to `largest`.
fn bits_for(largest: u64) -> u32 {
    u64::BITS - largest.leading_zeros()
}

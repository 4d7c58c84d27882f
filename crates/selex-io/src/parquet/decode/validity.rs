//! Which rows of a page are NULL, and where the values of the others are.
//!
//! A page has no values for its NULLs, so the position of a row's value is the number of valid rows before it: its
//! rank. That is kept for every 64th row, which makes the rest one count of bits.

use std::hint::select_unpredictable;

use arrow_buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};
use selex_types::simd::{pack, padded, vectorized_on};

use super::runs::Run;
use super::{Decoded, Fault};

pub(super) struct Validity {
    /// A bit for each row.
    words: ScalarBuffer<u64>,
    /// The number of set bits before each word.
    ranks: Vec<u32>,
    /// The number of rows that are not NULL.
    pub(super) values: usize,
}

impl Validity {
    /// Decodes the definition levels of `rows` rows, which have one bit each. `None` if no row is NULL.
    pub(super) fn decode(levels: &[u8], rows: usize) -> Decoded<Option<Validity>> {
        let is_all_valid = |run: Run| !run.is_packed && run.end >= rows && levels.get(run.data) == Some(&1);
        if Run::default().following(levels, 1).is_some_and(is_all_valid) {
            return Ok(None);
        }
        let words = unpack(levels, rows).ok_or(Fault::Damaged("a page does not say of each row whether it is NULL"))?;
        let mut ranks = vec![0; words.len()];
        let values = vectorized_on(
            &mut ranks,
            #[inline(always)]
            |ranks| {
                let mut values = 0;
                for (rank, word) in ranks.iter_mut().zip(&words) {
                    *rank = values;
                    values += word.count_ones();
                }
                values as usize
            },
        );
        Ok((values < rows).then(|| Validity { words: words.into(), ranks, values }))
    }

    /// The NULLs among `count` rows from `first`.
    pub(super) fn nulls_of_range(&self, first: usize, count: usize) -> NullBuffer {
        NullBuffer::new(BooleanBuffer::new(self.words.inner().clone(), first, count))
    }

    /// The number of rows before `row` that are not NULL.
    #[inline(always)]
    pub(super) fn rank(&self, row: usize) -> usize {
        (self.ranks[row / 64] + (self.words[row / 64] % (1 << (row % 64))).count_ones()) as usize
    }

    /// Replaces each of `rows` by the position of its value, and returns their NULLs.
    ///
    /// A NULL gets the position of a value near it, so that values can be copied without a branch. There must be one.
    pub(super) fn locate(&self, rows: &mut [u32]) -> NullBuffer {
        let mut are_valid = vec![false; rows.len()];
        let words = &self.words[..];
        let ranks = &self.ranks[..words.len()];
        let last = self.values as u32 - 1;
        vectorized_on(
            rows,
            #[inline(always)]
            |rows| {
                for (row, is_valid) in rows.iter_mut().zip(&mut are_valid) {
                    let word = words[*row as usize / 64];
                    let bit = *row % 64;
                    *is_valid = (word >> bit) % 2 == 1;
                    *row = last.min(ranks[*row as usize / 64] + (word % (1 << bit)).count_ones());
                }
            },
        );
        NullBuffer::new(pack(&are_valid))
    }
}

/// The first `rows` bits in `levels`, and a spare word.
fn unpack(levels: &[u8], rows: usize) -> Option<Vec<u64>> {
    let mut words = vec![0; rows / 64 + 2];
    let mut run = Run::default();
    while run.end < rows {
        run = run.following(levels, 1)?;
        let end = run.end.min(rows);
        let mut row = run.first;
        let mut from = run.data;
        // Most runs are short, and both kinds take the same steps, so that no branch depends on the data.
        loop {
            let stored = u64::from_le_bytes(padded(&levels[from..]));
            let count = (end - row).min(64);
            let bits = select_unpredictable(run.is_packed, stored, (stored % 2).wrapping_neg());
            let bits = bits & u64::MAX.unbounded_shr(64 - count as u32);
            words[row / 64] |= bits << (row % 64);
            words[row / 64 + 1] = (bits >> 1) >> (63 - row % 64);
            row += count;
            if row == end {
                break;
            }
            from += 8 * usize::from(run.is_packed);
        }
    }
    Some(words)
}

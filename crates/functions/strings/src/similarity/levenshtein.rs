//! The Levenshtein distance: the fewest insertions, deletions and substitutions that turn one text into another.
//!
//! The plain way is the Wagner-Fischer table, kept one row at a time, and only within Ukkonen's band around the
//! diagonal, so it costs the length of one text times the limit. The fast path, for a short ASCII text, is Myers's
//! bit-parallel algorithm, which computes a whole column of that table in a few word operations.

use crate::chars;

/// Computes distances, with buffers that are reused from row to row.
#[derive(Default)]
pub(super) struct Levenshtein {
    fast_paths: bool,
    left: Vec<char>,
    right: Vec<char>,
    cells: Vec<u32>,
    /// For each byte, a bit for each place where the shorter text has it. All are clear between rows.
    places: Vec<u64>,
}

impl Levenshtein {
    pub(super) fn new(fast_paths: bool) -> Self {
        Self { fast_paths, ..Self::default() }
    }

    /// The distance in characters, if it is at most `limit`.
    pub(super) fn distance(&mut self, left: &str, right: &str, limit: usize) -> Option<usize> {
        let (shorter, longer) = if left.len() <= right.len() { (left, right) } else { (right, left) };
        let fits_a_word = (1..=u64::BITS as usize).contains(&shorter.len()) && shorter.is_ascii();
        let distance = if self.fast_paths && fits_a_word {
            self.bit_parallel(shorter.as_bytes(), longer)
        } else {
            self.banded(left, right, limit)?
        };
        if distance <= limit { Some(distance) } else { None }
    }

    /// A result above `limit` means only that the distance is above it too.
    fn banded(&mut self, left: &str, right: &str, limit: usize) -> Option<usize> {
        self.left.clear();
        self.left.extend(left.chars());
        self.right.clear();
        self.right.extend(right.chars());
        if self.left.len().abs_diff(self.right.len()) > limit {
            return None;
        }
        self.cells.clear();
        self.cells.extend(0..=self.right.len() as u32);
        for (row, a) in self.left.iter().enumerate() {
            let band = row.saturating_sub(limit)..self.right.len().min((row + 1).saturating_add(limit));
            let mut diagonal = self.cells[band.start];
            let mut before = row as u32 + 1;
            self.cells[band.start] = before;
            for (cell, b) in self.cells[band.start + 1..].iter_mut().zip(&self.right[band]) {
                let above = *cell;
                *cell = (diagonal + u32::from(a != b)).min(before.min(above) + 1);
                before = *cell;
                diagonal = above;
            }
        }
        Some(self.cells[self.right.len()] as usize)
    }

    /// A column of the table is two words, with a bit for each cell that is one more or one less than the cell above.
    fn bit_parallel(&mut self, shorter: &[u8], longer: &str) -> usize {
        self.places.resize(256, 0);
        let places = &mut self.places[..256];
        for (at, &byte) in shorter.iter().enumerate() {
            places[usize::from(byte)] |= 1 << at;
        }
        let mut more_than_above = u64::MAX;
        let mut less_than_above = 0;
        let mut columns = 0;
        // The first byte of a character beyond ASCII stands for all of it, and equals nothing in `shorter`.
        for byte in longer.bytes().filter(|&byte| chars::is_start(byte)) {
            let equal = places[usize::from(byte)];
            let carried = (equal & more_than_above).wrapping_add(more_than_above) ^ more_than_above;
            let same_as_diagonal = carried | equal | less_than_above;
            let more_than_left = (less_than_above | !(same_as_diagonal | more_than_above)) << 1 | 1;
            let less_than_left = (more_than_above & same_as_diagonal) << 1;
            more_than_above = less_than_left | !(same_as_diagonal | more_than_left);
            less_than_above = more_than_left & same_as_diagonal;
            columns += 1;
        }
        for &byte in shorter {
            places[usize::from(byte)] = 0;
        }
        let count = |bits: u64| (bits << (u64::BITS as usize - shorter.len())).count_ones() as usize;
        columns + count(more_than_above) - count(less_than_above)
    }
}

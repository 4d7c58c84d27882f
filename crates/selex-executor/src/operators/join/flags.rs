//! Which build rows have had a match, for joins that give rows of the build side by themselves.
//!
//! A flag also says how far the flagged positions after it go on, and each search shortens the way for the next (path
//! compression, as in a union-find). So a semi join does not look again at rows that have their match, however many
//! share a key. Any distance that was once true stays true, so threads need no lock.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// For each position, zero if it has had no match. Otherwise so many positions from this one on have had one.
pub(super) struct Flags(Vec<AtomicU32>);

impl Flags {
    pub(super) fn new(positions: usize) -> Flags {
        Flags((0..positions).map(|_| AtomicU32::new(0)).collect())
    }

    pub(super) fn size(&self) -> usize {
        size_of_val(&self.0[..])
    }

    #[inline]
    pub(super) fn is_set(&self, position: u32) -> bool {
        self.distance(position) != 0
    }

    #[inline]
    pub(super) fn set(&self, position: u32) {
        // Writing a flag again would take its cache line from the other threads.
        if !self.is_set(position) {
            self.0[position as usize].store(1, Relaxed);
        }
    }

    /// The first position from `start` that has no flag, or `end` if there is none before that.
    #[inline]
    pub(super) fn next_unset(&self, start: u32, end: u32) -> u32 {
        let mut found = start;
        while found < end && self.is_set(found) {
            found += self.distance(found);
        }
        let mut position = start;
        while position < found {
            let next = position + self.distance(position).max(1);
            if next < found {
                self.0[position as usize].store(found - position, Relaxed);
            }
            position = next;
        }
        found.min(end)
    }

    #[inline]
    fn distance(&self, position: u32) -> u32 {
        self.0[position as usize].load(Relaxed)
    }
}

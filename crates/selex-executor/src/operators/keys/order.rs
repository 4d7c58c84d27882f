//! Sorting. Each row becomes one `u64` that holds the start of its key above its number, so a plain unstable sort of
//! integers is stable, and the rest of a key is read only where the starts tie.

use std::ops::Range;

use arrow_buffer::BooleanBuffer;

use super::{Keys, bits_for};
use crate::operators::parallel::{self, BLOCK};

/// The rows in the order of their keys. Rows with equal keys keep their order.
pub(in crate::operators) struct Order {
    layout: Layout,
    entries: Vec<u64>,
}

struct Layout {
    keys: Keys,
    row_bits: u32,
}

/// The first pass deals entries out to `1 << RADIX` buckets, most of which then fit the fastest cache.
const RADIX: u32 = 11;

impl Keys {
    /// Sorts the rows, and keeps the first `limit` of them.
    pub(in crate::operators) fn sort(self, limit: Option<usize>) -> Order {
        let (rows, limit) = (self.rows, limit.unwrap_or(usize::MAX));
        let layout = Layout { row_bits: bits_for(rows as u64).max(1), keys: self };
        let mut entries = vec![0; rows];
        parallel::blocks(&mut entries, |start, block| {
            block.iter_mut().zip(start as u64..).for_each(|(entry, row)| *entry = row);
            layout.load(block, 0);
        });
        if limit < rows / 2 {
            let last = *entries.select_nth_unstable(limit).1 | layout.row_mask();
            entries.retain(|&entry| entry <= last);
        }
        if entries.len() > BLOCK && !entries.is_sorted() {
            let lengths;
            (entries, lengths) = deal(&entries);
            parallel::map(parallel::split(&mut entries, lengths), |bucket| layout.sort(bucket, 0));
        } else {
            layout.sort(&mut entries, 0);
        }
        entries.truncate(limit);
        Order { layout, entries }
    }
}

impl Order {
    /// For each of `places`, whether the first `bits` of the key there differ from those before. The first does.
    pub(in crate::operators) fn changes(&self, bits: u32, places: Range<usize>) -> BooleanBuffer {
        let (layout, entries) = (&self.layout, &self.entries[places]);
        let unread = u64::BITS - bits.min(layout.width());
        let rest: Vec<_> = layout.segments(layout.width().min(bits)..bits).collect();
        let differ = |a: u64, b: u64| {
            (a ^ b).unbounded_shr(unread) != 0 || rest.iter().any(|read| read(layout.row(a)) != read(layout.row(b)))
        };
        BooleanBuffer::collect_bool(entries.len(), |place| place == 0 || differ(entries[place - 1], entries[place]))
    }

    /// For each row, a number that grows with its key.
    pub(super) fn ranks(&self) -> Vec<u32> {
        let (mut ranks, mut rank) = (vec![0; self.entries.len()], 0);
        for (&entry, is_new) in self.entries.iter().zip(&self.changes(self.layout.keys.bits(), 0..self.entries.len())) {
            rank += u32::from(is_new);
            ranks[self.layout.row(entry)] = rank;
        }
        ranks
    }
}

impl Layout {
    /// The bits of a key that an entry holds.
    fn width(&self) -> u32 {
        u64::BITS - self.row_bits
    }

    fn row_mask(&self) -> u64 {
        (1 << self.row_bits) - 1
    }

    fn row(&self, entry: u64) -> usize {
        (entry & self.row_mask()) as usize
    }

    /// Sorts entries that hold their keys from the bit `offset`. They still hold those bits afterwards.
    fn sort(&self, entries: &mut [u64], offset: u32) {
        parallel::sort_by_key(entries, |&entry| entry);
        let next = offset + self.width();
        if next >= self.keys.bits() {
            return;
        }
        for ties in entries.chunk_by_mut(|a, b| (a ^ b) >> self.row_bits == 0).filter(|ties| ties.len() > 1) {
            let start = ties[0] & !self.row_mask();
            ties.iter_mut().for_each(|entry| *entry &= self.row_mask());
            self.load(ties, next);
            selex_types::with_stack(|| self.sort(ties, next));
            ties.iter_mut().for_each(|entry| *entry = start | *entry & self.row_mask());
        }
    }

    /// Puts the keys from the bit `offset` into entries that hold only their rows.
    fn load(&self, entries: &mut [u64], offset: u32) {
        for read in self.segments(offset..offset + self.width()) {
            entries.iter_mut().for_each(|entry| *entry |= read(self.row(*entry)));
        }
    }

    /// For each part with bits in `range`, a reader that gives those bits where they lie in a word that starts there.
    fn segments(&self, range: Range<u32>) -> impl Iterator<Item = impl Fn(usize) -> u64> {
        let mut end = 0;
        self.keys.parts.iter().filter_map(move |part| {
            let start = end;
            end += part.bits;
            let (from, to) = (start.max(range.start), end.min(range.end));
            let (below, above, place) =
                (end - to, u64::BITS - to.checked_sub(from).filter(|&len| len > 0)?, from - range.start);
            // Only `changes` asks for more than a word, and to it the place does not matter.
            let place = place.min(above);
            Some(move |row| part.get(row) >> below << above >> place)
        })
    }
}

/// `entries` in buckets by their first bits, and the length of each bucket.
fn deal(entries: &[u64]) -> (Vec<u64>, Vec<usize>) {
    let bucket = |entry: u64| (entry >> (u64::BITS - RADIX)) as usize;
    let shares = entries.chunks(entries.len().div_ceil(parallel::threads()));
    let counts = parallel::map(shares.clone(), |share| {
        let mut counts = vec![0; 1 << RADIX];
        share.iter().for_each(|&entry| counts[bucket(entry)] += 1);
        counts
    });
    let mut dealt = vec![0; entries.len()];
    let pieces =
        parallel::split(&mut dealt, (0..1 << RADIX).flat_map(|bucket| counts.iter().map(move |share| share[bucket])));
    let mut slots: Vec<Vec<_>> = counts.iter().map(|_| Vec::new()).collect();
    for (index, piece) in pieces.into_iter().enumerate() {
        slots[index % counts.len()].push(piece.iter_mut());
    }
    parallel::map(shares.zip(slots), |(share, mut slots)| {
        share.iter().for_each(|&entry| *slots[bucket(entry)].next().expect("every entry was counted") = entry);
    });
    (dealt, (0..1 << RADIX).map(|bucket| counts.iter().map(|share| share[bucket]).sum()).collect())
}

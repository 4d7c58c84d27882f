//! Sorting normalized keys: one pass of a radix sort, and then a quicksort of each bucket.
//!
//! Each row becomes one `u64` that holds the start of its key above its number. So a plain unstable sort of integers
//! is stable, and the rest of a key is read only where the starts tie. The radix pass gives the threads their shares,
//! most of which fit the fastest cache.

use std::ops::Range;

use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};
use selex_types::with_stack;

use super::{NormalizedKeys, Part, bits_for};
use crate::operators::parallel::{self, BLOCK};

/// The entries, and their copy in buckets.
pub(super) const BYTES_PER_ROW: usize = 16;

const RADIX_BITS: u32 = 11;
const BUCKETS: usize = 1 << RADIX_BITS;

/// The rows in the order of their keys. Rows with equal keys keep their order.
pub(crate) struct SortedKeys {
    packing: Packing,
    entries: Vec<u64>,
}

/// How keys and row numbers are packed into entries.
struct Packing {
    keys: NormalizedKeys,
    row_bits: u32,
}

/// Some bits of a part.
struct Field<'a> {
    part: &'a Part,
    /// The number of the part's bits that come after these.
    below: u32,
    bits: u32,
}

impl NormalizedKeys {
    /// Sorts the rows, and keeps the first `limit` of them.
    pub(crate) fn sort(self, limit: usize) -> SortedKeys {
        let rows = self.rows;
        let packing = Packing { row_bits: bits_for(rows as u64).max(1), keys: self };
        let mut entries = vec![0; rows];
        parallel::blocks(&mut entries, |start, block| {
            for (entry, row) in block.iter_mut().zip(start as u64..) {
                *entry = row;
            }
            packing.load(block, 0);
        });
        if limit < rows / 2 {
            let mut last = *entries.select_nth_unstable(limit).1;
            if packing.key_width() < packing.keys.bits() {
                // The rest of the key decides among those that tie with it so far.
                last |= packing.row_mask();
            }
            entries.retain(|&entry| entry <= last);
        }
        if entries.len() > BLOCK / 4 && !entries.is_sorted() {
            let lengths = distribute(&mut entries);
            parallel::map(parallel::split(&mut entries, lengths), |bucket| packing.sort(bucket, 0));
        } else {
            packing.sort(&mut entries, 0);
        }
        entries.truncate(limit);
        SortedKeys { packing, entries }
    }
}

impl SortedKeys {
    pub(crate) fn rows(&self) -> Vec<u32> {
        parallel::tabulate(self.entries.len(), |place| self.packing.row(self.entries[place]) as u32)
    }

    /// For each place in the order, whether its first `columns` keys differ from those before it. The first does.
    pub(crate) fn group_starts(&self, columns: usize) -> BooleanBuffer {
        let packing = &self.packing;
        let entries = &self.entries;
        let bits = packing.keys.prefix_bits[columns];
        let bits_in_entry = bits.min(packing.key_width());
        let rest: Vec<Field> = packing.fields(bits_in_entry..bits).collect();
        let differ = |a: u64, b: u64| {
            (a ^ b).unbounded_shr(u64::BITS - bits_in_entry) != 0
                || rest.iter().any(|field| field.get(packing.row(a)) != field.get(packing.row(b)))
        };
        let blocks = parallel::map((0..entries.len()).step_by(BLOCK), |start| {
            BooleanBuffer::collect_bool(BLOCK.min(entries.len() - start), |offset| {
                let place = start + offset;
                place == 0 || differ(entries[place - 1], entries[place])
            })
        });
        let mut starts = BooleanBufferBuilder::new(entries.len());
        for block in &blocks {
            starts.append_buffer(block);
        }
        starts.finish()
    }
}

impl Packing {
    /// The bits of a key that an entry holds.
    fn key_width(&self) -> u32 {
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
        let next = offset + self.key_width();
        if next >= self.keys.bits() {
            return;
        }
        for_each_tie(entries, |a, b| (a ^ b) >> self.row_bits == 0, &|tie| {
            let shared = tie[0] & !self.row_mask();
            for entry in tie.iter_mut() {
                *entry &= self.row_mask();
            }
            self.load(tie, next);
            with_stack(|| self.sort(tie, next));
            for entry in tie {
                *entry = shared | (*entry & self.row_mask());
            }
        });
    }

    /// Puts the keys from the bit `offset` into entries that hold only their rows.
    fn load(&self, entries: &mut [u64], offset: u32) {
        let mut free_bits = u64::BITS;
        for field in self.fields(offset..offset + self.key_width()) {
            free_bits -= field.bits;
            for entry in entries.iter_mut() {
                *entry |= field.get(self.row(*entry)) << free_bits;
            }
        }
    }

    /// The given bits of the keys, from the most significant on.
    fn fields(&self, bits: Range<u32>) -> impl Iterator<Item = Field<'_>> {
        let mut part_end = 0;
        self.keys.parts.iter().filter_map(move |part| {
            let start = part_end.max(bits.start);
            part_end += part.bits;
            let end = part_end.min(bits.end);
            if start < end { Some(Field { part, below: part_end - end, bits: end - start }) } else { None }
        })
    }
}

impl Field<'_> {
    #[inline]
    fn get(&self, row: usize) -> u64 {
        (self.part.get(row) >> self.below) & (u64::MAX >> (u64::BITS - self.bits))
    }
}

/// Calls `resolve` with each run of two or more `entries` that tie, on all threads if there are many entries.
pub(super) fn for_each_tie<T: Send>(
    mut entries: &mut [T],
    tie: impl Fn(&T, &T) -> bool + Sync,
    resolve: &(dyn Fn(&mut [T]) + Sync),
) {
    let resolve_all = |entries: &mut [T]| {
        for run in entries.chunk_by_mut(&tie) {
            if run.len() > 1 {
                resolve(run);
            }
        }
    };
    if entries.len() <= BLOCK {
        return resolve_all(entries);
    }
    let mut shares = Vec::new();
    while !entries.is_empty() {
        let least = entries.len().min(BLOCK / 4);
        let more = entries[least..].partition_point(|entry| tie(entry, &entries[least - 1]));
        let (share, rest) = entries.split_at_mut(least + more);
        shares.push(share);
        entries = rest;
    }
    parallel::map(shares, |share| with_stack(|| resolve_all(share)));
}

/// Moves `entries` into buckets by their first bits, and returns the length of each bucket.
fn distribute(entries: &mut Vec<u64>) -> Vec<usize> {
    let bucket_of = |entry: u64| (entry >> (u64::BITS - RADIX_BITS)) as usize;
    let shares = entries.chunks(entries.len().div_ceil(parallel::threads()));
    let counts = parallel::map(shares.clone(), |share| {
        let mut counts = vec![0; BUCKETS];
        for &entry in share {
            counts[bucket_of(entry)] += 1;
        }
        counts
    });

    // Each thread has a piece of each bucket to itself.
    let mut distributed = vec![0; entries.len()];
    let lengths = (0..BUCKETS).flat_map(|bucket| counts.iter().map(move |share| share[bucket]));
    let mut free_slots: Vec<Vec<_>> = counts.iter().map(|_| Vec::with_capacity(BUCKETS)).collect();
    for (index, piece) in parallel::split(&mut distributed, lengths).into_iter().enumerate() {
        free_slots[index % counts.len()].push(piece.iter_mut());
    }
    parallel::map(shares.zip(free_slots), |(share, mut free_slots)| {
        for &entry in share {
            *free_slots[bucket_of(entry)].next().expect("every entry was counted") = entry;
        }
    });
    *entries = distributed;
    (0..BUCKETS).map(|bucket| counts.iter().map(|share| share[bucket]).sum()).collect()
}

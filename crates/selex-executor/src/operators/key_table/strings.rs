//! String interning: numbers distinct strings of bytes, and keeps each of them once.
//!
//! A string of up to 16 bytes is hashed and compared as one masked load, with no call and no loop.

use std::hash::BuildHasher;
use std::ops::Range;

use arrow_array::{Array, ArrayRef};
use foldhash::fast::FixedState;
use selex_types::layout::{Bytes, BytesBuilder};
use selex_types::simd::{append_short, padded};
use selex_types::{Error, Result};

use super::slots::{PREFETCH_DISTANCE, Slots, mix};
use super::{ABSENT, MAX_KEYS};

const SHORT: usize = size_of::<u128>();

#[derive(Default)]
pub(super) struct StringSet {
    /// The strings end to end, in the order of their ids.
    data: Vec<u8>,
    /// Where each string starts in `data`, and where the last one ends. It is empty until the first batch.
    offsets: Vec<usize>,
    slots: Slots,
}

impl StringSet {
    pub(super) fn size(&self) -> usize {
        self.data.capacity() + self.offsets.capacity() * size_of::<usize>() + self.slots.size()
    }

    /// The id of each of `strings`. A NULL has any number.
    pub(super) fn insert(&mut self, strings: &ArrayRef) -> Result<Vec<u32>> {
        if self.offsets.is_empty() {
            self.offsets.push(0);
        }
        if self.offsets.len() + strings.len() > MAX_KEYS {
            return Err(Error::not_implemented("holding over 2 billion distinct strings at once"));
        }
        self.slots.reserve(self.offsets.len() - 1 + strings.len());
        let bytes = Bytes::new(strings);
        let data = bytes.data.as_slice();
        let nulls = strings.nulls();
        let tags = tags(bytes);
        let mut ids = vec![0; tags.len()];
        for (row, &tag) in tags.iter().enumerate() {
            self.slots.prefetch(tags.get(row + PREFETCH_DISTANCE));
            let range = bytes.range(row);
            ids[row] = match self.slots.probe(tag, |id| self.is_stored_at(id, data, range.clone())) {
                Ok(id) => id,
                Err(_) if nulls.is_some_and(|nulls| nulls.is_null(row)) => ABSENT,
                Err(vacancy) => {
                    let id = self.offsets.len() as u32 - 1;
                    self.slots.fill(vacancy, tag, id);
                    append_short::<32>(&mut self.data, &data[range.start..], range.len());
                    self.offsets.push(self.data.len());
                    id
                }
            };
        }
        Ok(ids)
    }

    /// The id of each of `strings`, or [`ABSENT`]. A NULL has any number.
    pub(super) fn find(&self, strings: &ArrayRef) -> Vec<u32> {
        let mut ids = vec![ABSENT; strings.len()];
        if self.offsets.is_empty() {
            return ids;
        }
        let bytes = Bytes::new(strings);
        let data = bytes.data.as_slice();
        let tags = tags(bytes);
        for (row, &tag) in tags.iter().enumerate() {
            self.slots.prefetch(tags.get(row + PREFETCH_DISTANCE));
            ids[row] = self.slots.probe(tag, |id| self.is_stored_at(id, data, bytes.range(row))).unwrap_or(ABSENT);
        }
        ids
    }

    /// Appends the string that has this `id`.
    #[inline]
    pub(super) fn push_to(&self, builder: &mut BytesBuilder, id: u32) {
        builder.push_range(&self.data, self.range(id));
    }

    #[inline(always)]
    fn range(&self, id: u32) -> Range<usize> {
        self.offsets[id as usize]..self.offsets[id as usize + 1]
    }

    /// Whether `data[range]` is the string with this `id`.
    #[inline(always)]
    fn is_stored_at(&self, id: u32, data: &[u8], range: Range<usize>) -> bool {
        let stored = self.range(id);
        if stored.len() != range.len() {
            return false;
        }
        if range.len() <= SHORT && stored.start + SHORT <= self.data.len() {
            return load_short(&self.data, stored) == load_short(data, range);
        }
        self.data[stored] == data[range]
    }
}

fn tags(strings: Bytes<'_>) -> Vec<u32> {
    let data = strings.data.as_slice();
    strings.offsets.windows(2).map(|ends| (hash(data, ends[0] as usize..ends[1] as usize) >> 32) as u32).collect()
}

/// The hash of `data[range]`, which is the same in every run.
#[inline(always)]
pub(super) fn hash(data: &[u8], range: Range<usize>) -> u64 {
    if range.len() > SHORT {
        return mix(0, FixedState::default().hash_one(&data[range]));
    }
    let length = range.len() as u64;
    let bytes = load_short(data, range);
    mix(mix(length << 59, bytes as u64), (bytes >> 64) as u64)
}

/// `data[range]`, which is short, padded with zeros.
#[inline(always)]
fn load_short(data: &[u8], range: Range<usize>) -> u128 {
    const MASKS: [u128; SHORT + 1] = {
        let mut masks = [u128::MAX; SHORT + 1];
        let mut length = 0;
        while length < SHORT {
            masks[length] = (1 << (8 * length)) - 1;
            length += 1;
        }
        masks
    };
    u128::from_le_bytes(padded(&data[range.start..])) & MASKS[range.len()]
}

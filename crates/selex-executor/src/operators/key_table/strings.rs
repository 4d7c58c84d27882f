//! String interning: numbers distinct strings of bytes, and keeps each of them once.
//!
//! Each string has a *head* of 16 bytes. A short string lies in its head, beside its length, and so is hashed and
//! compared as one number, with no call and no loop. The head of a longer one says where its bytes are.

use std::hash::BuildHasher;
use std::ops::Range;

use arrow_array::{Array, ArrayRef};
use foldhash::fast::FixedState;
use selex_types::layout::{Bytes, BytesBuilder};
use selex_types::simd::{prefetch, with_padded};
use selex_types::{Error, Result};

use super::slots::{PREFETCH_DISTANCE, Slots, mix};
use super::{ABSENT, MAX_KEYS};

/// The last byte of a head is the length of a short string, or more than this for a long one.
const MAX_SHORT: usize = size_of::<u128>() - 1;
const LENGTH_SHIFT: usize = 8 * MAX_SHORT;

/// The room that a batch makes at once. Most batches have far fewer new strings than rows.
const SPARE_STRINGS: usize = 1024;

#[derive(Default)]
pub(super) struct StringSet {
    /// In the order of the ids.
    heads: Vec<u128>,
    /// The long strings, end to end.
    data: Vec<u8>,
    slots: Slots,
}

impl StringSet {
    pub(super) fn size(&self) -> usize {
        self.data.capacity() + self.heads.capacity() * size_of::<u128>() + self.slots.size()
    }

    /// The id of each of `strings`. A NULL has any number.
    pub(super) fn insert(&mut self, strings: &ArrayRef) -> Result<Vec<u32>> {
        if self.heads.len() + strings.len() > MAX_KEYS {
            return Err(Error::not_implemented("holding over 2 billion distinct strings at once"));
        }
        self.slots.reserve(self.heads.len() + strings.len().min(SPARE_STRINGS));
        let bytes = Bytes::new(strings);
        let data = bytes.data.as_slice();
        let nulls = strings.nulls();
        let tags = self.tags_to_prefetch(bytes);
        let mut ids = vec![0; strings.len()];
        for (row, range) in ranges(bytes).enumerate() {
            let (tag, found) = self.probe(&tags, row, data, range.clone());
            ids[row] = match found {
                Ok(id) => id,
                Err(_) if nulls.is_some_and(|nulls| nulls.is_null(row)) => ABSENT,
                Err(vacancy) => {
                    let id = self.heads.len() as u32;
                    self.slots.fill(vacancy, tag, id);
                    self.push(data, range);
                    self.slots.reserve(self.heads.len());
                    id
                }
            };
        }
        Ok(ids)
    }

    /// The id of each of `strings`, or [`ABSENT`]. A NULL has any number.
    pub(super) fn find(&self, strings: &ArrayRef) -> Vec<u32> {
        let mut ids = vec![ABSENT; strings.len()];
        if self.heads.is_empty() {
            return ids;
        }
        let bytes = Bytes::new(strings);
        let data = bytes.data.as_slice();
        let tags = self.tags_to_prefetch(bytes);
        for (row, range) in ranges(bytes).enumerate() {
            let (_, found) = self.probe(&tags, row, data, range);
            ids[row] = found.unwrap_or(ABSENT);
        }
        ids
    }

    /// Appends the string that has this `id`.
    #[inline]
    pub(super) fn push_to(&self, builder: &mut BytesBuilder, id: u32) {
        let head = self.heads[id as usize];
        match long_range(head) {
            Some(range) => builder.push_range(&self.data, range),
            None => {
                let end = builder.data.len() + (head >> LENGTH_SHIFT) as usize;
                builder.data.extend_from_slice(&head.to_le_bytes());
                builder.data.truncate(end);
                builder.end_value();
            }
        }
    }

    fn push(&mut self, data: &[u8], range: Range<usize>) {
        if range.len() <= MAX_SHORT {
            self.heads.push(short_head(data, range));
        } else {
            self.heads.push(u128::MAX << LENGTH_SHIFT | (range.len() as u128) << u64::BITS | self.data.len() as u128);
            self.data.extend_from_slice(&data[range]);
        }
    }

    /// The tags of all `strings`, or none if the table is in cache. Each string is then read only once.
    fn tags_to_prefetch(&self, strings: Bytes<'_>) -> Vec<u32> {
        if !self.slots.is_large() {
            return Vec::new();
        }
        let data = strings.data.as_slice();
        ranges(strings).map(|range| tag_of(hash(data, range))).collect()
    }

    /// The tag of `data[range]`, which is the string at `row`, and its id or else its vacant slot.
    #[inline(always)]
    fn probe(&self, tags: &[u32], row: usize, data: &[u8], range: Range<usize>) -> (u32, Result<u32, usize>) {
        if row < tags.len() {
            self.prefetch(&tags[row..]);
        }
        if range.len() <= MAX_SHORT {
            let head = short_head(data, range);
            let tag = tag_of(hash_head(head));
            return (tag, self.slots.probe(tag, |id| self.heads[id as usize] == head));
        }
        let string = &data[range.clone()];
        let tag = tags.get(row).copied().unwrap_or_else(|| tag_of(hash(data, range)));
        let is_match = |id: u32| long_range(self.heads[id as usize]).is_some_and(|own| self.data[own] == *string);
        (tag, self.slots.probe(tag, is_match))
    }

    /// Starts loading the slot for a far row, the head for a nearer one, and the bytes for one that is nearer still.
    #[inline(always)]
    fn prefetch(&self, tags: &[u32]) {
        self.slots.prefetch(tags.get(PREFETCH_DISTANCE));
        prefetch(self.heads.as_ptr().wrapping_add(self.slots.guess(tags.get(PREFETCH_DISTANCE / 2))).cast(), 1);
        if !self.data.is_empty() {
            let start = self.heads[self.slots.guess(tags.get(PREFETCH_DISTANCE / 4))] as usize;
            prefetch(self.data.as_ptr().wrapping_add(start), 1);
            prefetch(self.data.as_ptr().wrapping_add(start).wrapping_add(2 * MAX_SHORT), 1);
        }
    }
}

fn ranges(strings: Bytes<'_>) -> impl Iterator<Item = Range<usize>> {
    strings.offsets.windows(2).map(|ends| ends[0] as usize..ends[1] as usize)
}

#[inline(always)]
fn tag_of(hash: u64) -> u32 {
    (hash >> 32) as u32
}

/// The hash of `data[range]`, which is the same in every run.
#[inline(always)]
pub(super) fn hash(data: &[u8], range: Range<usize>) -> u64 {
    if range.len() > MAX_SHORT {
        return mix(0, FixedState::default().hash_one(&data[range]));
    }
    hash_head(short_head(data, range))
}

#[inline(always)]
fn hash_head(head: u128) -> u64 {
    mix(mix(0, head as u64), (head >> u64::BITS) as u64)
}

/// The head of `data[range]`, which is short.
#[inline(always)]
fn short_head(data: &[u8], range: Range<usize>) -> u128 {
    static MASKS: [u128; MAX_SHORT + 1] = {
        let mut masks = [0; MAX_SHORT + 1];
        let mut length = 0;
        while length <= MAX_SHORT {
            masks[length] = (1 << (8 * length)) - 1;
            length += 1;
        }
        masks
    };
    let bytes = with_padded(&data[range.start..], |bytes| u128::from_le_bytes(*bytes));
    bytes & MASKS[range.len()] | (range.len() as u128) << LENGTH_SHIFT
}

/// Where the bytes of a long string are.
#[inline(always)]
fn long_range(head: u128) -> Option<Range<usize>> {
    if (head >> LENGTH_SHIFT) as usize <= MAX_SHORT {
        return None;
    }
    let start = head as u64 as usize;
    Some(start..start + (head >> u64::BITS) as u32 as usize)
}

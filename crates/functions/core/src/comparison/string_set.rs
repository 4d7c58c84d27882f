//! A set of strings or binaries, to test whole columns against.
//!
//! A hash set costs several branches for each row that are hard to predict. This is a nearly perfect hash table
//! instead. A value's *key* is its first 15 bytes and its length, as one number. The table is sparse enough that most
//! items have a slot to themselves, so a row costs one multiplication and one comparison, with no branch on its bytes.
//! Only a row whose slot is crowded, or that is longer than its key and matches one, asks an ordinary hash set.

use foldhash::HashSet;
use selex_expr::kernel::pack;
use selex_expr::prelude::*;
use selex_types::simd;

/// The bytes of a value that its key holds.
const KEY_BYTES: usize = 15;
const SLOTS_PER_ITEM: usize = 32;
const MAX_SLOTS: usize = 1 << 16;
/// Several items have this slot.
const CROWDED: u32 = u32::MAX;

pub(super) struct StringSet {
    /// The keys of the items, after one that no value has.
    keys: Vec<u128>,
    /// Positions in `keys`. Their number is a power of two.
    slots: Vec<u32>,
    multiplier: u64,
    items: HashSet<Box<[u8]>>,
}

impl StringSet {
    pub(super) fn new(items: Bytes<'_>) -> StringSet {
        /// An odd number whose bits look random, as those of its powers do.
        const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;
        const ATTEMPTS: u32 = 8;
        let items: HashSet<Box<[u8]>> = (0..items.rows()).map(|row| items.get(row).into()).collect();
        let mut keys = vec![u128::MAX];
        keys.extend(items.iter().map(|item| key(item, item.len())));
        let slots = vec![0; (SLOTS_PER_ITEM * keys.len()).next_power_of_two().min(MAX_SLOTS)];
        let mut set = StringSet { keys, slots, multiplier: 0, items };
        for attempt in 1..=ATTEMPTS {
            set.place_keys(GOLDEN_RATIO.wrapping_pow(attempt));
            if !set.slots.contains(&CROWDED) {
                break;
            }
        }
        set
    }

    fn place_keys(&mut self, multiplier: u64) {
        self.multiplier = multiplier;
        self.slots.fill(0);
        for (position, &key) in self.keys.iter().enumerate().skip(1) {
            let slot = self.slot(key);
            self.slots[slot] = if self.slots[slot] == 0 { position as u32 } else { CROWDED };
        }
    }

    #[inline(always)]
    fn slot(&self, key: u128) -> usize {
        let folded = key as u64 ^ ((key >> 64) as u64).rotate_left(4);
        (folded.wrapping_mul(self.multiplier) >> (u64::BITS - MAX_SLOTS.ilog2())) as usize & (self.slots.len() - 1)
    }

    /// Which of `values` are in the set.
    pub(super) fn search(&self, values: Bytes<'_>) -> BooleanBuffer {
        let data = values.data.as_slice();
        let mut flags = vec![false; values.rows()];
        for (flag, &[start, end]) in flags.iter_mut().zip(values.offsets.array_windows()) {
            let rest = &data[start as usize..];
            let length = (end - start) as usize;
            let key = key(rest, length);
            *flag = match self.keys.get(self.slots[self.slot(key)] as usize) {
                Some(&found) if length <= KEY_BYTES => found == key,
                Some(&found) => found == key && self.items.contains(&rest[..length]),
                None => self.items.contains(&rest[..length]),
            };
        }
        pack(&flags)
    }
}

/// The key of the value that is the first `length` of `bytes`. Its top byte is never 255.
#[inline(always)]
fn key(bytes: &[u8], length: usize) -> u128 {
    /// For each length, the bits of the bytes that belong to the value.
    const KEPT: [u128; KEY_BYTES + 1] = {
        let mut masks = [0; KEY_BYTES + 1];
        let mut length = 0;
        while length < masks.len() {
            masks[length] = (1 << (8 * length)) - 1;
            length += 1;
        }
        masks
    };
    let prefix = simd::with_padded(bytes, |word| u128::from_le_bytes(*word)) & KEPT[length.min(KEY_BYTES)];
    prefix | (length.min(254) as u128) << (8 * KEY_BYTES)
}

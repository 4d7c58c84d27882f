//! The index of a hash table: open addressing with linear probing.
//!
//! A slot holds an id and its *tag*, which is 32 bits of the key's hash. The keys lie elsewhere, and are read only when
//! a tag matches. The high bits of a tag choose its slot, so growing reads no key, and writes in order.

use selex_types::simd;

/// How many rows ahead a loop asks for its slots, so that many wait for memory at once.
pub(super) const PREFETCH_DISTANCE: usize = 32;

/// A table of up to so many slots is kept nearly empty. It stays in cache, and a collision costs a wrong branch.
const SPARSE_SLOTS: usize = 1 << 14;

#[derive(Default)]
pub(super) struct Slots {
    /// A tag above an id plus one, or zero. Their number is a power of two.
    slots: Vec<u64>,
    /// The low bits of a tag that do not choose its slot.
    shift: u32,
}

impl Slots {
    /// Room for `keys` keys, of which the first are distinct and have these tags.
    pub(super) fn of_distinct(tags: &[u32], keys: usize) -> Slots {
        let mut slots = Slots::default();
        slots.reserve(keys);
        for (id, &tag) in tags.iter().enumerate() {
            slots.prefetch(tags.get(id + PREFETCH_DISTANCE));
            slots.add_distinct(tag, id as u32);
        }
        slots
    }

    pub(super) fn size(&self) -> usize {
        size_of_val(&self.slots[..])
    }

    #[inline]
    pub(super) fn has_room(&self, keys: usize) -> bool {
        self.slots.len() >= slots_for(keys)
    }

    /// Makes room for `keys` keys in all. It must be called before the first probe.
    #[inline]
    pub(super) fn reserve(&mut self, keys: usize) {
        if !self.has_room(keys) {
            self.grow(keys);
        }
    }

    fn grow(&mut self, keys: usize) {
        let count = slots_for(keys).next_power_of_two();
        let mut old = std::mem::replace(self, Slots { slots: vec![0; count], shift: u32::BITS - count.ilog2() }).slots;
        // The slots in use are first moved together, without a branch, as they lie in no pattern.
        let mut used = 0;
        for position in 0..old.len() {
            let slot = old[position];
            old[used] = slot;
            used += usize::from(slot != 0);
        }
        for &slot in &old[..used] {
            self.add_distinct((slot >> 32) as u32, slot as u32 - 1);
        }
    }

    /// The id that has this `tag` and passes `is_match`, or else the vacant slot where it belongs.
    #[inline(always)]
    pub(super) fn probe(&self, tag: u32, is_match: impl Fn(u32) -> bool) -> Result<u32, usize> {
        let mut position = (tag >> self.shift) as usize;
        loop {
            let slot = self.slots[position];
            if slot == 0 {
                return Err(position);
            }
            if (slot >> 32) as u32 == tag && is_match(slot as u32 - 1) {
                return Ok(slot as u32 - 1);
            }
            position = (position + 1) & (self.slots.len() - 1);
        }
    }

    #[inline(always)]
    pub(super) fn fill(&mut self, vacancy: usize, tag: u32, id: u32) {
        self.slots[vacancy] = u64::from(tag) << 32 | u64::from(id + 1);
    }

    /// Starts loading the slot of a tag that will soon be probed.
    #[inline(always)]
    pub(super) fn prefetch(&self, tag: Option<&u32>) {
        if let Some(tag) = tag {
            simd::prefetch(self.slots.as_ptr().wrapping_add((tag >> self.shift) as usize).cast(), 1);
        }
    }

    /// Whether the keys of so large a table are likely to lie outside the cache.
    pub(super) fn is_large(&self) -> bool {
        self.slots.len() > 8 * SPARSE_SLOTS
    }

    /// The id that a probe for `tag` will likely compare with, so that its key can be prefetched. It may be wrong.
    #[inline(always)]
    pub(super) fn guess(&self, tag: Option<&u32>) -> usize {
        let Some(&tag) = tag else { return 0 };
        let position = (tag >> self.shift) as usize;
        let id_if_tagged = |slot: u64| if (slot >> 32) as u32 == tag { slot as u32 } else { 0 };
        let next = self.slots[(position + 1) & (self.slots.len() - 1)];
        id_if_tagged(self.slots[position]).max(id_if_tagged(next)).saturating_sub(1) as usize
    }

    #[inline]
    fn add_distinct(&mut self, tag: u32, id: u32) {
        if let Err(vacancy) = self.probe(tag, |_| false) {
            self.fill(vacancy, tag, id);
        }
    }
}

#[inline]
fn slots_for(keys: usize) -> usize {
    keys.saturating_mul(2).max(keys.saturating_mul(8).clamp(8, SPARSE_SLOTS))
}

/// Adds `word` to a hash. Every bit of either changes the high bits of the result.
#[inline(always)]
pub(super) fn mix(hash: u64, word: u64) -> u64 {
    let spread = (hash ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (spread ^ spread >> 32).wrapping_mul(0xD6E8_FEB8_6659_FD93)
}

/// A tag that no other `key` has, since each step can be undone.
#[inline(always)]
pub(super) fn exact_tag(key: u32) -> u32 {
    let spread = key.wrapping_mul(0x9E37_79B1);
    (spread ^ spread >> 15).wrapping_mul(0x85EB_CA6B)
}

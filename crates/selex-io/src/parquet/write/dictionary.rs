//! The distinct values of a column chunk, each with an id.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use selex_types::layout::Bytes;

use super::values::Values;

/// Ids are 16 bits wide, and one is kept for empty slots.
const MOST_ENTRIES: usize = EMPTY as usize;
const MOST_BYTES: usize = 1 << 20;
const EMPTY: u16 = u16::MAX;

/// A hash table whose keys are 128 bits wide. Numbers and short strings are their own key, so nothing else is compared.
pub(super) struct Dictionary {
    /// The entries in the plain encoding.
    pub(super) page: Vec<u8>,
    /// Where each entry starts in `page`.
    starts: Vec<u32>,
    keys: Vec<u128>,
    slots: Vec<u16>,
    hasher: RandomState,
    values_seen: usize,
}

impl Dictionary {
    pub(super) fn new() -> Self {
        let (page, starts, keys) = Default::default();
        Self { page, starts, keys, slots: vec![EMPTY; 256], hasher: RandomState::default(), values_seen: 0 }
    }

    pub(super) fn len(&self) -> usize {
        self.starts.len()
    }

    /// The entries of a dictionary of strings.
    pub(super) fn strings(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len()).map(|id| &self.entry(id)[4..])
    }

    /// Appends the id of each value, unless a dictionary no longer pays. It is then as it was, and takes no more.
    pub(super) fn encode(&mut self, values: &Values, ids: &mut Vec<u16>) -> bool {
        let (entries, bytes, first) = (self.len(), self.page.len(), ids.len());
        self.values_seen += values.len();
        let most = MOST_ENTRIES.min(self.values_seen * 3 / 4 + 64);
        ids.resize(first + values.len(), 0);
        let pays = match values {
            Values::Booleans(_) => None,
            Values::Bytes(strings) => self.encode_strings(strings, most, &mut ids[first..]),
            Values::Fixed { width: 4, bytes } => self.encode_fixed::<4>(bytes, most, &mut ids[first..]),
            Values::Fixed { width: 8, bytes } => self.encode_fixed::<8>(bytes, most, &mut ids[first..]),
            Values::Fixed { bytes, .. } => self.encode_fixed::<16>(bytes, most, &mut ids[first..]),
        };
        if pays.is_none() {
            self.starts.truncate(entries);
            self.page.truncate(bytes);
            ids.truncate(first);
        }
        pays.is_some()
    }

    fn encode_fixed<const WIDTH: usize>(&mut self, bytes: &[u8], most: usize, ids: &mut [u16]) -> Option<()> {
        for (value, id) in bytes.as_chunks::<WIDTH>().0.iter().zip(ids) {
            let mut key = [0; 16];
            key[..WIDTH].copy_from_slice(value);
            let key = u128::from_le_bytes(key);
            *id = match self.find(key) {
                Ok(id) => id,
                Err(slot) => self.insert(slot, key, &[], value, most)?,
            };
        }
        Some(())
    }

    fn encode_strings(&mut self, strings: &Bytes, most: usize, ids: &mut [u16]) -> Option<()> {
        let data: &[u8] = strings.data;
        for (ends, id) in strings.offsets.windows(2).zip(ids) {
            let (start, length) = (ends[0] as usize, (ends[1] - ends[0]) as usize);
            let value = &data[start..][..length];
            let key = if length < 16 { short_key(&data[start..], length) } else { self.long_key(value) };
            *id = match self.find(key) {
                Ok(id) if length < 16 || self.entry(id.into())[4..] == *value => id,
                // Two strings with one hash: too rare to be worth more than giving up.
                Ok(_) => return None,
                Err(slot) => self.insert(slot, key, &(length as u32).to_le_bytes(), value, most)?,
            };
        }
        Some(())
    }

    fn long_key(&self, value: &[u8]) -> u128 {
        u128::MAX << 64 | u128::from(self.hasher.hash_one(value))
    }

    /// The id of a key, or the slot where it belongs.
    #[inline(always)]
    fn find(&self, key: u128) -> Result<u16, usize> {
        let mask = self.slots.len() - 1;
        let mut slot = self.hasher.hash_one(key) as usize & mask;
        loop {
            let id = self.slots[slot];
            match self.keys.get(usize::from(id)) {
                None => return Err(slot),
                Some(&found) if found == key => return Ok(id),
                Some(_) => slot = (slot + 1) & mask,
            }
        }
    }

    #[inline(never)]
    fn insert(&mut self, slot: usize, key: u128, prefix: &[u8], value: &[u8], most: usize) -> Option<u16> {
        if self.len() >= most || self.page.len() + value.len() > MOST_BYTES {
            return None;
        }
        let id = self.len() as u16;
        self.slots[slot] = id;
        self.keys.push(key);
        self.starts.push(self.page.len() as u32);
        self.page.extend_from_slice(prefix);
        self.page.extend_from_slice(value);
        // The table stays nearly empty, as each collision is a mispredicted branch and a slot is only two bytes.
        if self.len() * 8 > self.slots.len() {
            self.slots = vec![EMPTY; self.slots.len() * 4];
            for id in 0..self.keys.len() {
                if let Err(slot) = self.find(self.keys[id]) {
                    self.slots[slot] = id as u16;
                }
            }
        }
        Some(id)
    }

    fn entry(&self, id: usize) -> &[u8] {
        let end = self.starts.get(id + 1).map_or(self.page.len(), |&next| next as usize);
        &self.page[self.starts[id] as usize..end]
    }
}

/// The first `length` bytes of `data`, fewer than 16, under a top byte that holds their number.
#[inline(always)]
fn short_key(data: &[u8], length: usize) -> u128 {
    let bytes = selex_types::simd::padded(data);
    u128::from_le_bytes(bytes) & ((1 << (8 * length)) - 1) | (length as u128) << 120
}

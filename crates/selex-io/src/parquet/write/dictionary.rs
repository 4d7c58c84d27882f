//! Dictionary encoding: the distinct values of a column, each with a 16-bit id.
//!
//! It is a hash table with linear probing and 128-bit keys. A number or a string of under 16 bytes is its own key, so
//! a lookup compares one integer and follows no pointer. A longer string has its hash for a key, and is compared too.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use parquet::basic::Type as Physical;
use selex_types::layout::Bytes;
use selex_types::simd;

use super::values::Values;

/// Marks a slot that is free, so it is no id.
const EMPTY: u16 = u16::MAX;
const MOST_ENTRIES: usize = EMPTY as usize;
const MOST_BYTES: usize = 1 << 20;
/// A dictionary pays while at most three in four values are distinct. Fewer values than this are too few to tell.
const LEAST_SAMPLE: usize = 4096;
/// A string of this length does not fit in a key.
const LONG_STRING: usize = 16;

/// The values of a dictionary, in the order of their ids.
pub(super) struct Entries {
    /// The values in the plain encoding, in which a string follows its length.
    pub(super) plain: Vec<u8>,
    /// Where each starts in `plain`.
    starts: Vec<u32>,
    are_strings: bool,
}

pub(super) struct Dictionary {
    pub(super) entries: Entries,
    /// The key of each id.
    keys: Vec<u128>,
    slots: Vec<u16>,
    hasher: RandomState,
    values_seen: usize,
}

impl Entries {
    pub(super) fn len(&self) -> usize {
        self.starts.len()
    }

    /// One value in the plain encoding.
    pub(super) fn encoded(&self, id: usize) -> &[u8] {
        let end = self.starts.get(id + 1).map_or(self.plain.len(), |&next| next as usize);
        &self.plain[self.starts[id] as usize..end]
    }

    /// The bytes of one value.
    pub(super) fn value(&self, id: usize) -> &[u8] {
        let encoded = self.encoded(id);
        if self.are_strings { &encoded[size_of::<u32>()..] } else { encoded }
    }

    fn push(&mut self, value: &[u8]) {
        self.starts.push(self.plain.len() as u32);
        if self.are_strings {
            self.plain.extend_from_slice(&(value.len() as u32).to_le_bytes());
        }
        self.plain.extend_from_slice(value);
    }

    fn truncate(&mut self, count: usize) {
        if let Some(&start) = self.starts.get(count) {
            self.plain.truncate(start as usize);
            self.starts.truncate(count);
        }
    }
}

impl Dictionary {
    pub(super) fn new(physical: Physical) -> Self {
        Self {
            entries: Entries { plain: Vec::new(), starts: Vec::new(), are_strings: physical == Physical::BYTE_ARRAY },
            keys: Vec::new(),
            slots: vec![EMPTY; 256],
            hasher: RandomState::default(),
            values_seen: 0,
        }
    }

    /// Appends the id of each value, and says whether a dictionary still pays.
    ///
    /// If it does not, `ids` and the entries are as they were, and the dictionary must be given nothing more.
    pub(super) fn encode(&mut self, values: &Values, ids: &mut Vec<u16>) -> bool {
        let old_entries = self.entries.len();
        let old_ids = ids.len();
        self.values_seen += values.len();
        let most_entries = MOST_ENTRIES.min(self.values_seen.max(LEAST_SAMPLE) * 3 / 4);
        ids.resize(old_ids + values.len(), 0);
        let new_ids = &mut ids[old_ids..];
        let encoded = match values {
            Values::Booleans(_) => None,
            Values::Strings(strings) => self.encode_strings(strings, most_entries, new_ids),
            Values::Int32(_) | Values::Float(_) => self.encode_numbers::<4>(values.bytes(), most_entries, new_ids),
            Values::Int64(_) | Values::Double(_) => self.encode_numbers::<8>(values.bytes(), most_entries, new_ids),
            Values::BigEndian128(_) => self.encode_numbers::<16>(values.bytes(), most_entries, new_ids),
        };
        if encoded.is_none() {
            self.entries.truncate(old_entries);
            ids.truncate(old_ids);
        }
        encoded.is_some()
    }

    /// Adds the entries of another dictionary, and gives their ids in this one.
    ///
    /// If they do not fit, the entries are as they were, and the dictionary must be given nothing more.
    pub(super) fn merge(&mut self, other: &Entries) -> Option<Vec<u16>> {
        let old_entries = self.entries.len();
        let id_of = |value: &[u8]| {
            if other.are_strings {
                self.id_of_string(value, value.len(), MOST_ENTRIES)
            } else {
                self.id_of_number(value, MOST_ENTRIES)
            }
        };
        let ids: Option<Vec<u16>> = (0..other.len()).map(|id| other.value(id)).map(id_of).collect();
        if ids.is_none() {
            self.entries.truncate(old_entries);
        }
        ids
    }

    fn encode_numbers<const WIDTH: usize>(&mut self, bytes: &[u8], most_entries: usize, ids: &mut [u16]) -> Option<()> {
        for (value, id) in bytes.as_chunks::<WIDTH>().0.iter().zip(ids) {
            *id = self.id_of_number(value, most_entries)?;
        }
        Some(())
    }

    fn encode_strings(&mut self, strings: &Bytes, most_entries: usize, ids: &mut [u16]) -> Option<()> {
        let data: &[u8] = strings.data;
        for (ends, id) in strings.offsets.windows(2).zip(ids) {
            *id = self.id_of_string(&data[ends[0] as usize..], (ends[1] - ends[0]) as usize, most_entries)?;
        }
        Some(())
    }

    #[inline(always)]
    fn id_of_number(&mut self, value: &[u8], most_entries: usize) -> Option<u16> {
        let mut key = [0; 16];
        key[..value.len()].copy_from_slice(value);
        let key = u128::from_le_bytes(key);
        match self.find(key) {
            Ok(id) => Some(id),
            Err(slot) => self.insert(slot, key, value, most_entries),
        }
    }

    /// The string is the first `length` bytes of `data`. What follows it lets a short one be read in one load.
    #[inline(always)]
    fn id_of_string(&mut self, data: &[u8], length: usize, most_entries: usize) -> Option<u16> {
        let value = &data[..length];
        let key = if length < LONG_STRING { short_key(data, length) } else { self.long_key(value) };
        match self.find(key) {
            Ok(id) if length < LONG_STRING || self.entries.value(id.into()) == value => Some(id),
            // Two strings have one hash. That is so rare that giving up the dictionary costs nothing.
            Ok(_) => None,
            Err(slot) => self.insert(slot, key, value, most_entries),
        }
    }

    /// The top bits keep it apart from the keys of short strings.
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
    fn insert(&mut self, slot: usize, key: u128, value: &[u8], most_entries: usize) -> Option<u16> {
        if self.keys.len() >= most_entries || self.entries.plain.len() + value.len() > MOST_BYTES {
            return None;
        }
        let id = self.keys.len() as u16;
        self.slots[slot] = id;
        self.keys.push(key);
        self.entries.push(value);
        // The table stays nearly empty, as each collision is a mispredicted branch and a slot is only two bytes.
        if self.keys.len() * 8 > self.slots.len() {
            self.grow();
        }
        Some(id)
    }

    fn grow(&mut self) {
        self.slots = vec![EMPTY; self.slots.len() * 4];
        for id in 0..self.keys.len() {
            if let Err(slot) = self.find(self.keys[id]) {
                self.slots[slot] = id as u16;
            }
        }
    }
}

/// The first `length` bytes of `data`, fewer than 16, under a top byte that holds their number.
#[inline(always)]
fn short_key(data: &[u8], length: usize) -> u128 {
    let bytes = simd::padded(data);
    u128::from_le_bytes(bytes) & ((1 << (8 * length)) - 1) | (length as u128) << 120
}

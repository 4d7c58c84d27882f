//! The metadata of a variant: a dictionary of its keys, which its objects refer to by number.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::writer::{width, write_all};

/// The distinct keys of one variant, end to end.
#[derive(Default)]
pub(super) struct Dictionary {
    text: Vec<u8>,
    places: Vec<Range<usize>>,
    numbers: HashTable<usize>,
    hasher: RandomState,
}

impl Dictionary {
    pub(super) fn count(&self) -> usize {
        self.places.len()
    }

    /// The number of `key`, which is added if it is new.
    pub(super) fn number(&mut self, key: &[u8]) -> usize {
        let Dictionary { text, places, numbers, hasher } = self;
        let get = |&number: &usize| &text[places[number].clone()];
        let entry =
            numbers.entry(hasher.hash_one(key), |number| get(number) == key, |number| hasher.hash_one(get(number)));
        let number = *entry.or_insert(places.len()).get();
        if number == places.len() {
            places.push(text.len()..text.len() + key.len());
            text.extend_from_slice(key);
        }
        number
    }

    pub(super) fn get(&self, number: usize) -> &[u8] {
        &self.text[self.places[number].clone()]
    }

    pub(super) fn clear(&mut self) {
        // Clearing takes time in proportion to the room, which one huge document must not leave behind.
        self.numbers.clear();
        self.numbers.shrink_to(64.max(4 * self.places.len()), |_| 0);
        self.text.clear();
        self.places.clear();
    }

    /// Writes the variant's metadata.
    pub(super) fn write(&self, out: &mut Vec<u8>) {
        const VERSION: u8 = 1;
        let width = width(self.text.len().max(self.places.len()));
        out.push((width - 1) << 6 | VERSION);
        write_all(out, width, [self.places.len(), 0].into_iter().chain(self.places.iter().map(|place| place.end)));
        out.extend_from_slice(&self.text);
    }
}

//! The loops that look up a batch of packed keys, in an array or by their hashes.
//!
//! `words` are the keys of the table, in the order of their ids. An array has at each key its id plus one, or zero.

use selex_types::simd;

use super::packing::Packing;
use super::slots::{PREFETCH_DISTANCE, Slots};
use super::{ABSENT, Inserted};

/// The rows that go through the slower loop, at most, for the sake of one new key.
const BLOCK_ROWS: usize = 1024;

pub(super) fn find_by_position(array: &[u32], positions: impl Iterator<Item = u64>) -> Vec<u32> {
    // The last slot is always empty. Positions beyond it read that one, which takes no branch.
    let last = array.len() as u64 - 1;
    positions.map(|position| array[position.min(last) as usize].wrapping_sub(1)).collect()
}

pub(super) fn insert_by_position(array: &mut [u32], words: &mut Vec<u64>, batch: &[u64]) -> Inserted {
    let mut ids = vec![0; batch.len()];
    let old_keys = words.len() as u32;
    let mut new_rows = Vec::new();
    let mut new_keys = 0;
    let mut start = 0;
    while let Some(known_rows) = find_until_absent(array, &batch[start..], &mut ids[start..]) {
        let first_new = start + known_rows;
        let end = batch.len().min(first_new + BLOCK_ROWS);
        new_rows.resize(new_keys as usize + BLOCK_ROWS, 0);
        // There is no branch, as new and old keys come in no pattern.
        for row in first_new..end {
            if let Some(&ahead) = batch.get(row + PREFETCH_DISTANCE) {
                simd::prefetch(array.as_ptr().wrapping_add(ahead as usize).cast(), 1);
            }
            let slot = &mut array[batch[row] as usize];
            let is_new = u32::from(*slot == 0);
            new_rows[new_keys as usize] = row as u32;
            new_keys += is_new;
            *slot |= (old_keys + new_keys) * is_new;
            ids[row] = *slot - 1;
        }
        start = end;
    }
    new_rows.truncate(new_keys as usize);
    words.extend(new_rows.iter().map(|&row| batch[row as usize]));
    Inserted { ids, new_rows }
}

/// Sets `ids` up to the first key of `batch` that is not in `array`, and returns the row of that.
fn find_until_absent(array: &[u32], batch: &[u64], ids: &mut [u32]) -> Option<usize> {
    for (row, (id, &position)) in ids.iter_mut().zip(batch).enumerate() {
        *id = array[position as usize].wrapping_sub(1);
        if *id == ABSENT {
            return Some(row);
        }
    }
    None
}

pub(super) fn insert_by_hash(slots: &mut Slots, words: &mut Vec<u64>, batch: &[u64], packing: &Packing) -> Inserted {
    let tags = packing.tags(batch);
    let width = packing.width;
    let are_tags_exact = packing.are_tags_exact();
    let prefetches_keys = !are_tags_exact && slots.is_large();
    let mut next_id = (words.len() / width) as u32;
    let mut ids = vec![0; tags.len()];
    let mut new_rows = Vec::new();
    for (row, (key, &tag)) in batch.chunks_exact(width).zip(&tags).enumerate() {
        slots.prefetch(tags.get(row + PREFETCH_DISTANCE));
        if prefetches_keys {
            prefetch_key(words, slots.guess(tags.get(row + PREFETCH_DISTANCE / 2)), key.len());
        }
        ids[row] = match slots.probe(tag, |id| are_tags_exact || is_stored_at(words, id, key)) {
            Ok(id) => id,
            Err(vacancy) => {
                slots.fill(vacancy, tag, next_id);
                words.extend(key.iter().copied());
                new_rows.push(row as u32);
                next_id += 1;
                next_id - 1
            }
        };
    }
    Inserted { ids, new_rows }
}

pub(super) fn find_by_hash(slots: &Slots, words: &[u64], batch: &[u64], packing: &Packing) -> Vec<u32> {
    let tags = packing.tags(batch);
    let are_tags_exact = packing.are_tags_exact();
    let prefetches_keys = !are_tags_exact && slots.is_large();
    let mut ids = vec![0; tags.len()];
    for (row, (key, &tag)) in batch.chunks_exact(packing.width).zip(&tags).enumerate() {
        slots.prefetch(tags.get(row + PREFETCH_DISTANCE));
        if prefetches_keys {
            prefetch_key(words, slots.guess(tags.get(row + PREFETCH_DISTANCE / 2)), key.len());
        }
        ids[row] = slots.probe(tag, |id| are_tags_exact || is_stored_at(words, id, key)).unwrap_or(ABSENT);
    }
    ids
}

/// Whether `key` is the one with this `id`. Comparing the slices would call `memcmp`.
#[inline(always)]
fn is_stored_at(words: &[u64], id: u32, key: &[u64]) -> bool {
    let stored = &words[id as usize * key.len()..][..key.len()];
    stored.iter().zip(key).all(|(stored, word)| stored == word)
}

#[inline(always)]
fn prefetch_key(words: &[u64], id: usize, width: usize) {
    simd::prefetch(words.as_ptr().wrapping_add(id * width).cast(), 1);
}

//! The loops that look up a batch of packed keys, in an array or by their hashes.
//!
//! `words` are the keys of the table, in the order of their ids. An array has at each key its id plus one, or zero.

use selex_types::simd;

use super::packing::Packing;
use super::slots::{PREFETCH_DISTANCE, Slots};
use super::{ABSENT, Inserted};

pub(super) fn find_by_position(array: &[u32], positions: impl Iterator<Item = u64>) -> Vec<u32> {
    // The last slot is always empty. Positions beyond it read that one, which takes no branch.
    let last = array.len() as u64 - 1;
    positions.map(|position| array[position.min(last) as usize].wrapping_sub(1)).collect()
}

pub(super) fn insert_by_position(array: &mut [u32], words: &mut Vec<u64>, batch: &[u64]) -> Inserted {
    let mut ids = find_by_position(array, batch.iter().copied());
    let Some(first_new) = first_absent(&ids) else { return Inserted { ids, new_rows: Vec::new() } };
    // There is no branch, as new and old keys come in no pattern.
    let old_keys = words.len() as u32;
    let mut new_rows = vec![0; batch.len() + 1];
    let mut new_keys = 0;
    for row in first_new..batch.len() {
        let slot = &mut array[batch[row] as usize];
        let is_new = u32::from(*slot == 0);
        new_rows[new_keys as usize] = row as u32;
        new_keys += is_new;
        *slot |= (old_keys + new_keys) * is_new;
        ids[row] = *slot - 1;
    }
    new_rows.truncate(new_keys as usize);
    words.extend(new_rows.iter().map(|&row| batch[row as usize]));
    Inserted { ids, new_rows }
}

/// The first position of [`ABSENT`] in `ids`. It is quickest if there is none.
fn first_absent(ids: &[u32]) -> Option<usize> {
    let greatest = simd::vectorized(
        #[inline(always)]
        || ids.iter().fold(0, |greatest, &id| id.max(greatest)),
    );
    if greatest == ABSENT { ids.iter().position(|&id| id == ABSENT) } else { None }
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

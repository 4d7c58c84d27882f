//! Remembers the id of each entry of a dictionary, so that a row of it costs one load, however long its value is.
//!
//! The same entries come in many batches, and may be far more than a batch has rows. So an entry is looked up when a
//! row first refers to it, and room for the ids is made only after enough rows have come to pay for it.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use arrow_array::types::UInt32Type;
use arrow_array::{Array, ArrayRef, DictionaryArray};
use selex_types::{Result, layout};

use super::ABSENT;
use super::column::IdsOf;
use crate::pool::lock;

/// An entry that no row has referred to.
const UNKNOWN: u32 = ABSENT - 1;

/// Clearing the ids of so many entries costs about as much as looking up one row.
const ENTRIES_PER_ROW: usize = 32;

/// Each thread may be reading other entries.
const MAX_DICTIONARIES: usize = 64;

#[derive(Default)]
pub(super) struct EntryIds {
    /// From the oldest to the newest.
    known: Mutex<Vec<Arc<Known>>>,
}

/// What is known of one array of entries. Threads that look up the same entry store the same id.
struct Known {
    /// This keeps the address from being used again, but not the values from being freed.
    entries: Weak<dyn Array>,
    rows_seen: AtomicUsize,
    ids: OnceLock<Box<[AtomicU32]>>,
    has_absent: AtomicBool,
}

impl EntryIds {
    pub(super) fn size(&self) -> usize {
        lock(&self.known).iter().filter_map(|known| known.ids.get()).map(|ids| size_of_val(&ids[..])).sum()
    }

    /// Forgets that any entry was absent, before more values are inserted.
    pub(super) fn forget_absent(&mut self) {
        lock(&self.known).retain(|known| !known.has_absent.load(Relaxed));
    }

    /// The id of each row, or `None` if it is cheaper to decode the dictionary. A NULL has any number.
    pub(super) fn ids(&self, rows: &DictionaryArray<UInt32Type>, ids_of: &mut IdsOf<'_>) -> Result<Option<Vec<u32>>> {
        let entries = rows.values();
        let known = self.known(entries);
        let rows_seen = known.rows_seen.fetch_add(rows.len(), Relaxed) + rows.len();
        if entries.is_empty() || rows_seen < entries.len() / ENTRIES_PER_ROW {
            return Ok(None);
        }
        let entry_ids = known.ids.get_or_init(|| (0..entries.len()).map(|_| AtomicU32::new(UNKNOWN)).collect());
        let keys = rows.keys().values();
        // The key of a NULL row may point anywhere.
        let id_of = |key: u32| entry_ids.get(key as usize).map_or(ABSENT, |id| id.load(Relaxed));
        let mut ids: Vec<u32> = keys.iter().map(|&key| id_of(key)).collect();
        if !ids.contains(&UNKNOWN) {
            return Ok(Some(ids));
        }

        let is_unknown = |&row: &usize| ids[row] == UNKNOWN && rows.keys().is_valid(row);
        let unknown_rows: Vec<usize> = (0..ids.len()).filter(is_unknown).collect();
        let unknown_keys = without_repeats(unknown_rows.iter().map(|&row| keys[row]));
        let found = ids_of(&layout::take(entries, unknown_keys.clone())?)?;
        for (key, id) in unknown_keys.into_iter().zip(found) {
            entry_ids[key as usize].store(id, Relaxed);
            if id == ABSENT && entries.is_valid(key as usize) {
                known.has_absent.store(true, Relaxed);
            }
        }
        for row in unknown_rows {
            ids[row] = id_of(keys[row]);
        }
        Ok(Some(ids))
    }

    fn known(&self, entries: &ArrayRef) -> Arc<Known> {
        let mut all = lock(&self.known);
        if let Some(known) = all.iter().rfind(|known| std::ptr::addr_eq(known.entries.as_ptr(), Arc::as_ptr(entries))) {
            return known.clone();
        }
        all.retain(|known| known.entries.strong_count() > 0);
        if all.len() == MAX_DICTIONARIES {
            all.remove(0);
        }
        let known = Arc::new(Known {
            entries: Arc::downgrade(entries),
            rows_seen: AtomicUsize::new(0),
            ids: OnceLock::new(),
            has_absent: AtomicBool::new(false),
        });
        all.push(known.clone());
        known
    }
}

/// `keys` without most of their repeats. A small direct-mapped cache catches those of runs and of few values.
fn without_repeats(keys: impl Iterator<Item = u32>) -> Vec<u32> {
    const SLOTS: usize = 1024;
    let mut recent = [u32::MAX; SLOTS];
    let mut kept = Vec::new();
    for key in keys {
        let slot = &mut recent[key as usize % SLOTS];
        if *slot != key {
            *slot = key;
            kept.push(key);
        }
    }
    kept
}

//! Keeps the footers that were parsed last, since a query parses one for its schema, its estimates and each scan.
//!
//! The key is the footer's own bytes, which are read from the file each time. So a file that has changed never gets an
//! old footer, whatever its name, size and time. Reading and comparing the bytes takes about a hundredth as long as
//! parsing them.

use std::collections::VecDeque;
use std::sync::{LazyLock, Mutex};

use bytes::Bytes;
use foldhash::HashMap;

use super::footer::Parsed;

/// The most bytes that all footers together may take.
const CAPACITY: usize = 16 << 20;

/// No thread waits for this lock: it could be held for ever in a process that was forked.
static CACHE: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);

#[derive(Default)]
struct Cache {
    footers: HashMap<Bytes, Parsed>,
    /// The keys and the sizes of the footers, the oldest first.
    arrivals: VecDeque<(Bytes, usize)>,
    size: usize,
}

pub(super) fn get(stored: &Bytes) -> Option<Parsed> {
    CACHE.try_lock().ok()?.footers.get(stored).cloned()
}

pub(super) fn insert(stored: Bytes, parsed: &Parsed) {
    let size = stored.len() + parsed.metadata.metadata().memory_size();
    let Ok(mut cache) = CACHE.try_lock() else { return };
    if size > CAPACITY || cache.footers.insert(stored.clone(), parsed.clone()).is_some() {
        return;
    }
    cache.arrivals.push_back((stored, size));
    cache.size += size;
    while cache.size > CAPACITY
        && let Some((oldest, size)) = cache.arrivals.pop_front()
    {
        cache.footers.remove(&oldest);
        cache.size -= size;
    }
}

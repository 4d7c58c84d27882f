//! The allocator, and when it gives memory back to the system.
//!
//! Faulting a result's pages in again can cost more than computing it, so freed pages are kept while queries follow each
//! other. mimalloc would release them later, but only in a later call, which an idle process never makes. So a long
//! query leaves a thread behind that releases them once no query has run for ten seconds.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::time::{Duration, Instant};
use std::{process, thread};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A query that is quicker than this has not touched much memory.
const LONG_QUERY: Duration = Duration::from_millis(20);
const PAUSE: Duration = Duration::from_secs(2);
/// How many pauses without a query come before the first release. A program often does other work between queries.
const PATIENT_PAUSES: usize = 5;
/// How many pauses the thread stays after the last query, since a result may be freed some time after it.
const IDLE_PAUSES: usize = 30;

static STARTED_QUERIES: AtomicUsize = AtomicUsize::new(0);
static ENDED_QUERIES: AtomicUsize = AtomicUsize::new(0);
/// The process in which the thread runs, or zero. A forked child inherits this, but not the thread.
static RELEASING_PROCESS: AtomicU32 = AtomicU32::new(0);

/// Keeps freed pages for ten seconds and not one.
pub(crate) fn configure() {
    // SAFETY: this sets a number that the allocator reads, before any thread of ours has started.
    unsafe { mimalloc::sys::mi_option_set_default(mimalloc::sys::mi_option_purge_delay, 10_000) };
}

/// Keeps freed memory in the process for as long as it lives.
pub(crate) struct RunningQuery(Instant);

impl RunningQuery {
    pub(crate) fn start() -> RunningQuery {
        STARTED_QUERIES.fetch_add(1, SeqCst);
        RunningQuery(Instant::now())
    }
}

impl Drop for RunningQuery {
    fn drop(&mut self) {
        ENDED_QUERIES.fetch_add(1, SeqCst);
        if self.0.elapsed() < LONG_QUERY || RELEASING_PROCESS.swap(process::id(), SeqCst) == process::id() {
            return;
        }
        if thread::Builder::new().name("selex-release".to_owned()).spawn(release_when_idle).is_err() {
            RELEASING_PROCESS.store(0, SeqCst);
        }
    }
}

fn release_when_idle() {
    let mut idle_pauses = 0;
    while idle_pauses < IDLE_PAUSES {
        let ended_before = ENDED_QUERIES.load(SeqCst);
        thread::sleep(PAUSE);
        if STARTED_QUERIES.load(SeqCst) > ended_before {
            idle_pauses = 0;
            continue;
        }
        idle_pauses += 1;
        if idle_pauses >= PATIENT_PAUSES {
            // SAFETY: any thread may call this at any time, and it touches only memory that is free.
            unsafe { mimalloc::sys::mi_collect(true) };
        }
    }
    RELEASING_PROCESS.store(0, SeqCst);
}

//! Tells a listener how far the reading of some files has come.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// Is given the bytes that a pass over some files has read, and their total size unless they are streams.
pub type ProgressListener = Arc<dyn Fn(u64, Option<u64>) + Send + Sync>;

/// Counts the bytes of the latest pass over the files of one source.
#[derive(Default)]
pub(crate) struct Progress {
    listener: Option<ProgressListener>,
    done: AtomicU64,
    total: AtomicU64,
}

impl Progress {
    pub(crate) fn new(listener: Option<ProgressListener>) -> Self {
        Self { listener, ..Self::default() }
    }

    /// Starts a pass over `total` bytes. Zero stands for an unknown size.
    pub(crate) fn restart(&self, total: u64) {
        self.done.store(0, Relaxed);
        self.total.store(total, Relaxed);
        self.advance(0);
    }

    pub(crate) fn advance(&self, bytes: u64) {
        let Some(listener) = &self.listener else { return };
        let done = self.done.fetch_add(bytes, Relaxed) + bytes;
        let total = self.total.load(Relaxed);
        listener(done, (total > 0).then_some(total));
    }
}

//! Accounting for the memory that a query's operators hold.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use selex_types::condition::UNABLE_TO_ACQUIRE_MEMORY;
use selex_types::{Result, Settings, bail};
use sysinfo::{MemoryRefreshKind, System};

/// What one query may hold, and holds.
#[derive(Clone)]
pub(crate) struct Memory(Arc<Budget>);

struct Budget {
    limit: Option<usize>,
    used: AtomicUsize,
}

/// Bytes that count against the limit until this is dropped.
pub struct Reservation {
    memory: Memory,
    bytes: usize,
}

/// A query that holds less than this does not ask the system how much memory there is.
const ALWAYS_AVAILABLE: usize = 32 << 20;

/// 80% of what the machine or the container has.
static DEFAULT_LIMIT: LazyLock<usize> = LazyLock::new(|| {
    let Ok(mut system) = System::new() else { return usize::MAX };
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let total = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    usize::try_from(total / 5 * 4).ok().filter(|&limit| limit > 0).unwrap_or(usize::MAX)
});

impl Memory {
    pub(crate) fn new(settings: &Settings) -> Memory {
        Memory(Arc::new(Budget { limit: settings.memory_limit, used: AtomicUsize::new(0) }))
    }

    pub(crate) fn reserve(&self, bytes: usize) -> Result<Reservation> {
        let mut reservation = Reservation { memory: self.clone(), bytes: 0 };
        reservation.resize(bytes)?;
        Ok(reservation)
    }
}

impl Reservation {
    /// Counts `bytes` more.
    pub fn grow(&mut self, bytes: usize) -> Result<()> {
        self.resize(self.bytes + bytes)
    }

    pub(super) fn resize(&mut self, bytes: usize) -> Result<()> {
        let Budget { limit, used } = &*self.memory.0;
        let change = bytes.wrapping_sub(std::mem::replace(&mut self.bytes, bytes));
        let used = used.fetch_add(change, Ordering::Relaxed).wrapping_add(change);
        let limit = limit.unwrap_or_else(|| if used <= ALWAYS_AVAILABLE { ALWAYS_AVAILABLE } else { *DEFAULT_LIMIT });
        if used > limit {
            bail!(
                UNABLE_TO_ACQUIRE_MEMORY,
                "The query needs more than the {} MB that selex.memoryLimit allows. Raise that setting, read fewer \
                 rows or columns, or run the job on a cluster.",
                limit >> 20
            );
        }
        Ok(())
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.memory.0.used.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}

//! Accounting for the memory that a query's operators hold.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use selex_types::condition::UNABLE_TO_ACQUIRE_MEMORY;
use selex_types::{Result, Settings, bail};
use sysinfo::{MemoryRefreshKind, Process, ProcessRefreshKind, ProcessesToUpdate, System};

/// What one query may hold, and holds.
#[derive(Clone)]
pub(crate) struct Memory(Arc<Budget>);

struct Budget {
    limit: Option<usize>,
    used: AtomicUsize,
    force_spill: bool,
}

impl Budget {
    /// The limit, as far as it matters to a query that holds `bytes`.
    fn limit_at(&self, bytes: usize) -> usize {
        self.limit.unwrap_or_else(|| if bytes <= ALWAYS_AVAILABLE { ALWAYS_AVAILABLE } else { *DEFAULT_LIMIT })
    }
}

/// Bytes that count against the limit until this is dropped.
pub struct Reservation {
    memory: Memory,
    bytes: usize,
}

/// A query that holds less than this does not ask the system how much memory there is.
const ALWAYS_AVAILABLE: usize = 32 << 20;

/// 80% of what the machine and the control groups around this process allow, and at most half of its resource limits.
///
/// Those also count addresses that are reserved and not in use, and the first allocation past them aborts the process.
static DEFAULT_LIMIT: LazyLock<usize> = LazyLock::new(|| {
    let of_system = system_limits().into_iter().map(|bytes| bytes / 5 * 4);
    let of_process = resource_limits().into_iter().map(|bytes| bytes / 2);
    let least = of_system.chain(of_process).filter(|&bytes| bytes > 0).min();
    least.and_then(|bytes| usize::try_from(bytes).ok()).unwrap_or(usize::MAX)
});

fn system_limits() -> Vec<u64> {
    let Ok(mut system) = System::new() else { return Vec::new() };
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let mut limits = vec![system.total_memory()];
    limits.extend(system.cgroup_limits().map(|root| root.total_memory));
    if let Ok(pid) = sysinfo::get_current_pid() {
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, ProcessRefreshKind::nothing());
        limits.extend(system.process(pid).and_then(Process::cgroup_limits).map(|own| own.total_memory));
    }
    limits
}

/// What `ulimit -v` and `ulimit -d` allow.
#[cfg(unix)]
fn resource_limits() -> Vec<u64> {
    use rustix::process::{Resource, getrlimit};
    [Resource::As, Resource::Data].into_iter().filter_map(|resource| getrlimit(resource).current).collect()
}

#[cfg(not(unix))]
fn resource_limits() -> Vec<u64> {
    Vec::new()
}

impl Memory {
    pub(crate) fn new(settings: &Settings) -> Memory {
        Memory(Arc::new(Budget {
            limit: settings.memory_limit,
            used: AtomicUsize::new(0),
            force_spill: settings.force_spill,
        }))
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

    /// Counts `bytes` in all, if an operator that can spill may hold that many. If not, nothing changes, and it should.
    ///
    /// Such an operator gets at most half of what the others have left, so those that come after it still have room.
    #[must_use]
    pub(crate) fn try_resize(&mut self, bytes: usize) -> bool {
        let budget = &*self.memory.0;
        let others = budget.used.load(Ordering::Relaxed).saturating_sub(self.bytes);
        let needed = others.saturating_add(bytes.saturating_mul(2));
        let fits = !budget.force_spill && needed <= budget.limit_at(needed);
        (fits || bytes <= self.bytes) && self.resize(bytes).is_ok()
    }

    /// Counts `bytes` in all, or fails.
    pub(crate) fn resize(&mut self, bytes: usize) -> Result<()> {
        let budget = &*self.memory.0;
        let change = bytes.wrapping_sub(std::mem::replace(&mut self.bytes, bytes));
        let used = budget.used.fetch_add(change, Ordering::Relaxed).wrapping_add(change);
        let limit = budget.limit_at(used);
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

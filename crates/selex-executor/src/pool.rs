//! The threads that help a caller. They start on first use, and again in a process that was forked.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

pub(crate) const STACK_SIZE: usize = 8 << 20;

/// The number of threads for the setting `selex.threads`.
pub(crate) fn threads(setting: usize) -> usize {
    const MOST: usize = 256;
    static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    if setting == 0 { *CORES } else { setting.min(MOST) }
}

/// A pool of at least `threads` threads, unless the system refuses to start them.
pub(crate) fn pool(threads: usize) -> Option<Arc<ThreadPool>> {
    static POOL: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);
    let mut current = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    let process = std::process::id();
    // The threads of a pool from before a fork do not exist here, so it must not be asked to stop them.
    std::mem::forget(current.take_if(|(owner, _)| *owner != process));
    if current.as_ref().is_none_or(|(_, pool)| pool.current_num_threads() < threads) {
        let builder = ThreadPoolBuilder::new().num_threads(threads).thread_name(|number| format!("selex-{number}"));
        *current = Some((process, Arc::new(builder.stack_size(STACK_SIZE).build().ok()?)));
    }
    current.as_ref().map(|(_, pool)| pool.clone())
}

//! Hands the morsels of a stream to its threads, and tells a thread when its morsel is no longer wanted.
//!
//! Morsels are numbered in order, and those below a limit are wanted. A morsel that fails lowers the limit to just
//! past itself, because an earlier morsel may still fail at a lower row. A stream that is dropped lowers it to zero.
//! Each thread records which morsels it is working for, so the cancellation check between batches, and between the
//! rows of a user's function, can end work that nobody will read.

use std::cell::RefCell;
use std::iter::{Fuse, Peekable};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use selex_expr::kernel::Context;
use selex_planner::{Morsel, Morsels};
use selex_types::{Error, Result, guarded};

use crate::pool::lock;

/// How often a thread that waits for another one checks for cancellation, such as Ctrl-C.
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(10);

pub(super) struct MorselQueue<T> {
    /// This is `None` while a thread takes a morsel, which may be slow: it can run a whole stream below.
    input: Mutex<Option<Peekable<Fuse<Morsels<T>>>>>,
    input_returned: Condvar,
    next_number: AtomicUsize,
    /// The number of the first morsel that is not wanted.
    limit: Arc<AtomicUsize>,
    cancellation: OnceLock<Error>,
    context: Arc<Context>,
}

/// A morsel that some thread is working for.
struct Assignment {
    number: usize,
    limit: Arc<AtomicUsize>,
}

thread_local! {
    /// There are several if streams nest, with the outermost first.
    static ASSIGNMENTS: RefCell<Vec<Assignment>> = const { RefCell::new(Vec::new()) };
}

/// Whether this thread is working for a morsel that is no longer wanted.
pub(crate) fn is_abandoned() -> bool {
    ASSIGNMENTS.with_borrow(|all| all.iter().any(|own| own.number >= own.limit.load(Ordering::Relaxed)))
}

impl<T> MorselQueue<T> {
    pub(super) fn new(morsels: Morsels<T>, context: Arc<Context>) -> MorselQueue<T> {
        MorselQueue {
            input: Mutex::new(Some(morsels.fuse().peekable())),
            input_returned: Condvar::new(),
            next_number: AtomicUsize::new(0),
            limit: Arc::new(AtomicUsize::new(usize::MAX)),
            cancellation: OnceLock::new(),
            context,
        }
    }

    /// The next morsel and its number, if there is one that is wanted.
    ///
    /// With `looks_ahead`, the queue finds out now whether the first morsel is the only one, so that a small input
    /// starts no thread.
    pub(super) fn take(&self, looks_ahead: bool) -> Option<(usize, Result<Morsel<T>>)> {
        let mut input = self.borrow_input()?;
        let number = self.next_number.load(Ordering::Relaxed);
        let taken = self.work_for(number, || input.next().transpose());
        if !matches!(taken, Ok(None)) {
            self.next_number.store(number + 1, Ordering::Relaxed);
        }
        let mut morsel = taken.transpose();
        if !matches!(morsel, Some(Ok(_))) {
            self.stop_taking();
        } else if looks_ahead && number == 0 {
            match self.work_for(1, || Ok(input.peek().is_some())) {
                Ok(true) => {}
                Ok(false) => self.stop_taking(),
                Err(panic) => {
                    self.stop_taking();
                    morsel = Some(Err(panic));
                }
            }
        }
        *lock(&self.input) = Some(input);
        self.input_returned.notify_all();
        Some((number, morsel?))
    }

    fn borrow_input(&self) -> Option<Peekable<Fuse<Morsels<T>>>> {
        loop {
            let input = lock(&self.input);
            let is_busy = |input: &mut Option<_>| input.is_none() && self.has_more();
            let waited = self.input_returned.wait_timeout_while(input, POLL_INTERVAL, is_busy);
            let (mut input, _) = waited.unwrap_or_else(PoisonError::into_inner);
            if !self.has_more() {
                return None;
            }
            if input.is_some() {
                return input.take();
            }
            drop(input);
            self.check_cancelled();
        }
    }

    /// Whether another morsel may follow those that were taken.
    pub(super) fn has_more(&self) -> bool {
        self.is_wanted(self.next_number.load(Ordering::Relaxed))
    }

    pub(super) fn is_wanted(&self, number: usize) -> bool {
        number < self.limit.load(Ordering::Relaxed)
    }

    /// Runs `work` on behalf of the morsel `number`. If it fails, the later morsels are no longer wanted.
    pub(super) fn run<R>(&self, number: usize, work: impl FnOnce() -> Result<R>) -> Result<R> {
        self.work_for(number, work).inspect_err(|_| self.stop_after(number))
    }

    fn work_for<R>(&self, number: usize, work: impl FnOnce() -> Result<R>) -> Result<R> {
        ASSIGNMENTS.with_borrow_mut(|all| all.push(Assignment { number, limit: self.limit.clone() }));
        let outcome = guarded(work);
        ASSIGNMENTS.with_borrow_mut(Vec::pop);
        outcome
    }

    fn stop_after(&self, number: usize) {
        self.limit.fetch_min(number + 1, Ordering::Relaxed);
    }

    fn stop_taking(&self) {
        self.limit.fetch_min(self.next_number.load(Ordering::Relaxed), Ordering::Relaxed);
    }

    /// Abandons every morsel.
    pub(super) fn stop(&self) {
        self.limit.store(0, Ordering::Relaxed);
    }

    /// Abandons every morsel if the query, or the work that this thread does for an outer stream, was cancelled.
    ///
    /// A thread calls this while it waits. It must hold no lock, because the host's heartbeat runs here.
    pub(super) fn check_cancelled(&self) {
        if let Err(error) = self.context.check_cancelled() {
            self.cancellation.get_or_init(|| error);
            self.stop();
        }
    }

    /// The error that [`check_cancelled`](Self::check_cancelled) found, if any. The results are then incomplete.
    pub(super) fn cancellation(&self) -> Result<()> {
        self.cancellation.get().cloned().map_or(Ok(()), Err)
    }

    /// Drops the input on this thread, which stops the streams below. No thread may be taking a morsel.
    pub(super) fn close(&self) {
        let input = lock(&self.input).take();
        drop(input);
    }
}

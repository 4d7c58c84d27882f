//! An order-preserving parallel iterator: several threads work on morsels, and the caller gets the results in order.
//!
//! This is morsel-driven parallelism with a reorder buffer. The buffer has a slot for each morsel that was taken and
//! not yet handed out. Any thread, the caller's too, claims a slot, runs the next morsel, and stores its results. The
//! caller takes slots from the front, and works or waits if the front one is empty. The buffer is bounded, so memory
//! holds a few morsels for each thread, and a slow morsel stalls the others only once the buffer is full.
//!
//! A helper never waits for the caller to read. One that finds the buffer full ends, and the caller starts another
//! later. So a stream that is left unread holds no thread, and streams can nest. When the stream ends, fails or is
//! dropped, it waits for its helpers, so none of its work outlives it.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::{mem, process};

use selex_planner::{Morsel, Morsels};
use selex_types::{Error, Result};

use super::queue::{MorselQueue, POLL_INTERVAL};
use crate::Execution;
use crate::pool::{lock, try_help};

/// How many morsels each thread may be ahead of the caller.
const SLOTS_PER_THREAD: usize = 3;

pub(super) struct Ordered<T> {
    /// This is `None` once the stream has ended.
    shared: Option<Arc<Shared<T>>>,
    /// The morsel whose results the caller is reading.
    current: Option<Progress<T>>,
}

struct Shared<T> {
    queue: MorselQueue<T>,
    buffer: Mutex<Buffer<T>>,
    /// Tells the caller that a slot was filled or given up, or that a helper ended.
    changed: Condvar,
    /// A morsel that gives more results than this is set aside, and goes on when the caller gets there.
    max_results: usize,
    threads: usize,
    /// The process in which helpers were started, or zero before the first.
    helpers_process: AtomicU32,
}

struct Buffer<T> {
    slots: VecDeque<Option<Progress<T>>>,
    /// The number of the morsel in the front slot.
    first_number: usize,
    running_helpers: usize,
}

/// The results that a morsel has given so far.
struct Progress<T> {
    number: usize,
    results: VecDeque<Result<T>>,
    /// What is left of the morsel, if it was set aside.
    rest: Option<Morsel<T>>,
}

impl<T: Send + 'static> Ordered<T> {
    pub(super) fn new(execution: &Execution, morsels: Morsels<T>, max_results: usize) -> Ordered<T> {
        let shared = Shared {
            queue: MorselQueue::new(morsels, execution.context.clone()),
            buffer: Mutex::new(Buffer { slots: VecDeque::new(), first_number: 0, running_helpers: 0 }),
            changed: Condvar::new(),
            max_results,
            threads: execution.threads(),
            helpers_process: AtomicU32::new(0),
        };
        Ordered { shared: Some(Arc::new(shared)), current: None }
    }

    fn next_result(&mut self) -> Result<Option<T>> {
        let Some(shared) = &self.shared else { return Ok(None) };
        loop {
            if let Some(current) = &mut self.current {
                if let Some(result) = current.results.pop_front() {
                    return result.map(Some);
                }
                if let Some(rest) = current.rest.take() {
                    *current = shared.run(current.number, Ok(rest));
                    continue;
                }
            }
            self.current = shared.next_morsel()?;
            if self.current.is_none() {
                return Ok(None);
            }
        }
    }
}

impl<T: Send + 'static> Iterator for Ordered<T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        let result = self.next_result().transpose();
        if !matches!(result, Some(Ok(_))) {
            self.end();
        }
        result
    }
}

impl<T> Drop for Ordered<T> {
    fn drop(&mut self) {
        self.end();
    }
}

impl<T> Ordered<T> {
    /// Stops the helpers, waits for them, and drops the input and the unread results on this thread.
    fn end(&mut self) {
        self.current = None;
        let Some(shared) = self.shared.take() else { return };
        if shared.was_forked() {
            // The helpers do not exist in this process, and may have left their locks held.
            mem::forget(shared);
            return;
        }
        shared.queue.stop();
        let waited = shared.changed.wait_while(lock(&shared.buffer), |buffer| buffer.running_helpers > 0);
        let unread = mem::take(&mut waited.unwrap_or_else(PoisonError::into_inner).slots);
        drop(unread);
        shared.queue.close();
    }
}

impl<T> Shared<T> {
    fn was_forked(&self) -> bool {
        let started_in = self.helpers_process.load(Ordering::Relaxed);
        started_in != 0 && started_in != process::id()
    }
}

impl<T: Send + 'static> Shared<T> {
    /// The results of the next morsel in order. The caller works, or else waits, until they are there.
    fn next_morsel(self: &Arc<Self>) -> Result<Option<Progress<T>>> {
        if self.was_forked() {
            return Err(Error::not_implemented("reading a stream that was started before this process was forked"));
        }
        loop {
            self.queue.cancellation()?;
            let mut buffer = lock(&self.buffer);
            if let Some(front) = buffer.slots.pop_front_if(|slot| slot.is_some()) {
                buffer.first_number += 1;
                self.start_helpers(buffer);
                return Ok(front);
            }
            if self.has_room(&buffer) {
                self.work(buffer);
            } else if buffer.slots.is_empty() {
                return self.queue.cancellation().map(|()| None);
            } else {
                drop(self.changed.wait_timeout(buffer, POLL_INTERVAL));
                self.queue.check_cancelled();
            }
        }
    }

    fn has_room(&self, buffer: &Buffer<T>) -> bool {
        self.queue.has_more() && buffer.slots.len() < SLOTS_PER_THREAD * self.threads
    }

    fn start_helpers(self: &Arc<Self>, mut buffer: MutexGuard<'_, Buffer<T>>) {
        while buffer.running_helpers + 1 < self.threads && self.has_room(&buffer) {
            let shared = self.clone();
            if !try_help(self.threads, Box::new(move || shared.help())) {
                return;
            }
            buffer.running_helpers += 1;
            self.helpers_process.store(process::id(), Ordering::Relaxed);
        }
    }

    fn help(self: &Arc<Self>) {
        let mut buffer = lock(&self.buffer);
        while self.has_room(&buffer) {
            self.work(buffer);
            buffer = lock(&self.buffer);
        }
        buffer.running_helpers -= 1;
        self.changed.notify_one();
    }

    /// Claims a slot, runs the next morsel, and stores its results.
    ///
    /// Threads may get their morsels in another order than they claimed slots, so a morsel's number says its slot.
    fn work(self: &Arc<Self>, mut buffer: MutexGuard<'_, Buffer<T>>) {
        buffer.slots.push_back(None);
        drop(buffer);
        match self.queue.take(self.threads > 1) {
            Some((number, morsel)) => {
                self.start_helpers(lock(&self.buffer));
                let progress = self.run(number, morsel);
                let mut buffer = lock(&self.buffer);
                let slot = number - buffer.first_number;
                buffer.slots[slot] = Some(progress);
            }
            // There are more slots than morsels, so the last slot is empty.
            None => drop(lock(&self.buffer).slots.pop_back()),
        }
        self.changed.notify_one();
    }

    /// Runs `morsel` until it ends, fails or has given `max_results` results.
    fn run(&self, number: usize, morsel: Result<Morsel<T>>) -> Progress<T> {
        let mut progress = Progress { number, results: VecDeque::new(), rest: None };
        let outcome = self.queue.run(number, || {
            let mut morsel = morsel?;
            for result in morsel.by_ref().take(self.max_results) {
                progress.results.push_back(Ok(result?));
            }
            if progress.results.len() == self.max_results {
                progress.rest = Some(morsel);
            }
            Ok(())
        });
        if let Err(error) = outcome {
            progress.results.push_back(Err(error));
        }
        progress
    }
}

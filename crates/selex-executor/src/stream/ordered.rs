//! An order-preserving parallel iterator: several threads work on morsels, and the caller gets the results in order.
//!
//! This is morsel-driven parallelism with a reorder buffer. The buffer has a slot for each morsel that was taken and
//! not yet handed out. Any thread, the caller's too, runs a morsel and stores its results one by one. The caller takes
//! results from the front slot, and works or waits if that is empty. The buffer is bounded in slots, results and bytes.
//! A thread that finds it full pauses its morsel, and any thread resumes that later. The bound in bytes starts small
//! and grows as the caller reads, like TCP's slow start, so a LIMIT computes little that it does not need.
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
use crate::operators::memory::{QueryBudget, ReadAhead};
use crate::pool::{lock, try_help};

/// How many morsels each thread may be ahead of the caller.
const SLOTS_PER_THREAD: usize = 3;
/// The bytes that a stream may always be ahead, even when the session's other streams have used up their share.
const LEAST_WINDOW: usize = 1 << 20;
const FIRST_WINDOW: usize = 4 << 20;
const MAX_WINDOW_PER_THREAD: usize = 128 << 20;
/// Each byte that the caller reads widens the window by this many.
const WINDOW_GROWTH: usize = 16;

/// A result, and about how many bytes it holds.
pub(super) struct Measured<T> {
    pub(super) value: T,
    pub(super) bytes: usize,
}

pub(super) struct Ordered<T> {
    /// This is `None` once the stream has ended.
    shared: Option<Arc<Shared<T>>>,
}

struct Shared<T> {
    queue: MorselQueue<Measured<T>>,
    buffer: Mutex<Buffer<T>>,
    /// Tells the caller that a slot has changed, or that a helper has ended.
    changed: Condvar,
    memory: QueryBudget,
    /// The most results in one slot.
    max_results: usize,
    threads: usize,
    /// The process in which helpers were started, or zero before the first.
    helpers_process: AtomicU32,
}

struct Buffer<T> {
    slots: VecDeque<Slot<T>>,
    /// The number of the morsel in the front slot.
    first_number: usize,
    /// The bytes of the results in all slots.
    bytes: usize,
    /// No work starts for a later result while `bytes` has reached this.
    window: usize,
    running_helpers: usize,
    is_caller_waiting: bool,
}

struct Slot<T> {
    results: VecDeque<(T, ReadAhead)>,
    state: State<T>,
}

enum State<T> {
    Running,
    Paused(Morsel<Measured<T>>),
    Ended(Result<()>),
}

#[derive(Clone, Copy, PartialEq)]
enum Worker {
    Caller,
    Helper,
}

type Locked<'a, T> = MutexGuard<'a, Buffer<T>>;

impl<T: Send + 'static> Ordered<T> {
    pub(super) fn new(execution: &Execution, morsels: Morsels<Measured<T>>, max_results: usize) -> Ordered<T> {
        let buffer = Buffer {
            slots: VecDeque::new(),
            first_number: 0,
            bytes: 0,
            window: FIRST_WINDOW,
            running_helpers: 0,
            is_caller_waiting: false,
        };
        let shared = Shared {
            queue: MorselQueue::new(morsels, execution.context.clone()),
            buffer: Mutex::new(buffer),
            changed: Condvar::new(),
            memory: execution.memory.clone(),
            max_results,
            threads: execution.threads(),
            helpers_process: AtomicU32::new(0),
        };
        Ordered { shared: Some(Arc::new(shared)) }
    }
}

impl<T: Send + 'static> Iterator for Ordered<T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        let result = self.shared.as_ref()?.next_result().transpose();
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
    /// The next result in order. The caller works, or else waits, until it is there.
    fn next_result(self: &Arc<Self>) -> Result<Option<T>> {
        if self.was_forked() {
            return Err(Error::not_implemented("reading a stream that was started before this process was forked"));
        }
        loop {
            self.queue.cancellation()?;
            let mut buffer = lock(&self.buffer);
            if let Some((value, counted)) = buffer.slots.front_mut().and_then(|front| front.results.pop_front()) {
                buffer.bytes -= counted.bytes();
                buffer.window =
                    (MAX_WINDOW_PER_THREAD * self.threads).min(buffer.window + WINDOW_GROWTH * counted.bytes());
                drop(counted);
                self.start_helpers(buffer);
                return Ok(Some(value));
            }
            if let Some(front) = buffer.slots.pop_front_if(|front| matches!(front.state, State::Ended(_))) {
                buffer.first_number += 1;
                if let State::Ended(outcome) = front.state {
                    outcome?;
                }
            } else if buffer.slots.front().is_some_and(|front| matches!(front.state, State::Paused(_))) {
                self.resume(buffer, 0, Worker::Caller);
            } else if self.has_work(&buffer) {
                self.work(buffer, Worker::Caller);
            } else if buffer.slots.is_empty() {
                return self.queue.cancellation().map(|()| None);
            } else {
                buffer.is_caller_waiting = true;
                drop(self.changed.wait_timeout(buffer, POLL_INTERVAL));
                self.queue.check_cancelled();
            }
        }
    }

    fn has_room(&self, buffer: &Buffer<T>) -> bool {
        buffer.bytes < LEAST_WINDOW || (buffer.bytes < buffer.window && self.memory.may_read_ahead())
    }

    /// Whether the morsel in the slot at `position` is still wanted, and its slot can take another result.
    fn may_go_on(&self, buffer: &Buffer<T>, position: usize) -> bool {
        buffer.slots[position].results.len() < self.max_results && self.queue.is_wanted(buffer.first_number + position)
    }

    /// The first paused morsel that may go on. The front one is left to the caller, so one morsel starts no thread.
    fn resumable(&self, buffer: &Buffer<T>) -> Option<usize> {
        let is_paused = |position: usize| matches!(buffer.slots[position].state, State::Paused(_));
        (1..buffer.slots.len()).find(|&position| is_paused(position) && self.may_go_on(buffer, position))
    }

    fn has_work(&self, buffer: &Buffer<T>) -> bool {
        let may_take = self.queue.has_more() && buffer.slots.len() < SLOTS_PER_THREAD * self.threads;
        (may_take || self.resumable(buffer).is_some()) && self.has_room(buffer)
    }

    fn start_helpers(self: &Arc<Self>, mut buffer: Locked<'_, T>) {
        while buffer.running_helpers + 1 < self.threads && self.has_work(&buffer) {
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
        while self.has_work(&buffer) {
            self.work(buffer, Worker::Helper);
            buffer = lock(&self.buffer);
        }
        buffer.running_helpers -= 1;
        self.changed.notify_one();
    }

    /// Resumes a morsel, or else claims a slot and starts the next one.
    ///
    /// Threads may get their morsels in another order than they claimed slots, so a morsel's number says its slot.
    fn work(self: &Arc<Self>, mut buffer: Locked<'_, T>, worker: Worker) {
        if let Some(position) = self.resumable(&buffer) {
            return self.resume(buffer, position, worker);
        }
        buffer.slots.push_back(Slot { results: VecDeque::new(), state: State::Running });
        drop(buffer);
        let Some((number, morsel)) = self.queue.take(self.threads > 1) else {
            // There are more slots than morsels, so the last slot is unused.
            let mut buffer = lock(&self.buffer);
            buffer.slots.pop_back();
            return self.wake_caller(&mut buffer);
        };
        self.start_helpers(lock(&self.buffer));
        self.run(number, morsel, worker);
    }

    fn resume(&self, mut buffer: Locked<'_, T>, position: usize, worker: Worker) {
        let number = buffer.first_number + position;
        let State::Paused(morsel) = mem::replace(&mut buffer.slots[position].state, State::Running) else {
            unreachable!("only a paused morsel is resumed");
        };
        drop(buffer);
        self.run(number, Ok(morsel), worker);
    }

    /// Runs `morsel` until it ends, fails or has to pause.
    fn run(&self, number: usize, morsel: Result<Morsel<Measured<T>>>, worker: Worker) {
        let rest = self.queue.run(number, || {
            let mut morsel = morsel?;
            while let Some(result) = morsel.next() {
                if !self.store(number, result?, worker) {
                    return Ok(Some(morsel));
                }
            }
            Ok(None)
        });
        let mut buffer = lock(&self.buffer);
        let position = number - buffer.first_number;
        buffer.slots[position].state = match rest {
            Ok(Some(morsel)) => State::Paused(morsel),
            Ok(None) => State::Ended(Ok(())),
            Err(error) => State::Ended(Err(error)),
        };
        self.wake_caller(&mut buffer);
    }

    /// Adds a result to the slot of the morsel `number`, and says whether `worker` should compute the next one.
    fn store(&self, number: usize, result: Measured<T>, worker: Worker) -> bool {
        let mut buffer = lock(&self.buffer);
        let position = number - buffer.first_number;
        buffer.bytes += result.bytes;
        buffer.slots[position].results.push_back((result.value, self.memory.read_ahead(result.bytes)));
        self.wake_caller(&mut buffer);
        let front = &buffer.slots[0];
        let is_front_ready = !front.results.is_empty() || !matches!(front.state, State::Running);
        if worker == Worker::Caller && is_front_ready {
            return false;
        }
        self.may_go_on(&buffer, position) && self.has_room(&buffer)
    }

    fn wake_caller(&self, buffer: &mut Buffer<T>) {
        if mem::take(&mut buffer.is_caller_waiting) {
            self.changed.notify_one();
        }
    }
}

//! Works on several morsels at once and hands out their results in order.
//!
//! No helper ever waits for the caller: one that is too far ahead just ends, and the caller starts another later.
//! So a stream that is left unread holds no thread, and streams inside streams cannot deadlock.

use std::collections::VecDeque;
use std::iter::{Fuse, Peekable};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use selex_planner::{Morsel, Morsels};
use selex_types::{Result, guarded};

use crate::pool::pool;

/// The morsels that each thread may be ahead of the caller.
const AHEAD: usize = 3;

pub(super) struct Ordered<T> {
    shared: Arc<Shared<T>>,
    current: Done<T>,
    has_failed: bool,
}

struct Shared<T> {
    morsels: Mutex<Peekable<Fuse<Morsels<T>>>>,
    state: Mutex<State<T>>,
    progress: Condvar,
    /// A morsel that gives more results than this is set aside, and goes on when the caller gets there.
    most: usize,
    threads: usize,
}

struct State<T> {
    /// A slot for each morsel that was taken and not yet handed out.
    slots: VecDeque<Option<Done<T>>>,
    handed_out: usize,
    helpers: usize,
    is_exhausted: bool,
}

struct Done<T> {
    results: VecDeque<Result<T>>,
    rest: Option<Morsel<T>>,
}

impl<T> Default for Done<T> {
    fn default() -> Self {
        Done { results: VecDeque::new(), rest: None }
    }
}

impl<T: Send + 'static> Ordered<T> {
    pub(super) fn new(morsels: Morsels<T>, threads: usize, most: usize) -> Ordered<T> {
        let state = Mutex::new(State { slots: VecDeque::new(), handed_out: 0, helpers: 0, is_exhausted: false });
        let shared =
            Shared { morsels: Mutex::new(morsels.fuse().peekable()), state, progress: Condvar::new(), most, threads };
        Ordered { shared: Arc::new(shared), current: Done::default(), has_failed: false }
    }

    fn next_morsel(&mut self) -> Option<Done<T>> {
        loop {
            let mut state = lock(&self.shared.state);
            if let Some(done) = state.slots.pop_front_if(|slot| slot.is_some()) {
                state.handed_out += 1;
                self.shared.start_helpers(state);
                return done;
            } else if self.shared.has_room(&state) {
                drop(state);
                self.shared.work();
            } else if state.slots.is_empty() {
                return None;
            } else {
                drop(self.shared.progress.wait(state));
            }
        }
    }
}

impl<T: Send + 'static> Iterator for Ordered<T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        while !self.has_failed {
            if let Some(result) = self.current.results.pop_front() {
                self.has_failed = result.is_err();
                return Some(result);
            }
            self.current = match self.current.rest.take() {
                Some(rest) => self.shared.run(Ok(rest)),
                None => self.next_morsel()?,
            };
        }
        None
    }
}

impl<T> Drop for Ordered<T> {
    fn drop(&mut self) {
        lock(&self.shared.state).is_exhausted = true;
    }
}

impl<T: Send + 'static> Shared<T> {
    fn has_room(&self, state: &State<T>) -> bool {
        !state.is_exhausted && state.slots.len() < AHEAD * self.threads
    }

    fn start_helpers(self: &Arc<Self>, mut state: MutexGuard<'_, State<T>>) {
        if state.helpers + 1 < self.threads
            && self.has_room(&state)
            && let Some(pool) = pool(self.threads)
        {
            let wanted = self.threads - 1 - std::mem::replace(&mut state.helpers, self.threads - 1);
            drop(state);
            for _ in 0..wanted {
                let shared = self.clone();
                pool.spawn(move || shared.help());
            }
        }
    }

    fn help(self: &Arc<Self>) {
        loop {
            let mut state = lock(&self.state);
            if !self.has_room(&state) {
                state.helpers -= 1;
                return;
            }
            drop(state);
            self.work();
        }
    }

    /// Takes the next morsel, runs it, and puts the results in its slot.
    fn work(self: &Arc<Self>) {
        let mut morsels = lock(&self.morsels);
        let is_first = lock(&self.state).is_at_start();
        let taken = guarded(|| {
            Ok(morsels.next().map(|morsel| (morsel, is_first && self.threads > 1 && morsels.peek().is_none())))
        });
        let mut state = lock(&self.state);
        let Some((morsel, is_only)) = taken.unwrap_or_else(|panic| Some((Err(panic), true))) else {
            state.is_exhausted = true;
            return;
        };
        let number = state.handed_out + state.slots.len();
        state.slots.push_back(None);
        state.is_exhausted |= is_only || morsel.is_err();
        drop(morsels);
        self.start_helpers(state);

        let done = self.run(morsel);
        let mut state = lock(&self.state);
        state.is_exhausted |= done.results.back().is_some_and(Result::is_err);
        let slot = number - state.handed_out;
        state.slots[slot] = Some(done);
        self.progress.notify_one();
    }

    fn run(&self, morsel: Result<Morsel<T>>) -> Done<T> {
        let mut results = VecDeque::new();
        let rest = guarded(|| {
            let mut morsel = morsel?;
            for result in morsel.by_ref().take(self.most) {
                results.push_back(Ok(result?));
            }
            Ok((results.len() == self.most).then_some(morsel))
        });
        let rest = rest.unwrap_or_else(|error| {
            results.push_back(Err(error));
            None
        });
        Done { results, rest }
    }
}

impl<T> State<T> {
    fn is_at_start(&self) -> bool {
        self.handed_out == 0 && self.slots.is_empty()
    }
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

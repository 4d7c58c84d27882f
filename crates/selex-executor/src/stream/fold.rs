//! A parallel fold: drains a stream into one state for each thread, for operators that need all their input.
//!
//! The threads take morsels in order until there are none or one fails. They are scoped threads, and not the pool's
//! helpers, because they borrow from the caller. Starting one costs some tens of microseconds for each fold.

use std::sync::Mutex;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;

use selex_planner::Morsel;
use selex_types::{Error, Result};

use super::Stream;
use super::queue::{MorselQueue, POLL_INTERVAL};
use crate::Batch;
use crate::pool::{STACK_SIZE, lock};

/// How the work on one morsel ended.
struct Outcome {
    number: usize,
    /// The rows of input that it was done with.
    consumed: u64,
    error: Option<Error>,
}

impl Stream {
    /// Adds every batch that has rows to the state of the thread that computed it, and returns the states.
    ///
    /// `add` is also given the number of the batch's morsel. A thread sees those numbers ascend.
    pub fn fold<S: Send>(
        self,
        start: impl Fn() -> S + Sync,
        add: impl Fn(&mut S, usize, &Batch) -> Result<()> + Sync,
    ) -> Result<Vec<S>> {
        let threads = self.execution.threads();
        let context = self.execution.context.clone();
        let queue = MorselQueue::new(self.into_morsels(), context);
        let outcomes = Mutex::new(Vec::new());

        let drain = |mut next: Option<(usize, Result<Morsel<Batch>>)>| {
            let mut state = start();
            while let Some((number, morsel)) = next {
                let mut consumed = 0;
                let result = queue.run(number, || {
                    for batch in morsel? {
                        let batch = batch?;
                        if batch.rows > 0 {
                            add(&mut state, number, &batch).map_err(|error| batch.locate(error))?;
                        }
                        consumed += batch.origin.consumed as u64;
                    }
                    Ok(())
                });
                lock(&outcomes).push(Outcome { number, consumed, error: result.err() });
                next = queue.take(false);
            }
            state
        };

        let first = queue.take(threads > 1);
        let helpers = if queue.has_more() { threads - 1 } else { 0 };
        let states = thread::scope(|scope| {
            let (sender, finished) = channel();
            for _ in 0..helpers {
                let sender = sender.clone();
                let drain = &drain;
                let queue = &queue;
                let help = move || _ = sender.send(drain(queue.take(false)));
                // If the system refuses a thread, the others do its share.
                _ = thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, help);
            }
            drop(sender);
            let mut states = vec![drain(first)];
            loop {
                match finished.recv_timeout(POLL_INTERVAL) {
                    Ok(state) => states.push(state),
                    Err(RecvTimeoutError::Timeout) => queue.check_cancelled(),
                    Err(RecvTimeoutError::Disconnected) => return states,
                }
            }
        });

        queue.cancellation()?;
        first_error(&mut lock(&outcomes))?;
        Ok(states)
    }
}

/// The error of the lowest morsel that failed, with its row counted from the start of the input.
fn first_error(outcomes: &mut [Outcome]) -> Result<()> {
    outcomes.sort_unstable_by_key(|outcome| outcome.number);
    let mut rows_before = 0;
    for outcome in outcomes {
        rows_before += outcome.consumed;
        if let Some(error) = outcome.error.take() {
            return Err(error.after_rows(rows_before));
        }
    }
    Ok(())
}

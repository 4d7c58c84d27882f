//! Drains a stream into one state for each thread, for operators that need all their input.

use std::sync::Mutex;
use std::thread;

use selex_types::{Error, Result, guarded};

use super::Stream;
use super::ordered::lock;
use crate::Batch;
use crate::pool::STACK_SIZE;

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
        let mut morsels = self.into_morsels().fuse().enumerate().peekable();
        let first = morsels.next();
        let helpers = if morsels.peek().is_some() { threads - 1 } else { 0 };
        let morsels = Mutex::new(first.into_iter().chain(morsels));
        let (states, consumed, failure) =
            (Mutex::new(Vec::new()), Mutex::new(Vec::new()), Mutex::new(None::<(usize, Error)>));

        let work = || {
            let mut state = start();
            let next = || if lock(&failure).is_some() { None } else { lock(&morsels).next() };
            while let Some((number, morsel)) = next() {
                let mut rows = 0;
                let outcome = guarded(|| {
                    morsel?.try_for_each(|batch| {
                        let batch = batch?;
                        if batch.rows > 0 {
                            add(&mut state, number, &batch).map_err(|error| batch.locate(error))?;
                        }
                        rows += batch.origin.consumed as u64;
                        Ok(())
                    })
                });
                lock(&consumed).push((number, rows));
                let mut failure = lock(&failure);
                if let Err(error) = outcome
                    && failure.as_ref().is_none_or(|(lowest, _)| number < *lowest)
                {
                    *failure = Some((number, error));
                }
            }
            lock(&states).push(state);
        };
        // Threads of its own, since those of the pool may all be waiting for the result of this very fold.
        thread::scope(|scope| {
            (0..helpers).for_each(|_| drop(thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work)));
            work();
        });

        if let Some((failed, error)) = lock(&failure).take() {
            let rows_before =
                lock(&consumed).iter().filter(|(number, _)| *number <= failed).map(|(_, rows)| rows).sum();
            return Err(error.after_rows(rows_before));
        }
        Ok(std::mem::take(&mut lock(&states)))
    }
}

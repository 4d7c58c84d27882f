//! The threads of a query, lent to code that does not know the executor.

use std::sync::{Arc, mpsc};

use selex_types::Result;

/// Work that any thread can do.
pub type Task = Box<dyn FnOnce() -> Result<()> + Send>;

type RunAll = dyn Fn(Vec<Task>) -> Result<()> + Send + Sync;

/// Runs work on the threads of a query. The default runs it on the calling thread alone.
#[derive(Clone, Default)]
pub struct Workers {
    run_all: Option<Arc<RunAll>>,
}

impl Workers {
    /// Workers that hand their tasks to `run_all`, which returns when all are done or one has failed.
    pub fn new(run_all: impl Fn(Vec<Task>) -> Result<()> + Send + Sync + 'static) -> Workers {
        Workers { run_all: Some(Arc::new(run_all)) }
    }

    /// Does `work` on each of `items` in parallel, and gives the results in the order of the items.
    pub fn map<I: Send + 'static, T: Send + 'static>(
        &self,
        items: Vec<I>,
        work: impl Fn(I) -> Result<T> + Send + Sync + 'static,
    ) -> Result<Vec<T>> {
        let Some(run_all) = self.run_all.as_ref().filter(|_| items.len() > 1) else {
            return items.into_iter().map(work).collect();
        };
        let work = Arc::new(work);
        let (sender, receiver) = mpsc::channel();
        let mut tasks: Vec<Task> = Vec::new();
        for (position, item) in items.into_iter().enumerate() {
            let work = work.clone();
            let sender = sender.clone();
            tasks.push(Box::new(move || {
                // The receiver is gone only if another task has failed.
                _ = sender.send((position, work(item)?));
                Ok(())
            }));
        }
        run_all(tasks)?;
        let mut results: Vec<(usize, T)> = receiver.try_iter().collect();
        results.sort_unstable_by_key(|&(position, _)| position);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }
}

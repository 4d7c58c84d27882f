//! The threads of a query, lent to code that does not know the executor.

use std::any::Any;
use std::sync::Arc;

use selex_types::{Error, Result};

/// Work that any thread can do.
pub type Task = Box<dyn FnOnce() -> Result<TaskResult> + Send>;
/// What a [`Task`] gives, with its type erased.
pub type TaskResult = Box<dyn Any + Send>;
/// Tasks that are made as they are needed.
pub type Tasks = Box<dyn Iterator<Item = Result<Task>> + Send>;

type Run = dyn Fn(Tasks) -> Box<dyn Iterator<Item = Result<TaskResult>>> + Send + Sync;

/// Runs work on the threads of a query. The default runs it on the calling thread alone.
#[derive(Clone)]
pub struct Workers {
    run: Arc<Run>,
}

impl Default for Workers {
    fn default() -> Workers {
        Workers::new(|tasks| Box::new(tasks.map(|task| task?())))
    }
}

impl Workers {
    /// Workers that hand their tasks to `run`, which gives the results in the order of the tasks.
    pub fn new(run: impl Fn(Tasks) -> Box<dyn Iterator<Item = Result<TaskResult>>> + Send + Sync + 'static) -> Workers {
        Workers { run: Arc::new(run) }
    }

    /// Does `work` on each of `items` in parallel, and gives the results in the order of the items.
    pub fn map<I: Send + 'static, T: Send + 'static>(
        &self,
        items: Vec<I>,
        work: impl Fn(I) -> Result<T> + Send + Sync + 'static,
    ) -> Result<Vec<T>> {
        self.map_in_order(items.into_iter().map(Ok), work).collect()
    }

    /// Like [`map`](Self::map), but takes items only a little ahead of the results that are read.
    pub fn map_in_order<I: Send + 'static, T: Send + 'static>(
        &self,
        items: impl Iterator<Item = Result<I>> + Send + 'static,
        work: impl Fn(I) -> Result<T> + Send + Sync + 'static,
    ) -> impl Iterator<Item = Result<T>> {
        let work = Arc::new(work);
        let tasks = items.map(move |item| {
            let item = item?;
            let work = work.clone();
            Ok(Box::new(move || Ok(Box::new(work(item)?) as TaskResult)) as Task)
        });
        (self.run)(Box::new(tasks)).map(|result| match result?.downcast() {
            Ok(result) => Ok(*result),
            Err(_) => Err(Error::internal("a task gave the result of another")),
        })
    }
}

//! Keeps readers from batch to batch, with their buffers and what they have learned about the data.

use std::sync::{Mutex, PoisonError};

use selex_types::Result;

/// The readers of one call that no thread is using.
pub(crate) struct ReaderPool<T>(Mutex<Vec<Box<T>>>);

impl<T> ReaderPool<T> {
    pub(crate) fn new() -> ReaderPool<T> {
        ReaderPool(Mutex::default())
    }

    /// Lends `work` an idle reader, or one that `make` makes. One that fails half-way is not used again.
    pub(crate) fn with<R>(
        &self,
        make: impl FnOnce() -> Result<T>,
        work: impl FnOnce(&mut T) -> Result<R>,
    ) -> Result<R> {
        let idle = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let reader = idle().pop();
        let mut reader = match reader {
            Some(reader) => reader,
            None => Box::new(make()?),
        };
        let result = work(&mut reader)?;
        idle().push(reader);
        Ok(result)
    }
}

//! Between serde's types and columns.

mod read;
mod trace;
mod write;

use std::fmt;

pub(crate) use read::{read_row, read_value};
use selex_types::condition::INVALID_EXTERNAL_TYPE;
use selex_types::{Error, error};
pub(crate) use trace::trace;
pub(crate) use write::ColumnWriter;

/// An [`Error`] that serde can make.
#[derive(Debug)]
pub(crate) struct RowError(Error);

impl From<Error> for RowError {
    fn from(error: Error) -> RowError {
        RowError(error)
    }
}

impl fmt::Display for RowError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for RowError {}

impl serde::ser::Error for RowError {
    fn custom<T: fmt::Display>(message: T) -> RowError {
        RowError(error!(INVALID_EXTERNAL_TYPE, "A value does not fit its Rust type: {message}."))
    }
}

impl serde::de::Error for RowError {
    fn custom<T: fmt::Display>(message: T) -> RowError {
        serde::ser::Error::custom(message)
    }
}

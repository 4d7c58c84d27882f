//! The serde bridge, between a host's own Rust types and the engine's columns.
//!
//! It has three parts. [`trace`] finds the Spark type of a Rust type. [`ColumnWriter`] is a serde `Serializer` that
//! appends each value straight to the builders of a column, so writing a row makes no tree of values. [`read`] is a
//! `Deserializer` over one [`Value`](selex_types::Value) and its type. Going through serde means that any type with its
//! derives works, and selex needs no macro of its own. The cost is a match on the column's type for each field, and an
//! allocation for each string or nested value that is read.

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

//! CSV, JSON, Parquet and Arrow IPC files, in and out.
//!
//! [`open`] makes a source of rows for a plan, and [`write`] takes a plan's rows. Both work a morsel at a time: one
//! thread cuts the next piece of the input or appends the next piece of the output, and all threads do the rest.

mod compression;
mod error;
pub mod filesystem;
mod format;
mod input;
mod output;
mod parquet;
mod progress;
mod read;

pub use format::Format;
pub use output::{SaveMode, SideFile, WriteRequest, write};
pub use progress::Progress;
pub use read::{ORIGIN, ReadRequest, open};

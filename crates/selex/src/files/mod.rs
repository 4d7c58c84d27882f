//! Frames from files, and files from frames.

mod json_texts;
mod read;
mod rejects;
mod selection;
mod write;

pub use read::{DataFrameReader, IntoPaths};
pub use rejects::Counts;
pub use selection::Selection;
pub use selex_io::Progress;
pub use write::DataFrameWriter;

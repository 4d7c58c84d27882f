//! CSV to columns and back, for `from_csv`, `to_csv` and files.
//!
//! The functions follow Spark to the letter. Files have the same options, with other defaults where Spark's lose data.

mod convert;
mod cut;
mod dialect;
mod infer;
mod marks;
mod print;
mod read;
mod sniff;
mod tokenizer;
mod write;

pub use cut::whole_records;
pub use dialect::{Dialect, Usage};
pub use infer::Inference;
pub use read::{Batch, ReadOptions, Reader};
pub use sniff::{Expected, Line, detect_separator, first_lines};
pub use write::Writer;

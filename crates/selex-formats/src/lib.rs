//! Scans, infers and writes JSON, CSV and XML by Spark's rules. One copy serves both functions and files.

mod bad_cell;
pub mod columns;
pub mod csv;
pub mod json;
pub mod options;
pub mod times;
pub mod variant;
#[cfg(feature = "xml")]
pub mod xml;

pub use bad_cell::BadCell;

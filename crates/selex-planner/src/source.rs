//! Where rows come from, when they are not in memory.

use arrow_array::RecordBatch;
use selex_types::{Result, StructType};

/// A piece of the input that one thread works through. Making it is cheap; iterating does the work.
pub type Morsel<B = RecordBatch> = Box<dyn Iterator<Item = Result<B>> + Send>;

/// The pieces of an input, in order. Threads take turns to pull the next one.
pub type Morsels<B = RecordBatch> = Box<dyn Iterator<Item = Result<Morsel<B>>> + Send>;

/// A table that can be read any number of times, such as a set of files.
pub trait Source: Send + Sync {
    fn schema(&self) -> &StructType;

    /// Reads `wanted`, which is the schema less the columns and nested fields that nothing uses.
    ///
    /// A batch has the columns of `wanted` in that order, in any Arrow layout, and may have more nested fields.
    fn scan(&self, wanted: &StructType, rows_per_batch: usize) -> Result<Morsels>;
}

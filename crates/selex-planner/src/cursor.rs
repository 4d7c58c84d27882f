//! Late materialization: a source that decodes a column only when it is asked, and only for some rows.
//!
//! The executor tests a scan's conditions one at a time, each on the rows that are left, and asks for the other columns
//! last. So the source needs to know nothing of expressions, and the executor nothing of the file.

use arrow_array::ArrayRef;
use selex_types::Result;

/// The morsels of a lazy scan, in the order of their rows.
pub type Cursors = Box<dyn Iterator<Item = Result<Box<dyn Cursor>>> + Send>;

/// A morsel that is at one batch at a time.
///
/// A `column` is a place in [`ScanRequest::columns`](crate::ScanRequest::columns). A `selection` lists rows of the
/// batch in ascending order, and `None` is all of them.
pub trait Cursor: Send {
    /// Goes on to the next batch.
    fn advance(&mut self) -> Result<Advance>;

    /// The selected rows of a column, which may be read any number of times.
    ///
    /// An array, a map or a struct is in any Arrow layout of its type. The others are in the engine's layouts, and a
    /// string or a binary may be a [dictionary](selex_types::layout::dictionary).
    fn read(&mut self, column: usize, selection: Option<&[u32]>) -> Result<ArrayRef>;

    /// The column's dictionary in this batch, if testing its entries costs less than testing `rows` rows of each batch.
    fn dictionary(&mut self, column: usize, rows: usize) -> Result<Option<Dictionary>>;

    /// Like [`read`](Self::read), for a column that has a [`dictionary`](Self::dictionary). The result may be a
    /// dictionary of those entries, whatever the column's type.
    fn read_coded(&mut self, column: usize, selection: Option<&[u32]>) -> Result<ArrayRef>;
}

/// One move of a [`Cursor`].
#[derive(Clone, Copy)]
pub struct Advance {
    /// The rows that were passed over, since statistics show that the query needs none of them.
    pub skipped: usize,
    /// The rows of the new batch, and zero at the end.
    pub rows: usize,
}

/// The values that a column can have in a batch.
pub struct Dictionary {
    /// It is the same array for many batches.
    pub entries: ArrayRef,
    /// Whether a row may be NULL besides.
    pub may_have_nulls: bool,
}

/// Lets a source skip a whole file by the columns that are constant in it.
pub trait PartitionFilter: Send + Sync {
    /// Whether the query may need a row that has these values. There is an array of one row, in the engine's layout,
    /// for each requested column that is constant, and `None` for the others.
    fn may_match(&self, constants: &[Option<ArrayRef>]) -> bool;
}

//! Where rows go, when a plan writes them.

use std::any::Any;
use std::sync::Arc;

use arrow_array::RecordBatch;
use selex_types::{DataType, Error, Field, Result, StructType};

use crate::{Attribute, Operator, Plan, Workers};

/// A place that takes rows, such as a set of files or a table of a database.
///
/// Each thread encodes the batches that it computes into a piece. One thread appends the pieces to the output in the
/// order of their rows, and commits it after the last. If the query fails or is cancelled, the output is dropped with
/// no commit, and should then leave nothing behind.
pub trait Sink: Send + Sync + 'static {
    /// Consecutive rows, encoded as far as one thread can on its own.
    type Piece: Default + Send + 'static;

    /// A write that has begun.
    type Output: Send + 'static;

    /// Whether batches stay in the engine's nameless layouts, and are not exported to the usual Arrow types.
    #[doc(hidden)]
    const TAKES_ENGINE_LAYOUTS: bool = false;

    /// Begins a write of rows that have `schema`, before any is computed. With `None`, none is computed or written.
    fn open(&self, schema: &StructType) -> Result<Option<Self::Output>>;

    /// Adds a batch, which is never empty, to a piece. Many threads call this at once.
    fn encode(&self, piece: &mut Self::Piece, batch: RecordBatch) -> Result<()>;

    /// Is called after the last batch of a piece, on the thread that encoded it.
    fn seal(&self, _piece: &mut Self::Piece) -> Result<()> {
        Ok(())
    }

    /// Adds the next piece to the output. Heavy work can be shared among `workers`.
    fn append(&self, output: &mut Self::Output, piece: Self::Piece, workers: &Workers) -> Result<()>;

    /// Makes the output complete and visible.
    fn commit(&self, output: Self::Output, workers: &Workers) -> Result<()>;
}

/// A piece or an output of an [`AnySink`].
pub type SinkState = Box<dyn Any + Send>;

/// A [`Sink`] with its types erased, so that a plan can hold it.
pub trait AnySink: Send + Sync {
    fn takes_engine_layouts(&self) -> bool;
    fn open(&self, schema: &StructType) -> Result<Option<SinkState>>;
    fn new_piece(&self) -> SinkState;
    fn encode(&self, piece: &mut SinkState, batch: RecordBatch) -> Result<()>;
    fn seal(&self, piece: &mut SinkState) -> Result<()>;
    fn append(&self, output: &mut SinkState, piece: SinkState, workers: &Workers) -> Result<()>;
    fn commit(&self, output: SinkState, workers: &Workers) -> Result<()>;
}

impl<S: Sink> AnySink for S {
    fn takes_engine_layouts(&self) -> bool {
        S::TAKES_ENGINE_LAYOUTS
    }

    fn open(&self, schema: &StructType) -> Result<Option<SinkState>> {
        Ok(Sink::open(self, schema)?.map(|output| Box::new(output) as SinkState))
    }

    fn new_piece(&self) -> SinkState {
        Box::new(S::Piece::default())
    }

    fn encode(&self, piece: &mut SinkState, batch: RecordBatch) -> Result<()> {
        Sink::encode(self, borrowed(piece)?, batch)
    }

    fn seal(&self, piece: &mut SinkState) -> Result<()> {
        Sink::seal(self, borrowed(piece)?)
    }

    fn append(&self, output: &mut SinkState, piece: SinkState, workers: &Workers) -> Result<()> {
        Sink::append(self, borrowed(output)?, owned(piece)?, workers)
    }

    fn commit(&self, output: SinkState, workers: &Workers) -> Result<()> {
        Sink::commit(self, owned(output)?, workers)
    }
}

fn borrowed<T: 'static>(state: &mut SinkState) -> Result<&mut T> {
    state.downcast_mut().ok_or_else(foreign_state)
}

fn owned<T: 'static>(state: SinkState) -> Result<T> {
    state.downcast().map(|state| *state).map_err(|_| foreign_state())
}

fn foreign_state() -> Error {
    Error::internal("a sink was given the state of another")
}

/// Gives all rows of `input` to `sink`. The output is one row, which has their number.
#[derive(Clone)]
pub struct Write {
    pub input: Plan,
    /// The columns of `input` that are written, under the names that the sink is given.
    pub columns: Vec<Attribute>,
    pub sink: Arc<dyn AnySink>,
}

impl Plan {
    /// A plan that writes the rows of this one to `sink`, and gives their number. `schema` names its columns.
    pub fn write(self, schema: &StructType, sink: impl Sink) -> Plan {
        let columns = self.output().iter().zip(schema.iter());
        let columns = columns.map(|(column, field)| Attribute { id: column.id, field: field.clone() }).collect();
        let count = Attribute::fresh(Field::new("num_affected_rows", DataType::Long, false));
        Plan::new(Operator::Write(Write { input: self, columns, sink: Arc::new(sink) }), vec![count])
    }
}

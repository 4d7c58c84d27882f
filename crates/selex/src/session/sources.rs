//! Making frames from a host's own tables and streams, whose rows are read only when a query runs.

use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::SchemaRef;
use selex_analyzer::Relation;
use selex_planner::{Morsel, Morsels, Plan, ScanRequest, Source};
use selex_types::arrow::schema_from_arrow;
use selex_types::condition::{INPUT_SCHEMA_MISMATCH, STREAM_ALREADY_READ};
use selex_types::{DataType, Result, StructType, bail};

use super::Session;
use crate::DataFrame;

/// A source that can be scanned once.
struct ReaderSource {
    schema: StructType,
    /// `None` once a scan has taken it.
    reader: Mutex<Option<Box<dyn RecordBatchReader + Send>>>,
}

impl Session {
    /// A frame of a host's own table. Each query on it scans the table, for only the columns that it uses.
    ///
    /// ```
    /// use std::sync::Arc;
    ///
    /// use selex::arrow::array::{ArrayRef, Int64Array, RecordBatch};
    /// use selex::{DataType, Morsel, Morsels, Result, ScanRequest, Session, Source, StructType};
    ///
    /// /// The numbers below 3,000 with their squares, in pages of 1,000.
    /// struct Squares(StructType);
    ///
    /// fn page(number: i64) -> Result<RecordBatch> {
    ///     let roots = number * 1000..(number + 1) * 1000;
    ///     let n: ArrayRef = Arc::new(Int64Array::from_iter_values(roots.clone()));
    ///     let square: ArrayRef = Arc::new(Int64Array::from_iter_values(roots.map(|n| n * n)));
    ///     Ok(RecordBatch::try_from_iter([("n", n), ("square", square)])?)
    /// }
    ///
    /// impl Source for Squares {
    ///     fn schema(&self) -> &StructType {
    ///         &self.0
    ///     }
    ///
    ///     fn scan(&self, request: &ScanRequest) -> Result<Morsels> {
    ///         let positions = request.positions.clone();
    ///         Ok(Box::new((0..3).map(move |number| {
    ///             let positions = positions.clone();
    ///             // The page is made by the thread that takes this morsel.
    ///             let batches = std::iter::once_with(move || Ok(page(number)?.project(&positions)?));
    ///             Ok(Box::new(batches) as Morsel)
    ///         })))
    ///     }
    /// }
    ///
    /// let schema = StructType::new().add("n", DataType::Long, false).add("square", DataType::Long, false);
    /// let squares = Session::new().from_source(Squares(schema))?;
    /// assert_eq!(squares.count()?, 3000);
    /// assert_eq!(squares.filter("n = 2048")?.select(["square"])?.rows::<(i64,)>()?, [(4_194_304,)]);
    /// # Ok::<(), selex::Error>(())
    /// ```
    pub fn from_source(&self, source: impl Source + 'static) -> Result<DataFrame> {
        DataType::Struct(source.schema().clone()).check()?;
        Ok(self.frame(Relation::new(Plan::scan(Arc::new(source)))))
    }

    /// A frame that streams the batches of `reader`. It reads none until a query runs, and holds only a few at a time.
    ///
    /// A reader cannot start again, so the frame can run once. A second query on it fails with `STREAM_ALREADY_READ`,
    /// as does one query that uses it twice, such as a join with itself. To run a frame many times, collect the
    /// batches and call [`from_batches`](Self::from_batches).
    pub fn from_reader(&self, reader: impl RecordBatchReader + Send + 'static) -> Result<DataFrame> {
        let schema = schema_from_arrow(&reader.schema())?;
        self.from_source(ReaderSource { schema, reader: Mutex::new(Some(Box::new(reader))) })
    }
}

impl Source for ReaderSource {
    fn schema(&self) -> &StructType {
        &self.schema
    }

    fn scan(&self, request: &ScanRequest) -> Result<Morsels> {
        let Some(reader) = self.reader.lock().unwrap_or_else(PoisonError::into_inner).take() else {
            bail!(
                STREAM_ALREADY_READ,
                "A frame from `from_reader` can be read once, and this one is read again. To use it many times, \
                 collect the reader's batches and call `from_batches`."
            );
        };
        let schema = reader.schema();
        let request = request.clone();
        Ok(Box::new(reader.map(move |batch| {
            let batch = batch?;
            check_batch_schema(&batch, &schema)?;
            Ok(slices(batch.project(&request.positions)?, request.batch_size))
        })))
    }
}

fn slices(batch: RecordBatch, size: usize) -> Morsel {
    let starts = (0..batch.num_rows()).step_by(size);
    Box::new(starts.map(move |start| Ok(batch.slice(start, size.min(batch.num_rows() - start)))))
}

/// Checks that a host's batch has the columns that the host has declared.
pub(super) fn check_batch_schema(batch: &RecordBatch, schema: &SchemaRef) -> Result<()> {
    let own_schema = batch.schema_ref();
    if !SchemaRef::ptr_eq(own_schema, schema) && !schema.fields().contains(own_schema.fields()) {
        bail!(INPUT_SCHEMA_MISMATCH, "A batch has the columns {own_schema}, and the frame has {schema}.");
    }
    Ok(())
}

//! Arrow data in and out by the PyCapsule interface. No buffer is copied, and no Python package is needed.

use std::ffi::CStr;
use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::cast::AsArray;
use arrow_array::ffi::FFI_ArrowSchema;
use arrow_array::ffi_stream::{ArrayStreamReader, FFI_ArrowArrayStream};
use arrow_array::{ArrayReader, ArrayRef, RecordBatch, RecordBatchIterator, RecordBatchOptions, RecordBatchReader};
use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use selex::arrow::SchemaRef;
use selex::arrow::schema::{ArrowError, DataType, Schema};
use selex_types::arrow::clean_strings;
use selex_types::condition::INVALID_ARROW_DATA;
use selex_types::{bail, guarded};

use crate::errors::Result;

const SCHEMA: &CStr = c"arrow_schema";
const STREAM: &CStr = c"arrow_array_stream";

/// The schema of anything with `__arrow_c_schema__`.
pub(crate) fn import_schema(source: &Bound<'_, PyAny>) -> Result<SchemaRef> {
    let capsule = source.call_method0(intern!(source.py(), "__arrow_c_schema__"))?;
    let pointer = capsule.cast::<PyCapsule>().map_err(PyErr::from)?.pointer_checked(Some(SCHEMA))?;
    // SAFETY: a capsule of this name holds an `ArrowSchema`, which lives as long as the capsule.
    Ok(Arc::new(Schema::try_from(unsafe { pointer.cast::<FFI_ArrowSchema>().as_ref() })?))
}

/// All batches of anything with `__arrow_c_stream__`, with their strings checked.
pub(crate) fn import_batches(source: &Bound<'_, PyAny>) -> Result<(SchemaRef, Vec<RecordBatch>)> {
    let (schema, batches) = import_unchecked(source)?;
    let clean = |batch: &RecordBatch| {
        let columns = batch.columns().iter().zip(schema.fields()).map(|(column, of)| clean_strings(column, of.name()));
        Ok(new_batch(&schema, columns.collect::<selex::Result<_>>()?, batch.num_rows())?)
    };
    let batches = source.py().detach(|| guarded(|| batches.iter().map(clean).collect()))?;
    Ok((schema, batches))
}

/// Like [`import_batches`], for a projection, which checks only the strings that it reads.
pub(crate) fn import_unchecked(source: &Bound<'_, PyAny>) -> Result<(SchemaRef, Vec<RecordBatch>)> {
    let capsule = source.call_method0(intern!(source.py(), "__arrow_c_stream__"))?;
    let pointer = capsule.cast::<PyCapsule>().map_err(PyErr::from)?.pointer_checked(Some(STREAM))?;
    // SAFETY: a capsule of this name holds an `ArrowArrayStream`. It is moved out, and left marked as released.
    let stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.cast().as_ptr()) };
    // The producer may have threads of its own that need the GIL.
    Ok(source.py().detach(|| guarded(|| read_rows(ArrayStreamReader::try_new(stream)?)))?)
}

/// Arrow's own reader of batches would take a NULL row for whatever lies under it.
fn read_rows(reader: ArrayStreamReader) -> selex::Result<(SchemaRef, Vec<RecordBatch>)> {
    let row = reader.field();
    let DataType::Struct(fields) = row.data_type() else {
        bail!(INVALID_ARROW_DATA, "This is a stream of {}, not of rows. Give a table.", row.data_type());
    };
    let schema = Arc::new(Schema::new(fields.clone()).with_metadata(row.metadata().clone()));
    let batch = |rows: Result<ArrayRef, ArrowError>| match rows? {
        rows if rows.null_count() > 0 => {
            bail!(INVALID_ARROW_DATA, "A whole row is NULL. Give a table of its fields.")
        }
        rows => Ok(new_batch(&schema, rows.as_struct().columns().to_vec(), rows.len())?),
    };
    let batches = reader.map(batch).collect::<selex::Result<_>>()?;
    Ok((schema, batches))
}

fn new_batch(schema: &SchemaRef, columns: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch, ArrowError> {
    RecordBatch::try_new_with_options(schema.clone(), columns, &RecordBatchOptions::new().with_row_count(Some(rows)))
}

/// Batches that one consumer can take.
#[pyclass(frozen, module = "selex._native")]
pub(crate) struct Stream(Mutex<Option<FFI_ArrowArrayStream>>);

impl Stream {
    pub(crate) fn of(schema: SchemaRef, batches: Vec<RecordBatch>) -> Stream {
        let schema = batches.first().map_or(schema, RecordBatch::schema);
        Stream::reading(RecordBatchIterator::new(batches.into_iter().map(Ok), schema))
    }

    /// Batches that are computed as they are read. The consumer may hold the GIL, which a UDF needs on other threads.
    pub(crate) fn lazy(mut batches: selex::BatchStream) -> Stream {
        let schema = batches.schema();
        let next = move || without_gil(|| batches.next());
        Stream::reading(RecordBatchIterator::new(std::iter::from_fn(next), schema))
    }

    fn reading(reader: impl RecordBatchReader + Send + 'static) -> Stream {
        Stream(Mutex::new(Some(FFI_ArrowArrayStream::new(Box::new(reader)))))
    }
}

#[pymethods]
impl Stream {
    /// The protocol lets a producer ignore the schema that is asked for.
    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        drop(requested_schema);
        let stream = self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
        PyCapsule::new_with_value(
            py,
            stream.ok_or_else(|| PyValueError::new_err("The stream was read already."))?,
            STREAM,
        )
    }
}

/// Runs `work` without the GIL, for a foreign caller. That one may have released it behind pyo3's back, as PyArrow
/// does inside a UDF, so pyo3's own record of it cannot be trusted.
fn without_gil<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    // SAFETY: the first call takes the GIL whether or not this thread has it, and the last undoes just that.
    unsafe {
        let before = pyo3::ffi::PyGILState_Ensure();
        let result = Python::assume_attached().detach(work);
        pyo3::ffi::PyGILState_Release(before);
        result
    }
}

//! The rows of a running frame, for a loop in Python that keeps few of them at a time.

use std::iter::{self, Peekable};
use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use selex::{Session, Value};

use crate::errors::Result;
use crate::running::{run, without_gil};
use crate::values::ToPython;

/// Releasing the GIL for each row would cost more than converting it.
const ROWS_AT_ONCE: usize = 256;

type Rows = Box<dyn Iterator<Item = selex::Result<Vec<Value>>> + Send>;

#[pyclass(frozen, module = "selex._native")]
pub(crate) struct RowStream {
    session: Session,
    to_python: ToPython,
    rows: Mutex<Peekable<Rows>>,
}

impl RowStream {
    pub(crate) fn new(session: Session, to_python: ToPython, rows: Rows) -> RowStream {
        RowStream { session, to_python, rows: Mutex::new(rows.peekable()) }
    }
}

#[pymethods]
impl RowStream {
    /// The next few rows, or none at the end. An error waits until the rows before it have been given.
    fn next_rows<'py>(&self, py: Python<'py>) -> Result<Vec<Bound<'py, PyAny>>> {
        let rows: Vec<Vec<Value>> = run(py, &self.session, || {
            let mut rows = self.rows.lock().unwrap_or_else(PoisonError::into_inner);
            let Some(first) = rows.next() else { return Ok(Vec::new()) };
            let others = iter::from_fn(|| rows.next_if(|row| row.is_ok()));
            iter::once(first).chain(others).take(ROWS_AT_ONCE).collect()
        })?;
        Ok(rows.into_iter().map(|values| self.to_python.convert(py, Value::Struct(values))).collect::<PyResult<_>>()?)
    }
}

/// A query that is dropped waits for its threads, which may need the GIL to finish a UDF.
impl Drop for RowStream {
    fn drop(&mut self) {
        let rows = self.rows.get_mut().unwrap_or_else(PoisonError::into_inner);
        let none: Rows = Box::new(iter::empty());
        without_gil(|| *rows = none.peekable());
    }
}

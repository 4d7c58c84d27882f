//! Python functions that the engine calls. The GIL is taken once for each batch of rows.

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use selex::arrow::{ArrayRef, RecordBatch};
use selex::{DynamicCall, Error, Field};

use crate::arrow::{Stream, import_batches};
use crate::column::{Column, columns};
use crate::errors::{Raised, Result};
use crate::running::{call_back, check_raised};
use crate::values::{Reader, Rules, from_python};

type BoxError = Box<dyn std::error::Error + Send + Sync>;

#[pyclass(frozen, from_py_object, module = "selex._native")]
#[derive(Clone)]
pub(crate) struct Udf(pub(crate) selex::Udf);

#[pymethods]
impl Udf {
    /// With `on_batches`, `function` takes and returns a stream of one batch. Otherwise it takes the values of a row.
    #[new]
    fn new(function: Py<PyAny>, returns: &str, name: &str, is_deterministic: bool, on_batches: bool) -> Udf {
        let udf = match on_batches {
            true => selex::Udf::arrow(returns, move |batch| call_back(|py| on_batch(function.bind(py), batch))),
            false => selex::Udf::dynamic(returns, move |call| call_back(|py| on_rows(function.bind(py), call))),
        };
        Udf(if is_deterministic { udf } else { udf.nondeterministic() }.named(name))
    }

    fn call(&self, args: Vec<Column>) -> Column {
        Column(self.0.call(columns(args)))
    }
}

fn on_rows(function: &Bound<'_, PyAny>, call: DynamicCall<'_, '_>) -> selex::Result<ArrayRef> {
    let py = function.py();
    let result = Field::new("the result", call.result_type().clone(), true);
    let reader = Reader::of_rows(py, &call.arguments()).map_err(Error::internal)?;
    call.each_row(|values| {
        let compute =
            || from_python(&function.call1(PyTuple::new(py, reader.fields(py, values)?)?)?, &result, Rules::PySpark);
        compute().map_err(|raised| boxed(py, raised))
    })
}

fn on_batch(function: &Bound<'_, PyAny>, batch: &RecordBatch) -> Result<ArrayRef, BoxError> {
    let compute = || import_batches(&function.call1((Stream::of(batch.schema(), vec![batch.clone()]),))?);
    match &compute().map_err(|raised| boxed(function.py(), raised))?.1[..] {
        [only] if only.num_columns() == 1 => Ok(only.column(0).clone()),
        _ => Err("it must return one array".into()),
    }
}

fn boxed(py: Python<'_>, raised: Raised) -> BoxError {
    match raised {
        Raised::Engine(error) => error.into(),
        Raised::Python(error) => {
            check_raised(py, &error);
            error.into()
        }
    }
}

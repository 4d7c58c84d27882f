//! The engine's errors as the exceptions of `selex.errors`.

use std::error::Error as _;

use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use selex::arrow::schema::ArrowError;

pub(crate) type Result<T, E = Raised> = std::result::Result<T, E>;

/// An error of the engine or of Python.
pub(crate) enum Raised {
    Engine(selex::Error),
    Python(PyErr),
}

impl Raised {
    /// Says which row an error of the engine is about.
    pub(crate) fn at_row(self, row: usize) -> Raised {
        match self {
            Raised::Engine(error) => Raised::Engine(error.at_row(row as u64)),
            python => python,
        }
    }
}

impl From<selex::Error> for Raised {
    fn from(error: selex::Error) -> Raised {
        Raised::Engine(error)
    }
}

impl From<ArrowError> for Raised {
    fn from(error: ArrowError) -> Raised {
        Raised::Engine(error.into())
    }
}

impl From<PyErr> for Raised {
    fn from(error: PyErr) -> Raised {
        Raised::Python(error)
    }
}

impl From<Raised> for PyErr {
    fn from(raised: Raised) -> PyErr {
        match raised {
            Raised::Engine(error) => Python::attach(|py| exception(py, &error).unwrap_or_else(|failure| failure)),
            Raised::Python(error) => error,
        }
    }
}

fn exception(py: Python<'_>, error: &selex::Error) -> PyResult<PyErr> {
    let mut causes = std::iter::successors(error.source(), |&cause| cause.source());
    let cause = causes.find_map(|cause| cause.downcast_ref::<PyErr>()).map(|cause| cause.clone_ref(py));
    // Ctrl-C or `sys.exit` inside a UDF is not a failure of the query.
    if let Some(stop) = cause.as_ref().filter(|cause| !cause.is_instance_of::<PyException>(py)) {
        return Ok(stop.clone_ref(py));
    }
    let (condition, sqlstate, text) = (error.condition(), error.sqlstate(), error.to_string());
    let parts = (condition, sqlstate, error.message(), text, error.row(), error.column(), error.value());
    let exception = PyErr::from_value(py.import("selex.errors")?.call_method1("_from_engine", parts)?);
    exception.set_cause(py, cause);
    Ok(exception)
}

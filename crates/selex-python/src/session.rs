//! Sessions.

use pyo3::prelude::*;
use selex::{DataType, Parameters, Schema};

use crate::arrow::import_batches;
use crate::column::Column;
use crate::errors::Result;
use crate::frame::Frame;
use crate::running::{check_signals, run};
use crate::udf::Udf;
use crate::values::{Reader, Rules, fields_from_python, literal};

#[pyclass(frozen, module = "selex._native")]
pub(crate) struct Session(pub(crate) selex::Session);

#[pymethods]
impl Session {
    #[new]
    fn new() -> Session {
        let session = selex::Session::new();
        session.set_heartbeat(check_signals);
        Session(session)
    }

    fn set_conf(&self, key: &str, value: &str) -> Result<()> {
        Ok(self.0.set_conf(key, value)?)
    }

    fn conf(&self, key: &str) -> Option<String> {
        self.0.conf(key)
    }

    fn confs(&self) -> Vec<(String, String)> {
        self.0.confs()
    }

    fn unset_conf(&self, key: &str) -> Result<()> {
        Ok(self.0.unset_conf(key)?)
    }

    fn register_udf(&self, name: &str, udf: Udf) -> Result<()> {
        Ok(self.0.register_udf(name, udf.0)?)
    }

    fn view_names(&self) -> Vec<String> {
        self.0.view_names()
    }

    fn drop_temp_view(&self, name: &str) -> bool {
        self.0.drop_temp_view(name)
    }

    fn cancel(&self) {
        self.0.cancel();
    }

    fn deny_file_access(&self) {
        self.0.deny_file_access();
    }

    fn sql(&self, py: Python<'_>, text: &str, named: Vec<(String, Column)>, positional: Vec<Column>) -> Result<Frame> {
        let parameters = named.into_iter().fold(Parameters::new(), |all, (name, value)| all.named(&name, value.0));
        let parameters = positional.into_iter().fold(parameters, |all, value| all.positional(value.0));
        run(py, &self.0, || self.0.sql_with(text, &parameters)).map(Frame)
    }

    fn table(&self, name: &str) -> Result<Frame> {
        Ok(Frame(self.0.table(name)?))
    }

    fn range(&self, start: i64, end: i64, step: i64) -> Result<Frame> {
        Ok(Frame(self.0.range(start, end, step)?))
    }

    fn read(
        &self,
        py: Python<'_>,
        format: &str,
        options: Options,
        schema: Option<&str>,
        paths: Vec<String>,
    ) -> Result<Frame> {
        run(py, &self.0, || reader(&self.0, options, schema).format(format).load(paths)).map(Frame)
    }

    fn of_rows(&self, rows: Vec<Bound<'_, PyAny>>, schema: &str) -> Result<Frame> {
        let schema = Schema::parse(schema)?;
        let convert = |(number, row)| {
            fields_from_python(row, &schema.spark, Rules::PySpark).map_err(|error| error.at_row(number))
        };
        let rows = rows.iter().enumerate().map(convert).collect::<Result<Vec<_>>>()?;
        Ok(Frame(self.0.from_values(rows, schema)?))
    }

    /// As in PySpark, a timestamp with no zone is a time in the session's zone if `localizes`.
    fn of_arrow(&self, source: &Bound<'_, PyAny>, localizes: bool) -> Result<Frame> {
        let (schema, batches) = import_batches(source)?;
        let frame = Frame(self.0.from_batches(schema, batches)?);
        if localizes { frame.cast_leaves(&DataType::TimestampNtz, &DataType::Timestamp) } else { Ok(frame) }
    }
}

pub(crate) type Options = Vec<(String, String)>;

pub(crate) fn reader(session: &selex::Session, options: Options, schema: Option<&str>) -> selex::DataFrameReader {
    schema.into_iter().fold(session.read().options(options), |reader, schema| reader.schema(schema))
}

/// The value of `expr`, in which `:value` stands for `value`.
#[pyfunction]
pub(crate) fn evaluate<'py>(expr: &str, value: &Bound<'py, PyAny>, zone: &str) -> Result<Bound<'py, PyAny>> {
    let builder = selex::Projection::builder(selex::StructType::new()).conf("spark.sql.session.timeZone", zone);
    let projection = builder.param("value", literal(value)?).compile([expr])?;
    let reader = Reader::of_rows(value.py(), projection.spark_schema())?;
    Ok(reader.fields(value.py(), projection.evaluate_values(&[])?)?.remove(0))
}

//! The embedded form.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use selex::arrow::RecordBatch;
use selex::{IntoSchema, Predicate, Schema};

use crate::arrow::{Stream, import_batches, import_schema};
use crate::column::Column;
use crate::errors::Result;
use crate::udf::Udf;
use crate::values::{Reader, Strings, fields_from_python};

#[pyclass(frozen, module = "selex._native")]
pub(crate) struct Projection {
    projection: selex::Projection,
    reader: Reader,
}

#[pymethods]
impl Projection {
    #[new]
    fn new(
        schema: &Bound<'_, PyAny>,
        exprs: Vec<String>,
        conf: Vec<(String, String)>,
        udfs: Vec<(String, Udf)>,
        params: Vec<(String, Column)>,
        errors: Option<&str>,
        output_schema: Option<&Bound<'_, PyAny>>,
    ) -> Result<Projection> {
        let builder = selex::Projection::builder(to_schema(schema)?);
        let builder = conf.iter().fold(builder, |builder, (key, value)| builder.conf(key, value));
        let builder = udfs.into_iter().fold(builder, |builder, (name, udf)| builder.udf(&name, udf.0));
        let builder = params.into_iter().fold(builder, |builder, (name, value)| builder.param(&name, value.0));
        let builder = errors.into_iter().fold(builder, |builder, name| builder.errors(name));
        let target = output_schema.map(to_schema).transpose()?;
        let projection =
            target.into_iter().fold(builder, |builder, target| builder.output_schema(target)).compile(exprs)?;
        Ok(Projection { reader: Reader::of_rows(schema.py(), projection.spark_schema())?, projection })
    }

    fn schema(&self) -> String {
        self.projection.spark_schema().to_json().to_string()
    }

    /// No rows, under the schema of the results.
    fn empty(&self) -> Stream {
        Stream::of(self.projection.schema(), Vec::new())
    }

    fn columns_read(&self) -> Vec<&str> {
        self.projection.columns_read().names().collect()
    }

    fn is_deterministic(&self) -> bool {
        self.projection.is_deterministic()
    }

    /// One row takes less time than giving up the GIL does.
    fn row<'py>(&self, row: &Bound<'py, PyAny>) -> Result<Bound<'py, PyDict>> {
        let values = fields_from_python(row, self.projection.columns_read(), Strings::Only)?;
        Ok(self.reader.dict(row.py(), self.projection.evaluate_values(&values)?)?)
    }

    fn evaluate(&self, source: &Bound<'_, PyAny>) -> Result<Stream> {
        let (_, results) = each_batch(source, |batch| self.projection.evaluate(batch))?;
        Ok(Stream::of(self.projection.schema(), results))
    }

    /// Fails unless this is one condition.
    fn check_predicate(&self) -> Result<()> {
        Ok(Predicate::try_from(self.projection.clone()).map(drop)?)
    }

    /// The rows for which this condition holds, or the others.
    fn filter(&self, source: &Bound<'_, PyAny>, holds: bool) -> Result<Stream> {
        let predicate = Predicate::try_from(self.projection.clone())?;
        let keep = if holds { Predicate::filter } else { Predicate::violations };
        let (schema, results) = each_batch(source, |batch| keep(&predicate, batch))?;
        Ok(Stream::of(schema, results))
    }
}

fn to_schema(schema: &Bound<'_, PyAny>) -> Result<Schema> {
    match schema.cast::<PyString>() {
        Ok(text) => Ok(text.to_str()?.into_schema()?),
        Err(_) => Ok(import_schema(schema)?.into_schema()?),
    }
}

/// The schema of `source`, and `compute` of each of its batches. Rows are counted from the start of the first.
fn each_batch(
    source: &Bound<'_, PyAny>,
    compute: impl Fn(&RecordBatch) -> selex::Result<RecordBatch> + Sync,
) -> Result<(selex::arrow::SchemaRef, Vec<RecordBatch>)> {
    let (py, (schema, batches)) = (source.py(), import_batches(source)?);
    let (mut results, mut rows_before) = (Vec::new(), 0);
    for batch in &batches {
        results.push(py.detach(|| compute(batch)).map_err(|error| error.after_rows(rows_before))?);
        rows_before += batch.num_rows() as u64;
        py.check_signals()?;
    }
    Ok((schema, results))
}

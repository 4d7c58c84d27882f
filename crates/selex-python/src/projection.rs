//! The embedded form.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use selex::arrow::{RecordBatch, SchemaRef};
use selex::{IntoSchema, Predicate, Schema};

use crate::arrow::{Stream, import_schema, import_unchecked};
use crate::column::Column;
use crate::errors::Result;
use crate::udf::Udf;
use crate::values::{Reader, Rules, fields_from_python};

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
        let builder = selex::Projection::builder(GivenSchema::of(schema)?).checking_strings();
        let builder = conf.iter().fold(builder, |builder, (key, value)| builder.conf(key, value));
        let builder = udfs.into_iter().fold(builder, |builder, (name, udf)| builder.udf(&name, udf.0));
        let builder = params.into_iter().fold(builder, |builder, (name, value)| builder.param(&name, value.0));
        let builder = errors.into_iter().fold(builder, |builder, name| builder.errors(name));
        let target = output_schema.map(GivenSchema::of).transpose()?;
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
        self.projection.spark_schema().check_distinct_names()?;
        let values = fields_from_python(row, self.projection.columns_read(), Rules::Projection)?;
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

enum GivenSchema {
    Text(String),
    Arrow(SchemaRef),
}

impl GivenSchema {
    fn of(schema: &Bound<'_, PyAny>) -> Result<GivenSchema> {
        match schema.cast::<PyString>() {
            Ok(text) => Ok(GivenSchema::Text(text.to_str()?.to_owned())),
            Err(_) => import_schema(schema).map(GivenSchema::Arrow),
        }
    }
}

impl IntoSchema for GivenSchema {
    fn into_schema(self) -> selex::Result<Schema> {
        match self {
            GivenSchema::Text(text) => text.into_schema(),
            GivenSchema::Arrow(schema) => schema.into_schema(),
        }
    }

    fn text(&self) -> Option<&str> {
        if let GivenSchema::Text(text) = self { Some(text) } else { None }
    }
}

/// The schema of `source`, and `compute` of each of its batches. Rows are counted from the start of the first.
fn each_batch(
    source: &Bound<'_, PyAny>,
    compute: impl Fn(&RecordBatch) -> selex::Result<RecordBatch> + Sync,
) -> Result<(SchemaRef, Vec<RecordBatch>)> {
    let (py, (schema, batches)) = (source.py(), import_unchecked(source)?);
    let (mut results, mut rows_before) = (Vec::new(), 0);
    for batch in &batches {
        results.push(py.detach(|| compute(batch)).map_err(|error| error.after_rows(rows_before))?);
        rows_before += batch.num_rows() as u64;
        py.check_signals()?;
    }
    Ok((schema, results))
}

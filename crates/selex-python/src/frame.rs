//! Frames. A step is analyzed with the GIL held, and anything that reads rows runs without it.

use pyo3::prelude::*;
use selex::{DataFrame, DataType, Field, Flatten, JsonExpansion, Schema, Value};
use selex_types::condition::INVALID_JSON_ROOT_FIELD;

use crate::arrow::Stream;
use crate::column::{Column, columns};
use crate::errors::Result;
use crate::queries::Queries;
use crate::running::run;
use crate::session::{Options, reader};
use crate::values::Reader;

#[pyclass(frozen, module = "selex._native")]
pub(crate) struct Frame(pub(crate) DataFrame);

impl Frame {
    pub(crate) fn of(step: selex::Result<DataFrame>) -> Result<Frame> {
        Ok(Frame(step?))
    }

    /// This frame with each value of the type `from`, at any depth, cast to `to`.
    pub(crate) fn cast_leaves(&self, from: &DataType, to: &DataType) -> Result<Frame> {
        let (frame, fields) = (&self.0, self.0.schema());
        let is_changed = |field: &Field| field.data_type.contains(&|part| part == from);
        if !fields.iter().any(is_changed) {
            return Ok(Frame(frame.clone()));
        }
        let changed = |leaf: &DataType| if leaf == from { to } else { leaf }.clone();
        let cast = |(at, field): (usize, &Field)| match is_changed(field) {
            true => frame.col_at(at).cast(field.data_type.map_leaves(&changed)).alias(&field.name),
            false => frame.col_at(at),
        };
        Frame::of(frame.select(fields.iter().enumerate().map(cast)))
    }

    pub(crate) fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&DataFrame) -> selex::Result<T> + Send,
    ) -> Result<T> {
        run(py, self.0.session(), || work(&self.0))
    }
}

#[pymethods]
impl Frame {
    fn schema(&self) -> String {
        self.0.schema().to_json().to_string()
    }

    fn columns(&self) -> Vec<&str> {
        self.0.columns()
    }

    fn col(&self, name: &str) -> Result<Column> {
        Ok(Column(self.0.col(name)?))
    }

    fn col_at(&self, position: usize) -> Column {
        Column(self.0.col_at(position))
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.0)
    }

    fn explain(&self, extended: bool) -> Result<String> {
        Ok(self.0.explain_string(extended)?)
    }

    #[getter]
    fn queries(&self) -> Queries {
        Queries(self.0.clone())
    }

    fn select(&self, items: Vec<Column>) -> Result<Frame> {
        Frame::of(self.0.select(columns(items)))
    }

    fn select_expr(&self, exprs: Vec<String>, errors: Option<&str>) -> Result<Frame> {
        Frame::of(
            errors.map_or_else(|| self.0.select_expr(&exprs), |name| self.0.select_expr_with_errors(&exprs, name)),
        )
    }

    fn with_columns(&self, items: Vec<(String, Column)>) -> Result<Frame> {
        Frame::of(self.0.with_columns(items.into_iter().map(|(name, column)| (name, column.0))))
    }

    fn with_column_renamed(&self, name: &str, new_name: &str) -> Result<Frame> {
        Frame::of(self.0.with_column_renamed(name, new_name))
    }

    fn with_metadata(&self, name: &str, metadata: &str) -> Result<Frame> {
        let metadata = serde_json::from_str(metadata)
            .map_err(|cause| selex::Error::new(INVALID_JSON_ROOT_FIELD, cause.to_string()))?;
        Frame::of(self.0.with_metadata(name, metadata))
    }

    fn drop(&self, names: Vec<String>, items: Vec<Column>) -> Result<Frame> {
        Frame::of(self.0.drop_columns(columns(items))?.drop(names))
    }

    fn to_df(&self, names: Vec<String>) -> Result<Frame> {
        Frame::of(self.0.to_df(names))
    }

    fn to(&self, schema: &str) -> Result<Frame> {
        Frame::of(self.0.to(schema))
    }

    fn conformed(&self, schema: &str) -> Result<Frame> {
        Frame::of(self.0.assume_schema(Schema::parse(schema)?))
    }

    /// This frame with each timestamp as the time on the wall clock in the session's zone.
    fn in_local_time(&self) -> Result<Frame> {
        self.cast_leaves(&DataType::Timestamp, &DataType::TimestampNtz)
    }

    fn alias(&self, name: &str) -> Frame {
        Frame(self.0.alias(name))
    }

    fn filter(&self, condition: Column) -> Result<Frame> {
        Frame::of(self.0.filter(condition.0))
    }

    fn limit(&self, rows: usize) -> Frame {
        Frame(self.0.limit(rows))
    }

    fn offset(&self, rows: usize) -> Frame {
        Frame(self.0.offset(rows))
    }

    fn create_view(&self, name: &str, replace: bool) -> Result<()> {
        Ok(if replace { self.0.create_or_replace_temp_view(name) } else { self.0.create_temp_view(name) }?)
    }

    fn flatten(&self, separator: String, depth: Option<usize>, explode: Vec<String>) -> Result<Frame> {
        Frame::of(self.0.flatten_with(&Flatten { separator, depth, explode }))
    }

    fn nest(&self, separator: &str) -> Result<Frame> {
        Frame::of(self.0.nest(separator))
    }

    fn with_nested(&self, path: &str, value: Column) -> Result<Frame> {
        Frame::of(self.0.with_nested(path, value.0))
    }

    fn cast_columns(&self, casts: Vec<(String, String)>) -> Result<Frame> {
        Frame::of(self.0.cast_columns(casts))
    }

    fn expand_json(
        &self,
        py: Python<'_>,
        names: Vec<String>,
        prefix: bool,
        errors: Option<String>,
        schemas: Vec<(String, String)>,
    ) -> Result<Frame> {
        let schemas = schemas.into_iter().map(|(name, text)| Ok((name, self.0.session().parse_type(text)?)));
        let how = JsonExpansion { prefix, errors, schemas: schemas.collect::<Result<_>>()? };
        self.run(py, |frame| frame.from_json_with(names, &how)).map(Frame)
    }

    fn infer_json_schema(&self, py: Python<'_>, name: &str) -> Result<String> {
        Ok(self.run(py, |frame| frame.infer_json_schema(name))?.to_json().to_string())
    }

    /// The rows that this frame's one column of JSON text stands for.
    fn parse_json(&self, py: Python<'_>, options: Options, schema: Option<&str>) -> Result<Frame> {
        self.run(py, |frame| reader(frame.session(), options, schema).json_texts(frame)).map(Frame)
    }

    fn count(&self, py: Python<'_>) -> Result<usize> {
        self.run(py, DataFrame::count)
    }

    fn show(&self, py: Python<'_>, rows: usize, truncate: usize, vertical: bool) -> Result<String> {
        self.run(py, |frame| frame.show_string(rows, truncate, vertical))
    }

    fn texts(&self, py: Python<'_>) -> Result<Vec<Vec<Option<String>>>> {
        self.run(py, DataFrame::texts)
    }

    fn collect<'py>(&self, py: Python<'py>) -> Result<Vec<Bound<'py, PyAny>>> {
        let reader = Reader::of_rows(py, &self.0.schema())?;
        let row = |values| py.check_signals().and_then(|()| reader.read(py, Value::Struct(values)));
        let rows = self.run(py, DataFrame::values)?;
        Ok(without_collector(py, || rows.into_iter().map(row).collect())?)
    }

    /// All batches, computed now.
    fn batches(&self, py: Python<'_>) -> Result<Stream> {
        self.run(py, DataFrame::collect_with_schema).map(|(schema, batches)| Stream::of(schema, batches))
    }

    /// The batches, computed as they are read.
    fn stream(&self, py: Python<'_>) -> Result<Stream> {
        self.run(py, DataFrame::stream).map(Stream::lazy)
    }

    fn write(
        &self,
        py: Python<'_>,
        format: &str,
        options: Options,
        mode: &str,
        partitions: Vec<String>,
        path: &str,
    ) -> Result<()> {
        self.run(py, |frame| {
            frame.write().format(format).options(options).mode(mode).partition_by(partitions).prefer_folder().save(path)
        })
    }
}

/// Runs `work`, which makes many objects and no garbage, without the cycle collector passing over them again and again.
fn without_collector<T>(py: Python<'_>, work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    let collector = py.import("gc")?;
    let was_enabled = collector.call_method0("isenabled")?.is_truthy()?;
    collector.call_method0("disable")?;
    let outcome = work();
    if was_enabled {
        collector.call_method0("enable")?;
    }
    outcome
}

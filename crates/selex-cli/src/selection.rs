//! The steps of `selex select`: from a file to flat, typed columns.

use selex::{DataFrame, DataFrameReader, Flatten, IntoType, JsonExpansion, Result};

/// What to do with the rows of some files. The steps run in the order of the fields.
#[derive(Default)]
pub(crate) struct Selection {
    /// The columns to expand. One may be a field that an earlier one gave.
    pub(crate) from_json: Vec<JsonColumn>,
    /// Whether the fields of a JSON column are called `column_field`.
    pub(crate) json_prefix: bool,
    /// Whether to flatten all structs.
    pub(crate) flatten: bool,
    /// The paths of arrays to turn into rows.
    pub(crate) explode: Vec<String>,
    /// A condition in SQL.
    pub(crate) filter: Option<String>,
    /// The expressions of the result. With none, all columns stay.
    pub(crate) exprs: Vec<String>,
}

/// A column of JSON text.
pub(crate) struct JsonColumn {
    pub(crate) name: String,
    /// Its type in DDL or JSON, unless that is to be inferred.
    pub(crate) schema: Option<String>,
}

impl Selection {
    /// The result for the files at `path`. The first row that fails is an error.
    pub(crate) fn frame(&self, reader: DataFrameReader, path: &str) -> Result<DataFrame> {
        let mut frame = self.read(reader, path)?;
        for column in &self.from_json {
            frame = self.expand(&frame, column, None)?;
        }
        frame = self.reshape(frame)?;
        if let Some(condition) = &self.filter {
            frame = frame.filter(condition.as_str())?;
        }
        if self.exprs.is_empty() { Ok(frame) } else { frame.select_expr(&self.exprs) }
    }

    pub(crate) fn read(&self, mut reader: DataFrameReader, path: &str) -> Result<DataFrame> {
        // Inferring the type of a JSON column takes a pass of its own.
        if self.from_json.iter().any(|column| column.schema.is_none()) {
            reader = reader.rereadable();
        }
        reader.load(path)
    }

    /// `frame` with the fields of `column` in its place. With `errors`, a column of that name lists what failed.
    pub(crate) fn expand(&self, frame: &DataFrame, column: &JsonColumn, errors: Option<&str>) -> Result<DataFrame> {
        let mut expansion = JsonExpansion::default();
        expansion.prefix = self.json_prefix;
        expansion.errors = errors.map(str::to_owned);
        if let Some(schema) = &column.schema {
            expansion.schemas.push((column.name.clone(), schema.into_type()?));
        }
        frame.from_json_with([&column.name], &expansion)
    }

    pub(crate) fn reshape(&self, frame: DataFrame) -> Result<DataFrame> {
        if !self.flatten && self.explode.is_empty() {
            return Ok(frame);
        }
        let mut flatten = Flatten::default();
        flatten.explode.clone_from(&self.explode);
        if !self.flatten {
            flatten.depth = Some(0);
        }
        frame.flatten_with(&flatten)
    }
}

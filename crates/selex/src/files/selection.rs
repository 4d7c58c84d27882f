//! The steps of `selex select`: from a file to flat, typed columns.

use selex_types::Result;

use super::{DataFrameReader, IntoPaths};
use crate::{DataFrame, Flatten, IntoType, JsonExpansion};

/// What to do with the rows of some files. The steps run in the order of the fields.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Columns of JSON text to [expand](DataFrame::from_json), each with its type in DDL or JSON unless that is to be
    /// inferred. One may name a field that an earlier one gave.
    pub from_json: Vec<(String, Option<String>)>,
    /// Whether the fields of a JSON column are called `column_field`.
    pub json_prefix: bool,
    /// Whether to [flatten](DataFrame::flatten) all structs.
    pub flatten: bool,
    /// The paths of arrays to turn into rows.
    pub explode: Vec<String>,
    /// A condition in SQL.
    pub filter: Option<String>,
    /// The expressions of the result. With none, all columns stay.
    pub exprs: Vec<String>,
}

impl Selection {
    /// The result for the files at `paths`. The first row that fails is an error.
    pub fn frame(&self, reader: DataFrameReader, paths: impl IntoPaths) -> Result<DataFrame> {
        let mut frame = self.read(reader, paths)?;
        for column in &self.from_json {
            frame = self.expand(&frame, column, None)?;
        }
        frame = self.reshape(frame)?;
        if let Some(condition) = &self.filter {
            frame = frame.filter(condition.as_str())?;
        }
        if self.exprs.is_empty() { Ok(frame) } else { frame.select_expr(&self.exprs) }
    }

    pub(super) fn read(&self, reader: DataFrameReader, paths: impl IntoPaths) -> Result<DataFrame> {
        let is_reread = self.from_json.iter().any(|(_, schema)| schema.is_none());
        reader.with(|request| request.is_reread = is_reread).load(paths)
    }

    pub(super) fn expand(
        &self,
        frame: &DataFrame,
        (column, schema): &(String, Option<String>),
        errors: Option<&str>,
    ) -> Result<DataFrame> {
        let schemas = schema.iter().map(|schema| Ok((column.clone(), schema.into_type()?))).collect::<Result<_>>()?;
        frame.from_json_with(
            [column],
            &JsonExpansion { prefix: self.json_prefix, errors: errors.map(str::to_owned), schemas },
        )
    }

    pub(super) fn reshape(&self, frame: DataFrame) -> Result<DataFrame> {
        if !self.flatten && self.explode.is_empty() {
            return Ok(frame);
        }
        let depth = (!self.flatten).then_some(0);
        frame.flatten_with(&Flatten { depth, explode: self.explode.clone(), ..Flatten::default() })
    }
}

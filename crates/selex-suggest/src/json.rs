//! Columns of JSON objects or arrays.

use arrow_array::{Array, StringArray};
use selex_formats::columns::Builder;
use selex_formats::json::{Inference, ReadOptions, Reader};
use selex_types::{DataType, Result};

use crate::examples::Examples;
use crate::proposal::{Check, Proposal, Reading, TextColumn};
use crate::sql;

/// The documents of a column, and their schema.
pub(crate) struct Documents {
    count: u64,
    inference: Inference,
}

impl Documents {
    pub(crate) fn new(options: &ReadOptions) -> Documents {
        Documents { count: 0, inference: Inference::new(options) }
    }

    pub(crate) fn add(&mut self, value: &str) {
        if self.inference.add_value(value, 0..value.len()).is_ok() {
            self.count += 1;
        }
    }

    pub(crate) fn merge(&mut self, other: Documents) {
        self.count += other.count;
        self.inference.merge(&other.inference);
    }

    pub(crate) fn count(&self) -> u64 {
        self.count
    }

    pub(crate) fn propose(&self, column: &TextColumn) -> Option<Proposal> {
        let data_type = match self.inference.value_type() {
            Ok(data_type) => data_type,
            Err(error) => return Some(Proposal { doubts: vec![error.message().to_owned()], ..Proposal::default() }),
        };
        let schema = match &data_type {
            DataType::Struct(fields) if !fields.is_empty() => fields.to_ddl(),
            DataType::Array(_) | DataType::Map(_) => data_type.to_string(),
            _ => return None,
        };
        let expr = sql::call("from_json", column.input, &[&schema]);
        let reading = Reading { check: Check::Json(data_type), ..Reading::new("JSON", expr.clone(), expr, self.count) };
        Some(Proposal { readings: vec![reading], ..Proposal::default() })
    }
}

/// Adds to `failed` each document of which `results` lack something.
///
/// Spark's `from_json` drops what does not fit without a sign, so its results are compared with those of a strict reader.
pub(crate) fn add_losses(
    documents: &StringArray,
    results: &dyn Array,
    data_type: &DataType,
    options: &ReadOptions,
    failed: &mut Examples,
) -> Result<()> {
    let mut options = options.clone();
    options.needs_every_key = true;
    let mut reader = Reader::new(&data_type.as_nullable(), &options)?;
    let mut is_malformed = vec![false; documents.len()];
    for (row, document) in documents.iter().enumerate() {
        match document {
            Some(document) => is_malformed[row] = reader.push(document, 0..document.len()).is_err(),
            None => reader.push_null(),
        }
    }
    let expected = reader.finish()?;
    let are_all_equal = *expected == *results;
    for (row, document) in documents.iter().enumerate() {
        let Some(document) = document else { continue };
        if is_malformed[row] || (!are_all_equal && *expected.slice(row, 1) != *results.slice(row, 1)) {
            failed.add(document);
        }
    }
    Ok(())
}

//! The column that says where each row comes from, and what is wrong with its record.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use selex_formats::columns::{Builder, Bytes};
use selex_types::condition::MALFORMED_RECORD_IN_PARSING;
use selex_types::{DataType, Result, StructType, Value, layout};

use super::malformed::Cause;
use crate::input::Input;

/// Builds the origins of one batch.
pub(super) struct Origins {
    lines: Vec<i64>,
    texts: Bytes,
    columns: Bytes,
    conditions: Bytes,
    messages: Bytes,
}

/// A struct of `file`, `line` (the number of the row, in Parquet and Arrow files) and the record's `text`. For a
/// malformed record it also has a `condition`, a `message` and, if one is to blame, a `column`.
pub(super) fn origin_type() -> StructType {
    StructType::new()
        .add("file", DataType::STRING, true)
        .add("line", DataType::Long, true)
        .add("text", DataType::STRING, true)
        .add("column", DataType::STRING, true)
        .add("condition", DataType::STRING, true)
        .add("message", DataType::STRING, true)
}

impl Origins {
    pub(super) fn new() -> Self {
        Self {
            lines: Vec::new(),
            texts: Bytes::strings(),
            columns: Bytes::strings(),
            conditions: Bytes::strings(),
            messages: Bytes::strings(),
        }
    }

    pub(super) fn push(&mut self, line: u64, text: Option<&str>, cause: Option<Cause>) {
        let row = self.lines.len();
        let set = |values: &mut Bytes, value: &str| {
            values.pad_to(row);
            values.push(value.as_bytes());
        };
        self.lines.push(line as i64);
        if let Some(text) = text {
            set(&mut self.texts, text);
        }
        if let Some(cause) = cause {
            set(&mut self.conditions, MALFORMED_RECORD_IN_PARSING.name());
            set(&mut self.messages, &cause.message);
            if let Some(column) = &cause.column {
                set(&mut self.columns, column);
            }
        }
    }

    /// `rows` with the origins as their last column.
    pub(super) fn append_to(self, rows: &ArrayRef, input: &Input) -> Result<ArrayRef> {
        let file = Value::from(input.name.as_str()).to_array(&DataType::STRING)?;
        let mut fields = vec![layout::repeat(&file, rows.len())?, layout::primitive(self.lines, None)];
        for mut values in [self.texts, self.columns, self.conditions, self.messages] {
            values.pad_to(rows.len());
            fields.push(values.finish()?);
        }
        let mut columns = rows.as_struct().columns().to_vec();
        columns.push(layout::structure(fields, None, rows.len()));
        Ok(layout::structure(columns, None, rows.len()))
    }
}

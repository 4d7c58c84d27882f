//! The column that says where each row comes from, and what is wrong with its record.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::OffsetBuffer;
use selex_formats::BadCell;
use selex_formats::columns::{Builder, Bytes};
use selex_types::condition::MALFORMED_RECORD_IN_PARSING;
use selex_types::{DataType, Field, Metadata, Result, StructType, Value, layout};

use super::malformed::Cause;
use crate::input::Input;

/// Builds the origins of one batch.
pub(super) struct Origins {
    lines: Vec<i64>,
    texts: Bytes,
    columns: Bytes,
    conditions: Bytes,
    messages: Bytes,
    /// How many of `errors` each row has.
    error_counts: Vec<usize>,
    errors: Vec<Value>,
}

/// A struct of `file`, `line` (the number of the row, in Parquet and Arrow files) and the record's `text`. For a
/// malformed record it also has a `condition`, a `message` and, if one is to blame, a `column`, and `errors` lists each
/// bad cell. The metadata `has_text` says whether the format has text at all.
pub(super) fn origin_field(name: &str, has_text: bool) -> Field {
    let fields = StructType::new()
        .add("file", DataType::STRING, true)
        .add("line", DataType::Long, true)
        .add("text", DataType::STRING, true)
        .add("column", DataType::STRING, true)
        .add("condition", DataType::STRING, true)
        .add("message", DataType::STRING, true)
        .add("errors", errors_type(), true);
    let metadata = Metadata::from_iter([("has_text".to_owned(), has_text.into())]);
    Field { metadata: Some(Arc::new(metadata)), ..Field::new(name, DataType::Struct(fields), true) }
}

fn errors_type() -> DataType {
    let fields = ["column", "value", "condition", "message"].map(|name| Field::new(name, DataType::STRING, true));
    DataType::array(DataType::structure(fields), true)
}

impl Origins {
    pub(super) fn new() -> Self {
        Self {
            lines: Vec::new(),
            texts: Bytes::strings(),
            columns: Bytes::strings(),
            conditions: Bytes::strings(),
            messages: Bytes::strings(),
            error_counts: Vec::new(),
            errors: Vec::new(),
        }
    }

    pub(super) fn push(&mut self, line: u64, text: Option<&str>) {
        if let Some(text) = text {
            set(&mut self.texts, self.lines.len(), text);
        }
        self.lines.push(line as i64);
        self.error_counts.push(0);
    }

    /// With no `cells`, the record is malformed as a whole, and its one error has its text for a value.
    pub(super) fn push_malformed(&mut self, line: u64, text: &str, cause: Cause, cells: Vec<BadCell>) {
        let row = self.lines.len();
        let condition = MALFORMED_RECORD_IN_PARSING.name();
        self.push(line, Some(text));
        set(&mut self.conditions, row, condition);
        set(&mut self.messages, row, &cause.message);
        if let Some(column) = &cause.column {
            set(&mut self.columns, row, column);
        }
        let error = |column: Value, value: &str, message: &str| {
            Value::Struct([column, value.into(), condition.into(), message.into()].into())
        };
        if cells.is_empty() {
            self.errors.push(error(Value::Null, text, &cause.message));
        }
        self.errors.extend(cells.iter().map(|cell| error(cell.column.as_str().into(), &cell.value, &cell.message)));
        self.error_counts[row] = cells.len().max(1);
    }

    /// `rows` with the origins as their last column.
    pub(super) fn append_to(self, rows: &ArrayRef, input: &Input) -> Result<ArrayRef> {
        let file = Value::from(input.name.as_str()).to_array(&DataType::STRING)?;
        let mut fields = vec![layout::repeat(&file, rows.len())?, layout::primitive(self.lines, None)];
        for mut values in [self.texts, self.columns, self.conditions, self.messages] {
            values.pad_to(rows.len());
            fields.push(values.finish()?);
        }
        let errors = Value::Array(self.errors).to_array(&errors_type())?.as_list::<i32>().values().clone();
        fields.push(layout::list(OffsetBuffer::from_lengths(self.error_counts), errors, None));
        let mut columns = rows.as_struct().columns().to_vec();
        columns.push(layout::structure(fields, None, rows.len()));
        Ok(layout::structure(columns, None, rows.len()))
    }
}

fn set(values: &mut Bytes, row: usize, value: &str) {
    values.pad_to(row);
    values.push(value.as_bytes());
}

//! What becomes of the records of a text file that cannot be read.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::BooleanBuffer;
use selex_formats::columns::{Builder, Bytes};
use selex_formats::options::{Options, ParseMode};
use selex_types::condition::{INVALID_OPTIONS, MALFORMED_RECORD_IN_PARSING};
use selex_types::{DataType, Field, Result, Value, bail, layout};

use crate::input::{Input, NOT_UTF8, Text, count_lines};

/// The name of the column that says where each row comes from.
///
/// It is a struct of `file`, `line` (the number of the row, in Parquet and Arrow files) and the record's `text`. For a
/// malformed record it also has a `condition`, a `message` and, if one is to blame, a `column`.
pub const ORIGIN: &str = "__selex_origin";

/// Spark's option `mode`, and one more.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Policy {
    Fail,
    Keep,
    Drop,
    /// Keep it, and say in [`ORIGIN`] what is wrong.
    Explain,
}

/// The records that a batch of rows was read from.
pub(super) trait Records {
    /// Where the record of a row lies in the text.
    fn range(&self, row: usize) -> Range<usize>;

    /// The rows that are malformed, in order.
    fn malformed(&self) -> Vec<usize>;

    fn cause(&self, row: usize) -> Cause;
}

/// Why a record is malformed.
pub(super) struct Cause {
    /// Where in the text.
    pub(super) at: usize,
    pub(super) column: Option<String>,
    pub(super) message: String,
}

/// Builds the column [`ORIGIN`].
pub(super) struct Origins {
    lines: Vec<i64>,
    texts: Bytes,
    causes: [Bytes; 3],
}

impl Policy {
    pub(super) fn of(options: &Options, with_origins: bool) -> Result<Self> {
        let name = options.get("mode").unwrap_or("FAILFAST");
        Ok(match ParseMode::named(name) {
            Some(ParseMode::FailFast) if with_origins => Self::Explain,
            Some(ParseMode::FailFast) => Self::Fail,
            Some(_) if with_origins => {
                bail!(INVALID_OPTIONS, "Rejected rows are kept in their own file, so the option `mode` has no use.")
            }
            Some(ParseMode::Permissive) => Self::Keep,
            Some(ParseMode::DropMalformed) => Self::Drop,
            None => bail!(INVALID_OPTIONS, "The option `mode` is FAILFAST, PERMISSIVE or DROPMALFORMED, not {name}."),
        })
    }

    pub(super) fn mode(self) -> ParseMode {
        match self {
            Self::Fail | Self::Explain => ParseMode::FailFast,
            Self::Keep => ParseMode::Permissive,
            Self::Drop => ParseMode::DropMalformed,
        }
    }

    /// Applies the policy to `rows`. `line` is a place in the text and its line, and moves on with each batch.
    pub(super) fn apply(
        self,
        rows: ArrayRef,
        records: &dyn Records,
        text: &Text,
        line: &mut (usize, u64),
    ) -> Result<ArrayRef> {
        let input = &text.chunk.input;
        let mut malformed = records.malformed();
        if !text.mended.is_empty() {
            malformed.extend((0..rows.len()).filter(|&row| text.first_mended(records.range(row)).is_some()));
            malformed.sort_unstable();
        }
        let cause = |row| text.first_mended(records.range(row)).map_or_else(|| records.cause(row), Cause::not_utf8);
        match (self, malformed.first()) {
            (Self::Explain, _) => {
                let mut origins = Origins::default();
                for row in 0..rows.len() {
                    let range = records.range(row);
                    *line = (range.start, line.1 + count_lines(&text.as_str().as_bytes()[line.0..range.start]));
                    let cause = malformed.binary_search(&row).is_ok().then(|| cause(row));
                    origins.push(line.1, Some(&text.as_str()[range]), cause);
                }
                origins.append_to(&rows, input)
            }
            (Self::Keep, _) | (_, None) => Ok(rows),
            (Self::Fail, Some(&row)) => Err(cause(row).into_error(text)),
            (Self::Drop, _) => layout::filter(
                &rows,
                &BooleanBuffer::collect_bool(rows.len(), |row| malformed.binary_search(&row).is_err()),
            ),
        }
    }
}

impl Cause {
    pub(super) fn not_utf8(at: usize) -> Self {
        Self { at, column: None, message: NOT_UTF8.to_owned() }
    }

    pub(super) fn into_error(self, text: &Text) -> selex_types::Error {
        let advice = "To read on past such records, use --rejects, or the option mode=PERMISSIVE or DROPMALFORMED.";
        text.chunk.input.malformed(text.line_at(self.at), format_args!("{} {advice}", self.message))
    }
}

impl Origins {
    pub(super) fn field() -> Field {
        let names = ["file", "line", "text", "column", "condition", "message"];
        let parts =
            names.map(|name| Field::new(name, if name == "line" { DataType::Long } else { DataType::STRING }, true));
        Field::new(ORIGIN, DataType::structure(parts), true)
    }

    pub(super) fn push(&mut self, line: u64, text: Option<&str>, cause: Option<Cause>) {
        let row = self.lines.len();
        self.lines.push(line as i64);
        text.into_iter().for_each(|text| self.texts.push(text.as_bytes()));
        let Some(cause) = cause else { return };
        for (values, value) in self.causes.iter_mut().zip([
            cause.column.as_deref(),
            Some(MALFORMED_RECORD_IN_PARSING.name()),
            Some(&cause.message),
        ]) {
            values.pad_to(row);
            value.into_iter().for_each(|value| values.push(value.as_bytes()));
        }
    }

    /// `rows` with the origins as their last column.
    pub(super) fn append_to(self, rows: &ArrayRef, input: &Input) -> Result<ArrayRef> {
        let file = Value::from(input.name.as_str()).to_array(&DataType::STRING)?;
        let mut parts = vec![layout::repeat(&file, rows.len())?, layout::primitive(self.lines, None)];
        for mut values in [self.texts].into_iter().chain(self.causes) {
            values.pad_to(rows.len());
            parts.push(values.finish()?);
        }
        let mut columns = rows.as_struct().columns().to_vec();
        columns.push(layout::structure(parts, None, rows.len()));
        Ok(layout::structure(columns, None, rows.len()))
    }
}

impl Default for Origins {
    fn default() -> Self {
        Self { lines: Vec::new(), texts: Bytes::strings(), causes: std::array::from_fn(|_| Bytes::strings()) }
    }
}

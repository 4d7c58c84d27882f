//! Writes rows as CSV. Each column becomes text in one loop, and is searched once for what needs quotes.

use arrow_array::{Array, ArrayRef};
use selex_types::condition::INVALID_OPTIONS;
use selex_types::layout::{Bytes, BytesBuilder};
use selex_types::{DataType, Result, Settings, StructType, bail};

use super::dialect::{Dialect, Usage};
use super::print::ColumnPrinter;
use super::sniff::USUAL_SEPARATORS;
use crate::options::Options;
use crate::times::TimeFormats;

/// With no quote character, Spark quotes with NUL.
const NO_QUOTE: u8 = 0;

/// Writes records of one schema.
#[derive(Clone)]
pub struct Writer {
    schema: StructType,
    usage: Usage,
    dialect: Dialect,
    /// Which bytes may make a value need quotes.
    is_special: [bool; 256],
    quote_all: bool,
    escape_quotes: bool,
    null_value: Option<String>,
    empty_value: String,
    defuses_formulas: bool,
    /// The option `quoteOtherSeparators`.
    quotes_other_separators: bool,
    /// Whether a row that would be an empty line, which is a lone NULL, is left out.
    skips_blank_lines: bool,
    times: TimeFormats,
}

/// The text of each value of a column.
struct Texts {
    values: ArrayRef,
    /// Whether each value that is not empty can be written as it is.
    is_plain: bool,
    is_string: bool,
}

impl Writer {
    /// A writer of rows of `schema`.
    pub fn new(schema: &StructType, options: &Options, usage: Usage, settings: &Settings) -> Result<Self> {
        let mut dialect = Dialect::new(options, usage)?;
        dialect.fast_paths = settings.fast_paths;
        dialect.trim_start = options.flag("ignoreLeadingWhiteSpace", usage == Usage::Function)?;
        dialect.trim_end = options.flag("ignoreTrailingWhiteSpace", usage == Usage::Function)?;
        if dialect.comment == Dialect::NONE && (usage == Usage::Function || dialect.quote != Dialect::NONE) {
            dialect.comment = b'#';
        }
        if dialect.quote == Dialect::NONE {
            dialect.quote = NO_QUOTE;
        }
        let mut is_special = [false; 256];
        let line_break = options.get("lineSep").and_then(|text| text.bytes().next()).unwrap_or(b'\n');
        for byte in [dialect.separator.as_bytes()[0], dialect.quote, b'\n', b'\r', line_break] {
            is_special[usize::from(byte)] = true;
        }
        let times = TimeFormats::for_writing(options, settings)?;
        times.check(&schema.clone().into())?;
        let writer = Self {
            schema: schema.clone(),
            usage,
            dialect,
            is_special,
            quote_all: options.flag("quoteAll", false)?,
            escape_quotes: options.flag("escapeQuotes", true)?,
            null_value: options.get("nullValue").map(str::to_owned),
            empty_value: options.get("emptyValue").unwrap_or("\"\"").to_owned(),
            defuses_formulas: false,
            skips_blank_lines: usage == Usage::File && options.flag("skipBlankLines", false)?,
            quotes_other_separators: options.flag("quoteOtherSeparators", true)?,
            times,
        };
        // Only a header of several names tells a reader which separator it is.
        let is_unclear = usage == Usage::File && (schema.len() == 1 || !options.flag("header", false)?);
        Ok(if is_unclear { writer.quoting_usual_separators() } else { writer })
    }

    /// Puts an apostrophe before text that a spreadsheet would run as a formula.
    pub fn defusing_formulas(self) -> Self {
        // A spreadsheet may split at another separator, and so start a cell inside a value.
        Self { defuses_formulas: true, ..self }.quoting_usual_separators()
    }

    /// Also quotes a value that holds any separator that a reader might guess.
    fn quoting_usual_separators(mut self) -> Self {
        if self.dialect.quote != NO_QUOTE && (self.quotes_other_separators || self.defuses_formulas) {
            for byte in USUAL_SEPARATORS.concat().bytes() {
                self.is_special[usize::from(byte)] = true;
            }
        }
        self
    }

    /// Appends the names of the columns, without a line break.
    pub fn write_header(&self, out: &mut Vec<u8>) -> Result<()> {
        let writer = self.clone().quoting_usual_separators();
        for (column, name) in self.schema.names().enumerate() {
            writer.separate(column, out);
            writer.write_text(name.as_bytes(), column, true, out);
        }
        self.check_quotes(out)
    }

    /// Appends each row of `columns` to `out`, and lets `end_row` end it.
    pub fn write(
        &self,
        columns: &[ArrayRef],
        rows: usize,
        out: &mut BytesBuilder,
        end_row: &dyn Fn(&mut BytesBuilder),
    ) -> Result<()> {
        let texts = columns.iter().zip(self.schema.iter()).map(|(column, field)| self.texts(column, &field.data_type));
        let texts = texts.collect::<Result<Vec<_>>>()?;
        let parts: Vec<_> =
            texts.iter().map(|texts| (texts, Bytes::new(&texts.values), texts.values.nulls())).collect();
        let start = out.data.len();
        out.data.reserve(parts.iter().map(|(_, bytes, _)| bytes.all().len() + rows).sum());
        for row in 0..rows {
            let row_start = out.data.len();
            for (column, &(texts, bytes, nulls)) in parts.iter().enumerate() {
                self.separate(column, &mut out.data);
                if nulls.is_some_and(|nulls| nulls.is_null(row)) {
                    self.write_null(column, &mut out.data);
                } else if texts.is_plain && !bytes.range(row).is_empty() {
                    out.append_range(bytes.data, bytes.range(row));
                } else {
                    self.write_text(bytes.get(row), column, texts.is_string, &mut out.data);
                }
            }
            if !self.skips_blank_lines || out.data.len() > row_start {
                end_row(out);
            }
        }
        self.check_quotes(&out.data[start..])
    }

    /// Fails if a file would get the NUL that stands for a missing quote character.
    fn check_quotes(&self, written: &[u8]) -> Result<()> {
        if self.usage == Usage::File && self.dialect.quote == NO_QUOTE && written.contains(&NO_QUOTE) {
            bail!(
                INVALID_OPTIONS,
                "A value needs quotes, as for a separator or a line break in it, and the option `quote` is empty."
            );
        }
        Ok(())
    }

    /// Writes the separator that comes before `column`.
    #[inline]
    fn separate(&self, column: usize, out: &mut Vec<u8>) {
        if column == 0 {
            return;
        }
        match self.dialect.separator.as_bytes() {
            &[one] => out.push(one),
            several => out.extend_from_slice(several),
        }
    }

    fn write_null(&self, column: usize, out: &mut Vec<u8>) {
        match self.null_value.as_deref() {
            None | Some("") if self.quote_all && self.usage == Usage::Function => self.write_quoted(b"", out),
            None | Some("") => {}
            Some(text) => self.write_text(text.as_bytes(), column, false, out),
        }
    }

    /// Writes one value, trimmed and quoted as it needs.
    fn write_text(&self, text: &[u8], column: usize, is_string: bool, out: &mut Vec<u8>) {
        let kept = self.dialect.trim(text, 0..text.len());
        let trimmed = &text[kept.clone()];
        let Some(&first) = trimmed.first() else { return self.write_empty(out) };
        let is_formula = matches!(first, b'=' | b'+' | b'-' | b'@' | b'\t' | b'\r' | b'\n');
        if self.defuses_formulas && is_string && is_formula {
            return self.write_quoted(&[b"'", trimmed].concat(), out);
        }
        // Spark looks for a comment before it trims the start, which would lose the line of a file.
        let comment_candidate = if self.usage == Usage::Function { text[0] } else { first };
        let starts_comment = column == 0 && comment_candidate == self.dialect.comment;
        // Spark decides on quotes before it trims the end, so `a\n` is written as `"a"`.
        if self.quote_all || starts_comment || self.needs_quotes(&text[kept.start..]) {
            self.write_quoted(trimmed, out);
        } else {
            out.extend_from_slice(trimmed);
        }
    }

    fn write_empty(&self, out: &mut Vec<u8>) {
        if self.quote_all && self.empty_value != "\"\"" {
            self.write_quoted(self.empty_value.as_bytes(), out);
        } else {
            out.extend_from_slice(self.empty_value.as_bytes());
        }
    }

    fn needs_quotes(&self, text: &[u8]) -> bool {
        let Dialect { separator, quote, .. } = &self.dialect;
        (0..text.len()).any(|at| match text[at] {
            byte if !self.is_special[usize::from(byte)] => false,
            byte if byte == *quote => self.escape_quotes || at == 0,
            byte if byte == separator.as_bytes()[0] && self.usage == Usage::Function => {
                text[at..].starts_with(separator.as_bytes())
            }
            _ => true,
        })
    }

    fn write_quoted(&self, text: &[u8], out: &mut Vec<u8>) {
        let Dialect { quote, escape, .. } = self.dialect;
        let escape = if escape == Dialect::NONE { quote } else { escape };
        out.push(quote);
        let mut from = 0;
        for at in memchr::memchr2_iter(quote, escape, text) {
            out.extend_from_slice(&text[from..at]);
            out.push(escape);
            from = at;
        }
        out.extend_from_slice(&text[from..]);
        out.push(quote);
    }

    /// Prints a column, and searches all of its text at once for what needs care.
    fn texts(&self, array: &ArrayRef, data_type: &DataType) -> Result<Texts> {
        let printer = ColumnPrinter { times: &self.times, null_value: self.null_value.as_deref(), usage: self.usage };
        let values = printer.print(array, data_type)?;
        let is_string = data_type.is_string();
        let may_change = is_string && (self.defuses_formulas || self.dialect.trim_start || self.dialect.trim_end);
        let is_special = |any, &byte: &u8| any | self.is_special[usize::from(byte)] | (byte == self.dialect.comment);
        let is_plain = self.dialect.fast_paths
            && !may_change
            && !self.quote_all
            && !Bytes::new(&values).all().iter().fold(false, is_special);
        Ok(Texts { values, is_plain, is_string })
    }
}

//! Writes rows as CSV. Each column becomes text in one loop, and is searched once for what needs quotes.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::NullBuffer;
use selex_text::display::{Printer, Style};
use selex_text::zone::Zone;
use selex_types::condition::INVALID_OPTIONS;
use selex_types::layout::{self, Bytes, BytesBuilder, Lists, Native};
use selex_types::{DataType, Result, Settings, StructType, bail, with_stack};

use super::dialect::{Dialect, Usage};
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
        dialect.trim_start = options.flag("ignoreLeadingWhiteSpace", usage == Usage::Function)?;
        dialect.trim_end = options.flag("ignoreTrailingWhiteSpace", usage == Usage::Function)?;
        if dialect.comment == Dialect::NONE && (usage == Usage::Function || dialect.quote != Dialect::NONE) {
            dialect.comment = b'#';
        }
        dialect.quote = if dialect.quote == Dialect::NONE { NO_QUOTE } else { dialect.quote };
        let mut is_special = [false; 256];
        let special = [dialect.separator.as_bytes()[0], dialect.quote, b'\n', b'\r', dialect.line_breaks[0]];
        special.into_iter().for_each(|byte| is_special[usize::from(byte)] = true);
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
            times,
        };
        // Only a header of several names tells a reader which separator it is.
        let is_unclear = usage == Usage::File && (schema.len() == 1 || !options.flag("header", false)?);
        Ok(if is_unclear { writer.quoting_usual_separators() } else { writer })
    }

    /// Puts an apostrophe before text that a spreadsheet would run as a formula.
    pub fn defusing_formulas(self) -> Self {
        // A spreadsheet may split at another separator, and so start a cell inside a value.
        Self { defuses_formulas: true, ..self.quoting_usual_separators() }
    }

    fn quoting_usual_separators(mut self) -> Self {
        if self.dialect.quote != NO_QUOTE {
            USUAL_SEPARATORS.concat().bytes().for_each(|byte| self.is_special[usize::from(byte)] = true);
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
            for (column, &(texts, bytes, nulls)) in parts.iter().enumerate() {
                self.separate(column, &mut out.data);
                if is_null(nulls, row) {
                    self.write_null(column, &mut out.data);
                } else if texts.is_plain && !bytes.range(row).is_empty() {
                    out.append_range(bytes.data, bytes.range(row));
                } else {
                    self.write_text(bytes.get(row), column, texts.is_string, &mut out.data);
                }
            }
            end_row(out);
        }
        self.check_quotes(&out.data[start..])
    }

    fn check_quotes(&self, written: &[u8]) -> Result<()> {
        if self.usage == Usage::File && self.dialect.quote == NO_QUOTE && written.contains(&NO_QUOTE) {
            bail!(
                INVALID_OPTIONS,
                "A value needs quotes, as for a separator or a line break in it, and the option `quote` is empty."
            );
        }
        Ok(())
    }

    #[inline]
    fn separate(&self, column: usize, out: &mut Vec<u8>) {
        match self.dialect.separator.as_bytes() {
            _ if column == 0 => {}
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

    fn write_text(&self, text: &[u8], column: usize, is_string: bool, out: &mut Vec<u8>) {
        let trimmed = &text[self.dialect.trim(text, 0..text.len())];
        match trimmed.first() {
            None if self.quote_all && self.empty_value != "\"\"" => self.write_quoted(self.empty_value.as_bytes(), out),
            None => out.extend_from_slice(self.empty_value.as_bytes()),
            Some(b'=' | b'+' | b'-' | b'@' | b'\t' | b'\r' | b'\n') if self.defuses_formulas && is_string => {
                self.write_quoted(&[b"'", trimmed].concat(), out);
            }
            Some(&first)
                if self.quote_all || (column == 0 && first == self.dialect.comment) || self.needs_quotes(trimmed) =>
            {
                self.write_quoted(trimmed, out);
            }
            Some(_) => out.extend_from_slice(trimmed),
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

    fn texts(&self, array: &ArrayRef, data_type: &DataType) -> Result<Texts> {
        let values = self.print(array, data_type)?;
        let is_string = data_type.is_string();
        let may_change = is_string && (self.defuses_formulas || self.dialect.trim_start || self.dialect.trim_end);
        let is_special = |any, &byte: &u8| any | self.is_special[usize::from(byte)] | (byte == self.dialect.comment);
        let is_plain = !may_change && !self.quote_all && !Bytes::new(&values).all().iter().fold(false, is_special);
        Ok(Texts { values, is_plain, is_string })
    }

    /// A column of strings or binaries with the text of each value.
    fn print(&self, array: &ArrayRef, data_type: &DataType) -> Result<ArrayRef> {
        let times = &self.times;
        let inner = |array: &ArrayRef, data_type: &DataType| with_stack(|| self.print(array, data_type));
        match data_type {
            string if string.is_string() => Ok(array.clone()),
            DataType::Date => print_numbers(array, |out, days| times.write_date(out, days)),
            DataType::Timestamp => print_numbers(array, |out, utc| times.write_timestamp(out, utc)),
            DataType::TimestampNtz => print_numbers(array, |out, local| times.write_timestamp_ntz(out, local)),
            DataType::Time(_) => print_numbers(array, |out, nanos| times.write_time(out, nanos)),
            DataType::Array(of) => {
                let lists = Lists::new(array);
                let elements = inner(&lists.elements, &of.element)?;
                print_rows(array, |out, row| {
                    enclose(out, b"[]", lists.range(row), |out, at, gap| self.write_nested(&elements, at, gap, out));
                })
            }
            DataType::Map(of) => {
                let lists = Lists::new(array);
                let (keys, values) = (inner(lists.keys(), &of.key)?, inner(lists.values(), &of.value)?);
                print_rows(array, |out, row| {
                    enclose(out, b"{}", lists.range(row), |out, at, gap| {
                        self.write_nested(&keys, at, gap, out);
                        out.extend_from_slice(b" ->");
                        self.write_nested(&values, at, true, out);
                    });
                })
            }
            DataType::Struct(fields) => {
                let columns = array.as_struct().columns().iter().zip(fields.iter());
                let columns =
                    columns.map(|(column, field)| inner(column, &field.data_type)).collect::<Result<Vec<_>>>()?;
                print_rows(array, |out, row| {
                    enclose(out, b"{}", 0..columns.len(), |out, at, gap| {
                        self.write_nested(&columns[at], row, gap, out)
                    });
                })
            }
            _ => {
                let style = match data_type {
                    DataType::Decimal(_) => Style::cast(Zone::UTC, self.usage == Usage::File),
                    _ => Style::show(&Settings::default()),
                };
                let printer = Printer::new(array, data_type, style);
                print_rows(array, |out, row| printer.write(out, row))
            }
        }
    }

    /// Inside an array, a map or a struct, a NULL is nothing at all unless `nullValue` is given.
    fn write_nested(&self, texts: &ArrayRef, row: usize, gap: bool, out: &mut Vec<u8>) {
        let (text, gap) = match &self.null_value {
            _ if texts.is_valid(row) => (Bytes::new(texts).get(row), gap),
            Some(null) => (null.as_bytes(), true),
            None => return,
        };
        out.extend(gap.then_some(b' '));
        out.extend_from_slice(text);
    }
}

fn enclose(
    out: &mut Vec<u8>,
    brackets: &[u8; 2],
    items: std::ops::Range<usize>,
    write: impl Fn(&mut Vec<u8>, usize, bool),
) {
    out.push(brackets[0]);
    for at in items.clone() {
        out.extend((at > items.start).then_some(b','));
        write(out, at, at > items.start);
    }
    out.push(brackets[1]);
}

fn print_numbers<T: Native>(array: &ArrayRef, mut write: impl FnMut(&mut Vec<u8>, T)) -> Result<ArrayRef> {
    let values = layout::values::<T>(array);
    print_rows(array, |out, row| write(out, values[row]))
}

fn print_rows(array: &ArrayRef, mut write: impl FnMut(&mut Vec<u8>, usize)) -> Result<ArrayRef> {
    let nulls = array.logical_nulls();
    let mut texts = BytesBuilder::with_capacity(array.len(), 8 * array.len());
    for row in 0..array.len() {
        if !is_null(nulls.as_ref(), row) {
            write(&mut texts.data, row);
        }
        texts.end_value();
    }
    texts.into_binaries(nulls)
}

#[inline]
fn is_null(nulls: Option<&NullBuffer>, row: usize) -> bool {
    nulls.is_some_and(|nulls| nulls.is_null(row))
}

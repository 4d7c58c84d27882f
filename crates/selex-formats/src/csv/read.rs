//! Reads CSV records into columns: first where the wanted fields lie, then each column in one loop.

use std::ops::Range;

use arrow_array::ArrayRef;
use selex_types::condition::{INVALID_CORRUPT_RECORD_TYPE, UNSUPPORTED_DATATYPE};
use selex_types::{DataType, Result, Settings, StructType, bail};

use super::convert::{Cells, is_readable};
use super::dialect::{Dialect, StrayQuotes, Usage};
use super::tokenizer::{Field, Flaw, Record, Tokenizer};
use crate::options::{DecimalFormat, Options};
use crate::times::TimeFormats;

/// Spark's options for reading CSV.
#[derive(Clone)]
pub struct ReadOptions {
    /// The punctuation.
    pub dialect: Dialect,
    /// The name of the column that takes the text of malformed records, unless that name is one of the data.
    pub corrupt_column: Option<String>,
    /// Whether a line with no value at all is left out.
    pub skips_empty_rows: bool,
    pub(super) usage: Usage,
    pub(super) null_value: String,
    /// What `""` reads as. `None` is NULL.
    pub(super) empty_value: Option<String>,
    pub(super) special_floats: [(String, f64); 3],
    pub(super) special_floats_are_numbers: bool,
    pub(super) decimals: DecimalFormat,
    pub(super) times: TimeFormats,
}

/// Knows which fields of a record are wanted, and as what.
#[derive(Clone)]
pub struct Reader {
    options: ReadOptions,
    wanted: StructType,
    /// For each wanted column, its place in a record. The column of corrupt records has none.
    places: Vec<Option<usize>>,
    width: usize,
}

/// Records of one text on their way to columns.
pub struct Batch<'a> {
    reader: &'a Reader,
    text: &'a str,
    tokenizer: Tokenizer<'a>,
    records: Vec<Record>,
    fields: Vec<Vec<Field>>,
}

impl ReadOptions {
    /// The options that `options` ask for.
    pub fn new(options: &Options, usage: Usage, settings: &Settings) -> Result<Self> {
        let text = |name, default: &str| options.get(name).unwrap_or(default).to_owned();
        let null_value = text("nullValue", "");
        let empty_value = text("emptyValue", "");
        // In a file, only the option itself makes NULL of an empty string.
        let empty_is_null =
            empty_value == null_value && (usage == Usage::Function || options.get("nullValue").is_some());
        let special_floats = [
            (text("nanValue", "NaN"), f64::NAN),
            (text("positiveInf", "Inf"), f64::INFINITY),
            (text("negativeInf", "-Inf"), f64::NEG_INFINITY),
        ];
        options.flag("header", false)?;
        let decimals = DecimalFormat::of(options)?;
        Ok(Self {
            dialect: Dialect { fast_paths: settings.fast_paths, ..Dialect::new(options, usage)? },
            corrupt_column: Some(options.corrupt_record_column().to_owned()),
            skips_empty_rows: options.flag("skipEmptyRows", false)?,
            usage,
            null_value,
            empty_value: (!empty_is_null).then_some(empty_value),
            special_floats_are_numbers: special_floats.iter().any(|(word, _)| word.ends_with(char::is_numeric)),
            special_floats,
            decimals: if usage == Usage::File { decimals.checking_groups() } else { decimals },
            times: TimeFormats::for_reading(options, settings)?,
        })
    }

    /// Whether the column of this name takes the text of malformed records.
    pub fn is_corrupt_column(&self, name: &str) -> bool {
        self.corrupt_column.as_deref() == Some(name)
    }
}

impl Reader {
    /// A reader of the columns `wanted` out of records of `schema`. Both may have the column of corrupt records.
    pub fn new(schema: &StructType, wanted: &StructType, options: ReadOptions) -> Result<Self> {
        let is_corrupt = |name: &str| options.is_corrupt_column(name);
        for field in schema.iter() {
            let (name, data_type) = (&field.name, &field.data_type);
            if is_corrupt(name) && !data_type.is_string() {
                bail!(
                    INVALID_CORRUPT_RECORD_TYPE,
                    "`{name}` takes malformed records: make it STRING, not {data_type}."
                );
            }
            if !is_readable(data_type) {
                bail!(UNSUPPORTED_DATATYPE, "CSV cannot hold the {data_type} column `{name}`. Read it as STRING.");
            }
        }
        options.times.check(&wanted.clone().into())?;
        let in_record: StructType = schema.iter().filter(|field| !is_corrupt(&field.name)).cloned().collect();
        // Names may repeat in a whole schema, so that one binds by position.
        let mut next = 0..;
        let places = wanted.names().map(|name| match schema == wanted {
            true => (!is_corrupt(name)).then(|| next.next()).flatten(),
            false => in_record.position(name),
        });
        Ok(Self { places: places.collect(), width: in_record.len(), wanted: wanted.clone(), options })
    }

    /// Starts on a text of less than 2 GB.
    pub fn batch<'a>(&'a self, text: &'a str) -> Batch<'a> {
        let tokenizer = Tokenizer::new(text.as_bytes(), &self.options.dialect);
        Batch { reader: self, text, tokenizer, records: Vec::new(), fields: vec![Vec::new(); self.places.len()] }
    }
}

impl Batch<'_> {
    /// Adds the next lines of a file, `most` at most. Returns how much of the text has been read.
    pub fn read_lines(&mut self, most: usize) -> usize {
        // With one column, a blank line is how a NULL is written.
        let keep_blank = self.reader.width == 1;
        while self.records.len() < most
            && let Some(record) = self.tokenizer.next_line(keep_blank)
        {
            if !self.reader.options.skips_empty_rows || !self.tokenizer.fields.iter().all(|field| field.is_null()) {
                self.add(record);
            }
        }
        self.tokenizer.position()
    }

    /// Adds the one record in `range`, which must follow those added so far.
    pub fn push(&mut self, range: Range<usize>) {
        let record = self.tokenizer.record(range);
        self.add(record);
    }

    /// The number of records.
    pub fn rows(&self) -> usize {
        self.records.len()
    }

    /// The wanted columns. What is missing or does not fit its type is NULL, and makes its record malformed.
    pub fn columns(&mut self) -> Result<Vec<ArrayRef>> {
        let Reader { options, wanted, places, .. } = self.reader;
        let mut columns = Vec::with_capacity(wanted.len());
        for (column, fields) in self.fields.iter_mut().enumerate().filter(|(column, _)| places[*column].is_some()) {
            let mut unfit = |row: usize| _ = self.records[row].flaw.get_or_insert(Flaw::Value(column as u32));
            let cells = Cells::new(fields, &mut self.tokenizer, &wanted[column].data_type, options);
            columns.push(cells.convert(&wanted[column].data_type, &mut unfit)?);
        }
        for column in (0..places.len()).filter(|&column| places[column].is_none()) {
            let raw = |record: &Record| record.flaw.map_or(Field::MISSING, |_| Field::at(record.range()));
            let fields: Vec<Field> = self.records.iter().map(raw).collect();
            columns.insert(
                column,
                Cells::verbatim(&fields, &self.tokenizer, options).convert(&DataType::STRING, &mut |_| {})?,
            );
        }
        Ok(columns)
    }

    /// The rows that are malformed. Those with a bad value are known once the [`columns`](Self::columns) are.
    pub fn malformed(&self) -> impl Iterator<Item = usize> {
        self.records.iter().enumerate().filter_map(|(row, record)| record.flaw.map(|_| row))
    }

    /// Whether a row is malformed by a quote that is neither escaped nor the end of its value.
    pub fn has_stray_quote(&self, row: usize) -> bool {
        self.records[row].flaw == Some(Flaw::StrayQuote)
    }

    /// Where a row lies in the text, without its line break.
    pub fn range(&self, row: usize) -> Range<usize> {
        self.records[row].range()
    }

    /// The column that makes a row malformed, if it is one of them.
    pub fn failed_column(&self, row: usize) -> Option<&str> {
        let Some(Flaw::Value(column)) = self.records[row].flaw else { return None };
        Some(&self.reader.wanted[column as usize].name)
    }

    /// Why a row is malformed, with the option that may mend it.
    pub fn explain(&self, row: usize) -> String {
        let Reader { options, wanted, width, .. } = self.reader;
        let record = &self.text[self.range(row)];
        let escape = match options.dialect.escape {
            b'\\' if record.contains("\"\"") => r#" If quotes are doubled in it, set the option escape='"'."#,
            b'"' if record.contains("\\\"") => {
                r#" If \" stands for a quote, as Spark writes it, set the option escape='\'."#
            }
            _ => "",
        };
        match self.records[row].flaw {
            None => String::new(),
            Some(Flaw::UnclosedQuote) => format!("a quote opens a value and is never closed.{escape}"),
            Some(Flaw::StrayQuote) if escape.is_empty() => "a quoted value has text after its closing quote, or a \
                quote is not closed. If quotes are plain text here, set the option quote=''."
                .to_owned(),
            Some(Flaw::StrayQuote) => format!("a quoted value has text after its closing quote.{escape}"),
            Some(Flaw::Width(found)) => {
                let (fields, separator) = (if found == 1 { "field" } else { "fields" }, &options.dialect.separator);
                let padded = options.usage == Usage::File && record.contains(&format!("{separator} \""));
                let padding =
                    if padded { " If spaces precede its quotes, set the option ignoreLeadingWhiteSpace." } else { "" };
                format!("it has {found} {fields} where {width} are expected, split at {separator:?}.{escape}{padding}")
            }
            Some(Flaw::Value(column)) => {
                let (field, value) = (&wanted[column as usize], self.fields[column as usize][row]);
                let value: String = String::from_utf8_lossy(self.tokenizer.value(value)).chars().take(80).collect();
                let option = match field.data_type {
                    DataType::Date => "`dateFormat` or `nullValue`",
                    DataType::Timestamp => "`timestampFormat` or `nullValue`",
                    DataType::TimestampNtz => "`timestampNTZFormat` or `nullValue`",
                    DataType::Decimal(_) if value.contains(',') || !options.decimals.has_point() => "`locale`",
                    _ if value.trim() != value => "`ignoreLeadingWhiteSpace` or `ignoreTrailingWhiteSpace`",
                    _ => "`nullValue`",
                };
                let (name, data_type) = (&field.name, &field.data_type);
                format!(
                    "{value:?} in `{name}` is not a valid {data_type}. Read it as STRING, or set the option {option}."
                )
            }
        }
    }

    #[inline(always)]
    fn add(&mut self, mut record: Record) {
        let (reader, found) = (self.reader, &self.tokenizer.fields);
        for (fields, place) in self.fields.iter_mut().zip(&reader.places) {
            fields.push(place.and_then(|place| found.get(place).copied()).unwrap_or(Field::MISSING));
        }
        if record.flaw.is_some() || found.len() != reader.width {
            record.flaw = reader.judge(record.flaw, found.len());
        }
        self.records.push(record);
    }
}

impl Reader {
    /// What is wrong with a record of `width` fields, given what the tokenizer noticed in its quotes.
    #[cold]
    fn judge(&self, quotes: Option<Flaw>, width: usize) -> Option<Flaw> {
        let quotes = quotes.filter(|&flaw| match flaw {
            Flaw::StrayQuote => self.options.dialect.stray_quotes == StrayQuotes::RaiseError,
            _ => self.options.usage == Usage::File,
        });
        quotes.or((width != self.width).then_some(Flaw::Width(width as u32)))
    }
}

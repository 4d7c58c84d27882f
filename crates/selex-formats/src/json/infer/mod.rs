//! Infers a schema from documents, by Spark's rules.

mod merge;
mod shape;

use std::ops::Range;

pub use merge::Merger;
use selex_text::number::DecimalText;
use selex_types::condition::{COLUMN_ALREADY_EXISTS, NEGATIVE_SCALE_DISALLOWED, TOO_MANY_JSON_FIELDS};
use selex_types::{DataType, Field, Result, StructType, bail, with_stack};
use shape::{Pass, Shape};

use super::outline::Outline;
use super::scan::{Number, Scan, Scanner, Token};
use super::{Malformed, ReadOptions};
use crate::options::ParseMode;

/// The most distinct fields, at all depths together, that inference accepts.
pub const MAX_FIELDS: usize = 10_000;

/// Gathers the schema of many documents. Each thread takes its own, and they are merged at the end.
pub struct Inference {
    /// The documents that are objects.
    objects: Shape,
    /// All other documents.
    others: Shape,
    /// What other inferences found, as `objects` and `others`.
    merged: [DataType; 2],
    /// A document that matches it adds nothing. There is none if the options make types depend on values.
    outline: Option<Outline>,
    fields: usize,
    has_malformed: bool,
    options: ReadOptions,
}

impl Inference {
    /// An inference that has seen nothing.
    pub fn new(options: &ReadOptions) -> Inference {
        Inference {
            objects: Shape::default(),
            others: Shape::default(),
            merged: [DataType::Null, DataType::Null],
            outline: (!options.prefers_decimal && !options.infer_timestamp).then(|| Outline::new(Vec::new())),
            fields: 0,
            has_malformed: false,
            options: options.clone(),
        }
    }

    /// Takes in one document of a file, which is an object or an array of them. A malformed one adds no field.
    pub fn add(&mut self, buffer: &str, document: Range<usize>) -> Result<(), Malformed> {
        let mut scanner = Scanner::new(buffer, document.clone(), self.options.dialect);
        let added = match scanner.peek() {
            b'{' => self.add_value(buffer, document),
            _ if scanner.is_at_end() => Ok(()),
            _ => scanner.run(|scanner| {
                let mut check = scanner.clone();
                each_row(&mut check, |scanner| scanner.skip_value()).inspect_err(|_| *scanner = check)?;
                let mut pass = Pass::new(None, &mut self.fields, &self.options);
                each_row(scanner, |scanner| self.objects.absorb(scanner, &mut pass))
            }),
        };
        added.inspect_err(|_| self.add_malformed())
    }

    /// Takes in a document of a file that is known to be malformed.
    pub fn add_malformed(&mut self) {
        self.has_malformed = true;
    }

    /// Takes in one value of a column, of any kind. A malformed one changes nothing.
    #[inline]
    pub fn add_value(&mut self, buffer: &str, document: Range<usize>) -> Result<(), Malformed> {
        let start = || Scanner::new(buffer, document.clone(), self.options.dialect);
        if self.outline.as_mut().is_some_and(|outline| outline.matches(&mut start(), |_, _| Ok(()))) {
            return Ok(());
        }
        let mut scanner = start();
        if scanner.is_at_end() {
            return Ok(());
        }
        let shape = if scanner.peek() == b'{' { &mut self.objects } else { &mut self.others };
        let _ = shape
            .absorb(&mut scanner, &mut Pass::new(Some((buffer, document.clone())), &mut self.fields, &self.options));
        scanner.verdict()?;
        self.outline.iter_mut().for_each(|outline| outline.learn(start()));
        Ok(())
    }

    /// Fails once there are too many fields, so that a caller can stop early.
    pub fn check(&self) -> Result<()> {
        check_field_count(self.fields)
    }

    /// Takes in all that `other` has seen.
    pub fn merge(&mut self, other: Inference) {
        self.fields = self.fields.max(other.fields);
        self.has_malformed |= other.has_malformed;
        for (mine, theirs) in self.merged.iter_mut().zip(other.types()) {
            *mine = Merger::EXACT.merge(mine, &theirs);
        }
    }

    /// The columns of a file, and the options to read them with.
    ///
    /// The corrupt-record column is added only if there is something to keep in it. A field of its name is data.
    pub fn into_columns(mut self) -> Result<(StructType, ReadOptions)> {
        let [objects, _] = self.types();
        let mut fields = if let DataType::Struct(fields) = self.complete(&objects)? { fields.to_vec() } else { vec![] };
        let keeps_malformed = self.has_malformed && self.options.mode == ParseMode::Permissive;
        self.options.corrupt_record_column.take_if(|_| !keeps_malformed);
        if let Some(name) = self.options.corrupt_record_column.as_deref() {
            if fields.iter().any(|field| *field.name == *name) {
                bail!(
                    COLUMN_ALREADY_EXISTS,
                    "The JSON has a field `{name}`. Give the malformed records another column, with the option \
                     columnNameOfCorruptRecord."
                );
            }
            fields
                .insert(fields.partition_point(|field| *field.name < *name), Field::new(name, DataType::STRING, true));
        }
        Ok((fields.into(), self.options))
    }

    /// The type of the values: a struct if any is an object.
    pub fn value_type(&self) -> Result<DataType> {
        let [objects, others] = self.types();
        self.complete(if objects == DataType::Null { &others } else { &objects })
    }

    fn types(&self) -> [DataType; 2] {
        let merged = |shape: &Shape, other| Merger::EXACT.merge(&shape.to_type(), other);
        [merged(&self.objects, &self.merged[0]), merged(&self.others, &self.merged[1])]
    }

    fn complete(&self, found: &DataType) -> Result<DataType> {
        check_field_count(self.fields.max(count_fields(found)))?;
        Ok(complete(found, &self.options))
    }
}

/// Calls `row` for each object of the array at the scanner.
fn each_row(scanner: &mut Scanner, mut row: impl FnMut(&mut Scanner) -> Scan<()>) -> Scan<()> {
    let expect = |scanner: &mut Scanner, bracket| match scanner.peek() == bracket {
        true => Ok(()),
        false => Err(scanner.fail(scanner.position(), "an object")),
    };
    expect(scanner, b'[')?;
    scanner.open(false)?;
    while scanner.next_element()? {
        expect(scanner, b'{')?;
        row(scanner)?;
    }
    Ok(())
}

/// The type of one document, as `schema_of_json` gives it.
pub fn schema_of_document(document: &str, options: &ReadOptions) -> Result<DataType> {
    let mut scanner = Scanner::new(document, 0..document.len(), options.dialect);
    if scanner.is_at_end() {
        return Ok(DataType::STRING);
    }
    let found =
        scanner.run(|scanner| type_of_value(scanner, options)).map_err(|malformed| match malformed.expected {
            NO_NEGATIVE_SCALE => selex_types::error!(NEGATIVE_SCALE_DISALLOWED, "{}.", malformed.explain(document)),
            _ => malformed.to_error(document, "Give a well-formed example."),
        })?;
    Ok(complete(&found, options))
}

/// Unlike a [`Shape`], this keeps repeated keys and merges element by element, as Spark does.
fn type_of_value(scanner: &mut Scanner, options: &ReadOptions) -> Scan<DataType> {
    let merger = Merger { fallback: DataType::STRING, case_sensitive: options.case_sensitive };
    let inner = |scanner: &mut Scanner| scanner.descend(|scanner| type_of_value(scanner, options));
    Ok(match scanner.token()? {
        Token::Array => {
            let mut element = DataType::Null;
            while scanner.next_element()? {
                element = merger.merge(&element, &inner(scanner)?);
            }
            DataType::array(element, true)
        }
        Token::Object => {
            let mut fields = Vec::new();
            while scanner.next_member()? {
                let name = scanner.key()?.to_cow();
                fields.push(Field::new(String::from_utf8_lossy(&name), inner(scanner)?, true));
            }
            Merger::structure(fields)
        }
        scalar => type_of_scalar(scalar, options).ok_or_else(|| scanner.fail(scanner.position(), NO_NEGATIVE_SCALE))?,
    })
}

const NO_NEGATIVE_SCALE: &str = "a number that a DECIMAL can hold (turn prefersDecimal off)";

/// The type of a token that is no container, unless it has none.
fn type_of_scalar(token: Token, options: &ReadOptions) -> Option<DataType> {
    // Spark takes `""` for no value, and then cannot read it as the type that the others have.
    let must_read_empty = || options.is_lossless && options.mode == ParseMode::FailFast && !options.drop_all_null;
    Some(match token {
        Token::Null | Token::Array | Token::Object => DataType::Null,
        Token::String(text) if text.is_empty() && !must_read_empty() => DataType::Null,
        Token::String(text) => type_of_text(&text.to_cow(), options),
        _ if options.primitives_as_string => DataType::STRING,
        Token::Boolean(_) => DataType::Boolean,
        Token::Number(number) => type_of_number(number, options)?,
    })
}

fn type_of_number(number: Number, options: &ReadOptions) -> Option<DataType> {
    if number.to_i64().is_some() {
        return Some(DataType::Long);
    }
    if !number.is_integer() && !options.prefers_decimal {
        return Some(DataType::Double);
    }
    let digits = DecimalText::parse(number.text)?;
    match digits.precision().max(digits.scale()) {
        precision @ ..=38 => Some(DataType::decimal(precision as u8, digits.scale().try_into().ok()?)),
        _ => Some(DataType::Double),
    }
}

fn type_of_text(text: &[u8], options: &ReadOptions) -> DataType {
    let is_decimal =
        |digits: &DecimalText| digits.precision() <= 38 && (0..=digits.precision()).contains(&digits.scale());
    if let Some(digits) = options.prefers_decimal.then(|| options.decimals.parse(text)).flatten().filter(is_decimal) {
        DataType::decimal(digits.precision() as u8, digits.scale() as u8)
    } else if options.infer_timestamp && options.prefers_ntz && options.times.parse_timestamp_ntz(text).is_some() {
        DataType::TimestampNtz
    } else if options.infer_timestamp && options.times.parse_timestamp_strictly(text).is_some() {
        DataType::Timestamp
    } else {
        DataType::STRING
    }
}

/// The final type of a whole document.
fn complete(found: &DataType, options: &ReadOptions) -> DataType {
    let kept = |data_type| without_gaps(data_type, options);
    kept(found).unwrap_or_else(|| match found {
        DataType::Struct(_) => DataType::structure([]),
        DataType::Array(array) if matches!(array.element, DataType::Struct(_)) => {
            DataType::array(DataType::structure([]), true)
        }
        _ => DataType::STRING,
    })
}

/// Drops structs with no fields and, as Spark does, fields with no name. What was only ever null is a string, or is
/// dropped too.
fn without_gaps(found: &DataType, options: &ReadOptions) -> Option<DataType> {
    with_stack(|| match found {
        DataType::Null => (!options.drop_all_null).then_some(DataType::STRING),
        DataType::Array(array) => Some(DataType::array(without_gaps(&array.element, options)?, true)),
        DataType::Struct(fields) => {
            let kept = |field: &Field| Some(field.with_type(without_gaps(&field.data_type, options)?));
            let named = fields.iter().filter(|field| options.is_lossless || !field.name.is_empty());
            let fields: StructType = named.filter_map(kept).collect();
            (!fields.is_empty()).then(|| fields.into())
        }
        other => Some(other.clone()),
    })
}

fn count_fields(found: &DataType) -> usize {
    with_stack(|| match found {
        DataType::Array(array) => count_fields(&array.element),
        DataType::Struct(fields) => fields.iter().map(|field| 1 + count_fields(&field.data_type)).sum(),
        _ => 0,
    })
}

fn check_field_count(fields: usize) -> Result<()> {
    if fields > MAX_FIELDS {
        bail!(
            TOO_MANY_JSON_FIELDS,
            "The JSON has more than 10,000 distinct fields, so some of its keys are probably ids. \
             Give a schema that reads those objects as a MAP, or read the JSON as a VARIANT."
        );
    }
    Ok(())
}

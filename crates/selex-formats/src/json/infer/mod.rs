//! Infers a schema from documents, by Spark's rules.
//!
//! Building a type for each document and merging those would allocate for every value. Here one tree of shapes is
//! widened in place, and a document that matches the template of earlier ones is not parsed at all.

mod complete;
mod document;
mod merge;
mod scalar;
mod shape;

use std::ops::Range;

use complete::complete;
pub use document::schema_of_document;
pub use merge::Merger;
#[cfg(feature = "xml")]
pub(crate) use merge::wider_decimal;
use selex_types::condition::{COLUMN_ALREADY_EXISTS, TOO_MANY_JSON_FIELDS};
use selex_types::{DataType, Field, Result, StructType, bail, with_stack};
use shape::{Pass, Shape};

use super::scan::{Scan, Scanner};
use super::template::Template;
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
    template: Option<Template>,
    /// The number of distinct fields so far, at all depths.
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
            template: (!options.prefers_decimal && !options.infer_timestamp).then(|| Template::new(Vec::new())),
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
            _ => self.add_array(scanner),
        };
        if added.is_err() {
            self.add_malformed();
        }
        added
    }

    /// Takes in each object of an array. All of it is checked first, since a malformed document must change nothing.
    fn add_array(&mut self, scanner: Scanner) -> Result<(), Malformed> {
        scanner.clone().run(|scanner| each_row(scanner, |scanner| scanner.skip_value()))?;
        let mut pass = Pass::new(None, &mut self.fields, &self.options);
        scanner.run(|scanner| each_row(scanner, |scanner| self.objects.absorb(scanner, &mut pass)))
    }

    /// Takes in a document of a file that is known to be malformed.
    pub fn add_malformed(&mut self) {
        self.has_malformed = true;
    }

    /// Takes in one value of a column, of any kind. A malformed one changes nothing.
    #[inline]
    pub fn add_value(&mut self, buffer: &str, document: Range<usize>) -> Result<(), Malformed> {
        let start = || Scanner::new(buffer, document.clone(), self.options.dialect);
        if self.template.as_mut().is_some_and(|template| template.matches(&mut start(), |_, _| Ok(()))) {
            return Ok(());
        }
        let mut scanner = start();
        if scanner.is_at_end() {
            return Ok(());
        }
        let shape = if scanner.peek() == b'{' { &mut self.objects } else { &mut self.others };
        let mut pass = Pass::new(Some((buffer, document.clone())), &mut self.fields, &self.options);
        // The verdict has any error of this call.
        _ = shape.absorb(&mut scanner, &mut pass);
        scanner.verdict()?;
        if let Some(template) = &mut self.template {
            template.learn(start());
        }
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
        if !keeps_malformed {
            self.options.corrupt_record_column = None;
        }
        if let Some(name) = self.options.corrupt_record_column.as_deref() {
            if fields.iter().any(|field| *field.name == *name) {
                bail!(
                    COLUMN_ALREADY_EXISTS,
                    "The JSON has a field `{name}`. Give the malformed records another column, with the option \
                     columnNameOfCorruptRecord."
                );
            }
            let place = fields.partition_point(|field| *field.name < *name);
            fields.insert(place, Field::new(name, DataType::STRING, true));
        }
        Ok((fields.into(), self.options))
    }

    /// The type of the values: a struct if any is an object.
    pub fn value_type(&self) -> Result<DataType> {
        let [objects, others] = self.types();
        self.complete(if objects == DataType::Null { &others } else { &objects })
    }

    /// The merged type of the objects, and that of the other documents.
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
    let expect = |scanner: &mut Scanner, bracket| {
        if scanner.peek() == bracket { Ok(()) } else { Err(scanner.fail(scanner.position(), "an object")) }
    };
    expect(scanner, b'[')?;
    scanner.open_array()?;
    while scanner.next_element()? {
        expect(scanner, b'{')?;
        row(scanner)?;
    }
    Ok(())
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

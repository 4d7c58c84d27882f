//! Reads XML documents into a schema.

use selex_types::condition::{DATATYPE_MISMATCH, INVALID_CORRUPT_RECORD_TYPE, MALFORMED_RECORD_IN_PARSING};
use selex_types::{DataType, Error, Field, Result, Value, bail, error};

use super::cursor::{Cursor, Problem};
use super::document::Document;
use super::options::XmlOptions;

/// Reads one document after another.
pub struct Reader<'a> {
    schema: &'a DataType,
    options: &'a XmlOptions,
    document: Document,
}

impl<'a> Reader<'a> {
    /// A reader of values of `schema`, which is a struct or `VARIANT`.
    pub fn new(schema: &'a DataType, options: &'a XmlOptions) -> Result<Reader<'a>> {
        let has_other_keys = |part: &DataType| matches!(part, DataType::Map(map) if !map.key.is_string());
        let is_bad_column =
            |field: &Field| *field.name == options.corrupt_record_column && !field.data_type.is_string();
        match schema {
            _ if schema.contains(&has_other_keys) => {
                bail!(DATATYPE_MISMATCH::INVALID_XML_MAP_KEY_TYPE, "The keys of a map in XML must be strings.")
            }
            DataType::Struct(fields) if fields.iter().any(is_bad_column) => {
                bail!(INVALID_CORRUPT_RECORD_TYPE, "The column {} must be a STRING.", options.corrupt_record_column)
            }
            DataType::Struct(_) | DataType::Variant => options.times.check(schema)?,
            _ => bail!(
                DATATYPE_MISMATCH::INVALID_XML_SCHEMA,
                "XML is read as a STRUCT or a VARIANT, and not as {schema}."
            ),
        }
        Ok(Reader { schema, options, document: Document::default() })
    }

    /// The value of `xml`. If it is malformed, what could be read of it, and a way to word the error.
    pub fn read<'r>(&'r mut self, xml: &'r str) -> (Value, Option<impl FnOnce() -> Error + 'r>) {
        let flaw = self.document.scan(xml).err().unwrap_or("it ends too soon");
        let document = &self.document;
        let mut cursor = Cursor::new(document, self.options, flaw);
        let (value, problem) = match self.schema {
            DataType::Struct(fields) => {
                let (mut row, problem) = cursor.root_as_row(fields);
                if let Some(at) = fields.position(&self.options.corrupt_record_column) {
                    row[at] = if problem.is_some() { xml.into() } else { Value::Null };
                }
                (Value::Struct(row), problem)
            }
            _ => match cursor.root_as_variant() {
                Ok(value) => (value, None),
                Err(problem) => (Value::Null, Some(problem)),
            },
        };
        (value, problem.map(|problem| move || explain(problem, document).with_value(xml)))
    }
}

fn explain(problem: Problem, document: &Document) -> Error {
    let cause = match problem {
        Problem::Syntax(flaw) => flaw.to_owned(),
        Problem::Misfit(node) => format!("what `{}` holds does not fit its type in the schema", document.name(node)),
    };
    error!(
        MALFORMED_RECORD_IN_PARSING::WITHOUT_SUGGESTION,
        "The XML cannot be read: {cause}. To get NULLs for it, use the mode PERMISSIVE."
    )
}

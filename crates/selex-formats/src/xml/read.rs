//! Reads XML documents into a schema.
//!
//! Spark reads a stream of events, and a value that fails leaves the stream where it was. The fields that follow are
//! then read one level too high, or not at all. The [`Cursor`] does the same, so that partial rows match.

use selex_types::condition::{DATATYPE_MISMATCH, INVALID_CORRUPT_RECORD_TYPE, MALFORMED_RECORD_IN_PARSING};
use selex_types::{DataType, Error, Field, Result, StructType, Value, bail, error, same_name, with_stack};

use super::document::{BAD_REFERENCE, Document, Flaw, Kind, is_blank};
use super::options::XmlOptions;
use super::{scalar, variant};

/// Reads one document after another.
pub struct Reader<'a> {
    schema: &'a DataType,
    options: &'a XmlOptions,
    document: Document,
}

/// Why a document could not be read in full.
#[derive(Clone, Copy)]
enum Problem {
    Syntax(Flaw),
    /// The node that does not fit its field.
    Misfit(usize),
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
        let mut cursor = Cursor { document: &self.document, options: self.options, flaw, at: 1 };
        let (value, problem) = match (self.schema, cursor.next()) {
            (DataType::Struct(fields), root) => {
                let nothing = |problem| (vec![Value::Null; fields.len()], Some(problem));
                let (mut row, problem) =
                    root.and_then(|root| cursor.fields(fields, Some(root))).unwrap_or_else(nothing);
                if let Some(at) = fields.iter().position(|field| *field.name == self.options.corrupt_record_column) {
                    row[at] = problem.map(|_| xml).into();
                }
                (Value::Struct(row), problem)
            }
            (_, root) => match root.and_then(|root| cursor.content(root, self.schema)) {
                Ok(value) => (value, None),
                Err(problem) => (Value::Null, Some(problem)),
            },
        };
        (value, problem.map(|problem| move || explain(problem, cursor.document).with_value(xml)))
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

struct Cursor<'a> {
    document: &'a Document,
    options: &'a XmlOptions,
    /// What stopped the scan, which is met on reading past the last node.
    flaw: Flaw,
    at: usize,
}

impl Cursor<'_> {
    /// Reads to the end of the current element. A field that fails is NULL, and the first such problem is returned.
    fn fields(
        &mut self,
        fields: &StructType,
        element: Option<usize>,
    ) -> Result<(Vec<Value>, Option<Problem>), Problem> {
        let (document, options) = (self.document, self.options);
        let position = |name: &str, exactly| fields.iter().position(|field| same_name(&field.name, name, exactly));
        let (mut row, mut first_problem) = (vec![Value::Null; fields.len()], None);
        if let Some(element) = element {
            for (name, text) in options.attributes(document, element) {
                if let Some(at) = position(&name, options.case_sensitive) {
                    row[at] = self.convert(text, &fields[at].data_type, element)?;
                }
            }
        }
        loop {
            let node = self.next()?;
            match document.kind(node) {
                Kind::End => return Ok((row, first_problem)),
                Kind::Element => {
                    let field = position(options.name(document, node), options.case_sensitive);
                    let read = match field.or_else(|| position(&options.wildcard, true)) {
                        Some(at) => store(&mut row[at], &fields[at].data_type, |wanted| self.element(node, wanted)),
                        None => self.skip(node),
                    };
                    first_problem = first_problem.or(read.err());
                }
                _ if let (false, Some(at)) = (self.is_blank(node), position(&options.value_tag, true)) => {
                    let parent = document.parent(node).unwrap_or(node);
                    store(&mut row[at], &fields[at].data_type, |wanted| {
                        self.convert(document.value(node), wanted, parent)
                    })?;
                }
                _ => {}
            }
        }
    }

    fn element(&mut self, element: usize, wanted: &DataType) -> Result<Value, Problem> {
        match wanted {
            DataType::Struct(fields) => self.structure(fields, Some(element)),
            _ => self.content(element, wanted),
        }
    }

    fn structure(&mut self, fields: &StructType, element: Option<usize>) -> Result<Value, Problem> {
        let (row, problem) = with_stack(|| self.fields(fields, element))?;
        problem.map_or(Ok(Value::Struct(row)), Err)
    }

    /// Reads what is inside `element`, whose start has been read.
    fn content(&mut self, element: usize, wanted: &DataType) -> Result<Value, Problem> {
        if *wanted == DataType::Variant {
            self.skip(element)?;
            return Ok(variant::of_element(self.document, element, self.options));
        } else if wanted.is_string() {
            let markup = self.markup()?;
            return self.convert(&markup, wanted, element);
        }
        self.skip_blanks()?;
        let next = self.peek()?;
        match (self.document.kind(next), wanted) {
            (Kind::End, _) => self.next().map(|_| Value::Null),
            (_, DataType::Struct(fields)) => self.structure(fields, None),
            (Kind::Element, DataType::Map(map)) => with_stack(|| self.map(element, &map.value)),
            (Kind::Element, _) => Err(Problem::Misfit(element)),
            _ => {
                let value = self.convert(self.document.value(next), wanted, element)?;
                self.next().and_then(|_| self.skip_blanks())?;
                let end = self.next()?;
                if self.document.kind(end) == Kind::End { Ok(value) } else { Err(Problem::Misfit(element)) }
            }
        }
    }

    /// Of two entries with one key, the later value counts.
    fn map(&mut self, element: usize, wanted: &DataType) -> Result<Value, Problem> {
        let (document, options) = (self.document, self.options);
        let (mut entries, mut places) = (Vec::<(Value, Value)>::new(), foldhash::HashMap::default());
        let mut insert = |key: &str, value| match *places.entry(key.to_owned()).or_insert(entries.len()) {
            place if place < entries.len() => entries[place].1 = value,
            _ => entries.push((key.into(), value)),
        };
        for (name, text) in options.attributes(document, element) {
            insert(&name, self.convert(text, wanted, element)?);
        }
        loop {
            let node = self.next()?;
            match document.kind(node) {
                Kind::End => return Ok(Value::Map(entries)),
                Kind::Element => insert(options.name(document, node), self.content(node, wanted)?),
                _ if self.is_blank(node) => {}
                _ => insert(&options.value_tag, self.convert(document.value(node), wanted, element)?),
            }
        }
    }

    /// The rest of the current element as text, with the tags inside it and with nothing escaped.
    fn markup(&mut self) -> Result<String, Problem> {
        let (document, mut text, mut depth) = (self.document, String::new(), 0);
        loop {
            let node = self.next()?;
            match document.kind(node) {
                Kind::End if depth == 0 => return Ok(text),
                Kind::End => {
                    text.extend(["</", document.name(node), ">"]);
                    depth -= 1;
                }
                Kind::Element => {
                    let attribute = |at| [" ", document.name(at), "=\"", document.value(at), "\""];
                    let attributes = document.attributes(node).flat_map(attribute);
                    text.extend(["<", document.name(node)].into_iter().chain(attributes).chain([">"]));
                    depth += 1;
                }
                _ => text.push_str(document.value(node)),
            }
        }
    }

    fn convert(&self, text: &str, wanted: &DataType, element: usize) -> Result<Value, Problem> {
        scalar::convert(text, wanted, self.options).ok_or(Problem::Misfit(element))
    }

    fn skip(&mut self, element: usize) -> Result<(), Problem> {
        loop {
            let node = self.next()?;
            if self.document.kind(node) == Kind::End && self.document.parent(node) == Some(element) {
                return Ok(());
            }
        }
    }

    fn skip_blanks(&mut self) -> Result<(), Problem> {
        while self.peek().map(|node| self.is_blank(node))? {
            self.at += 1;
        }
        Ok(())
    }

    fn is_blank(&self, node: usize) -> bool {
        self.document.kind(node) == Kind::Text && self.document.value(node).chars().all(is_blank)
    }

    fn next(&mut self) -> Result<usize, Problem> {
        self.peek().inspect(|_| self.at += 1)
    }

    /// The next start, end or text.
    fn peek(&mut self) -> Result<usize, Problem> {
        while self.at < self.document.len() {
            match self.document.kind(self.at) {
                Kind::Element | Kind::End | Kind::Text => return Ok(self.at),
                kind => {
                    self.at += 1;
                    if kind == Kind::BadText {
                        return Err(Problem::Syntax(BAD_REFERENCE));
                    }
                }
            }
        }
        Err(Problem::Syntax(self.flaw))
    }
}

/// Sets a field to what `read` gives, or adds that to it if the field is an array.
fn store(
    field: &mut Value,
    data_type: &DataType,
    read: impl FnOnce(&DataType) -> Result<Value, Problem>,
) -> Result<(), Problem> {
    match (data_type, field) {
        (DataType::Array(array), Value::Array(elements)) => elements.push(read(&array.element)?),
        (DataType::Array(array), field) => *field = Value::Array(vec![read(&array.element)?]),
        (_, field) => *field = read(data_type)?,
    }
    Ok(())
}

//! Reads JSON Lines, arrays of objects, and objects over several lines.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::ArrayRef;
use selex_formats::columns::Builder;
use selex_formats::json::{Inference, Malformed, ReadOptions, Reader};
use selex_types::condition::UNABLE_TO_INFER_SCHEMA;
use selex_types::{DataType, Result, StructType, bail};

use super::documents::{Documents, Splitter, value_end};
use super::malformed::{Cause, Policy, Records};
use super::scan::each_input;
use super::{FormatReader, Opened, Opening, Parts, Scan};
use crate::input::{Chunk, Chunks, Input, LineCounter, Pass, Text};

/// What stands in for the document that a cut-off array lacks.
const UNCLOSED_ARRAY: Malformed = Malformed { expected: "`]`, but the file is cut off", at: 0 };

struct JsonReader {
    options: ReadOptions,
    /// The option `multiLine`. Without it, each file is looked at.
    multi_line: Option<bool>,
}

/// The documents that a batch was read from.
struct BatchRecords<'a> {
    text: &'a str,
    /// The document of each row.
    documents: Vec<Range<usize>>,
    malformed: Vec<(usize, Malformed)>,
}

pub(super) fn open(opening: &Opening) -> Result<Opened> {
    let given_options = &opening.request.options;
    let multi_line = given_options.get("multiLine").map(|_| given_options.flag("multiLine", false)).transpose()?;
    let options = ReadOptions::new(given_options, opening.settings)?.for_file(opening.policy.mode());
    let (schema, options) = match (&opening.given, &options.single_variant_column) {
        (Some(given), _) => (given.clone(), options),
        (None, Some(name)) => (StructType::new().add(name, DataType::Variant, true), options),
        (None, None) => infer(opening, &options, multi_line)?,
    };
    // A schema that JSON cannot fill is refused now, and not at the first scan.
    Reader::new(&schema.clone().into(), &options)?;
    Ok((schema, Arc::new(JsonReader { options, multi_line })))
}

fn chunks(
    input: &Arc<Input>,
    pass: Pass,
    multi_line: Option<bool>,
) -> Result<impl Iterator<Item = Result<(Chunk, Documents)>> + use<>> {
    let mut chunks = Chunks::new(input, pass, 0)?;
    let mut splitter = None;
    Ok(std::iter::from_fn(move || {
        let mut documents = Documents::Lines(0);
        let chunk = chunks.next(|text, has_ended| {
            let splitter = splitter.get_or_insert_with(|| Splitter::detect(text, multi_line));
            let (found, length) = splitter.split(text, has_ended);
            documents = found;
            length
        });
        Some(chunk.transpose()?.map(|chunk| (chunk, documents)))
    }))
}

/// The schema of all the documents, and `options` with the corrupt-record column only if the schema has one.
fn infer(opening: &Opening, options: &ReadOptions, multi_line: Option<bool>) -> Result<(StructType, ReadOptions)> {
    let chunks = each_input(opening.inputs.to_vec(), move |input| chunks(input, Pass::First, multi_line));
    let mut all = Inference::new(options);
    let options = options.clone();
    let policy = opening.policy;
    let infer = move |(chunk, documents): (Chunk, _)| infer_chunk(&chunk.into_text(), documents, &options, policy);
    for inference in opening.workers.map_in_order(chunks, infer) {
        all.merge(inference?);
    }
    let (schema, options) = all.into_columns()?;
    if schema.is_empty() && opening.request.as_saved {
        bail!(UNABLE_TO_INFER_SCHEMA, "{} holds no JSON object with a field. Is it empty?", opening.inputs[0].name);
    }
    Ok((schema, options))
}

fn infer_chunk(text: &Text, mut documents: Documents, options: &ReadOptions, policy: Policy) -> Result<Inference> {
    let mut inference = Inference::new(options);
    while let Some(document) = documents.next(text.as_str().as_bytes()) {
        let added = if document.is_empty() {
            inference.add_malformed();
            Err(UNCLOSED_ARRAY)
        } else {
            inference.add(text.as_str(), document.clone())
        };
        if let Err(malformed) = added
            && policy == Policy::Fail
        {
            let not_utf8 = Cause::not_utf8(text, document.clone());
            return Err(not_utf8.unwrap_or_else(|| cause(text.as_str(), document, malformed)).into_error(text));
        }
        inference.check()?;
    }
    Ok(inference)
}

impl FormatReader for JsonReader {
    fn parts(&self, input: &Arc<Input>, scan: &Arc<Scan>) -> Result<Parts> {
        let options = self.options.clone();
        let scan = scan.clone();
        Ok(Box::new(chunks(input, Pass::Last, self.multi_line)?.map(move |found| {
            let (chunk, mut documents) = found?;
            let mut reader = Reader::new(&scan.columns.clone().into(), &options)?;
            let scan = scan.clone();
            Ok(chunk.decode(move |text, lines| next_batch(text, &mut documents, &mut reader, &scan, lines)))
        })))
    }

    fn has_records(&self) -> bool {
        true
    }

    fn corrupt_column(&self) -> Option<&str> {
        self.options.corrupt_record_column.as_deref()
    }
}

fn next_batch(
    text: &Text,
    documents: &mut Documents,
    reader: &mut Reader,
    scan: &Scan,
    lines: &mut LineCounter,
) -> Result<Option<ArrayRef>> {
    let mut records =
        BatchRecords { text: text.as_str(), documents: Vec::with_capacity(scan.batch_size), malformed: Vec::new() };
    while records.documents.len() < scan.batch_size
        && let Some(document) = documents.next(records.text.as_bytes())
    {
        let first_row = records.documents.len();
        let pushed = if document.is_empty() {
            reader.push_null();
            Err(UNCLOSED_ARRAY)
        } else {
            reader.push_rows(records.text, document.clone())
        };
        // A document that is an array gives a row for each element.
        records.documents.resize(reader.rows(), document);
        if let Err(malformed) = pushed {
            records.malformed.extend((first_row..reader.rows()).map(|row| (row, malformed)));
        }
    }
    if records.documents.is_empty() {
        return Ok(None);
    }
    scan.policy.apply(reader.finish()?, &records, text, lines).map(Some)
}

impl Records for BatchRecords<'_> {
    fn range(&self, row: usize) -> Range<usize> {
        self.documents[row].clone()
    }

    fn malformed(&self) -> Vec<usize> {
        self.malformed.iter().map(|&(row, _)| row).collect()
    }

    fn cause(&self, row: usize) -> Cause {
        let (_, malformed) = self.malformed[self.malformed.partition_point(|&(earlier, _)| earlier < row)];
        cause(self.text, self.range(row), malformed)
    }
}

fn cause(text: &str, range: Range<usize>, malformed: Malformed) -> Cause {
    let document = &text[range.clone()];
    if document.is_empty() {
        return Cause { at: range.start, column: None, message: format!("expected {}.", malformed.expected) };
    }
    let at = document.floor_char_boundary(malformed.at);
    let message = format!("{}.{}", malformed.explain(document), hint(document, at));
    Cause { at: range.start + at, column: None, message }
}

/// A sentence, with a space before it, on the usual mistake that makes `document` malformed at byte `at`.
fn hint(document: &str, at: usize) -> &'static str {
    let rest = document[at..].trim_start();
    if rest.starts_with("//") || rest.starts_with("/*") {
        " For comments, set the option allowComments."
    } else if document.starts_with("```") {
        " That is a Markdown fence: remove it."
    } else if document.trim() == "{" {
        " For records of several lines, set the option multiLine."
    } else if document[..at].trim_end().ends_with(',') && rest.starts_with(['}', ']']) {
        " JSON has no comma after the last item."
    } else if rest.is_empty() || is_unclosed_object(document) {
        " The record is cut off."
    } else {
        ""
    }
}

fn is_unclosed_object(document: &str) -> bool {
    document.starts_with('{')
        && !document.trim_end().ends_with(['}', ','])
        && value_end(document.as_bytes(), 0).is_none()
}

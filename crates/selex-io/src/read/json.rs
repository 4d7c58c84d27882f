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
use super::{FormatReader, Opened, Opening, Part, Parts, Scan, flatten};
use crate::input::{Chunk, Chunks, Input, Pass, Text};

#[derive(Clone)]
struct JsonReader {
    options: ReadOptions,
    multi_line: Option<bool>,
}

/// The documents that a batch was read from.
struct Read<'a> {
    text: &'a str,
    /// For each row.
    documents: Vec<Range<usize>>,
    malformed: Vec<(usize, Malformed)>,
}

/// What stands in for the document that a cut-off array lacks.
const UNCLOSED_ARRAY: Malformed = Malformed { expected: "`]`, but the file is cut off", at: 0 };

pub(super) fn open(opening: &Opening) -> Result<Opened> {
    let options = &opening.request.options;
    let mut reader = JsonReader {
        options: ReadOptions::new(options, opening.settings)?.for_file(opening.policy.mode()),
        multi_line: options.get("multiLine").map(|_| options.flag("multiLine", false)).transpose()?,
    };
    let schema = match (&opening.given, &reader.options.single_variant_column) {
        (Some(given), _) => given.clone(),
        (None, Some(name)) => StructType::new().add(name, DataType::Variant, true),
        (None, None) => reader.infer(opening)?,
    };
    Reader::new(&schema.clone().into(), &reader.options)?;
    Ok((schema, Arc::new(reader)))
}

impl JsonReader {
    fn chunks(
        &self,
        input: &Arc<Input>,
        pass: Pass,
    ) -> Result<impl Iterator<Item = Result<(Chunk, Documents)>> + use<>> {
        let (mut chunks, mut splitter, multi_line) = (Chunks::new(input, pass, 0)?, None, self.multi_line);
        Ok(std::iter::from_fn(move || {
            let mut found = Documents::Lines(0);
            let chunk = chunks.next(|text, ended| {
                let len;
                (found, len) = splitter.get_or_insert_with(|| Splitter::detect(text, multi_line)).split(text, ended);
                len
            });
            Some(chunk.transpose()?.map(|chunk| (chunk, found)))
        }))
    }

    /// Also settles whether there is a corrupt-record column.
    fn infer(&mut self, opening: &Opening) -> Result<StructType> {
        let (reader, options, policy) = (self.clone(), self.options.clone(), opening.policy);
        let chunks = flatten(opening.inputs.to_vec(), move |input| reader.chunks(input, Pass::First));
        let infer = move |(chunk, mut documents): (Chunk, Documents)| {
            let (text, mut inference) = (chunk.into_text(), Inference::new(&options));
            while let Some(document) = documents.next(text.as_str().as_bytes()) {
                let added = if document.is_empty() {
                    inference.add_malformed();
                    Err(UNCLOSED_ARRAY)
                } else {
                    inference.add(text.as_str(), document.clone())
                };
                if let (Err(malformed), Policy::Fail) = (added, policy) {
                    let not_utf8 = text.first_mended(document.clone()).map(Cause::not_utf8);
                    return Err(not_utf8
                        .unwrap_or_else(|| cause(text.as_str(), document, malformed))
                        .into_error(&text));
                }
                inference.check()?;
            }
            Ok(inference)
        };
        let mut all = Inference::new(&self.options);
        for inference in opening.execution.map_in_order(chunks, infer) {
            all.merge(inference?);
        }
        let fields;
        (fields, self.options) = all.into_columns()?;
        if fields.is_empty() && opening.request.as_saved {
            bail!(UNABLE_TO_INFER_SCHEMA, "{} holds no JSON object with a field. Is it empty?", opening.inputs[0].name);
        }
        Ok(fields)
    }
}

impl FormatReader for JsonReader {
    fn parts(&self, input: &Arc<Input>, scan: &Arc<Scan>) -> Result<Parts> {
        let (options, scan) = (self.options.clone(), scan.clone());
        Ok(Box::new(self.chunks(input, Pass::Last)?.map(move |found| {
            let ((chunk, mut documents), scan) = (found?, scan.clone());
            let mut reader = Reader::new(&scan.wanted.clone().into(), &options)?;
            Ok(chunk.decode(move |text, line| next_batch(text, &mut documents, &mut reader, &scan, line).transpose())
                as Part)
        })))
    }
}

fn next_batch(
    text: &Text,
    documents: &mut Documents,
    reader: &mut Reader,
    scan: &Scan,
    line: &mut (usize, u64),
) -> Result<Option<ArrayRef>> {
    let mut read =
        Read { text: text.as_str(), documents: Vec::with_capacity(scan.rows_per_batch), malformed: Vec::new() };
    while read.documents.len() < scan.rows_per_batch
        && let Some(document) = documents.next(read.text.as_bytes())
    {
        let first = read.documents.len();
        let mut pushed = reader.push_rows(read.text, document.clone());
        if document.is_empty() {
            reader.push_null();
            pushed = Err(UNCLOSED_ARRAY);
        }
        read.documents.resize(reader.rows(), document);
        if let Err(malformed) = pushed {
            read.malformed.extend((first..reader.rows()).map(|row| (row, malformed)));
        }
    }
    (!read.documents.is_empty()).then(|| scan.policy.apply(reader.finish()?, &read, text, line)).transpose()
}

impl Records for Read<'_> {
    fn range(&self, row: usize) -> Range<usize> {
        self.documents[row].clone()
    }

    fn malformed(&self) -> Vec<usize> {
        self.malformed.iter().map(|&(row, _)| row).collect()
    }

    fn cause(&self, row: usize) -> Cause {
        cause(self.text, self.range(row), self.malformed[self.malformed.partition_point(|&(at, _)| at < row)].1)
    }
}

fn cause(text: &str, document: Range<usize>, malformed: Malformed) -> Cause {
    let (start, document) = (document.start, &text[document]);
    let at = document.floor_char_boundary(malformed.at);
    let rest = document[at..].trim_start();
    let hint = match () {
        () if document.is_empty() => {
            return Cause { at: start, column: None, message: format!("expected {}.", malformed.expected) };
        }
        () if rest.starts_with("//") || rest.starts_with("/*") => " For comments, set the option allowComments.",
        () if document.starts_with("```") => " That is a Markdown fence: remove it.",
        () if document.trim() == "{" => " For records of several lines, set the option multiLine.",
        () if document[..at].trim_end().ends_with(',') && rest.starts_with(['}', ']']) => {
            " JSON has no comma after the last item."
        }
        () if rest.is_empty() || value_is_open(document) => " The record is cut off.",
        () => "",
    };
    Cause { at: start + at, column: None, message: format!("{}.{hint}", malformed.explain(document)) }
}

fn value_is_open(document: &str) -> bool {
    document.starts_with('{')
        && !document.trim_end().ends_with(['}', ','])
        && value_end(document.as_bytes(), 0).is_none()
}

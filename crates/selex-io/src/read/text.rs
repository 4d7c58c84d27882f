//! Reads each line of a file, or the whole of it, as one string.

use std::ops::Range;
use std::sync::Arc;

use memchr::memmem;
use selex_types::condition::INVALID_OPTIONS;
use selex_types::layout::{self, BytesBuilder};
use selex_types::{DataType, Result, StructType, bail};

use super::malformed::{Cause, Records};
use super::{FormatReader, Opened, Opening, Parts, Scan};
use crate::format::check_text_schema;
use crate::input::{Chunks, Input, LineCounter, NOT_UTF8, Pass, ReadRows, Text};

/// What ends a row.
#[derive(Clone)]
enum Terminator {
    /// A line feed, a carriage return, or both.
    LineBreak,
    /// The option `lineSep`.
    Given(Arc<memmem::Finder<'static>>),
    EndOfFile,
}

/// Where the rows of one batch lie in their text.
struct Lines(Vec<Range<usize>>);

pub(super) fn open(opening: &Opening) -> Result<Opened> {
    let options = &opening.request.options;
    let terminator = match options.get("lineSep") {
        Some("") => bail!(INVALID_OPTIONS, "The option `lineSep` needs at least one character."),
        _ if options.flag("wholetext", false)? => Terminator::EndOfFile,
        Some(given) => Terminator::Given(Arc::new(memmem::Finder::new(given).into_owned())),
        None => Terminator::LineBreak,
    };
    let schema = opening.given.clone().unwrap_or_else(|| StructType::new().add("value", DataType::STRING, true));
    check_text_schema(&schema)?;
    Ok((schema, Arc::new(terminator)))
}

impl FormatReader for Terminator {
    fn parts(&self, input: &Arc<Input>, scan: &Arc<Scan>) -> Result<Parts> {
        let mut chunks = Chunks::new(input, Pass::Last, 0)?;
        let terminator = self.clone();
        let scan = scan.clone();
        Ok(Box::new(std::iter::from_fn(move || {
            let chunk = chunks.next(|text, has_ended| if has_ended { text.len() } else { terminator.whole_rows(text) });
            let terminator = terminator.clone();
            let scan = scan.clone();
            let mut position = 0;
            let next = move |text: &Text, lines: &mut LineCounter| terminator.batch(text, &mut position, &scan, lines);
            Some(chunk.transpose()?.map(|chunk| chunk.decode(next)))
        })))
    }
}

impl Terminator {
    /// The length of the rows in `text` that are sure to be complete, though more text follows.
    fn whole_rows(&self, text: &[u8]) -> usize {
        match self {
            Self::LineBreak => {
                // A last carriage return may be the first half of a line break.
                let settled = text.strip_suffix(b"\r").unwrap_or(text);
                memchr::memrchr2(b'\n', b'\r', settled).map_or(0, |at| at + 1)
            }
            // A search from the end could split `||` out of `|||` at another place than the rows do.
            Self::Given(finder) => finder.find_iter(text).last().map_or(0, |at| at + finder.needle().len()),
            Self::EndOfFile => 0,
        }
    }

    /// Where the first terminator of `text` lies.
    fn find(&self, text: &[u8]) -> Option<Range<usize>> {
        match self {
            Self::LineBreak => {
                let at = memchr::memchr2(b'\n', b'\r', text)?;
                Some(at..at + if text[at..].starts_with(b"\r\n") { 2 } else { 1 })
            }
            Self::Given(finder) => finder.find(text).map(|at| at..at + finder.needle().len()),
            Self::EndOfFile => None,
        }
    }

    /// The rows of `text` from `position`, which moves past them.
    fn batch(
        &self,
        text: &Text,
        position: &mut usize,
        scan: &Scan,
        counter: &mut LineCounter,
    ) -> Result<Option<ReadRows>> {
        let bytes = text.as_str().as_bytes();
        let first = *position;
        let mut lines = Vec::new();
        while lines.len() < scan.batch_size && *position < bytes.len() {
            let rest = &bytes[*position..];
            let terminator = self.find(rest).unwrap_or(rest.len()..rest.len());
            lines.push(*position..*position + terminator.start);
            *position += terminator.end;
        }
        if lines.is_empty() {
            return Ok(None);
        }
        let mut columns = Vec::new();
        if !scan.columns.is_empty() {
            let mut values = BytesBuilder::with_capacity(lines.len(), *position - first + 64);
            for line in &lines {
                values.push_range(bytes, line.clone());
            }
            columns.push(values.into_strings(None)?);
        }
        let rows = layout::structure(columns, None, lines.len());
        scan.policy.apply(rows, &Lines(lines), text, counter).map(Some)
    }
}

/// Only its encoding can be wrong with a line, and the policy checks that itself.
impl Records for Lines {
    fn range(&self, row: usize) -> Range<usize> {
        self.0[row].clone()
    }

    fn malformed(&self) -> Vec<usize> {
        Vec::new()
    }

    fn cause(&self, row: usize) -> Cause {
        Cause { at: self.0[row].start, column: None, message: NOT_UTF8.to_owned() }
    }
}

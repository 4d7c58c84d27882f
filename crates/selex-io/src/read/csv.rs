//! Reads CSV files: first what stands above the rows of each, and then the rows.

use std::ops::Range;
use std::sync::Arc;

use selex_formats::csv::{Batch, Inference, ReadOptions, Reader, Usage, whole_records};
use selex_types::condition::UNABLE_TO_INFER_SCHEMA;
use selex_types::{DataType, Field, Result, StructType, bail, layout, same_name};

use super::heading::{Heading, HeadingOptions};
use super::malformed::{Cause, Records};
use super::{FormatReader, Opened, Opening, Part, Parts, Scan, flatten};
use crate::input::{Chunk, Chunks, Input, Pass};

#[derive(Clone)]
struct CsvReader {
    schema: StructType,
    options: ReadOptions,
    heading: HeadingOptions,
    /// Whether the names in each header say where the columns of `schema` are. If not, its order does.
    binds_by_name: bool,
}

/// One file, ready to be read.
struct Layout {
    /// The columns in the order of this file.
    schema: StructType,
    options: ReadOptions,
    heading: Heading,
}

/// The records that a batch was read from, which start at `offset` in their chunk.
struct Read<'a> {
    batch: &'a Batch<'a>,
    offset: usize,
}

pub(super) fn open(opening: &Opening) -> Result<Opened> {
    let (request, given) = (opening.request, &opening.given);
    let mut options = ReadOptions::new(&request.options, Usage::File, opening.settings)?;
    // A name that comes from the file is one of its data.
    options.corrupt_column.take_if(|_| given.is_none());
    let width = given.as_ref().map(|given| given.names().filter(|name| !options.is_corrupt_column(name)).count());
    let heading = HeadingOptions::new(opening, width)?;
    let binds_by_name = heading.has_header && (given.is_none() || !request.options.flag("enforceSchema", true)?);
    let mut reader = CsvReader { schema: given.clone().unwrap_or_default(), options, heading, binds_by_name };
    if given.is_none() {
        for input in opening.inputs {
            let names = Heading::read(input, &reader.options.dialect, &reader.heading)?.names;
            reader.schema = names.into_iter().map(|name| Field::new(name, DataType::STRING, true)).collect();
            if !reader.schema.is_empty() {
                break;
            }
        }
        if reader.schema.is_empty() && request.as_saved {
            bail!(UNABLE_TO_INFER_SCHEMA, "{} is empty: it has not even a header.", opening.inputs[0].name);
        }
        if request.options.flag("inferSchema", false)? {
            reader.schema = reader.infer(opening)?;
        }
    }
    Reader::new(&reader.schema, &reader.schema, reader.options.clone())?;
    Ok((reader.schema.clone(), Arc::new(reader)))
}

impl CsvReader {
    fn layout(&self, input: &Input) -> Result<Layout> {
        let heading = Heading::read(input, &self.options.dialect, &self.heading)?;
        let mut options = self.options.clone();
        options.dialect = heading.dialect.clone();
        // So is one that the header has, if the schema has no column to spare.
        options.corrupt_column.take_if(|name| heading.names.len() == self.schema.len() && heading.names.contains(name));
        if !self.binds_by_name || heading.names.is_empty() {
            return Ok(Layout { schema: self.schema.clone(), options, heading });
        }
        let is_data = |field: &&Field| !options.is_corrupt_column(&field.name);
        let named = |name: &String| {
            let at =
                self.schema.position(name).or_else(|| self.schema.names().position(|own| same_name(own, name, false)));
            at.map(|at| self.schema[at].clone())
        };
        let fields: Option<Vec<Field>> = heading.names.iter().map(named).collect();
        let Some(fields) = fields.filter(|fields| fields.len() == self.schema.iter().filter(is_data).count()) else {
            let (found, expected) = (heading.names.join(", "), self.schema.names().collect::<Vec<_>>().join(", "));
            let cause = format!("its columns are {found}, and not {expected}. To read it by position, give a schema.");
            return Err(input.malformed(heading.line, cause));
        };
        let corrupt = self.schema.iter().filter(|field| !is_data(field)).cloned();
        Ok(Layout { schema: fields.into_iter().chain(corrupt).collect(), options, heading })
    }

    fn chunks(
        &self,
        input: &Arc<Input>,
        pass: Pass,
    ) -> Result<impl Iterator<Item = Result<(Chunk, Arc<Layout>)>> + use<>> {
        let layout = Arc::new(self.layout(input)?);
        let mut chunks = Chunks::new(input, pass, layout.heading.size)?;
        let input = input.clone();
        Ok(std::iter::from_fn(move || {
            let chunk = chunks.next(|text, ended| match ended {
                true => {
                    layout.note_empty_rows(text, &input);
                    text.len()
                }
                false => whole_records(text, &layout.options.dialect),
            });
            Some(chunk.transpose()?.map(|chunk| (chunk, layout.clone())))
        }))
    }

    fn infer(&self, opening: &Opening) -> Result<StructType> {
        let reader = self.clone();
        let chunks = flatten(opening.inputs.to_vec(), move |input| reader.chunks(input, Pass::First));
        let mut all = Inference::new(self.options.clone(), &opening.request.options, opening.settings)?;
        let fresh = all.clone();
        let infer = move |(chunk, layout): (Chunk, Arc<Layout>)| {
            let mut inference = fresh.clone();
            inference.add_lines(chunk.into_text().as_str(), &layout.options.dialect, layout.schema.len());
            Ok((inference, layout))
        };
        for found in opening.execution.map_in_order(chunks, infer) {
            let (inference, layout) = found?;
            all.merge(&inference, layout.schema.names().map(|name| self.schema.position(name).unwrap_or_default()));
        }
        let types = all.types().chain(std::iter::repeat(DataType::STRING));
        Ok(self.schema.iter().zip(types).map(|(field, found)| field.with_type(found)).collect())
    }
}

impl Layout {
    /// A spreadsheet saves rows that were only formatted. They look like rows of NULLs, and so are kept.
    fn note_empty_rows(&self, end_of_file: &[u8], input: &Input) {
        let empty = self.options.dialect.separator.repeat(self.schema.len().saturating_sub(1));
        let lines = end_of_file.strip_suffix(b"\n").unwrap_or(end_of_file).rsplit(|&byte| byte == b'\n');
        let count = lines.take_while(|line| line.strip_suffix(b"\r").unwrap_or(line) == empty.as_bytes()).count();
        if count > 1 && !self.options.skips_empty_rows {
            let advice = "To leave such rows out, set the option skipEmptyRows=true";
            input
                .progress
                .note(format!("{} ends in {count} empty rows, which are read as NULLs. {advice}.", input.name));
        }
    }
}

impl FormatReader for CsvReader {
    fn parts(&self, input: &Arc<Input>, scan: &Arc<Scan>) -> Result<Parts> {
        let scan = scan.clone();
        Ok(Box::new(self.chunks(input, Pass::Last)?.map(move |found| {
            let ((chunk, layout), scan) = (found?, scan.clone());
            let (reader, mut next) = (Reader::new(&layout.schema, &scan.wanted, layout.options.clone())?, 0);
            Ok(chunk.decode(move |text, line| {
                let (offset, mut batch) = (next, reader.batch(&text.as_str()[next..]));
                next += batch.read_lines(scan.rows_per_batch);
                (batch.rows() > 0).then(|| {
                    let rows = layout::structure(batch.columns()?, None, batch.rows());
                    scan.policy.apply(rows, &Read { batch: &batch, offset }, text, line)
                })
            }) as Part)
        })))
    }
}

impl Records for Read<'_> {
    fn range(&self, row: usize) -> Range<usize> {
        let range = self.batch.range(row);
        self.offset + range.start..self.offset + range.end
    }

    fn malformed(&self) -> Vec<usize> {
        self.batch.malformed().collect()
    }

    fn cause(&self, row: usize) -> Cause {
        let message = self.batch.explain(row);
        Cause { at: self.range(row).start, column: self.batch.failed_column(row).map(str::to_owned), message }
    }
}

//! Writes Parquet. Each thread encodes whole row groups from the rows that it has just computed.
//!
//! The `parquet` crate writes page headers and the footer. The pages are encoded here, because on columns of strings
//! its encoders and statistics take longer than reading and computing the rows.

mod codec;
mod column;
mod dictionary;
mod hybrid;
mod levels;
mod schema;
mod values;

use std::io::Write;
use std::sync::Arc;

use arrow_array::{Array, ArrayRef};
use codec::Codec;
use column::{Chunk, Column};
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::SchemaDescriptor;
use selex_formats::options::Options;
use selex_types::{DataType, Error, Result, StructType};

use super::SPARK_SCHEMA_KEY;
use crate::error::write_failed;
use crate::output::{Encoding, Stream};

/// Rows are encoded this many at a time, to stay in the cache.
const STRIP: usize = 4096;
/// Rows that reach either size are worth a row group. Fewer wait for those that follow.
const LEAST: Size = Size { rows: 16 << 10, bytes: 2 << 20 };
/// A row group ends at either size.
const MOST: Size = Size { rows: 1 << 20, bytes: 128 << 20 };

/// How rows of one schema are written.
pub(crate) struct ParquetEncoding {
    rows: DataType,
    descriptor: SchemaDescriptor,
    codec: Codec,
}

/// Rows on their way to a file: first those in finished row groups, and then the rest.
#[derive(Default)]
pub(crate) struct RowGroups {
    finished: Vec<Vec<Chunk>>,
    /// The columns of the row group that is being encoded, once it has been begun.
    open: Vec<Column>,
    waiting: Vec<ArrayRef>,
    /// Of the rows that are open or waiting.
    size: Size,
}

#[derive(Clone, Copy, Default)]
struct Size {
    rows: usize,
    bytes: usize,
}

/// A file that is being written, and the rows that wait for a row group.
pub(crate) struct ParquetFile {
    writer: SerializedFileWriter<Stream>,
    rest: RowGroups,
}

impl ParquetEncoding {
    pub(crate) fn new(schema: &StructType, options: &Options) -> Result<Self> {
        Ok(Self {
            rows: DataType::Struct(schema.as_nullable()),
            descriptor: SchemaDescriptor::new(schema::message(schema).map_err(failed)?),
            codec: Codec::named(options.get("compression").unwrap_or("snappy"))?,
        })
    }

    fn encode_waiting(&self, groups: &mut RowGroups) -> Result<()> {
        if groups.open.is_empty() {
            groups.open = self.descriptor.columns().iter().map(|leaf| Column::new(leaf.clone(), self.codec)).collect();
        }
        for rows in groups.waiting.drain(..) {
            for start in (0..rows.len()).step_by(STRIP) {
                let mut columns = groups.open.iter_mut();
                let strip = rows.slice(start, STRIP.min(rows.len() - start));
                levels::shred(&strip, &self.rows, &mut |values, data_type, levels| {
                    let column = columns.next().ok_or_else(|| Error::internal("a leaf has no Parquet column"))?;
                    column.push(values, data_type, levels).map_err(failed)
                })?;
            }
        }
        Ok(())
    }

    fn finish_group(&self, groups: &mut RowGroups) -> Result<()> {
        if groups.size.rows > 0 {
            self.encode_waiting(groups)?;
            let rows = std::mem::take(&mut groups.size).rows;
            let chunks = groups.open.drain(..).map(|column| column.close(rows).map_err(failed));
            groups.finished.push(chunks.collect::<Result<_>>()?);
        }
        Ok(())
    }
}

impl Encoding for ParquetEncoding {
    type Piece = RowGroups;
    type File = ParquetFile;

    fn encode(&self, groups: &mut RowGroups, rows: ArrayRef) -> Result<()> {
        groups.size.rows += rows.len();
        groups.size.bytes += rows.to_data().get_slice_memory_size()?;
        groups.waiting.push(rows);
        match groups.size {
            size if size.reaches(MOST) => self.finish_group(groups),
            size if size.reaches(LEAST) => self.encode_waiting(groups),
            _ => Ok(()),
        }
    }

    fn seal(&self, groups: &mut RowGroups) -> Result<()> {
        if groups.open.is_empty() { Ok(()) } else { self.finish_group(groups) }
    }

    fn create(&self, stream: Stream) -> Result<ParquetFile> {
        // Without a version, Spark cannot tell that old dates are in the proleptic calendar, and refuses them.
        let notes = [(SPARK_SCHEMA_KEY, self.rows.to_json().to_string()), ("org.apache.spark.version", "4.3.0".into())];
        let notes = notes.map(|(key, value)| KeyValue::new(key.to_owned(), value));
        let properties = WriterProperties::builder().set_key_value_metadata(Some(notes.into())).build();
        let writer = SerializedFileWriter::new(stream, self.descriptor.root_schema_ptr(), Arc::new(properties));
        Ok(ParquetFile { writer: writer.map_err(failed)?, rest: RowGroups::default() })
    }

    fn append(&self, file: &mut ParquetFile, piece: RowGroups) -> Result<usize> {
        if !piece.finished.is_empty() {
            self.flush(file)?;
            file.write(piece.finished).map_err(failed)?;
        }
        file.rest.waiting.extend(piece.waiting);
        file.rest.size.rows += piece.size.rows;
        Ok(piece.size.bytes)
    }

    fn flush(&self, file: &mut ParquetFile) -> Result<()> {
        self.finish_group(&mut file.rest)?;
        let finished = std::mem::take(&mut file.rest.finished);
        file.write(finished).map_err(failed)
    }

    fn finish(&self, mut file: ParquetFile) -> Result<()> {
        self.flush(&mut file)?;
        file.writer.finish().map_err(failed)?;
        file.writer.inner_mut().flush().map_err(write_failed)
    }
}

impl ParquetFile {
    fn write(&mut self, groups: Vec<Vec<Chunk>>) -> Result<(), ParquetError> {
        for chunks in groups {
            let mut group = self.writer.next_row_group()?;
            chunks.into_iter().try_for_each(|chunk| group.append_column(&chunk.bytes, chunk.summary))?;
            group.close()?;
        }
        Ok(())
    }
}

impl Size {
    fn reaches(self, limit: Size) -> bool {
        self.rows >= limit.rows || self.bytes >= limit.bytes
    }
}

fn failed(error: ParquetError) -> Error {
    write_failed(match error {
        ParquetError::External(cause) => cause.downcast().map_or_else(std::io::Error::other, |cause| *cause),
        other => std::io::Error::other(other),
    })
}

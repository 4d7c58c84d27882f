//! Writes row groups and the footer of a file, through the `parquet` crate.
//!
//! That crate declares floating-point columns to be in `IEEE_754_TOTAL_ORDER`, and has no setting for it. Many readers
//! in use do not know that order and refuse the whole file. So the footer is held back, and its list of column orders
//! is rewritten to say `TYPE_ORDER`, which is the order that the statistics follow.

use std::io::{self, Write};
use std::sync::Arc;

use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::SchemaDescriptor;
use selex_types::DataType;

use super::chunk::Chunk;
use crate::filesystem::StagedFile;
use crate::parquet::SPARK_SCHEMA_KEY;

/// Two members of Thrift's union `ColumnOrder`, in the compact protocol: a field header, and the ends of two structs.
const TYPE_ORDER: [u8; 3] = [0x1C, 0, 0];
const IEEE_754_TOTAL_ORDER: [u8; 3] = [0x2C, 0, 0];
/// The column orders are the last field of the footer. After them come its end, its length, and `PAR1`.
const BYTES_AFTER_ORDERS: usize = 1 + 4 + 4;

pub(super) struct FileWriter {
    writer: SerializedFileWriter<Output>,
}

/// Passes bytes on to a file, until the footer begins.
struct Output {
    /// It is taken when the file is finished.
    file: Option<Box<dyn StagedFile>>,
    footer: Vec<u8>,
}

impl FileWriter {
    pub(super) fn new(file: Box<dyn StagedFile>, schema: &SchemaDescriptor, row_type: &DataType) -> Result<Self> {
        let notes = vec![
            KeyValue::new(SPARK_SCHEMA_KEY.to_owned(), row_type.to_json().to_string()),
            // Without a version, Spark cannot tell that old dates are in the proleptic calendar, and refuses them.
            KeyValue::new("org.apache.spark.version".to_owned(), "4.3.0".to_owned()),
        ];
        let properties = WriterProperties::builder().set_key_value_metadata(Some(notes)).build();
        let output = Output { file: Some(file), footer: Vec::new() };
        Ok(Self { writer: SerializedFileWriter::new(output, schema.root_schema_ptr(), Arc::new(properties))? })
    }

    pub(super) fn write_row_group(&mut self, chunks: Vec<Chunk>) -> Result<()> {
        let mut group = self.writer.next_row_group()?;
        for chunk in chunks {
            group.append_column(&chunk.bytes, chunk.description)?;
        }
        group.close().map(drop)
    }

    pub(super) fn finish(mut self) -> Result<()> {
        let mut file = self.writer.inner_mut().file.take().ok_or_else(|| general("the file was finished twice"))?;
        let columns = self.writer.schema_descr().num_columns();
        let mut footer = self.writer.into_inner()?.footer;
        declare_type_order(&mut footer, columns)?;
        file.write_all(&footer)?;
        Ok(file.finish()?)
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.file {
            Some(file) => file.write(bytes),
            None => self.footer.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Fails if the footer is not laid out as expected, so that a new version of the crate cannot damage files unnoticed.
fn declare_type_order(footer: &mut [u8], columns: usize) -> Result<()> {
    let unexpected = || general("the footer does not end in its column orders");
    let length = columns * TYPE_ORDER.len();
    let start = footer.len().checked_sub(length + BYTES_AFTER_ORDERS).ok_or_else(unexpected)?;
    for order in footer[start..][..length].as_chunks_mut().0 {
        if *order != TYPE_ORDER && *order != IEEE_754_TOTAL_ORDER {
            return Err(unexpected());
        }
        *order = TYPE_ORDER;
    }
    Ok(())
}

fn general(message: &str) -> ParquetError {
    ParquetError::General(message.to_owned())
}

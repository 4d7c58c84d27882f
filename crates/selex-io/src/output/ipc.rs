//! Writes Arrow IPC: the stream form to standard output and `.arrows` files, and else the file form.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_ipc::writer::{FileWriter, StreamWriter};
use arrow_schema::{ArrowError, SchemaRef};
use selex_types::arrow::{export_batch, schema_to_arrow};
use selex_types::{Error, Result, StructType};

use super::Encoding;
use crate::error::write_failed;
use crate::filesystem::StagedFile;

pub(super) struct IpcEncoding {
    schema: SchemaRef,
    is_stream: bool,
}

pub(super) enum IpcFile {
    File(FileWriter<Box<dyn StagedFile>>),
    Stream(StreamWriter<Box<dyn StagedFile>>),
}

impl IpcEncoding {
    pub(super) fn new(schema: &StructType, path: &str) -> Self {
        let is_stream = path == "-" || crate::format::extension(path) == "arrows";
        Self { schema: Arc::new(schema_to_arrow(schema)), is_stream }
    }
}

impl Encoding for IpcEncoding {
    type Piece = Vec<RecordBatch>;
    type File = IpcFile;

    fn encode(&self, batches: &mut Self::Piece, rows: ArrayRef) -> Result<()> {
        batches.push(export_batch(&self.schema, rows.as_struct().columns(), rows.len())?);
        Ok(())
    }

    fn create(&self, file: Box<dyn StagedFile>) -> Result<IpcFile> {
        if self.is_stream {
            StreamWriter::try_new(file, &self.schema).map(IpcFile::Stream).map_err(failed)
        } else {
            FileWriter::try_new(file, &self.schema).map(IpcFile::File).map_err(failed)
        }
    }

    fn append(&self, file: &mut IpcFile, batches: Self::Piece) -> Result<()> {
        for batch in &batches {
            match file {
                IpcFile::File(writer) => writer.write(batch).map_err(failed)?,
                IpcFile::Stream(writer) => writer.write(batch).map_err(failed)?,
            }
        }
        Ok(())
    }

    fn finish(&self, file: IpcFile) -> Result<()> {
        let ended = match file {
            IpcFile::File(writer) => writer.into_inner(),
            IpcFile::Stream(writer) => writer.into_inner(),
        };
        ended.map_err(failed)?.finish().map_err(write_failed)
    }
}

fn failed(error: ArrowError) -> Error {
    match error {
        ArrowError::IoError(_, cause) => write_failed(cause),
        other => other.into(),
    }
}

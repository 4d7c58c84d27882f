//! Batches on disk, for operators whose data does not fit in memory.
//!
//! An operator appends all its runs and partitions to one file, in Arrow's stream format, and keeps where each batch
//! lies. The file has no name, so no other user can open it, and the system frees it however the process ends.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::{env, io};

use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_buffer::{Buffer, MutableBuffer};
use arrow_ipc::reader::StreamDecoder;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::{Field, Schema};
use selex_types::condition::CANNOT_SPILL;
use selex_types::{Error, Result, Settings, error};

use crate::Batch;

/// A temporary file that any thread can add batches to. It is gone once it and all its batches are dropped.
#[derive(Clone)]
pub(crate) struct SpillFile(Arc<OpenFile>);

struct OpenFile {
    file: Mutex<File>,
    directory: PathBuf,
}

/// A batch in a [`SpillFile`].
#[derive(Clone)]
pub(crate) struct SpilledBatch {
    file: SpillFile,
    start: u64,
    /// Its size on disk, and about its size in memory.
    pub bytes: usize,
    pub rows: usize,
}

impl SpillFile {
    pub(crate) fn new(settings: &Settings) -> Result<SpillFile> {
        let directory = settings.temp_directory.as_deref().map_or_else(env::temp_dir, PathBuf::from);
        match tempfile::tempfile_in(&directory) {
            Ok(file) => Ok(SpillFile(Arc::new(OpenFile { file: Mutex::new(file), directory }))),
            Err(cause) => Err(cannot_spill(&directory, &cause)),
        }
    }

    /// Writes `batch`, whose columns must be in the engine's layouts.
    pub(crate) fn append(&self, batch: &Batch) -> Result<SpilledBatch> {
        let fields = batch.columns.iter().map(|column| Field::new("", column.data_type().clone(), true));
        let schema = Arc::new(Schema::new(Vec::from_iter(fields)));
        let options = RecordBatchOptions::new().with_row_count(Some(batch.rows));
        let mut writer = StreamWriter::try_new(Vec::new(), &schema)?;
        writer.write(&RecordBatch::try_new_with_options(schema, batch.columns.clone(), &options)?)?;
        let bytes = writer.into_inner()?;
        let start = self.with_file(|file| {
            let start = file.seek(SeekFrom::End(0))?;
            file.write_all(&bytes)?;
            Ok(start)
        })?;
        Ok(SpilledBatch { file: self.clone(), start, bytes: bytes.len(), rows: batch.rows })
    }

    fn with_file<T>(&self, action: impl FnOnce(&mut File) -> io::Result<T>) -> Result<T> {
        let mut file = self.0.file.lock().unwrap_or_else(PoisonError::into_inner);
        action(&mut file).map_err(|cause| cannot_spill(&self.0.directory, &cause))
    }
}

impl SpilledBatch {
    pub(crate) fn read(&self) -> Result<Batch> {
        let mut bytes = MutableBuffer::from_len_zeroed(self.bytes);
        self.file.with_file(|file| {
            file.seek(SeekFrom::Start(self.start))?;
            file.read_exact(&mut bytes)
        })?;
        let batch = StreamDecoder::new().decode(&mut Buffer::from(bytes))?;
        let (_, columns, rows) = batch.ok_or_else(|| Error::internal("a spilled batch is cut short"))?.into_parts();
        Ok(Batch::new(columns, rows))
    }
}

fn cannot_spill(directory: &std::path::Path, cause: &io::Error) -> Error {
    error!(
        CANNOT_SPILL,
        "The query needs more than selex.memoryLimit, and could not spill to {}: {cause}. Raise that limit, or set \
         selex.tempDirectory to a folder with room.",
        directory.display()
    )
}

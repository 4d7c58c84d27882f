//! Batches on disk, for operators whose data does not fit in memory.
//!
//! An operator appends all its runs and partitions to one file, and keeps where each batch lies. A thread claims a
//! range of the file and then writes to it, so none waits for another. The file has no name, so no other user can open
//! it, and the system frees it however the process ends.

mod encoding;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::{env, io};

use arrow_buffer::Buffer;
use arrow_schema::DataType as Arrow;
use encoding::{Decoder, Encoder};
use selex_types::condition::CANNOT_SPILL;
use selex_types::{Error, Result, Settings, error};

use crate::Batch;
use crate::pool::lock;

/// A temporary file that any thread can add batches to. It is gone once it and all its batches are dropped.
#[derive(Clone)]
pub(crate) struct SpillFile(Arc<OpenFile>);

struct OpenFile {
    file: File,
    directory: PathBuf,
    /// The end of the ranges that have been claimed.
    end: AtomicU64,
    /// Each list of column types that a batch has had. There are few, and many batches share each.
    layouts: Mutex<Vec<Arc<[Arrow]>>>,
}

/// A batch in a [`SpillFile`].
#[derive(Clone)]
pub(crate) struct SpilledBatch {
    file: SpillFile,
    layouts: Arc<[Arrow]>,
    start: u64,
    /// Its size on disk, and about its size in memory.
    pub bytes: usize,
    pub rows: usize,
}

impl SpillFile {
    pub(crate) fn new(settings: &Settings) -> Result<SpillFile> {
        let directory = settings.temp_directory.as_deref().map_or_else(env::temp_dir, PathBuf::from);
        let file = create_private(&directory).map_err(|cause| cannot_spill(&directory, &cause))?;
        Ok(SpillFile(Arc::new(OpenFile { file, directory, end: AtomicU64::new(0), layouts: Mutex::default() })))
    }

    /// Writes `batch`. Of a slice, only its own rows are written, but of a dictionary all the entries.
    pub(crate) fn append(&self, batch: &Batch) -> Result<SpilledBatch> {
        let mut encoder = Encoder::default();
        for column in &batch.columns {
            encoder.column(column)?;
        }
        let pieces = encoder.finish();
        let bytes: usize = pieces.iter().map(Buffer::len).sum();
        let start = self.0.end.fetch_add(bytes as u64, Ordering::Relaxed);
        let mut position = start;
        for piece in pieces {
            write_at(&self.0.file, &piece, position).map_err(|cause| cannot_spill(&self.0.directory, &cause))?;
            position += piece.len() as u64;
        }
        Ok(SpilledBatch { file: self.clone(), layouts: self.layouts_of(batch), start, bytes, rows: batch.rows })
    }

    fn layouts_of(&self, batch: &Batch) -> Arc<[Arrow]> {
        let types = || batch.columns.iter().map(|column| column.data_type());
        let mut known = lock(&self.0.layouts);
        if let Some(same) = known.iter().find(|layouts| layouts.iter().eq(types())) {
            return same.clone();
        }
        let layouts: Arc<[Arrow]> = types().cloned().collect();
        known.push(layouts.clone());
        layouts
    }
}

impl SpilledBatch {
    /// The batch again. Its columns share one allocation.
    pub(crate) fn read(&self) -> Result<Batch> {
        let OpenFile { file, directory, .. } = &*self.file.0;
        let mut bytes = encoding::aligned_zeros(self.bytes);
        read_at(file, &mut bytes, self.start).map_err(|cause| cannot_spill(directory, &cause))?;
        let mut decoder = Decoder::new(bytes.into());
        let columns = self.layouts.iter().map(|layout| decoder.column(layout, self.rows)).collect::<Result<_>>()?;
        Ok(Batch::new(columns, self.rows))
    }
}

fn cannot_spill(directory: &Path, cause: &io::Error) -> Error {
    error!(
        CANNOT_SPILL,
        "The query needs more than selex.memoryLimit, and could not spill to {}: {cause}. Raise that limit, or set \
         selex.tempDirectory to a folder with room.",
        directory.display()
    )
}

fn create_private(directory: &Path) -> io::Result<File> {
    let file = tempfile::tempfile_in(directory)?;
    // A file system that has no permissions refuses this, and the file still has no name there.
    #[cfg(unix)]
    let _ = file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600));
    Ok(file)
}

#[cfg(unix)]
fn write_at(file: &File, bytes: &[u8], position: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::write_all_at(file, bytes, position)
}

#[cfg(unix)]
fn read_at(file: &File, bytes: &mut [u8], position: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, position)
}

#[cfg(windows)]
fn write_at(file: &File, bytes: &[u8], position: u64) -> io::Result<()> {
    let mut done = 0;
    while done < bytes.len() {
        match std::os::windows::fs::FileExt::seek_write(file, &bytes[done..], position + done as u64)? {
            0 => return Err(io::ErrorKind::WriteZero.into()),
            written => done += written,
        }
    }
    Ok(())
}

#[cfg(windows)]
fn read_at(file: &File, bytes: &mut [u8], position: u64) -> io::Result<()> {
    let mut done = 0;
    while done < bytes.len() {
        match std::os::windows::fs::FileExt::seek_read(file, &mut bytes[done..], position + done as u64)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            read => done += read,
        }
    }
    Ok(())
}

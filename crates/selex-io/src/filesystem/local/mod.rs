//! The files of this machine.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use super::{Entry, FileKind, FileSystem, OpenFile, Stage, Status};

/// The files of this machine.
#[derive(Clone, Copy, Debug, Default)]
pub struct LocalFileSystem;

struct LocalFile {
    file: File,
    status: Status,
}

impl FileSystem for LocalFileSystem {
    fn status(&self, path: &Path) -> io::Result<Option<Status>> {
        Ok(if_found(fs::metadata(path))?.as_ref().map(status_of))
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            let status = fs::metadata(&path).map(|metadata| status_of(&metadata));
            let was_removed = status.as_ref().is_err_and(is_not_found) && !path.is_symlink();
            if !was_removed {
                entries.push(Entry { path, status });
            }
        }
        Ok(entries)
    }

    fn open(&self, path: &Path) -> io::Result<Arc<dyn OpenFile>> {
        let file = File::open(path)?;
        let status = status_of(&file.metadata()?);
        Ok(Arc::new(LocalFile { file, status }))
    }

    fn open_stream(&self, path: &Path) -> io::Result<Box<dyn Read + Send>> {
        Ok(Box::new(File::open(path)?))
    }

    fn stage(&self, _target: &Path) -> io::Result<Box<dyn Stage>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        let Some(metadata) = if_found(fs::symlink_metadata(path))? else { return Ok(()) };
        if metadata.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }
    }
}

impl OpenFile for LocalFile {
    fn status(&self) -> &Status {
        &self.status
    }

    #[cfg(unix)]
    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        std::os::unix::fs::FileExt::read_exact_at(&self.file, buffer, offset)
    }

    #[cfg(windows)]
    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let mut done = 0;
        while done < buffer.len() {
            match std::os::windows::fs::FileExt::seek_read(&self.file, &mut buffer[done..], offset + done as u64)? {
                0 => return Err(io::ErrorKind::UnexpectedEof.into()),
                length => done += length,
            }
        }
        Ok(())
    }

    fn has_changed(&self) -> io::Result<bool> {
        Ok(status_of(&self.file.metadata()?) != self.status)
    }
}

fn status_of(metadata: &Metadata) -> Status {
    if metadata.is_dir() {
        return Status::folder();
    }
    if !metadata.is_file() {
        return Status { kind: FileKind::Stream, size: 0, version: String::new() };
    }
    let modified = metadata.modified().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    Status::file(metadata.len(), format!("{:x}-{:x}", inode(metadata), modified.unwrap_or_default().as_nanos()))
}

#[cfg(unix)]
fn inode(metadata: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(metadata)
}

#[cfg(not(unix))]
fn inode(_: &Metadata) -> u64 {
    0
}

/// `None` in place of the error for a path that does not exist.
fn if_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(cause) if is_not_found(&cause) => Ok(None),
        Err(cause) => Err(cause),
    }
}

fn is_not_found(cause: &io::Error) -> bool {
    cause.kind() == io::ErrorKind::NotFound
}

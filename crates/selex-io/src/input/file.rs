//! Makes sure that a scan sees one version of its files, or fails.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use crate::filesystem::{FileKind, FileSystem, OpenFile, Status};

/// A file that a listing has found.
#[derive(Clone)]
pub(super) struct StoredFile {
    pub(super) file_system: Arc<dyn FileSystem>,
    pub(super) path: PathBuf,
    /// The version that was listed, for a file of a folder or a glob. A newer one may not belong with the other files.
    pub(super) required_version: Option<String>,
}

/// An open file whose reads fail once it has been changed in place.
struct Unchanged(Arc<dyn OpenFile>);

impl StoredFile {
    pub(super) fn open(&self) -> io::Result<Arc<dyn OpenFile>> {
        let file = self.file_system.open(&self.path)?;
        if file.status().kind == FileKind::Folder {
            return Err(io::Error::other(
                "it has become a folder, as a file does when it is appended to. Read it again",
            ));
        }
        if self.required_version.as_ref().is_some_and(|required| *required != file.status().version) {
            return Err(io::Error::other("it has changed since its folder was listed. Read the folder again"));
        }
        Ok(Arc::new(Unchanged(file)))
    }
}

impl OpenFile for Unchanged {
    fn status(&self) -> &Status {
        self.0.status()
    }

    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let outcome = self.0.read_exact_at(buffer, offset);
        if self.0.has_changed()? {
            return Err(io::Error::other("it changed while it was being read. Try again, or read a copy"));
        }
        outcome
    }

    fn has_changed(&self) -> io::Result<bool> {
        self.0.has_changed()
    }
}

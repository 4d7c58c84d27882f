//! The local files as a golden file sees them: a relative path starts at its own folder.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use selex::filesystem::{Entry, FileSystem, LocalFileSystem, OpenFile, Publish, Stage, Status};

/// Paths keep the spelling that the SQL gave them, so recorded messages do not depend on where the folder is.
pub(crate) struct GoldenFolder(pub(crate) PathBuf);

impl FileSystem for GoldenFolder {
    fn status(&self, path: &Path) -> io::Result<Option<Status>> {
        LocalFileSystem.status(&self.0.join(path))
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        let mut entries = LocalFileSystem.list(&self.0.join(folder))?;
        for entry in &mut entries {
            entry.path = folder.join(entry.path.file_name().unwrap_or_default());
        }
        Ok(entries)
    }

    fn open(&self, path: &Path) -> io::Result<Arc<dyn OpenFile>> {
        LocalFileSystem.open(&self.0.join(path))
    }

    fn open_stream(&self, path: &Path) -> io::Result<Box<dyn io::Read + Send>> {
        LocalFileSystem.open_stream(&self.0.join(path))
    }

    fn create_stream(&self, path: &Path) -> io::Result<Option<Box<dyn io::Write + Send>>> {
        LocalFileSystem.create_stream(&self.0.join(path))
    }

    fn absolute(&self, path: &Path) -> io::Result<PathBuf> {
        LocalFileSystem.absolute(&self.0.join(path))
    }

    fn stage(&self, target: &Path, how: Publish) -> io::Result<Box<dyn Stage>> {
        LocalFileSystem.stage(&self.0.join(target), how)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        LocalFileSystem.remove(&self.0.join(path))
    }

    fn rename(&self, folder: &Path, target: &Path) -> io::Result<()> {
        LocalFileSystem.rename(&self.0.join(folder), &self.0.join(target))
    }
}

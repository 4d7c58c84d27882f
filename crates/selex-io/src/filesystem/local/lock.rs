//! A lock file, by which writers in any thread or process take turns.
//!
//! The holder creates the file, keeps an advisory lock on it, and removes it before it unlocks. The system releases the
//! lock of a process that dies. So a waiter that gets the lock while the file is still there knows that the holder
//! died, and cleans up after it. A file is locked, and not a folder, because NFS shares only the locks of files.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::{access, if_found, inode};

/// A lock that is held until it is dropped.
pub(super) struct Lock {
    pub(super) file: File,
    path: PathBuf,
    is_left_behind: bool,
}

impl Lock {
    /// Waits for the lock at `path`. `recover` is called first if its last holder died.
    pub(super) fn acquire(path: &Path, recover: impl Fn() -> io::Result<()>) -> io::Result<Lock> {
        loop {
            match File::create_new(path) {
                Ok(file) => {
                    _ = access::let_everyone_read(&file);
                    if take_new(&file, path)? {
                        return Ok(Lock { file, path: path.to_owned(), is_left_behind: false });
                    }
                }
                Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {
                    let Some(file) = if_found(open(path))? else { continue };
                    wait_for(&file)?;
                    if is_at(&file, path)? {
                        recover()?;
                        fs::remove_file(path)?;
                    }
                }
                Err(cause) => return Err(cause),
            }
        }
    }

    /// Removes the file, and says if that failed. Dropping the lock does the same in silence.
    pub(super) fn remove(&self) -> io::Result<()> {
        if is_at(&self.file, &self.path)? { fs::remove_file(&self.path) } else { Ok(()) }
    }

    /// Unlocks and leaves the file, so that the next writer recovers.
    pub(super) fn abandon(mut self) {
        self.is_left_behind = true;
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if !self.is_left_behind {
            _ = self.remove();
        }
        // Closing is not enough, as a forked process may share the descriptor.
        _ = self.file.unlock();
    }
}

/// Locks a file that was just created at `path`. It is false if another process took it for abandoned, and removed it.
pub(super) fn take_new(file: &File, path: &Path) -> io::Result<bool> {
    // Where there are no locks, a writer that is alone can go on. A second one fails when it has to wait.
    _ = wait_for(file);
    is_at(file, path)
}

/// The file at `path`, locked, if no live process holds its lock.
pub(super) fn take_if_abandoned(path: &Path) -> Option<File> {
    let file = open(path).ok()?;
    file.try_lock().ok()?;
    is_at(&file, path).ok()?.then_some(file)
}

/// NFS locks only a file that is open for writing, but another user's file may open only for reading.
fn open(path: &Path) -> io::Result<File> {
    if !fs::symlink_metadata(path)?.is_file() {
        return Err(io::Error::other(format!("{} is in the way of a lock file", path.display())));
    }
    File::options().write(true).open(path).or_else(|_| File::open(path))
}

fn wait_for(file: &File) -> io::Result<()> {
    loop {
        match file.lock() {
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            outcome => return outcome,
        }
    }
}

/// Whether `path` still names `file`.
fn is_at(file: &File, path: &Path) -> io::Result<bool> {
    let Some(named) = if_found(fs::symlink_metadata(path))? else { return Ok(false) };
    Ok(inode(&named) == inode(&file.metadata()?))
}

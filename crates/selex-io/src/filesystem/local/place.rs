//! Puts a finished file or folder in its place, in one step that a reader cannot see half of.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::lock::Lock;
use super::sync::sync_folder;
use super::{if_found, remove};

pub(super) const LOCK_PREFIX: &str = ".selex-lock-";

/// The sole right, among selex's writers, to change what a path names.
pub(super) struct Place<'a> {
    target: &'a Path,
    parent: &'a Path,
    /// Where the old output waits while the new takes its place, on a file system that cannot swap the two.
    aside: PathBuf,
    lock: Lock,
}

impl<'a> Place<'a> {
    /// Makes the folders above `target`, and waits until no other writer is changing it.
    pub(super) fn lock(target: &'a Path) -> io::Result<Place<'a>> {
        let parent = target.parent().ok_or(io::ErrorKind::InvalidInput)?;
        create_folders(parent)?;
        // The name itself may be too long to take a prefix.
        let mut checksum = flate2::Crc::new();
        checksum.update(target.file_name().unwrap_or_default().as_encoded_bytes());
        let key = format!("{:08x}", checksum.sum());
        let lock = Lock::acquire(&parent.join(format!("{LOCK_PREFIX}{key}")), || Ok(()))?;

        let aside = parent.join(format!(".selex-old-{key}"));
        if aside.exists() {
            // A writer died in the middle of `swap_in_steps`.
            if target.exists() { remove(&aside)? } else { fs::rename(&aside, target)? }
        }
        Ok(Place { target, parent, aside, lock })
    }

    /// Moves `new` to the target, unless something is there.
    pub(super) fn create(self, new: &Path) -> io::Result<()> {
        if if_found(fs::symlink_metadata(self.target))?.is_some() {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        fs::rename(new, self.target)?;
        self.finish()
    }

    /// Moves `new` to the target. What was there is gone, or is now at `new`.
    pub(super) fn replace(self, new: &Path) -> io::Result<()> {
        if !self.target.exists() || (self.target.is_file() && new.is_file()) {
            fs::rename(new, self.target)?;
        } else if swap(new, self.target).is_err() {
            self.swap_in_steps(new)?;
        }
        self.finish()
    }

    fn swap_in_steps(&self, new: &Path) -> io::Result<()> {
        fs::rename(self.target, &self.aside)?;
        if let Err(cause) = fs::rename(new, self.target) {
            fs::rename(&self.aside, self.target)?;
            return Err(cause);
        }
        // If this fails, the next writer removes the old output.
        _ = fs::rename(&self.aside, new);
        Ok(())
    }

    fn finish(self) -> io::Result<()> {
        drop(self.lock);
        sync_folder(self.parent)
    }
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
fn swap(first: &Path, second: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(CWD, first, CWD, second, RenameFlags::EXCHANGE)?)
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn swap(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Makes `folder` and those above it, durably.
fn create_folders(folder: &Path) -> io::Result<()> {
    let missing = folder.ancestors().take_while(|ancestor| !ancestor.exists()).count();
    fs::create_dir_all(folder)?;
    folder.ancestors().skip(1).take(missing).try_for_each(sync_folder)
}

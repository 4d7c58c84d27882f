//! Where output goes. It is written under a hidden name beside its place, and appears there whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use selex_text::display::printable;
use selex_types::condition::{INVALID_OPTIONS, PATH_ALREADY_EXISTS, TASK_WRITE_FAILED, UNSUPPORTED_OVERWRITE};
use selex_types::{Result, bail, error};
use tempfile::TempDir;

use super::{SaveMode, Stream};
use crate::error::write_failed;
use crate::format::local_path;

/// Output that is being written. Dropping it leaves no trace.
pub(super) enum Destination {
    /// Standard output, a device or a pipe, which cannot be replaced.
    Direct(Option<PathBuf>),
    /// A file or a folder.
    Staged(Staged),
}

pub(super) struct Staged {
    target: PathBuf,
    /// Holds the new output, and at the end the old.
    stage: TempDir,
    mode: SaveMode,
    /// The name of the file in each folder, if the output is a folder.
    part_name: Option<String>,
}

impl Destination {
    /// Checks that `path` may be written. There is no destination if it exists and `mode` is to leave it at that.
    pub(super) fn new(path: &str, mode: SaveMode, is_partitioned: bool, extension: &str) -> Result<Option<Self>> {
        let path = local_path(path)?;
        let existing = fs::metadata(path).ok();
        if path == "-" || existing.as_ref().is_some_and(|existing| !existing.is_file() && !existing.is_dir()) {
            if is_partitioned {
                bail!(INVALID_OPTIONS, "Partitions are folders, so they cannot be written to {path}.");
            }
            return Ok(Some(Self::Direct((path != "-").then(|| path.into()))));
        }
        let failed =
            |cause: io::Error| error!(TASK_WRITE_FAILED, "{path} cannot be written: {cause}.").caused_by(cause);
        let target =
            if existing.is_some() { fs::canonicalize(path) } else { std::path::absolute(path) }.map_err(failed)?;
        let target: PathBuf = target.components().collect();
        match (&existing, mode) {
            (Some(_), SaveMode::Ignore) => return Ok(None),
            (Some(_), SaveMode::ErrorIfExists) => return Err(already_exists(&target)),
            (Some(_), SaveMode::Overwrite) => check_replaceable(&target)?,
            _ => {}
        }
        let is_appended_to = mode == SaveMode::Append && target.is_dir();
        let beside = if is_appended_to { &target } else { target.parent().unwrap_or(&target) };
        fs::create_dir_all(beside).map_err(failed)?;
        let stage = TempDir::with_prefix_in(".selex-", beside).map_err(failed)?;
        let part_name = (is_partitioned || mode == SaveMode::Append || path.ends_with('/')).then(|| {
            let unique = stage.path().file_name().unwrap_or_default().to_string_lossy().replace(".selex-", "");
            format!("part-{:05}-{unique}.{extension}", next_part(&target))
        });
        Ok(Some(Self::Staged(Staged { target, stage, mode, part_name })))
    }

    /// Opens the file of one partition, such as `year=2024/`. Output that has none has the partition `""`.
    pub(super) fn create(&self, partition: &str) -> Result<Stream> {
        let buffered = |file: File| Box::new(BufWriter::with_capacity(1 << 20, file)) as Stream;
        let stream = match self {
            Self::Direct(None) if io::stdout().is_terminal() => Ok(Box::new(Terminal) as Stream),
            Self::Direct(None) => Ok(Box::new(io::stdout()) as Stream),
            Self::Direct(Some(device)) => File::options().write(true).open(device).map(buffered),
            Self::Staged(staged) => match &staged.part_name {
                None => File::create_new(staged.new_output()).map(buffered),
                Some(name) => {
                    let folder = staged.new_output().join(partition);
                    let created = fs::create_dir_all(&folder).and_then(|()| File::create_new(folder.join(name)));
                    created.map(|_| Box::new(BufWriter::with_capacity(32 << 10, Reopened(folder.join(name)))) as Stream)
                }
            },
        };
        stream.map_err(write_failed)
    }

    /// Puts the output in its place.
    pub(super) fn commit(self) -> Result<()> {
        let Self::Staged(staged) = self else { return Ok(()) };
        match staged.mode {
            SaveMode::Overwrite => check_replaceable(&staged.target)?,
            SaveMode::ErrorIfExists | SaveMode::Ignore if staged.target.exists() => {
                return Err(already_exists(&staged.target));
            }
            _ => {}
        }
        staged.commit().map_err(write_failed)
    }
}

impl Staged {
    fn new_output(&self) -> PathBuf {
        self.stage.path().join("new")
    }

    fn commit(&self) -> io::Result<()> {
        let (new, target) = (self.new_output(), &self.target);
        if self.part_name.is_some() {
            fs::create_dir_all(&new)?;
            File::create(new.join("_SUCCESS"))?;
        }
        let Ok(old) = fs::metadata(target) else { return fs::rename(new, target) };
        if self.mode == SaveMode::Append && old.is_dir() {
            return move_into(&new, target);
        }
        if let (SaveMode::Append, Some(name)) = (self.mode, &self.part_name) {
            // The one file that was there becomes the first part of the folder.
            let first = new.join(name.replacen("00001", "00000", 1));
            fs::hard_link(target, &first).or_else(|_| fs::copy(target, &first).map(drop))?;
        }
        // The old data goes only once the new is on the disk.
        sync(&new)?;
        if old.is_file() && new.is_file() {
            fs::set_permissions(&new, old.permissions())?;
            return fs::rename(new, target);
        }
        #[cfg(any(target_os = "linux", target_os = "macos"))]
        if rustix::fs::renameat_with(rustix::fs::CWD, &new, rustix::fs::CWD, target, rustix::fs::RenameFlags::EXCHANGE)
            .is_ok()
        {
            return Ok(());
        }
        let aside = self.stage.path().join("old");
        fs::rename(target, &aside)?;
        fs::rename(new, target).or_else(|cause| fs::rename(aside, target).and(Err(cause)))
    }
}

/// A file that is open only while it is written to, as there may be more partitions than a process may have open.
struct Reopened(PathBuf);

impl Write for Reopened {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        File::options().append(true).open(&self.0)?.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Standard output on a terminal, which would obey the control characters in data. Each write is whole lines of text.
struct Terminal;

impl Write for Terminal {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        io::stdout().write_all(printable(&String::from_utf8_lossy(bytes).replace("\r\n", "\n"), "\n\t").as_bytes())?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}

fn already_exists(path: &Path) -> selex_types::Error {
    error!(PATH_ALREADY_EXISTS, "{} exists. To replace it, set the mode to overwrite (--overwrite).", path.display())
}

/// Refuses a folder that holds anything but output of selex or Spark.
fn check_replaceable(target: &Path) -> Result<()> {
    for entry in entries(target).map_err(write_failed)? {
        let name = entry.file_name().unwrap_or_default().to_string_lossy();
        let is_note = ["_SUCCESS", "_metadata", "_common_metadata", "_committed_", "_started_"]
            .iter()
            .any(|it| name.starts_with(it));
        match entry.is_dir() {
            true if name.starts_with(".selex-") || name == "_temporary" => {}
            true if name.contains('=') => check_replaceable(&entry)?,
            false if part_number(&name).is_some() || is_note || (name.starts_with('.') && name.ends_with(".crc")) => {}
            _ => bail!(
                UNSUPPORTED_OVERWRITE::PATH,
                "The folder is not replaced, as it holds {}, which is not a part file. Move that, or write elsewhere.",
                entry.display()
            ),
        }
    }
    Ok(())
}

/// The number that sorts a new part after those in `path`.
fn next_part(path: &Path) -> u32 {
    let after = |entry: &PathBuf| match entry.is_dir() && !entry.is_symlink() {
        true => next_part(entry),
        false => part_number(&entry.file_name().unwrap_or_default().to_string_lossy()).map_or(0, |last| last + 1),
    };
    entries(path).unwrap_or_default().iter().map(after).max().unwrap_or(path.is_file().into())
}

fn part_number(name: &str) -> Option<u32> {
    name.strip_prefix("part-")?.get(..5)?.parse().ok()
}

fn move_into(from: &Path, to: &Path) -> io::Result<()> {
    entries(from)?.iter().try_for_each(|entry| match to.join(entry.file_name().unwrap_or_default()) {
        place if place.is_dir() => move_into(entry, &place),
        place => fs::rename(entry, place),
    })
}

fn sync(path: &Path) -> io::Result<()> {
    match path.is_dir() {
        true => entries(path)?.iter().try_for_each(|entry| sync(entry)),
        false => File::options().append(true).open(path)?.sync_all(),
    }
}

/// What a folder holds. Anything else holds nothing.
fn entries(path: &Path) -> io::Result<Vec<PathBuf>> {
    if path.is_dir() { fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect() } else { Ok(Vec::new()) }
}

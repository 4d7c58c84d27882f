//! Adds files to a folder, all or none, with a rollback journal.
//!
//! No system call moves files into several partitions at once. So a writer first records their names in the folder's
//! journal, then moves them in, and commits by removing the journal. A listing leaves out the files that a journal
//! names, and the next writer removes them if the journal's owner died. The journal is also the lock between the
//! writers of the folder. It costs two more syncs, and only an append of several files pays them.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::lock::Lock;
use super::sync::{in_parallel, sync_folder};
use super::{if_found, is_not_found};

const JOURNAL: &str = ".selex-journal";

/// Moves `files` from below the folder `from` to the same places below `to`.
pub(super) fn add_files(from: &Path, to: &Path, files: &[PathBuf]) -> io::Result<()> {
    let mut journal = Lock::acquire(&to.join(JOURNAL), || remove_named(to, &read(to)?).map(drop))?;
    let (notes, data): (Vec<&PathBuf>, Vec<&PathBuf>) = files.iter().partition(|file| name_of(file).starts_with('_'));
    let names: HashSet<String> = data.iter().map(|file| name_of(file)).collect();
    if data.len() > 1 {
        let lines: String = names.iter().map(|name| format!("{name}\n")).collect();
        journal.file.write_all(lines.as_bytes())?;
        journal.file.sync_all()?;
        sync_folder(to)?;
    }
    let outcome = move_files(from, to, &data).and_then(|()| {
        journal.remove()?;
        sync_folder(to)
    });
    if outcome.is_err() {
        if remove_named(to, &names).is_err() {
            journal.abandon();
        }
        return outcome;
    }
    for note in notes {
        // The rows have landed, so a note that cannot be added must not make the write look failed.
        _ = move_file(from, to, note);
    }
    Ok(())
}

/// The names of the files in `folder` that are not committed. Ask after reading the folder.
pub(super) fn uncommitted_names(folder: &Path) -> io::Result<HashSet<String>> {
    let mut names = HashSet::new();
    for ancestor in folder.ancestors() {
        names.extend(read(ancestor)?);
        let is_partition = name_of(ancestor).contains('=');
        if !is_partition {
            break;
        }
    }
    Ok(names)
}

fn read(folder: &Path) -> io::Result<HashSet<String>> {
    match fs::read_to_string(folder.join(JOURNAL)) {
        Ok(lines) => Ok(lines.lines().map(str::to_owned).collect()),
        // A journal becomes readable before anything is written to it.
        Err(cause) if is_not_found(&cause) || cause.kind() == io::ErrorKind::PermissionDenied => Ok(HashSet::new()),
        Err(cause) => Err(cause),
    }
}

fn move_files(from: &Path, to: &Path, files: &[&PathBuf]) -> io::Result<()> {
    let mut changed = BTreeSet::new();
    for file in files {
        changed.extend(move_file(from, to, file)?);
    }
    // The caller syncs the top folder. It must do so before the commit only if there is a journal.
    if files.len() == 1 {
        changed.remove(to);
    }
    in_parallel(&Vec::from_iter(changed), |folder| sync_folder(folder))
}

/// Moves a file, or the outermost of its folders that `to` lacks. Gives the folder that changed, if one did.
fn move_file(from: &Path, to: &Path, file: &Path) -> io::Result<Option<PathBuf>> {
    let mut source = from.to_owned();
    let mut folder = to.to_owned();
    for name in file {
        source.push(name);
        let place = folder.join(name);
        if if_found(fs::symlink_metadata(&place))?.is_none() {
            fs::rename(source, place)?;
            return Ok(Some(folder));
        }
        folder = place;
    }
    Ok(None)
}

/// Removes the files of these names below `folder`, and the folders that this empties. Says if it removed any.
fn remove_named(folder: &Path, names: &HashSet<String>) -> io::Result<bool> {
    if names.is_empty() {
        return Ok(false);
    }
    let mut has_removed = false;
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = name_of(&path);
        if names.contains(&name) {
            fs::remove_file(path)?;
            has_removed = true;
        } else if name.contains('=') && path.read_dir().is_ok() && remove_named(&path, names)? {
            // This fails, as it should, if the folder has other files.
            _ = fs::remove_dir(path);
            has_removed = true;
        }
    }
    if has_removed {
        sync_folder(folder)?;
    }
    Ok(has_removed)
}

fn name_of(path: &Path) -> String {
    path.file_name().map(OsStr::to_string_lossy).unwrap_or_default().into_owned()
}

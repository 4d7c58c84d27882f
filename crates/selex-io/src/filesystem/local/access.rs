//! Gives new output the permissions of the output that it replaces or joins, so that no one gains access.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::{Path, PathBuf};

use super::if_found;

const OWNER: u32 = 0o700;
const GROUP: u32 = 0o070;
const OTHERS: u32 = 0o007;
const READ: u32 = 0o444;

/// The extended attributes in which Linux keeps access control lists.
const ACCESS_LIST: &str = "system.posix_acl_access";
const DEFAULT_LIST: &str = "system.posix_acl_default";

/// Who may use a file or a folder.
#[derive(Clone)]
struct Access {
    is_folder: bool,
    user: u32,
    group: u32,
    mode: u32,
    access_list: Option<Vec<u8>>,
    default_list: Option<Vec<u8>>,
}

/// Gives `new`, and all that is below it, the permissions of `old`, if that exists. Each may be a file or a folder.
pub(super) fn inherit(new: &Path, old: &Path) -> io::Result<()> {
    let Some(access) = Access::of(old)? else { return Ok(()) };
    if !access.is_folder {
        return inherit_from_file(new, &access);
    }
    let any_file = first_file_below(old).map(|file| Access::of(&file)).transpose()?.flatten();
    if new.is_dir() {
        return inherit_from_folder(new, Some(old), any_file.as_ref());
    }
    // One file takes the place of a folder, which may have been all that kept others out.
    let Some(mut file) = any_file.or(Access::of(new)?) else { return Ok(()) };
    file.mode &= access.mode | OWNER;
    if file.group != access.group || access.access_list.is_some() {
        file.mode = without_group_rights(file.mode);
    }
    file.apply(new)
}

fn inherit_from_file(new: &Path, file: &Access) -> io::Result<()> {
    if !new.is_dir() {
        return file.apply(new);
    }
    for entry in fs::read_dir(new)? {
        inherit_from_file(&entry?.path(), file)?;
    }
    // Whoever could read the file may enter the folder.
    let mut mode = (file.mode & 0o666) | (file.mode & READ) >> 2;
    if file.access_list.is_some() {
        mode = without_group_rights(mode);
    }
    Access { is_folder: true, mode, access_list: None, ..file.clone() }.apply(new)
}

/// A folder follows the old one of its name, or else one beside that. Its files follow a file in that `model`.
fn inherit_from_folder(new: &Path, model: Option<&Path>, any_file: Option<&Access>) -> io::Result<()> {
    let model_entry = model.and_then(first_entry);
    let (model_folder, model_file) = match model_entry {
        Some(entry) if entry.is_dir() => (Some(entry), None),
        Some(entry) => (None, Access::of(&entry)?),
        None => (None, None),
    };
    for entry in fs::read_dir(new)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            let namesake = model.map(|model| model.join(entry.file_name())).filter(|folder| folder.is_dir());
            inherit_from_folder(&entry.path(), namesake.as_deref().or(model_folder.as_deref()), any_file)?;
        } else if let Some(file) = model_file.as_ref().or(any_file) {
            file.apply(&entry.path())?;
        }
    }
    match model.map(Access::of).transpose()?.flatten() {
        Some(folder) => folder.apply(new),
        None => Ok(()),
    }
}

/// Any part file or partition in `folder`.
fn first_entry(folder: &Path) -> Option<PathBuf> {
    let is_data = |name: &str| name.starts_with("part-") || name.contains('=');
    let mut entries = fs::read_dir(folder).ok()?.flatten();
    entries.find(|entry| is_data(&entry.file_name().to_string_lossy())).map(|entry| entry.path())
}

fn first_file_below(folder: &Path) -> Option<PathBuf> {
    let entry = first_entry(folder)?;
    if entry.is_dir() { first_file_below(&entry) } else { Some(entry) }
}

impl Access {
    fn of(path: &Path) -> io::Result<Option<Access>> {
        let Some(metadata) = if_found(fs::metadata(path))? else { return Ok(None) };
        Ok(Some(Access {
            is_folder: metadata.is_dir(),
            user: metadata.uid(),
            group: metadata.gid(),
            // A folder keeps its set-group-id and sticky bits. New data must not run as the old file's owner.
            mode: metadata.mode() & if metadata.is_dir() { 0o3777 } else { 0o777 },
            access_list: attribute(path, ACCESS_LIST),
            default_list: attribute(path, DEFAULT_LIST),
        }))
    }

    fn apply(&self, path: &Path) -> io::Result<()> {
        // The writer has yet to move the folder, and the files in it.
        let mut mode = if self.is_folder { self.mode | OWNER } else { self.mode };
        // Only root can give a file away, and others can choose only among their own groups.
        let has_group =
            chown(path, Some(self.user), Some(self.group)).is_ok() || chown(path, None, Some(self.group)).is_ok();
        let has_list = set_attribute(path, ACCESS_LIST, self.access_list.as_deref());
        if !has_group || !has_list {
            mode = without_group_rights(mode);
        }
        if self.is_folder {
            set_attribute(path, DEFAULT_LIST, self.default_list.as_deref());
        }
        match fs::set_permissions(path, Permissions::from_mode(mode)) {
            // FAT and some network file systems have one fixed mode for all files.
            Err(cause) if matches!(cause.kind(), io::ErrorKind::PermissionDenied | io::ErrorKind::Unsupported) => {
                Ok(())
            }
            outcome => outcome,
        }
    }
}

/// `mode`, in which the group may do only what everyone may.
fn without_group_rights(mode: u32) -> u32 {
    mode & (!GROUP | (mode & OTHERS) << 3)
}

#[cfg(target_os = "linux")]
fn attribute(path: &Path, name: &str) -> Option<Vec<u8>> {
    const LONGEST_ATTRIBUTE: usize = 64 << 10;
    let mut value = vec![0; LONGEST_ATTRIBUTE];
    let length = rustix::fs::getxattr(path, name, &mut value[..]).ok()?;
    Some(value[..length].to_vec())
}

/// Sets an attribute or removes it, and says whether `path` now has the value.
#[cfg(target_os = "linux")]
fn set_attribute(path: &Path, name: &str, value: Option<&[u8]>) -> bool {
    match value {
        Some(value) => rustix::fs::setxattr(path, name, value, rustix::fs::XattrFlags::empty()).is_ok(),
        None => attribute(path, name).is_none() || rustix::fs::removexattr(path, name).is_ok(),
    }
}

#[cfg(not(target_os = "linux"))]
fn attribute(_: &Path, _: &str) -> Option<Vec<u8>> {
    None
}

#[cfg(not(target_os = "linux"))]
fn set_attribute(_: &Path, _: &str, _: Option<&[u8]>) -> bool {
    true
}

/// Keeps everyone but its owner out of `folder`.
pub(super) fn make_private(folder: &Path) -> io::Result<()> {
    let inherited_group_bit = fs::metadata(folder)?.mode() & 0o2000;
    fs::set_permissions(folder, Permissions::from_mode(OWNER | inherited_group_bit))
}

pub(super) fn let_everyone_read(file: &File) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(0o644))
}

//! Finds the files that paths stand for: themselves, the matches of a glob, or the data in a folder.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::Encoding;
use glob::Pattern;
use selex_formats::options::Options;
use selex_types::condition::{FAILED_READ_FILE, PATH_NOT_FOUND};
use selex_types::{Result, bail, error};

use super::partitions::parse_partition;
use super::stream::Stream;
use super::{Input, Origin};
use crate::Progress;
use crate::error::read_failed;
use crate::format::local_path;

/// Folders are not followed deeper than this, as links may lead in a circle.
const DEEPEST: usize = 32;

struct Listing<'a> {
    inputs: Vec<Arc<Input>>,
    /// What the current path has led to. A glob may match a file twice, or a folder and its files.
    seen: HashSet<PathBuf>,
    filter: Option<Pattern>,
    recursive: bool,
    base: Option<&'a Path>,
    encoding: &'static Encoding,
    progress: &'a Arc<Progress>,
}

/// The inputs that `paths` stand for, in order, and by name within a folder. `-` is standard input.
pub(crate) fn list(paths: &[String], options: &Options, progress: &Arc<Progress>) -> Result<Vec<Arc<Input>>> {
    let mut listing = Listing {
        inputs: Vec::new(),
        seen: HashSet::new(),
        filter: options
            .get("pathGlobFilter")
            .map(|text| Pattern::new(text).map_err(|cause| bad_glob(text, cause)))
            .transpose()?,
        recursive: options.flag("recursiveFileLookup", false)?,
        base: options.get("basePath").map(local_path).transpose()?.map(Path::new),
        encoding: crate::format::encoding(options)?,
        progress,
    };
    for path in paths {
        listing.seen.clear();
        match local_path(path)? {
            "-" => {
                listing.push("standard input".to_owned(), 0, Vec::new(), Origin::Stream(Stream::new(std::io::stdin())))
            }
            path => matches(path)?.iter().try_for_each(|path| listing.add_root(path))?,
        }
    }
    Ok(listing.inputs)
}

/// A path that exists means itself, even with `*` or brackets in its name.
fn matches(path: &str) -> Result<Vec<PathBuf>> {
    if !path.contains(['*', '?', '[', '{']) || Path::new(path).exists() {
        return Ok(vec![path.into()]);
    }
    let mut found = Vec::new();
    for pattern in alternatives(path) {
        for entry in glob::glob(&pattern).map_err(|cause| bad_glob(path, cause))? {
            match entry {
                Ok(entry) if is_in_sight(&entry, &pattern) => found.push(entry),
                Err(cause) if is_in_sight(cause.path(), &pattern) => return Err(read_failed(path, cause.into())),
                _ => {}
            }
        }
    }
    if found.is_empty() {
        bail!(PATH_NOT_FOUND, "No file or folder matches {path}.");
    }
    Ok(found)
}

/// Whether `pattern` asks for each hidden name in `path`. A wildcard does not stand for a leading `.` or `_`.
fn is_in_sight(path: &Path, pattern: &str) -> bool {
    let parts = Path::new(pattern).iter().filter_map(|part| part.to_str()).filter(|part| part.starts_with(['.', '_']));
    let is_asked_for = |name| parts.clone().any(|part| Pattern::new(part).is_ok_and(|part| part.matches_path(name)));
    path.iter().map(Path::new).all(|name| !is_hidden(name) || is_asked_for(name))
}

/// `a{b,c}` as `ab` and `ac`.
fn alternatives(pattern: &str) -> Vec<String> {
    match pattern.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?))) {
        Some((before, (choices, after))) => {
            choices.split(',').flat_map(|choice| alternatives(&format!("{before}{choice}{after}"))).collect()
        }
        None => vec![pattern.to_owned()],
    }
}

impl Listing<'_> {
    fn add_root(&mut self, path: &Path) -> Result<()> {
        let below_base = self.base.and_then(|base| path.strip_prefix(base).ok()).unwrap_or(Path::new(""));
        let partition = below_base.iter().filter_map(|folder| parse_partition(&folder.to_string_lossy())).collect();
        self.add(path, partition, 0)
    }

    fn add(&mut self, path: &Path, partition: Vec<(String, String)>, depth: usize) -> Result<()> {
        if !self.seen.insert(path.to_owned()) {
            return Ok(());
        }
        let name = path.to_string_lossy().into_owned();
        let failed = |cause| read_failed(&name, cause);
        let metadata = fs::metadata(path).map_err(failed)?;
        if !metadata.is_dir() {
            let file_name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_wanted = self.filter.as_ref().is_none_or(|filter| filter.matches(&file_name));
            if is_wanted && (depth == 0 || metadata.len() > 0) {
                let origin = match metadata.is_file() {
                    true => Origin::File(std::path::absolute(path).map_err(failed)?),
                    false => Origin::Stream(Stream::new(File::open(path).map_err(failed)?)),
                };
                self.push(name, metadata.len(), partition, origin);
            }
            return Ok(());
        }
        if depth == DEEPEST {
            bail!(
                FAILED_READ_FILE::NO_HINT,
                "{name} is more than {DEEPEST} folders deep. Does a link lead in a circle?"
            );
        }
        let entries = fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut entries: Vec<PathBuf> = entries.map_err(failed)?;
        entries.sort();
        for entry in entries.iter().filter(|entry| !is_hidden(entry)) {
            let mut partition = partition.clone();
            if entry.is_dir() && !self.recursive {
                let Some(pair) = parse_partition(&entry.file_name().unwrap_or_default().to_string_lossy()) else {
                    continue;
                };
                partition.push(pair);
            }
            self.add(entry, partition, depth + 1)?;
        }
        Ok(())
    }

    fn push(&mut self, name: String, size: u64, partition: Vec<(String, String)>, origin: Origin) {
        let (progress, encoding) = (self.progress.clone(), self.encoding);
        self.inputs.push(Arc::new(Input { name, size, partition, progress, encoding, origin }));
    }
}

/// Spark's notes beside its data, such as `_SUCCESS` and `.part-00000.crc`.
fn is_hidden(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with('.') || (name.starts_with('_') && !name.contains('='))
}

fn bad_glob(text: &str, cause: glob::PatternError) -> selex_types::Error {
    error!(PATH_NOT_FOUND, "There is no file {text}, and it is not a valid glob: {}.", cause.msg)
}

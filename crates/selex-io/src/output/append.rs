//! Whether new parts can be read together with the output that is there.

use std::path::Path;
use std::sync::Arc;

use selex_formats::options::Options;
use selex_types::condition::{CONFLICTING_PARTITION_COLUMN_NAMES, INVALID_OPTIONS};
use selex_types::{Result, bail, same_name};

use super::WriteRequest;
use crate::Format;
use crate::format::local_path;
use crate::input::{Input, list};

/// Refuses to add to a file, or to part files, of another format or with other partition columns.
pub(super) fn check_fits(request: &WriteRequest, format: Format) -> Result<()> {
    let (name, path) = (&request.path, Path::new(local_path(&request.path)?));
    if name == "-" || !(path.is_file() || path.is_dir()) {
        return Ok(());
    }
    let parts = Options::from_iter(path.is_dir().then_some(("pathGlobFilter", "part-*")));
    let inputs = list(std::slice::from_ref(name), &parts, &Arc::default())?;
    let Some(old) = inputs.iter().find(|input| input.size > 0) else { return Ok(()) };

    let (found, new) = (format_of(old)?.extension(), format.extension());
    if found != new {
        bail!(INVALID_OPTIONS, "{name} holds {found}, so {new} cannot be appended to it. Write elsewhere.");
    }
    let (found, new) = (Vec::from_iter(old.partition.iter().map(|(key, _)| key.as_str())), &request.partition_by);
    if found.len() != new.len() || found.iter().zip(new).any(|(found, new)| !same_name(found, new, false)) {
        let (found, new) = (found.join(", "), new.join(", "));
        bail!(
            CONFLICTING_PARTITION_COLUMN_NAMES,
            "{name} is partitioned by [{found}], so rows that are partitioned by [{new}] cannot be appended to it."
        );
    }
    Ok(())
}

/// Content tells the format, except that CSV may start as any other does.
fn format_of(input: &Input) -> Result<Format> {
    Ok(match (Format::of_content(&input.head(1024)?), Format::of_path(&input.name)) {
        (_, Some(Format::Csv)) => Format::Csv,
        (by_content, _) => by_content,
    })
}

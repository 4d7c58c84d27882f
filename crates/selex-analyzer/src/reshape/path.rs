//! Paths to columns and fields, as the user writes them.

use selex_types::condition::INVALID_ATTRIBUTE_NAME_SYNTAX;
use selex_types::{Result, error, quote_if_needed};

use crate::{Analyzer, Relation};

impl Analyzer<'_> {
    /// The parts of `path` in `input`. The whole name of a column needs no backticks, whatever it holds.
    pub fn split_path(&self, input: &Relation, path: &str) -> Result<Vec<String>> {
        let is_column = input.scope.named(path, self.settings().case_sensitive).next().is_some();
        if is_column { Ok(vec![path.to_owned()]) } else { split_name(path) }
    }
}

/// The parts of a dotted name. Backticks hold a part together, and two of them stand for one.
pub fn split_name(name: &str) -> Result<Vec<String>> {
    let invalid =
        || error!(INVALID_ATTRIBUTE_NAME_SYNTAX, "`{name}` is not a name. Put backticks around a part that has dots.");
    let mut parts = Vec::new();
    let mut rest = name;
    loop {
        let length = match rest.strip_prefix('`') {
            Some(quoted) => quoted.replace("``", "  ").find('`').ok_or_else(invalid)? + 2,
            None => rest.find(['.', '`']).unwrap_or(rest.len()),
        };
        let (part, after) = rest.split_at(length);
        parts.push(if part.starts_with('`') { part[1..length - 1].replace("``", "`") } else { part.to_owned() });
        match after.strip_prefix('.') {
            None if after.is_empty() && (length > 0 || name.is_empty()) => return Ok(parts),
            Some(next) if length > 0 => rest = next,
            _ => return Err(invalid()),
        }
    }
}

/// A path as the user would write it.
pub(super) fn dotted(path: &[impl AsRef<str>]) -> String {
    path.iter().map(|name| quote_if_needed(name.as_ref())).collect::<Vec<_>>().join(".")
}

//! The names of collations. What each one does to text is in `selex-text`.

use std::fmt;
use std::sync::{Mutex, PoisonError};

use crate::{Result, error};

/// How strings compare. It displays as Spark's canonical name: `UTF8_LCASE`, `de_CI_AI`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Collation(&'static str);

impl Collation {
    /// `UTF8_BINARY`, the default: byte by byte.
    pub const BINARY: Collation = Collation("UTF8_BINARY");

    /// The collation called `name`, in any letter case.
    pub fn parse(name: &str) -> Result<Collation> {
        static NAMES: Mutex<Vec<&'static str>> = Mutex::new(Vec::new());
        let canonical = canonical_name(&name.to_ascii_uppercase()).ok_or_else(|| {
            error!("COLLATION_INVALID_NAME", "`{name}` is not a collation. Try UTF8_LCASE, UNICODE or UNICODE_CI.")
        })?;
        let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
        let known = names.iter().copied().find(|known| *known == canonical);
        Ok(Collation(known.unwrap_or_else(|| *names.push_mut(canonical.leak()))))
    }

    /// The canonical name.
    pub fn name(self) -> &'static str {
        self.0
    }
}

impl fmt::Display for Collation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

fn canonical_name(upper: &str) -> Option<String> {
    let (base, trim) = upper.strip_suffix("_RTRIM").map_or((upper, ""), |base| (base, "_RTRIM"));
    if base == "UTF8_BINARY" || base == "UTF8_LCASE" {
        return Some(upper.to_owned());
    }
    let mut parts = base.split('_');
    let mut name = match parts.next()? {
        "UNICODE" => "UNICODE".to_owned(),
        language if language.len() == 2 => language.to_ascii_lowercase(),
        _ => return None,
    };
    let modifiers: Vec<&str> = parts.collect();
    if !modifiers.iter().all(|modifier| ["CS", "CI", "AS", "AI"].contains(modifier)) {
        return None;
    }
    name.extend(["_CI", "_AI"].into_iter().filter(|modifier| modifiers.contains(&&modifier[1..])));
    Some(name + trim)
}

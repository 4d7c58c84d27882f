//! Comparing, finding and quoting the names of columns and fields.

use std::borrow::Cow;

/// Whether two names are the same to Spark's resolver.
pub fn same_name(left: &str, right: &str, case_sensitive: bool) -> bool {
    if case_sensitive {
        left == right
    } else if left.is_ascii() && right.is_ascii() {
        left.eq_ignore_ascii_case(right)
    } else {
        left.chars().map(fold_case).eq(right.chars().map(fold_case))
    }
}

/// `name` in backticks, so that SQL reads it as one name whatever it holds.
pub fn quote_identifier(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

/// `name`, in backticks unless it is a plain word.
pub fn quote_if_needed(name: &str) -> Cow<'_, str> {
    let starts_word = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    let is_word = starts_word && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
    if is_word { name.into() } else { quote_identifier(name).into() }
}

/// Finds names in a list without regard to case, by a binary search of their hashes.
#[derive(Clone, Debug, Default)]
pub struct NameIndex {
    /// The hash and the position of each name, sorted.
    entries: Vec<(u32, u32)>,
}

impl NameIndex {
    /// Indexes `names`.
    pub fn new<'a>(names: impl Iterator<Item = &'a str>) -> NameIndex {
        let mut entries: Vec<_> = names.enumerate().map(|(at, name)| (hash(name), at as u32)).collect();
        entries.sort_unstable();
        NameIndex { entries }
    }

    /// Whether two of the names may be the same.
    pub(super) fn may_repeat(&self) -> bool {
        self.entries.windows(2).any(|pair| pair[0].0 == pair[1].0)
    }

    /// The positions, in order, that may hold `name`. The caller checks each with [`same_name`].
    pub fn candidates(&self, name: &str) -> impl Iterator<Item = usize> + use<'_> {
        let wanted = hash(name);
        let first = self.entries.partition_point(|&(hash, _)| hash < wanted);
        self.entries[first..].iter().take_while(move |&&(hash, _)| hash == wanted).map(|&(_, at)| at as usize)
    }
}

/// FNV-1a over the characters of `name`, without their case.
fn hash(name: &str) -> u32 {
    const OFFSET_BASIS: u32 = 0x811c_9dc5;
    const PRIME: u32 = 0x0100_0193;
    name.chars().fold(OFFSET_BASIS, |hash, c| (hash ^ u32::from(fold_case(c))).wrapping_mul(PRIME))
}

/// One character for all its cases, as Java's `equalsIgnoreCase` sees them.
fn fold_case(c: char) -> char {
    if c.is_ascii() {
        return c.to_ascii_lowercase();
    }
    let mut upper = c.to_uppercase();
    let upper = if upper.len() == 1 { upper.next().unwrap_or(c) } else { c };
    upper.to_lowercase().next().unwrap_or(c)
}

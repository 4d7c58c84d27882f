//! Unicode's character properties, from the tables that the regex engine already carries.

use std::sync::LazyLock;

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind};

/// A set of characters in regex syntax, built when first asked.
pub(crate) struct CharSet(LazyLock<ClassUnicode>);

macro_rules! char_set {
    ($source:expr) => {
        $crate::unicode::CharSet::new(|| $crate::unicode::class($source))
    };
}
pub(crate) use char_set;

impl CharSet {
    pub(crate) const fn new(build: fn() -> ClassUnicode) -> Self {
        Self(LazyLock::new(build))
    }

    pub(crate) fn contains(&self, c: char) -> bool {
        self.range_of(c).is_some()
    }

    fn range_of(&self, c: char) -> Option<&ClassUnicodeRange> {
        let ranges = self.0.ranges();
        ranges.get(ranges.partition_point(|range| range.end() < c)).filter(|range| range.start() <= c)
    }
}

pub(crate) fn is_nonspacing_mark(c: char) -> bool {
    static MARKS: CharSet = char_set!(r"\p{Mn}");
    !c.is_ascii() && MARKS.contains(c)
}

/// The value of a decimal digit of any script.
#[inline]
pub(crate) fn digit_value(c: char) -> Option<u32> {
    static DIGITS: CharSet = char_set!(r"\p{Nd}");
    if c.is_ascii() {
        return c.to_digit(10);
    }
    // Unicode encodes each script's digits as one run from zero to nine.
    DIGITS.range_of(c).map(|range| (u32::from(c) - u32::from(range.start())) % 10)
}

/// The set that a class written in this crate stands for.
pub(crate) fn class(source: &str) -> ClassUnicode {
    try_class(source).expect("the crate's own classes are valid")
}

/// The set that a class in Rust's regex syntax stands for, if it is valid.
pub(crate) fn try_class(source: &str) -> Option<ClassUnicode> {
    match regex_syntax::parse(source).ok()?.into_kind() {
        HirKind::Class(Class::Unicode(set)) => Some(set),
        HirKind::Class(Class::Bytes(set)) => set.to_unicode_class(),
        HirKind::Literal(only) => {
            let only = str::from_utf8(&only.0).ok()?.parse().ok()?;
            Some(ClassUnicode::new([ClassUnicodeRange::new(only, only)]))
        }
        _ => None,
    }
}

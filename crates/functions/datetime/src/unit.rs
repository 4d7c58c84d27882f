//! The units that timestamps are moved, measured and truncated in.

use selex_text::calendar::{MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND};

/// A unit, as a count of one of the three kinds that do not convert into each other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Unit {
    Micros(i64),
    Days(i32),
    Months(i32),
}

const NAMES: [(&str, Unit); 10] = [
    ("MICROSECOND", Unit::Micros(1)),
    ("MILLISECOND", Unit::Micros(1_000)),
    ("SECOND", Unit::Micros(MICROS_PER_SECOND)),
    ("MINUTE", Unit::Micros(MICROS_PER_MINUTE)),
    ("HOUR", Unit::Micros(MICROS_PER_HOUR)),
    ("DAY", Unit::Days(1)),
    ("WEEK", Unit::Days(7)),
    ("MONTH", Unit::Months(1)),
    ("QUARTER", Unit::Months(3)),
    ("YEAR", Unit::Months(12)),
];

const PATTERN_LETTERS: [(&str, Unit); 5] = [
    ("DD", Unit::Days(1)),
    ("MM", Unit::Months(1)),
    ("MON", Unit::Months(1)),
    ("YY", Unit::Months(12)),
    ("YYYY", Unit::Months(12)),
];

impl Unit {
    /// The unit of this full name, in any case.
    pub(crate) fn named(name: &str) -> Option<Unit> {
        find(&NAMES, name)
    }

    /// The unit to truncate to, which may also be named by pattern letters.
    pub(crate) fn for_truncating(name: &str) -> Option<Unit> {
        Unit::named(name).or_else(|| find(&PATTERN_LETTERS, name))
    }
}

fn find(units: &[(&str, Unit)], name: &str) -> Option<Unit> {
    units.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|&(_, unit)| unit)
}

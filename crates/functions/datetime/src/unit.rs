//! The units that timestamps are moved, measured and truncated in.

use selex_text::calendar::{MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND};

/// A unit, as a count of one of the three kinds that do not convert into each other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Unit {
    Micros(i64),
    Days(i32),
    Months(i32),
}

impl Unit {
    /// The unit of this full name, in any case.
    pub(crate) fn named(name: &str) -> Option<Unit> {
        Some(match &*name.to_ascii_uppercase() {
            "MICROSECOND" => Unit::Micros(1),
            "MILLISECOND" => Unit::Micros(1_000),
            "SECOND" => Unit::Micros(MICROS_PER_SECOND),
            "MINUTE" => Unit::Micros(MICROS_PER_MINUTE),
            "HOUR" => Unit::Micros(MICROS_PER_HOUR),
            "DAY" => Unit::Days(1),
            "WEEK" => Unit::Days(7),
            "MONTH" => Unit::Months(1),
            "QUARTER" => Unit::Months(3),
            "YEAR" => Unit::Months(12),
            _ => return None,
        })
    }

    /// The unit to truncate to, which may also be named by pattern letters.
    pub(crate) fn for_truncating(name: &str) -> Option<Unit> {
        Unit::named(match &*name.to_ascii_uppercase() {
            "DD" => "DAY",
            "MM" | "MON" => "MONTH",
            "YY" | "YYYY" => "YEAR",
            _ => name,
        })
    }
}

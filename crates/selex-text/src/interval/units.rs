//! The text of an interval that names its own units: `2 years -3 days 1.5 seconds`.

use nom::Parser;
use nom::bytes::complete::tag_no_case;
use nom::character::complete::{alpha1, char, digit1, multispace0, multispace1, one_of};
use nom::combinator::{eof, opt};
use nom::sequence::{preceded, terminated};
use selex_types::{DayTimeField, Interval, YearMonthField};

use super::{Parsed, fraction};
use crate::calendar::{MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND};
use crate::number::{parse_integer, trim_all};

/// The cast to `INTERVAL`. The text may start with the word `interval`.
pub fn parse_calendar(text: &[u8]) -> Option<Interval> {
    Units::parse(text).ok().map(|units| units.interval)
}

/// An interval, and the first and last field of each kind that its text names.
#[derive(Default)]
pub(super) struct Units {
    pub(super) interval: Interval,
    pub(super) year_month: Option<(YearMonthField, YearMonthField)>,
    pub(super) day_time: Option<(DayTimeField, DayTimeField)>,
}

/// Which part of the text is at fault.
#[derive(Clone, Copy)]
pub(super) enum UnitsError {
    Number,
    Unit,
    Fraction,
    Overflow,
}

/// The part of an interval that a unit adds to, the field that it counts as, and its size.
#[derive(Clone, Copy)]
enum Unit {
    Months(YearMonthField, i64),
    Days(i64),
    Micros(DayTimeField, i64),
}

const UNITS: [(&str, Unit); 9] = [
    ("year", Unit::Months(YearMonthField::Year, 12)),
    ("month", Unit::Months(YearMonthField::Month, 1)),
    ("week", Unit::Days(7)),
    ("day", Unit::Days(1)),
    ("hour", Unit::Micros(DayTimeField::Hour, MICROS_PER_HOUR)),
    ("minute", Unit::Micros(DayTimeField::Minute, MICROS_PER_MINUTE)),
    ("second", Unit::Micros(DayTimeField::Second, MICROS_PER_SECOND)),
    ("millisecond", Unit::Micros(DayTimeField::Second, 1_000)),
    ("microsecond", Unit::Micros(DayTimeField::Second, 1)),
];

impl Units {
    pub(super) fn parse(text: &[u8]) -> Result<Units, UnitsError> {
        let text = trim_all(text);
        let prefix: Parsed<_> = (tag_no_case("interval"), multispace1).parse(text);
        let mut input = prefix.map_or(text, |(rest, _)| rest);
        let mut units = Units::default();
        loop {
            let (rest, (sign, whole, micros)) = amount(input).map_err(|_| UnitsError::Number)?;
            let (rest, (name, unit)) = unit(rest).map_err(|_| UnitsError::Unit)?;
            if micros.is_some() && name != "second" {
                return Err(UnitsError::Fraction);
            }
            let whole = whole.ok_or(UnitsError::Overflow)?;
            units.add(unit, sign * whole, sign * micros.unwrap_or(0)).ok_or(UnitsError::Overflow)?;
            if rest.is_empty() {
                return Ok(units);
            }
            input = rest;
        }
    }

    /// Adds `count` of `unit`, and `micros` for the fraction of a second. `None` on overflow.
    fn add(&mut self, unit: Unit, count: i64, micros: i64) -> Option<()> {
        fn extend<F: Ord + Copy>(range: &mut Option<(F, F)>, field: F) {
            *range = Some(range.map_or((field, field), |(start, end)| (start.min(field), end.max(field))));
        }
        let sum = |total: i64, size: i64| total.checked_add(count.checked_mul(size)?);
        match unit {
            Unit::Months(field, size) => {
                extend(&mut self.year_month, field);
                self.interval.months = sum(self.interval.months.into(), size)?.try_into().ok()?;
            }
            Unit::Days(size) => {
                extend(&mut self.day_time, DayTimeField::Day);
                self.interval.days = sum(self.interval.days.into(), size)?.try_into().ok()?;
            }
            Unit::Micros(field, size) => {
                extend(&mut self.day_time, field);
                self.interval.micros = sum(self.interval.micros, size)?.checked_add(micros)?;
            }
        }
        Some(())
    }
}

/// The sign, the whole part (`None` if it overflows) and the fraction, and the blanks after them.
fn amount(input: &[u8]) -> Parsed<'_, (i64, Option<i64>, Option<i64>)> {
    let sign = opt(terminated(one_of("+-"), multispace0)).map(|sign| if sign == Some('-') { -1 } else { 1 });
    let number =
        (digit1.map(parse_integer), opt(preceded(char('.'), fraction(0))))
            .or(preceded(char('.'), fraction(1)).map(|micros| (Some(0), Some(micros))));
    terminated((sign, number), multispace1).map(|(sign, (whole, micros))| (sign, whole, micros)).parse(input)
}

/// A unit, singular or plural, and the blanks after it.
fn unit(input: &[u8]) -> Parsed<'_, (&'static str, Unit)> {
    let known = |word: &[u8]| {
        let singular = word.strip_suffix(b"s").or(word.strip_suffix(b"S")).unwrap_or(word);
        UNITS.into_iter().find(|(name, _)| singular.eq_ignore_ascii_case(name.as_bytes()))
    };
    terminated(alpha1, multispace1.or(eof)).map_opt(known).parse(input)
}

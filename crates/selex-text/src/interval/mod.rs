//! Intervals to and from text: `'1 02:03'` for a type's fields, `'1 day 2 hours'` with its own units, and literals.

mod fields;
mod literal;
mod units;
mod write;

pub use fields::{FieldsError, parse_day_time, parse_year_month};
pub use literal::{range_literal, text_literal, units_literal};
pub use units::parse_calendar;
pub use write::{write_calendar, write_day_time, write_year_month};

use nom::bytes::complete::take_while_m_n;
use nom::{IResult, Parser};

use crate::calendar::NANOS_PER_MICRO;
use crate::datetime::nanos_of_fraction;

/// The text that is left, and what was read.
type Parsed<'a, T> = IResult<&'a [u8], T, ()>;

/// From `least` to nine digits after a point, as whole microseconds.
fn fraction<'a>(least: usize) -> impl Parser<&'a [u8], Output = i64, Error = ()> {
    let digits = take_while_m_n(least, 9, |byte: u8| byte.is_ascii_digit());
    digits.map(|digits| i64::from(nanos_of_fraction(digits)) / NANOS_PER_MICRO)
}

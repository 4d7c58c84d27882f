//! Values from their fields.

mod interval;
mod timestamp;

use selex_expr::prelude::*;
use selex_text::calendar::{Date, MICROS_PER_SECOND, NANOS_PER_MICRO, Time};
use selex_types::condition::DATETIME_FIELD_OUT_OF_BOUNDS;

use crate::OUT_OF_RANGE;

/// Seconds with six decimals. The digits count microseconds.
pub(crate) const SECONDS: Param = of(DataType::decimal(16, 6));

pub(crate) fn register(r: &mut Registry) {
    r.function("make_date", "The date with these fields.")
        .example("make_date(2024, 2, 29)", "2024-02-29")
        .overload([("year", INT), ("month", INT), ("day", INT)], DATE, rows(make_date))
        .ansi();
    timestamp::register(r);
    interval::register(r);
}

fn make_date(year: i32, month: i32, day: i32) -> Result<i32, &'static Fault> {
    const NO_SUCH_DAY: Fault = Fault::new(
        DATETIME_FIELD_OUT_OF_BOUNDS::WITHOUT_SUGGESTION,
        "The calendar has no day {2} in month {1} of the year {0}.",
    );
    /// Spark's calendar goes on to this year, though a date cannot hold it.
    const MAX_YEAR: u32 = 999_999_999;
    if let Some(date) = Date::new(year, month as u32, day as u32) {
        return Ok(date.to_days());
    }
    // The calendar repeats every 400 years, so a nearer year tells whether the day exists.
    let day_exists = year.unsigned_abs() <= MAX_YEAR && Date::new(year % 400, month as u32, day as u32).is_some();
    Err(if day_exists { &OUT_OF_RANGE } else { &NO_SUCH_DAY })
}

pub(crate) fn make_time(hour: i32, minute: i32, micros: i128) -> Result<Time, &'static Fault> {
    const NO_SUCH_TIME: Fault = Fault::new(
        DATETIME_FIELD_OUT_OF_BOUNDS::WITHOUT_SUGGESTION,
        "A time of day needs an hour from 0 to 23, a minute from 0 to 59, and seconds from 0 to under 60.",
    );
    let micros = u32::try_from(micros).map_err(|_| &NO_SUCH_TIME)?;
    let second = micros / MICROS_PER_SECOND as u32;
    let nanos = micros % MICROS_PER_SECOND as u32 * NANOS_PER_MICRO as u32;
    Time::new(hour as u32, minute as u32, second, nanos).ok_or(&NO_SUCH_TIME)
}

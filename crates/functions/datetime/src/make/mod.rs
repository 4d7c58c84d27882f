//! Values from their fields.

mod interval;
mod timestamp;

use selex_expr::prelude::*;
use selex_text::calendar::{Date, MICROS_PER_SECOND, Time};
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
    Date::new(year, month as u32, day as u32).map(Date::to_days).ok_or_else(|| {
        // Java's calendar goes on to the year 999,999,999.
        let is_only_distant =
            year.unsigned_abs() < 1_000_000_000 && Date::new(year % 400, month as u32, day as u32).is_some();
        if is_only_distant { &OUT_OF_RANGE } else { &NO_SUCH_DAY }
    })
}

pub(crate) fn make_time(hour: i32, minute: i32, micros: i128) -> Result<Time, &'static Fault> {
    const NO_SUCH_TIME: Fault = Fault::new(
        DATETIME_FIELD_OUT_OF_BOUNDS::WITHOUT_SUGGESTION,
        "A time of day needs an hour from 0 to 23, a minute from 0 to 59, and seconds from 0 to under 60.",
    );
    let (micros, per_second) = (u32::try_from(micros).map_err(|_| &NO_SUCH_TIME)?, MICROS_PER_SECOND as u32);
    Time::new(hour as u32, minute as u32, micros / per_second, micros % per_second * 1_000).ok_or(&NO_SUCH_TIME)
}

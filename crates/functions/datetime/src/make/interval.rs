//! Intervals from their fields, each of which is 0 if it is left out.

use selex_expr::prelude::*;
use selex_text::calendar::{MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE};
use selex_types::condition::{ARITHMETIC_OVERFLOW, INTERVAL_ARITHMETIC_OVERFLOW};

const TOO_LONG: Fault = Fault::new(
    INTERVAL_ARITHMETIC_OVERFLOW::WITHOUT_SUGGESTION,
    "These fields add up to more than an {type} can hold.",
);

pub(super) fn register(r: &mut Registry) {
    let zero = || INT.default(0);
    let seconds = || of(DataType::decimal(18, 6)).default(Value::Decimal(0, DecimalType::new(18, 6)));
    let calendar_fields = |years: Param| {
        [
            ("years", years),
            ("months", zero()),
            ("weeks", zero()),
            ("days", zero()),
            ("hours", zero()),
            ("mins", zero()),
            ("secs", seconds()),
        ]
    };
    r.function("make_ym_interval", "The year-month interval with these fields.")
        .example("make_ym_interval(1, 14)", "INTERVAL '2-2' YEAR TO MONTH")
        .overload(
            [("years", zero()), ("months", zero())],
            YEAR_MONTH,
            rows(|years: i32, months: i32| total_of(years, 12, months).ok_or(&TOO_LONG)),
        );
    r.function("make_dt_interval", "The day-time interval with these fields.")
        .example("make_dt_interval(1, 25, 0, 1.5)", "INTERVAL '2 01:00:01.5' DAY TO SECOND")
        .overload(
            [("days", zero()), ("hours", zero()), ("mins", zero()), ("secs", seconds())],
            DAY_TIME,
            rows(|days: i32, hours: i32, minutes: i32, micros: i128| {
                total_micros(days, hours, minutes, micros).ok_or(&TOO_LONG)
            }),
        );
    r.function("make_interval", "The calendar interval with these fields. It keeps months, days and time apart.")
        .example("make_interval(0, 1, 1, 1, 25)", "1 months 8 days 25 hours")
        .overload(calendar_fields(zero()), CALENDAR_INTERVAL, rows(make_interval))
        .ansi();
    r.function("try_make_interval", "Like `make_interval`, but NULL on overflow.")
        .example("try_make_interval(2147483647)", "NULL")
        .generic(calendar_fields(INT), |b| b.call_in(Mode::Try, "make_interval", b.args.clone()));
}

fn make_interval(
    years: i32,
    months: i32,
    weeks: i32,
    days: i32,
    hours: i32,
    minutes: i32,
    micros: i128,
) -> Result<Interval, &'static Fault> {
    const OVERFLOW: Fault = Fault::new(
        ARITHMETIC_OVERFLOW,
        "These fields add up to more than an interval can hold. Use `try_make_interval` to get NULL.",
    );
    Ok(Interval {
        months: total_of(years, 12, months).ok_or(&OVERFLOW)?,
        days: total_of(weeks, 7, days).ok_or(&OVERFLOW)?,
        micros: total_micros(0, hours, minutes, micros).ok_or(&OVERFLOW)?,
    })
}

fn total_of(groups: i32, group_size: i32, rest: i32) -> Option<i32> {
    groups.checked_mul(group_size)?.checked_add(rest)
}

fn total_micros(days: i32, hours: i32, minutes: i32, micros: i128) -> Option<i64> {
    let parts = [(days, MICROS_PER_DAY), (hours, MICROS_PER_HOUR), (minutes, MICROS_PER_MINUTE)];
    let mut total = i64::try_from(micros).ok()?;
    for (count, size) in parts {
        total = total.checked_add(i64::from(count).checked_mul(size)?)?;
    }
    Some(total)
}

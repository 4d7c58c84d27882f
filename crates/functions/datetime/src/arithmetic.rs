//! Moving dates and timestamps, and measuring between them.

use selex_expr::prelude::*;
use selex_text::calendar::{
    Date, MICROS_PER_DAY, MICROS_PER_SECOND, SECONDS_PER_DAY, WEEKDAY_NAMES, add_months, weekday,
};
use selex_text::number::parse_integer;
use selex_text::zone::Zone;
use selex_types::condition::{
    DATETIME_OVERFLOW, ILLEGAL_DAY_OF_WEEK, INVALID_PARAMETER_VALUE, SECOND_FUNCTION_ARGUMENT_NOT_INTEGER,
};

use crate::unit::Unit;
use crate::{OUT_OF_RANGE, zone_for};

pub(crate) fn register(r: &mut Registry) {
    let start = || one_of([DATE, ANY_TIMESTAMP, STRING]).exact();
    let shift = || [("start", start()), ("days", one_of([INT, SMALLINT, TINYINT, STRING]).exact())];
    r.function("date_add", "The date `days` after `start`.")
        .alias("dateadd")
        .example("date_add(DATE'2024-02-28', 2)", "2024-03-01")
        .generic(shift(), |b| shift_days(b, "date_add", infallible(i32::wrapping_add)))
        .spelled("date_add({*})");
    r.function("date_sub", "The date `days` before `start`.")
        .example("date_sub(DATE'2024-03-01', 1)", "2024-02-29")
        .generic(shift(), |b| shift_days(b, "date_sub", infallible(i32::wrapping_sub)));
    r.function("datediff", "The number of days from `start` to `end`.")
        .alias("date_diff")
        .example("datediff(DATE'2024-03-01', DATE'2024-02-01')", "29")
        .overload([("end", DATE), ("start", DATE)], INT, infallible(i32::wrapping_sub));
    r.function("add_months", "The same day `months` after `start`, or the last day of that month if it is shorter.")
        .example("add_months(DATE'2024-01-31', 1)", "2024-02-29")
        .overload(
            [("start", DATE), ("months", INT)],
            DATE,
            rows(|days: i32, months: i32| add_months(days, months).ok_or(&OUT_OF_RANGE)),
        );
    r.function("last_day", "The last day of the month of `date`.")
        .example("last_day(DATE'2024-02-10')", "2024-02-29")
        .overload(
            [("date", DATE)],
            DATE,
            infallible(|days: i32| {
                let date = Date::from_days(days);
                days.wrapping_add((date.days_in_month() - date.day) as i32)
            }),
        );
    r.function(
        "next_day",
        "The first `day_of_week` after `start`. Name it in English, in full or by two or three letters.",
    )
    .example("next_day(DATE'2024-02-29', 'Mon')", "2024-03-04")
    .overload([("start", DATE), ("day_of_week", STRING)], DATE, prepared(1, next_day))
    .nullable(true)
    .ansi();
    r.function(
        "months_between",
        "The months from `start` to `end`. It is whole if both are on the same day of the month or on its last, and \
         otherwise counts 31 days as a month. `round_off` keeps eight decimals.",
    )
    .example("months_between(DATE'2024-03-15', DATE'2024-01-01')", "2.4516129")
    .generic([("end", TIMESTAMP), ("start", TIMESTAMP), ("round_off", BOOLEAN.default(true))], |b| {
        let zone = Zone::of(b.settings())?;
        let kernel = rows(move |end: i64, start: i64, round_off: bool| {
            months_between(zone, end, start, round_off).ok_or(&OUT_OF_RANGE)
        });
        Ok(b.apply(DOUBLE, kernel))
    });
    r.function(
        "timestampadd",
        "`timestamp` moved by `quantity` of `unit`: a keyword from MICROSECOND to YEAR. Days and longer units move the wall \
         clock, and shorter ones are elapsed time.",
    )
    .example("timestampadd(MONTH, 1, TIMESTAMP'2024-01-31 12:00:00')", "2024-02-29 12:00:00")
    .generic([("unit", STRING), ("quantity", BIGINT), ("timestamp", ANY_TIMESTAMP)], |b| {
        let zone = zone_for(b, &b.arg_type(2))?;
        Ok(b.apply(b.arg_type(2), prepared(0, move |unit| timestamp_add(unit, zone))))
    });
    r.function("timestampdiff", "The whole `unit`s from `start` to `end` on the session's wall clock.")
        .example("timestampdiff(HOUR, TIMESTAMP'2024-02-28 12:30:00', TIMESTAMP'2024-02-29 12:00:00')", "23")
        .generic([("unit", STRING), ("start", TIMESTAMP), ("end", TIMESTAMP)], |b| {
            let zone = Zone::of(b.settings())?;
            Ok(b.apply(BIGINT, prepared(0, move |unit| timestamp_diff(unit, zone))))
        });
}

fn shift_days(b: &mut Binder<'_>, name: &str, kernel: KernelRef) -> Result<Expr> {
    // Legacy mode takes a string only if it is a constant, which it reads at once and strictly.
    if b.arg_type(1).is_string() && !b.settings().ansi {
        if !b.args[1].is_foldable() {
            return Err(b.wrong_type(1, "INT"));
        }
        let days = match b.constant(1)?.as_str() {
            Some(text) => parse_integer(text.as_bytes()).and_then(|days| i32::try_from(days).ok()),
            None => Some(0),
        };
        let Some(days) = days else {
            bail!(SECOND_FUNCTION_ARGUMENT_NOT_INTEGER, "`{name}` needs a whole number of days.");
        };
        b.args[1] = Expr::literal(days);
        b.spell_with(|args| format!("{name}({}, {days})", args[0]));
    }
    b.coerce(0, &DataType::Date)?;
    b.coerce(1, &DataType::Int)?;
    Ok(b.apply(DATE, kernel))
}

fn next_day(name: &str) -> Result<KernelRef> {
    let is_named = |full: &&str| [&full[..2], &full[..3], full].iter().any(|form| form.eq_ignore_ascii_case(name));
    let Some(wanted) = WEEKDAY_NAMES.iter().position(is_named) else {
        return Err(error!(ILLEGAL_DAY_OF_WEEK, "'{name}' is not a day of the week. Write it as Mo, Mon or Monday.")
            .with_value(name));
    };
    Ok(infallible(move |days: i32| {
        let days_between = (wanted as u32 + 6 - weekday(days)) % 7;
        days.wrapping_add(days_between as i32 + 1)
    }))
}

fn months_between(zone: Zone, end: i64, start: i64, round_off: bool) -> Option<f64> {
    /// Rounding keeps eight decimals.
    const ROUNDING: f64 = 1e8;
    const SECONDS_PER_MONTH: i64 = 31 * SECONDS_PER_DAY;
    let first = Date::from_days(zone.date_of(start));
    let last = Date::from_days(zone.date_of(end));
    let whole = (last.months() - first.months()) as f64;
    if last.day == first.day || (last.day == last.days_in_month() && first.day == first.days_in_month()) {
        return Some(whole);
    }
    let seconds_into_month = |date: Date, utc: i64| {
        Some(i64::from(date.day) * SECONDS_PER_DAY + (utc - zone.start_of_day(date.to_days())?) / MICROS_PER_SECOND)
    };
    let seconds = seconds_into_month(last, end)? - seconds_into_month(first, start)?;
    let months = whole + seconds as f64 / SECONDS_PER_MONTH as f64;
    Some(if round_off { (months * ROUNDING + 0.5).floor() / ROUNDING } else { months })
}

fn timestamp_add(name: &str, zone: Zone) -> Result<KernelRef> {
    const TOO_FAR: Fault = Fault::new(DATETIME_OVERFLOW, "Moving {1} by {0} units leaves the range of {type}.");
    let unit = if name.eq_ignore_ascii_case("DAYOFYEAR") { Unit::Days(1) } else { unit_named(name)? };
    let add = move |quantity: i64, start: i64| match unit {
        Unit::Micros(size) => start.checked_add(quantity.checked_mul(size)?),
        Unit::Days(size) => zone.add_interval(start, 0, size.checked_mul(quantity.try_into().ok()?)?, 0),
        Unit::Months(size) => zone.add_interval(start, size.checked_mul(quantity.try_into().ok()?)?, 0, 0),
    };
    Ok(rows(move |quantity: i64, start: i64| add(quantity, start).ok_or(&TOO_FAR)))
}

fn timestamp_diff(name: &str, zone: Zone) -> Result<KernelRef> {
    let size = match unit_named(name)? {
        Unit::Micros(size) => size,
        Unit::Days(size) => i64::from(size) * MICROS_PER_DAY,
        Unit::Months(size) => {
            return Ok(rows(move |start: i64, end: i64| {
                whole_months(zone.split(start), zone.split(end)) / i64::from(size)
            }));
        }
    };
    Ok(rows(move |start: i64, end: i64| {
        let micros = i128::from(end) - i128::from(start) + i128::from(zone.offset_at(end) - zone.offset_at(start));
        // Dividing in 64 bits is several times faster, and nearly always enough.
        match i64::try_from(micros) {
            Ok(micros) => Ok(micros / size),
            Err(_) => i64::try_from(micros / i128::from(size)).map_err(|_| &OUT_OF_RANGE),
        }
    }))
}

/// Between two days, each with its time of day. As in Java, a last day that is not complete is dropped first.
fn whole_months((start, start_time): (i32, i64), (mut end, end_time): (i32, i64)) -> i64 {
    if end > start && end_time < start_time {
        end -= 1;
    } else if end < start && end_time > start_time {
        end += 1;
    }
    let first = Date::from_days(start);
    let last = Date::from_days(end);
    let months = last.months() - first.months();
    if months > 0 && last.day < first.day {
        months - 1
    } else if months < 0 && last.day > first.day {
        months + 1
    } else {
        months
    }
}

fn unit_named(name: &str) -> Result<Unit> {
    Unit::named(name).ok_or_else(|| {
        error!(
            INVALID_PARAMETER_VALUE::DATETIME_UNIT,
            "'{name}' is not a unit. Use YEAR, QUARTER, MONTH, WEEK, DAY, HOUR, MINUTE, SECOND, MILLISECOND or MICROSECOND."
        )
    })
}

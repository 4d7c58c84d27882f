//! `time_bucket`: the start of the span of a given length that holds a timestamp.
//!
//! Spans of elapsed time are found by one division. Days and months differ in length, so for them the division gives an
//! estimate, and the spans on either side of it are tried too.

use selex_expr::prelude::*;
use selex_text::calendar::{Date, MICROS_PER_DAY};
use selex_text::zone::Zone;
use selex_types::condition::DATATYPE_MISMATCH;

use crate::{OUT_OF_RANGE, zone_for};

pub(crate) fn register(r: &mut Registry) {
    r.function(
        "time_bucket",
        "The start of the span of length `size` that holds `timestamp`. Spans are counted from `origin`, or from \
         1970-01-01 00:00:00. Those of a day or more follow the wall clock.",
    )
    .example("time_bucket(INTERVAL 15 MINUTES, TIMESTAMP'2024-02-29 13:44:07')", "2024-02-29 13:30:00")
    .generic(
        [
            ("size", one_of([DAY_TIME, YEAR_MONTH]).exact().constant()),
            ("timestamp", ANY),
            ("origin", ANY.optional().constant()),
        ],
        time_bucket,
    );
}

fn time_bucket(b: &mut Binder<'_>) -> Result<Expr> {
    // The first of the timestamp and the origin that is not a bare NULL decides the type of both.
    let returns = match b.args[1..].iter().map(Expr::data_type).find(|found| **found != DataType::Null) {
        Some(DataType::TimestampNtz) => DataType::TimestampNtz,
        _ => DataType::Timestamp,
    };
    for position in 1..b.args.len() {
        if ![&returns, &DataType::Null].contains(&b.args[position].data_type()) {
            return Err(b.wrong_type(position, &returns));
        }
        b.coerce(position, &returns)?;
    }
    let zone = zone_for(b, &returns)?;
    if b.args.len() == 2 {
        b.args.push(Expr::literal(Value::Timestamp(zone.start_of_day(0).unwrap_or(0))).relabel(returns.clone()));
        b.spell(&format!("time_bucket({{*}}, {returns} '1970-01-01 00:00:00')"));
    }
    let kernel = match b.constant(0)? {
        Value::YearMonthInterval(size @ 1..) => {
            rows(move |_: i32, at: i64, origin: i64| by_months(zone, size, at, origin).ok_or(&OUT_OF_RANGE))
        }
        Value::DayTimeInterval(size @ 1..) if size < MICROS_PER_DAY || zone.fixed_offset().is_some() => {
            rows(move |_: i64, at: i64, origin: i64| by_elapsed_time(size, at, origin).ok_or(&OUT_OF_RANGE))
        }
        Value::DayTimeInterval(size @ 1..) => {
            rows(move |_: i64, at: i64, origin: i64| by_days(zone, size, at, origin).ok_or(&OUT_OF_RANGE))
        }
        Value::Null => return Ok(Expr::null(returns)),
        _ => bail!(DATATYPE_MISMATCH::VALUE_OUT_OF_RANGE, "The size of a bucket must be positive."),
    };
    Ok(b.apply(returns, kernel))
}

fn by_elapsed_time(size: i64, at: i64, origin: i64) -> Option<i64> {
    at.checked_sub(at.checked_sub(origin)?.rem_euclid(size))
}

fn by_days(zone: Zone, size: i64, at: i64, origin: i64) -> Option<i64> {
    let on_wall_clock = at.checked_sub(origin)?.checked_add(zone.offset_at(at) - zone.offset_at(origin))?;
    last_start(at, on_wall_clock.div_euclid(size), |count| {
        let span = count.checked_mul(size)?;
        zone.add_interval(origin, 0, (span / MICROS_PER_DAY) as i32, span % MICROS_PER_DAY)
    })
}

fn by_months(zone: Zone, size: i32, at: i64, origin: i64) -> Option<i64> {
    let months = |utc: i64| Date::from_days(zone.date_of(utc)).months();
    let size = i64::from(size);
    last_start(at, (months(at) - months(origin)).div_euclid(size), |count| {
        zone.add_interval(origin, (count * size).try_into().ok()?, 0, 0)
    })
}

/// The last start of a bucket that is not after `at`. `estimate` is its number, give or take one.
fn last_start(at: i64, estimate: i64, start_of: impl Fn(i64) -> Option<i64>) -> Option<i64> {
    [estimate + 1, estimate, estimate - 1].into_iter().filter_map(start_of).find(|&start| start <= at)
}

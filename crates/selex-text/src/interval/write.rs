//! Intervals to text.

use selex_types::{DayTimeField, Interval, YearMonthField};

use crate::calendar::{MICROS_PER_HOUR, MICROS_PER_MINUTE};
use crate::number::{trim_fraction, write_decimal, write_integer, write_padded, write_unsigned};

/// Writes `INTERVAL '-1-2' YEAR TO MONTH`.
pub fn write_year_month(out: &mut Vec<u8>, months: i32, start: YearMonthField, end: YearMonthField) {
    start_literal(out, months < 0);
    let months = u64::from(months.unsigned_abs());
    write_unsigned(out, if start == YearMonthField::Year { months / 12 } else { months });
    if start != end {
        out.push(b'-');
        write_unsigned(out, months % 12);
    }
    end_literal(out, start.name(), end.name());
}

/// Writes `INTERVAL '1 02:03:04.5' DAY TO SECOND`.
pub fn write_day_time(out: &mut Vec<u8>, micros: i64, start: DayTimeField, end: DayTimeField) {
    start_literal(out, micros < 0);
    let mut rest = micros.unsigned_abs();
    for field in &DayTimeField::ALL[start as usize..=end as usize] {
        if *field != start {
            out.push(if *field == DayTimeField::Hour { b' ' } else { b':' });
        }
        write_padded(out, (rest / field.micros() as u64).into(), if *field == DayTimeField::Day { 1 } else { 2 });
        rest %= field.micros() as u64;
    }
    if end == DayTimeField::Second {
        out.push(b'.');
        write_padded(out, rest.into(), 6);
        trim_fraction(out);
    }
    end_literal(out, start.name(), end.name());
}

/// Writes `1 years 2 months 3 days 4.5 seconds`.
pub fn write_calendar(out: &mut Vec<u8>, Interval { months, days, micros }: Interval) {
    let start = out.len();
    let whole = [
        (i64::from(months / 12), " years "),
        (i64::from(months % 12), " months "),
        (i64::from(days), " days "),
        (micros / MICROS_PER_HOUR, " hours "),
        (micros % MICROS_PER_HOUR / MICROS_PER_MINUTE, " minutes "),
    ];
    for (count, unit) in whole.into_iter().filter(|&(count, _)| count != 0) {
        write_integer(out, count);
        out.extend_from_slice(unit.as_bytes());
    }
    if micros % MICROS_PER_MINUTE != 0 || out.len() == start {
        write_decimal(out, (micros % MICROS_PER_MINUTE).into(), 6);
        trim_fraction(out);
        out.extend_from_slice(b" seconds ");
    }
    // Each unit was followed by a space.
    out.pop();
}

fn start_literal(out: &mut Vec<u8>, negative: bool) {
    out.extend_from_slice(if negative { b"INTERVAL '-" } else { b"INTERVAL '" });
}

fn end_literal(out: &mut Vec<u8>, start: &str, end: &str) {
    out.extend_from_slice(b"' ");
    out.extend_from_slice(start.as_bytes());
    if start != end {
        out.extend_from_slice(b" TO ");
        out.extend_from_slice(end.as_bytes());
    }
}

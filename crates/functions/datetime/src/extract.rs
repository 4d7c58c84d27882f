//! `extract` and `date_part`: a field, chosen by name, of a date, a timestamp, a time or an interval.
//!
//! The field of an interval is computed here. Any other becomes a call of the function for it, such as `year`.

use selex_expr::kernel::Lane;
use selex_expr::prelude::*;
use selex_text::calendar::{MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE};
use selex_types::condition::{INVALID_EXTRACT_FIELD, NON_FOLDABLE_ARGUMENT};
use selex_types::{DayTimeField, YearMonthField};

pub(crate) fn register(r: &mut Registry) {
    let params = || [("field", ANY), ("source", ANY)];
    r.function(
        "extract",
        "A field of a date, timestamp, time or interval, written `extract(field FROM source)`. The fields are YEAR, \
         YEAROFWEEK, QUARTER, MONTH, WEEK, DAY, DAYOFWEEK, DAYOFWEEK_ISO, DOY, HOUR, MINUTE and SECOND, which has decimals.",
    )
    .alias("datepart")
    .example("extract(WEEK FROM DATE'2024-02-29')", "9")
    .example("extract(HOUR FROM INTERVAL '2 03:04' DAY TO MINUTE)", "3")
    .generic(params(), extract)
    .spelled("{name}({0} FROM {1})");
    r.function("date_part", "Like `extract`, with the field as a string.")
        .example("date_part('second', TIMESTAMP'2024-02-29 13:45:07.5')", "7.500000")
        .generic(params(), extract);
}

#[derive(Clone, Copy)]
enum Part {
    YearMonth(YearMonthField),
    DayTime(DayTimeField),
    /// What only a date has, with the function that gives it.
    OfDate(&'static str),
    IsoWeekday,
}

impl Part {
    fn named(name: &str) -> Option<Part> {
        Some(match &*name.to_ascii_uppercase() {
            "YEAR" | "Y" | "YEARS" | "YR" | "YRS" => Part::YearMonth(YearMonthField::Year),
            "MONTH" | "MON" | "MONS" | "MONTHS" => Part::YearMonth(YearMonthField::Month),
            "DAY" | "D" | "DAYS" => Part::DayTime(DayTimeField::Day),
            "HOUR" | "H" | "HOURS" | "HR" | "HRS" => Part::DayTime(DayTimeField::Hour),
            "MINUTE" | "M" | "MIN" | "MINS" | "MINUTES" => Part::DayTime(DayTimeField::Minute),
            "SECOND" | "S" | "SEC" | "SECONDS" | "SECS" => Part::DayTime(DayTimeField::Second),
            "YEAROFWEEK" => Part::OfDate("yearofweek"),
            "QUARTER" | "QTR" => Part::OfDate("quarter"),
            "WEEK" | "W" | "WEEKS" => Part::OfDate("weekofyear"),
            "DAYOFWEEK" | "DOW" => Part::OfDate("dayofweek"),
            "DOY" => Part::OfDate("dayofyear"),
            "DAYOFWEEK_ISO" | "DOW_ISO" => Part::IsoWeekday,
            _ => return None,
        })
    }
}

fn extract(b: &mut Binder<'_>) -> Result<Expr> {
    let field = &b.args[0];
    let source = b.args[1].clone();
    if !field.is_foldable() || !matches!(field.data_type(), DataType::String(_) | DataType::Null) {
        bail!(NON_FOLDABLE_ARGUMENT, "The field of `{}` must be a constant string, such as 'YEAR'.", b.name());
    }
    let Value::String(name) = b.constant(0)? else { return Ok(Expr::null(DataType::Double)) };
    let unknown = || error!(INVALID_EXTRACT_FIELD, "A value of the type {} has no field `{name}`.", source.data_type());
    let part = Part::named(&name).ok_or_else(unknown)?;
    let of_interval = |(returns, kernel): (DataType, KernelRef)| Ok(b.apply_to(vec![source.clone()], returns, kernel));
    match (source.data_type(), part) {
        (&DataType::YearMonthInterval(first, last), Part::YearMonth(field)) if (first..=last).contains(&field) => {
            of_interval(of_months(field, |months: i32| months))
        }
        (&DataType::DayTimeInterval(first, last), Part::DayTime(field)) if (first..=last).contains(&field) => {
            of_interval(of_days(field, |micros: i64| (0, micros)))
        }
        (DataType::CalendarInterval, Part::YearMonth(field)) => {
            of_interval(of_months(field, |bits: i128| Interval::unpack(bits).months))
        }
        (DataType::CalendarInterval, Part::DayTime(field)) => {
            of_interval(of_days(field, |bits: i128| (Interval::unpack(bits).days, Interval::unpack(bits).micros)))
        }
        (DataType::YearMonthInterval(..) | DataType::DayTimeInterval(..) | DataType::CalendarInterval, _) => {
            Err(unknown())
        }
        (_, Part::DayTime(DayTimeField::Second)) => b.call("second_with_fraction", [source]),
        (_, Part::DayTime(field @ (DayTimeField::Hour | DayTimeField::Minute))) => b.call(field.name(), [source]),
        (DataType::Time(_), _) => Err(unknown()),
        (_, Part::DayTime(field)) => b.call(field.name(), [source]),
        (_, Part::YearMonth(field)) => b.call(field.name(), [source]),
        (_, Part::OfDate(function)) => b.call(function, [source]),
        (_, Part::IsoWeekday) => {
            Ok(b.apply_to(vec![b.call("weekday", [source])?], INT, infallible(|day: i32| day.wrapping_add(1))))
        }
    }
}

/// The type and the kernel of a field. `months` gives the months of an interval.
fn of_months<T: Lane>(
    field: YearMonthField,
    months: impl Fn(T) -> i32 + Send + Sync + 'static,
) -> (DataType, KernelRef) {
    match field {
        YearMonthField::Year => (DataType::Int, infallible(move |interval: T| months(interval) / 12)),
        YearMonthField::Month => (DataType::Byte, infallible(move |interval: T| (months(interval) % 12) as i8)),
    }
}

/// `parts` gives the days and the microseconds of an interval.
fn of_days<T: Lane>(
    field: DayTimeField,
    parts: impl Fn(T) -> (i32, i64) + Copy + Send + Sync + 'static,
) -> (DataType, KernelRef) {
    let micros = move |interval: T| {
        let (_, micros) = parts(interval);
        micros
    };
    match field {
        DayTimeField::Day => {
            let kernel = infallible(move |interval: T| {
                let (days, micros) = parts(interval);
                days.wrapping_add((micros / MICROS_PER_DAY) as i32)
            });
            (DataType::Int, kernel)
        }
        DayTimeField::Hour => (DataType::Byte, infallible(move |x: T| (micros(x) / MICROS_PER_HOUR % 24) as i8)),
        DayTimeField::Minute => (DataType::Byte, infallible(move |x: T| (micros(x) / MICROS_PER_MINUTE % 60) as i8)),
        DayTimeField::Second => {
            (DataType::decimal(8, 6), infallible(move |x: T| i128::from(micros(x) % MICROS_PER_MINUTE)))
        }
    }
}

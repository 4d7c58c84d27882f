//! The functions of the `TIME` type, which need `spark.sql.timeType.enabled`.

use selex_expr::prelude::*;
use selex_text::calendar::{NANOS_PER_DAY, NANOS_PER_MICRO, NANOS_PER_SECOND, Time};
use selex_text::datetime::parse_time;
use selex_text::decimal::{Rounding, rescale};
use selex_text::pattern::{Pattern, PatternError};
use selex_types::condition::{
    CANNOT_PARSE_TIME, DATETIME_FIELD_OUT_OF_BOUNDS, INVALID_DATETIME_PATTERN, INVALID_PARAMETER_VALUE,
    UNSUPPORTED_TIME_TYPE,
};

use crate::make::{SECONDS, make_time};
use crate::unit::Unit;

const NANOS_PER_MILLI: i64 = 1_000_000;
const NOT_A_TIME: Fault =
    Fault::new(CANNOT_PARSE_TIME, "{0} cannot be read as a time. Use `try_to_time` to get NULL for such text.");

pub(crate) fn register(r: &mut Registry) {
    r.family("Times of day");
    r.function("make_time", "The time with these fields.").example("make_time(13, 45, 7.5)", "13:45:07.5").generic(
        [("hour", INT), ("minute", INT), ("second", SECONDS)],
        |b| {
            let kernel =
                rows(|hour: i32, minute: i32, micros: i128| make_time(hour, minute, micros).map(Time::to_nanos));
            apply(b, TIME, kernel)
        },
    );

    let text = || [("text", STRING.exact()), ("pattern", STRING.optional().exact())];
    r.function("to_time", "The time in `text`, read by `pattern` or else as a cast reads it.")
        .example("to_time('1.45 PM', 'h.mm a')", "13:45:00")
        .generic(text(), to_time);
    r.function("try_to_time", "Like `to_time`, but NULL where that fails.")
        .example("try_to_time('25:00')", "NULL")
        .generic(text(), |b| to_time(b).map(|time| b.attempt(time)))
        .spelled("try_to_time(to_time({*}))");

    r.function("time_trunc", "The start of the `unit`, from HOUR to MICROSECOND, that holds `time`.")
        .example("time_trunc('minute', TIME'13:45:07')", "13:45:00")
        .generic([("unit", STRING), ("time", TIME)], |b| {
            apply(b, b.arg_type(1), by_unit(|size| infallible(move |nanos: i64| nanos - nanos % size)))
        });
    r.function("time_diff", "The whole `unit`s, from HOUR to MICROSECOND, from `start` to `end`.")
        .example("time_diff('hour', TIME'09:30:00', TIME'13:00:00')", "3")
        .generic([("unit", STRING), ("start", TIME), ("end", TIME)], |b| {
            apply(b, BIGINT, by_unit(|size| infallible(move |start: i64, end: i64| end.wrapping_sub(start) / size)))
        });

    let time = || [("time", TIME.exact())];
    r.function("time_to_seconds", "The seconds from midnight to `time`, with six decimals.")
        .example("time_to_seconds(TIME'00:01:00.5')", "60.500000")
        .generic(time(), |b| {
            apply(b, DataType::decimal(14, 6), rows(|nanos: i64| rescale(nanos.into(), 9, 6, Rounding::HalfUp)))
        });
    r.function("time_to_millis", "The whole milliseconds from midnight to `time`.")
        .example("time_to_millis(TIME'00:01:00.5')", "60500")
        .generic(time(), |b| apply(b, BIGINT, infallible(|nanos: i64| nanos / NANOS_PER_MILLI)));
    r.function("time_to_micros", "The whole microseconds from midnight to `time`.")
        .example("time_to_micros(TIME'00:00:01.5')", "1500000")
        .generic(time(), |b| apply(b, BIGINT, infallible(|nanos: i64| nanos / NANOS_PER_MICRO)));
    r.function("time_from_seconds", "The time `seconds` after midnight. They may have a fraction.")
        .example("time_from_seconds(60.5)", "00:01:00.5")
        .generic([("seconds", NUMERIC.exact())], from_seconds);
    r.function("time_from_millis", "The time `milliseconds` after midnight.")
        .example("time_from_millis(60500)", "00:01:00.5")
        .generic([("milliseconds", INTEGRAL.exact())], |b| from_units(b, NANOS_PER_MILLI));
    r.function("time_from_micros", "The time `microseconds` after midnight.")
        .example("time_from_micros(1500000)", "00:00:01.5")
        .generic([("microseconds", INTEGRAL.exact())], |b| from_units(b, NANOS_PER_MICRO));
}

/// Spark 2 had no times, so every bad pattern for one has the same condition.
pub(crate) fn time_pattern(compiled: Result<Pattern, PatternError>) -> Result<Pattern> {
    compiled.map_err(|error| Error::new(INVALID_DATETIME_PATTERN::WITH_SUGGESTION, error.message))
}

/// `kernel` applied to the arguments, if the type is enabled. Spark calls the results of all these functions nullable.
fn apply(b: &Binder<'_>, returns: impl Into<DataType>, kernel: KernelRef) -> Result<Expr> {
    if !b.settings().time_type {
        bail!(UNSUPPORTED_TIME_TYPE, "`{}` needs the TIME type. Set spark.sql.timeType.enabled to true.", b.name());
    }
    Ok(b.apply(returns, kernel).nullable(true))
}

fn to_time(b: &mut Binder<'_>) -> Result<Expr> {
    if b.args.len() == 1 {
        return apply(b, TIME, rows(|text: &[u8]| parse_time(text).ok_or(&NOT_A_TIME)));
    }
    let fast_paths = b.settings().fast_paths;
    let kernel = prepared(1, move |pattern| {
        let pattern = time_pattern(Pattern::for_parsing(pattern))?.with_fast_paths(fast_paths);
        Ok(rows(move |text: &[u8]| pattern.parse_time(text).ok_or(&NOT_A_TIME)))
    });
    apply(b, TIME, kernel)
}

/// The kernel for the unit in the first argument, given its size in nanoseconds.
fn by_unit(kernel: fn(i64) -> KernelRef) -> KernelRef {
    prepared(0, move |name| match Unit::named(name) {
        Some(Unit::Micros(size)) => Ok(kernel(size * NANOS_PER_MICRO)),
        _ => bail!(
            INVALID_PARAMETER_VALUE::TIME_UNIT,
            "'{name}' is not a unit of a time. Use HOUR, MINUTE, SECOND, MILLISECOND or MICROSECOND."
        ),
    })
}

fn from_seconds(b: &mut Binder<'_>) -> Result<Expr> {
    match b.arg_type(0) {
        DataType::Decimal(DecimalType { scale, .. }) => {
            apply(b, TIME, rows(move |digits: i128| within_day(rescale(digits, scale.into(), 9, Rounding::Down))))
        }
        DataType::Float | DataType::Double => {
            b.coerce(0, &DataType::Double)?;
            apply(b, TIME, rows(|seconds: f64| within_day(seconds.is_finite().then_some((seconds * 1e9) as i128))))
        }
        _ => from_units(b, NANOS_PER_SECOND),
    }
}

fn from_units(b: &mut Binder<'_>, nanos: i64) -> Result<Expr> {
    b.coerce(0, &DataType::Long)?;
    apply(b, TIME, rows(move |count: i64| within_day(Some(i128::from(count) * i128::from(nanos)))))
}

/// The time that is `nanos` after midnight. `None` stands for a count that is not finite, or is too large to compute.
fn within_day(nanos: Option<i128>) -> Result<i64, &'static Fault> {
    const OUTSIDE: Fault = Fault::new(
        DATETIME_FIELD_OUT_OF_BOUNDS::WITHOUT_SUGGESTION,
        "{0} is not within one day after midnight. Check its unit.",
    );
    match nanos {
        Some(nanos) if (0..NANOS_PER_DAY.into()).contains(&nanos) => Ok(nanos as i64),
        _ => Err(&OUTSIDE),
    }
}

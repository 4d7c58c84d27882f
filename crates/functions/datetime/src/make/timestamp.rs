//! The `make_timestamp` family: from six fields, or from a date and a time.

use selex_expr::Function;
use selex_expr::prelude::*;
use selex_text::calendar::{MICROS_PER_MINUTE, NANOS_PER_MICRO, timestamp_at};
use selex_text::zone::Zone;
use selex_types::condition::INVALID_FRACTION_OF_SECOND;

use super::{SECONDS, make_date, make_time};
use crate::{OUT_OF_RANGE, nullable_unless_ansi, tolerate, zone_for};

/// Which of the two timestamp types a function makes.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// As `spark.sql.timestampType` says.
    Default,
    Instant,
    WallClock,
}

pub(super) fn register(r: &mut Registry) {
    let function = r.function(
        "make_timestamp",
        "The timestamp with these fields, or this date and time, in `zone` or the session's. A `sec` of 60 starts the next minute.",
    );
    function.example("make_timestamp(2024, 2, 29, 13, 45, 7.5, 'Europe/Warsaw')", "2024-02-29 12:45:07.5");
    overloads(function, Kind::Default, None);

    let function = r.function("make_timestamp_ltz", "Like `make_timestamp`, and always an instant.");
    function.example("make_timestamp_ltz(2024, 2, 29, 23, 59, 60)", "2024-03-01 00:00:00");
    overloads(function, Kind::Instant, None);

    let function = r.function("make_timestamp_ntz", "Like `make_timestamp`, and always a wall-clock time.");
    function.example("make_timestamp_ntz(2024, 2, 29, 13, 45, 7)", "2024-02-29 13:45:07");
    overloads(function, Kind::WallClock, None);

    let function = r.function("try_make_timestamp", "Like `make_timestamp`, but NULL if a field is out of range.");
    function.example("try_make_timestamp(2023, 2, 29, 0, 0, 0)", "NULL");
    overloads(function, Kind::Default, Some(Mode::Try));

    let function =
        r.function("try_make_timestamp_ltz", "Like `make_timestamp_ltz`, but NULL if a field is out of range.");
    function.example("try_make_timestamp_ltz(2024, 13, 1, 0, 0, 0)", "NULL");
    overloads(function, Kind::Instant, Some(Mode::Try));

    let function =
        r.function("try_make_timestamp_ntz", "Like `make_timestamp_ntz`, but NULL if a field is out of range.");
    function.example("try_make_timestamp_ntz(2024, 1, 1, 24, 0, 0)", "NULL");
    overloads(function, Kind::WallClock, Some(Mode::Try));
}

/// Adds both forms. A function with a `fixed_mode` ignores that of the session.
fn overloads(function: &mut Function, kind: Kind, fixed_mode: Option<Mode>) {
    let is_try = fixed_mode == Some(Mode::Try);
    let mut fields = vec![("year", INT), ("month", INT), ("day", INT), ("hour", INT), ("min", INT), ("sec", SECONDS)];
    let time = if kind == Kind::Default { TIME.optional() } else { TIME };
    let mut parts = vec![("date", DATE.exact()), ("time", time.exact())];
    if kind != Kind::WallClock {
        fields.push(("zone", STRING.optional()));
        parts.push(("zone", STRING.optional().exact()));
    }
    function
        .generic(fields, move |b| from_fields(b, kind, is_try))
        .generic(parts, move |b| from_date_and_time(b, kind, is_try));
}

fn from_fields(b: &mut Binder<'_>, kind: Kind, is_try: bool) -> Result<Expr> {
    let mode = if is_try { Mode::Try } else { b.mode() };
    let returns = match kind {
        Kind::Default => b.settings().timestamp_type.clone(),
        Kind::Instant => DataType::Timestamp,
        Kind::WallClock => DataType::TimestampNtz,
    };
    if is_try && kind == Kind::Default {
        b.spell_with(|args| format!("try_make_timestamp({})", args[..6].join(", ")));
    }
    let call = in_zone(b, 6, returns, move |zone| {
        rows(move |year: i32, month: i32, day: i32, hour: i32, minute: i32, micros: i128| {
            let local = wall_clock((year, month, day), (hour, minute, micros));
            tolerate(mode, local.and_then(|local| zone.to_utc(local).ok_or(&OUT_OF_RANGE)))
        })
    })?;
    Ok(nullable_unless_ansi(mode, call))
}

fn wall_clock(
    (year, month, day): (i32, i32, i32),
    (hour, minute, micros): (i32, i32, i128),
) -> Result<i64, &'static Fault> {
    const LEAP_FRACTION: Fault =
        Fault::new(INVALID_FRACTION_OF_SECOND, "{5} seconds are too many. A leap second must be exactly 60.");
    // A second of exactly 60 is carried into the next minute.
    let (micros, carried) = match micros {
        60_000_000 => (0, MICROS_PER_MINUTE),
        60_000_001..61_000_000 => return Err(&LEAP_FRACTION),
        _ => (micros, 0),
    };
    let time = make_time(hour, minute, micros)?;
    timestamp_at(make_date(year, month, day)?, time.to_micros() + carried).ok_or(&OUT_OF_RANGE)
}

fn from_date_and_time(b: &mut Binder<'_>, kind: Kind, is_try: bool) -> Result<Expr> {
    match kind {
        Kind::Instant => b.spell("make_timestamp({*})"),
        Kind::WallClock if is_try => b.spell("{name}(make_timestamp_ntz({*}))"),
        _ => {}
    }
    if b.args.len() == 1 {
        b.args.push(Expr::literal(Value::Time(0)));
    }
    let returns = if kind == Kind::WallClock { DataType::TimestampNtz } else { DataType::Timestamp };
    let call = in_zone(b, 2, returns, |zone| {
        rows(move |days: i32, nanos: i64| {
            timestamp_at(days, nanos / NANOS_PER_MICRO).and_then(|local| zone.to_utc(local)).ok_or(&OUT_OF_RANGE)
        })
    })?;
    Ok(if kind == Kind::WallClock { call.nullable(true) } else { call })
}

/// Applies the kernel for the zone that is named at `position`, if that argument is given, or else the session's.
fn in_zone(
    b: &Binder<'_>,
    position: usize,
    returns: DataType,
    kernel: impl Fn(Zone) -> KernelRef + Send + Sync + 'static,
) -> Result<Expr> {
    let is_named = position < b.args.len() && returns == DataType::Timestamp;
    let kernel = if is_named {
        prepared(position, move |id| Zone::named(id).map(&kernel))
    } else {
        kernel(zone_for(b, &returns)?)
    };
    Ok(b.apply(returns, kernel))
}

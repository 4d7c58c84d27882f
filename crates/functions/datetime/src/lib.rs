//! Spark's date, time and interval functions.
//!
//! The calendar, zones and patterns are `selex-text`'s. This crate declares the functions over them.

mod arithmetic;
mod bucket;
mod clock;
mod epoch;
mod extract;
mod fields;
mod format;
mod make;
mod parse;
mod time;
mod time_windows;
mod truncate;
mod unit;
mod zones;

use selex_expr::kernel::Failure;
use selex_expr::prelude::*;
use selex_text::zone::Zone;
use selex_types::condition::ARITHMETIC_OVERFLOW;

/// Declares the functions of this crate.
pub fn register(r: &mut Registry) {
    r.family("Dates and times");
    clock::register(r);
    fields::register(r);
    extract::register(r);
    arithmetic::register(r);
    truncate::register(r);
    bucket::register(r);
    time_windows::register(r);
    format::register(r);
    parse::register(r);
    epoch::register(r);
    zones::register(r);
    make::register(r);
    time::register(r);
}

/// Spark raises this in every mode, `try_` functions included.
const OUT_OF_RANGE: Fault = Fault::fatal(ARITHMETIC_OVERFLOW, "The result is outside the range of {type}.");

/// The zone on whose wall clock a value of this type is read. A `TIMESTAMP_NTZ` is a wall-clock time already.
fn zone_for(b: &Binder<'_>, data_type: &DataType) -> Result<Zone> {
    if *data_type == DataType::TimestampNtz { Ok(Zone::UTC) } else { Zone::of(b.settings()) }
}

/// Turns bad data into NULL unless the mode is ANSI. A call that uses this in place of a policy can still raise for a
/// bad pattern or zone, as Spark does in every mode.
#[inline]
fn tolerate<T>(mode: Mode, result: Result<T, &'static Fault>) -> Result<Option<T>, &'static Fault> {
    match result {
        Err(fault) if mode != Mode::Ansi && !fault.is_fatal() => Ok(None),
        other => other.map(Some),
    }
}

/// `call`, whose kernel uses [`tolerate`], with the nullability that follows.
fn nullable_unless_ansi(mode: Mode, call: Expr) -> Expr {
    if mode == Mode::Ansi { call } else { call.nullable(true) }
}

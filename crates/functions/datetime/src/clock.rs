//! The current date and time. The clock is read once for each query.

use selex_expr::prelude::*;
use selex_text::calendar::{NANOS_PER_MICRO, time_of};
use selex_text::zone::Zone;
use selex_types::condition::DATATYPE_MISMATCH;

pub(crate) fn register(r: &mut Registry) {
    r.function("current_timestamp", "The instant at which the query started.")
        .bare_keywords(&["current_timestamp"])
        .alias("now")
        .example("current_timestamp() = now()", "true")
        .generic([], |b| read_clock(b, DataType::Timestamp, |now, _| now));
    r.function("localtimestamp", "The wall-clock time at which the query started, in the session's zone.")
        .example("localtimestamp() = CAST(now() AS TIMESTAMP_NTZ)", "true")
        .generic([], |b| read_clock(b, DataType::TimestampNtz, |now, zone| zone.to_local(now)));
    r.function("current_date", "The day on which the query started, in the session's zone.")
        .bare_keywords(&["current_date"])
        .alias("curdate")
        .example("current_date() = CAST(now() AS DATE)", "true")
        .generic([], |b| read_clock(b, DataType::Date, |now, zone| zone.date_of(now)))
        .spelled("current_date()");
    r.function("current_time", "The time of day at which the query started, with `precision` digits of the second.")
        .bare_keywords(&["current_time", "localtime"])
        .alias("localtime")
        .example("typeof(current_time(3))", "time(3)")
        .generic([("precision", INT.default(6).constant())], current_time)
        .spelled("current_time({*})");
    r.function("current_timezone", "The session's time zone.")
        .example("current_timezone()", "UTC")
        .generic([], |b| Ok(Expr::literal(&*b.settings().time_zone)));
}

fn current_time(b: &mut Binder<'_>) -> Result<Expr> {
    let Some(precision @ 0..=9) = b.constant(0)?.as_i64() else {
        bail!(DATATYPE_MISMATCH::VALUE_OUT_OF_RANGE, "The precision of `{}` must be from 0 to 9.", b.name());
    };
    let tick = 10i64.pow(9 - precision as u32);
    read_clock(b, DataType::Time(precision as u8), move |now, zone| {
        time_of(zone.to_local(now)) * NANOS_PER_MICRO / tick * tick
    })
}

/// A call whose value is what `show` makes of the query's instant, in microseconds, and the session's zone.
fn read_clock<T: Native>(
    b: &Binder<'_>,
    returns: DataType,
    show: impl Fn(i64, Zone) -> T + Send + Sync + 'static,
) -> Result<Expr> {
    let zone = Zone::of(b.settings())?;
    let kernel =
        infallible_columns(move |call| Ok(layout::primitive(vec![show(call.context.now(), zone); call.rows], None)));
    Ok(b.apply_to(Vec::new(), returns, kernel).stable())
}

//! Moving timestamps between the wall clocks of time zones.

use selex_expr::prelude::*;
use selex_text::zone::Zone;

use crate::OUT_OF_RANGE;

pub(crate) fn register(r: &mut Registry) {
    let params = || [("timestamp", TIMESTAMP), ("zone", STRING)];
    r.function("from_utc_timestamp", "`timestamp` moved on by the offset that `zone` has at that instant.")
        .example("from_utc_timestamp(TIMESTAMP'2024-07-01 12:00:00', 'Europe/Warsaw')", "2024-07-01 14:00:00")
        .overload(params(), TIMESTAMP, prepared(1, |zone| Ok(convert(Zone::UTC, Zone::named(zone)?))));
    r.function(
        "to_utc_timestamp",
        "The reverse of `from_utc_timestamp`: `timestamp` moved back by the offset of `zone`.",
    )
    .example("to_utc_timestamp(TIMESTAMP'2024-07-01 14:00:00', 'Europe/Warsaw')", "2024-07-01 12:00:00")
    .overload(params(), TIMESTAMP, prepared(1, |zone| Ok(convert(Zone::named(zone)?, Zone::UTC))));

    let between = |zones: &[Value]| {
        let zone = |position: usize| Zone::named(zones[position].as_str().unwrap_or_default());
        Ok(convert(zone(0)?, zone(1)?))
    };
    r.function(
        "convert_timezone",
        "What clocks in `target` show when those in `source`, or the session's zone, show `timestamp`.",
    )
    .example(
        "convert_timezone('Europe/Warsaw', 'Asia/Tokyo', TIMESTAMP_NTZ'2024-07-01 12:00:00')",
        "2024-07-01 19:00:00",
    )
    .overload(
        [("source", STRING), ("target", STRING), ("timestamp", TIMESTAMP_NTZ)],
        TIMESTAMP_NTZ,
        prepared_on([0, 1], between),
    )
    .generic([("target", STRING), ("timestamp", TIMESTAMP_NTZ)], |b| {
        b.spell("convert_timezone(current_timezone(), {*})");
        b.call("convert_timezone", [b.call("current_timezone", [])?, b.args[0].clone(), b.args[1].clone()])
    });
}

/// A kernel that reads a timestamp on the wall clock of `source`, and shows it on that of `target`.
fn convert(source: Zone, target: Zone) -> KernelRef {
    let show = move |utc: i64| utc.overflowing_add(target.offset_at(utc));
    if source.fixed_offset() == Some(0) {
        return checked(&OUT_OF_RANGE, show);
    }
    checked(&OUT_OF_RANGE, move |local: i64| match source.to_utc(local) {
        Some(utc) => show(utc),
        None => (0, true),
    })
}

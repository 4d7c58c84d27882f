//! `window`, `session_window` and `window_time`: the spans of time that rows are grouped by.
//!
//! A row can lie in several windows, or in none. So the first two bind to an array of them, as a generator does, and the
//! analyzer repeats the row for each.

use selex_expr::Role;
use selex_expr::prelude::*;
use selex_text::calendar::MICROS_PER_DAY;
use selex_text::interval::parse_calendar;
use selex_types::condition::{
    _LEGACY_ERROR_TEMP_1040, _LEGACY_ERROR_TEMP_1207, _LEGACY_ERROR_TEMP_3231, CANNOT_PARSE_INTERVAL, DATATYPE_MISMATCH,
};

use crate::OUT_OF_RANGE;

pub(crate) fn register(r: &mut Registry) {
    r.function(
        "window",
        "The `start` and `end` of each span of `windowDuration` that holds `timeColumn`. A span starts every \
         `slideDuration`, counted from `startTime` after 1970 in UTC. A row is repeated for each, and dropped if its time is NULL.",
    )
    .role(Role::TimeWindow { merges_overlaps: false })
    .example("SELECT window.start, count(*) FROM VALUES (TIMESTAMP'2024-02-29 13:44:07') t(at) GROUP BY window(at, '15 minutes')", "2024-02-29 13:30:00, 1")
    .spelled("window")
    .generic([("timeColumn", ANY), ("windowDuration", ANY), ("slideDuration", ANY.optional()), ("startTime", ANY.optional())], window);
    r.function(
        "session_window",
        "The span from `timeColumn` until `gapDuration` later. As a key of `GROUP BY`, spans that overlap or touch become one.",
    )
    .role(Role::TimeWindow { merges_overlaps: true })
    .example("SELECT session_window.end, count(*) FROM VALUES ('2024-02-29 13:00:00'), ('2024-02-29 13:04:00') t(at) GROUP BY session_window(at, '5 minutes')", "2024-02-29 13:09:00, 2")
    .spelled("session_window")
    .generic([("timeColumn", ANY), ("gapDuration", ANY)], session_window);
    r.function("window_time", "The last microsecond of a span that `window` or `session_window` gave.")
        .example(
            "SELECT window_time(w) FROM (SELECT window(TIMESTAMP'2024-02-29 13:44:07', '1 hour') w)",
            "2024-02-29 13:59:59.999999",
        )
        .generic([("windowColumn", STRUCT)], |b| last_microsecond(b).ok_or_else(|| b.wrong_type(0, "a time window")));
}

/// Windows of one length that start at even distances. All three are in microseconds.
#[derive(Clone, Copy)]
struct Windows {
    length: i64,
    slide: i64,
    offset: i64,
}

fn window(b: &mut Binder<'_>) -> Result<Expr> {
    let time = time_of(b)?;
    let length = duration(b, 1)?;
    let slide = if b.args.len() > 2 { duration(b, 2)? } else { length };
    let offset = if b.args.len() > 3 { duration(b, 3)? } else { 0 };
    if length <= 0 || slide <= 0 {
        bail!(DATATYPE_MISMATCH::VALUE_OUT_OF_RANGE, "The duration and the slide of `window` must be positive.");
    }
    if slide > length || offset.unsigned_abs() >= slide.unsigned_abs() {
        bail!(
            DATATYPE_MISMATCH::PARAMETER_CONSTRAINT_VIOLATION,
            "The slide of `window` must be at most its duration, and its start time shorter than its slide."
        );
    }
    let windows = Windows { length, slide, offset };
    // Spark declares the column nullable where windows overlap.
    let returns = rows_of("window", time.data_type(), slide < length);
    Ok(b.apply_to(vec![time], returns, columns(move |call| windows.around_each(call))))
}

impl Windows {
    fn around_each(self, call: &mut Call<'_>) -> Result<ArrayRef> {
        let times = call.flat(0)?;
        let mut starts = Vec::new();
        let mut counts = vec![0; call.rows];
        for (row, &time) in layout::values::<i64>(&times).iter().enumerate() {
            if !call.is_live(row) {
                continue;
            }
            let Some((last_start, count)) = self.around(time) else {
                call.fail(row, &OUT_OF_RANGE);
                continue;
            };
            layout::check_weight(starts.len() + count)?;
            starts.extend((0..count as i64).map(|earlier| last_start - earlier * self.slide));
            counts[row] = count;
        }
        let ends: Vec<i64> = starts.iter().map(|start| start + self.length).collect();
        let count = starts.len();
        let spans =
            layout::structure(vec![layout::primitive(starts, None), layout::primitive(ends, None)], None, count);
        Ok(layout::list(OffsetBuffer::from_lengths(counts), layout::structure(vec![spans], None, count), call.nulls()))
    }

    /// The start of the last window that holds `time`, and how many hold it. `None` if one is out of range.
    fn around(self, time: i64) -> Option<(i64, usize)> {
        time.checked_sub(self.length)?;
        time.checked_add(self.length)?;
        let since_last_start = (time - self.offset).rem_euclid(self.slide);
        let count = (self.length - since_last_start - 1) / self.slide + 1;
        Some((time - since_last_start, count as usize))
    }
}

fn session_window(b: &mut Binder<'_>) -> Result<Expr> {
    let start = time_of(b)?;
    let gap = b.args[1].clone();
    if !gap.data_type().is_string() && *gap.data_type() != DataType::CalendarInterval {
        let found = gap.data_type();
        bail!(_LEGACY_ERROR_TEMP_1040, "The gap of `session_window` must be text such as '5 minutes', and is {found}.");
    }
    let gap = b.cast_in(CastMode::Legacy, gap, &DataType::CalendarInterval)?;
    let end = b.call("+", [start.clone(), gap])?;
    let returns = rows_of("session_window", start.data_type(), false);
    let span = b.call("struct", [start.clone(), end.clone()])?;
    let rows = b.call("array", [b.call("struct", [span])?])?.relabel(returns.clone());
    b.call("if", [b.call("<", [start, end])?, rows, Expr::null(returns)])
}

/// The first argument as a timestamp. A window stands for its last microsecond, so windows can be grouped again.
fn time_of(b: &Binder<'_>) -> Result<Expr> {
    let time = b.args[0].clone();
    match time.data_type() {
        DataType::Timestamp | DataType::TimestampNtz => Ok(time),
        DataType::Date | DataType::String(_) | DataType::Null => b.cast(time, &DataType::Timestamp),
        _ => last_microsecond(b).ok_or_else(|| b.wrong_type(0, "a timestamp or a time window")),
    }
}

/// The last microsecond of the first argument, if that is a window.
fn last_microsecond(b: &Binder<'_>) -> Option<Expr> {
    let DataType::Struct(fields) = b.args[0].data_type() else { return None };
    let [start, end] = &fields[..] else { return None };
    let is_time = matches!(end.data_type, DataType::Timestamp | DataType::TimestampNtz);
    if !is_time || &*start.name != "start" || &*end.name != "end" {
        return None;
    }
    let kernel = infallible(|end: i64| end.wrapping_sub(1));
    Some(b.apply_to(vec![b.args[0].field(1)], end.data_type.clone(), kernel))
}

/// The argument at `position` in microseconds. It is a literal: such a number, or text such as '5 minutes'.
fn duration(b: &Binder<'_>, position: usize) -> Result<i64> {
    let text = match b.args[position].as_literal() {
        Some(Value::Int(micros)) => return Ok(micros.into()),
        Some(Value::Long(micros)) => return Ok(micros),
        Some(Value::String(text)) => text,
        _ => bail!(_LEGACY_ERROR_TEMP_1207, "A duration of `window` must be literal text, such as '5 minutes'."),
    };
    let not_a_duration = || error!(CANNOT_PARSE_INTERVAL, "'{text}' is not a duration, such as '5 minutes'.");
    let Interval { months, days, micros } = parse_calendar(text.as_bytes()).ok_or_else(not_a_duration)?;
    if months != 0 {
        bail!(_LEGACY_ERROR_TEMP_3231, "Months differ in length, so `window` cannot take '{text}'. Use `date_trunc`.");
    }
    i64::from(days).checked_mul(MICROS_PER_DAY).and_then(|whole| whole.checked_add(micros)).ok_or_else(not_a_duration)
}

/// The type of the rows that a generator gives, if they have one column `name` that is a span of `time`s.
fn rows_of(name: &str, time: &DataType, nullable: bool) -> DataType {
    let span = DataType::structure(["start", "end"].map(|edge| Field::new(edge, time.clone(), true)));
    DataType::array(DataType::structure([Field::new(name, span, nullable)]), false)
}

//! Writes the patterns and the expressions that convert a column of dates and times.

use std::collections::BTreeMap;

use super::scan::{Date, Form, Layout, Order, Parts, Time};
use crate::sql;

/// The type that a column is read as.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Target {
    Date,
    /// A timestamp with a zone.
    Instant,
    /// A timestamp without one. As a TIMESTAMP, it would move if the session's clocks skip it in spring.
    WallClock,
    TimeOfDay,
}

impl Target {
    pub(super) fn type_name(self) -> &'static str {
        match self {
            Target::Date => "date",
            Target::Instant => "timestamp",
            Target::WallClock => "timestamp_ntz",
            Target::TimeOfDay => "time",
        }
    }
}

/// Whether a cast reads all values of this layout.
pub(super) fn is_iso(layout: &Layout, parts: &Parts) -> bool {
    let is_iso_date = |date: Date| date.form == Form::YearFirst && date.gaps[0] == "-";
    let is_iso_time = |time: Time| {
        matches!(time.gap, "T" | " ") && time.half_day.is_none() && (time.zone.is_none() || !parts.no_seconds)
    };
    let is_plain = !layout.has_weekday && !parts.comma_fraction && !parts.ordinal && !parts.zone_abbreviation;
    is_plain && layout.date.is_some_and(is_iso_date) && layout.time.is_none_or(is_iso_time)
}

/// The expression that reads `input` in whichever of `layouts` fits. If none does, a strict one fails.
pub(super) fn parse(
    input: &str,
    layouts: &BTreeMap<Layout, Parts>,
    order: Order,
    target: Target,
    is_strict: bool,
) -> String {
    let function = format!("to_{}", target.type_name());
    let mut attempts = Vec::new();
    for (position, (layout, parts)) in layouts.iter().enumerate() {
        let mut text = input.to_owned();
        if layout.has_weekday {
            // Spark writes weekdays, but does not read them.
            text = sql::call("regexp_replace", &text, &["^[A-Za-z]+,? ", ""]);
        }
        let pattern = pattern(layout, parts, order);
        let call = sql::call(&function, &text, &[&pattern]);
        attempts.push(if is_strict && position + 1 == layouts.len() {
            call
        } else if target == Target::WallClock {
            // Spark has no `try_to_timestamp_ntz`.
            format!("CASE WHEN {} IS NOT NULL THEN {call} END", sql::call("try_to_timestamp", &text, &[&pattern]))
        } else {
            format!("try_{call}")
        });
    }
    if attempts.len() == 1 { attempts.remove(0) } else { format!("coalesce({})", attempts.join(", ")) }
}

fn pattern(layout: &Layout, parts: &Parts, order: Order) -> String {
    let mut pattern = layout.date.map(|date| date_pattern(date, parts, order)).unwrap_or_default();
    let Some(time) = layout.time else { return pattern };
    pattern += match time.gap {
        "T" => "'T'",
        " at " => " 'at' ",
        gap => gap,
    };
    pattern += if time.half_day.is_some() { "h:mm" } else { "H:mm" };
    if parts.seconds {
        let mut seconds = ":ss".to_owned();
        if parts.fraction_digits > 0 {
            let mark = if parts.comma_fraction { ',' } else { '.' };
            seconds += &optional_if(parts.no_fraction, format!("{mark}{}", "S".repeat(parts.fraction_digits)));
        }
        pattern += &optional_if(parts.no_seconds, seconds);
    }
    if let Some(blank) = time.half_day {
        pattern += &format!("{blank}a");
    }
    if let Some((blank, zone)) = time.zone {
        pattern += &format!("{blank}{zone}");
    }
    if layout.date.is_some_and(|date| date.form == Form::NameDayTimeYear) {
        pattern += " yyyy";
    }
    pattern
}

fn optional_if(is_optional: bool, pattern: String) -> String {
    if is_optional { format!("[{pattern}]") } else { pattern }
}

fn month_name_pattern(parts: &Parts) -> String {
    let name = if parts.long_month && parts.short_month {
        "[MMMM][MMM]"
    } else if parts.long_month {
        "MMMM"
    } else {
        "MMM"
    };
    if parts.sept { format!("{name}['t']") } else { name.to_owned() }
}

fn date_pattern(date: Date, parts: &Parts, order: Order) -> String {
    let year = if date.has_short_year { "yy" } else { "yyyy" };
    let day = if parts.ordinal { "d['st']['nd']['rd']['th']" } else { "d" };
    let name = &month_name_pattern(parts);
    let [first, second, third] = match (date.form, order) {
        (Form::YearFirst, _) | (Form::Numbers, Order::Year) => [year, "M", day],
        (Form::Numbers, Order::Day) => [day, "M", year],
        (Form::Numbers, Order::Month) => ["M", day, year],
        (Form::YearNameDay, _) => [year, name, day],
        (Form::DayNameYear, _) => [day, name, year],
        (Form::NameDayYear, _) => [name, day, year],
        (Form::NameDayTimeYear, _) => return format!("{name}{}{day}", date.gaps[0]),
    };
    format!("{first}{}{second}{}{third}", date.gaps[0], date.gaps[1])
}

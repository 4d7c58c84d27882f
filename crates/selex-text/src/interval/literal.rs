//! The values and types of the three forms of interval literal.

use selex_types::condition::{
    _LEGACY_ERROR_TEMP_0026, _LEGACY_ERROR_TEMP_0029, Condition, INTERVAL_ARITHMETIC_OVERFLOW, INVALID_INTERVAL_FORMAT,
    INVALID_TYPED_LITERAL,
};
use selex_types::{DataType, DayTimeField, Result, Value, YearMonthField, bail, error};

use super::units::{Units, UnitsError};
use super::{parse_day_time, parse_year_month};
use crate::calendar::MICROS_PER_DAY;

/// `INTERVAL '1 day 2 hours'`, given the text in the quotes.
pub fn text_literal(text: &str) -> Result<(Value, DataType)> {
    let units = Units::parse(text.as_bytes()).map_err(|cause| {
        let (_, advice) = describe(cause);
        error!(INVALID_TYPED_LITERAL, "'{text}' is not an interval. {advice}").with_value(text)
    })?;
    typed(&units, text)
}

/// `INTERVAL 1 DAY -'2' HOURS`, given as `[("1", "day"), ("-2", "hour")]`.
pub fn units_literal(parts: &[(String, &str)]) -> Result<(Value, DataType)> {
    if let Some((amount, unit)) = parts.iter().find(|(amount, _)| amount.bytes().any(|byte| byte.is_ascii_alphabetic()))
    {
        bail!(_LEGACY_ERROR_TEMP_0026, "The amount before {unit} must be a plain number, and '{amount}' is not.");
    }
    let text = parts.iter().map(|(amount, unit)| format!("{amount} {unit}")).collect::<Vec<_>>().join(" ");
    let units = Units::parse(text.as_bytes()).map_err(|cause| {
        let (condition, advice) = describe(cause);
        error!(condition, "'{text}' is not an interval. {advice}")
    })?;
    typed(&units, &text)
}

/// `INTERVAL '1 02' DAY TO HOUR`, given the text with its sign, and the two units in the singular.
pub fn range_literal(text: &str, from: &str, to: &str) -> Result<(Value, DataType)> {
    let day_time = |name: &str| DayTimeField::ALL.into_iter().find(|field| field.name().eq_ignore_ascii_case(name));
    let (value, data_type) = match day_time(from).zip(day_time(to)) {
        Some((start, end)) if start < end => (
            parse_day_time(text.as_bytes(), start, end).map(Value::DayTimeInterval),
            DataType::DayTimeInterval(start, end),
        ),
        _ if from.eq_ignore_ascii_case("year") && to.eq_ignore_ascii_case("month") => {
            let months = parse_year_month(text.as_bytes(), YearMonthField::Year, YearMonthField::Month);
            (months.map(Value::YearMonthInterval), DataType::YEAR_TO_MONTH)
        }
        _ => bail!(
            INVALID_INTERVAL_FORMAT::UNSUPPORTED_FROM_TO_EXPRESSION,
            "An interval cannot run from {from} to {to}. Use YEAR TO MONTH, or two of DAY, HOUR, MINUTE and SECOND in order."
        ),
    };
    Ok((value.map_err(|cause| cause.explain(text, &data_type))?, data_type))
}

/// The value, with the type that runs from the largest to the smallest of the units named.
fn typed(units: &Units, text: &str) -> Result<(Value, DataType)> {
    match (units.year_month, units.day_time) {
        (Some((start, end)), None) => {
            Ok((Value::YearMonthInterval(units.interval.months), DataType::YearMonthInterval(start, end)))
        }
        (None, Some((start, end))) => {
            let days = i64::from(units.interval.days).checked_mul(MICROS_PER_DAY);
            let micros = days.and_then(|days| days.checked_add(units.interval.micros)).ok_or_else(|| {
                error!(INTERVAL_ARITHMETIC_OVERFLOW::WITHOUT_SUGGESTION, "'{text}' is more than an interval holds.")
            })?;
            Ok((Value::DayTimeInterval(micros), DataType::DayTimeInterval(start, end)))
        }
        _ => bail!(
            _LEGACY_ERROR_TEMP_0029,
            "'{text}' mixes years or months with days or less. Use two intervals, or make_interval."
        ),
    }
}

/// Spark's condition for a fault, and advice on it.
fn describe(cause: UnitsError) -> (Condition, &'static str) {
    match cause {
        UnitsError::Number => {
            (INVALID_INTERVAL_FORMAT::INVALID_VALUE, "Write numbers, each followed by a space and a unit.")
        }
        UnitsError::Unit => {
            (INVALID_INTERVAL_FORMAT::INVALID_UNIT, "The units run from year, month, week and day down to microsecond.")
        }
        UnitsError::Fraction => (INVALID_INTERVAL_FORMAT::INVALID_FRACTION, "Only seconds can have a fraction."),
        UnitsError::Overflow => (INVALID_INTERVAL_FORMAT::ARITHMETIC_EXCEPTION, "It is too large."),
    }
}

//! Casts from and to year-month and day-time intervals. As a number, an interval counts in its last field.
//!
//! These raise in legacy mode too.

use selex_expr::prelude::*;
use selex_text::decimal;
use selex_types::DataType::*;
use selex_types::coercion::decimal_for;
use selex_types::{DayTimeField, YearMonthField};

use super::{Caster, OVERFLOW};

impl Caster<'_, '_> {
    /// To a number, or to an interval with other fields. What is less than one of the last field is dropped.
    pub(super) fn cast_from_interval(&mut self, value: Expr, to: &DataType) -> Result<Expr> {
        let mut strict = self.legacy_as(CastMode::Ansi);
        let size = unit(if to.is_ansi_interval() { to } else { value.data_type() });
        let (result, kernel) = match (value.data_type(), to) {
            (_, YearMonthInterval(_, YearMonthField::Month) | DayTimeInterval(_, DayTimeField::Second)) => {
                return Ok(value.relabel(to.clone()));
            }
            (_, YearMonthInterval(..)) => (to, infallible(|months: i32| months - months % 12)),
            (_, DayTimeInterval(..)) => (to, infallible(move |micros: i64| micros - micros % size)),
            (DayTimeInterval(_, DayTimeField::Second), Decimal(_)) => return strict.seconds_to_decimal(value, 6, to),
            (YearMonthInterval(..), _) => (&Long, infallible(move |months: i32| i64::from(months) / size)),
            _ => (&Long, infallible(move |micros: i64| micros / size)),
        };
        let value = strict.step(value, result, kernel);
        strict.convert(value, to)
    }

    /// From an integer or a decimal.
    pub(super) fn cast_to_interval(&mut self, value: Expr, to: &DataType) -> Result<Expr> {
        let mut strict = self.legacy_as(CastMode::Ansi);
        let digits = decimal_for(value.data_type()).ok_or_else(|| Error::internal("an interval from a non-number"))?;
        let size = i128::from(unit(to));
        let ticks = move |count| decimal::multiply(count, size, digits.scale).ok_or(&OVERFLOW);
        let kernel = match to {
            YearMonthInterval(..) => rows(move |count: i128| i32::try_from(ticks(count)?).map_err(|_| &OVERFLOW)),
            _ => rows(move |count: i128| i64::try_from(ticks(count)?).map_err(|_| &OVERFLOW)),
        };
        let count = strict.convert(value, &Decimal(digits))?;
        Ok(strict.step(count, to, kernel))
    }
}

/// The months or microseconds in one of the interval's last field.
fn unit(interval: &DataType) -> i64 {
    match interval {
        DayTimeInterval(_, last) => last.micros(),
        YearMonthInterval(_, YearMonthField::Year) => 12,
        _ => 1,
    }
}

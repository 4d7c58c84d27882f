//! Arithmetic whose operands are intervals, or an interval and a number.
//!
//! Year-month and day-time intervals raise on overflow in legacy mode too. Calendar intervals follow the mode.

use selex_expr::OnFailure;
use selex_expr::prelude::*;
use selex_text::calendar::MICROS_PER_DAY;
use selex_text::decimal;
use selex_types::DataType::*;
use selex_types::coercion::{Expected, decimal_for, implicit_cast};
use selex_types::condition::{INTERVAL_ARITHMETIC_OVERFLOW, INTERVAL_DIVIDED_BY_ZERO};

use super::{OVERFLOW, Operator, integers};
use crate::operands;

const INTERVAL_OVERFLOW: Fault = Fault::new(
    INTERVAL_ARITHMETIC_OVERFLOW::WITH_SUGGESTION,
    "The result for {0} and {1} is out of range for {type}. Use a `try_` function to get NULL instead.",
);
const DIVIDED_BY_ZERO: Fault =
    Fault::new(INTERVAL_DIVIDED_BY_ZERO, "{0} cannot be divided by zero. Use `try_divide` to get NULL instead.");

/// `+` or `-` of two intervals of one kind.
pub(super) fn sum(b: &mut Binder<'_>, operator: Operator, mode: Mode) -> Result<Expr> {
    let common = operands::unify(b)?;
    let kernel = match common {
        YearMonthInterval(..) => integers::sum::<i32>(operator, &INTERVAL_OVERFLOW),
        DayTimeInterval(..) => integers::sum::<i64>(operator, &INTERVAL_OVERFLOW),
        CalendarInterval => {
            let sign = if operator == Operator::Add { 1 } else { -1 };
            let on_overflow = if mode == Mode::Legacy { OnFailure::Keep } else { OnFailure::Raise };
            return Ok(b.apply(common, calendar_sum(sign)).on_failure(on_overflow));
        }
        _ => return Err(operands::mismatch(b)),
    };
    Ok(b.apply(common, kernel))
}

/// The left interval plus `sign` times the right one. Months, days and microseconds never carry into each other.
fn calendar_sum(sign: i64) -> KernelRef {
    checked(&OVERFLOW, move |left: i128, right: i128| {
        let left = Interval::unpack(left);
        let right = Interval::unpack(right);
        let months = i64::from(left.months) + sign * i64::from(right.months);
        let days = i64::from(left.days) + sign * i64::from(right.days);
        let micros = i128::from(left.micros) + i128::from(sign) * i128::from(right.micros);
        let sum = Interval { months: months as i32, days: days as i32, micros: micros as i64 };
        (sum.pack(), (months, days, micros) != (sum.months.into(), sum.days.into(), sum.micros.into()))
    })
}

/// `*`, `/` or `div` with an interval.
pub(super) fn scale(b: &mut Binder<'_>, operator: Operator, mode: Mode) -> Result<Expr> {
    let is_interval = |value: &Expr| value.data_type().is_ansi_interval() || *value.data_type() == CalendarInterval;
    let swaps = operator == Operator::Multiply && !is_interval(&b.args[0]);
    let (interval, number) = if swaps { (1, 0) } else { (0, 1) };
    match operator {
        Operator::Quotient => return quotient(b, mode),
        Operator::Multiply | Operator::Divide if is_interval(&b.args[interval]) => {}
        _ => return Err(operands::mismatch(b)),
    }
    let divides = operator == Operator::Divide;
    let numeric = implicit_cast(&b.arg_type(number), &Expected::Numeric, b.settings());
    let numeric = numeric.ok_or_else(|| b.wrong_type(number, "a number"))?;
    // An integer or a decimal scales an ANSI interval exactly. Anything else goes through doubles.
    let exact = decimal_for(&numeric).filter(|_| !numeric.is_floating() && b.arg_type(interval) != CalendarInterval);
    b.coerce(number, &exact.map_or(Double, Decimal))?;
    b.args.swap(0, interval);

    if b.arg_type(0) == CalendarInterval {
        b.spell(&format!("{}_interval({{{interval}}}, {{{number}}})", if divides { "divide" } else { "multiply" }));
        return Ok(b.apply(CalendarInterval, scale_calendar(divides, mode)).in_mode(mode).nullable(true));
    }
    b.spell(&format!("({{{interval}}} {{name}} {{{number}}})"));
    // `ticks` are the months or the microseconds of the interval.
    let exactly = move |ticks: i64, by: i128, scale| {
        if !divides {
            decimal::multiply(ticks.into(), by, scale).ok_or(&INTERVAL_OVERFLOW)
        } else if by == 0 {
            Err(&DIVIDED_BY_ZERO)
        } else {
            decimal::divide(ticks.into(), by, scale).ok_or(&INTERVAL_OVERFLOW)
        }
    };
    let roughly = move |ticks: i64, by: f64| {
        if divides && by == 0.0 {
            return Err(&DIVIDED_BY_ZERO);
        }
        let scaled = if divides { ticks as f64 / by } else { ticks as f64 * by };
        if scaled.is_nan() { Err(&INTERVAL_OVERFLOW) } else { Ok(scaled.round() as i128) }
    };
    let (returns, kernel) = match (b.arg_type(0), exact) {
        (YearMonthInterval(..), Some(DecimalType { scale, .. })) => (
            DataType::YEAR_TO_MONTH,
            rows(move |months: i32, by: i128| narrow::<i32>(exactly(months.into(), by, scale)?)),
        ),
        (YearMonthInterval(..), None) => {
            (DataType::YEAR_TO_MONTH, rows(move |months: i32, by: f64| narrow::<i32>(roughly(months.into(), by)?)))
        }
        (_, Some(DecimalType { scale, .. })) => {
            (DataType::DAY_TO_SECOND, rows(move |micros: i64, by: i128| narrow::<i64>(exactly(micros, by, scale)?)))
        }
        (_, None) => (DataType::DAY_TO_SECOND, rows(move |micros: i64, by: f64| narrow::<i64>(roughly(micros, by)?))),
    };
    Ok(b.apply(returns, kernel))
}

/// How many times one interval goes into another.
fn quotient(b: &mut Binder<'_>, mode: Mode) -> Result<Expr> {
    let ticks = match operands::unify(b)? {
        YearMonthInterval(..) => Int,
        DayTimeInterval(..) => Long,
        _ => return Err(operands::mismatch(b)),
    };
    for arg in &mut b.args {
        *arg = arg.clone().relabel(ticks.clone());
    }
    operands::cast_both(b, &Long)?;
    Operator::Quotient.apply(b, mode, Long, integers::quotient(mode))
}

/// A fraction of a month is dropped, and a fraction of a day goes to the microseconds.
fn scale_calendar(divides: bool, mode: Mode) -> KernelRef {
    rows(move |interval: Interval, by: f64| {
        if divides && by == 0.0 {
            return Err(&DIVIDED_BY_ZERO);
        }
        let scaled = |part: f64| if divides { part / by } else { part * by };
        let months = scaled(interval.months.into());
        let days = scaled(interval.days.into());
        let overflows = i32::try_from(months as i64).is_err() || i32::try_from(days as i64).is_err();
        if overflows && mode != Mode::Legacy {
            return Err(&OVERFLOW);
        }
        let micros = scaled(interval.micros as f64) + MICROS_PER_DAY as f64 * (days - f64::from(days as i32));
        Ok(Interval { months: months as i32, days: days as i32, micros: round_half_ceiling(micros) })
    })
}

/// The nearest integer. A half goes up, so -2.5 gives -2, as it does in Spark.
fn round_half_ceiling(number: f64) -> i64 {
    (if number - number.floor() >= 0.5 { number.ceil() } else { number.floor() }) as i64
}

fn narrow<T: TryFrom<i128>>(ticks: i128) -> Result<T, &'static Fault> {
    T::try_from(ticks).map_err(|_| &INTERVAL_OVERFLOW)
}

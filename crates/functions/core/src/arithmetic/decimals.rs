//! Arithmetic on decimals, which are 128-bit integers with a scale that their type fixes.
//!
//! A result is exact, or else rounded half up once. The types of the operands choose the cheapest kernel that is right:
//! they often prove that the result cannot overflow, and then the loop has no check. If they prove that it fits 64
//! bits, the loop also vectorizes. The worst case goes row by row through 256 bits.

use arrow_buffer::i256;
use selex_expr::kernel::{FastPath, Narrow, speculative};
use selex_expr::prelude::*;
use selex_text::decimal::{self, MAX_PRECISION, NARROW_PRECISION, Rounding, fits, pow10};
use selex_types::condition::NUMERIC_VALUE_OUT_OF_RANGE;

use super::integers::{divide_as_doubles, is_exact_as_doubles};
use super::{Operator, ZERO_DIVISOR, ZERO_MODULUS};

const TOO_WIDE: Fault = Fault::new(
    NUMERIC_VALUE_OUT_OF_RANGE::WITH_SUGGESTION,
    "The result for {0} and {1} has too many digits for {type}. Cast to DOUBLE, or use a `try_` function to get NULL.",
);

pub(super) fn bind(
    b: &mut Binder<'_>,
    operator: Operator,
    mode: Mode,
    left: DecimalType,
    right: DecimalType,
) -> Result<Expr> {
    let scale = left.scale.max(right.scale);
    let (whole, scale) = match operator {
        Operator::Add | Operator::Subtract => (whole_digits(left).max(whole_digits(right)) + 1, scale),
        Operator::Multiply => (whole_digits(left) + whole_digits(right) + 1, left.scale + right.scale),
        Operator::Divide => (whole_digits(left) + right.scale, 6.max(left.scale + right.precision + 1)),
        Operator::Quotient => return operator.apply(b, mode, DataType::Long, quotient(left, right)),
        Operator::Remainder | Operator::PositiveRemainder => (whole_digits(left).min(whole_digits(right)), scale),
    };
    // Past 38 digits the fraction gives way, but keeps six if it had them.
    let is_exact = whole + scale <= MAX_PRECISION;
    let result = if is_exact {
        DecimalType::new(whole + scale, scale)
    } else {
        DecimalType::new(MAX_PRECISION, MAX_PRECISION.saturating_sub(whole).max(scale.min(6)))
    };
    let kernel = match operator {
        Operator::Add | Operator::Subtract => sum(b, operator, [left, right], result, is_exact)?,
        Operator::Multiply => product(left, right, result, is_exact, b.settings()),
        Operator::Divide => division(left, right, result),
        _ => remainder(operator, left, right, result, b.settings()),
    };
    operator.apply(b, mode, DataType::Decimal(result), kernel)
}

/// `+` or `-`. It may cast the operands in `b`.
fn sum(
    b: &mut Binder<'_>,
    operator: Operator,
    operands: [DecimalType; 2],
    result: DecimalType,
    is_exact: bool,
) -> Result<KernelRef> {
    let scale = operands[0].scale.max(operands[1].scale);
    let adds = operator == Operator::Add;
    let needs_256_bits =
        result.scale < scale || operands.iter().any(|&operand| whole_digits(operand) + scale > MAX_PRECISION);
    if needs_256_bits {
        let unit = i256::from_i128(pow10(scale - result.scale));
        return Ok(rows(move |left: i128, right: i128| {
            let [left, right] = align([left, if adds { right } else { right.wrapping_neg() }], operands);
            check_precision(decimal::divide_wide(left.wrapping_add(right), unit), result)
        }));
    }
    // A cast lines the points up. For a constant, it does so once.
    for (position, operand) in operands.into_iter().enumerate() {
        b.coerce(position, &DataType::decimal(whole_digits(operand) + scale, scale))?;
    }
    if !is_exact {
        // A sum that wraps 128 bits still has more than 38 digits.
        return Ok(checked(&TOO_WIDE, move |left: i128, right: i128| {
            let sum = if adds { left.wrapping_add(right) } else { left.wrapping_sub(right) };
            (sum, !fits(sum, MAX_PRECISION))
        }));
    }
    if result.precision <= NARROW_PRECISION && FastPath::NarrowDecimal.try_take(b.settings()) {
        return Ok(if adds { narrow(i64::wrapping_add) } else { narrow(i64::wrapping_sub) });
    }
    Ok(if adds { infallible(i128::wrapping_add) } else { infallible(i128::wrapping_sub) })
}

fn product(
    left: DecimalType,
    right: DecimalType,
    result: DecimalType,
    is_exact: bool,
    settings: &Settings,
) -> KernelRef {
    if !is_exact {
        let dropped = left.scale + right.scale - result.scale;
        return rows(move |left: i128, right: i128| check_precision(decimal::multiply(left, right, dropped), result));
    }
    if left.precision.max(right.precision) <= NARROW_PRECISION && FastPath::NarrowDecimal.try_take(settings) {
        if result.precision <= NARROW_PRECISION {
            return narrow(i64::wrapping_mul);
        }
        // Operands of 64 bits need one multiplication, where those of 128 need three.
        return infallible(|left: i128, right: i128| i128::from(left as i64) * i128::from(right as i64));
    }
    infallible(i128::wrapping_mul)
}

fn division(left: DecimalType, right: DecimalType, result: DecimalType) -> KernelRef {
    let shift = result.scale + right.scale - left.scale;
    rows(move |divisor: i128, dividend: i128| {
        if divisor == 0 {
            return Err(&ZERO_DIVISOR);
        }
        check_precision(decimal::divide(dividend, divisor, shift), result)
    })
}

/// An operation whose operands and result all fit 64 bits.
fn narrow(operation: impl Fn(i64, i64) -> i64 + Send + Sync + 'static) -> KernelRef {
    infallible(move |left: Narrow, right: Narrow| Narrow::new(operation(left.get(), right.get())))
}

/// `div`. Spark checks the quotient against 38 digits, and then keeps its low 64 bits.
fn quotient(left: DecimalType, right: DecimalType) -> KernelRef {
    rows(move |divisor: i128, dividend: i128| {
        let [dividend, divisor] = align([dividend, divisor], [left, right]);
        let quotient = dividend.checked_div(divisor).ok_or(&ZERO_DIVISOR)?;
        check_precision(quotient.to_i128(), DecimalType::new(MAX_PRECISION, 0)).map(|quotient| quotient as i64)
    })
}

/// `%` or `pmod`. Operands that fit 64 bits at their common scale are first tried as doubles.
fn remainder(
    operator: Operator,
    left: DecimalType,
    right: DecimalType,
    result: DecimalType,
    settings: &Settings,
) -> KernelRef {
    let general = wide_remainder(operator, left, right, result);
    let is_narrow = whole_digits(left).max(whole_digits(right)) + result.scale <= NARROW_PRECISION;
    if !is_narrow || !FastPath::NarrowDecimal.try_take(settings) {
        return general;
    }
    let is_pmod = operator == Operator::PositiveRemainder;
    let dividend_unit = pow10(result.scale - left.scale) as i64;
    let divisor_unit = pow10(result.scale - right.scale) as i64;
    let limit = pow10(result.precision) as i64;
    let quick = move |divisor: Narrow, dividend: Narrow| {
        let dividend = dividend.get().wrapping_mul(dividend_unit);
        let divisor = divisor.get().wrapping_mul(divisor_unit);
        let (_, remainder) = divide_as_doubles(dividend, divisor);
        let adds_divisor = is_pmod & (remainder < 0) & (divisor > 0);
        let remainder = if adds_divisor { remainder.wrapping_add(divisor) } else { remainder };
        (Narrow::new(remainder), !is_exact_as_doubles(dividend, divisor) | (remainder >= limit))
    };
    speculative(quick, general)
}

fn wide_remainder(operator: Operator, left: DecimalType, right: DecimalType, result: DecimalType) -> KernelRef {
    rows(move |divisor: i128, dividend: i128| {
        let [dividend, divisor] = align([dividend, divisor], [left, right]);
        if divisor == i256::ZERO {
            return Err(&ZERO_MODULUS);
        }
        // Dividing 256 bits is slow, and seldom needed.
        let mut remainder = match dividend.to_i128().zip(divisor.to_i128()) {
            Some((dividend, divisor)) => {
                i256::from_i128(dividend - decimal::divide_rounded(dividend, divisor, Rounding::Down) * divisor)
            }
            None => dividend.wrapping_rem(divisor),
        };
        if operator == Operator::PositiveRemainder && remainder.is_negative() && divisor.is_positive() {
            remainder = remainder.wrapping_add(divisor);
        }
        check_precision(remainder.to_i128(), result)
    })
}

/// Both values at the larger of their scales.
#[inline]
fn align(values: [i128; 2], types: [DecimalType; 2]) -> [i256; 2] {
    let scale = types[0].scale.max(types[1].scale);
    [0, 1].map(|side| i256::from_i128(values[side]).wrapping_mul(i256::from_i128(pow10(scale - types[side].scale))))
}

/// `digits`, if they were computed at all and fit `result`.
#[inline]
fn check_precision(digits: Option<i128>, result: DecimalType) -> Result<i128, &'static Fault> {
    digits.filter(|&digits| fits(digits, result.precision)).ok_or(&TOO_WIDE)
}

/// The digits before the point.
fn whole_digits(decimal: DecimalType) -> u8 {
    decimal.precision - decimal.scale
}

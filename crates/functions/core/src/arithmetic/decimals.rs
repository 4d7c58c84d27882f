//! Arithmetic on decimals. A result is exact, or else rounded half up once. The types of the operands often prove that
//! it cannot overflow, and then the loop has no check.

use arrow_buffer::i256;
use selex_expr::kernel::{Narrow, speculative};
use selex_expr::prelude::*;
use selex_text::decimal::{self, MAX_PRECISION, NARROW_PRECISION, Rounding, fits, pow10};
use selex_types::condition::NUMERIC_VALUE_OUT_OF_RANGE;

use super::integers::{divide_as_doubles, suit_doubles};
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
        Operator::Add | Operator::Subtract => (whole(left).max(whole(right)) + 1, scale),
        Operator::Multiply => (whole(left) + whole(right) + 1, left.scale + right.scale),
        Operator::Divide => (whole(left) + right.scale, 6.max(left.scale + right.precision + 1)),
        Operator::Quotient => return operator.apply(b, mode, DataType::Long, quotient(left, right)),
        Operator::Remainder | Operator::PositiveRemainder => (whole(left).min(whole(right)), scale),
    };
    // Past 38 digits the fraction gives way, but keeps six if it had them.
    let is_exact = whole + scale <= MAX_PRECISION;
    let result = match is_exact {
        true => DecimalType::new(whole + scale, scale),
        false => DecimalType::new(MAX_PRECISION, MAX_PRECISION.saturating_sub(whole).max(scale.min(6))),
    };
    let kernel = match operator {
        Operator::Add | Operator::Subtract => sum(b, operator, [left, right], result, is_exact)?,
        Operator::Multiply => product(left, right, result, is_exact),
        Operator::Divide => {
            let shift = result.scale + right.scale - left.scale;
            rows(move |divisor: i128, dividend: i128| match divisor {
                0 => Err(&ZERO_DIVISOR),
                _ => within(decimal::divide(dividend, divisor, shift), result),
            })
        }
        _ => remainder(operator, left, right, result),
    };
    operator.apply(b, mode, DataType::Decimal(result), kernel)
}

fn sum(
    b: &mut Binder<'_>,
    operator: Operator,
    operands: [DecimalType; 2],
    result: DecimalType,
    is_exact: bool,
) -> Result<KernelRef> {
    let (scale, adds) = (operands[0].scale.max(operands[1].scale), operator == Operator::Add);
    if result.scale < scale || operands.iter().any(|&operand| whole(operand) + scale > MAX_PRECISION) {
        let unit = i256::from_i128(pow10(scale - result.scale));
        return Ok(rows(move |left: i128, right: i128| {
            let [left, right] = align([left, if adds { right } else { right.wrapping_neg() }], operands);
            within(decimal::divide_wide(left.wrapping_add(right), unit), result)
        }));
    }
    // A cast lines the points up. For a constant, it does so once.
    for (position, operand) in operands.into_iter().enumerate() {
        b.coerce(position, &DataType::decimal(whole(operand) + scale, scale))?;
    }
    Ok(match (is_exact, adds) {
        (true, true) if result.precision <= NARROW_PRECISION => narrow(i64::wrapping_add),
        (true, false) if result.precision <= NARROW_PRECISION => narrow(i64::wrapping_sub),
        (true, true) => infallible(i128::wrapping_add),
        (true, false) => infallible(i128::wrapping_sub),
        // A sum that wraps 128 bits still has more than 38 digits.
        (false, _) => checked(&TOO_WIDE, move |left: i128, right: i128| {
            let sum = if adds { left.wrapping_add(right) } else { left.wrapping_sub(right) };
            (sum, !fits(sum, MAX_PRECISION))
        }),
    })
}

fn product(left: DecimalType, right: DecimalType, result: DecimalType, is_exact: bool) -> KernelRef {
    let dropped = left.scale + right.scale - result.scale;
    match (is_exact, left.precision.max(right.precision) <= NARROW_PRECISION) {
        (true, true) if result.precision <= NARROW_PRECISION => narrow(i64::wrapping_mul),
        (true, true) => infallible(|left: i128, right: i128| i128::from(left as i64) * i128::from(right as i64)),
        (true, false) => infallible(i128::wrapping_mul),
        (false, _) => rows(move |left: i128, right: i128| within(decimal::multiply(left, right, dropped), result)),
    }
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
        within(quotient.to_i128(), DecimalType::new(MAX_PRECISION, 0)).map(|quotient| quotient as i64)
    })
}

fn remainder(operator: Operator, left: DecimalType, right: DecimalType, result: DecimalType) -> KernelRef {
    let (general, lifts) = (any_remainder(operator, left, right, result), operator == Operator::PositiveRemainder);
    if whole(left).max(whole(right)) + result.scale > NARROW_PRECISION {
        return general;
    }
    let [dividend_unit, divisor_unit] = [left, right].map(|operand| pow10(result.scale - operand.scale) as i64);
    let limit = pow10(result.precision) as i64;
    let quick = move |divisor: Narrow, dividend: Narrow| {
        let (dividend, divisor) =
            (dividend.get().wrapping_mul(dividend_unit), divisor.get().wrapping_mul(divisor_unit));
        let remainder = divide_as_doubles(dividend, divisor).1;
        let remainder =
            if lifts & (remainder < 0) & (divisor > 0) { remainder.wrapping_add(divisor) } else { remainder };
        (Narrow::new(remainder), !suit_doubles(dividend, divisor) | (remainder >= limit))
    };
    speculative(quick, general)
}

fn any_remainder(operator: Operator, left: DecimalType, right: DecimalType, result: DecimalType) -> KernelRef {
    rows(move |divisor: i128, dividend: i128| {
        let [dividend, divisor] = align([dividend, divisor], [left, right]);
        let mut remainder = match dividend.to_i128().zip(divisor.to_i128()) {
            _ if divisor == i256::ZERO => return Err(&ZERO_MODULUS),
            Some((dividend, divisor)) => {
                i256::from_i128(dividend - decimal::divide_rounded(dividend, divisor, Rounding::Down) * divisor)
            }
            None => dividend.wrapping_rem(divisor),
        };
        if operator == Operator::PositiveRemainder && remainder.is_negative() && divisor.is_positive() {
            remainder = remainder.wrapping_add(divisor);
        }
        within(remainder.to_i128(), result)
    })
}

/// Both values at the larger of their scales.
#[inline]
fn align(values: [i128; 2], types: [DecimalType; 2]) -> [i256; 2] {
    let scale = types[0].scale.max(types[1].scale);
    [0, 1].map(|side| i256::from_i128(values[side]).wrapping_mul(i256::from_i128(pow10(scale - types[side].scale))))
}

#[inline]
fn within(digits: Option<i128>, result: DecimalType) -> Result<i128, &'static Fault> {
    digits.filter(|&digits| fits(digits, result.precision)).ok_or(&TOO_WIDE)
}

/// The digits before the point.
fn whole(decimal: DecimalType) -> u8 {
    decimal.precision - decimal.scale
}

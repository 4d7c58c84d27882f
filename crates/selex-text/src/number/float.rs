//! Floating-point numbers from text: Java's grammar, and Spark's spellings of infinity and NaN.
//!
//! A short [plain](super::plain) number takes one exact division. Other decimal text goes to `fast_float2`.

use std::ops::Range;

use super::parse::{HUGE_EXPONENT, split_sign, trim_java};
use super::plain::{MAX_LENGTH, Plain, if_valid, power_by_table};

/// The cast to `DOUBLE`. Takes exponents, a final `d` or `f`, hexadecimal forms, `inf`, `infinity` and `nan`.
#[inline]
pub fn parse_double(text: &[u8]) -> Option<f64> {
    parse_double_at(text, 0..text.len())
}

/// [`parse_double`] of `buffer[place]`.
#[inline(always)]
pub fn parse_double_at(buffer: &[u8], place: Range<usize>) -> Option<f64> {
    let text = &buffer[place.clone()];
    let decimal = |text: &[u8]| fast_float2::parse(text).ok();
    let usual = match text {
        [.., b'0'..=b'9'] if text.len() > MAX_LENGTH => decimal(text),
        _ => if_valid(Plain::read::<true>(buffer, place).to_double(power_by_table)),
    };
    usual.or_else(|| parse_any_float(text, f64::MANTISSA_DIGITS, f64::MIN_EXP, decimal))
}

/// The cast to `FLOAT`, with the grammar of [`parse_double`].
#[inline]
pub fn parse_float(text: &[u8]) -> Option<f32> {
    parse_float_at(text, 0..text.len())
}

/// [`parse_float`] of `buffer[place]`.
#[inline(always)]
pub fn parse_float_at(buffer: &[u8], place: Range<usize>) -> Option<f32> {
    if_valid(Plain::read::<true>(buffer, place.clone()).to_float(power_by_table)).or_else(|| {
        let decimal = |text: &[u8]| fast_float2::parse::<f32, _>(text).ok().map(f64::from);
        parse_any_float(&buffer[place], f32::MANTISSA_DIGITS, f32::MIN_EXP, decimal).map(|number| number as f32)
    })
}

/// The general parser. The result is already rounded to the format that `bits` and `min_exponent` describe.
#[inline(never)]
fn parse_any_float(text: &[u8], bits: u32, min_exponent: i32, decimal: fn(&[u8]) -> Option<f64>) -> Option<f64> {
    let text = trim_java(text);
    let (negative, unsigned) = split_sign(text);
    let number = match unsigned {
        [number @ .., b'd' | b'D' | b'f' | b'F'] => number,
        _ => unsigned,
    };
    let magnitude = match number {
        [b'0', b'x' | b'X', digits @ ..] => hexadecimal(digits, bits, min_exponent)?,
        [b'0'..=b'9' | b'.', ..] => decimal(number)?,
        _ if unsigned.eq_ignore_ascii_case(b"inf") || unsigned.eq_ignore_ascii_case(b"infinity") => f64::INFINITY,
        _ if unsigned == b"NaN" || text.eq_ignore_ascii_case(b"nan") => return Some(f64::NAN),
        _ => return None,
    };
    Some(if negative { -magnitude } else { magnitude })
}

/// The part of `0x1.8p3` after the `x`, rounded half to even.
fn hexadecimal(text: &[u8], bits: u32, min_exponent: i32) -> Option<f64> {
    let (digits, exponent) = str::from_utf8(text).ok()?.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let (negative, exponent) = split_sign(exponent.as_bytes());
    if whole.len() + fraction.len() == 0 || exponent.is_empty() || !exponent.iter().all(u8::is_ascii_digit) {
        return None;
    }
    let written = exponent.iter().fold(0, |number, digit| (number * 10 + i64::from(digit - b'0')).min(HUGE_EXPONENT));
    let written = if negative { -written } else { written };

    // The number is `mantissa * 2^exponent`.
    let mut exponent = written - 4 * fraction.len() as i64;
    let mut mantissa = 0u128;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u128::from(digit.to_digit(16)?);
        if mantissa >> 64 == 0 {
            mantissa = (mantissa << 4) | digit;
        } else {
            // Far past the rounding place, all that counts is whether anything is there.
            mantissa |= u128::from(digit != 0);
            exponent += 4;
        }
    }

    // Drop the bits that the format lacks, of which a subnormal lacks more. The clamps only keep the shifts in range.
    let width = i64::from(u128::BITS - mantissa.leading_zeros());
    let dropped = (width.max(i64::from(min_exponent) - exponent) - i64::from(bits)).clamp(0, 100);
    let half_less_one = ((1u128 << dropped) - 1) >> 1;
    let odd = (mantissa >> dropped) & u128::from(dropped > 0);
    let rounded = (mantissa + half_less_one + odd) >> dropped;
    // Two steps, as the power alone may be out of range when the product is not.
    let exponent = (exponent + dropped).clamp(-2000, 2000) as i32;
    Some(rounded as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

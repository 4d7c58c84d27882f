//! Numbers and booleans to text, as Java prints them. Every writer appends ASCII.
//!
//! Integers are written [eight digits at a time](super::swar). The shortest digits of a float come from `zmij`.

use std::ops::Range;

use super::swar::{EIGHT_DIGITS, ZEROS, spread};
use crate::decimal::{self, POWERS_U64};

/// The magnitudes that Java prints without an exponent, zero aside.
pub(super) const WITHOUT_EXPONENT: Range<f64> = 1e-3..1e7;

/// Writes `true` or `false`.
#[inline]
pub fn write_boolean(out: &mut Vec<u8>, value: bool) {
    out.extend_from_slice(if value { b"true" } else { b"false" });
}

/// Writes an integer, with a `-` if it is negative.
#[inline(always)]
pub fn write_integer(out: &mut Vec<u8>, value: i64) {
    write_sign(out, value < 0);
    write_unsigned(out, value.unsigned_abs());
}

/// Writes an integer that has no sign.
#[inline(always)]
pub fn write_unsigned(out: &mut Vec<u8>, value: u64) {
    if value < EIGHT_DIGITS {
        return write_leading(out, value);
    }
    let high = value / EIGHT_DIGITS;
    if high < EIGHT_DIGITS {
        write_leading(out, high);
    } else {
        write_leading(out, high / EIGHT_DIGITS);
        write_last(out, spread(high % EIGHT_DIGITS), 8);
    }
    write_last(out, spread(value % EIGHT_DIGITS), 8);
}

/// Writes `value` with leading zeros, so that it takes at least `width` digits.
pub fn write_padded(out: &mut Vec<u8>, value: u128, width: usize) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(value);
    out.resize(out.len() + width.saturating_sub(digits.len()), b'0');
    out.extend_from_slice(digits.as_bytes());
}

/// Writes a decimal with all `scale` digits of its fraction and no exponent.
#[inline(always)]
pub fn write_decimal(out: &mut Vec<u8>, unscaled: i128, scale: u8) {
    write_sign(out, unscaled < 0);
    match (u64::try_from(unscaled.unsigned_abs()), usize::from(scale)) {
        (Ok(magnitude), 0) => write_unsigned(out, magnitude),
        (Ok(magnitude), scale @ 1..=8) => {
            write_unsigned(out, magnitude / POWERS_U64[scale]);
            out.push(b'.');
            write_last(out, spread(magnitude % POWERS_U64[scale]), scale);
        }
        (_, scale) => {
            write_padded(out, unscaled.unsigned_abs(), scale + 1);
            if scale > 0 {
                out.insert(out.len() - scale, b'.');
            }
        }
    }
}

/// Writes a decimal as `BigDecimal.toString` does: like [`write_decimal`], but as `1.2E-7` below one millionth.
#[inline]
pub fn write_decimal_scientific(out: &mut Vec<u8>, unscaled: i128, scale: u8) {
    if scale <= 6 || !decimal::fits(unscaled, scale - 6) {
        return write_decimal(out, unscaled, scale);
    }
    let fraction = decimal::digit_count(unscaled) - 1;
    write_decimal(out, unscaled, fraction);
    out.push(b'E');
    write_integer(out, i64::from(fraction) - i64::from(scale));
}

/// Writes a double as Java 21 does: `1.0`, `0.001`, `1.0E7`, `NaN`, `-Infinity`.
#[inline]
pub fn write_double(out: &mut Vec<u8>, value: f64) {
    if WITHOUT_EXPONENT.contains(&value.abs()) {
        out.extend_from_slice(zmij::Buffer::new().format_finite(value).as_bytes());
    } else {
        write_unusual(out, value, || Shortest::of_double(value));
    }
}

/// Writes a float in the forms of [`write_double`].
#[inline]
pub fn write_float(out: &mut Vec<u8>, value: f32) {
    if WITHOUT_EXPONENT.contains(&value.abs().into()) {
        out.extend_from_slice(zmij::Buffer::new().format_finite(value).as_bytes());
    } else {
        write_unusual(out, value.into(), || Shortest::of_float(value));
    }
}

/// The digits that Java prints for a finite number, whose magnitude is `digits * 10^exponent`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shortest {
    /// Has no trailing zeros.
    pub digits: u64,
    pub exponent: i32,
}

impl Shortest {
    /// The digits of a double.
    pub fn of_double(value: f64) -> Self {
        Self::read(zmij::Buffer::new().format_finite(value.abs()).as_bytes()).refined(value, value.is_subnormal())
    }

    /// The digits of a float, which are fewer than those of the same value as a double.
    pub fn of_float(value: f32) -> Self {
        let shortest = Self::read(zmij::Buffer::new().format_finite(value.abs()).as_bytes());
        shortest.refined(value.into(), value.is_subnormal())
    }

    /// Java always prints two digits, and makes the second one count. Only subnormals are coarse enough to show it.
    fn refined(self, value: f64, subnormal: bool) -> Self {
        if subnormal && self.digits < 10 { Self::read(format!("{:.1e}", value.abs()).as_bytes()) } else { self }
    }

    /// Reads back a printed magnitude, such as `12.5` or `1.25e-7`.
    fn read(text: &[u8]) -> Self {
        let mark = text.iter().position(|&byte| byte == b'e').unwrap_or(text.len());
        let mut exponent = text.get(mark + 1..).and_then(super::parse_integer).unwrap_or(0) as i32;
        let mut digits = 0;
        let mut after_point = false;
        for &byte in &text[..mark] {
            if byte == b'.' {
                after_point = true;
            } else {
                digits = digits * 10 + u64::from(byte - b'0');
                exponent -= i32::from(after_point);
            }
        }
        while digits != 0 && digits % 10 == 0 {
            digits /= 10;
            exponent += 1;
        }
        Self { digits, exponent: if digits == 0 { 0 } else { exponent } }
    }
}

/// Writes zero, NaN, an infinity, or a number that needs an exponent.
fn write_unusual(out: &mut Vec<u8>, value: f64, shortest: impl FnOnce() -> Shortest) {
    if value.is_nan() {
        return out.extend_from_slice(b"NaN");
    }
    write_sign(out, value.is_sign_negative());
    if value == 0.0 || value.is_infinite() {
        return out.extend_from_slice(if value == 0.0 { b"0.0" } else { b"Infinity" });
    }
    let Shortest { digits, exponent } = shortest();
    let fraction = digits.ilog10();
    write_decimal(out, digits.into(), fraction as u8);
    out.extend_from_slice(if fraction == 0 { b".0E" } else { b"E" });
    write_integer(out, i64::from(exponent) + i64::from(fraction));
}

/// Drops the zeros that end the fraction just written, and its point if nothing else is left.
#[inline]
pub(crate) fn trim_fraction(out: &mut Vec<u8>) {
    while out.last() == Some(&b'0') {
        out.pop();
    }
    if out.last() == Some(&b'.') {
        out.pop();
    }
}

/// Writes `-` or nothing, without a branch, as signs are often unpredictable.
#[inline(always)]
fn write_sign(out: &mut Vec<u8>, negative: bool) {
    let end = out.len() + usize::from(negative);
    out.push(b'-');
    out.truncate(end);
}

/// Writes a number below 10^8 without leading zeros.
#[inline(always)]
fn write_leading(out: &mut Vec<u8>, value: u64) {
    let digits = spread(value);
    // The last digit is kept even if it is zero.
    let leading_zeros = (digits | (1 << 56)).trailing_zeros() as usize / 8;
    write_last(out, digits, 8 - leading_zeros);
}

/// Writes the last `count` of eight digits. A whole word is stored and the excess cut, which beats a `memcpy` call.
#[inline(always)]
fn write_last(out: &mut Vec<u8>, digits: u64, count: usize) {
    let end = out.len() + count;
    out.extend_from_slice(&((digits | ZEROS) >> (64 - 8 * count)).to_le_bytes());
    out.truncate(end);
}

/// The two hexadecimal digits of `byte`, with capital letters.
#[inline]
pub fn hex_pair(byte: u8) -> [u8; 2] {
    [byte >> 4, byte & 15].map(|nibble| nibble + if nibble < 10 { b'0' } else { b'A' - 10 })
}

/// Like [`hex_pair`], with small letters.
#[inline]
pub fn small_hex_pair(byte: u8) -> [u8; 2] {
    // Decimal digits already have the bit that makes a letter small.
    hex_pair(byte).map(|digit| digit | (b'a' ^ b'A'))
}

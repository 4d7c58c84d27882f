//! Reads the common spelling of a number without a branch: at most 16 bytes of an optional `-`, digits, and perhaps one
//! point.
//!
//! The text is loaded as one or two [words](super::swar) that end where it ends, so the last digit is always in the
//! same place. The bytes before the text are masked off, and a point is removed by moving the digits before it up by
//! one.

use std::ops::Range;

use super::swar::{EIGHT_DIGITS, ZEROS, combine, exact_integer, non_digits};
use crate::decimal::{MAX_F32_EXPONENT, NARROW_PRECISION, POWERS_F64};

/// The most bytes that a plain number has: two words.
pub(super) const MAX_LENGTH: usize = 16;

const SIGN: u64 = 1 << 63;

/// A number in the common spelling.
///
/// Each conversion gives a value and whether it is valid. If it is not, the general parser must decide. An `Option`
/// would say the same, but would keep loops from vectorizing.
#[derive(Clone, Copy)]
pub(super) struct Plain {
    /// The digits without the point, and their sign in the top bit.
    pub(super) digits: u64,
    /// How many of them follow the point, or [`Plain::NOT_PLAIN`].
    pub(super) scale: u64,
}

impl Plain {
    /// The scale of text that has another spelling.
    const NOT_PLAIN: u64 = 64;

    /// Reads `buffer[place]`. A point is allowed if `POINT`.
    #[inline(always)]
    pub(super) fn read<const POINT: bool>(buffer: &[u8], place: Range<usize>) -> Plain {
        let low = word_before(buffer, place.end);
        let length = place.len() as u64;
        if length <= 8 {
            Plain::of_words::<POINT, false>(0, low, length)
        } else {
            Plain::of_words::<POINT, true>(word_before(buffer, place.end - 8), low, length)
        }
    }

    /// Reads the last `length` bytes of `low`, or of `high` and then `low` if `WIDE`.
    #[inline(always)]
    pub(super) fn of_words<const POINT: bool, const WIDE: bool>(high: u64, low: u64, length: u64) -> Plain {
        let first_word = if WIDE && length > 8 { high } else { low };
        let first_byte = (first_word >> (length.wrapping_neg() % 8 * 8)) & 0xFF;
        let negative = u64::from(first_byte == u64::from(b'-'));
        let unsigned_length = length.wrapping_sub(negative);

        let low = Part::new::<POINT>(low, unsigned_length);
        let high = Part::new::<POINT>(high, if WIDE { unsigned_length.saturating_sub(8) } else { 0 });
        let points = u64::from(low.has_point) + u64::from(high.has_point);
        let has_digit = unsigned_length > points;
        let fits = length.wrapping_sub(1) < MAX_LENGTH as u64;
        let is_plain = low.is_plain & high.is_plain & (points < 2) & has_digit & fits;

        let weight_of_high = if low.has_point { EIGHT_DIGITS / 10 } else { EIGHT_DIGITS };
        let digits = high.digits * weight_of_high + low.digits;
        let scale = if high.has_point { high.scale + 8 } else { low.scale };
        Plain { digits: digits | (negative * SIGN), scale: if is_plain { scale } else { Plain::NOT_PLAIN } }
    }

    /// The digits with their sign.
    #[inline(always)]
    pub(super) fn to_integer(self) -> (i64, bool) {
        let magnitude = self.magnitude() as i64;
        let integer = if self.digits & SIGN == 0 { magnitude } else { -magnitude };
        (integer, self.scale != Plain::NOT_PLAIN)
    }

    /// With a point there are at most 15 digits, so both operands are exact and the one division rounds correctly.
    #[inline(always)]
    pub(super) fn to_double(self, power: impl Fn(u64) -> f64) -> (f64, bool) {
        let magnitude = self.magnitude() as i64 as f64 / power(self.scale);
        let double = f64::from_bits(magnitude.to_bits() | (self.digits & SIGN));
        (double, self.scale != Plain::NOT_PLAIN)
    }

    /// With operands that a float holds, rounding the quotient twice gives what rounding it once does.
    #[inline(always)]
    pub(super) fn to_float(self, power: impl Fn(u64) -> f64) -> (f32, bool) {
        let (double, _) = self.to_double(power);
        let are_exact = (self.magnitude() <= 1 << f32::MANTISSA_DIGITS) & (self.scale <= MAX_F32_EXPONENT.into());
        (double as f32, are_exact)
    }

    /// It is valid only if zeros are added, not digits dropped, and the result is safely within 64 bits and
    /// `precision`.
    #[inline(always)]
    pub(super) fn to_decimal(self, precision: u8, scale: u8, power: impl Fn(u64) -> f64) -> (i64, bool) {
        let (digits, _) = self.to_integer();
        let zeros = u64::from(scale).wrapping_sub(self.scale);
        let limit = POWERS_F64[usize::from(precision.min(NARROW_PRECISION))];
        let is_valid = (zeros < 16) & ((digits as f64).abs() * power(zeros) < limit);
        (digits.wrapping_mul(exact_integer(power(zeros)) as i64), is_valid)
    }

    #[inline(always)]
    fn magnitude(self) -> u64 {
        self.digits & !SIGN
    }
}

/// The result of a conversion of a [`Plain`], if it is valid.
#[inline(always)]
pub(super) fn if_valid<T>((value, is_valid): (T, bool)) -> Option<T> {
    is_valid.then_some(value)
}

/// `10^(exponent % 16)`, in the way that is fastest for one value.
#[inline(always)]
pub(super) fn power_by_table(exponent: u64) -> f64 {
    POWERS_F64[exponent as usize % 16]
}

/// `10^(exponent % 16)`, in the way that vectorizes.
#[inline(always)]
pub(super) fn power_by_bits(exponent: u64) -> f64 {
    let factor = |bit: u64, power: f64| if exponent & bit == 0 { 1.0 } else { power };
    factor(1, 1e1) * factor(2, 1e2) * factor(4, 1e4) * factor(8, 1e8)
}

/// What one word holds of a number.
struct Part {
    digits: u64,
    scale: u64,
    has_point: bool,
    is_plain: bool,
}

impl Part {
    /// Reads the last `count` bytes of `word`.
    #[inline(always)]
    fn new<const POINT: bool>(word: u64, count: u64) -> Part {
        /// A 1 in byte `n`, times this, has `7 - n` in its top byte: the number of bytes that follow it.
        const BYTES_AFTER: u64 = 0x0706_0504_0302_0100;
        let kept = if count < 8 { !(u64::MAX >> (8 * count)) } else { u64::MAX };
        let values = (word ^ ZEROS) & kept;
        // A 1 in each byte that is not a digit.
        let others = non_digits(values) >> 7;
        if !POINT {
            return Part { digits: combine(values), scale: 0, has_point: false, is_plain: others == 0 };
        }
        // This turns a point into a zero. Any other byte that is not a digit stays something else.
        let values = values ^ others.wrapping_mul(u64::from(b'.' ^ b'0'));
        let not_points = values & others.wrapping_mul(0xFF);
        let after_first = others & others.wrapping_sub(1);
        let before_point = values & others.saturating_sub(1);
        Part {
            digits: combine((values ^ before_point) | (before_point << 8)),
            scale: others.wrapping_mul(BYTES_AFTER) >> 56,
            has_point: others != 0,
            is_plain: after_first | not_points == 0,
        }
    }
}

/// The eight bytes before `end`, with zeros for those that the buffer lacks.
#[inline(always)]
fn word_before(buffer: &[u8], end: usize) -> u64 {
    let start = end.saturating_sub(8);
    match buffer[start..].first_chunk() {
        Some(bytes) => u64::from_le_bytes(*bytes).unbounded_shl(8 * (start + 8 - end) as u32),
        None => buffer[..end].iter().fold(0, |word, &byte| (word >> 8) | (u64::from(byte) << 56)),
    }
}

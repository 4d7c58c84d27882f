//! Decimal digits eight at a time, in one 64-bit word whose lowest byte is the first digit.
//!
//! The work on words has no branch, so a loop over many values vectorizes.

use std::ops::Range;

use crate::decimal::{NARROW_PRECISION, POWERS_F64};

pub(super) const ZEROS: u64 = 0x3030_3030_3030_3030;
pub(super) const EIGHT_DIGITS: u64 = 100_000_000;

/// The common spelling of a number: at most 16 bytes of an optional `-`, digits, and perhaps one point.
///
/// Each conversion also says whether its result counts. If not, the general parser must decide.
#[derive(Clone, Copy)]
pub(super) struct Plain {
    /// The digits without the point, and their sign in the top bit.
    pub(super) digits: u64,
    /// How many of them follow the point, or [`Plain::NONE`].
    pub(super) scale: u64,
}

const SIGN: u64 = 1 << 63;

impl Plain {
    /// The scale of text that is not plain.
    const NONE: u64 = 64;

    /// Reads `buffer[place]`. A point is allowed if `POINT`.
    #[inline(always)]
    pub(super) fn read<const POINT: bool>(buffer: &[u8], place: Range<usize>) -> Plain {
        let (low, len) = (word_before(buffer, place.end), place.len() as u64);
        match len {
            ..=8 => Plain::of_words::<POINT, false>(0, low, len),
            _ => Plain::of_words::<POINT, true>(word_before(buffer, place.end - 8), low, len),
        }
    }

    /// Reads the last `len` bytes of `low`, or of `high` and then `low` if `WIDE`.
    #[inline(always)]
    pub(super) fn of_words<const POINT: bool, const WIDE: bool>(high: u64, low: u64, len: u64) -> Plain {
        let first = if WIDE && len > 8 { high } else { low } >> (len.wrapping_neg() % 8 * 8);
        let negative = u64::from(first & 0xFF == u64::from(b'-'));
        let count = len.wrapping_sub(negative);
        let low = Part::new::<POINT>(low, count);
        let high = Part::new::<POINT>(high, if WIDE { count.saturating_sub(8) } else { 0 });
        let points = u64::from(low.has_point) + u64::from(high.has_point);
        let is_plain = low.is_plain & high.is_plain & (points < 2) & (count > points) & (len.wrapping_sub(1) < 16);
        let digits = high.digits * if low.has_point { EIGHT_DIGITS / 10 } else { EIGHT_DIGITS } + low.digits;
        let scale = if high.has_point { high.scale + 8 } else { low.scale };
        Plain { digits: digits | (negative * SIGN), scale: if is_plain { scale } else { Plain::NONE } }
    }

    #[inline(always)]
    pub(super) fn to_integer(self) -> (i64, bool) {
        let magnitude = (self.digits & !SIGN) as i64;
        (if self.digits & SIGN == 0 { magnitude } else { -magnitude }, self.scale != Plain::NONE)
    }

    /// With a point there are at most 15 digits, so both operands are exact and the one division rounds correctly.
    #[inline(always)]
    pub(super) fn to_double(self, power: impl Fn(u64) -> f64) -> (f64, bool) {
        let magnitude = (self.digits & !SIGN) as i64 as f64 / power(self.scale);
        (f64::from_bits(magnitude.to_bits() | (self.digits & SIGN)), self.scale != Plain::NONE)
    }

    /// With operands that a float holds, rounding the quotient twice gives what rounding it once does.
    #[inline(always)]
    pub(super) fn to_float(self, power: impl Fn(u64) -> f64) -> (f32, bool) {
        (self.to_double(power).0 as f32, (self.digits & !SIGN <= 1 << f32::MANTISSA_DIGITS) & (self.scale <= 10))
    }

    /// It counts only if zeros are added, not digits dropped, and the result is safely within 64 bits and `precision`.
    #[inline(always)]
    pub(super) fn to_decimal(self, precision: u8, scale: u8, power: impl Fn(u64) -> f64) -> (i128, bool) {
        let (digits, zeros) = (self.to_integer().0, u64::from(scale).wrapping_sub(self.scale));
        let limit = POWERS_F64[usize::from(precision.min(NARROW_PRECISION))];
        let counts = (zeros < 16) & ((digits as f64).abs() * power(zeros) < limit);
        // Added to 2^52, the power lies in the low bits.
        let factor = (power(zeros) + (1u64 << 52) as f64).to_bits() % (1 << 52);
        (digits.wrapping_mul(factor as i64).into(), counts)
    }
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
        let word = (word ^ ZEROS) & if count < 8 { !(u64::MAX >> (8 * count)) } else { u64::MAX };
        // A 1 in each byte that is not a digit.
        let strays = ((word.wrapping_add(0x7676_7676_7676_7676) | word) >> 7) & 0x0101_0101_0101_0101;
        if !POINT {
            return Part { digits: combine(word), scale: 0, has_point: false, is_plain: strays == 0 };
        }
        let word = word ^ strays.wrapping_mul(u64::from(b'.' ^ b'0'));
        let before = word & strays.saturating_sub(1);
        Part {
            digits: combine((word ^ before) | (before << 8)),
            scale: strays.wrapping_mul(0x0706_0504_0302_0100) >> 56,
            has_point: strays != 0,
            is_plain: (strays & strays.wrapping_sub(1)) | (word & strays.wrapping_mul(0xFF)) == 0,
        }
    }
}

/// The eight digits of `number`, which is below 10^8, as values from 0 to 9.
#[inline(always)]
pub(super) fn spread(number: u64) -> u64 {
    let high = (number * 109_951_163) >> 40;
    let fours = high | ((number - 10_000 * high) << 32);
    let hundreds = ((fours * 10_486) >> 20) & 0x7F_0000_007F;
    let pairs = hundreds | ((fours - 100 * hundreds) << 16);
    let tens = ((pairs * 103) >> 10) & 0x000F_000F_000F_000F;
    tens | ((pairs - 10 * tens) << 8)
}

/// The reverse of [`spread`].
#[inline(always)]
fn combine(word: u64) -> u64 {
    let pairs = (word.wrapping_mul(1 + (10 << 8)) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(1 + (100 << 16)) >> 16) & 0x0000_FFFF_0000_FFFF;
    fours.wrapping_mul(1 + (10_000 << 32)) >> 32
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

/// The result of a conversion of a [`Plain`], if it counts.
#[inline(always)]
pub(super) fn settled<T>((value, counts): (T, bool)) -> Option<T> {
    counts.then_some(value)
}

//! Numbers: scanned eight digits at a time, and converted without a second look at the text where that is exact.

use selex_text::json::write_float;
use selex_text::number::{parse_integer, write_double};

use super::{Broken, Scan, Scanner};

/// Spark refuses numbers with more digits.
const MAX_DIGITS: usize = 1000;

const POWERS_OF_TEN: [u64; 20] = {
    let mut powers = [1; 20];
    let mut index = 1;
    while index < 20 {
        powers[index] = powers[index - 1] * 10;
        index += 1;
    }
    powers
};

/// A number as it was written.
#[derive(Clone, Copy)]
pub(crate) struct Number<'a> {
    pub(crate) text: &'a [u8],
    /// The digits without the point; meaningful if there are at most 19.
    magnitude: u64,
    pub(crate) digits: usize,
    /// The digits after the point.
    pub(crate) scale: usize,
    is_negative: bool,
    /// It has no exponent, and is neither NaN nor infinite.
    pub(crate) is_plain: bool,
}

impl Number<'_> {
    #[inline(always)]
    pub(crate) fn is_integer(&self) -> bool {
        self.is_plain && self.scale == 0
    }

    #[inline(always)]
    pub(crate) fn fits_i64(self) -> bool {
        self.is_integer() && (self.digits <= 18 || parse_integer(self.text).is_some())
    }

    /// The value, if it is written as an integer and fits.
    #[inline(always)]
    pub(crate) fn to_i64(self) -> Option<i64> {
        if !self.is_integer() {
            None
        } else if self.digits <= 18 {
            Some(if self.is_negative { -(self.magnitude as i64) } else { self.magnitude as i64 })
        } else {
            parse_integer(self.text)
        }
    }

    /// The digits without the point, if the number is plain and they fit.
    pub(crate) fn unscaled(self) -> Option<i128> {
        let magnitude = match self.digits {
            _ if !self.is_plain => return None,
            ..=19 => i128::from(self.magnitude),
            _ => (self.text.iter().filter(|byte| byte.is_ascii_digit()))
                .try_fold(0_i128, |value, digit| value.checked_mul(10)?.checked_add(i128::from(digit - b'0')))?,
        };
        Some(if self.is_negative { -magnitude } else { magnitude })
    }

    #[inline(always)]
    pub(crate) fn to_f64(self) -> f64 {
        if !self.is_plain || self.digits > 19 {
            return fast_float2::parse(self.text).unwrap_or(f64::NAN);
        }
        let magnitude = divide(self.magnitude, POWERS_OF_TEN[self.scale]);
        if self.is_negative && !self.is_integer_zero() { -magnitude } else { magnitude }
    }

    pub(crate) fn to_f32(self) -> f32 {
        if self.is_integer_zero() { 0.0 } else { fast_float2::parse(self.text).unwrap_or(f32::NAN) }
    }

    /// Writes the number as Spark does when it copies JSON: all but integers pass through a double.
    pub(crate) fn write(self, out: &mut Vec<u8>) {
        if self.is_integer() {
            let zeros = self.text.iter().take_while(|byte| matches!(byte, b'-' | b'0')).count();
            out.extend((self.is_negative && zeros < self.text.len()).then_some(b'-'));
            out.extend_from_slice(&self.text[zeros.min(self.text.len() - 1)..]);
        } else {
            let value = self.to_f64();
            write_float(out, value.is_finite(), |out| write_double(out, value));
        }
    }

    #[inline(always)]
    fn is_integer_zero(&self) -> bool {
        self.is_integer() && self.magnitude == 0 && self.digits <= 19
    }
}

/// The correctly rounded quotient.
#[inline(always)]
fn divide(dividend: u64, divisor: u64) -> f64 {
    // With both at full width the quotient has 62 or 63 bits; a last bit for any remainder settles the ties.
    let (up, down) = ((dividend | 1).leading_zeros(), divisor.leading_zeros());
    let (dividend, divisor) = (u128::from(dividend << up) << 62, u128::from(divisor << down));
    let quotient = (dividend / divisor) as u64;
    let rounded = (quotient | u64::from(u128::from(quotient) * divisor != dividend)) as i64 as f64;
    rounded * f64::from_bits(u64::from(1023 - 62 + down - up) << 52)
}

impl<'a> Scanner<'a> {
    /// Reads the number whose minus sign or first digit [`Self::peek`] returned.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn number(&mut self) -> Scan<Number<'a>> {
        let start = self.at;
        let is_negative = self.byte() == b'-';
        if is_negative {
            // As a branch, so that loading the digits need not wait for the sign.
            std::hint::cold_path();
            self.at += 1;
        }
        let first = self.byte();
        let (mut magnitude, mut digits) = self.digits(0);
        if digits == 0 {
            self.at = start;
            return self.non_finite();
        }
        if (first == b'0') & (digits > 1) && !self.dialect.leading_zeros {
            return Err(self.reject_leading_zero(digits));
        }
        let mut scale = 0;
        if self.byte() == b'.' {
            self.at += 1;
            (magnitude, scale) = self.digits(magnitude);
            if scale == 0 {
                return Err(self.reject_value("a digit after the point"));
            }
            digits += scale;
        }
        let is_plain = self.byte() | 0x20 != b'e';
        if !is_plain || digits > MAX_DIGITS || self.depth == 0 {
            self.end_rare_number(digits)?;
        }
        Ok(Number { text: &self.text[start..self.at], magnitude, digits, scale, is_negative, is_plain })
    }

    /// Reads NaN or a spelling of infinity.
    #[cold]
    pub(super) fn non_finite(&mut self) -> Scan<Number<'a>> {
        let rest = &self.text[self.at..];
        let words: [&[u8]; 6] = [b"NaN", b"Infinity", b"+Infinity", b"-Infinity", b"+INF", b"-INF"];
        match words.into_iter().find(|word| self.dialect.non_numeric_numbers && rest.starts_with(word)) {
            Some(text) => {
                self.end_word(true, text.len())?;
                Ok(Number { text, magnitude: 0, digits: 0, scale: 0, is_negative: false, is_plain: false })
            }
            None => {
                self.at += usize::from(matches!(rest, [b'+' | b'-', ..]));
                Err(self.reject_value("a value"))
            }
        }
    }

    /// Appends a run of digits to `value`, and counts them.
    #[inline(always)]
    fn digits(&mut self, mut value: u64) -> (u64, usize) {
        const ONES: u64 = u64::MAX / 255;
        let start = self.at;
        loop {
            let word = self.next_word() ^ (ONES * 0x30);
            let others = (word.wrapping_add(ONES * 0x76) | word) & (ONES * 0x80);
            let mut count = others.trailing_zeros() as usize / 8;
            if self.at + count > self.text.len() {
                std::hint::cold_path();
                count = self.text.len() - self.at;
            }
            let digits = word.unbounded_shl(64 - 8 * count as u32);
            let pairs = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00FF_00FF_00FF_00FF;
            let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_FFFF_0000_FFFF;
            let eight = fours.wrapping_mul(10_000 << 32 | 1) >> 32;
            value = value.wrapping_mul(POWERS_OF_TEN[count]).wrapping_add(eight);
            self.at += count;
            if count < 8 {
                return (value, self.at - start);
            }
        }
    }

    /// Reads an exponent, and makes the checks that few numbers need.
    fn end_rare_number(&mut self, mut digits: usize) -> Scan<()> {
        if self.byte() | 0x20 == b'e' {
            self.at += 1;
            self.at += usize::from(matches!(self.byte(), b'+' | b'-'));
            match self.digits(0) {
                (_, 0) => return Err(self.reject_value("a digit in the exponent")),
                (_, count) => digits += count,
            }
        }
        if digits > MAX_DIGITS {
            self.at -= 1;
            return Err(self.reject_value("a number of at most 1,000 digits"));
        }
        if self.depth == 0 && self.at < self.text.len() && !matches!(self.byte(), b' ' | b'\t' | b'\n' | b'\r') {
            return Err(self.reject("the end of the number"));
        }
        Ok(())
    }

    #[cold]
    fn reject_leading_zero(&mut self, digits: usize) -> Broken {
        self.at -= digits;
        self.reject_value("a number with no leading zero")
    }
}

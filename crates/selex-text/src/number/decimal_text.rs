//! Decimals from text, in the grammar of Java's `BigDecimal`.

use std::ops::Range;

use super::parse::{HUGE_EXPONENT, split_sign, trim_java};
use super::plain::{Plain, if_valid, power_by_table};
use crate::decimal::{self, MAX_PRECISION, Rounding};

/// Why text is not a value of a decimal type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalError {
    /// It is not a number.
    Malformed,
    /// It has more than 38 digits before the point, so no decimal type holds it.
    TooManyDigits,
    /// It is too large for the type that was asked for.
    OutOfRange,
}

/// The cast to `DECIMAL(precision, scale)`: the unscaled value, rounded half up.
#[inline]
pub fn parse_decimal(text: &[u8], precision: u8, scale: u8) -> Result<i128, DecimalError> {
    parse_decimal_at(text, 0..text.len(), precision, scale)
}

/// [`parse_decimal`] of `buffer[place]`.
#[inline(always)]
pub fn parse_decimal_at(buffer: &[u8], place: Range<usize>, precision: u8, scale: u8) -> Result<i128, DecimalError> {
    let plain = Plain::read::<true>(buffer, place.clone());
    if let Some(unscaled) = if_valid(plain.to_decimal(precision, scale, power_by_table)) {
        return Ok(unscaled.into());
    }
    DecimalText::parse(trim_java(&buffer[place])).ok_or(DecimalError::Malformed)?.to_unscaled(precision, scale)
}

/// A number of any length as it was written, before it is given a type.
#[derive(Clone, Copy, Debug, Default)]
pub struct DecimalText {
    negative: bool,
    /// The first 38 significant digits.
    leading: i128,
    /// The digit after them, which is all that rounding half up needs.
    next: u8,
    /// The number of digits from the first that is not zero.
    significant: i64,
    scale: i64,
}

impl DecimalText {
    /// A sign, digits of any script with an optional point, and an optional exponent. Blanks are not allowed.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let (negative, text) = split_sign(text);
        let mut number = Self { negative, ..Self::default() };
        let mut after_point = false;
        let mut any_digit = false;
        let mut characters = str::from_utf8(text).ok()?.chars();
        while let Some(character) = characters.next() {
            match character {
                '.' if !after_point => after_point = true,
                'e' | 'E' => {
                    number.scale -= exponent(characters.as_str())?;
                    break;
                }
                _ => {
                    number.push(digit(character)?);
                    number.scale += i64::from(after_point);
                    any_digit = true;
                }
            }
        }
        (any_digit && i32::try_from(number.scale).is_ok()).then_some(number)
    }

    /// The number of significant digits, at least 1: 3 for `0.0120`.
    pub fn precision(&self) -> i64 {
        self.significant.max(1)
    }

    /// The number of digits after the point, less the exponent: 4 for `0.0120`, and -3 for `1e3`.
    pub fn scale(&self) -> i64 {
        self.scale
    }

    /// The unscaled value as a `DECIMAL(precision, scale)`, rounded half up.
    pub fn to_unscaled(&self, precision: u8, scale: u8) -> Result<i128, DecimalError> {
        if self.significant > 0 && self.significant - self.scale > MAX_PRECISION.into() {
            return Err(DecimalError::TooManyDigits);
        }
        let scale_of_leading = self.scale - (self.significant - i64::from(MAX_PRECISION)).max(0);
        // A shift of more than 38 places already overflows, or leaves nothing.
        let magnitude = match (i64::from(scale) - scale_of_leading).clamp(-100, 100) as i32 {
            0 => Some(self.leading + i128::from(self.next >= 5)),
            shift => decimal::rescale(self.leading, 0, shift, Rounding::HalfUp),
        };
        let magnitude = magnitude.filter(|&value| decimal::fits(value, precision)).ok_or(DecimalError::OutOfRange)?;
        Ok(if self.negative { -magnitude } else { magnitude })
    }

    /// Takes in the next digit.
    fn push(&mut self, digit: u8) {
        self.significant += i64::from(self.significant > 0 || digit > 0);
        match self.significant - i64::from(MAX_PRECISION) {
            ..=0 => self.leading = self.leading * 10 + i128::from(digit),
            1 => self.next = digit,
            _ => {}
        }
    }
}

/// The value of the text after the `e`.
fn exponent(text: &str) -> Option<i64> {
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
    if digits.is_empty() {
        return None;
    }
    let mut magnitude = 0;
    for character in digits.chars() {
        magnitude = HUGE_EXPONENT.min(magnitude * 10 + i64::from(digit(character)?));
    }
    Some(if text.starts_with('-') { -magnitude } else { magnitude })
}

/// The value of a decimal digit of any script in the Basic Multilingual Plane.
fn digit(character: char) -> Option<u8> {
    /// The zero of each script, in order. The other digits follow it. These are Unicode's category Nd.
    const ZEROS: [u32; 37] = [
        0x0030, 0x0660, 0x06F0, 0x07C0, 0x0966, 0x09E6, 0x0A66, 0x0AE6, 0x0B66, 0x0BE6, 0x0C66, 0x0CE6, 0x0D66, 0x0DE6,
        0x0E50, 0x0ED0, 0x0F20, 0x1040, 0x1090, 0x17E0, 0x1810, 0x1946, 0x19D0, 0x1A80, 0x1A90, 0x1B50, 0x1BB0, 0x1C40,
        0x1C50, 0xA620, 0xA8D0, 0xA900, 0xA9D0, 0xA9F0, 0xAA50, 0xABF0, 0xFF10,
    ];
    let code = u32::from(character);
    ZEROS.iter().map_while(|&zero| code.checked_sub(zero)).find(|&value| value < 10).map(|value| value as u8)
}

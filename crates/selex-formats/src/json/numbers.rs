//! What the numbers at one place have been like, and the type that holds all their digits.

use selex_types::{DataType, DecimalType};

use super::scan::{Number, U64_DIGITS};

/// A double holds each integer up to this one.
const LARGEST_EXACT_INTEGER: u64 = 1 << 53;
/// Programs print a double with at most so many significant digits.
const DOUBLE_DIGITS: usize = 17;

/// A summary of some numbers. It is the same in whatever order they are added.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Numbers {
    /// The most digits before the point.
    whole: u16,
    /// The most digits after the point.
    scale: u16,
    /// One has an exponent, or is NaN or infinite.
    has_exponent: bool,
    /// One is an integer that a `BIGINT` cannot hold.
    exceeds_long: bool,
    /// One has digits that a `DOUBLE` would lose.
    exceeds_double: bool,
}

impl Numbers {
    pub(crate) fn of(number: Number) -> Numbers {
        Numbers {
            whole: (number.digits - number.scale) as u16,
            scale: number.scale as u16,
            has_exponent: !number.is_plain,
            exceeds_long: number.is_integer() && !number.fits_i64(),
            exceeds_double: !fits_double(number),
        }
    }

    /// Whether adding `number` would change nothing.
    #[inline(always)]
    pub(crate) fn covers(self, number: Number) -> bool {
        let largest = if self.exceeds_double {
            i64::MAX as u64
        } else if number.scale == 0 {
            LARGEST_EXACT_INTEGER
        } else {
            const { 10_u64.pow(DOUBLE_DIGITS as u32) - 1 }
        };
        if number.is_plain & (number.digits <= U64_DIGITS) & (number.magnitude <= largest) {
            (number.digits - number.scale <= self.whole.into()) & (number.scale <= self.scale.into())
        } else {
            self.covers_rare(number)
        }
    }

    #[inline(never)]
    fn covers_rare(self, number: Number) -> bool {
        self.merge(Numbers::of(number)) == self
    }

    pub(crate) fn merge(self, other: Numbers) -> Numbers {
        Numbers {
            whole: self.whole.max(other.whole),
            scale: self.scale.max(other.scale),
            has_exponent: self.has_exponent || other.has_exponent,
            exceeds_long: self.exceeds_long || other.exceeds_long,
            exceeds_double: self.exceeds_double || other.exceeds_double,
        }
    }

    /// The first of `BIGINT`, `DOUBLE`, `DECIMAL` and `STRING` that loses no digit.
    pub(crate) fn to_type(self) -> DataType {
        let are_integers = self.scale == 0 && !self.has_exponent;
        let precision = self.whole + self.scale;
        if are_integers && !self.exceeds_long {
            DataType::Long
        } else if !self.exceeds_double {
            DataType::Double
        } else if !self.has_exponent && precision <= DecimalType::MAX_PRECISION.into() {
            DataType::decimal(precision as u8, self.scale as u8)
        } else {
            DataType::STRING
        }
    }
}

fn fits_double(number: Number) -> bool {
    if number.is_integer() {
        return number.to_i64().is_some_and(|value| value.unsigned_abs() <= LARGEST_EXACT_INTEGER);
    }
    let mantissa = number.text.iter().take_while(|byte| !byte.eq_ignore_ascii_case(&b'e'));
    let digits = mantissa.filter(|byte| byte.is_ascii_digit()).skip_while(|&&digit| digit == b'0');
    let significant = digits.zip(1..).filter(|&(&digit, _)| digit != b'0').last().map_or(0, |(_, count)| count);
    // An exponent can take a number out of the range of doubles.
    let is_in_range = || number.to_f64().is_finite() && number.to_f64() != 0.0;
    significant == 0 || (significant <= DOUBLE_DIGITS && is_in_range())
}

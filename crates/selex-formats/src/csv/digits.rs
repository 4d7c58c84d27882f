//! What the numbers of a column need of their type, if no digit is to be lost.

use selex_text::number::{self, DecimalText};
use selex_types::{DataType, DecimalType};

/// A double keeps any number of this many digits.
const DIGITS_OF_DOUBLE: usize = 15;

/// The digits of the numbers seen so far in one column.
#[derive(Clone, Copy, Default)]
pub struct Digits {
    /// The most before the point.
    whole: usize,
    /// The most after the point.
    fraction: usize,
    /// Whether one is a code that only looks like a number, such as `00501`, `+4930123456` or `12d`.
    has_code: bool,
    /// Whether one has an exponent, or is NaN or an infinity.
    has_float: bool,
    /// Whether a double would change one.
    exceeds_double: bool,
}

impl Digits {
    /// Takes in a text that reads as a number.
    pub fn add(&mut self, text: &[u8]) {
        let text = text.trim_ascii();
        let unsigned = text.strip_prefix(b"-").or(text.strip_prefix(b"+")).unwrap_or(text);
        let count_digits = |text: &[u8]| text.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let whole = count_digits(unsigned);
        let (fraction, rest) = match &unsigned[whole..] {
            [b'.', after @ ..] => after.split_at(count_digits(after)),
            rest => (&[][..], rest),
        };
        let has_leading_zero = whole > 1 && unsigned[0] == b'0';
        let is_phone_number = whole > 6 && whole == unsigned.len() && text[0] == b'+';
        let has_java_suffix = whole + fraction.len() > 0 && rest.last().is_some_and(u8::is_ascii_alphabetic);
        let is_hexadecimal = matches!(rest, [b'x' | b'X', ..]);
        self.has_code |= has_leading_zero || is_phone_number || has_java_suffix || is_hexadecimal;
        self.has_float |= !rest.is_empty();
        self.whole = self.whole.max(whole);
        self.fraction = self.fraction.max(fraction.len());
        if !self.exceeds_double && (whole + fraction.len() > DIGITS_OF_DOUBLE || rest.len() > "e99".len()) {
            self.exceeds_double = !survives_double(unsigned, whole == unsigned.len());
        }
    }

    pub(super) fn merge(&mut self, other: &Digits) {
        self.whole = self.whole.max(other.whole);
        self.fraction = self.fraction.max(other.fraction);
        self.has_code |= other.has_code;
        self.has_float |= other.has_float;
        self.exceeds_double |= other.exceeds_double;
    }

    /// The type that keeps all these digits, where Spark's rules give `found`.
    pub fn keeping_all(&self, found: &DataType) -> DataType {
        let precision = self.whole + self.fraction;
        match found {
            _ if found.is_numeric() && self.has_code => DataType::STRING,
            DataType::Double if self.exceeds_double => {
                if self.has_float || precision > usize::from(DecimalType::MAX_PRECISION) {
                    DataType::STRING
                } else {
                    DataType::decimal(precision as u8, self.fraction as u8)
                }
            }
            _ => found.clone(),
        }
    }
}

/// Whether the double that is nearest to the number `text` prints with the same digits.
fn survives_double(text: &[u8], is_integer: bool) -> bool {
    let (Some(value), Some(_)) = (number::parse_double(text), DecimalText::parse(text)) else { return true };
    if is_integer {
        // From here on, doubles skip integers.
        return value < (1_u64 << f64::MANTISSA_DIGITS) as f64;
    }
    let written = significant_digits(text);
    // Some programs print the fewest digits that name a double, and others a fixed number of them.
    written == significant_digits(format!("{value:e}").as_bytes())
        || written == significant_digits(format!("{value:.*e}", written.len().clamp(1, 1000) - 1).as_bytes())
}

/// The digits before any exponent, without the zeros at either end.
fn significant_digits(text: &[u8]) -> String {
    let mantissa = text.iter().take_while(|byte| !byte.eq_ignore_ascii_case(&b'e'));
    let digits: String = mantissa.filter(|byte| byte.is_ascii_digit()).map(|&byte| char::from(byte)).collect();
    digits.trim_matches('0').to_owned()
}

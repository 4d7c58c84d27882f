//! What the numbers of a column need of a type and of an expression, under one decimal mark.

use std::collections::BTreeSet;

use super::scan::{Digits, Number, SPACES, Sign};
use super::versions::Versions;
use crate::examples::Examples;

/// A DOUBLE keeps any number of this many significant digits.
const DOUBLE_DIGITS: usize = 15;
/// With its country code, a phone number has at least this many digits.
const PHONE_DIGITS: usize = 8;
/// More units than this are not told apart.
const MAX_UNITS: usize = 8;

#[derive(Default)]
pub(super) struct Tally {
    pub(super) count: u64,
    /// The most digits before the decimal mark, and after it.
    pub(super) whole_digits: i32,
    pub(super) scale: i32,
    /// The least and the greatest whole part, without sign or exponent. They stop at `u64::MAX`.
    pub(super) range: Option<(u64, u64)>,
    pub(super) has_exponent: bool,
    pub(super) overflows_double: bool,
    /// The separators of thousands, and the blanks beside signs and units.
    pub(super) separators: BTreeSet<char>,
    pub(super) has_typographic_minus: bool,
    pub(super) has_brackets: bool,
    pub(super) has_trailing_minus: bool,
    pub(super) units: BTreeSet<String>,
    pub(super) with_unit: u64,
    /// The values that start with a zero or a plus that means something.
    pub(super) codes: Examples,
    /// The values such as `2310009E13`, whose exponent is not written as a program writes one.
    pub(super) lettered: Examples,
    pub(super) with_plus: u64,
    pub(super) versions: Versions,
    /// The values that could be IPv4 addresses.
    pub(super) addresses: u64,
}

impl Tally {
    pub(super) fn add(&mut self, value: &str, number: &Number, digits: &Digits) {
        self.count += 1;
        self.add_size(digits, number.exponent);
        self.separators.extend(digits.separator);
        for affix in number.affixes {
            self.separators.extend(affix.chars().filter(|c| SPACES.contains(c)));
        }
        match number.sign {
            Sign::Usual => {}
            Sign::Plus => self.with_plus += 1,
            Sign::Typographic => self.has_typographic_minus = true,
            Sign::Brackets => self.has_brackets = true,
            Sign::Trailing => self.has_trailing_minus = true,
        }
        if !number.unit.is_empty() {
            self.with_unit += 1;
            self.add_unit(number.unit);
        }

        let has_leading_zero = digits.whole.len() > 1 && digits.whole.starts_with('0');
        let is_phone = number.sign == Sign::Plus
            && !number.mantissa.contains(['.', ','])
            && digits.whole_digits().count() >= PHONE_DIGITS;
        if has_leading_zero || is_phone {
            self.codes.add(value);
        }
        let is_bare_mantissa = digits.whole.len() > 1 && digits.fraction.is_empty();
        if number.exponent.is_some() && is_bare_mantissa && !value.contains(['+', '-']) {
            self.lettered.add(value);
        }
        self.versions.add(value, digits);
        if digits.separator == Some('.') && value.parse::<std::net::Ipv4Addr>().is_ok() {
            self.addresses += 1;
        }
    }

    fn add_size(&mut self, digits: &Digits, exponent: Option<i16>) {
        let shift = i32::from(exponent.unwrap_or(0));
        let mut whole = 0_u64;
        let mut whole_digits = 0;
        for digit in digits.whole_digits() {
            whole = whole.saturating_mul(10).saturating_add(u64::from(digit - b'0'));
            whole_digits += i32::from(whole > 0);
        }
        self.widen_range((whole, whole));
        self.whole_digits = self.whole_digits.max(whole_digits + shift);
        self.scale = self.scale.max(digits.fraction.len() as i32 - shift);
        self.has_exponent |= exponent.is_some();
        let may_overflow = whole_digits as usize + digits.fraction.len() > DOUBLE_DIGITS || shift.abs() > 200;
        if may_overflow && !self.overflows_double {
            self.overflows_double = !survives_double(digits, shift);
        }
    }

    fn widen_range(&mut self, (least, greatest): (u64, u64)) {
        let (low, high) = self.range.unwrap_or((least, greatest));
        self.range = Some((low.min(least), high.max(greatest)));
    }

    fn add_unit(&mut self, unit: &str) {
        if !self.units.contains(unit) {
            self.units.insert(unit.to_owned());
            if self.units.len() > MAX_UNITS {
                self.units.pop_last();
            }
        }
    }

    pub(super) fn merge(&mut self, other: &Tally) {
        self.count += other.count;
        self.whole_digits = self.whole_digits.max(other.whole_digits);
        self.scale = self.scale.max(other.scale);
        if let Some(range) = other.range {
            self.widen_range(range);
        }
        self.has_exponent |= other.has_exponent;
        self.overflows_double |= other.overflows_double;
        self.separators.extend(&other.separators);
        self.has_typographic_minus |= other.has_typographic_minus;
        self.has_brackets |= other.has_brackets;
        self.has_trailing_minus |= other.has_trailing_minus;
        for unit in &other.units {
            self.add_unit(unit);
        }
        self.with_unit += other.with_unit;
        self.codes.merge(&other.codes);
        self.lettered.merge(&other.lettered);
        self.with_plus += other.with_plus;
        self.versions.merge(&other.versions);
        self.addresses += other.addresses;
    }

    /// Whether all whole parts lie from `least` to `greatest`.
    pub(super) fn is_within(&self, least: u64, greatest: u64) -> bool {
        !self.has_exponent && self.range.is_some_and(|(low, high)| least <= low && high <= greatest)
    }
}

/// Whether the nearest DOUBLE gives the same significant digits back.
fn survives_double(digits: &Digits, shift: i32) -> bool {
    let all: String = digits.all_digits().map(char::from).collect();
    let significant = all.trim_matches('0');
    if significant.is_empty() {
        return true;
    }
    let Ok(double) = format!("{all}e{}", shift - digits.fraction.len() as i32).parse::<f64>() else { return false };
    let printed = format!("{double:.*e}", significant.len() - 1).replace('.', "");
    printed.split('e').next() == Some(significant)
}

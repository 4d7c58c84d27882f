//! Tells versions such as `3.9` and `3.10` from decimals.

use super::scan::Digits;

/// What a column shows of versions with two parts. Each mask has a bit for each major version.
#[derive(Default)]
pub(super) struct Versions {
    /// The major versions that occur with `.1` or `.9`.
    first_or_ninth: u128,
    /// The major versions that occur with `.10`.
    tenth: u128,
    /// Whether some value, such as `3.05`, is no version.
    has_decimal: bool,
}

impl Versions {
    pub(super) fn add(&mut self, value: &str, digits: &Digits) {
        match digits.fraction.as_bytes() {
            [b'1' | b'9'] => self.first_or_ninth |= major_bit(value),
            [b'1', b'0'] => self.tenth |= major_bit(value),
            [b'0', _] | [_, _, _, ..] => self.has_decimal = true,
            _ => {}
        }
    }

    pub(super) fn merge(&mut self, other: &Versions) {
        self.first_or_ninth |= other.first_or_ninth;
        self.tenth |= other.tenth;
        self.has_decimal |= other.has_decimal;
    }

    /// Whether `.10` stands beside `.1` or `.9`. Decimals mostly all keep their last zeros, or all drop them.
    pub(super) fn are_likely(&self) -> bool {
        !self.has_decimal && self.first_or_ninth & self.tenth != 0
    }
}

/// The bit for the number before the point, or zero if that is no small, plain number.
fn major_bit(value: &str) -> u128 {
    let Some((major, _)) = value.split_once('.') else { return 0 };
    let Ok(major) = major.parse() else { return 0 };
    1_u128.checked_shl(major).unwrap_or(0)
}

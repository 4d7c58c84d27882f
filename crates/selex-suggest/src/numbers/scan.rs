//! Takes one number apart, as people write it: `($1,234.50)`, `1 234,5 €`, `12%`, `1.5E+03`.

/// The blanks that may stand between thousands, or beside a sign or a unit.
pub(super) const SPACES: [char; 4] = [' ', '\u{A0}', '\u{2009}', '\u{202F}'];
pub(super) const TYPOGRAPHIC_MINUS: char = '\u{2212}';
const MAX_BYTES: usize = 100;
const MAX_UNIT_BYTES: usize = 6;

const CURRENCIES: [&str; 40] = [
    "$", "€", "£", "¥", "￥", "₹", "₩", "₽", "₺", "₪", "₫", "₴", "₦", "₱", "฿", "R$", "US$", "A$", "C$", "kr", "zł",
    "Kč", "USD", "EUR", "GBP", "JPY", "CHF", "CAD", "AUD", "NZD", "CNY", "INR", "BRL", "MXN", "SEK", "NOK", "DKK",
    "PLN", "CZK", "ZAR",
];

pub(super) fn is_currency(unit: &str) -> bool {
    CURRENCIES.contains(&unit)
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sign {
    /// None, or the `-` that a cast reads.
    Usual,
    Plus,
    Typographic,
    Brackets,
    Trailing,
}

/// The parts of a number that do not depend on which mark is the decimal one.
pub(super) struct Number<'a> {
    pub(super) sign: Sign,
    /// A currency, `%`, a word such as `kg`, or nothing.
    pub(super) unit: &'a str,
    /// All that stands before and after the digits.
    pub(super) affixes: [&'a str; 2],
    /// The digits, with the marks between them.
    pub(super) mantissa: &'a str,
    pub(super) exponent: Option<i16>,
}

/// A mantissa, read with one decimal mark.
pub(super) struct Digits<'a> {
    /// What precedes the decimal mark, with any separators.
    pub(super) whole: &'a str,
    pub(super) fraction: &'a str,
    /// What stands between thousands.
    pub(super) separator: Option<char>,
}

impl<'a> Number<'a> {
    pub(super) fn scan(value: &'a str) -> Option<Number<'a>> {
        if value.len() > MAX_BYTES {
            return None;
        }
        let mut start = value.bytes().position(|byte| byte.is_ascii_digit())?;
        let end = value.bytes().rposition(|byte| byte.is_ascii_digit())? + 1;
        // The mark of `.5` is part of the number, but that of `kr.5` is not.
        if value[..start].strip_suffix(['.', ',']).is_some_and(|before| !before.ends_with(char::is_alphabetic)) {
            start -= 1;
        }
        let prefix = &value[..start];
        let suffix = &value[end..];
        let (mantissa, exponent) = match value[start..end].split_once(['e', 'E']) {
            Some((mantissa, exponent)) => (mantissa, Some(exponent.parse().ok()?)),
            None => (&value[start..end], None),
        };
        let unit = unit(prefix, suffix)?;
        Some(Number { sign: sign(prefix, suffix)?, unit, affixes: [prefix, suffix], mantissa, exponent })
    }

    /// The digits, if the mantissa is well formed with `mark` as its decimal mark.
    pub(super) fn digits(&self, mark: char) -> Option<Digits<'a>> {
        let (whole, fraction) = self.mantissa.split_once(mark).unwrap_or((self.mantissa, ""));
        if !are_digits(fraction) {
            return None;
        }
        let separator = whole.chars().find(|c| !c.is_ascii_digit());
        if separator.is_some_and(|separator| self.exponent.is_some() || !is_grouped(whole, separator)) {
            return None;
        }
        Some(Digits { whole, fraction, separator })
    }
}

impl Digits<'_> {
    /// The digits before the decimal mark.
    pub(super) fn whole_digits(&self) -> impl DoubleEndedIterator<Item = u8> + Clone {
        self.whole.bytes().filter(u8::is_ascii_digit)
    }

    pub(super) fn all_digits(&self) -> impl DoubleEndedIterator<Item = u8> + Clone {
        self.whole_digits().chain(self.fraction.bytes())
    }
}

fn are_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether `whole` is in groups of thousands, or in India's groups: `12,34,567`.
fn is_grouped(whole: &str, separator: char) -> bool {
    if !matches!(separator, ',' | '.' | '\'' | '\u{2019}') && !SPACES.contains(&separator) {
        return false;
    }
    let mut groups = whole.split(separator);
    let (Some(first), Some(last)) = (groups.next(), groups.next_back()) else { return false };
    let has_groups_of = |size: usize| {
        (1..=size).contains(&first.len()) && groups.clone().all(|group| group.len() == size && are_digits(group))
    };
    !first.starts_with('0')
        && last.len() == 3
        && are_digits(last)
        && (has_groups_of(3) || (separator == ',' && has_groups_of(2)))
}

fn is_sign(character: char) -> bool {
    matches!(character, '+' | '-' | TYPOGRAPHIC_MINUS | '(' | ')')
}

fn sign(prefix: &str, suffix: &str) -> Option<Sign> {
    let mut before = prefix.chars().filter(|&c| is_sign(c));
    let mut after = suffix.chars().filter(|&c| is_sign(c));
    let sign = match (before.next(), after.next()) {
        (None | Some('-'), None) => Sign::Usual,
        (Some('+'), None) => Sign::Plus,
        (Some(TYPOGRAPHIC_MINUS), None) => Sign::Typographic,
        (Some('('), Some(')')) => Sign::Brackets,
        (None, Some('-')) => Sign::Trailing,
        _ => return None,
    };
    before.chain(after).next().is_none().then_some(sign)
}

fn unit<'a>(prefix: &'a str, suffix: &'a str) -> Option<&'a str> {
    let bare = |affix: &'a str| affix.trim_matches(|c| is_sign(c) || SPACES.contains(&c));
    // A word must stand apart, because `12A` and `3rd` are no measures.
    let is_measure = |unit: &str| {
        suffix.starts_with(SPACES)
            && unit.len() <= MAX_UNIT_BYTES
            && unit.chars().all(|c| c.is_alphabetic() || c == '°')
    };
    match (bare(prefix), bare(suffix)) {
        ("", "") => Some(""),
        (unit, "") if is_currency(unit) => Some(unit),
        ("", unit) if unit == "%" || is_currency(unit) || is_measure(unit) => Some(unit),
        _ => None,
    }
}

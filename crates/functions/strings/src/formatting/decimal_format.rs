//! Java's `DecimalFormat` patterns, such as `#,##0.00`, in the US locale.

use std::cmp::Ordering;

use nom::Parser;
use nom::bytes::complete::{take_while, take_while1};
use nom::character::complete::char;
use nom::combinator::opt;
use nom::sequence::preceded;

use super::digits::Digits;

/// Java shows no more fraction digits than this of a double or an integer.
const MAX_DOUBLE_FRACTION: i32 = 340;

/// A number of any of Spark's numeric types.
#[derive(Clone, Copy)]
pub(crate) enum Number {
    Integer(i64),
    Decimal { unscaled: i128, scale: u8 },
    Double(f64),
}

#[derive(Clone, Default)]
pub(crate) struct DecimalFormat {
    positive: Affixes,
    negative: Affixes,
    /// The power of ten by which `%` or `‰` scales the number.
    shift: i32,
    min_integer: i32,
    max_integer: i32,
    min_fraction: i32,
    max_fraction: i32,
    group: i32,
    always_point: bool,
    exponent_digits: Option<usize>,
}

#[derive(Clone, Default, PartialEq)]
struct Affixes {
    prefix: String,
    suffix: String,
}

impl DecimalFormat {
    /// Groups of three, and exactly `places` digits after the point.
    pub(crate) fn with_places(places: i32) -> Self {
        let negative = Affixes { prefix: "-".into(), suffix: String::new() };
        Self { negative, min_integer: 1, min_fraction: places, max_fraction: places, group: 3, ..Self::default() }
    }

    /// The error says what is wrong with the pattern.
    pub(crate) fn parse(pattern: &str) -> Result<Self, &'static str> {
        if pattern.is_empty() {
            return Ok(Self::with_places(0));
        }
        let mut format = Self::default();
        let mut rest = pattern;
        format.positive.prefix = affix(&mut rest, &mut format.shift)?;
        if rest.starts_with(';') {
            return Err("it has no digits before its `;`");
        }
        format.read_number(&mut rest)?;
        format.positive.suffix = affix(&mut rest, &mut format.shift)?;
        format.negative = format.positive.clone();
        if let Some(negative) = rest.strip_prefix(';').filter(|negative| !negative.is_empty()) {
            rest = negative;
            format.negative.prefix = affix(&mut rest, &mut 0)?;
            rest = rest.trim_start_matches(['#', '0', ',', '.', 'E']);
            format.negative.suffix = affix(&mut rest, &mut 0)?;
        }
        if !matches!(rest, "" | ";") {
            return Err("its digits are not all together; put other text in single quotes");
        }
        if format.negative == format.positive {
            format.negative.prefix.insert(0, '-');
        }
        Ok(format)
    }

    fn read_number(&mut self, rest: &mut &str) -> Result<(), &'static str> {
        let integer = take_while::<_, &str, ()>(|c| "#0,".contains(c));
        let fraction = opt(preceded(char('.'), take_while(|c| "#0".contains(c))));
        let exponent = opt(preceded(char('E'), take_while1(|c| c == '0')));
        let Ok((after, (integer, fraction, exponent))) = (integer, fraction, exponent).parse(rest) else {
            return Err("it has no digits");
        };
        *rest = after;
        let places = integer.replace(',', "") + fraction.unwrap_or("");
        let zeros = |text: &str| text.matches('0').count() as i32;
        let is_fraction_ordered = fraction.is_none_or(|fraction| !fraction.contains("#0"));
        let is_ordered = !places.trim_matches('#').contains('#') && (zeros(integer) == 0 || integer.ends_with('0'));
        if !is_ordered || !is_fraction_ordered || integer.ends_with(',') || exponent.is_some() && places.is_empty() {
            return Err("a `#` may not be nearer to the point than a `0`, and a `,` must be followed by digits");
        }
        self.max_fraction = fraction.map_or(0, |fraction| fraction.len() as i32);
        self.max_integer = places.len() as i32 - self.max_fraction;
        (self.min_integer, self.min_fraction) = (zeros(integer), zeros(fraction.unwrap_or("")));
        if fraction.is_some() && zeros(&places) == 0 {
            // With no `0` at all, the place nearest to the point counts as one.
            if self.max_integer > 0 {
                self.min_integer = 1;
            } else {
                self.min_fraction = self.max_fraction.min(1);
            }
        }
        self.group = integer.rsplit_once(',').map_or(0, |(_, last)| last.len() as i32);
        self.always_point = fraction.is_some() && (self.max_integer == 0 || self.max_fraction == 0);
        self.exponent_digits = exponent.map(str::len);
        Ok(())
    }

    pub(crate) fn write(&self, number: Number, out: &mut Vec<u8>) {
        let (digits, double) = match number {
            Number::Integer(value) => (Some(Digits::of_decimal(value.into(), -self.shift)), None),
            Number::Decimal { unscaled, scale } => {
                (Some(Digits::of_decimal(unscaled, i32::from(scale) - self.shift)), None)
            }
            Number::Double(value) if value.is_nan() => return out.extend(b"NaN"),
            Number::Double(value) => {
                let value = value * 10f64.powi(self.shift);
                (value.is_finite().then(|| double_digits(value)), Some(value))
            }
        };
        let is_negative = digits.map_or(double < Some(0.0), |digits| digits.negative);
        let affixes = if is_negative { &self.negative } else { &self.positive };
        let side = |digits: &Digits| double.map_or(Ordering::Equal, |value| side_of_tie(value.abs(), digits));
        let limit = if matches!(number, Number::Decimal { .. }) { i32::MAX / 2 } else { MAX_DOUBLE_FRACTION };
        out.extend(affixes.prefix.as_bytes());
        match (digits, self.exponent_digits) {
            (None, _) => out.extend("∞".as_bytes()),
            (Some(mut digits), None) => {
                let keep = digits.point + self.max_fraction.min(limit);
                // Java takes a lone five below 0.001 for less than half.
                digits.round(keep, |digits| match double {
                    Some(_) if keep == 0 && digits.point < -2 => Ordering::Less,
                    _ => side(digits),
                });
                self.write_plain(&digits, self.min_fraction.min(limit), out);
            }
            (Some(mut digits), Some(exponent_digits)) => {
                digits.round(self.max_integer + self.max_fraction, side);
                self.write_scientific(&digits, exponent_digits, out);
            }
        }
        out.extend(affixes.suffix.as_bytes());
    }

    fn write_plain(&self, digits: &Digits, min_fraction: i32, out: &mut Vec<u8>) {
        let fraction = min_fraction.max(digits.len() - digits.point);
        let integer = self.min_integer.max(digits.point).max(i32::from(fraction == 0));
        digits.write_integer(integer, self.group, out);
        if fraction > 0 || self.always_point {
            out.push(b'.');
        }
        digits.write(digits.point..digits.point + fraction, out);
    }

    fn write_scientific(&self, digits: &Digits, exponent_digits: usize, out: &mut Vec<u8>) {
        // With more integer places than `0`s, the exponent is a multiple of their number.
        let is_engineering = self.max_integer > 1 && self.max_integer > self.min_integer;
        let (exponent, integer) = match (digits.is_zero(), is_engineering) {
            (true, true) => (0, 1),
            (true, false) => (0, self.min_integer),
            (false, true) => {
                let exponent = (digits.point - 1).div_euclid(self.max_integer) * self.max_integer;
                (exponent, digits.point - exponent)
            }
            (false, false) => (digits.point - self.min_integer, self.min_integer),
        };
        let total = digits.len().max(self.min_integer + self.min_fraction).max(integer);
        digits.write(0..integer, out);
        if total > integer || self.always_point {
            out.push(b'.');
        }
        digits.write(integer..total, out);
        out.extend(if exponent < 0 { "E-" } else { "E" }.as_bytes());
        let exponent = Digits::of_decimal(exponent.into(), 0);
        exponent.write_integer(exponent.point.max(exponent_digits as i32), 0, out);
    }
}

/// Reads the text before or after the digits.
fn affix(rest: &mut &str, shift: &mut i32) -> Result<String, &'static str> {
    let (mut text, mut is_quoted) = (String::new(), false);
    while let Some(next) = rest.chars().next().filter(|&next| is_quoted || !"#0,.;".contains(next)) {
        let is_doubled = rest[next.len_utf8()..].starts_with(next) && (next == '\'' || next == '¤' && !is_quoted);
        *rest = &rest[next.len_utf8() * (1 + usize::from(is_doubled))..];
        match next {
            '\'' if !is_doubled => is_quoted = !is_quoted,
            '¤' if !is_quoted => text.push_str(if is_doubled { "USD" } else { "$" }),
            '%' | '‰' if !is_quoted && *shift != 0 => return Err("it has more than one percent or per-mille sign"),
            '%' | '‰' if !is_quoted => {
                *shift = if next == '%' { 2 } else { 3 };
                text.push(next);
            }
            _ => text.push(next),
        }
    }
    if is_quoted { Err("a quote is not closed") } else { Ok(text) }
}

/// Java gives a whole double below 2^63 all the digits that its spacing makes significant, and not the shortest.
fn double_digits(value: f64) -> Digits {
    let magnitude = value.abs();
    if !(2f64.powi(53)..2f64.powi(63)).contains(&magnitude) {
        return Digits::of_double(value);
    }
    let insignificant = (1u64 << (magnitude as u64).ilog2().saturating_sub(54)).ilog10();
    let mut digits = Digits::of_decimal(value as i128, 0);
    digits.round_half_up(digits.point - insignificant as i32);
    digits
}

/// Where a double's exact value lies from its shortest digits, which end in a five.
#[cold]
fn side_of_tie(value: f64, digits: &Digits) -> Ordering {
    let exact = format!("{value:.60e}");
    let exact = exact.bytes().take_while(|&byte| byte != b'e').filter(u8::is_ascii_digit);
    exact.cmp((0..61).map(|index| digits.digit(index)))
}

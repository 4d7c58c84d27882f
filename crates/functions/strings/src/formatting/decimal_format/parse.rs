//! Reads a pattern, `prefix number suffix [; prefix number suffix]`. The second half gives the affixes of negative
//! numbers, and its digits are ignored.

use nom::Parser;
use nom::bytes::complete::{take_while, take_while1};
use nom::character::complete::char;
use nom::combinator::opt;
use nom::sequence::preceded;

use super::DecimalFormat;

impl DecimalFormat {
    /// The error says what is wrong with the pattern.
    pub(crate) fn parse(pattern: &str) -> Result<Self, &'static str> {
        if pattern.is_empty() {
            return Ok(Self::with_places(0));
        }
        let mut format = Self::default();
        let mut rest = pattern;
        format.positive.prefix = read_affix(&mut rest, &mut format.shift)?;
        if rest.starts_with(';') {
            return Err("it has no digits before its `;`");
        }
        format.read_number(&mut rest)?;
        format.positive.suffix = read_affix(&mut rest, &mut format.shift)?;
        format.negative = format.positive.clone();
        if let Some(negative) = rest.strip_prefix(';').filter(|negative| !negative.is_empty()) {
            // A percent sign in the negative half does not scale the number.
            rest = negative;
            format.negative.prefix = read_affix(&mut rest, &mut 0)?;
            rest = rest.trim_start_matches(['#', '0', ',', '.', 'E']);
            format.negative.suffix = read_affix(&mut rest, &mut 0)?;
        }
        if !matches!(rest, "" | ";") {
            return Err("its digits are not all together; put other text in single quotes");
        }
        if format.negative == format.positive {
            format.negative.prefix.insert(0, '-');
        }
        Ok(format)
    }

    /// Reads `integer [. fraction] [E zeros]`, where a `0` is a digit that is always shown and a `#` one that may be.
    fn read_number(&mut self, rest: &mut &str) -> Result<(), &'static str> {
        let integer = take_while::<_, &str, ()>(|c| "#0,".contains(c));
        let fraction = opt(preceded(char('.'), take_while(|c| "#0".contains(c))));
        let exponent = opt(preceded(char('E'), take_while1(|c| c == '0')));
        let Ok((after, (integer, fraction, exponent))) = (integer, fraction, exponent).parse(rest) else {
            return Err("it has no digits");
        };
        *rest = after;
        let has_point = fraction.is_some();
        let fraction = fraction.unwrap_or("");
        let places = integer.replace(',', "") + fraction;
        let zeros_are_together = !places.trim_matches('#').contains('#');
        let zeros_touch_point = (!integer.contains('0') || integer.ends_with('0')) && !fraction.contains("#0");
        if !zeros_are_together
            || !zeros_touch_point
            || integer.ends_with(',')
            || exponent.is_some() && places.is_empty()
        {
            return Err("a `#` may not be nearer to the point than a `0`, and a `,` must be followed by digits");
        }
        self.max_fraction = fraction.len() as i32;
        self.max_integer = places.len() as i32 - self.max_fraction;
        self.min_fraction = fraction.matches('0').count() as i32;
        self.min_integer = integer.matches('0').count() as i32;
        if has_point && !places.contains('0') {
            // With no `0` at all, the place nearest to the point counts as one.
            if self.max_integer > 0 {
                self.min_integer = 1;
            } else {
                self.min_fraction = self.max_fraction.min(1);
            }
        }
        self.group_size = integer.rsplit_once(',').map_or(0, |(_, last)| last.len() as i32);
        self.always_has_point = has_point && (self.max_integer == 0 || self.max_fraction == 0);
        self.exponent_digits = exponent.map(str::len);
        Ok(())
    }
}

/// Reads the text before or after the digits. A percent or per-mille sign in it sets `shift`.
fn read_affix(rest: &mut &str, shift: &mut i32) -> Result<String, &'static str> {
    let mut text = String::new();
    let mut is_quoted = false;
    while let Some(next) = rest.chars().next() {
        if !is_quoted && "#0,.;".contains(next) {
            break;
        }
        *rest = &rest[next.len_utf8()..];
        let is_doubled = rest.starts_with(next) && (next == '\'' || next == '¤' && !is_quoted);
        if is_doubled {
            *rest = &rest[next.len_utf8()..];
        }
        match next {
            '\'' if !is_doubled => is_quoted = !is_quoted,
            _ if is_quoted => text.push(next),
            '¤' => text.push_str(if is_doubled { "USD" } else { "$" }),
            '%' | '‰' if *shift != 0 => return Err("it has more than one percent or per-mille sign"),
            '%' | '‰' => {
                *shift = if next == '%' { 2 } else { 3 };
                text.push(next);
            }
            _ => text.push(next),
        }
    }
    if is_quoted { Err("a quote is not closed") } else { Ok(text) }
}

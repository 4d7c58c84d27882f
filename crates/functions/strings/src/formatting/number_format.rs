//! The formats of `to_number` and `to_char`, such as `$99,999.00S`.
//!
//! A `9` is a digit that may be missing, and a `0` one that must be there. `S`, `MI` and `PR` are three ways to show
//! the sign. A format is parsed once, and then reads or writes any number of values.

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_while};
use nom::character::complete::{char, one_of};
use nom::combinator::{opt, value};
use nom::sequence::preceded;
use selex_types::condition::{Condition, INVALID_FORMAT};

use super::digits::Digits;
use crate::unicode::digit_value;

/// `[sign] [$] [integer groups] [. fraction] [sign | PR]`
pub(crate) struct NumberFormat {
    leading: Option<Sign>,
    dollar: bool,
    groups: Vec<Group>,
    /// The number of places after the point, if there is a point.
    fraction: Option<usize>,
    trailing: Option<Sign>,
}

#[derive(Clone, Copy, PartialEq)]
enum Sign {
    /// `S`
    PlusOrMinus,
    /// `MI`
    Minus,
    /// `PR`
    Brackets,
}

/// The places between two thousands separators. Those of a group that starts with `0` must all be filled.
#[derive(Clone, Copy)]
struct Group {
    places: usize,
    is_padded: bool,
}

/// The subclass of `INVALID_FORMAT`, and what is wrong.
pub(crate) type FormatError = (Condition, &'static str);

impl NumberFormat {
    pub(crate) fn parse(format: &str) -> Result<Self, FormatError> {
        let format = format.to_ascii_uppercase().replace('G', ",").replace('D', ".");
        check(&format)?;
        let sign = || alt((value(Sign::PlusOrMinus, char::<_, ()>('S')), value(Sign::Minus, tag("MI"))));
        let mut grammar = (
            opt(sign()),
            opt(char('$')),
            take_while(|c| "09,".contains(c)),
            opt(preceded(one_of("."), take_while(|c| "09".contains(c)))),
            opt(alt((sign(), value(Sign::Brackets, tag("PR"))))),
        );
        let Ok(("", (leading, dollar, integer, fraction, trailing))) = grammar.parse(format.as_str()) else {
            return Err((INVALID_FORMAT::UNEXPECTED_TOKEN, "it must have the form [MI|S][$][0|9|,][.][0|9][PR|MI|S]"));
        };
        let group = |group: &str| Group { places: group.len(), is_padded: group.starts_with('0') };
        let groups = integer.split_terminator(',').map(group).collect();
        Ok(Self { leading, dollar: dollar.is_some(), groups, fraction: fraction.map(str::len), trailing })
    }

    pub(crate) fn precision(&self) -> usize {
        self.groups.iter().map(|group| group.places).sum::<usize>() + self.scale()
    }

    pub(crate) fn scale(&self) -> usize {
        self.fraction.unwrap_or(0)
    }

    /// The unscaled value of a text in this format. It may have more digits than the precision.
    pub(crate) fn read(&self, mut text: &str) -> Option<i128> {
        let is_bracketed = self.trailing == Some(Sign::Brackets) && eat(&mut text, '<');
        let mut is_negative = read_sign(self.leading, &mut text);
        if self.dollar && !eat(&mut text, '$') {
            return None;
        }
        let mut number = DigitReader::default();
        if !self.groups.is_empty() {
            number.read(&mut text, &self.groups)?;
        }
        let has_point = self.fraction.is_some() && eat(&mut text, '.');
        let integer_digits = number.digits;
        if self.scale() > 0 {
            number.read(&mut text, &[Group { places: self.scale(), is_padded: false }])?;
        }
        is_negative ^= read_sign(self.trailing, &mut text) ^ is_bracketed;
        if is_bracketed && !eat(&mut text, '>') || !text.is_empty() || number.digits == 0 {
            return None;
        }
        let missing = self.scale() - if has_point { number.digits - integer_digits } else { 0 };
        let unscaled = number.value.saturating_mul(10i128.pow(missing as u32));
        Some(if is_negative { -unscaled } else { unscaled })
    }

    /// Writes a decimal, or `#` in each place if it has more digits than the format.
    pub(crate) fn write(&self, unscaled: i128, scale: i32, out: &mut Vec<u8>) {
        let digits = Digits::of_decimal(unscaled, scale);
        let integer_places = (self.precision() - self.scale()) as i32;
        let fits = digits.point.max(0) <= integer_places && digits.len() - digits.point <= self.scale() as i32;
        let mut line = Line { start: out.len(), out };
        if self.trailing == Some(Sign::Brackets) && digits.negative {
            line.out.push(b'<');
        }
        line.sign(self.leading, digits.negative);
        if self.dollar {
            line.out.push(b'$');
        }
        let mut places_left = integer_places;
        for (index, group) in self.groups.iter().enumerate() {
            if index > 0 {
                line.separator();
            }
            for _ in 0..group.places {
                if !fits {
                    line.out.push(b'#');
                } else if group.is_padded || places_left <= digits.point {
                    line.out.push(digits.digit(digits.point - places_left));
                } else {
                    line.pad();
                }
                places_left -= 1;
            }
        }
        if let Some(places) = self.fraction {
            // A number below one has a zero before its point, if there is a place for it.
            if let Some(last @ b' ') = line.text().last_mut() {
                *last = b'0';
            }
            line.out.push(if places == 0 { b' ' } else { b'.' });
            for place in 0..places as i32 {
                line.out.push(if fits { digits.digit(digits.point + place) } else { b'#' });
            }
        }
        line.sign(self.trailing, digits.negative);
    }
}

/// The mistakes that have a name of their own, in the order in which Spark looks for them.
fn check(format: &str) -> Result<(), FormatError> {
    let is_place = |c| "09,".contains(c);
    let (integer, fraction) = format.split_once('.').unwrap_or((format, ""));
    let before_dollar = format.split_once('$').map_or("", |(before, _)| before);
    let has_loose_comma = |run: &str| run.starts_with(',') || run.ends_with(',') || run.contains(",,");
    let is_repeated = |token: &&str| format.matches(token).count() > 1;
    Err(if format.is_empty() {
        (INVALID_FORMAT::EMPTY, "it is empty")
    } else if !format.contains(is_place) {
        (INVALID_FORMAT::WRONG_NUM_DIGIT, "it needs at least one `0` or `9`")
    } else if before_dollar.contains(is_place) {
        (INVALID_FORMAT::CUR_MUST_BEFORE_DIGIT, "the `$` must come before the digits")
    } else if before_dollar.contains('.') {
        (INVALID_FORMAT::CUR_MUST_BEFORE_DEC, "the `$` must come before the decimal point")
    } else if integer.split(|c| !is_place(c)).any(has_loose_comma) {
        (INVALID_FORMAT::CONT_THOUSANDS_SEPS, "each thousands separator needs digits on both sides")
    } else if fraction.contains(',') {
        (INVALID_FORMAT::THOUSANDS_SEPS_MUST_BEFORE_DEC, "thousands separators must come before the decimal point")
    } else if [".", "S", "MI", "$", "PR"].iter().any(is_repeated) {
        (INVALID_FORMAT::WRONG_NUM_TOKEN, "a point, sign or `$` may appear only once")
    } else {
        return Ok(());
    })
}

/// The digits that have been read so far, as one integer.
#[derive(Default)]
struct DigitReader {
    value: i128,
    digits: usize,
}

impl DigitReader {
    /// Reads digits, commas and blanks, whose groups must fit the last ones of `groups`.
    fn read(&mut self, text: &mut &str, groups: &[Group]) -> Option<()> {
        let is_part = |c: char| c == ',' || digit_value(c).is_some() || c.is_whitespace() && c != '\u{A0}';
        let (run, rest) = text.split_at(text.find(|c| !is_part(c)).unwrap_or(text.len()));
        *text = rest;
        let mut sizes = run.rsplit(',').map(|group| group.chars().filter_map(digit_value).count());
        let fits = groups.iter().rev().all(|group| {
            let size = sizes.next().unwrap_or(0);
            size == group.places || size < group.places && !group.is_padded
        });
        if !fits || sizes.next().is_some() {
            return None;
        }
        for digit in run.chars().filter_map(digit_value) {
            self.value = self.value * 10 + i128::from(digit);
            self.digits += 1;
        }
        Some(())
    }
}

/// Consumes the sign, if the format has one here, and tells whether it is a minus.
fn read_sign(sign: Option<Sign>, text: &mut &str) -> bool {
    match sign {
        Some(Sign::PlusOrMinus) => !eat(text, '+') && eat(text, '-'),
        Some(Sign::Minus) => eat(text, '-'),
        _ => false,
    }
}

fn eat(text: &mut &str, wanted: char) -> bool {
    let Some(rest) = text.strip_prefix(wanted) else { return false };
    *text = rest;
    true
}

/// One formatted number at the end of a buffer. Signs stay next to the digits, and padding goes outside them.
struct Line<'a> {
    out: &'a mut Vec<u8>,
    start: usize,
}

impl Line<'_> {
    fn text(&mut self) -> &mut [u8] {
        &mut self.out[self.start..]
    }

    /// A comma, if there is a digit before it.
    fn separator(&mut self) {
        if self.text().last().is_some_and(u8::is_ascii_digit) {
            self.out.push(b',');
        } else {
            self.pad();
        }
    }

    fn pad(&mut self) {
        self.insert_before(b"+-<", b' ');
    }

    fn sign(&mut self, sign: Option<Sign>, is_negative: bool) {
        match sign {
            None => {}
            Some(Sign::PlusOrMinus | Sign::Minus) if is_negative => self.insert_before(b" ", b'-'),
            Some(Sign::Brackets) if is_negative => self.insert_before(b" ", b'>'),
            Some(Sign::PlusOrMinus) => self.insert_before(b" ", b'+'),
            Some(Sign::Minus) => self.out.push(b' '),
            Some(Sign::Brackets) => self.out.extend(b"  "),
        }
    }

    /// Puts `byte` before the run of `skipped` bytes that ends the line.
    fn insert_before(&mut self, skipped: &[u8], byte: u8) {
        let run = self.text().iter().rev().take_while(|last| skipped.contains(last)).count();
        self.out.insert(self.out.len() - run, byte);
    }
}

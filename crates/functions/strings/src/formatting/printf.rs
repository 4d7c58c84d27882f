//! Java's `Formatter` language, as in `%-8s %,.2f`, in the US locale.

use std::io::Write;

use nom::Parser;
use nom::bytes::complete::take_while;
use nom::character::complete::{anychar, char, u32 as number};
use nom::combinator::opt;
use nom::sequence::{preceded, terminated};
use selex_text::number::{write_double, write_float, write_integer};

use super::digits::Digits;
use crate::chars;
use crate::text::check_size;

/// The widest field, and the most digits, that a format may ask for.
const MAX_WIDTH: u32 = 1 << 20;

/// A value as Java's formatter sees it.
#[derive(Clone, Copy)]
pub(crate) enum Argument<'a> {
    Null,
    Boolean(bool),
    Integer {
        value: i64,
        bits: u32,
    },
    Float(f32),
    Double(f64),
    /// A value that can only be shown as its text.
    Text(&'a [u8]),
    /// A value that holds a binary, for which Spark shows the address of a Java array.
    Object,
}

#[derive(Clone)]
pub(crate) enum PrintfError {
    Invalid(String),
    Unsupported(String),
    TooLarge,
}

pub(crate) struct Printf {
    /// Each field, after the literal text before it.
    fields: Vec<(String, Field)>,
    tail: String,
}

struct Field {
    /// `None` for `%%` and `%n`.
    argument: Option<usize>,
    flags: Flags,
    width: usize,
    precision: Option<usize>,
    conversion: char,
    is_upper: bool,
}

#[derive(Clone, Copy)]
struct Flags(u8);

impl Flags {
    const ALL: &str = "-#+ 0,(<";

    fn parse(text: &str) -> Option<Flags> {
        let flags = Flags(text.chars().fold(0, |bits, flag| bits | Self::bit(flag)));
        (flags.0.count_ones() as usize == text.len()).then_some(flags)
    }

    #[inline]
    fn has(self, flag: char) -> bool {
        self.0 & Self::bit(flag) != 0
    }

    #[inline]
    fn bit(flag: char) -> u8 {
        Self::ALL.bytes().position(|known| known == flag as u8).map_or(0, |place| 1 << place)
    }
}

impl Printf {
    pub(crate) fn parse(mut format: &str) -> Result<Printf, PrintfError> {
        let mut fields = Vec::new();
        let (mut next, mut previous) = (0, None);
        while let Some((literal, rest)) = format.split_once('%') {
            let index = opt(terminated(number::<_, ()>, char('$')));
            let flags = take_while(|flag| Flags::ALL.contains(flag));
            let mut grammar = (index, flags, opt(number), opt(preceded(char('.'), number)), anychar);
            let Ok((after, (index, flags, width, precision, letter))) = grammar.parse(rest) else {
                return invalid("it ends inside a field; write `%%` for a percent sign");
            };
            let spelling = &rest[..rest.len() - after.len()];
            let conversion = letter.to_ascii_lowercase();
            let flags = check(letter, flags, width, precision)?.filter(|_| index != Some(0));
            let Some(flags) = flags else { return invalid(format!("`%{spelling}` is not a valid field")) };
            let argument = match index {
                _ if matches!(conversion, '%' | 'n') => None,
                _ if flags.has('<') => previous.or(Some(usize::MAX)),
                Some(index) => Some(index as usize - 1),
                None => (Some(next), next += 1).0,
            };
            previous = argument.or(previous);
            let (width, precision) = (width.unwrap_or(0) as usize, precision.map(|precision| precision as usize));
            let field = Field { argument, flags, width, precision, conversion, is_upper: letter != conversion };
            fields.push((literal.to_owned(), field));
            format = after;
        }
        Ok(Printf { fields, tail: format.to_owned() })
    }

    pub(crate) fn write<'a>(
        &self,
        argument: impl Fn(usize) -> Option<Argument<'a>>,
        out: &mut Vec<u8>,
    ) -> Result<(), PrintfError> {
        let start = out.len();
        for (literal, field) in &self.fields {
            check_size(out.len() - start).map_err(|_| PrintfError::TooLarge)?;
            out.extend_from_slice(literal.as_bytes());
            match field.argument.map_or(Some(Argument::Null), &argument) {
                Some(argument) => field.write(argument, out)?,
                None => return invalid("it has more fields than there are arguments"),
            }
        }
        out.extend_from_slice(self.tail.as_bytes());
        Ok(())
    }
}

/// The flags of a field, if its parts go together.
fn check(letter: char, flags: &str, width: Option<u32>, precision: Option<u32>) -> Result<Option<Flags>, PrintfError> {
    let (allowed, takes_precision) = match letter {
        's' | 'S' | 'b' | 'B' => ("-<", true),
        'c' | 'C' => ("-<", false),
        'd' => ("-+ 0,(<", false),
        'o' | 'x' | 'X' => ("-#0<", false),
        'e' | 'E' => ("-#+ 0(<", true),
        'f' => (Flags::ALL, true),
        'g' | 'G' => ("-+ 0,(<", true),
        '%' => ("-", false),
        'n' if width.is_none() => ("", false),
        'h' | 'H' | 'a' | 'A' | 't' | 'T' => return Err(PrintfError::Unsupported(format!("`%{letter}`"))),
        _ => return Ok(None),
    };
    if width.max(precision) > Some(MAX_WIDTH) {
        return invalid(format!("a width or precision is over the limit of {MAX_WIDTH}"));
    }
    let fits = flags.chars().all(|flag| allowed.contains(flag)) && (takes_precision || precision.is_none());
    Ok(Flags::parse(flags).filter(|flags| {
        let conflicts = flags.has('-') && flags.has('0') || flags.has('+') && flags.has(' ');
        fits && !conflicts && (width.is_some() || !flags.has('-') && !flags.has('0'))
    }))
}

impl Field {
    fn write(&self, argument: Argument, out: &mut Vec<u8>) -> Result<(), PrintfError> {
        let start = out.len();
        match (self.conversion, argument) {
            ('%', _) => out.push(b'%'),
            ('n', _) => out.push(b'\n'),
            ('s', Argument::Object) => return Err(PrintfError::Unsupported("`%s` of a binary".into())),
            ('b', Argument::Null) => self.text(Argument::Boolean(false), out),
            ('b', Argument::Boolean(_)) | ('s', _) | (_, Argument::Null) => self.text(argument, out),
            ('b', _) => self.text(Argument::Boolean(true), out),
            ('c', Argument::Integer { value: code @ 0..=0x10FFFF, bits: ..64 }) => {
                chars::push(char::from_u32(code as u32).unwrap_or('?'), out);
            }
            ('d', Argument::Integer { value, .. }) => self.signed(value < 0, true, out, |out| {
                let digits = Digits::of_decimal(value.into(), 0);
                digits.write_integer(digits.point.max(1), self.group(), out);
            }),
            ('o' | 'x', Argument::Integer { value, bits }) => self.radix(value as u64 & u64::MAX >> (64 - bits), out),
            ('e' | 'f' | 'g', Argument::Float(value)) => self.floating(value.into(), out),
            ('e' | 'f' | 'g', Argument::Double(value)) => self.floating(value, out),
            ('e' | 'f' | 'g', _) => return invalid("`%e`, `%f` and `%g` need a FLOAT or a DOUBLE; cast the value"),
            (letter, _) => {
                return invalid(format!("`%{letter}` needs an integer in its range; use `%s` for any value"));
            }
        }
        if self.is_upper && out[start..].is_ascii() {
            out[start..].make_ascii_uppercase();
        } else if self.is_upper {
            let upper = String::from_utf8_lossy(&out[start..]).to_uppercase();
            out.splice(start.., upper.bytes());
        }
        if self.width > 0 {
            // Java counts UTF-16 units.
            let units = out[start..].iter().map(|&byte| usize::from(chars::is_start(byte)) + usize::from(byte >= 0xF0));
            let padding = std::iter::repeat_n(b' ', self.width.saturating_sub(units.sum()));
            let at = if self.flags.has('-') { out.len() } else { start };
            out.splice(at..at, padding);
        }
        Ok(())
    }

    fn text(&self, argument: Argument, out: &mut Vec<u8>) {
        let start = out.len();
        match argument {
            Argument::Null => out.extend(b"null"),
            Argument::Boolean(flag) => selex_text::number::write_boolean(out, flag),
            Argument::Integer { value, .. } => write_integer(out, value),
            Argument::Float(value) => write_float(out, value),
            Argument::Double(value) => write_double(out, value),
            Argument::Text(text) => out.extend(text),
            Argument::Object => {}
        }
        let Some(mut units) = self.precision else { return };
        for at in start..out.len() {
            let width = usize::from(chars::is_start(out[at])) + usize::from(out[at] >= 0xF0);
            if width > units {
                // Half of a UTF-16 pair becomes a question mark.
                out.truncate(at);
                return out.extend(&b"?"[..units]);
            }
            units -= width;
        }
    }

    fn radix(&self, value: u64, out: &mut Vec<u8>) {
        let is_octal = self.conversion == 'o';
        let prefix = if !self.flags.has('#') {
            ""
        } else if is_octal {
            "0"
        } else {
            "0x"
        };
        let width = if self.flags.has('0') { self.width.saturating_sub(prefix.len()) } else { 0 };
        let start = out.len() + prefix.len();
        _ = if is_octal { write!(out, "{prefix}{value:o}") } else { write!(out, "{prefix}{value:x}") };
        out.splice(start..start, std::iter::repeat_n(b'0', width.saturating_sub(out.len() - start)));
    }

    fn floating(&self, value: f64, out: &mut Vec<u8>) {
        if value.is_nan() {
            return out.extend(b"NaN");
        }
        if value.is_infinite() {
            return self.signed(value < 0.0, false, out, |out| out.extend(b"Infinity"));
        }
        let mut digits = Digits::of_double(value);
        let precision = self.precision.unwrap_or(6) as i32;
        let kept = match self.conversion {
            'e' => precision + 1,
            'f' => digits.point + precision,
            _ => precision.max(1),
        };
        digits.round_half_up(kept);
        let exponent = if digits.is_zero() { 0 } else { digits.point - 1 };
        let is_plain = self.conversion == 'f' || self.conversion == 'g' && (-4..kept).contains(&exponent);
        let point = |places: i32| (places > 0 || self.flags.has('#')).then_some(b'.');
        self.signed(digits.negative, true, out, |out| {
            if is_plain {
                let places = if self.conversion == 'f' { precision } else { kept - 1 - exponent };
                digits.write_integer(digits.point.max(1), self.group(), out);
                out.extend(point(places));
                digits.write(digits.point..digits.point + places, out);
            } else {
                out.push(digits.digit(0));
                out.extend(point(kept - 1));
                digits.write(1..kept, out);
                _ = write!(out, "e{exponent:+03}");
            }
        });
    }

    /// Puts a sign, and zeros if they are asked for and the number is finite, around what `magnitude` writes.
    fn signed(&self, is_negative: bool, is_finite: bool, out: &mut Vec<u8>, magnitude: impl FnOnce(&mut Vec<u8>)) {
        let start = out.len();
        let is_bracketed = is_negative && self.flags.has('(');
        out.extend(match is_negative {
            true => Some(if is_bracketed { b'(' } else { b'-' }),
            false => [b'+', b' '].into_iter().find(|&sign| self.flags.has(sign.into())),
        });
        let after_sign = out.len();
        magnitude(out);
        out.extend(is_bracketed.then_some(b')'));
        if is_finite && self.flags.has('0') {
            let zeros = std::iter::repeat_n(b'0', self.width.saturating_sub(out.len() - start));
            out.splice(after_sign..after_sign, zeros);
        }
    }

    fn group(&self) -> i32 {
        if self.flags.has(',') { 3 } else { 0 }
    }
}

fn invalid<T>(why: impl Into<String>) -> Result<T, PrintfError> {
    Err(PrintfError::Invalid(why.into()))
}

//! Integers and booleans from text.

use std::ops::Range;

use super::plain::{Plain, if_valid};

/// A written exponent is capped here, which is out of range for every type and cannot overflow.
pub(super) const HUGE_EXPONENT: i64 = 1 << 40;

/// An optional sign and digits, with blanks around them: the ANSI cast to `BIGINT`. Narrow it with `try_from`.
#[inline]
pub fn parse_integer(text: &[u8]) -> Option<i64> {
    parse_integer_at(text, 0..text.len())
}

/// [`parse_integer`] of `buffer[place]`.
#[inline(always)]
pub fn parse_integer_at(buffer: &[u8], place: Range<usize>) -> Option<i64> {
    if_valid(Plain::read::<false>(buffer, place.clone()).to_integer()).or_else(|| parse_any_integer(&buffer[place]))
}

/// The legacy cast to `BIGINT`, which also takes a fraction and drops it: `1.9` is 1, and a lone `.` is 0.
pub fn parse_integer_truncating(text: &[u8]) -> Option<i64> {
    let (negative, text) = split_sign(trim_all(text));
    let point = text.iter().position(|&byte| byte == b'.').unwrap_or(text.len());
    let well_formed = !text.is_empty() && text.iter().skip(point + 1).all(u8::is_ascii_digit);
    if !well_formed {
        return None;
    }
    signed(negative, &text[..point])
}

/// `t`, `true`, `y`, `yes` or `1`, and their opposites, in any case and with blanks around them.
pub fn parse_boolean(text: &[u8]) -> Option<bool> {
    let text = trim_all(text);
    let among = |words: [&str; 5]| words.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes()));
    if among(["true", "t", "yes", "y", "1"]) {
        Some(true)
    } else if among(["false", "f", "no", "n", "0"]) {
        Some(false)
    } else {
        None
    }
}

/// Drops spaces and ASCII control characters from both ends, as most of Spark's casts do.
pub fn trim_all(text: &[u8]) -> &[u8] {
    const DELETE: u8 = 0x7F;
    trim(text, |byte| byte <= b' ' || byte == DELETE)
}

/// Java's `String.trim`, which keeps DEL.
pub(super) fn trim_java(text: &[u8]) -> &[u8] {
    trim(text, |byte| byte <= b' ')
}

/// Whether the text starts with `-`, and what follows its sign.
pub(super) fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'-' | b'+'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

fn trim(text: &[u8], is_blank: impl Fn(u8) -> bool) -> &[u8] {
    let start = text.iter().position(|&byte| !is_blank(byte)).unwrap_or(text.len());
    let end = text.iter().rposition(|&byte| !is_blank(byte)).map_or(start, |last| last + 1);
    &text[start..end]
}

/// The general parser, which takes blanks, a `+` and any number of digits.
#[inline(never)]
fn parse_any_integer(text: &[u8]) -> Option<i64> {
    let (negative, digits) = split_sign(trim_all(text));
    if digits.is_empty() {
        return None;
    }
    signed(negative, digits)
}

/// The integer with this sign and these digits, if they are digits and it fits.
fn signed(negative: bool, digits: &[u8]) -> Option<i64> {
    let mut magnitude = 0u64;
    for &byte in digits {
        if !byte.is_ascii_digit() {
            return None;
        }
        magnitude = magnitude.checked_mul(10)?.checked_add(u64::from(byte - b'0'))?;
    }
    if negative { 0i64.checked_sub_unsigned(magnitude) } else { magnitude.try_into().ok() }
}

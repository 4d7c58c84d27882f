//! Integers and booleans from text.

use std::ops::Range;

use super::word::{Plain, settled};

/// An optional sign and digits, with blanks around them: the ANSI cast to `BIGINT`. Narrow it with `try_from`.
#[inline]
pub fn parse_integer(text: &[u8]) -> Option<i64> {
    parse_integer_at(text, 0..text.len())
}

/// [`parse_integer`] of `buffer[place]`.
#[inline(always)]
pub fn parse_integer_at(buffer: &[u8], place: Range<usize>) -> Option<i64> {
    settled(Plain::read::<false>(buffer, place.clone()).to_integer()).or_else(|| any_integer(&buffer[place]))
}

/// The legacy cast to `BIGINT`, which also takes a fraction and drops it: `1.9` is 1, and a lone `.` is 0.
pub fn parse_integer_truncating(text: &[u8]) -> Option<i64> {
    let (negative, text) = split_sign(trim_all(text));
    let point = text.iter().position(|&byte| byte == b'.').unwrap_or(text.len());
    let well_formed = !text.is_empty() && text.iter().skip(point + 1).all(u8::is_ascii_digit);
    well_formed.then(|| signed(negative, &text[..point]))?
}

/// `t`, `true`, `y`, `yes` or `1`, and their opposites, in any case and with blanks around them.
pub fn parse_boolean(text: &[u8]) -> Option<bool> {
    let text = trim_all(text);
    let among = |words: [&str; 5]| words.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes()));
    match among(["true", "t", "yes", "y", "1"]) {
        true => Some(true),
        false => among(["false", "f", "no", "n", "0"]).then_some(false),
    }
}

/// Drops spaces and ASCII control characters from both ends, as most of Spark's casts do.
pub fn trim_all(text: &[u8]) -> &[u8] {
    trim(text, |byte| byte <= b' ' || byte == 0x7F)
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

#[inline(never)]
fn any_integer(text: &[u8]) -> Option<i64> {
    let (negative, digits) = split_sign(trim_all(text));
    (!digits.is_empty()).then(|| signed(negative, digits))?
}

fn signed(negative: bool, digits: &[u8]) -> Option<i64> {
    let magnitude = digits.iter().try_fold(0u64, |number, &byte| {
        byte.is_ascii_digit().then(|| number.checked_mul(10)?.checked_add(u64::from(byte - b'0')))?
    })?;
    if negative { 0i64.checked_sub_unsigned(magnitude) } else { magnitude.try_into().ok() }
}

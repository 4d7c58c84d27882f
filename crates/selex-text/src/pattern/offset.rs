//! Offsets from UTC in the forms of the letters `X`, `x`, `Z` and `O`.

use super::read::strip_word;
use crate::number::write_padded;
use crate::zone::below_sixty;

/// How an offset is spelled. Seconds, where a style has them, are left out when they are zero.
#[derive(Clone, Copy, Debug)]
pub(super) struct OffsetStyle {
    /// What stands before the sign.
    prefix: &'static str,
    /// What stands for no offset, prefix and all.
    zero: &'static str,
    hour_digits: usize,
    colon: bool,
    minutes_required: bool,
    has_seconds: bool,
}

impl OffsetStyle {
    /// `+01:00`, as offsets are spelled inside zone ids.
    pub(super) const ID: OffsetStyle = OffsetStyle::iso(5, "Z");

    /// The style of `count` times `letter`, if that is an offset.
    pub(super) fn of(letter: char, count: usize) -> Option<OffsetStyle> {
        let localized = OffsetStyle { prefix: "GMT", zero: "GMT", ..OffsetStyle::ID };
        Some(match (letter, count) {
            ('X', 1..=5) | ('Z', 5) => OffsetStyle::iso(count, "Z"),
            ('x', 1) => OffsetStyle::iso(count, "+00"),
            ('x', 2 | 4) => OffsetStyle::iso(count, "+0000"),
            ('x', 3 | 5) => OffsetStyle::iso(count, "+00:00"),
            ('Z', 1..=3) => OffsetStyle::iso(2, "+0000"),
            ('Z' | 'O', 4) => localized,
            ('O', 1) => OffsetStyle { hour_digits: 1, minutes_required: false, ..localized },
            _ => return None,
        })
    }

    /// The style of `count` times `X`: `+01`, `+0100`, `+01:00`, and then the last two with seconds.
    const fn iso(count: usize, zero: &'static str) -> OffsetStyle {
        OffsetStyle {
            prefix: "",
            zero,
            hour_digits: 2,
            colon: count == 3 || count == 5,
            minutes_required: count > 1,
            has_seconds: count > 3,
        }
    }

    /// Writes an offset of so many seconds.
    pub(super) fn write(self, out: &mut Vec<u8>, offset: i32) {
        let size = u128::from(offset.unsigned_abs());
        let hours = size / 3600;
        let minutes = size / 60 % 60;
        let seconds = if self.has_seconds { size % 60 } else { 0 };
        if hours + minutes + seconds == 0 {
            return out.extend_from_slice(self.zero.as_bytes());
        }
        out.extend_from_slice(self.prefix.as_bytes());
        out.push(if offset < 0 { b'-' } else { b'+' });
        write_padded(out, hours, self.hour_digits);
        if self.minutes_required || minutes + seconds > 0 {
            self.write_pair(out, minutes);
        }
        if seconds > 0 {
            self.write_pair(out, seconds);
        }
    }

    fn write_pair(self, out: &mut Vec<u8>, value: u128) {
        if self.colon {
            out.push(b':');
        }
        write_padded(out, value, 2);
    }

    /// The offset in seconds that starts `text`, and the text after it.
    pub(super) fn read(self, text: &[u8]) -> Option<(i32, &[u8])> {
        let zero = strip_word(text, self.zero).map(|rest| (0, rest));
        // Java takes a bare `+00` before it tries `+0030`, but looks past `GMT` for a sign.
        if zero.is_some() && self.prefix.is_empty() {
            return zero;
        }
        let (sign, rest) = match strip_word(text, self.prefix)? {
            [b'+', rest @ ..] => (1, rest),
            [b'-', rest @ ..] => (-1, rest),
            _ => return zero,
        };
        let (hours, rest) = match (pair(rest), rest) {
            (None, [digit @ b'0'..=b'9', rest @ ..]) if self.hour_digits == 1 => (i32::from(digit - b'0'), rest),
            (hours, _) => hours?,
        };
        let Some((minutes, rest)) = self.next_pair(rest) else {
            return (!self.minutes_required).then_some((sign * hours * 3600, rest));
        };
        let (seconds, rest) = self.next_pair(rest).filter(|_| self.has_seconds).unwrap_or((0, rest));
        Some((sign * (hours * 3600 + minutes * 60 + seconds), rest))
    }

    /// Like [`pair`], after the colon if the style has one.
    fn next_pair(self, text: &[u8]) -> Option<(i32, &[u8])> {
        pair(if self.colon { text.strip_prefix(b":")? } else { text })
    }
}

/// The two digits that start `text`, if they are below 60, and the text after them.
fn pair(text: &[u8]) -> Option<(i32, &[u8])> {
    let (&[tens, ones], rest) = text.split_first_chunk()?;
    Some((below_sixty(tens, ones)?, rest))
}

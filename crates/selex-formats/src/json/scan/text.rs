//! The text of a string that was scanned. It is decoded only if it is wanted and holds an escape.

use std::borrow::Cow;

use selex_text::json::{Escape, write_code_unit, write_escaped};
use selex_types::layout::BytesBuilder;

const UNICODE_ESCAPE_LENGTH: usize = r"\u0000".len();

/// The inside of a string literal, whose syntax is checked.
#[derive(Clone, Copy)]
pub(crate) struct Text<'a> {
    /// The buffer from the first byte on.
    pub(super) onward: &'a [u8],
    pub(super) length: usize,
    pub(super) has_escapes: bool,
}

/// A decoded part of a [`Text`].
enum Piece<'a> {
    Utf8(&'a [u8]),
    /// Half of a surrogate pair, which a Java string can hold and UTF-8 cannot.
    Surrogate(u16),
}

impl<'a> Text<'a> {
    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// Appends the decoded text. A lone surrogate becomes `?`, as in Java, and makes the result `false`.
    #[inline(always)]
    pub(crate) fn append_to(self, out: &mut BytesBuilder) -> bool {
        if self.has_escapes {
            return self.append_decoded(&mut out.data);
        }
        out.append_range(self.onward, 0..self.length);
        true
    }

    /// The decoded text, which is built in `scratch` if it differs from the source.
    #[inline]
    pub(crate) fn decode<'s>(self, scratch: &'s mut Vec<u8>) -> &'s [u8]
    where
        'a: 's,
    {
        if !self.has_escapes {
            return &self.onward[..self.length];
        }
        scratch.clear();
        self.append_decoded(scratch);
        scratch
    }

    /// The decoded text.
    pub(crate) fn to_cow(self) -> Cow<'a, [u8]> {
        if self.has_escapes { self.decode(&mut Vec::new()).to_vec().into() } else { self.onward[..self.length].into() }
    }

    /// Whether every surrogate has its other half.
    pub(crate) fn is_unicode(self) -> bool {
        let mut is_unicode = true;
        self.for_each_piece(|piece| is_unicode &= matches!(piece, Piece::Utf8(_)));
        is_unicode
    }

    /// Writes the text as a string literal again. A lone surrogate is escaped, and makes the result `false`.
    pub(crate) fn write(self, out: &mut Vec<u8>, escape: Escape) -> bool {
        out.push(b'"');
        self.for_each_piece(|piece| match piece {
            Piece::Utf8(text) => write_escaped(out, text, escape),
            Piece::Surrogate(unit) => write_code_unit(out, unit),
        });
        out.push(b'"');
        self.is_unicode()
    }

    fn append_decoded(self, out: &mut Vec<u8>) -> bool {
        let mut is_unicode = true;
        self.for_each_piece(|piece| match piece {
            Piece::Utf8(text) => out.extend_from_slice(text),
            Piece::Surrogate(_) => {
                out.push(b'?');
                is_unicode = false;
            }
        });
        is_unicode
    }

    /// Decodes the text, from one escape to the next.
    #[inline]
    fn for_each_piece(self, mut visit: impl FnMut(Piece)) {
        let mut rest = &self.onward[..self.length];
        if !self.has_escapes {
            return visit(Piece::Utf8(rest));
        }
        // An escaped character that stands for itself begins the next piece. It may be a backslash, so the search skips
        // it.
        let mut skipped = 0;
        while let Some(found) = memchr::memchr(b'\\', &rest[skipped..]) {
            let (plain, escape) = rest.split_at(skipped + found);
            visit(Piece::Utf8(plain));
            skipped = 0;
            if let Some(unit) = code_unit(escape) {
                // A surrogate takes the escape after it too, if that is its other half.
                let next_unit = code_unit(&escape[UNICODE_ESCAPE_LENGTH..]).unwrap_or(0);
                if let Some(Ok(character)) = char::decode_utf16([unit, next_unit]).next() {
                    visit(Piece::Utf8(character.encode_utf8(&mut [0; 4]).as_bytes()));
                    rest = &escape[UNICODE_ESCAPE_LENGTH * character.len_utf16()..];
                } else {
                    visit(Piece::Surrogate(unit));
                    rest = &escape[UNICODE_ESCAPE_LENGTH..];
                }
            } else if let Some(control) = control_character(escape[1]) {
                visit(Piece::Utf8(&[control]));
                rest = &escape[2..];
            } else {
                rest = &escape[1..];
                skipped = 1;
            }
        }
        visit(Piece::Utf8(rest));
    }
}

/// The character that a backslash and `letter` stand for, if that is not the letter itself.
fn control_character(letter: u8) -> Option<u8> {
    match letter {
        b'n' => Some(b'\n'),
        b'r' => Some(b'\r'),
        b't' => Some(b'\t'),
        b'b' => Some(b'\x08'),
        b'f' => Some(b'\x0C'),
        _ => None,
    }
}

/// The value of a leading `\uXXXX`.
fn code_unit(text: &[u8]) -> Option<u16> {
    let digits = text.strip_prefix(b"\\u")?.get(..4)?;
    digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
}

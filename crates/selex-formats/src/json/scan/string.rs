//! Strings and keys: scanned 32 bytes at a time, and decoded only if they are wanted and hold an escape.

use std::borrow::Cow;

use selex_text::json::{Escape, classify, plain_length, write_code_unit, write_escaped};
use selex_types::layout::BytesBuilder;

use super::{Scan, Scanner, is_word_part};

/// The inside of a string literal, whose syntax is checked.
#[derive(Clone, Copy)]
pub(crate) struct Text<'a> {
    /// The buffer from the first byte on.
    onward: &'a [u8],
    length: usize,
    has_escapes: bool,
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

    #[inline]
    fn for_each_piece(self, mut visit: impl FnMut(Piece)) {
        let mut rest = &self.onward[..self.length];
        if !self.has_escapes {
            return visit(Piece::Utf8(rest));
        }
        // An escaped character that stands for itself begins the next piece, and may be a backslash.
        let mut literal = 0;
        while let Some(plain) = memchr::memchr(b'\\', &rest[literal..]).map(|index| index + literal) {
            visit(Piece::Utf8(&rest[..plain]));
            rest = &rest[plain..];
            let (unit, length) = match (code_unit(rest), rest[1]) {
                (Some(unit), _) => (unit, 6),
                (_, b'n') => (0x0A, 2),
                (_, b'r') => (0x0D, 2),
                (_, b't') => (0x09, 2),
                (_, b'b') => (0x08, 2),
                (_, b'f') => (0x0C, 2),
                _ => {
                    (rest, literal) = (&rest[1..], 1);
                    continue;
                }
            };
            (rest, literal) = (&rest[length..], 0);
            match char::decode_utf16([unit, code_unit(rest).unwrap_or(0)]).next() {
                Some(Ok(character)) => {
                    rest = &rest[6 * (character.len_utf16() - 1)..];
                    visit(Piece::Utf8(character.encode_utf8(&mut [0; 4]).as_bytes()));
                }
                _ => visit(Piece::Surrogate(unit)),
            }
        }
        visit(Piece::Utf8(rest));
    }
}

/// The value of a leading `\uXXXX`.
fn code_unit(text: &[u8]) -> Option<u16> {
    let digits = text.strip_prefix(b"\\u")?.get(..4)?;
    digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
}

impl<'a> Scanner<'a> {
    /// Reads the string whose double quote [`Self::peek`] returned.
    #[inline(always)]
    pub(crate) fn string(&mut self) -> Scan<Text<'a>> {
        let start = self.at + 1;
        self.at = start;
        let has_escapes = if self.find_plain_quote() { false } else { self.find_quote(b'"')? };
        Ok(self.end_string(start, has_escapes))
    }

    /// Reads on to the next double quote, as if a string had not ended.
    pub(crate) fn overrun_string(&mut self) -> Scan<()> {
        self.at -= 1;
        self.string().map(drop)
    }

    /// Reads a string in single quotes.
    pub(super) fn lenient_string(&mut self) -> Scan<Text<'a>> {
        self.at += 1;
        let start = self.at;
        let has_escapes = self.find_quote(b'\'')?;
        Ok(self.end_string(start, has_escapes))
    }

    /// Reads a key that is not in double quotes.
    pub(super) fn lenient_key(&mut self) -> Scan<Text<'a>> {
        if self.byte() == b'\'' && self.dialect.single_quotes {
            return self.lenient_string();
        }
        let onward = &self.text[self.at..];
        let length = onward.iter().take_while(|&&byte| is_word_part(byte) || b"@#*+-".contains(&byte)).count();
        if length == 0 || !self.dialect.unquoted_keys {
            return Err(self.reject("a key in double quotes"));
        }
        self.at += length;
        Ok(Text { onward, length, has_escapes: false })
    }

    #[inline(always)]
    fn end_string(&mut self, start: usize, has_escapes: bool) -> Text<'a> {
        self.at += 1;
        Text { onward: &self.buffer[start..], length: self.at - 1 - start, has_escapes }
    }

    /// Moves to the closing quote, or else stops somewhere before the first byte that needs care.
    #[inline(always)]
    fn find_plain_quote(&mut self) -> bool {
        loop {
            let (quotes, others) = self.with_block(classify);
            // Only the quotes decide the next position, which keeps the chain from string to string short.
            let end = self.at + quotes.trailing_zeros() as usize;
            if others & (quotes ^ quotes.wrapping_sub(1)) != 0 || end >= self.text.len() {
                return false;
            }
            self.at = end;
            if quotes != 0 {
                return true;
            }
        }
    }

    /// Moves to the closing quote, and tells whether it passed an escape.
    fn find_quote(&mut self, quote: u8) -> Scan<bool> {
        let mut has_escapes = false;
        loop {
            match self.text.get(self.at) {
                None => return Err(self.reject("a closing quote")),
                Some(&byte) if byte == quote => return Ok(has_escapes),
                Some(b'\\') => {
                    has_escapes = true;
                    self.escape()?;
                }
                Some(..0x20) if !self.dialect.control_characters => {
                    return Err(self.reject("an escape in place of a control character"));
                }
                Some(_) if quote == b'"' => self.at += 1 + plain_length(&self.text[self.at + 1..]),
                Some(_) => self.at += 1,
            }
        }
    }

    fn escape(&mut self) -> Scan<()> {
        self.at += 1;
        match self.byte() {
            b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't' => {}
            b'\'' if self.dialect.single_quotes => {}
            b'u' => {
                for _ in 0..4 {
                    self.at += 1;
                    if !self.byte().is_ascii_hexdigit() {
                        return Err(self.reject("four hexadecimal digits"));
                    }
                }
            }
            _ if self.dialect.any_escape => {}
            _ => return Err(self.reject("a known escape")),
        }
        self.at += 1;
        Ok(())
    }
}

//! Finds the end of a string or a key, and checks its syntax.
//!
//! A string with no escape is the usual case, and takes one test for each 32 bytes. Any other is scanned from escape to
//! escape.

use selex_text::json::{classify, plain_length};

use super::{Scan, Scanner, Text, is_word_part};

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

    /// Passes over the closing quote of the string that began at `start`.
    #[inline(always)]
    fn end_string(&mut self, start: usize, has_escapes: bool) -> Text<'a> {
        self.at += 1;
        Text { onward: &self.buffer.bytes()[start..], length: self.at - 1 - start, has_escapes }
    }

    /// Moves to the closing quote, or else returns `false` somewhere before the first escape or control character.
    #[inline(always)]
    fn find_plain_quote(&mut self) -> bool {
        loop {
            let (quotes, others) = self.with_block(classify);
            // The next position depends on the quotes alone, so the processor can go on before the other test is done.
            let end = self.at + quotes.trailing_zeros() as usize;
            let up_to_quote = quotes ^ quotes.wrapping_sub(1);
            if others & up_to_quote != 0 || end >= self.text.len() {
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
                Some(..b' ') if !self.dialect.control_characters => {
                    return Err(self.reject("an escape in place of a control character"));
                }
                Some(_) if quote == b'"' => self.at += 1 + plain_length(&self.text[self.at + 1..]),
                Some(_) => self.at += 1,
            }
        }
    }

    /// Passes over the escape whose backslash is next.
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

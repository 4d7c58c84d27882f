//! Writes a scanned value as compact JSON, which is how Spark turns a part of a document into a string.

use selex_text::json::Escape;

use super::scan::{Scan, Scanner, Token};

/// Writes the value that begins with `token`, and tells whether all its surrogates were in pairs.
pub(crate) fn copy_value<'a>(
    scanner: &mut Scanner<'a>,
    mut token: Token<'a>,
    out: &mut Vec<u8>,
    escape: Escape,
) -> Scan<bool> {
    let outside = scanner.depth() - usize::from(matches!(token, Token::Array | Token::Object));
    let mut is_unicode = true;
    loop {
        match token {
            Token::Null => out.extend(b"null"),
            Token::Boolean(true) => out.extend(b"true"),
            Token::Boolean(false) => out.extend(b"false"),
            Token::Number(number) => number.write(out),
            Token::String(text) => is_unicode &= text.write(out, escape),
            Token::Array => out.push(b'['),
            Token::Object => out.push(b'{'),
        }
        loop {
            match (scanner.depth() > outside, scanner.in_object()) {
                (false, _) => return Ok(is_unicode),
                (_, true) if !scanner.next_member()? => out.push(b'}'),
                (_, false) if !scanner.next_element()? => out.push(b']'),
                _ => break,
            }
        }
        if !matches!(out.last(), Some(b'[' | b'{')) {
            out.push(b',');
        }
        if scanner.in_object() {
            is_unicode &= scanner.key()?.write(out, escape);
            out.push(b':');
        }
        token = scanner.token()?;
    }
}

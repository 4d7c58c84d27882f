//! JSON string literals: finding the bytes that need care, and writing them.

use std::io::Write;

use base64::display::Base64Display;
use base64::prelude::BASE64_STANDARD;
use selex_types::simd;

/// In UTF-8, a byte from this one up starts a character past the Basic Multilingual Plane.
const FIRST_OF_FOUR_BYTES: u8 = 0xF0;

/// How the characters outside ASCII are written. Spark's choice varies from function to function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Escape {
    /// As they are.
    Minimal,
    /// Those past the Basic Multilingual Plane as `\u` escapes.
    Supplementary,
    /// All as `\u` escapes.
    NonAscii,
}

/// Writes UTF-8 `text` as a quoted JSON string.
pub fn write_string(out: &mut Vec<u8>, text: &[u8], escape: Escape) {
    out.push(b'"');
    write_escaped(out, text, escape);
    out.push(b'"');
}

/// Writes UTF-8 `text` as the inside of a JSON string.
pub fn write_escaped(out: &mut Vec<u8>, mut text: &[u8], escape: Escape) {
    loop {
        let (plain, rest) = text.split_at(plain_length(text));
        match escape {
            Escape::Supplementary if plain.iter().any(|&byte| byte >= FIRST_OF_FOUR_BYTES) => {
                write_escaping_from(out, plain, '\u{10000}')
            }
            Escape::NonAscii => write_escaping_from(out, plain, '\u{80}'),
            _ => out.extend_from_slice(plain),
        }
        let Some((&byte, rest)) = rest.split_first() else { return };
        match byte {
            b'"' | b'\\' => out.extend([b'\\', byte]),
            b'\n' => out.extend(b"\\n"),
            b'\r' => out.extend(b"\\r"),
            b'\t' => out.extend(b"\\t"),
            b'\x08' => out.extend(b"\\b"),
            b'\x0C' => out.extend(b"\\f"),
            _ => write_code_unit(out, byte.into()),
        }
        text = rest;
    }
}

/// Writes `text` with `\u` escapes for the characters from `first` on.
fn write_escaping_from(out: &mut Vec<u8>, text: &[u8], first: char) {
    for character in String::from_utf8_lossy(text).chars() {
        if character < first {
            out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        } else {
            for unit in character.encode_utf16(&mut [0; 2]) {
                write_code_unit(out, *unit);
            }
        }
    }
}

/// Writes one UTF-16 code unit as `\uXXXX`.
pub fn write_code_unit(out: &mut Vec<u8>, unit: u16) {
    out.extend(b"\\u");
    out.extend(unit.to_be_bytes().map(crate::number::hex_pair).as_flattened());
}

/// Writes a number that `write` prints, in quotes if it is NaN or infinite, as JSON has no such numbers.
pub fn write_float(out: &mut Vec<u8>, is_finite: bool, write: impl FnOnce(&mut Vec<u8>)) {
    if !is_finite {
        out.push(b'"');
    }
    write(out);
    if !is_finite {
        out.push(b'"');
    }
}

/// Writes `bytes` as a JSON string in base64.
pub fn write_base64(out: &mut Vec<u8>, bytes: &[u8]) {
    _ = write!(out, "\"{}\"", Base64Display::new(bytes, &BASE64_STANDARD));
}

/// The number of bytes before the first quote, backslash or control character.
#[inline]
pub fn plain_length(text: &[u8]) -> usize {
    const BLOCK: usize = 16;
    let (blocks, tail) = text.as_chunks::<BLOCK>();
    for (index, block) in blocks.iter().enumerate() {
        let (quotes, others) = classify(block);
        if quotes | others != 0 {
            return index * BLOCK + (quotes | others).trailing_zeros() as usize;
        }
    }
    let Some(last) = text.last_chunk::<BLOCK>() else {
        return tail.iter().take_while(|&&byte| is_plain(byte)).count();
    };
    // The last block overlaps bytes that are known to be plain.
    let (quotes, others) = classify(last);
    text.len() - BLOCK + (quotes | others | 1 << BLOCK).trailing_zeros() as usize
}

/// Two masks of the bytes of `block`: the double quotes, and the backslashes and control characters.
#[inline(always)]
pub fn classify<const N: usize>(block: &[u8; N]) -> (u32, u32) {
    const { assert!(N <= u32::BITS as usize) };
    (simd::equal_to_any(block, [b'"']) as u32, simd::equal_or_at_most(block, b'\\', b' ' - 1) as u32)
}

#[inline(always)]
fn is_plain(byte: u8) -> bool {
    byte >= b' ' && byte != b'"' && byte != b'\\'
}

//! Bytes as text in base 16, 32 and 64, and back, with the leniency of the decoders that Spark uses.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use selex_text::number::hex_pair;

const BASE32: &[u8; 32] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
/// The bytes that make one line of 76 characters.
const BASE64_LINE: usize = 57;

pub(super) fn write_hex(bytes: &[u8], out: &mut Vec<u8>) {
    let start = out.len();
    out.resize(start + 2 * bytes.len(), 0);
    out[start..].as_chunks_mut().0.iter_mut().zip(bytes).for_each(|(pair, &byte)| *pair = hex_pair(byte));
}

/// An odd number of digits has a zero put before it.
pub(super) fn read_hex(text: &[u8], out: &mut Vec<u8>) -> Option<()> {
    for pair in text.rchunks(2).rev() {
        out.push(pair.iter().try_fold(0, |byte, &digit| Some(byte << 4 | char::from(digit).to_digit(16)? as u8))?);
    }
    Some(())
}

pub(super) fn write_base32(bytes: &[u8], out: &mut Vec<u8>) {
    for group in bytes.chunks(5) {
        let bits = group.iter().fold(0u64, |bits, &byte| bits << 8 | u64::from(byte)) << (8 * (5 - group.len()));
        let used = (8 * group.len()).div_ceil(5);
        out.extend(
            (0..8).map(|place| if place < used { BASE32[(bits >> (35 - 5 * place)) as usize & 31] } else { b'=' }),
        );
    }
}

/// Skips what is not a digit, and stops at the first `=`.
pub(super) fn read_base32(text: &[u8], out: &mut Vec<u8>) {
    let digits = text.iter().take_while(|&&byte| byte != b'=').filter_map(|byte| match byte.to_ascii_uppercase() {
        letter @ b'A'..=b'Z' => Some(letter - b'A'),
        digit @ b'2'..=b'7' => Some(digit - b'2' + 26),
        _ => None,
    });
    // A group of a single digit still gives a byte, which starts with the last five bits before it.
    if let (1, bits) = unpack(digits, 5, 8, out) {
        out.push((bits >> 2) as u8);
    }
}

/// In lines, as MIME has it.
pub(super) fn write_base64(bytes: &[u8], out: &mut Vec<u8>) {
    let mut line = [0; 76];
    for (index, chunk) in bytes.chunks(BASE64_LINE).enumerate() {
        let length = STANDARD.encode_slice(chunk, &mut line).expect("the chunk fits a line");
        out.extend_from_slice(if index == 0 { b"" } else { b"\r\n" });
        out.extend_from_slice(&line[..length]);
    }
}

/// Skips what is not a digit. Padding is optional, but must be right if it is there.
pub(super) fn read_base64(text: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let (body, padding) = text.split_at(memchr::memchr(b'=', text).unwrap_or(text.len()));
    let is_complete = match unpack(body.iter().copied().filter_map(base64_digit), 6, 4, out).0 {
        0 => padding.is_empty(),
        1 => false,
        2 => padding.is_empty() || padding.starts_with(b"=="),
        _ => true,
    };
    (is_complete && padding.iter().all(|&byte| base64_digit(byte).is_none())).then_some(())
}

/// Like [`read_base64`], but only white space may be skipped, and nothing may follow the padding.
pub(super) fn read_strict_base64(text: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let body = text.strip_suffix(b"==").or(text.strip_suffix(b"=")).unwrap_or(text);
    let digits = body.iter().filter(|&&byte| base64_digit(byte).is_some()).count();
    let blanks = body.iter().filter(|byte| matches!(byte, b'\t'..=b'\r' | 0x1C..=b' ')).count();
    let padding = text.len() - body.len();
    (digits + blanks == body.len() && (padding == 0 || digits % 4 + padding == 4)).then(|| read_base64(text, out))?
}

#[inline]
fn base64_digit(byte: u8) -> Option<u8> {
    match byte {
        b'A'..=b'Z' => Some(byte - b'A'),
        b'a'..=b'z' => Some(byte - b'a' + 26),
        b'0'..=b'9' => Some(byte - b'0' + 52),
        b'+' => Some(62),
        b'/' => Some(63),
        _ => None,
    }
}

/// Joins digits of `width` bits into bytes. Returns how many digits the last group of `group` has, and the last bits.
#[inline]
fn unpack(digits: impl Iterator<Item = u8>, width: u32, group: usize, out: &mut Vec<u8>) -> (usize, u32) {
    let (mut bits, mut pending, mut count) = (0u32, 0, 0);
    for digit in digits {
        (bits, pending, count) = (bits << width | u32::from(digit), pending + width, count + 1);
        if pending >= 8 {
            pending -= 8;
            out.push((bits >> pending) as u8);
        }
    }
    (count % group, bits)
}

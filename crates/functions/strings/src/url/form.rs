//! The encoding of HTML forms, `application/x-www-form-urlencoded`: `+` for a space, and `%XX` for a byte.

use selex_text::number::hex_pair;

pub(super) fn encode(out: &mut Vec<u8>, text: &[u8]) {
    for &byte in text {
        match byte {
            b' ' => out.push(b'+'),
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'.' | b'-' | b'*' | b'_' => out.push(byte),
            _ => {
                let [high, low] = hex_pair(byte);
                out.extend_from_slice(&[b'%', high, low]);
            }
        }
    }
}

/// `None` if an escape is malformed.
pub(super) fn decode(out: &mut Vec<u8>, text: &str) -> Option<()> {
    let start = out.len();
    let mut at = 0;
    while let Some(&byte) = text.as_bytes().get(at) {
        at += 1;
        match byte {
            b'+' => out.push(b' '),
            b'%' => {
                // Spark reads the two characters as a signed number, so `%+1` and `%-0` pass.
                let number = i16::from_str_radix(text.get(at..at + 2)?, 16).ok()?;
                out.push(u8::try_from(number).ok()?);
                at += 2;
            }
            _ => out.push(byte),
        }
    }
    if str::from_utf8(&out[start..]).is_err() {
        let malformed = out.split_off(start);
        write_repaired(malformed, out);
    }
    Some(())
}

/// Writes U+FFFD for each malformed sequence. To Java, an encoded surrogate is one sequence and not three.
fn write_repaired(mut bytes: Vec<u8>, out: &mut Vec<u8>) {
    for at in 1..bytes.len() {
        let starts_surrogate = bytes[at - 1] == 0xED && (0xA0..=0xBF).contains(&bytes[at]);
        if starts_surrogate {
            // As the start of a character of four bytes, the sequence is cut short, which counts as one error.
            bytes[at - 1] = 0xF0;
        }
    }
    out.extend_from_slice(String::from_utf8_lossy(&bytes).as_bytes());
}

//! The character sets of `encode` and `decode`.

use crate::chars;

const BYTE_ORDER_MARK: u16 = 0xFEFF;

#[derive(Clone, Copy)]
pub(super) enum Charset {
    Ascii,
    Latin1,
    Utf8,
    /// Big-endian after a byte order mark; on input, the mark may say otherwise.
    Utf16,
    Utf16Big,
    Utf16Little,
    Utf32,
}

impl Charset {
    pub(super) const ALL: [(&str, Charset); 7] = [
        ("UTF-8", Self::Utf8),
        ("US-ASCII", Self::Ascii),
        ("ISO-8859-1", Self::Latin1),
        ("UTF-16", Self::Utf16),
        ("UTF-16BE", Self::Utf16Big),
        ("UTF-16LE", Self::Utf16Little),
        ("UTF-32", Self::Utf32),
    ];

    pub(super) fn named(name: &str) -> Option<Charset> {
        Self::ALL.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|&(_, charset)| charset)
    }

    /// `None` if the character set lacks one of the characters.
    pub(super) fn encode(self, text: &str, out: &mut Vec<u8>) -> Option<()> {
        match self {
            Self::Ascii if !text.is_ascii() => return None,
            Self::Ascii | Self::Utf8 => out.extend_from_slice(text.as_bytes()),
            Self::Latin1 => {
                for c in text.chars() {
                    out.push(u8::try_from(c).ok()?);
                }
            }
            Self::Utf16 if text.is_empty() => {}
            Self::Utf16 => {
                out.extend([BYTE_ORDER_MARK].into_iter().chain(text.encode_utf16()).flat_map(u16::to_be_bytes))
            }
            Self::Utf16Big => out.extend(text.encode_utf16().flat_map(u16::to_be_bytes)),
            Self::Utf16Little => out.extend(text.encode_utf16().flat_map(u16::to_le_bytes)),
            Self::Utf32 => out.extend(text.chars().map(u32::from).flat_map(u32::to_be_bytes)),
        }
        Some(())
    }

    /// `None` if the bytes are malformed.
    pub(super) fn decode(self, bytes: &[u8], out: &mut Vec<u8>) -> Option<()> {
        match self {
            Self::Ascii if !bytes.is_ascii() => return None,
            Self::Ascii | Self::Utf8 => out.extend_from_slice(str::from_utf8(bytes).ok()?.as_bytes()),
            Self::Latin1 => chars::extend(bytes.iter().copied().map(char::from), out),
            Self::Utf16Big => decode_utf16(bytes, u16::from_be_bytes, out)?,
            Self::Utf16Little => decode_utf16(bytes, u16::from_le_bytes, out)?,
            Self::Utf16 => match bytes {
                [0xFF, 0xFE, rest @ ..] => decode_utf16(rest, u16::from_le_bytes, out)?,
                [0xFE, 0xFF, rest @ ..] | rest => decode_utf16(rest, u16::from_be_bytes, out)?,
            },
            Self::Utf32 => match bytes {
                [0xFF, 0xFE, 0, 0, rest @ ..] => decode_utf32(rest, u32::from_le_bytes, out)?,
                [0, 0, 0xFE, 0xFF, rest @ ..] | rest => decode_utf32(rest, u32::from_be_bytes, out)?,
            },
        }
        Some(())
    }
}

fn decode_utf16(bytes: &[u8], read_unit: fn([u8; 2]) -> u16, out: &mut Vec<u8>) -> Option<()> {
    let (units, []) = bytes.as_chunks() else { return None };
    for c in char::decode_utf16(units.iter().copied().map(read_unit)) {
        chars::push(c.ok()?, out);
    }
    Some(())
}

fn decode_utf32(bytes: &[u8], read_unit: fn([u8; 4]) -> u32, out: &mut Vec<u8>) -> Option<()> {
    let (units, []) = bytes.as_chunks() else { return None };
    for &unit in units {
        match read_unit(unit) {
            // Java lets a surrogate through, and then writes it as a question mark.
            0xD800..=0xDFFF => out.push(b'?'),
            code => chars::push(char::from_u32(code)?, out),
        }
    }
    Some(())
}

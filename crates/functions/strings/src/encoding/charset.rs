//! The character sets of `encode` and `decode`.

use crate::chars;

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
            Self::Latin1 => text.chars().try_for_each(|c| u8::try_from(c).ok().map(|byte| out.push(byte)))?,
            Self::Utf16 if text.is_empty() => {}
            Self::Utf16 => out.extend([0xFEFF].into_iter().chain(text.encode_utf16()).flat_map(u16::to_be_bytes)),
            Self::Utf16Big => out.extend(text.encode_utf16().flat_map(u16::to_be_bytes)),
            Self::Utf16Little => out.extend(text.encode_utf16().flat_map(u16::to_le_bytes)),
            Self::Utf32 => out.extend(text.chars().map(u32::from).flat_map(u32::to_be_bytes)),
        }
        Some(())
    }

    /// `None` if the bytes are malformed.
    pub(super) fn decode(self, bytes: &[u8], out: &mut Vec<u8>) -> Option<()> {
        match (self, bytes) {
            (Self::Ascii, _) => out.extend_from_slice(bytes.is_ascii().then_some(bytes)?),
            (Self::Utf8, _) => out.extend_from_slice(str::from_utf8(bytes).ok()?.as_bytes()),
            (Self::Latin1, _) => bytes.iter().for_each(|&byte| chars::push(byte.into(), out)),
            (Self::Utf16, [0xFF, 0xFE, rest @ ..]) | (Self::Utf16Little, rest) => utf16(rest, u16::from_le_bytes, out)?,
            (Self::Utf16, [0xFE, 0xFF, rest @ ..] | rest) | (Self::Utf16Big, rest) => {
                utf16(rest, u16::from_be_bytes, out)?;
            }
            (Self::Utf32, [0xFF, 0xFE, 0, 0, rest @ ..]) => utf32(rest, u32::from_le_bytes, out)?,
            (Self::Utf32, [0, 0, 0xFE, 0xFF, rest @ ..] | rest) => utf32(rest, u32::from_be_bytes, out)?,
        }
        Some(())
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16, out: &mut Vec<u8>) -> Option<()> {
    let (units, []) = bytes.as_chunks() else { return None };
    char::decode_utf16(units.iter().copied().map(unit)).try_for_each(|c| c.ok().map(|c| chars::push(c, out)))
}

fn utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32, out: &mut Vec<u8>) -> Option<()> {
    let (units, []) = bytes.as_chunks() else { return None };
    // Java lets a surrogate through, and then writes it as a question mark.
    let decode = |code| char::from_u32(code).or((code <= 0xDFFF).then_some('?'));
    units.iter().try_for_each(|&bytes| decode(unit(bytes)).map(|c| chars::push(c, out)))
}

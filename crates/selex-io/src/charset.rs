//! The option `encoding`.

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use selex_formats::options::Options;
use selex_types::condition::{INVALID_PARAMETER_VALUE, MALFORMED_CHARACTER_CODING};
use selex_types::{Result, bail};

/// An encoding of text. `encoding_rs` follows web browsers, which take ASCII and Latin-1 for windows-1252.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Charset {
    Ascii,
    Latin1,
    Other(&'static Encoding),
}

impl Charset {
    pub(crate) fn of(options: &Options) -> Result<Self> {
        let label = options.get("encoding").or(options.get("charset")).unwrap_or("utf-8");
        let Some(encoding) = Encoding::for_label_no_replacement(label.as_bytes()) else {
            bail!(
                INVALID_PARAMETER_VALUE::CHARSET,
                "There is no encoding '{label}'. Try windows-1252, gbk or utf-16le."
            );
        };
        Ok(match label.trim().to_ascii_lowercase().as_str() {
            "ascii" | "us-ascii" | "ansi_x3.4-1968" => Self::Ascii,
            label if encoding == WINDOWS_1252 && !label.contains("1252") => Self::Latin1,
            _ => Self::Other(encoding),
        })
    }

    pub(crate) fn is_utf8(self) -> bool {
        self == Self::Other(UTF_8)
    }

    /// The UTF-8 `text` in this charset. A character that it lacks is an error.
    pub(crate) fn encode(self, text: Vec<u8>) -> Result<Vec<u8>> {
        if self.is_utf8() {
            return Ok(text);
        }
        let text = String::from_utf8_lossy(&text);
        let encoded = match self {
            Self::Ascii => text.is_ascii().then(|| text.as_bytes().to_vec()),
            Self::Latin1 => text.chars().map(|character| u8::try_from(character).ok()).collect(),
            Self::Other(encoding) => {
                let (encoded, _, is_lossy) = encoding.encode(&text);
                (!is_lossy).then(|| encoded.into_owned())
            }
        };
        let Some(encoded) = encoded else {
            bail!(MALFORMED_CHARACTER_CODING, "The text has characters that its `encoding` lacks. Write UTF-8.");
        };
        Ok(encoded)
    }
}

//! The options that decide where records and fields end.

use std::ops::Range;

use selex_types::condition::{INVALID_DELIMITER_VALUE, INVALID_OPTIONS, OPTION_VALUE_EXCEEDS_ONE_CHARACTER};
use selex_types::{Error, Result, bail};

use crate::options::Options;

/// What the text is for, which decides the defaults.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Usage {
    /// One record in a string, with Spark's defaults.
    Function,
    /// Lines of a file: quotes are doubled, and may hold line breaks; no value is trimmed, merged or guessed.
    File,
}

/// The punctuation of some CSV text.
#[derive(Clone, Debug)]
pub struct Dialect {
    /// Never empty.
    pub separator: String,
    pub(super) quote: u8,
    pub(super) escape: u8,
    pub(super) comment: u8,
    pub(super) line_breaks: [u8; 2],
    /// Whether a line break between quotes is part of the value.
    pub(super) multi_line: bool,
    /// Whether the white space before a value is dropped.
    pub trim_start: bool,
    pub(super) trim_end: bool,
    pub(super) stray_quotes: StrayQuotes,
    /// Whether text may be searched a block at a time. This changes no result.
    pub(super) fast_paths: bool,
}

/// Spark's `unescapedQuoteHandling`: what to do with a quote that neither ends a quoted value nor is escaped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum StrayQuotes {
    StopAtDelimiter,
    StopAtClosingQuote,
    BackToDelimiter,
    SkipValue,
    /// Read like `StopAtDelimiter`, and call the record malformed.
    RaiseError,
}

impl Dialect {
    /// Stands for a character that is turned off. UTF-8 never has this byte.
    pub(super) const NONE: u8 = 0xFF;

    /// The dialect that `options` ask for.
    pub fn new(options: &Options, usage: Usage) -> Result<Self> {
        let is_file = usage == Usage::File;
        let quote = character(options, "quote", b'"')?;
        Ok(Self {
            separator: Self::given_separator(options)?.unwrap_or_else(|| ",".to_owned()),
            quote,
            escape: character(options, "escape", if is_file { quote } else { b'\\' })?,
            comment: character(options, "comment", Self::NONE)?,
            line_breaks: match options.get("lineSep") {
                _ if !is_file => [Self::NONE; 2],
                None | Some("\n" | "\r" | "\r\n") => *b"\n\r",
                Some(_) => [character(options, "lineSep", Self::NONE)?; 2],
            },
            multi_line: options.flag("multiLine", true)?,
            trim_start: options.flag("ignoreLeadingWhiteSpace", false)?,
            trim_end: options.flag("ignoreTrailingWhiteSpace", false)?,
            stray_quotes: match options.get("unescapedQuoteHandling") {
                Some(name) => StrayQuotes::named(name)?,
                None if is_file => StrayQuotes::RaiseError,
                None => StrayQuotes::StopAtDelimiter,
            },
            fast_paths: true,
        })
    }

    /// This dialect with Spark's `\"` in place of a doubled quote.
    pub fn with_backslash_escapes(&self) -> Self {
        Self { escape: b'\\', ..self.clone() }
    }

    /// The option `sep` or `delimiter`, in which `\t` stands for a tab.
    pub fn given_separator(options: &Options) -> Result<Option<String>> {
        let Some(given) = options.get("sep").or(options.get("delimiter")) else { return Ok(None) };
        let mut separator = String::new();
        let mut characters = given.chars();
        while let Some(character) = characters.next() {
            separator.push(match character {
                '\\' => match characters.next() {
                    Some('t') => '\t',
                    Some('r') => '\r',
                    Some('b') => '\x08',
                    Some('f') => '\x0C',
                    Some(itself @ ('"' | '\'' | '\\')) => itself,
                    _ => bail!(
                        INVALID_DELIMITER_VALUE::UNSUPPORTED_SPECIAL_CHARACTER,
                        r"The separator '{given}' has an unknown escape. Write \t for a tab and \\ for a backslash."
                    ),
                },
                plain => plain,
            });
        }
        if separator.is_empty() {
            bail!(INVALID_DELIMITER_VALUE::EMPTY_STRING, "The option `sep` needs at least one character.");
        }
        Ok(Some(separator))
    }

    #[inline(always)]
    pub(super) fn breaks_line(&self, byte: u8) -> bool {
        (byte == self.line_breaks[0]) | (byte == self.line_breaks[1])
    }

    #[inline(always)]
    pub(super) fn starts_with_separator(&self, text: &[u8]) -> bool {
        match self.separator.as_bytes() {
            [one] => text.first() == Some(one),
            several => text.starts_with(several),
        }
    }

    /// Whether `text`, which is not empty, starts with what ends a field.
    #[inline(always)]
    pub(super) fn ends_field(&self, text: &[u8]) -> bool {
        self.starts_with_separator(text) || self.breaks_line(text[0])
    }

    /// Whether `text` may stand between the start of a field and its opening quote.
    #[inline(always)]
    pub(super) fn is_padding(&self, text: &[u8]) -> bool {
        text.is_empty() || (self.trim_start && text.iter().all(|&byte| byte <= b' '))
    }

    /// The part of `text[range]` that is left by the trimming that was asked for.
    pub(super) fn trim(&self, text: &[u8], mut range: Range<usize>) -> Range<usize> {
        while self.trim_start && !range.is_empty() && text[range.start] <= b' ' {
            range.start += 1;
        }
        while self.trim_end && !range.is_empty() && text[range.end - 1] <= b' ' {
            range.end -= 1;
        }
        range
    }
}

impl StrayQuotes {
    fn named(name: &str) -> Result<Self> {
        Ok(match name.to_ascii_uppercase().as_str() {
            "STOP_AT_DELIMITER" => Self::StopAtDelimiter,
            "STOP_AT_CLOSING_QUOTE" => Self::StopAtClosingQuote,
            "BACK_TO_DELIMITER" => Self::BackToDelimiter,
            "SKIP_VALUE" => Self::SkipValue,
            "RAISE_ERROR" => Self::RaiseError,
            _ => bail!(
                INVALID_OPTIONS,
                "The option `unescapedQuoteHandling` is STOP_AT_DELIMITER, STOP_AT_CLOSING_QUOTE, BACK_TO_DELIMITER, \
                 SKIP_VALUE or RAISE_ERROR, and not '{name}'."
            ),
        })
    }
}

/// An option of one character. An empty one turns the character off.
fn character(options: &Options, name: &str, default: u8) -> Result<u8> {
    let Some(given) = options.get(name) else { return Ok(default) };
    match given.as_bytes() {
        [] | [0] => Ok(Dialect::NONE),
        &[byte] => Ok(byte),
        _ if given.chars().count() == 1 => Err(Error::not_implemented(format_args!("a `{name}` outside ASCII"))),
        _ => bail!(OPTION_VALUE_EXCEEDS_ONE_CHARACTER, "The option `{name}` is one character, and not '{given}'."),
    }
}

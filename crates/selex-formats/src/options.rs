//! The options of a format, as a function's map or a reader's calls give them.

use std::collections::BTreeMap;

use selex_text::number::DecimalText;
use selex_types::{Error, Result, error};

/// Options by name, in any letter case. Of two with one name, the later counts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options(BTreeMap<String, String>);

impl Options {
    /// Sets one option.
    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.0.insert(name.to_lowercase(), value.into());
    }

    /// Sets one option, unless it was given.
    pub fn set_default(&mut self, name: &str, value: &str) {
        self.0.entry(name.to_lowercase()).or_insert_with(|| value.to_owned());
    }

    /// The names that were given, in lower case.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// The value of one option, if it was given.
    pub fn get(&self, name: &str) -> Option<&str> {
        if self.0.is_empty() { None } else { self.0.get(&name.to_lowercase()).map(String::as_str) }
    }

    /// An option that is `true` or `false`.
    pub fn flag(&self, name: &str, default: bool) -> Result<bool> {
        let Some(value) = self.get(name) else { return Ok(default) };
        (value.to_ascii_lowercase().parse())
            .map_err(|_| error!("INVALID_OPTIONS", "The option {name} must be true or false, and '{value}' is not."))
    }

    /// The name of the column that keeps the text of malformed records.
    pub fn corrupt_record_column(&self) -> &str {
        self.get("columnNameOfCorruptRecord").unwrap_or("_corrupt_record")
    }

    /// The language in the `locale` option.
    pub(crate) fn language(&self) -> String {
        self.get("locale").and_then(|tag| tag.split('-').next()).unwrap_or("en").to_ascii_lowercase()
    }
}

impl<K: AsRef<str>, V: Into<String>> FromIterator<(K, V)> for Options {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Options {
        Options(pairs.into_iter().map(|(name, value)| (name.as_ref().to_lowercase(), value.into())).collect())
    }
}

/// What becomes of a malformed record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParseMode {
    /// What could be read is kept, and the rest is NULL.
    Permissive,
    /// It is left out.
    DropMalformed,
    /// It is an error.
    FailFast,
}

impl ParseMode {
    /// The `mode` option. As in Spark, an unknown one is permissive.
    pub fn of(options: &Options) -> ParseMode {
        match options.get("mode").map(str::to_ascii_uppercase).as_deref() {
            Some("DROPMALFORMED") => ParseMode::DropMalformed,
            Some("FAILFAST") => ParseMode::FailFast,
            _ => ParseMode::Permissive,
        }
    }
}

/// How the `locale` option writes a decimal.
#[derive(Clone, Copy, Debug)]
pub struct DecimalFormat {
    grouping: char,
    point: char,
}

impl DecimalFormat {
    /// The separators of the locale in `options`.
    pub fn of(options: &Options) -> Result<DecimalFormat> {
        let (grouping, point) = match options.language().as_str() {
            "en" | "ja" | "ko" | "zh" => (',', '.'),
            "da" | "de" | "es" | "id" | "it" | "nl" | "pt" | "tr" => ('.', ','),
            "cs" | "fi" | "pl" | "ru" | "sv" | "uk" => ('\u{A0}', ','),
            "fr" => ('\u{202F}', ','),
            other => return Err(Error::not_implemented(format_args!("the locale '{other}'"))),
        };
        Ok(DecimalFormat { grouping, point })
    }

    /// Whether a number without separators of thousands reads as it does in SQL.
    pub(crate) fn has_point(self) -> bool {
        self.point == '.'
    }

    /// Whether three digits follow each separator of thousands. Where they do not, as in `1,5`, it is likely a point.
    pub(crate) fn is_well_grouped(self, text: &[u8]) -> bool {
        let is_whole = |group: &str| group.bytes().take_while(u8::is_ascii_digit).count() == 3;
        str::from_utf8(text).is_ok_and(|text| text.split(self.grouping).skip(1).all(is_whole))
    }

    /// Reads a decimal, ignoring the separators of thousands.
    pub fn parse(self, text: &[u8]) -> Option<DecimalText> {
        if self.point == '.' && !text.contains(&b',') {
            return DecimalText::parse(text);
        }
        DecimalText::parse(str::from_utf8(text).ok()?.replace(self.grouping, "").replace(self.point, ".").as_bytes())
    }
}

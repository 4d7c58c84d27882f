//! The options of a format, as a function's map or a reader's calls give them.

use std::collections::BTreeMap;

use selex_text::number::DecimalText;
use selex_types::condition::INVALID_OPTIONS;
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
            .map_err(|_| error!(INVALID_OPTIONS, "The option {name} must be true or false, and '{value}' is not."))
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
    /// The mode of this name, in any letter case.
    pub fn named(name: &str) -> Option<ParseMode> {
        match name.to_ascii_uppercase().as_str() {
            "PERMISSIVE" => Some(ParseMode::Permissive),
            "DROPMALFORMED" => Some(ParseMode::DropMalformed),
            "FAILFAST" => Some(ParseMode::FailFast),
            _ => None,
        }
    }

    /// The `mode` option of a function. As in Spark, an unknown one is permissive.
    pub fn of(options: &Options) -> ParseMode {
        options.get("mode").and_then(ParseMode::named).unwrap_or(ParseMode::Permissive)
    }
}

/// Java's separator of thousands and decimal point for each language, and for the regions that depart from theirs.
const SEPARATORS: [(char, char, &str); 5] = [
    (',', '.', "en ja ko zh es-419 es-BR es-BZ es-CU es-DO es-GT es-HN es-MX es-NI es-PA es-PE es-PR es-SV es-US"),
    ('.', ',', "da de es id it nl pt tr en-AT en-BE en-DE en-DK en-NL en-SI fr-LU fr-MA"),
    (
        '\u{A0}',
        ',',
        "cs fi pl ru sv uk de-AT en-FI en-SE en-ZA es-CR fr-CA pt-AO pt-CH pt-CV pt-GQ pt-GW pt-LU pt-MO pt-MZ pt-PT \
         pt-ST pt-TL",
    ),
    ('\u{202F}', ',', "fr"),
    ('\u{2019}', '.', "de-CH de-LI en-CH it-CH"),
];

/// How the `locale` option writes a decimal.
#[derive(Clone, Copy, Debug)]
pub struct DecimalFormat {
    grouping: char,
    point: char,
    checks_groups: bool,
}

impl DecimalFormat {
    /// The separators of the locale in `options`.
    pub fn of(options: &Options) -> Result<DecimalFormat> {
        let listed = |tag: &str| SEPARATORS.iter().find(|it| it.2.split(' ').any(|own| own.eq_ignore_ascii_case(tag)));
        let language = options.language();
        // A script, which has four letters, may stand before the region.
        let region = options.get("locale").and_then(|tag| tag.split('-').skip(1).find(|part| part.len() != 4));
        let regional = region.and_then(|region| listed(&format!("{language}-{region}")));
        let Some(&(grouping, point, _)) = regional.or_else(|| listed(&language)) else {
            return Err(Error::not_implemented(format_args!("the locale '{language}'")));
        };
        Ok(DecimalFormat { grouping, point, checks_groups: false })
    }

    /// Spark drops the separators of thousands wherever they stand, and so reads `1,5` as 15. A file must not.
    pub(crate) fn checking_groups(self) -> DecimalFormat {
        DecimalFormat { checks_groups: true, ..self }
    }

    /// Whether a number without separators of thousands reads as it does in SQL.
    pub(crate) fn has_point(self) -> bool {
        self.point == '.'
    }

    /// Reads a decimal that may have separators of thousands.
    pub fn parse(self, text: &[u8]) -> Option<DecimalText> {
        if self.grouping == ',' && !text.contains(&b',') {
            return DecimalText::parse(text);
        }
        let text = str::from_utf8(text).ok().filter(|text| !self.checks_groups || self.is_well_grouped(text))?;
        let digits = text.replace(self.grouping, "");
        if !self.has_point() && digits.contains('.') {
            return None;
        }
        DecimalText::parse(digits.replace(self.point, ".").as_bytes())
    }

    /// Whether the separators stand between thousands. In `1,5`, `0,125` and `1234,567`, one is likely a point.
    fn is_well_grouped(self, text: &str) -> bool {
        let Some((before, last)) = text.rsplit_once(self.grouping) else { return true };
        let digits = |group: &str| group.bytes().take_while(u8::is_ascii_digit).count();
        let mut groups = before.trim_start().trim_start_matches(['+', '-']).split(self.grouping);
        let is_first = |group: &str| (1..=3).contains(&group.len()) && !group.starts_with('0');
        groups.clone().all(|group| digits(group) == group.len())
            && groups.next().is_some_and(is_first)
            && groups.all(|group| group.len() == 3)
            && digits(last) == 3
    }
}

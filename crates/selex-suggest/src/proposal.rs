//! What the profile of a column proposes, before the engine has checked it.

use selex_types::DataType;

/// A text column, as the writers of expressions need it.
pub(crate) struct TextColumn<'a> {
    pub(crate) name: &'a str,
    /// The expression for its values, without blanks and markers.
    pub(crate) input: &'a str,
    /// The number of those values.
    pub(crate) values: u64,
}

impl TextColumn<'_> {
    /// Whether the name has one of `words`, which are in lower case. `orderDate` and `ORDER_DATE` both have `date`.
    pub(crate) fn is_named(&self, words: &[&str]) -> bool {
        let mut spaced = String::new();
        let mut follows_lower_case = false;
        for character in self.name.chars() {
            if follows_lower_case && character.is_uppercase() {
                spaced.push(' ');
            }
            follows_lower_case = character.is_lowercase();
            spaced.extend(character.to_lowercase());
        }
        spaced.split(|c: char| !c.is_alphabetic()).any(|word| words.contains(&word))
    }
}

/// The ways to read a column.
#[derive(Default)]
pub(crate) struct Proposal {
    /// The first that converts every value is suggested.
    pub(crate) readings: Vec<Reading>,
    /// Sentences that say why the user must choose. With any, the column stays text.
    pub(crate) doubts: Vec<String>,
    /// Sentences that say what the readings drop or assume.
    pub(crate) remarks: Vec<String>,
}

/// One way to read a column.
pub(crate) struct Reading {
    /// What it takes the values for, in the plural: `dates with the day first`.
    pub(crate) meaning: String,
    /// The expression that fails for a value that does not convert.
    pub(crate) strict: String,
    /// The same expression, but that it gives NULL for such a value.
    pub(crate) lenient: String,
    /// How many values the profile found to be spelled in this way.
    pub(crate) fitting: u64,
    pub(crate) check: Check,
}

/// How the engine finds the values that a reading does not convert.
pub(crate) enum Check {
    /// The lenient expression gives NULL.
    Lenient,
    /// This expression gives NULL. It stands in for one that the session's settings do not allow.
    StandIn(String),
    /// The expression gives something else than the JSON reader that loses nothing gives for this type.
    Json(DataType),
}

impl Reading {
    /// A reading that is checked by its lenient expression.
    pub(crate) fn new(meaning: impl Into<String>, strict: String, lenient: String, fitting: u64) -> Reading {
        Reading { meaning: meaning.into(), strict, lenient, fitting, check: Check::Lenient }
    }

    /// The cast of `input` to `data_type`.
    pub(crate) fn cast(meaning: impl Into<String>, input: &str, data_type: &str, fitting: u64) -> Reading {
        let strict = format!("cast({input} as {data_type})");
        let lenient = format!("try_{strict}");
        Reading::new(meaning, strict, lenient, fitting)
    }

    /// This reading with `wrap` around both of its expressions.
    pub(crate) fn map(self, wrap: impl Fn(&str) -> String) -> Reading {
        Reading { strict: wrap(&self.strict), lenient: wrap(&self.lenient), ..self }
    }
}

//! Columns of words for true and false.

use crate::proposal::{Proposal, Reading, TextColumn};
use crate::sql;

/// Spark's cast reads the first [`CAST_WORDS`] of these, which are pairs of opposites.
/// Most of the others are what spreadsheets write in other languages.
const WORDS: [(&str, bool); 26] = [
    ("true", true),
    ("false", false),
    ("yes", true),
    ("no", false),
    ("y", true),
    ("n", false),
    ("t", true),
    ("f", false),
    ("on", true),
    ("off", false),
    ("wahr", true),
    ("falsch", false),
    ("ja", true),
    ("nein", false),
    ("vrai", true),
    ("faux", false),
    ("oui", true),
    ("non", false),
    ("verdadero", true),
    ("verdadeiro", true),
    ("vero", true),
    ("falso", false),
    ("waar", true),
    ("onwaar", false),
    ("prawda", true),
    ("fałsz", false),
];
const CAST_WORDS: usize = 8;

/// How often each of [`WORDS`] occurs.
#[derive(Default)]
pub(crate) struct Booleans([u64; WORDS.len()]);

impl Booleans {
    pub(crate) fn add(&mut self, value: &str) {
        let is_value =
            |word: &str| word.len() == value.len() && value.chars().flat_map(char::to_lowercase).eq(word.chars());
        if let Some(position) = WORDS.iter().position(|(word, _)| is_value(word)) {
            self.0[position] += 1;
        }
    }

    pub(crate) fn merge(&mut self, other: &Booleans) {
        for (count, more) in self.0.iter_mut().zip(other.0) {
            *count += more;
        }
    }

    pub(crate) fn count(&self) -> u64 {
        self.0.iter().sum()
    }

    pub(crate) fn propose(&self, column: &TextColumn) -> Option<Proposal> {
        let seen: Vec<(&str, bool)> =
            WORDS.into_iter().zip(self.0).filter(|(_, n)| *n > 0).map(|(word, _)| word).collect();
        // Without its own opposite, a short word may be something else: `F` a sex, and `ja` and `no` languages.
        let has_opposites = self.0[..CAST_WORDS].chunks(2).any(|pair| pair[0] > 0 && pair[1] > 0);
        if !has_opposites && seen.iter().all(|(word, _)| word.len() <= 2) {
            return None;
        }
        let reading = if self.0[CAST_WORDS..].iter().all(|&count| count == 0) {
            Reading::cast("booleans", column.input, "boolean", self.count())
        } else {
            let cases: String =
                seen.iter().map(|(word, truth)| format!(" WHEN {} THEN {truth}", sql::string(word))).collect();
            let expr = format!("CASE lower({}){cases} END", column.input);
            Reading::new("booleans", expr.clone(), expr, self.count())
        };
        Some(Proposal { readings: vec![reading], ..Proposal::default() })
    }
}

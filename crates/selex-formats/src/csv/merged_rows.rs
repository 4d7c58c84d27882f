//! Notices two stray quotes, such as inch marks, that make one record of several rows.
//!
//! Such a record is valid CSV: it has one value of several lines. So it is doubted only on strong evidence, which is
//! that each of its lines reads as a row like the others, and that nothing else shows that the file quotes its values.

use super::dialect::Dialect;
use super::sniff::is_prose;
use super::tokenizer::Tokenizer;

/// Whether each line of `record` is a row of `width` fields when its two quotes are taken for plain text.
pub(super) fn reads_as_rows(record: &str, dialect: &Dialect, width: usize) -> bool {
    let separator = dialect.separator.as_str();
    let lines = || record.split(|character: char| character.is_ascii() && dialect.breaks_line(character as u8));
    let rows = || lines().filter(|line| !line.is_empty());
    if width < 2 || !rows().all(|row| row.split(separator).count() == width) {
        return false;
    }
    let [before, quoted, after] = record.split(char::from(dialect.quote)).collect::<Vec<_>>()[..] else { return false };
    // An address has a space after its commas, where the rows around it have none.
    if is_prose(quoted, separator) && !(is_prose(before, separator) && is_prose(after, separator)) {
        return false;
    }

    // Rows are alike if their other columns mostly agree on the kind of value.
    let quoted_column = before.matches(separator).count();
    let first: Vec<&str> = rows().next().unwrap_or_default().split(separator).collect();
    let mut agreement = 0;
    for row in rows().skip(1) {
        for (column, value) in row.split(separator).enumerate() {
            if column != quoted_column && !value.is_empty() && !first[column].is_empty() {
                agreement += if kind(value) == kind(first[column]) { 1 } else { -1 };
            }
        }
    }
    agreement > 0
}

/// Tells numbers and dates from words, and both from a word that starts with a digit.
fn kind(value: &str) -> (bool, bool) {
    let starts_with_digit = value.trim_start_matches([' ', '-', '+']).starts_with(|first: char| first.is_ascii_digit());
    (starts_with_digit, value.contains(char::is_alphabetic))
}

/// Whether some record of `text`, beyond any doubt, has quotes around a separator or a line break.
pub fn quotes_its_values(text: &str, dialect: &Dialect) -> bool {
    let mut tokenizer = Tokenizer::new(text.as_bytes(), dialect);
    while let Some(record) = tokenizer.next_line(false) {
        let needs_quotes = |value: &[u8]| (0..value.len()).any(|at| dialect.ends_field(&value[at..]));
        if record.flaw.is_none()
            && tokenizer.fields.iter().any(|&field| needs_quotes(tokenizer.value(field)))
            && !reads_as_rows(&text[record.range()], dialect, tokenizer.fields.len())
        {
            return true;
        }
    }
    false
}

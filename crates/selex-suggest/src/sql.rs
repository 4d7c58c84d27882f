//! Writes names and text as SQL.

use selex_parser::is_keyword;
use selex_types::{quote_identifier, quote_if_needed};

/// Keywords that often name a column, and that Spark takes for a name wherever one can stand.
const HARMLESS_KEYWORDS: [&str; 12] =
    ["comment", "data", "date", "day", "hour", "location", "month", "name", "timestamp", "type", "value", "year"];

/// The column `name`, on one line.
pub(crate) fn name(name: &str) -> String {
    // Backticks have no escapes, and Spark substitutes a variable for `${name}` even between them.
    if name.contains(char::is_control) || name.contains("${") {
        format!("IDENTIFIER({})", string(&quote_identifier(name)))
    } else if is_keyword(name) && !HARMLESS_KEYWORDS.iter().any(|word| word.eq_ignore_ascii_case(name)) {
        quote_identifier(name)
    } else {
        quote_if_needed(name).into_owned()
    }
}

/// A string literal on one line, with escapes for the characters that cannot be seen.
pub(crate) fn string(text: &str) -> String {
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    let mut literal = String::from(quote);
    for character in text.chars() {
        let is_unseen = character.is_control() || (character != ' ' && crate::missing::is_blank(character));
        // Spark substitutes a variable for `${name}`, even in a literal.
        let opens_variable = character == '{' && literal.ends_with('$');
        if is_unseen || opens_variable {
            literal += &format!("\\u{:04x}", u32::from(character));
            continue;
        }
        if character == quote || character == '\\' {
            literal.push('\\');
        }
        literal.push(character);
    }
    literal.push(quote);
    literal
}

/// The call of `function` on the expression `input` and on string literals.
pub(crate) fn call(function: &str, input: &str, texts: &[&str]) -> String {
    let literals: String = texts.iter().map(|text| format!(", {}", string(text))).collect();
    format!("{function}({input}{literals})")
}

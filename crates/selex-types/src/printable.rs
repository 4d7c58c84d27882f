//! Text that is safe to print on a terminal.

/// `text` with escapes for the characters that a terminal would obey, but for those in `kept`.
pub fn printable(text: &str, kept: &str) -> String {
    let mut printable = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            _ if kept.contains(character) => printable.push(character),
            '\n' | '\r' | '\t' => printable.extend(character.escape_default()),
            // The last two ranges turn the direction of the text that follows.
            '\0'..='\x1F' | '\x7F'..='\u{9F}' | '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => {
                printable += &format!("\\u{:04x}", u32::from(character));
            }
            _ => printable.push(character),
        }
    }
    printable
}

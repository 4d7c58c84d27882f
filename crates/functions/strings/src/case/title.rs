//! Title case: a capital at the start of each word, and small letters in the rest.

use selex_expr::prelude::*;
use selex_text::collation::{Case, Collator};

use super::letters::write_lower;
use crate::chars;
use crate::output::with_bytes;
use crate::unicode::is_nonspacing_mark;

/// Words end at spaces, as under the default collation.
pub(super) fn by_spaces(call: &mut Call<'_>) -> Result<ArrayRef> {
    let column = call.flat(0)?;
    let source = Bytes::new(&column).all();
    if call.fast_paths() && !source.is_empty() && source.is_ascii() {
        return ascii_by_spaces(&column);
    }
    call.write_rows(|out: &mut Vec<u8>, text: &str| {
        for word in text.split_inclusive(' ') {
            write_word(word, out);
        }
    })
}

/// Maps the whole buffer as if it were one text, and then mends the first letter of each row.
fn ascii_by_spaces(column: &ArrayRef) -> Result<ArrayRef> {
    let source = Bytes::new(column).all();
    let offsets = Bytes::new(column).rebased_offsets();
    let mut changed = source.to_vec();
    for (byte, &before) in changed[1..].iter_mut().zip(source) {
        *byte = if before == b' ' { byte.to_ascii_uppercase() } else { byte.to_ascii_lowercase() };
    }
    for &start in offsets.iter().take_while(|&&start| (start as usize) < source.len()) {
        changed[start as usize].make_ascii_uppercase();
    }
    with_bytes(column, changed)
}

/// Words end where Unicode's rules for letters and digits say, as under the other collations.
pub(super) fn by_word_breaks(mut text: &str, collator: Collator, out: &mut Vec<u8>) {
    while let Some(start) = text.find(char::is_alphanumeric) {
        let word = &text[start..start + word_length(&text[start..])];
        out.extend_from_slice(&text.as_bytes()[..start]);
        match collator.case_in_language(Case::Title, word).filter(|_| word.starts_with(char::is_alphabetic)) {
            Some(changed) => out.extend_from_slice(changed.as_bytes()),
            None => write_word(word, out),
        }
        text = &text[start + word.len()..];
    }
    out.extend_from_slice(text.as_bytes());
}

/// The bytes of the word that starts `text`. Some punctuation stays inside a word, as in `it's` and `1,5`.
fn word_length(text: &str) -> usize {
    // Each kana and Chinese character is a word by itself.
    let is_letter = |c: char| c.is_alphabetic() && !matches!(c, '\u{3040}'..='\u{9FFF}');
    let is_part = |c: char| is_letter(c) || c.is_numeric() || c == '_' || is_nonspacing_mark(c);
    if !text.starts_with(is_part) {
        return text.chars().next().map_or(0, char::len_utf8);
    }
    let ends_word = |&(at, c): &(usize, char)| {
        let is_between =
            |kind: &dyn Fn(char) -> bool| text[..at].ends_with(kind) && text[at + c.len_utf8()..].starts_with(kind);
        match c {
            '.' | '\'' | '’' => !is_between(&is_letter) && !is_between(&char::is_numeric),
            ':' | '·' => !is_between(&is_letter),
            ',' | ';' => !is_between(&char::is_numeric),
            _ => !is_part(c),
        }
    };
    text.char_indices().skip(1).find(ends_word).map_or(text.len(), |(at, _)| at)
}

fn write_word(word: &str, out: &mut Vec<u8>) {
    let Some(first) = word.chars().next() else { return };
    write_title(first, out);
    write_lower(word, first.len_utf8(), out);
}

/// The title case of a letter is its upper case, with all but the first letter of that small: `ß` becomes `Ss`.
fn write_title(c: char, out: &mut Vec<u8>) {
    if let Some(title) = single_title(c) {
        return chars::push(title, out);
    }
    if c == 'ŉ' {
        return out.extend_from_slice("ʼN".as_bytes());
    }
    for (index, upper) in c.to_uppercase().enumerate() {
        match upper {
            _ if index == 0 => chars::push(upper, out),
            // A Greek capital keeps its iota as a mark below it.
            'Ι' => chars::push('\u{345}', out),
            _ => chars::extend(upper.to_lowercase(), out),
        }
    }
}

/// The title case of ASCII, and of the letters for which Unicode has one that does not follow from the upper case.
fn single_title(c: char) -> Option<char> {
    match c {
        ..='\x7F' => Some(c.to_ascii_uppercase()),
        // Digraphs have a third form, of which only the first half is a capital.
        'Ǆ'..='ǆ' => Some('ǅ'),
        'Ǉ'..='ǉ' => Some('ǈ'),
        'Ǌ'..='ǌ' => Some('ǋ'),
        'Ǳ'..='ǳ' => Some('ǲ'),
        // Georgian has capitals, but starts no word with one.
        'ა'..='ჿ' => Some(c),
        // Greek letters with an iota below come in rows of eight small ones and their eight capitals.
        'ᾀ'..='ᾯ' => char::from_u32(u32::from(c) | 8),
        'ᾳ' | 'ᾼ' => Some('ᾼ'),
        'ῃ' | 'ῌ' => Some('ῌ'),
        'ῳ' | 'ῼ' => Some('ῼ'),
        _ => None,
    }
}

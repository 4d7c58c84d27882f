//! Title case: a capital at the start of each word, and small letters in the rest.

use selex_expr::prelude::*;
use selex_text::collation::{Case, Collator};

use super::column::write_lower;
use crate::chars;
use crate::text::with_bytes;
use crate::unicode::is_nonspacing_mark;

/// Words end at spaces, as under the default collation.
pub(super) fn by_spaces(call: &mut Call<'_>) -> Result<ArrayRef> {
    let column = call.flat(0)?;
    let (source, offsets) = (Bytes::new(&column).all(), Bytes::new(&column).rebased_offsets());
    if !source.is_ascii() || source.is_empty() {
        return call.write_rows(|out: &mut Vec<u8>, text: &str| {
            text.split_inclusive(' ').for_each(|word| write_word(word, out));
        });
    }
    let mut changed = source.to_vec();
    for (byte, &before) in changed[1..].iter_mut().zip(source) {
        *byte = if before == b' ' { byte.to_ascii_uppercase() } else { byte.to_ascii_lowercase() };
    }
    for &start in offsets.iter().take_while(|&&start| (start as usize) < source.len()) {
        changed[start as usize].make_ascii_uppercase();
    }
    with_bytes(&column, changed)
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

fn word_length(text: &str) -> usize {
    let is_letter = |c: char| c.is_alphabetic() && !matches!(c, '\u{3040}'..='\u{9FFF}');
    let is_part = |c: char| is_letter(c) || c.is_numeric() || c == '_' || is_nonspacing_mark(c);
    let ends = |&(at, c): &(usize, char)| {
        let is_between =
            |kind: &dyn Fn(char) -> bool| text[..at].ends_with(kind) && text[at + c.len_utf8()..].starts_with(kind);
        match c {
            _ if !text.starts_with(is_part) => true,
            '.' | '\'' | '’' => !is_between(&is_letter) && !is_between(&char::is_numeric),
            ':' | '·' => !is_between(&is_letter),
            ',' | ';' => !is_between(&char::is_numeric),
            _ => !is_part(c),
        }
    };
    text.char_indices().skip(1).find(ends).map_or(text.len(), |(at, _)| at)
}

fn write_word(word: &str, out: &mut Vec<u8>) {
    let Some(first) = word.chars().next() else { return };
    write_title(first, out);
    write_lower(word, first.len_utf8(), out);
}

/// The title case of a letter is its upper case, with all but the first letter of that small, and these exceptions.
fn write_title(c: char, out: &mut Vec<u8>) {
    let exception = match c {
        ..='\x7F' => c.to_ascii_uppercase(),
        'Ǆ'..='ǆ' => 'ǅ',
        'Ǉ'..='ǉ' => 'ǈ',
        'Ǌ'..='ǌ' => 'ǋ',
        'Ǳ'..='ǳ' => 'ǲ',
        'ა'..='ჿ' => c,
        'ᾀ'..='ᾯ' => char::from_u32(u32::from(c) | 8).unwrap_or(c),
        'ᾳ' | 'ᾼ' => 'ᾼ',
        'ῃ' | 'ῌ' => 'ῌ',
        'ῳ' | 'ῼ' => 'ῼ',
        'ŉ' => return out.extend_from_slice("ʼN".as_bytes()),
        _ => {
            let mut upper = c.to_uppercase();
            let first = upper.next();
            // A Greek capital keeps its iota as a mark below it.
            let rest = upper.flat_map(|rest| if rest == 'Ι' { '\u{345}' } else { rest }.to_lowercase());
            return first.into_iter().chain(rest).for_each(|c| chars::push(c, out));
        }
    };
    chars::push(exception, out);
}

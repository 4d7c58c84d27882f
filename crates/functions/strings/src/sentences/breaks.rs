//! Where Java's `BreakIterator` ends sentences and words.

use std::sync::LazyLock;

use regex_automata::meta::Regex;

use crate::unicode::{CharSet, char_set};

/// The sentences of `text`, which together are all of it.
pub(super) fn sentences(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let sentence;
        (sentence, text) = text.split_at(sentence_length(text.chars().next().map(|_| text)?));
        Some(sentence)
    })
}

/// The words of `text` that start with a letter or a digit.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    static FIRST: CharSet = char_set!(r"[\p{L}\p{Nd}&&[\x00-\x{FFFF}]]");
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        let (kanji, kana_marks) = (r"\x{3005}\x{4E00}-\x{9FA5}\x{F900}-\x{FA2D}", r"\x{3099}-\x{309C}\x{30FB}\x{30FC}");
        let (katakana, hiragana) = (r"\x{30A1}-\x{30FA}\x{30FD}\x{30FE}", r"\x{3041}-\x{3094}\x{309D}\x{309E}");
        let marks = r"[\p{Mn}\p{Me}\p{Cf}]*";
        let letters = format!(r"(?:[\p{{L}}\p{{Mc}}--[{kanji}{kana_marks}{katakana}{hiragana}]]{marks})+");
        let word = format!(r#"{letters}(?:[\p{{Pd}}\p{{Pc}}\x{{2027}}"'.]{letters})*[।॥]?"#);
        let digits = format!(r"(?:\p{{N}}{marks})+");
        let number = format!(r#"{digits}(?:["',٫.]{digits})*"#);
        let from_number = format!("{number}(?:{word}{number})*(?:{word}|[%&¢٪‰‱])?");
        let pattern = format!(
            r"{word}(?:{from_number})?|[\p{{Sc}}#.--¢]?{from_number}|[{katakana}{kana_marks}]+|[{hiragana}{kana_marks}]+|[{kanji}]+"
        );
        Regex::new(&pattern).expect("the pattern of a word is valid")
    });
    WORD.find_iter(text).map(|found| &text[found.range()]).filter(|word| word.starts_with(|c| FIRST.contains(c)))
}

/// What a character means for the end of a sentence.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Lowercase,
    OtherLetter,
    Space,
    /// A straight quote, which may open or close.
    Quote,
    Closing,
    Period,
    /// `!` or `?`
    Terminator,
    Danda,
    Paragraph,
    /// A digit or a comma, which starts no sentence.
    Inner,
    /// Opening punctuation, or any other symbol.
    Opening,
    Mark,
}

/// What has been seen since the last point at which the sentence surely went on.
#[derive(Clone, Copy, PartialEq)]
enum State {
    Inside,
    Period,
    PeriodQuote,
    PeriodSpace,
    PeriodSpaces,
    PeriodOpening,
    /// As `PeriodOpening`, after a quote or several spaces. Java gives up here on all but a letter or more punctuation.
    LateOpening,
    Terminated,
    TerminatedSpace,
}

/// A period ends a sentence only if what follows looks like the start of another.
fn sentence_length(text: &str) -> usize {
    use {Kind as K, State as S};
    let mut state = S::Inside;
    // Where the sentence ends if the text does, and where if the period proves to end it.
    let (mut sure, mut tentative) = (text.ceil_char_boundary(1), 0);
    for (at, c) in text.char_indices() {
        state = match (state, kind(c)) {
            (_, K::Mark) => state,
            (S::PeriodQuote | S::PeriodSpaces, K::Opening) | (S::PeriodSpaces, K::Quote) => S::LateOpening,
            (S::LateOpening, K::Opening | K::Quote) => S::PeriodOpening,
            (S::LateOpening, K::Lowercase | K::OtherLetter) => return tentative,
            (S::LateOpening, _) => return sure,
            (_, K::Paragraph) => return at + c.len_utf8(),
            (S::Terminated, K::Terminator | K::Period | K::Closing | K::Quote) => S::Terminated,
            (S::Terminated | S::TerminatedSpace, K::Space) => S::TerminatedSpace,
            (S::Terminated | S::TerminatedSpace, _) => return at,
            (_, K::Terminator) => S::Terminated,
            (_, K::Danda) => S::TerminatedSpace,
            (_, K::Period) | (S::Period | S::PeriodQuote, K::Closing) => S::Period,
            (S::Inside, _) => S::Inside,
            (S::Period | S::PeriodQuote, K::Quote) => S::PeriodQuote,
            (S::Period | S::PeriodQuote, K::Space) => S::PeriodSpace,
            (S::PeriodSpace | S::PeriodSpaces, K::Space) => S::PeriodSpaces,
            (_, K::Opening | K::Quote) => S::PeriodOpening,
            (S::Period, K::Lowercase | K::OtherLetter) | (S::PeriodSpace, K::Lowercase) => S::Inside,
            (_, K::Lowercase | K::OtherLetter) => return tentative,
            _ => S::Inside,
        };
        match state {
            S::Inside | S::Terminated | S::TerminatedSpace => sure = at + c.len_utf8(),
            S::PeriodOpening | S::LateOpening => {}
            _ => tentative = at + c.len_utf8(),
        }
    }
    if tentative == text.len() { tentative } else { sure }
}

fn kind(c: char) -> Kind {
    static KINDS: [(CharSet, Kind); 6] = [
        (char_set!(r"\p{Ll}"), Kind::Lowercase),
        (char_set!(r"\p{L}"), Kind::OtherLetter),
        (char_set!(r"[\t\n\f\r\x{2028}\p{Zs}]"), Kind::Space),
        (char_set!(r"[\p{N},]"), Kind::Inner),
        (char_set!(r"[\p{Pe}\p{Pf}]"), Kind::Closing),
        (char_set!(r"[\p{Mn}\p{Me}\p{Cf}]"), Kind::Mark),
    ];
    match c {
        'a'..='z' => Kind::Lowercase,
        '"' | '\'' => Kind::Quote,
        '.' | '．' => Kind::Period,
        '!' | '?' | '。' | '！' | '？' => Kind::Terminator,
        '।' | '॥' => Kind::Danda,
        '\u{2029}' => Kind::Paragraph,
        _ => KINDS.iter().find(|(set, _)| set.contains(c)).map_or(Kind::Opening, |&(_, kind)| kind),
    }
}

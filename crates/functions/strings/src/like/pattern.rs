//! `LIKE` patterns.

use memchr::memmem::Finder;
use selex_types::{Result, bail};

use crate::chars;
use crate::search::column::Place;

/// The parts between the `%`s. The first must match at the start, the last at the end, and the others anywhere in order.
pub(super) struct LikePattern {
    parts: Vec<Part>,
}

/// Literal texts with a `_` between each two.
struct Part {
    texts: Vec<Vec<u8>>,
    first: Finder<'static>,
}

impl LikePattern {
    pub(super) fn new(pattern: &str, escape: char) -> Result<LikePattern> {
        let (mut parts, mut texts, mut text) = (Vec::new(), Vec::new(), Vec::new());
        let mut rest = pattern.chars();
        while let Some(next) = rest.next() {
            match next {
                _ if next == escape => match rest.next() {
                    Some(escaped) if matches!(escaped, '%' | '_') || escaped == escape => {
                        chars::push(escaped, &mut text)
                    }
                    Some(other) => bail!(
                        "INVALID_FORMAT.ESC_IN_THE_MIDDLE",
                        "The pattern '{pattern}' escapes '{other}'. Only %, _ and {escape} itself can be escaped."
                    ),
                    None => bail!(
                        "INVALID_FORMAT.ESC_AT_THE_END",
                        "The pattern '{pattern}' ends with its escape character. Double it to match it."
                    ),
                },
                '_' => texts.push(std::mem::take(&mut text)),
                '%' => parts.push(Part::new(std::mem::take(&mut texts), std::mem::take(&mut text))),
                _ => chars::push(next, &mut text),
            }
        }
        parts.push(Part::new(texts, text));
        Ok(LikePattern { parts })
    }

    /// The text and where it must be, if that is all that the pattern asks.
    pub(super) fn as_search(&self) -> Option<(&[u8], Place)> {
        match &self.parts[..] {
            [prefix, rest] if rest.literal()?.is_empty() => Some((prefix.literal()?, Place::Start)),
            [rest, suffix] if rest.literal()?.is_empty() => Some((suffix.literal()?, Place::End)),
            [before, middle, after] if before.literal()?.is_empty() && after.literal()?.is_empty() => {
                Some((middle.literal()?, Place::Anywhere))
            }
            _ => None,
        }
    }

    pub(super) fn matches(&self, text: &[u8]) -> bool {
        match &self.parts[..] {
            [first, middle @ .., last] => {
                let between = first.strip_prefix(text).and_then(|rest| last.strip_suffix(rest));
                between.and_then(|rest| middle.iter().try_fold(rest, |rest, part| part.skip_past(rest))).is_some()
            }
            parts => parts[0].strip_prefix(text).is_some_and(<[u8]>::is_empty),
        }
    }
}

impl Part {
    fn new(mut texts: Vec<Vec<u8>>, last: Vec<u8>) -> Part {
        texts.push(last);
        Part { first: Finder::new(&texts[0]).into_owned(), texts }
    }

    fn literal(&self) -> Option<&[u8]> {
        (self.texts.len() == 1).then(|| &self.texts[0][..])
    }

    fn strip_prefix<'a>(&self, text: &'a [u8]) -> Option<&'a [u8]> {
        self.texts[1..].iter().try_fold(text.strip_prefix(&self.texts[0][..])?, |rest, literal| {
            let width = rest.first()?.leading_ones().max(1) as usize;
            rest.get(width..)?.strip_prefix(&literal[..])
        })
    }

    fn strip_suffix<'a>(&self, text: &'a [u8]) -> Option<&'a [u8]> {
        let (last, others) = self.texts.split_last()?;
        others.iter().try_rfold(text.strip_suffix(&last[..])?, |rest, literal| {
            rest[..rest.iter().rposition(|&byte| chars::is_start(byte))?].strip_suffix(&literal[..])
        })
    }

    /// What follows the first match in `text`.
    fn skip_past<'a>(&self, mut text: &'a [u8]) -> Option<&'a [u8]> {
        loop {
            text = &text[self.first.find(text)?..];
            if let Some(rest) = self.strip_prefix(text) {
                return Some(rest);
            }
            text = text.get(text.first()?.leading_ones().max(1) as usize..)?;
        }
    }
}

//! `LIKE` patterns.

use std::ops::{ControlFlow, Range};

use selex_types::condition::INVALID_FORMAT;
use selex_types::{Result, bail};

use crate::chars;
use crate::search::column::Place;
use crate::text::Text;

/// The parts between the `%`s. The first must match at the start, the last at the end, and the others anywhere in order.
pub(super) struct LikePattern {
    parts: Vec<Part>,
}

/// Literal texts with a `_` between each two.
struct Part {
    texts: Vec<Vec<u8>>,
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
                        INVALID_FORMAT::ESC_IN_THE_MIDDLE,
                        "The pattern '{pattern}' escapes '{other}'. Only %, _ and {escape} itself can be escaped."
                    ),
                    None => bail!(
                        INVALID_FORMAT::ESC_AT_THE_END,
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

    #[inline]
    pub(super) fn matches(&self, text: Text) -> bool {
        match &self.parts[..] {
            [first, middle @ .., last] => {
                let ends = first.end_from(text.bytes(), 0).zip(last.start_at_end(text.bytes()));
                let Some((start, end)) = ends.filter(|(start, end)| start <= end) else { return false };
                middle.iter().try_fold(start, |from, part| part.first_end(text, from..end)).is_some()
            }
            parts => parts[0].end_from(text.bytes(), 0) == Some(text.len()),
        }
    }
}

impl Part {
    fn new(mut texts: Vec<Vec<u8>>, last: Vec<u8>) -> Part {
        texts.push(last);
        Part { texts }
    }

    fn literal(&self) -> Option<&[u8]> {
        (self.texts.len() == 1).then(|| &self.texts[0][..])
    }

    /// The end of the match that starts at `at`.
    #[inline(always)]
    fn end_from(&self, text: &[u8], mut at: usize) -> Option<usize> {
        for (index, literal) in self.texts.iter().enumerate() {
            if index > 0 {
                at += text.get(at)?.leading_ones().max(1) as usize;
            }
            at += chars::starts_with(&text[at..], literal).then_some(literal.len())?;
        }
        Some(at)
    }

    /// The start of the match that ends the text.
    #[inline(always)]
    fn start_at_end(&self, text: &[u8]) -> Option<usize> {
        let mut at = text.len();
        for (index, literal) in self.texts.iter().rev().enumerate() {
            if index > 0 {
                at = text[..at].iter().rposition(|&byte| chars::is_start(byte))?;
            }
            at = at.checked_sub(literal.len()).filter(|&start| chars::starts_with(&text[start..], literal))?;
        }
        Some(at)
    }

    /// The end of the first match that lies within `part` of the text.
    #[inline(always)]
    fn first_end(&self, text: Text, part: Range<usize>) -> Option<usize> {
        let (bytes, mut end) = (&text.bytes()[..part.end], None);
        if self.texts[0].is_empty() {
            let mut starts =
                (part.start..=part.end).filter(|&at| bytes.get(at).is_none_or(|&byte| chars::is_start(byte)));
            return starts.find_map(|at| self.end_from(bytes, at));
        }
        text.for_each(
            part,
            &self.texts[0],
            true,
            #[inline(always)]
            |at| {
                end = self.end_from(bytes, at);
                if end.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            },
        );
        end
    }
}

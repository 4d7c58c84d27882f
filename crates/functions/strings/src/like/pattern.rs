//! `LIKE` patterns, matched greedily.
//!
//! A pattern is cut at each `%` into parts of a fixed number of characters. Taking the leftmost match of each part
//! leaves the most room for the later ones, so nothing is ever tried again, and no pattern takes longer than the
//! product of its length and the text's.

use std::ops::{ControlFlow, Range};

use selex_types::condition::INVALID_FORMAT;
use selex_types::{Result, bail};

use crate::blocks::Overlap;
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
        let mut parts = Vec::new();
        let mut texts = Vec::new();
        let mut text = Vec::new();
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

    /// The longest text that a match must have somewhere between its first part and its last.
    pub(super) fn longest_inner_text(&self) -> Option<&[u8]> {
        let [_, middle @ .., _] = &self.parts[..] else { return None };
        middle.iter().flat_map(|part| &part.texts).map(Vec::as_slice).max_by_key(|text| text.len())
    }

    #[inline]
    pub(super) fn matches(&self, text: Text) -> bool {
        let [first, middle @ .., last] = &self.parts[..] else {
            return self.parts[0].end_from(text.bytes(), 0) == Some(text.len());
        };
        let Some(mut from) = first.end_from(text.bytes(), 0) else { return false };
        let Some(end) = last.start_at_end(text.bytes()) else { return false };
        if from > end {
            return false;
        }
        for part in middle {
            match part.first_end(text, from..end) {
                Some(after) => from = after,
                None => return false,
            }
        }
        true
    }
}

impl Part {
    fn new(mut texts: Vec<Vec<u8>>, last: Vec<u8>) -> Part {
        texts.push(last);
        Part { texts }
    }

    fn literal(&self) -> Option<&[u8]> {
        match &self.texts[..] {
            [only] => Some(only),
            _ => None,
        }
    }

    /// The end of the match that starts at `at`.
    #[inline(always)]
    fn end_from(&self, text: &[u8], mut at: usize) -> Option<usize> {
        for (index, literal) in self.texts.iter().enumerate() {
            if index > 0 {
                // A `_` takes one character, whose first byte tells its length.
                at += text.get(at)?.leading_ones().max(1) as usize;
            }
            if !chars::starts_with(&text[at..], literal) {
                return None;
            }
            at += literal.len();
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
            at = at.checked_sub(literal.len())?;
            if !chars::starts_with(&text[at..], literal) {
                return None;
            }
        }
        Some(at)
    }

    /// The end of the first match that lies within `part` of the text.
    #[inline(always)]
    fn first_end(&self, text: Text, part: Range<usize>) -> Option<usize> {
        let bytes = &text.bytes()[..part.end];
        if self.texts[0].is_empty() {
            let mut starts =
                (part.start..=part.end).filter(|&at| bytes.get(at).is_none_or(|&byte| chars::is_start(byte)));
            return starts.find_map(|at| self.end_from(bytes, at));
        }
        let mut end = None;
        text.for_each_occurrence(
            part,
            &self.texts[0],
            Overlap::Allowed,
            #[inline(always)]
            |at| {
                end = self.end_from(bytes, at);
                if end.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            },
        );
        end
    }
}

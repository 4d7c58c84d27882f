//! Finds a text in another under any collation.

use std::ops::{ControlFlow, Range};

use selex_text::collation::Collator;

use crate::text::Text;

/// A text to look for. An empty one occurs nowhere.
#[derive(Clone, Copy)]
pub(super) struct Finder<'a> {
    collator: Collator,
    needle: &'a [u8],
}

impl<'a> Finder<'a> {
    #[inline(always)]
    pub(super) fn new(collator: Collator, needle: &'a [u8]) -> Self {
        Finder { collator, needle }
    }

    /// Without the trailing spaces that an `RTRIM` collation ignores.
    #[inline(always)]
    pub(super) fn trimmed(collator: Collator, needle: &'a [u8]) -> Self {
        match needle {
            [.., b' '] => Finder::new(collator, collator.significant(Text::new(needle).as_str()).as_bytes()),
            _ => Finder::new(collator, needle),
        }
    }

    #[inline(always)]
    pub(super) fn is_empty(self) -> bool {
        self.needle.is_empty()
    }

    /// Visits the occurrences from the left, with no overlap.
    #[inline(always)]
    pub(super) fn for_each(self, text: Text, mut found: impl FnMut(Range<usize>) -> ControlFlow<()>) {
        if self.collator.is_binary() {
            return text.for_each(0, self.needle, |start| found(start..start + self.needle.len()));
        }
        let (text, mut from) = (text.as_str(), 0);
        while let Some(next) = self.collated(text, from).filter(|next| found(next.clone()).is_continue()) {
            from = next.end;
        }
    }

    #[inline(always)]
    pub(super) fn count(self, text: Text) -> usize {
        let mut count = 0;
        self.for_each(text, |_| {
            count += 1;
            ControlFlow::Continue(())
        });
        count
    }

    /// Every occurrence that starts at or after `from`, even inside the one before.
    #[inline(always)]
    pub(super) fn overlapping(self, text: Text, mut from: usize) -> impl Iterator<Item = Range<usize>> {
        let string = if self.collator.is_binary() { None } else { Some(text.as_str()) };
        std::iter::from_fn(move || {
            let mut next = None;
            match string {
                Some(string) => next = self.collated(string, string.ceil_char_boundary(from)),
                None => text.for_each(from, self.needle, |at| {
                    next = Some(at..at + self.needle.len());
                    ControlFlow::Break(())
                }),
            }
            next.inspect(|next| from = next.start + 1)
        })
    }

    /// Going backwards from the byte `last`, the occurrence that starts after `skipped` others.
    #[inline(always)]
    pub(super) fn nth_back(self, text: Text, last: usize, skipped: usize) -> Option<Range<usize>> {
        let earlier = || self.overlapping(text, 0).take_while(|found| found.start <= last);
        if skipped == 0 { earlier().last() } else { earlier().nth(earlier().count().checked_sub(skipped + 1)?) }
    }

    #[inline(never)]
    fn collated(self, text: &str, from: usize) -> Option<Range<usize>> {
        let needle = Some(Text::new(self.needle).as_str()).filter(|needle| !needle.is_empty())?;
        let mut starts = text[from..].char_indices().map(|(at, _)| from + at);
        starts.find_map(|start| Some(start..start + self.collator.match_prefix(&text[start..], needle)?))
    }
}

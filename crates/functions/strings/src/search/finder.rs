//! Finds a text in another under any collation.

use std::ops::{ControlFlow, Range};

use selex_text::collation::Collator;
use smallvec::SmallVec;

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

    /// Visits the occurrences that start at or after the byte `from`. See [`crate::needle::for_each`].
    #[inline(always)]
    pub(super) fn for_each(
        self,
        text: Text,
        from: usize,
        overlap: bool,
        mut found: impl FnMut(Range<usize>) -> ControlFlow<()>,
    ) {
        match self.collator.is_binary() {
            true => text.for_each(
                from..text.len(),
                self.needle,
                overlap,
                #[inline(always)]
                |at| found(at..at + self.needle.len()),
            ),
            // Given the list and not the closure, the slow path leaves the closure's state in registers.
            false => _ = self.collated(text.as_str(), from, overlap).into_iter().try_for_each(found),
        }
    }

    /// The number of occurrences that start at or before the byte `last`, and the last of them.
    #[inline(always)]
    pub(super) fn count(self, text: Text, last: usize, overlap: bool) -> (usize, Range<usize>) {
        let mut seen = (0, 0..0);
        self.for_each(
            text,
            0,
            overlap,
            #[inline(always)]
            |found| {
                if found.start > last {
                    return ControlFlow::Break(());
                }
                seen = (seen.0 + 1, found);
                ControlFlow::Continue(())
            },
        );
        seen
    }

    /// From the byte `from` on, the occurrence after `skipped` others, which it may overlap.
    #[inline(always)]
    pub(super) fn nth(self, text: Text, from: usize, mut skipped: usize) -> Option<Range<usize>> {
        let mut wanted = None;
        self.for_each(
            text,
            from,
            true,
            #[inline(always)]
            |found| {
                if skipped == 0 {
                    wanted = Some(found);
                    return ControlFlow::Break(());
                }
                skipped -= 1;
                ControlFlow::Continue(())
            },
        );
        wanted
    }

    /// Like [`nth`](Self::nth), going backwards from the byte `last`.
    #[inline(always)]
    pub(super) fn nth_back(self, text: Text, last: usize, skipped: usize) -> Option<Range<usize>> {
        let (count, nearest) = self.count(text, last, true);
        let before = count.checked_sub(skipped + 1)?;
        if skipped == 0 { Some(nearest) } else { self.nth(text, 0, before) }
    }

    #[inline(never)]
    fn collated(self, text: &str, mut free: usize, overlap: bool) -> SmallVec<[Range<usize>; 8]> {
        let needle = Text::new(self.needle).as_str();
        let found = text.char_indices().filter_map(|(start, _)| {
            let end = start + self.collator.match_prefix(&text[start..], Some(needle).filter(|_| start >= free)?)?;
            free = if overlap { start } else { end };
            Some(start..end).filter(|found| !found.is_empty())
        });
        found.collect()
    }
}

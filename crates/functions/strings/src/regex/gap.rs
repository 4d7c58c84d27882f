//! The text between two matches.
//!
//! Java searches UTF-16, so an empty match can fall between the two halves of a character such as an emoji. Spark
//! then writes each half as `?`.

use crate::text::Text;

/// The bytes of a character that has two halves in UTF-16.
const PAIR_BYTES: usize = 4;

#[derive(Clone, Copy)]
pub(crate) struct Gap {
    /// Whether the second half of a character comes before `start`.
    starts_with_half: bool,
    start: usize,
    end: usize,
    /// Whether the first half of a character comes after `end`.
    ends_with_half: bool,
}

impl Gap {
    #[inline(always)]
    pub(super) fn whole(text: &str) -> Gap {
        Gap { starts_with_half: false, start: 0, end: text.len(), ends_with_half: false }
    }

    #[inline(always)]
    pub(super) fn up_to(self, end: usize) -> Gap {
        Gap { end, ..self }
    }

    #[inline(always)]
    pub(super) fn after(self, start: usize) -> Gap {
        Gap { starts_with_half: false, start, ..self }
    }

    /// The part that ends inside the character at the byte `at`.
    pub(super) fn up_to_middle_of(self, at: usize) -> Gap {
        Gap { end: at, ends_with_half: true, ..self }
    }

    /// The part that starts inside the character at the byte `at`.
    pub(super) fn after_middle_of(self, at: usize) -> Gap {
        Gap { starts_with_half: true, start: at + PAIR_BYTES, ..self }
    }

    #[inline(always)]
    pub(crate) fn write(self, text: Text, out: &mut Vec<u8>) {
        if self.starts_with_half {
            out.push(b'?');
        }
        text.write::<32>(self.start..self.end, out);
        if self.ends_with_half {
            out.push(b'?');
        }
    }

    /// The gap for a caller that puts nothing between the halves of a character, which then stays whole.
    #[inline]
    pub(crate) fn rejoined(self) -> Gap {
        let start = if self.starts_with_half { self.start - PAIR_BYTES } else { self.start };
        Gap { starts_with_half: false, start, end: self.end, ends_with_half: false }
    }

    /// Whether it lies between the start of the text and a match that starts there too.
    pub(crate) fn is_before_start(self) -> bool {
        self.end == 0 && !self.ends_with_half
    }
}

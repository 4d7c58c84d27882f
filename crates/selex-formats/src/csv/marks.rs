//! Finds the marks of a CSV text: the bytes that give it structure, such as separators, quotes and line breaks.
//!
//! Each 64 bytes become a bit mask, and the set bits become a list of positions. The tokenizer then hops from mark to
//! mark and never looks at the bytes between them. It branches once for each mark, and not for each byte.

use selex_types::simd;

/// How much text is searched at once: little enough for the positions to stay in the first-level cache.
const WINDOW: usize = 4096;
pub(super) const BLOCK: usize = 64;

/// The positions in a text of any of five bytes, in order.
pub(super) struct Marks<'a> {
    text: &'a [u8],
    wanted: [u8; 5],
    /// Without them, each byte is tested by itself.
    fast_paths: bool,
    /// How much of the text has been searched.
    searched: usize,
    /// The positions in the latest window. It has a block of slack, because they are written eight at a time.
    found: Vec<u32>,
    /// How many of `found` are valid.
    count: usize,
    /// How many of them have been passed.
    cursor: usize,
}

impl<'a> Marks<'a> {
    /// `text` must be shorter than 4 GB. A byte may be repeated in `wanted`.
    pub(super) fn new(text: &'a [u8], wanted: [u8; 5], fast_paths: bool) -> Self {
        Self {
            text,
            wanted,
            fast_paths,
            searched: 0,
            found: vec![0; text.len().min(WINDOW) + BLOCK],
            count: 0,
            cursor: 0,
        }
    }

    /// The next position, or the length of the text when there is none.
    #[inline(always)]
    pub(super) fn peek(&mut self) -> usize {
        if self.cursor == self.count {
            self.search();
        }
        self.found[self.cursor] as usize
    }

    /// Passes the position that [`Self::peek`] gave.
    #[inline(always)]
    pub(super) fn advance(&mut self) {
        self.cursor += 1;
    }

    /// Passes the next position, and returns it.
    #[inline(always)]
    pub(super) fn pass(&mut self) -> usize {
        let position = self.peek();
        self.advance();
        position
    }

    /// Starts again from an earlier `position`.
    pub(super) fn rewind(&mut self, position: usize) {
        self.searched = position;
        self.cursor = self.count;
    }

    /// Passes every position before `position`.
    #[inline]
    pub(super) fn skip_to(&mut self, position: usize) {
        if position >= self.searched {
            self.searched = position;
            self.cursor = self.count;
            return;
        }
        while self.cursor < self.count && (self.found[self.cursor] as usize) < position {
            self.cursor += 1;
        }
    }

    /// Fills `found` from the next window that has a mark, or else with the end of the text.
    #[inline(never)]
    fn search(&mut self) {
        let mut count = 0;
        while count == 0 && self.searched < self.text.len() {
            let window = &self.text[self.searched..self.text.len().min(self.searched + WINDOW)];
            let (blocks, tail) = if self.fast_paths { window.as_chunks::<BLOCK>() } else { (&[][..], window) };
            let mut base = self.searched as u32;
            for block in blocks {
                count += write_positions(simd::equal_to_any(block, self.wanted), base, &mut self.found[count..]);
                base += BLOCK as u32;
            }
            for (offset, byte) in tail.iter().enumerate() {
                self.found[count] = base + offset as u32;
                count += usize::from(self.wanted.contains(byte));
            }
            self.searched += window.len();
        }
        if count == 0 {
            self.found[0] = self.text.len() as u32;
            count = 1;
        }
        self.count = count;
        self.cursor = 0;
    }
}

/// Writes the position of each set bit, and returns how many there are. Writing too many is cheaper than a branch.
#[inline(always)]
fn write_positions(mut bits: u64, base: u32, out: &mut [u32]) -> usize {
    let count = bits.count_ones() as usize;
    for eight in out[..BLOCK].as_chunks_mut::<8>().0 {
        for position in eight {
            *position = base.wrapping_add(bits.trailing_zeros());
            bits &= bits.wrapping_sub(1);
        }
        if bits == 0 {
            break;
        }
    }
    count
}

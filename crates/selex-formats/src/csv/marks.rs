//! Finds the bytes that give CSV its structure, 64 at a time, so that the tokenizer never looks at the others.

use selex_types::simd;

/// How much text is searched at once: little enough for the positions to stay in the first-level cache.
const WINDOW: usize = 4096;
pub(super) const BLOCK: usize = 64;

/// The positions in a text of any of five bytes, in order.
pub(super) struct Marks<'a> {
    text: &'a [u8],
    wanted: [u8; 5],
    searched: usize,
    /// Has a block of slack, because [`Self::search`] writes eight positions at a time.
    found: Vec<u32>,
    count: usize,
    cursor: usize,
}

impl<'a> Marks<'a> {
    /// `text` must be shorter than 4 GB. A byte may be repeated in `wanted`.
    pub(super) fn new(text: &'a [u8], wanted: [u8; 5]) -> Self {
        Self { text, wanted, searched: 0, found: vec![0; text.len().min(WINDOW) + BLOCK], count: 0, cursor: 0 }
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

    /// Passes every position before `position`.
    #[inline]
    pub(super) fn skip_to(&mut self, position: usize) {
        if position >= self.searched {
            (self.searched, self.cursor) = (position, self.count);
            return;
        }
        while self.cursor < self.count && (self.found[self.cursor] as usize) < position {
            self.cursor += 1;
        }
    }

    #[inline(never)]
    fn search(&mut self) {
        let mut count = 0;
        while count == 0 && self.searched < self.text.len() {
            let window = &self.text[self.searched..self.text.len().min(self.searched + WINDOW)];
            let (blocks, tail) = window.as_chunks::<BLOCK>();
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
            (self.found[0], count) = (self.text.len() as u32, 1);
        }
        (self.count, self.cursor) = (count, 0);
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

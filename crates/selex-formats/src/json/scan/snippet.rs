//! Short text that is expected again, in a form that compares with the next block of a document in a few instructions.

use super::Block;

/// Up to one block of text, as words with a mask for the bytes that count.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Snippet {
    words: [u64; 4],
    masks: [u64; 4],
    pub(super) length: usize,
}

impl Snippet {
    /// It never matches, since its words have bits that its masks lack.
    pub(crate) const NONE: Snippet = Snippet { words: [1; 4], masks: [0; 4], length: 0 };

    /// The snippet of as much of `text` as fits, and the rest.
    pub(crate) fn split(text: &[u8]) -> (Snippet, &[u8]) {
        let (head, rest) = text.split_at(text.len().min(size_of::<Block>()));
        let mut masks = Block::default();
        masks[..head.len()].fill(0xFF);
        let bytes = selex_types::simd::padded(head);
        (Snippet { words: words(&bytes), masks: words(&masks), length: head.len() }, rest)
    }

    /// Whether `block` starts with this text.
    #[inline(always)]
    pub(super) fn begins(&self, block: &Block) -> bool {
        let found = words(block);
        let difference = |index: usize| (found[index] & self.masks[index]) ^ self.words[index];
        let is_short = self.length <= size_of::<Block>() / 2;
        difference(0) | difference(1) == 0 && (is_short || difference(2) | difference(3) == 0)
    }
}

#[inline(always)]
fn words(block: &Block) -> [u64; 4] {
    std::array::from_fn(|index| u64::from_ne_bytes(block.as_chunks().0[index]))
}

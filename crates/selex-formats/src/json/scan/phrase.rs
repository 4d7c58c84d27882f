//! Short text that is expected again, in a form that compares without a branch.

use super::Block;

/// Up to one block of text.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Phrase {
    words: [u64; 4],
    masks: [u64; 4],
    pub(super) length: usize,
}

impl Phrase {
    /// It never matches.
    pub(crate) const NONE: Phrase = Phrase { words: [1; 4], masks: [0; 4], length: 0 };

    /// The phrase of as much of `text` as fits, and the rest.
    pub(crate) fn split(text: &[u8]) -> (Phrase, &[u8]) {
        let (mut bytes, mut masks) = (Block::default(), Block::default());
        let (head, rest) = text.split_at(text.len().min(bytes.len()));
        bytes[..head.len()].copy_from_slice(head);
        masks[..head.len()].fill(0xFF);
        (Phrase { words: words(&bytes), masks: words(&masks), length: head.len() }, rest)
    }

    #[inline(always)]
    pub(super) fn begins(&self, block: &Block) -> bool {
        let found = words(block);
        let differs = |index: usize| found[index] & self.masks[index] ^ self.words[index];
        differs(0) | differs(1) == 0 && (self.length <= 16 || differs(2) | differs(3) == 0)
    }
}

#[inline(always)]
fn words(block: &Block) -> [u64; 4] {
    std::array::from_fn(|index| u64::from_ne_bytes(block.as_chunks().0[index]))
}

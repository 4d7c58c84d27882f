//! Finding and writing characters in UTF-8 bytes.

use selex_types::simd::padded;

/// Whether `byte` is the first of a character.
#[inline]
pub(crate) fn is_start(byte: u8) -> bool {
    // The others start with the bits `10`, which makes them the lowest as signed numbers.
    byte as i8 >= -0x40
}

/// Where the text goes on after `skipped` characters; its end if it has no more.
///
/// It counts eight bytes at a time, with one counter in each byte of a word (SWAR).
#[inline]
pub(crate) fn offset(text: &[u8], mut skipped: usize) -> usize {
    if skipped >= text.len() {
        return text.len();
    }
    const ONES: u64 = 0x0101_0101_0101_0101;
    for at in (0..text.len()).step_by(8) {
        // A byte starts a character unless its top bits are `10`. Each byte of `starts` counts those up to it.
        let word = u64::from_le_bytes(padded(&text[at..]));
        let starts = ((!word | word << 1) >> 7 & ONES).wrapping_mul(ONES);
        let in_word = (starts >> 56) as usize;
        if in_word > skipped {
            // Adding this sets the top bit of each counter that is above `skipped`.
            let beyond = (starts + (0x7F - skipped as u64) * ONES) & ONES << 7;
            return text.len().min(at + beyond.trailing_zeros() as usize / 8);
        }
        skipped -= in_word;
    }
    text.len()
}

/// For a short `prefix`, this loop is faster than a call of `memcmp`.
#[inline(always)]
pub(crate) fn starts_with(text: &[u8], prefix: &[u8]) -> bool {
    text.len() >= prefix.len() && prefix.iter().zip(text).all(|(wanted, found)| wanted == found)
}

#[inline]
pub(crate) fn push(c: char, out: &mut Vec<u8>) {
    if c.is_ascii() {
        out.push(c as u8);
    } else {
        out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
    }
}

#[inline]
pub(crate) fn extend(chars: impl Iterator<Item = char>, out: &mut Vec<u8>) {
    chars.for_each(|c| push(c, out));
}

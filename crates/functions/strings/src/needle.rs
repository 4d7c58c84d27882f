//! Searches that look at a block of bytes at once.
//!
//! They take a column's whole buffer and one row's range in it. Reading past the row's end, and masking off what is
//! found there, leaves a short row with no loop at all.

use std::ops::{ControlFlow, Range};

pub(crate) const BLOCK: usize = 64;

/// Calls `found` with the start of each occurrence of `needle` in `data[range]`, from the left. One may start inside
/// the one before only with `overlap`. An empty needle occurs nowhere.
#[inline(always)]
pub(crate) fn for_each(
    data: &[u8],
    range: Range<usize>,
    needle: &[u8],
    overlap: bool,
    mut found: impl FnMut(usize) -> ControlFlow<()>,
) {
    let (mut at, mut free) = (range.start, range.start);
    let end = if needle.is_empty() { 0 } else { (range.end + 1).saturating_sub(needle.len()) };
    while at < end {
        let mut places = candidates(data, at, needle) & u64::MAX >> BLOCK.saturating_sub(end - at);
        while places != 0 {
            let start = at + places.trailing_zeros() as usize;
            places &= places - 1;
            if (overlap || start >= free) && is_confirmed(data, start, needle) {
                free = start + needle.len();
                if found(start).is_break() {
                    return;
                }
            }
        }
        at += BLOCK;
    }
}

/// A bit for each place in the block at `at` that has the first and the last byte of `needle`, which fits at `at`.
#[inline(always)]
pub(crate) fn candidates(data: &[u8], at: usize, needle: &[u8]) -> u64 {
    match *needle {
        [] => 0,
        [only] => equal(data, at, only),
        [first, .., last] => equal(data, at, first) & equal(data, at + needle.len() - 1, last),
    }
}

/// Whether a candidate has the bytes in between too.
#[inline(always)]
pub(crate) fn is_confirmed(data: &[u8], start: usize, needle: &[u8]) -> bool {
    needle.len() <= 2 || crate::chars::starts_with(&data[start..], needle)
}

/// The number of characters in `data[..end]`.
#[inline(always)]
pub(crate) fn count_chars(data: &[u8], end: usize) -> usize {
    let in_block = |at| (char_starts(data, at) << BLOCK.saturating_sub(end - at)).count_ones() as usize;
    (0..end).step_by(BLOCK).map(in_block).sum()
}

/// A bit for each byte of the block at `at` that starts a character.
#[inline(always)]
pub(crate) fn char_starts(data: &[u8], at: usize) -> u64 {
    with_block(
        data,
        at,
        #[inline(always)]
        |block| bits(block, 0xC0, true) | !bits(block, 0x80, true),
    )
}

/// A bit for each byte of the block at `at` that is `wanted`. Bits past the end of `data` mean nothing.
#[inline(always)]
fn equal(data: &[u8], at: usize, wanted: u8) -> u64 {
    with_block(data, at, |block| bits(block, wanted, false))
}

/// A bit for each byte of the block at `at` that starts a character of several bytes.
#[inline(always)]
pub(crate) fn multibyte_starts(data: &[u8], at: usize) -> u64 {
    with_block(data, at, |block| bits(block, 0xC0, true))
}

#[inline(always)]
fn with_block(data: &[u8], at: usize, look: impl Fn(&[u8; BLOCK]) -> u64) -> u64 {
    #[cold]
    fn padded(tail: &[u8]) -> [u8; BLOCK] {
        let mut block = [0; BLOCK];
        block[..tail.len()].copy_from_slice(tail);
        block
    }
    match data[at..].first_chunk() {
        Some(block) => look(block),
        None => look(&padded(&data[at..])),
    }
}

/// A bit for each byte that is `wanted`, or that with `or_more` is greater.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn bits(block: &[u8; BLOCK], wanted: u8, or_more: bool) -> u64 {
    use std::arch::x86_64::{_mm_cmpeq_epi8, _mm_loadu_si128, _mm_min_epu8, _mm_movemask_epi8, _mm_set1_epi8};
    let mut bits = 0;
    for (index, part) in block.as_chunks::<16>().0.iter().enumerate() {
        // SAFETY: every x86-64 processor has SSE2, and the load reads exactly the 16 bytes of `part`.
        let found = unsafe {
            let (bytes, wanted) = (_mm_loadu_si128(part.as_ptr().cast()), _mm_set1_epi8(wanted as i8));
            _mm_movemask_epi8(_mm_cmpeq_epi8(if or_more { _mm_min_epu8(bytes, wanted) } else { bytes }, wanted))
        };
        bits |= (found as u64) << (16 * index);
    }
    bits
}

/// A bit for each byte that is `wanted`, or that with `or_more` is greater.
#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn bits(block: &[u8; BLOCK], wanted: u8, or_more: bool) -> u64 {
    let flags = block.map(|byte| u8::from(byte == wanted || or_more && byte > wanted));
    // The product gathers the low bits of eight bytes in its top byte.
    let gather = |&word: &[u8; 8]| u64::from_le_bytes(word).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rev().fold(0, |bits, word| bits << 8 | gather(word))
}

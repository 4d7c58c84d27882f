//! Finding and writing characters in UTF-8 bytes.

/// Whether `byte` is the first of a character.
#[inline]
pub(crate) fn is_start(byte: u8) -> bool {
    byte as i8 >= -0x40
}

/// Where the text goes on after `skipped` characters; its end if it has no more.
#[inline]
pub(crate) fn offset(text: &[u8], mut skipped: usize) -> usize {
    if skipped >= text.len() {
        return text.len();
    }
    let mut at = 0;
    while let Some(&word) = text[at..].first_chunk() {
        // A byte starts a character unless its top bits are `10`.
        let word = u64::from_le_bytes(word);
        let starts = ((!word | word << 1) >> 7 & 0x0101_0101_0101_0101).wrapping_mul(0x0101_0101_0101_0101) >> 56;
        let Some(left) = skipped.checked_sub(starts as usize) else { break };
        (skipped, at) = (left, at + 8);
    }
    (at..text.len()).filter(|&at| is_start(text[at])).nth(skipped).unwrap_or(text.len())
}

/// For a short `prefix`, this loop is faster than a call of `memcmp`.
#[inline(always)]
pub(crate) fn starts_with(text: &[u8], prefix: &[u8]) -> bool {
    text.len() >= prefix.len() && prefix.iter().zip(text).all(|(wanted, found)| wanted == found)
}

#[inline]
pub(crate) fn push(c: char, out: &mut Vec<u8>) {
    match c.is_ascii() {
        true => out.push(c as u8),
        false => out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
    }
}

//! Checks and reads eight bytes of digits and separators at once, [in one word](crate::number::swar).
//!
//! An exclusive or with the picture leaves 0 to 9 where a digit is right, and 0 where a separator is. Adding each
//! byte's headroom then carries anything greater into its top bit, so one test checks all eight.

use crate::number::swar::TOP_BITS;

/// What eight bytes must look like, such as `0000-00-`, in which `0` stands for any digit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Picture {
    expected: u64,
    /// For each byte, 127 less the most by which it may differ from the expected one.
    headroom: u64,
}

impl Picture {
    /// Stands for any digit.
    pub(crate) const DIGIT: u8 = b'0';
    /// Stands for any ASCII character. No UTF-8 text has this byte.
    pub(crate) const ANY: u8 = 0xFF;

    pub(crate) const fn new(mut expected: [u8; 8]) -> Picture {
        let mut headroom = [0x7F; 8];
        let mut at = 0;
        while at < 8 {
            match expected[at] {
                Picture::DIGIT => headroom[at] -= 9,
                Picture::ANY => {
                    expected[at] = 0;
                    headroom[at] = 0;
                }
                _ => {}
            }
            at += 1;
        }
        Picture { expected: u64::from_le_bytes(expected), headroom: u64::from_le_bytes(headroom) }
    }

    /// Whether the eight bytes at `start` match.
    #[inline]
    pub(crate) fn matches(self, text: &[u8], start: usize) -> bool {
        self.digits(text, start).is_some()
    }

    /// If the eight bytes at `start` match: for each, the two-digit number that starts there.
    #[inline]
    pub(crate) fn pairs(self, text: &[u8], start: usize) -> Option<[u32; 8]> {
        let digits = self.digits(text, start)?;
        let pairs = digits * 10 + (digits >> 8);
        Some(pairs.to_le_bytes().map(u32::from))
    }

    /// The value of each digit, and zero for each separator.
    #[inline]
    fn digits(self, text: &[u8], start: usize) -> Option<u64> {
        let word = u64::from_le_bytes(*text.get(start..)?.first_chunk()?);
        let digits = word ^ self.expected;
        let misfits = (digits | digits.wrapping_add(self.headroom)) & TOP_BITS;
        (misfits == 0).then_some(digits)
    }
}

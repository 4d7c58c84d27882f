//! Checks and reads eight bytes of digits and separators at once.

/// Eight bytes of a fixed layout, such as `0000-00-`, in which `0` stands for any digit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    template: u64,
    /// What carries a byte into its top bit once it is too far from the template's.
    headroom: u64,
}

impl Shape {
    pub(crate) const DIGIT: u8 = b'0';
    /// Stands for any ASCII character. No UTF-8 text has this byte.
    pub(crate) const ANY: u8 = 0xFF;

    pub(crate) const fn new(mut template: [u8; 8]) -> Shape {
        let mut headroom = [0x7F; 8];
        let mut i = 0;
        while i < 8 {
            match template[i] {
                Shape::DIGIT => headroom[i] -= 9,
                Shape::ANY => (template[i], headroom[i]) = (0, 0),
                _ => {}
            }
            i += 1;
        }
        Shape { template: u64::from_le_bytes(template), headroom: u64::from_le_bytes(headroom) }
    }

    /// Whether the eight bytes at `start` have this shape.
    #[inline]
    pub(crate) fn matches(self, text: &[u8], start: usize) -> bool {
        self.digits(text, start).is_some()
    }

    /// If the eight bytes at `start` have this shape: for each, the two-digit number that starts there.
    #[inline]
    pub(crate) fn pairs(self, text: &[u8], start: usize) -> Option<[u32; 8]> {
        self.digits(text, start).map(|digits| (digits * 10 + (digits >> 8)).to_le_bytes().map(u32::from))
    }

    #[inline]
    fn digits(self, text: &[u8], start: usize) -> Option<u64> {
        let digits = u64::from_le_bytes(*text.get(start..)?.first_chunk()?) ^ self.template;
        ((digits | digits.wrapping_add(self.headroom)) & 0x8080_8080_8080_8080 == 0).then_some(digits)
    }
}

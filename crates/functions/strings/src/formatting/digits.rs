//! A finite number as decimal digits, which the number formats round and lay out.

use std::cmp::Ordering;

use selex_text::number::Shortest;

/// Enough for any `i128`.
const MAX_DIGITS: usize = 40;

/// The value is `0.d1d2d3... * 10^point`. Zero has no digits, and the last digit is never zero.
#[derive(Clone, Copy)]
pub(super) struct Digits {
    digits: [u8; MAX_DIGITS],
    len: usize,
    pub point: i32,
    pub negative: bool,
}

impl Digits {
    pub(super) fn of_decimal(unscaled: i128, scale: i32) -> Self {
        let mut buffer = itoa::Buffer::new();
        let text = buffer.format(unscaled.unsigned_abs()).as_bytes();
        let len = text.len();
        let mut number = Self { digits: [0; MAX_DIGITS], len, point: len as i32 - scale, negative: unscaled < 0 };
        number.digits[..len].copy_from_slice(text);
        number.trim();
        number
    }

    /// The shortest digits that identify the value.
    pub(super) fn of_double(value: f64) -> Self {
        let Shortest { digits, exponent } = Shortest::of_double(value);
        Self { negative: value.is_sign_negative(), ..Self::of_decimal(digits.into(), -exponent) }
    }

    pub(super) fn is_zero(&self) -> bool {
        self.len == 0
    }

    /// The number of significant digits.
    pub(super) fn len(&self) -> i32 {
        self.len as i32
    }

    /// The ASCII digit `index` places after the first significant one; zero on either side of them.
    pub(super) fn digit(&self, index: i32) -> u8 {
        if (0..self.len()).contains(&index) { self.digits[index as usize] } else { b'0' }
    }

    pub(super) fn write(&self, places: std::ops::Range<i32>, out: &mut Vec<u8>) {
        out.extend(places.map(|index| self.digit(index)));
    }

    /// Writes the last `count` digits before the point, with a comma between groups of `group` (unless that is 0).
    pub(super) fn write_integer(&self, count: i32, group: i32, out: &mut Vec<u8>) {
        for left in (0..count).rev() {
            out.push(self.digit(self.point - 1 - left));
            if left > 0 && group > 0 && left % group == 0 {
                out.push(b',');
            }
        }
    }

    pub(super) fn round_half_up(&mut self, keep: i32) {
        self.round(keep, |_| Ordering::Greater);
    }

    /// Keeps `keep` significant digits. When the rest is just a five, `side` says where the true value lies from these
    /// digits, and a true tie goes to the even neighbour.
    pub(super) fn round(&mut self, keep: i32, side: impl FnOnce(&Self) -> Ordering) {
        if keep >= self.len() {
            return;
        }
        let is_up = match self.digit(keep) {
            b'5' if keep + 1 == self.len() => match side(self) {
                Ordering::Equal => self.digit(keep - 1) % 2 == 1,
                side => side == Ordering::Greater,
            },
            digit => digit >= b'5',
        };
        self.len = keep.max(0) as usize;
        if is_up {
            self.increment();
        }
        self.trim();
    }

    /// Adds one to the last digit. The nines before it become zeros, which are dropped.
    fn increment(&mut self) {
        match self.digits[..self.len].iter().rposition(|&digit| digit != b'9') {
            Some(last) => {
                self.digits[last] += 1;
                self.len = last + 1;
            }
            None => {
                self.digits[0] = b'1';
                self.len = 1;
                self.point += 1;
            }
        }
    }

    /// Drops trailing zeros.
    fn trim(&mut self) {
        self.len = self.digits[..self.len].iter().rposition(|&digit| digit != b'0').map_or(0, |last| last + 1);
        if self.len == 0 {
            self.point = 0;
        }
    }
}

//! Decimal digits eight at a time, in one 64-bit word whose lowest byte is the first digit.

use std::ops::Range;

pub(super) const ZEROS: u64 = 0x3030_3030_3030_3030;
pub(super) const EIGHT_DIGITS: u64 = 100_000_000;

/// The common spelling of a number: an optional `-`, then at most 16 bytes that are digits and at most one point.
pub(super) struct Plain {
    pub(super) negative: bool,
    /// The digits, without the point.
    pub(super) digits: u64,
    /// How many of them follow the point; less than 16.
    pub(super) scale: u32,
}

impl Plain {
    /// Reads a number without a point. `None` means only that the general parser must decide.
    #[inline(always)]
    pub(super) fn integer(buffer: &[u8], place: Range<usize>) -> Option<i64> {
        let (negative, len) = sign(buffer, &place)?;
        let digits = match len {
            1..=8 => whole(load(buffer, place.end, len))?,
            9..=16 => whole(load(buffer, place.end - 8, len - 8))? * EIGHT_DIGITS + whole(load(buffer, place.end, 8))?,
            _ => return None,
        } as i64;
        Some(if negative { -digits } else { digits })
    }

    /// Reads a number that may have a point. `None` means only that the general parser must decide.
    #[inline(always)]
    pub(super) fn read(buffer: &[u8], place: Range<usize>) -> Option<Self> {
        let (negative, len) = sign(buffer, &place)?;
        let (digits, scale) = match len {
            1..=8 => match pointed(load(buffer, place.end, len))? {
                (_, Some(_)) if len == 1 => return None,
                (digits, scale) => (digits, scale.unwrap_or(0)),
            },
            9..=16 => {
                let high = load(buffer, place.end - 8, len - 8);
                match pointed(load(buffer, place.end, 8))? {
                    (low, Some(scale)) => (whole(high)? * (EIGHT_DIGITS / 10) + low, scale),
                    (low, None) => {
                        let (high, scale) = pointed(high)?;
                        (high * EIGHT_DIGITS + low, scale.map_or(0, |scale| scale + 8))
                    }
                }
            }
            _ => return None,
        };
        Some(Self { negative, digits, scale })
    }
}

/// The eight digits of `number`, which is below 10^8, as values from 0 to 9.
#[inline(always)]
pub(super) fn spread(number: u64) -> u64 {
    let fours = (number / 10_000) | ((number % 10_000) << 32);
    let hundreds = ((fours * 10_486) >> 20) & 0x7F_0000_007F;
    let pairs = hundreds | ((fours - 100 * hundreds) << 16);
    let tens = ((pairs * 103) >> 10) & 0x000F_000F_000F_000F;
    tens | ((pairs - 10 * tens) << 8)
}

/// Whether the value starts with `-`, and its length after that.
#[inline(always)]
fn sign(buffer: &[u8], place: &Range<usize>) -> Option<(bool, usize)> {
    let negative = *buffer.get(place.start)? == b'-';
    Some((negative, place.end.wrapping_sub(place.start + usize::from(negative))))
}

/// The `len` bytes before `end`, from 1 to 8, as digit values with leading zeros.
#[inline(always)]
fn load(buffer: &[u8], end: usize, len: usize) -> u64 {
    let word = match buffer[..end].last_chunk() {
        Some(bytes) => u64::from_le_bytes(*bytes),
        None => buffer[..end].iter().fold(0, |word, &byte| (word >> 8) | (u64::from(byte) << 56)),
    };
    (word ^ ZEROS) & (u64::MAX << (64 - 8 * len))
}

/// The top bit of each byte that is not a digit value.
#[inline(always)]
fn strays(word: u64) -> u64 {
    (word.wrapping_add(0x7676_7676_7676_7676) | word) & 0x8080_8080_8080_8080
}

#[inline(always)]
fn whole(word: u64) -> Option<u64> {
    (strays(word) == 0).then(|| combine(word))
}

/// The value of digits that may have a point among them and, if they do, how many follow it.
#[inline(always)]
fn pointed(word: u64) -> Option<(u64, Option<u32>)> {
    let strays = strays(word);
    if strays == 0 {
        return Some((combine(word), None));
    }
    let point = strays.trailing_zeros() - 7;
    let rest = word ^ (u64::from(b'.' ^ b'0') << point);
    let before = rest & ((1 << point) - 1);
    (strays.is_power_of_two() && (rest >> point) as u8 == 0)
        .then(|| (combine((rest ^ before) | (before << 8)), Some(7 - point / 8)))
}

#[inline(always)]
fn combine(word: u64) -> u64 {
    let pairs = (word.wrapping_mul(1 + (10 << 8)) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(1 + (100 << 16)) >> 16) & 0x0000_FFFF_0000_FFFF;
    fours.wrapping_mul(1 + (10_000 << 32)) >> 32
}

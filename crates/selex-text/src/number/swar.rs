//! Decimal digits, eight at a time in one 64-bit word. The technique is called SWAR: SIMD within a register.
//!
//! The lowest byte of a word is its first digit. One addition tests all eight bytes for being digits. Three
//! multiplications then join neighbouring digits into pairs, pairs into fours, and fours into the number; writing runs
//! the same steps backwards. None of it branches, so the length of a number is never mispredicted, and a loop over many
//! values vectorizes.

/// A 1 in each byte. A byte times this is that byte in every place.
pub(crate) const ONES: u64 = 0x0101_0101_0101_0101;
/// The top bit of each byte.
pub(crate) const TOP_BITS: u64 = ONES << 7;
/// The text `00000000`. An exclusive or with this turns digits into their values, and back.
pub const ZEROS: u64 = ONES * b'0' as u64;
/// The least number that one word cannot hold.
pub(super) const EIGHT_DIGITS: u64 = 100_000_000;

/// The top bit of each byte of `values` that is above 9. A byte after one of those may be marked wrongly.
#[inline(always)]
pub fn non_digits(values: u64) -> u64 {
    const HEADROOM: u64 = ONES * (0x7F - 9);
    (values.wrapping_add(HEADROOM) | values) & TOP_BITS
}

/// The number whose eight digits, as values from 0 to 9, are in `digits`.
#[inline(always)]
pub fn combine(digits: u64) -> u64 {
    let pairs = (digits.wrapping_mul(1 + (10 << 8)) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(1 + (100 << 16)) >> 16) & 0x0000_FFFF_0000_FFFF;
    fours.wrapping_mul(1 + (10_000 << 32)) >> 32
}

/// The reverse of [`combine`], for a number below 10^8.
#[inline(always)]
pub(super) fn spread(number: u64) -> u64 {
    // Each division is a multiplication by a reciprocal, which works on all parts of the word at once.
    let high = (number * const { reciprocal(10_000, 40) }) >> 40;
    let fours = high | ((number - 10_000 * high) << 32);
    let hundreds = ((fours * const { reciprocal(100, 20) }) >> 20) & 0x7F_0000_007F;
    let pairs = hundreds | ((fours - 100 * hundreds) << 16);
    let tens = ((pairs * const { reciprocal(10, 10) }) >> 10) & 0x000F_000F_000F_000F;
    tens | ((pairs - 10 * tens) << 8)
}

/// Added to this, a whole number below it lies in the low bits of a double. Unlike `as`, that vectorizes without
/// AVX-512.
const BIAS: f64 = (1u64 << 52) as f64;

/// `number as f64`, for a number below 2^52.
#[inline(always)]
pub(super) fn exact_double(number: u64) -> f64 {
    f64::from_bits(BIAS.to_bits() | number) - BIAS
}

/// `number as u64`, for a whole number below 2^52.
#[inline(always)]
pub(super) fn exact_integer(number: f64) -> u64 {
    (number + BIAS).to_bits() % (1 << 52)
}

/// `2^bits / divisor`, rounded up.
const fn reciprocal(divisor: u64, bits: u32) -> u64 {
    (1u64 << bits).div_ceil(divisor)
}

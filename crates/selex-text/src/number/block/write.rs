//! Writes a block of numbers.
//!
//! A first loop, which vectorizes, gives every value the same number of digits and works out which of them to keep. It
//! divides doubles, since vector units cannot divide integers, and all of its results are exact. A second loop moves
//! the texts together. Each move has a fixed size, and the next one overwrites its excess.

use super::BLOCK;
use crate::decimal::POWERS_F64;
use crate::number::plain::power_by_bits;
use crate::number::swar::{ZEROS, exact_double, exact_integer, spread};
use crate::number::write::WITHOUT_EXPONENT;

/// Appends the text of integers, or of decimals if `scale` is not zero, and gives the end of each in `out`.
///
/// It writes nothing and returns `None` if the text of one could take more than 16 bytes.
#[inline(always)]
pub fn write_decimals<T: Copy + Into<i128>>(out: &mut Vec<u8>, values: &[T; BLOCK], scale: u8) -> Option<[i32; BLOCK]> {
    /// The bytes of one text. It has a sign, a point and at most `MAX_DIGITS` digits.
    const WIDTH: usize = 16;
    const MAX_DIGITS: u8 = 14;
    const LIMIT: i64 = 10i64.pow(MAX_DIGITS as u32);
    let mut numbers = [0; BLOCK];
    let mut all_fit = scale < MAX_DIGITS;
    for at in 0..BLOCK {
        let value: i128 = values[at].into();
        numbers[at] = value as i64;
        let fits_64_bits = (value >> 64) as i64 == numbers[at] >> 63;
        all_fit &= fits_64_bits & (-LIMIT < numbers[at]) & (numbers[at] < LIMIT);
    }
    if !all_fit {
        return None;
    }

    // Adding nine times the whole part moves it one place up. That leaves a zero, which `point` turns into the point.
    let unit = POWERS_F64[usize::from(scale)];
    let scale = u64::from(scale);
    let gap = if scale == 0 { 0.0 } else { 9.0 * unit };
    let point = if scale == 0 { 0 } else { u128::from(b'0' ^ b'.') << (8 * (15 - scale)) };
    // Leading zeros are skipped, but for one before the point.
    let most_skipped = if scale == 0 { 15 } else { 14 - scale };
    let mut texts = [[0; 8]; 2 * (BLOCK + 1)];
    let mut skips = [0; BLOCK];
    for at in 0..BLOCK {
        let magnitude = exact_double(numbers[at].unsigned_abs());
        let spaced = magnitude + (magnitude / unit).trunc() * gap;
        let upper = (spaced / 1e8).trunc();
        let high = eight_digits(upper);
        let low = eight_digits(spaced - upper * 1e8);
        let (whole_word, first_word) = if high == 0 { (64, low) } else { (0, high) };
        let zero_bits = whole_word + first_word.trailing_zeros();
        skips[at] = u64::from(zero_bits / 8).min(most_skipped);
        texts[2 * at] = (high ^ ZEROS ^ point as u64).to_le_bytes();
        texts[2 * at + 1] = (low ^ ZEROS ^ (point >> 64) as u64).to_le_bytes();
    }

    // No `%` below changes a value. They show the compiler that every index is in range.
    const ROOM: usize = BLOCK * WIDTH;
    let start = out.len();
    out.resize(start + ROOM + WIDTH + 1, 0);
    let room = &mut out[start..][..ROOM + WIDTH + 1];
    let mut end = 0;
    let mut ends = [0; BLOCK];
    for at in 0..BLOCK {
        let skip = skips[at] as usize % WIDTH;
        let sign = usize::from(numbers[at] < 0);
        room[end % ROOM] = b'-';
        room[end % ROOM + sign..][..WIDTH].copy_from_slice(&texts.as_flattened()[WIDTH * at + skip..][..WIDTH]);
        end += sign + WIDTH - skip;
        ends[at] = (start + end) as i32;
    }
    out.truncate(start + end);
    Some(ends)
}

/// Appends the text of doubles, and gives the end of each in `out`.
///
/// It writes nothing and returns `None` if one of them is not finite or needs an exponent.
#[inline(always)]
pub fn write_doubles(out: &mut Vec<u8>, values: &[f64; BLOCK]) -> Option<[i32; BLOCK]> {
    /// The digits of one value, with zeros before and after it.
    const WIDTH: usize = 24;
    let mut all_fit = true;
    for value in values {
        let magnitude = value.abs();
        all_fit &= (magnitude < WITHOUT_EXPONENT.end) & ((magnitude >= WITHOUT_EXPONENT.start) | (magnitude == 0.0));
    }
    if !all_fit {
        return None;
    }

    // The digits from `first` up to `last` are kept, and the point goes before the one at `point`.
    let mut texts = [[0; 8]; 3 * BLOCK + 4];
    let mut cuts = [0; BLOCK];
    for at in 0..BLOCK {
        let (groups, scale) = shortest(values[at].abs());
        let top = small_integer(groups[0]) << 56;
        let high = eight_digits(groups[1]);
        let low = eight_digits(groups[2]);
        let point = WIDTH as u64 - scale;
        let first_digit = if top == 0 { 8 + u64::from(high.trailing_zeros() / 8) } else { 7 };
        let (whole_word, last_word) = if low == 0 { (64, high) } else { (0, low) };
        let zero_bits = whole_word + last_word.leading_zeros();
        let after_digits = if high | low | top == 0 { 0 } else { WIDTH as u64 - u64::from(zero_bits / 8) };
        // There is always a digit on each side of the point.
        let first = first_digit.min(point - 1);
        let last = after_digits.max(point + 1);
        cuts[at] = first | (point << 8) | (last << 16);
        texts[3 * at] = (top ^ ZEROS).to_le_bytes();
        texts[3 * at + 1] = (high ^ ZEROS).to_le_bytes();
        texts[3 * at + 2] = (low ^ ZEROS).to_le_bytes();
    }

    // No `%` below changes a value, but for picking a field of `cuts`. They show that every index is in range.
    const STRIDE: usize = WIDTH.next_power_of_two();
    const ROOM: usize = BLOCK * STRIDE;
    let start = out.len();
    out.resize(start + ROOM + 2 * STRIDE, 0);
    let room = &mut out[start..][..ROOM + 2 * STRIDE];
    let mut end = 0;
    let mut ends = [0; BLOCK];
    for at in 0..BLOCK {
        let first = cuts[at] as usize % STRIDE;
        let point = (cuts[at] >> 8) as usize % STRIDE;
        let last = (cuts[at] >> 16) as usize % STRIDE;
        let text = &texts.as_flattened()[WIDTH * at..][..STRIDE + WIDTH];
        let sign = usize::from(values[at].is_sign_negative());
        let before_point = sign + (point - first) % 8;
        let room = &mut room[end % ROOM..][..2 * STRIDE];
        room[0] = b'-';
        room[sign..][..8].copy_from_slice(&text[first..][..8]);
        room[before_point] = b'.';
        room[before_point + 1..][..WIDTH].copy_from_slice(&text[point..][..WIDTH]);
        end += before_point + 1 + last - point;
        ends[at] = (start + end) as i32;
    }
    out.truncate(start + end);
    Some(ends)
}

/// The fewest digits that give back `value`, which is zero or from 10^-3 to below 10^7: 17 digits with their trailing
/// zeros, in groups of 1, 8 and 8, and how many places the point is from their end.
///
/// In that range the power of ten is a double, and a fused multiply-add gives what its product lost. So all is exact.
#[inline(always)]
fn shortest(value: f64) -> ([f64; 3], u64) {
    /// The exponent field of 10^-3, which zero takes too.
    const LEAST_EXPONENT: u64 = 1013;
    /// The exponent field of the doubles that lie 1 apart.
    const UNIT_EXPONENT: u64 = 1075;
    /// The logarithm of 2 to the base 10, times 2^18.
    const LOG10_OF_2: u64 = 78_913;
    let exponent = (value.to_bits() >> 52).max(LEAST_EXPONENT);
    // Scaled by this power, neighbouring doubles lie from 1 to 10 apart.
    let scale = (((UNIT_EXPONENT - exponent) * LOG10_OF_2) >> 18) + 1;
    let power = power_by_bits(scale) * if scale < 16 { 1.0 } else { 1e16 };
    let half_gap = f64::from_bits((exponent - u64::from(f64::MANTISSA_DIGITS)) << 52) * power;

    // The scaled value is `high * 10^8 + tens + units`.
    let product = value * power;
    let high = (product * 1e-8).floor();
    let low = high.mul_add(-1e8, product);
    let tens = (low * 0.1).floor() * 10.0;
    let units = low - tens + value.mul_add(power, -product);

    // At most one multiple of ten is nearer to this double than to its neighbours. If there is one, it is the shortest.
    let ten = (units * 0.1).round_ties_even() * 10.0;
    let low = tens + if (units - ten).abs() < half_gap { ten } else { units.round_ties_even() };
    let carry = (low / 1e8).floor();
    let top = ((high + carry) / 1e8).floor();
    ([top, high + carry - top * 1e8, low - carry * 1e8], scale)
}

/// The digits of a whole number below 10^8, as values from 0 to 9.
#[inline(always)]
fn eight_digits(number: f64) -> u64 {
    spread(small_integer(number))
}

/// A whole number below 2^32. Knowing that, the compiler can multiply it with a cheaper instruction.
#[inline(always)]
fn small_integer(number: f64) -> u64 {
    u64::from(exact_integer(number) as u32)
}

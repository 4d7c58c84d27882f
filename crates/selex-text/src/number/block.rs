//! The common spellings of numbers, [`BLOCK`] values at a time, in loops that vectorize.
//!
//! Everything here is inlined into the caller, which chooses the vector instructions. A parser takes a column's buffer
//! and the offsets of one block, and returns a bit for each value that it leaves to the parser for single values.

#![allow(clippy::needless_range_loop, reason = "one counter for several arrays reads best, and vectorizes")]

use super::word::{Plain, ZEROS, power_by_bits, spread};
use crate::decimal::POWERS_F64;

/// The values in a block.
pub const BLOCK: usize = 64;

/// Where each value of a block starts, and where the last one ends.
pub type Offsets = [i32; BLOCK + 1];

#[inline(always)]
pub fn parse_integers<T: TryFrom<i64> + Default>(data: &[u8], offsets: &Offsets, out: &mut [T; BLOCK]) -> u64 {
    parse::<T, false>(
        data,
        offsets,
        out,
        #[inline(always)]
        |plain| {
            let (integer, counts) = plain.to_integer();
            T::try_from(integer).map_or((T::default(), false), |integer| (integer, counts))
        },
    )
}

#[inline(always)]
pub fn parse_floats(data: &[u8], offsets: &Offsets, out: &mut [f32; BLOCK]) -> u64 {
    parse::<_, true>(
        data,
        offsets,
        out,
        #[inline(always)]
        |plain| plain.to_float(power_by_bits),
    )
}

#[inline(always)]
pub fn parse_doubles(data: &[u8], offsets: &Offsets, out: &mut [f64; BLOCK]) -> u64 {
    parse::<_, true>(
        data,
        offsets,
        out,
        #[inline(always)]
        |plain| plain.to_double(power_by_bits),
    )
}

#[inline(always)]
pub fn parse_decimals(data: &[u8], offsets: &Offsets, out: &mut [i128; BLOCK], precision: u8, scale: u8) -> u64 {
    parse::<_, true>(
        data,
        offsets,
        out,
        #[inline(always)]
        |plain| plain.to_decimal(precision, scale, power_by_bits),
    )
}

#[inline(always)]
fn parse<T, const POINT: bool>(
    data: &[u8],
    offsets: &Offsets,
    out: &mut [T; BLOCK],
    convert: impl Fn(Plain) -> (T, bool),
) -> u64 {
    let (mut longest, mut first, mut last) = (0, u32::MAX, 0);
    for at in 0..BLOCK {
        longest = longest.max(offsets[at + 1].wrapping_sub(offsets[at]) as u32);
        (first, last) = (first.min(offsets[at + 1] as u32), last.max(offsets[at + 1] as u32));
    }
    let are_mostly_long = offsets[BLOCK].wrapping_sub(offsets[0]) > 16 * BLOCK as i32;
    if first < 16 || last as usize > data.len() || are_mostly_long {
        return u64::MAX;
    }
    // The word that ends `back` bytes, at most 8, before the end of each value.
    let words = |back: usize| {
        let mut words = [0; BLOCK];
        for at in 0..BLOCK {
            // SAFETY: every value ends at least 16 bytes into `data` and not after it, as checked above.
            let bytes =
                unsafe { data.as_ptr().add(offsets[at + 1] as u32 as usize - back - 8).cast::<[u8; 8]>().read() };
            words[at] = u64::from_le_bytes(bytes);
        }
        words
    };
    let length = |at: usize| u64::from(offsets[at + 1].wrapping_sub(offsets[at]) as u32);
    let (mut digits, mut scales) = (words(0), [0; BLOCK]);
    if longest <= 8 {
        for at in 0..BLOCK {
            Plain { digits: digits[at], scale: scales[at] } =
                Plain::of_words::<POINT, false>(0, digits[at], length(at));
        }
    } else {
        let high = words(8);
        for at in 0..BLOCK {
            Plain { digits: digits[at], scale: scales[at] } =
                Plain::of_words::<POINT, true>(high[at], digits[at], length(at));
        }
    }
    let mut left = 0;
    for at in 0..BLOCK {
        let (value, counts) = convert(Plain { digits: digits[at], scale: scales[at] });
        out[at] = value;
        left |= u64::from(!counts) << at;
    }
    left
}

/// Appends the text of integers, or of decimals if `scale` is not zero, and gives the end of each in `out`.
///
/// It writes nothing and returns `None` if the text of one could take more than 16 bytes.
#[inline(always)]
pub fn write_decimals<T: Copy + Into<i128>>(out: &mut Vec<u8>, values: &[T; BLOCK], scale: u8) -> Option<[i32; BLOCK]> {
    const LIMIT: i64 = 100_000_000_000_000;
    let mut numbers = [0; BLOCK];
    let mut fits = scale < 14;
    for at in 0..BLOCK {
        let value: i128 = values[at].into();
        numbers[at] = value as i64;
        fits &= ((value >> 64) as i64 == numbers[at] >> 63) & (-LIMIT < numbers[at]) & (numbers[at] < LIMIT);
    }
    fits.then_some(())?;

    // A zero is let in where the point goes, and then turned into one. Doubles divide by the vector, and are exact here.
    let unit = POWERS_F64[usize::from(scale)];
    let (gap, point, most_skipped) = match u64::from(scale) {
        0 => (0.0, 0, 15),
        scale => (9.0 * unit, u128::from(b'0' ^ b'.') << (8 * (15 - scale)), 14 - scale),
    };
    let (mut texts, mut skips) = ([[0; 8]; 2 * BLOCK + 2], [0; BLOCK]);
    for at in 0..BLOCK {
        let magnitude = to_double(numbers[at].unsigned_abs());
        let spaced = magnitude + (magnitude / unit).trunc() * gap;
        let high = (spaced / 1e8).trunc();
        let (high, low) = (spread(to_integer(high)), spread(to_integer(spaced - high * 1e8)));
        let zeros = if high == 0 { 64 } else { 0 } + if high == 0 { low } else { high }.trailing_zeros();
        skips[at] = u64::from(zeros / 8).min(most_skipped);
        texts[2 * at] = (high ^ ZEROS ^ point as u64).to_le_bytes();
        texts[2 * at + 1] = (low ^ ZEROS ^ (point >> 64) as u64).to_le_bytes();
    }

    // Each text is moved as 16 bytes, and the next one overwrites the excess.
    let (start, mut end, mut ends) = (out.len(), 0, [0; BLOCK]);
    const ROOM: usize = 1024;
    out.resize(start + ROOM + 17, 0);
    let room = &mut out[start..][..ROOM + 17];
    for at in 0..BLOCK {
        let (skip, sign) = (skips[at] as usize % 16, usize::from(numbers[at] < 0));
        room[end % ROOM] = b'-';
        room[end % ROOM + sign..][..16].copy_from_slice(&texts.as_flattened()[16 * at + skip..][..16]);
        end += sign + 16 - skip;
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
    let is_plain = |value: &f64| (value.abs() < 1e7) & ((value.abs() >= 1e-3) | (*value == 0.0));
    values.iter().fold(true, |all, value| all & is_plain(value)).then_some(())?;

    // Each text has 24 digits, of which those from `first` to `last` are kept. The point goes before the one at `point`.
    let (mut texts, mut cuts) = ([[0; 8]; 3 * BLOCK + 4], [0; BLOCK]);
    for at in 0..BLOCK {
        let (groups, scale) = shortest(values[at].abs());
        let (top, high, low) =
            (to_integer(groups[0]) << 56, spread(to_integer(groups[1])), spread(to_integer(groups[2])));
        let point = 24 - scale;
        let first = if top == 0 { 8 + u64::from(high.trailing_zeros() / 8) } else { 7 }.min(point - 1);
        let zeros = if low == 0 { 64 } else { 0 } + if low == 0 { high } else { low }.leading_zeros();
        let last = if high | low | top == 0 { 0 } else { 24 - u64::from(zeros / 8) }.max(point + 1);
        cuts[at] = first | (point << 8) | (last << 16);
        texts[3 * at] = (top ^ ZEROS).to_le_bytes();
        texts[3 * at + 1] = (high ^ ZEROS).to_le_bytes();
        texts[3 * at + 2] = (low ^ ZEROS).to_le_bytes();
    }

    const ROOM: usize = 2048;
    let (start, mut end, mut ends) = (out.len(), 0, [0; BLOCK]);
    out.resize(start + ROOM + 64, 0);
    let room = &mut out[start..][..ROOM + 64];
    for at in 0..BLOCK {
        let cut = |shift: u32| (cuts[at] >> shift) as usize % 32;
        let (first, point, last) = (cut(0), cut(8), cut(16));
        let (text, sign) = (&texts.as_flattened()[24 * at..][..56], usize::from(values[at].is_sign_negative()));
        let (room, whole) = (&mut room[end % ROOM..][..64], sign + (point - first) % 8);
        room[0] = b'-';
        room[sign..][..8].copy_from_slice(&text[first..][..8]);
        room[whole] = b'.';
        room[whole + 1..][..24].copy_from_slice(&text[point..][..24]);
        end += whole + 1 + last - point;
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
    let exponent = (value.to_bits() >> 52).max(1013);
    // Scaled by this power, neighbouring doubles lie from 1 to 10 apart.
    let scale = (((1075 - exponent) * 78_913) >> 18) + 1;
    let power = power_by_bits(scale) * if scale < 16 { 1.0 } else { 1e16 };
    let half_gap = f64::from_bits((exponent - 53) << 52) * power;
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

/// Added to this, a whole number below it lies in the low bits. Unlike `as`, that vectorizes without AVX-512.
const BIAS: f64 = (1u64 << 52) as f64;

#[inline(always)]
fn to_double(number: u64) -> f64 {
    f64::from_bits(BIAS.to_bits() | number) - BIAS
}

#[inline(always)]
fn to_integer(number: f64) -> u64 {
    u64::from((number + BIAS).to_bits() as u32)
}

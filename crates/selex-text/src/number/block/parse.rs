//! Parses a block of numbers.
//!
//! Each parser takes a column's buffer and the offsets of one block. It returns a bit for each value that it leaves to
//! the parser for single values.

use super::BLOCK;
use crate::number::plain::{MAX_LENGTH, Plain, power_by_bits};

/// Where each value of a block starts, and where the last one ends.
pub type Offsets = [i32; BLOCK + 1];

/// Parses integers, and leaves those that `T` cannot hold.
#[inline(always)]
pub fn parse_integers<T: TryFrom<i64> + Default>(data: &[u8], offsets: &Offsets, out: &mut [T; BLOCK]) -> u64 {
    parse::<T, false>(
        data,
        offsets,
        out,
        #[inline(always)]
        |plain| {
            let (integer, is_valid) = plain.to_integer();
            T::try_from(integer).map_or((T::default(), false), |integer| (integer, is_valid))
        },
    )
}

/// Parses floats.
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

/// Parses doubles.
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

/// Parses the unscaled values of a `DECIMAL(precision, scale)`.
#[inline(always)]
pub fn parse_decimals<T: From<i64>>(
    data: &[u8],
    offsets: &Offsets,
    out: &mut [T; BLOCK],
    precision: u8,
    scale: u8,
) -> u64 {
    parse::<_, true>(
        data,
        offsets,
        out,
        #[inline(always)]
        |plain| {
            let (digits, is_valid) = plain.to_decimal(precision, scale, power_by_bits);
            (digits.into(), is_valid)
        },
    )
}

/// Reads each value as a [`Plain`], with a point if `POINT`, and converts it.
#[inline(always)]
fn parse<T, const POINT: bool>(
    data: &[u8],
    offsets: &Offsets,
    out: &mut [T; BLOCK],
    convert: impl Fn(Plain) -> (T, bool),
) -> u64 {
    let length = |at: usize| offsets[at + 1].wrapping_sub(offsets[at]) as u32;
    let end = |at: usize| offsets[at + 1] as u32;
    let mut longest = 0;
    let mut least_end = u32::MAX;
    let mut greatest_end = 0;
    for at in 0..BLOCK {
        longest = longest.max(length(at));
        least_end = least_end.min(end(at));
        greatest_end = greatest_end.max(end(at));
    }
    let can_load_words = least_end as usize >= MAX_LENGTH && greatest_end as usize <= data.len();
    let are_mostly_long = offsets[BLOCK].wrapping_sub(offsets[0]) > (MAX_LENGTH * BLOCK) as i32;
    if !can_load_words || are_mostly_long {
        return u64::MAX;
    }

    // The word that starts `back` bytes before the end of each value.
    let words = |back: usize| {
        assert!((8..=MAX_LENGTH).contains(&back));
        let mut words = [0; BLOCK];
        for at in 0..BLOCK {
            // SAFETY: by `can_load_words`, each value ends within `data` and at least `back` bytes into it.
            let bytes = unsafe { data.as_ptr().add(end(at) as usize - back).cast::<[u8; 8]>().read() };
            words[at] = u64::from_le_bytes(bytes);
        }
        words
    };
    // Each value's last word is replaced by its digits.
    let mut digits = words(8);
    let mut scales = [0; BLOCK];
    if longest <= 8 {
        for at in 0..BLOCK {
            let plain = Plain::of_words::<POINT, false>(0, digits[at], length(at).into());
            digits[at] = plain.digits;
            scales[at] = plain.scale;
        }
    } else {
        let high = words(16);
        for at in 0..BLOCK {
            let plain = Plain::of_words::<POINT, true>(high[at], digits[at], length(at).into());
            digits[at] = plain.digits;
            scales[at] = plain.scale;
        }
    }

    let mut unparsed = 0;
    for at in 0..BLOCK {
        let (value, is_valid) = convert(Plain { digits: digits[at], scale: scales[at] });
        out[at] = value;
        unparsed |= u64::from(!is_valid) << at;
    }
    unparsed
}

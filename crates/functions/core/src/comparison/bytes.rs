//! Comparing strings and binaries. A first pass by the vector settles most rows, and only the others are read whole.

use selex_expr::kernel::{pack, vectorized_on};
use selex_expr::prelude::*;

use super::kernel::Test;

/// The rows in which `left` equals `right`. A `right` of one row stands for all.
pub(super) fn equal_bytes(left: Bytes<'_>, right: Bytes<'_>) -> BooleanBuffer {
    let (ours, theirs, is_constant) = (&left.offsets[..], &right.offsets[..], right.rows() == 1);
    let length = |pair: &[i32; 2]| pair[1].wrapping_sub(pair[0]);
    let mut flags = vec![false; left.rows()];
    vectorized_on(
        &mut flags,
        #[inline(always)]
        |flags| {
            let rows = flags.iter_mut().zip(ours.array_windows());
            if is_constant {
                let wanted = theirs[1] - theirs[0];
                rows.for_each(|(flag, own)| *flag = length(own) == wanted);
            } else {
                rows.zip(theirs.array_windows()).for_each(|((flag, own), other)| *flag = length(own) == length(other));
            }
        },
    );
    let candidates = pack(&flags);
    if is_constant && theirs[0] == theirs[1] {
        return candidates;
    }

    // A constant gets room behind it, so that it too is read as one word.
    let padded = if is_constant { [right.get(0), &[0; WORD]].concat() } else { Vec::new() };
    let (own_data, other_data) = (left.data.as_slice(), right.data.as_slice());
    for row in candidates.set_indices() {
        let other = if is_constant { &padded[..] } else { &other_data[theirs[row] as usize..] };
        flags[row] = start_alike(&own_data[ours[row] as usize..], other, (ours[row + 1] - ours[row]) as usize);
    }
    pack(&flags)
}

const WORD: usize = size_of::<u128>();

/// Whether the first `length` bytes are the same. Short values need no call of `memcmp`, and no branch on their bytes.
#[inline(always)]
fn start_alike(left: &[u8], right: &[u8], length: usize) -> bool {
    match (left.first_chunk::<WORD>(), right.first_chunk()) {
        (Some(left), Some(right)) if length <= WORD => {
            (u128::from_le_bytes(*left) ^ u128::from_le_bytes(*right)).trailing_zeros() as usize >= 8 * length
        }
        _ => left[..length] == right[..length],
    }
}

/// The rows in which `left` and `right` pass `test`. A `right` of one row stands for all.
pub(super) fn ordered_bytes(left: Bytes<'_>, right: Bytes<'_>, test: Test) -> BooleanBuffer {
    let (ours, mut theirs) = (first_words(left), first_words(right));
    theirs.resize(ours.len(), theirs.first().copied().unwrap_or(0));
    let (mut flags, mut ties) = (vec![false; ours.len()], vec![false; ours.len()]);
    vectorized_on(
        &mut flags,
        #[inline(always)]
        |flags| {
            for ((flag, tie), (&own, &other)) in flags.iter_mut().zip(&mut ties).zip(ours.iter().zip(&theirs)) {
                (*flag, *tie) = (test.passes(own, other), (own == other) & (own & 8 != 0));
            }
        },
    );
    for row in pack(&ties).set_indices() {
        flags[row] = test.holds(left.get(row).cmp(right.get(row.min(right.rows() - 1))));
    }
    pack(&flags)
}

/// For each value, its first seven bytes and then its length up to eight, as a number in the same order.
fn first_words(values: Bytes<'_>) -> Vec<u64> {
    const KEPT: [u64; 9] = [0, !0 << 56, !0 << 48, !0 << 40, !0 << 32, !0 << 24, !0 << 16, !0 << 8, !0 << 8];
    let data = values.data.as_slice();
    let word = |&[start, end]: &[i32; 2]| {
        let length = ((end - start) as usize).min(8);
        u64::from_be_bytes(selex_types::simd::padded(&data[start as usize..])) & KEPT[length] | length as u64
    };
    values.offsets.array_windows().map(word).collect()
}

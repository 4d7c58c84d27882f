//! Searches a whole column for one constant text.

use std::ops::ControlFlow;

use memchr::memmem::Finder;
use selex_expr::kernel::pack;
use selex_expr::prelude::*;

use crate::needle::{BLOCK, candidates, for_each, is_confirmed};
use crate::text::Text;

/// The longest texts that [`replace`] takes.
pub(super) const LONGEST: usize = 32;

#[derive(Clone, Copy)]
pub(crate) enum Place {
    Start,
    End,
    Anywhere,
}

/// For each row of the first argument, whether `needle` occurs at `place` in it.
pub(crate) fn occurs(call: &mut Call<'_>, needle: &[u8], place: Place) -> Result<ArrayRef> {
    let column = call.flat(0)?;
    let bytes = Bytes::new(&column);
    let found = match place {
        _ if needle.is_empty() => vec![true; call.rows],
        Place::Start => at_an_end(bytes.offsets, bytes.data, needle, |start, _| start),
        Place::End => at_an_end(bytes.offsets, bytes.data, needle, |_, end| end.wrapping_sub(needle.len())),
        Place::Anywhere if let Some(live) = call.nulls().filter(|live| live.null_count() > 2 * call.rows / 3) => {
            let (mut found, data) = (vec![false; call.rows], bytes.data.as_slice());
            for row in live.valid_indices() {
                for_each(data, bytes.range(row), needle, true, |_| {
                    found[row] = true;
                    ControlFlow::Break(())
                });
            }
            found
        }
        Place::Anywhere => anywhere(bytes.offsets, bytes.data, needle),
    };
    Ok(layout::booleans(pack(&found), call.nulls()))
}

/// Compares the first eight bytes as one word, so a short needle costs no branch.
#[inline(always)]
fn at_an_end(offsets: &[i32], data: &[u8], needle: &[u8], place: impl Fn(usize, usize) -> usize) -> Vec<bool> {
    let word = u64::from_le_bytes(selex_types::simd::padded(needle));
    let mask = u64::MAX >> (8 * 8usize.saturating_sub(needle.len()));
    let test = |(&start, &end): (&i32, &i32)| {
        let (fits, at) = ((end - start) as usize >= needle.len(), place(start as usize, end as usize));
        let rest = data.get(at..).unwrap_or_default();
        let may_match = rest.first_chunk().map(|&found| u64::from_le_bytes(found) & mask == word);
        match may_match {
            Some(is_match) if needle.len() <= 8 => fits & is_match,
            _ => fits && may_match != Some(false) && rest.starts_with(needle),
        }
    };
    offsets.iter().zip(&offsets[1..]).map(test).collect()
}

/// Searches the buffer, and not each row, so rows without the needle cost only the reading of their bytes.
fn anywhere(offsets: &[i32], data: &[u8], needle: &[u8]) -> Vec<bool> {
    let (finder, rows) = (Finder::new(needle), offsets.len() - 1);
    let (mut found, data) = (vec![false; rows], &data[..offsets[rows] as usize]);
    let mut row = 0;
    while let Some(start) = finder.find(&data[offsets[row] as usize..]).map(|skipped| offsets[row] + skipped as i32) {
        // Counting the rows that end before it, several at a time, takes fewer branches than stepping through them.
        while let Some(ends) = offsets[row + 1..].first_chunk::<8>() {
            let passed = ends.iter().filter(|&&end| end <= start).count();
            row += passed;
            if passed < ends.len() {
                break;
            }
        }
        row += offsets[row + 1..].iter().take_while(|&&end| end <= start).count();
        // A first occurrence that runs into the next row leaves no room for another in this one.
        found[row] = start as usize + needle.len() <= offsets[row + 1] as usize;
        row += 1;
    }
    found
}

/// The first argument with `new` in place of each `old`, which is not empty.
///
/// It goes through the buffer block by block with no regard to rows, and then moves each offset by what came before it.
pub(super) fn replace(call: &mut Call<'_>, old: &[u8], new: &[u8]) -> Result<ArrayRef> {
    let column = call.flat(0)?;
    let (data, offsets) = (Bytes::new(&column).all(), Bytes::new(&column).rebased_offsets());
    let (whole, blocks) = (Text::new(data), data.len() / BLOCK + 1);
    let replacement: [u8; LONGEST] = std::array::from_fn(|at| new.get(at).copied().unwrap_or(0));
    let mut out = BytesBuilder::with_capacity(call.rows, data.len() + data.len() / 8 + BLOCK);
    let ends = vectorized(
        #[inline(always)]
        || {
            let mut row_starts = vec![0u64; blocks + 1];
            offsets.iter().for_each(|&offset| row_starts[offset as usize / BLOCK] |= 1 << (offset as usize % BLOCK));
            // For each block, where in it something was replaced, and how often before it.
            let mut replaced = vec![(0u64, 0i32); blocks];
            let (mut written, mut done, mut count) = (std::mem::take(&mut out.data), 0, 0);
            for (block, (places, before)) in replaced.iter_mut().enumerate() {
                let at = block * BLOCK;
                let later_rows = (u128::from(row_starts[block + 1]) << BLOCK | u128::from(row_starts[block])) >> 1;
                let mut found = if at + old.len() <= data.len() { candidates(data, at, old) } else { 0 };
                *before = count;
                while found != 0 {
                    let bit = found.trailing_zeros() as usize;
                    found &= found - 1;
                    let is_in_row =
                        (later_rows >> bit).trailing_zeros() as usize >= old.len() - 1 && at + bit < data.len();
                    if is_in_row && at + bit >= done && is_confirmed(data, at + bit, old) {
                        whole.write::<BLOCK>(done..at + bit, &mut written);
                        Text::new(&replacement).write::<LONGEST>(0..new.len(), &mut written);
                        (done, count, *places) = (at + bit + old.len(), count + 1, *places | 1 << bit);
                    }
                }
                let end = done.max(data.len().min(at + BLOCK));
                whole.write::<BLOCK>(std::mem::replace(&mut done, end)..end, &mut written);
                layout::to_offset(written.len())?;
            }
            out.data = written;
            let moved = offsets[1..].iter().map(|&offset| {
                let (places, before) = replaced[offset as usize / BLOCK];
                let count = before + (places & ((1 << (offset as usize % BLOCK)) - 1)).count_ones() as i32;
                offset + count * (new.len() as i32 - old.len() as i32)
            });
            Ok::<Vec<i32>, Error>(moved.collect())
        },
    )?;
    out.end_values(&ends);
    call.finish_bytes(out)
}

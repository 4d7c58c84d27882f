//! Tests a whole column for one constant text.

use memchr::memmem::Finder;
use selex_expr::kernel::pack;
use selex_expr::prelude::*;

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
        Place::Anywhere => anywhere(bytes.offsets, bytes.data, needle),
    };
    Ok(layout::booleans(pack(&found), call.nulls()))
}

/// Compares the first eight bytes as one word, so a short needle costs no branch.
#[inline(always)]
fn at_an_end(offsets: &[i32], data: &[u8], needle: &[u8], place: impl Fn(usize, usize) -> usize) -> Vec<bool> {
    let word = u64::from_le_bytes(std::array::from_fn(|at| needle.get(at).copied().unwrap_or(0)));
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

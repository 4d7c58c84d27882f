//! Changes the case of a whole column at once.
//!
//! Nearly every letter is as long in one case as in the other, so the buffer is mapped in place and keeps its offsets.

use std::sync::LazyLock;

use arrow_array::StringArray;
use selex_expr::prelude::*;

use crate::chars;
use crate::needle::{BLOCK, multibyte_starts};

const STRETCH: usize = 8 * BLOCK;

/// For each code point of two bytes, the two bytes of its other case; zeros if that is not so simple.
type Table = [[u8; 2]; 0x800];

pub(super) fn change_case<const UPPER: bool>(column: &dyn Array) -> Result<ArrayRef> {
    let bytes = Bytes::new(column);
    let (source, offsets) = (bytes.all(), bytes.rebased_offsets());
    let (mut data, mut irregular) = (Vec::with_capacity(source.len()), Vec::new());
    let is_ascii = vectorized(
        #[inline(always)]
        || {
            // Each piece is tested while it is still in the nearest cache.
            let mut all_bits = 0;
            for piece in source.chunks(4096) {
                data.extend(piece.iter().map(|&byte| change_ascii::<UPPER>(byte)));
                all_bits |= piece.iter().fold(0, |bits, byte| bits | byte);
            }
            all_bits < 0x80
        },
    );
    if !is_ascii {
        change_others::<UPPER>(source, &mut data, &mut irregular);
    }
    if irregular.is_empty() {
        // SAFETY: each character was replaced by one of the same length, so the text is valid at the same offsets.
        let changed = unsafe { StringArray::new_unchecked(offsets, data.into(), column.nulls().cloned()) };
        return Ok(Arc::new(changed));
    }
    let mut out = BytesBuilder::with_capacity(column.len(), data.len() + 2 * irregular.len() + BLOCK);
    let mut irregular = &irregular[..];
    for row in 0..column.len() {
        let range = offsets[row] as usize..offsets[row + 1] as usize;
        match irregular.iter().take_while(|&&at| at < range.end).count() {
            0 => out.push_range(&data, range),
            count => {
                let text = column.as_string::<i32>().value(row);
                match UPPER {
                    true => text.chars().flat_map(char::to_uppercase).for_each(|c| chars::push(c, &mut out.data)),
                    false => write_lower(text, 0, &mut out.data),
                }
                out.end_value();
                irregular = &irregular[count..];
            }
        }
    }
    out.into_strings(column.nulls().cloned())
}

/// Appends `text` in small letters, from the byte `from` on. A sigma depends on what surrounds it.
pub(super) fn write_lower(text: &str, from: usize, out: &mut Vec<u8>) {
    let (before, rest) = text.split_at(from);
    if rest.is_ascii() {
        out.extend(rest.bytes().map(change_ascii::<false>));
    } else if rest.contains('Σ') {
        let skipped = before.chars().flat_map(char::to_lowercase).map(char::len_utf8).sum();
        out.extend_from_slice(&text.to_lowercase().as_bytes()[skipped..]);
    } else {
        rest.chars().flat_map(char::to_lowercase).for_each(|c| chars::push(c, out));
    }
}

#[inline(always)]
pub(super) fn change_ascii<const UPPER: bool>(byte: u8) -> u8 {
    if UPPER { byte.to_ascii_uppercase() } else { byte.to_ascii_lowercase() }
}

/// Changes the characters beyond ASCII, and notes the places of those that cannot be changed in place.
fn change_others<const UPPER: bool>(source: &[u8], data: &mut [u8], irregular: &mut Vec<usize>) {
    static TABLES: [LazyLock<Table>; 2] = [LazyLock::new(table::<false>), LazyLock::new(table::<true>)];
    let table = &*TABLES[usize::from(UPPER)];
    // Listing a stretch's characters first, by their length, leaves the loops over them without a branch to miss.
    let (mut short, mut long) = ([0; STRETCH + 1], [0; STRETCH + 1]);
    for stretch in (0..source.len()).step_by(STRETCH) {
        let (mut shorts, mut longs) = (0, 0);
        for block in (stretch..source.len().min(stretch + STRETCH)).step_by(BLOCK) {
            let mut starts = multibyte_starts(source, block);
            while starts != 0 {
                let at = block + starts.trailing_zeros() as usize;
                starts &= starts - 1;
                (short[shorts], long[longs]) = (at as u32, at as u32);
                shorts += usize::from(source[at] < 0xE0);
                // From U+3000 to U+9FFF and from U+B000 to U+EFFF nothing has a case.
                longs += usize::from(matches!(source[at], 0xE0..=0xE2 | 0xEA | 0xEF..));
            }
        }
        for at in short[..shorts].iter().map(|&at| at as usize) {
            match table[usize::from(source[at] & 0x1F) << 6 | usize::from(source[at + 1] & 0x3F)] {
                [0, 0] => irregular.push(at),
                changed => data[at..at + 2].copy_from_slice(&changed),
            }
        }
        for at in long[..longs].iter().map(|&at| at as usize) {
            let encoded = str::from_utf8(&source[at..at + source[at].leading_ones() as usize]);
            match encoded.ok().and_then(|encoded| same_length::<UPPER>(encoded.chars().next()?)) {
                Some(changed) => _ = changed.encode_utf8(&mut data[at..]),
                None => irregular.push(at),
            }
        }
    }
    irregular.sort_unstable();
}

fn table<const UPPER: bool>() -> Table {
    std::array::from_fn(|code| {
        let mut bytes = [0; 2];
        char::from_u32(code as u32).and_then(same_length::<UPPER>).map(|changed| changed.encode_utf8(&mut bytes));
        bytes
    })
}

/// The other case of `c`, if it is one character of the same length whatever surrounds it.
fn same_length<const UPPER: bool>(c: char) -> Option<char> {
    let (first, count) = match UPPER {
        true => (c.to_uppercase().next()?, c.to_uppercase().len()),
        false => (c.to_lowercase().next()?, c.to_lowercase().len()),
    };
    (count == 1 && first.len_utf8() == c.len_utf8() && (UPPER || c != 'Σ')).then_some(first)
}

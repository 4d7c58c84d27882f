//! Parquet's RLE/bit-packing hybrid, in which levels and dictionary ids are stored.
//!
//! Runs are looked for only in whole blocks, which the compiler checks with vector instructions. A run shorter than a
//! block is bit-packed with its neighbours. That costs a few bytes, and saves a branch for each number.

/// It is a multiple of eight, as numbers are packed eight at a time.
const BLOCK: usize = 64;

/// The bits needed for numbers up to `max`.
pub(super) fn bit_width(max: usize) -> usize {
    (usize::BITS - max.leading_zeros()) as usize
}

/// Appends `numbers`, which have at most `width` bits.
pub(super) fn write_hybrid(numbers: &[u16], width: usize, out: &mut Vec<u8>) {
    let mut rest = numbers;
    while let Some(&first) = rest.first() {
        let repeated = leading_blocks(rest, |block| all_equal(block, first));
        if repeated > 0 {
            write_varint(repeated << 1, out);
            out.extend_from_slice(&first.to_le_bytes()[..width.div_ceil(8)]);
            rest = &rest[repeated..];
        } else {
            let varied = leading_blocks(rest, |block| !all_equal(block, block[0]));
            write_varint(varied.div_ceil(8) << 1 | 1, out);
            pack(&rest[..varied], width, out);
            rest = &rest[varied..];
        }
    }
}

/// How many numbers are in the leading blocks that pass `test`.
fn leading_blocks(numbers: &[u16], test: impl Fn(&[u16]) -> bool) -> usize {
    numbers.chunks(BLOCK).take_while(|block| test(block)).map(<[u16]>::len).sum()
}

/// It has no early exit, so that it vectorizes.
fn all_equal(block: &[u16], expected: u16) -> bool {
    let mut differences = 0;
    for number in block {
        differences |= number ^ expected;
    }
    differences == 0
}

/// Appends a number in groups of seven bits, the lowest first.
fn write_varint(mut number: usize, out: &mut Vec<u8>) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

/// Appends numbers of `width` bits each. The last eight are made up with zeros.
fn pack(numbers: &[u16], width: usize, out: &mut Vec<u8>) {
    let (eights, rest) = numbers.as_chunks::<8>();
    for eight in eights {
        pack_eight(eight, width, out);
    }
    if !rest.is_empty() {
        let mut last = [0; 8];
        last[..rest.len()].copy_from_slice(rest);
        pack_eight(&last, width, out);
    }
}

/// Eight numbers fill `width` bytes. All 16 bytes are stored and then cut, as a move of a fixed size is faster.
#[inline(always)]
fn pack_eight(eight: &[u16; 8], width: usize, out: &mut Vec<u8>) {
    let mut low = 0;
    let mut high = 0;
    for at in (0..4).rev() {
        low = low << width | u64::from(eight[at]);
        high = high << width | u64::from(eight[4 + at]);
    }
    let bits = u128::from(low) | u128::from(high) << (4 * width);
    let end = out.len() + width;
    out.extend_from_slice(&bits.to_le_bytes());
    out.truncate(end);
}

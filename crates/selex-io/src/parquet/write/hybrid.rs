//! Parquet's hybrid of run lengths and packed bits, for levels and dictionary ids.

/// Runs are looked for a block at a time, which vector instructions do at no cost. A multiple of eight.
const BLOCK: usize = 64;

/// The bits needed for numbers up to `most`.
pub(super) fn bit_width(most: usize) -> usize {
    (usize::BITS - most.leading_zeros()) as usize
}

/// Appends `numbers`, which have at most `width` bits.
pub(super) fn write_hybrid(numbers: &[u16], width: usize, out: &mut Vec<u8>) {
    let all_are = |block: &[u16], one: u16| block.iter().fold(0, |differ, number| differ | (number ^ one)) == 0;
    let mut rest = numbers;
    while let Some(&first) = rest.first() {
        let mut count: usize = rest.chunks(BLOCK).take_while(|block| all_are(block, first)).map(<[_]>::len).sum();
        if count > 0 {
            write_varint(count << 1, out);
            out.extend_from_slice(&first.to_le_bytes()[..width.div_ceil(8)]);
        } else {
            count = rest.chunks(BLOCK).take_while(|block| !all_are(block, block[0])).map(<[_]>::len).sum();
            write_varint(count.div_ceil(8) << 1 | 1, out);
            pack(&rest[..count], width, out);
        }
        rest = &rest[count..];
    }
}

/// Appends a number in groups of seven bits, the lowest first.
pub(super) fn write_varint(mut number: usize, out: &mut Vec<u8>) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

/// Eight numbers fill `width` bytes. The last eight are made up with zeros.
fn pack(numbers: &[u16], width: usize, out: &mut Vec<u8>) {
    let (eights, rest) = numbers.as_chunks::<8>();
    let last = (!rest.is_empty()).then(|| std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0)));
    let half = |four: &[u16]| four.iter().rev().fold(0, |bits, &number| bits << width | u64::from(number));
    for eight in eights.iter().chain(&last) {
        let bits = u128::from(half(&eight[..4])) | u128::from(half(&eight[4..])) << (4 * width);
        let end = out.len() + width;
        out.extend_from_slice(&bits.to_le_bytes());
        out.truncate(end);
    }
}

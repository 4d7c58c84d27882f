//! Decompresses Snappy, which takes more time than anything else in most scans.
//!
//! Bit-packed codes seldom compress, so a page is often one literal, which is used where it lies. Pages of short
//! elements go to the vector decoder, and the few elements that it leaves are decoded here. The `snap` crate is as
//! fast for long elements, and takes all pages on a processor that lacks the instructions.

use bytes::Bytes;
use selex_types::simd;

use crate::parquet::thrift::Thrift;

/// No stream grows by more: three bytes copy at most 64.
const GREATEST_RATIO: usize = 22;
/// A stream that grows by more than this has long elements.
const SHORT_ELEMENT_RATIO: usize = 5;

enum Element<'a> {
    Literal(&'a [u8]),
    Copy { offset: usize, length: usize },
}

/// `stored` as `size` bytes, unless it is damaged or has another size.
pub(super) fn decompress(stored: &Bytes, size: usize) -> Option<Bytes> {
    let mut preamble = Thrift { rest: stored };
    if preamble.varint()? != size as u64 || size / GREATEST_RATIO > stored.len() {
        return None;
    }
    let elements = preamble.rest;
    if let (Element::Literal(whole), []) = first_element(elements)? {
        return Some(stored.slice_ref(whole));
    }
    if !simd::has_byte_permutes() || size / SHORT_ELEMENT_RATIO > stored.len() {
        return snap::raw::Decoder::new().decompress_vec(stored).ok().map(Bytes::from);
    }
    decode(elements, size).map(Bytes::from)
}

fn decode(mut elements: &[u8], size: usize) -> Option<Vec<u8>> {
    /// The vector decoder writes a little past what it has decoded.
    const SLACK: usize = 64;
    /// Where the vector decoder gets nowhere, it is asked again after this many elements.
    const PAUSE: usize = 4;
    let mut out = Vec::with_capacity(size + SLACK);
    while !elements.is_empty() && out.len() <= size {
        let read = simd::decode_snappy(elements, &mut out);
        elements = &elements[read..];
        for _ in 0..if read == 0 { PAUSE } else { 1 } {
            if elements.is_empty() {
                break;
            }
            let (element, rest) = first_element(elements)?;
            element.append_to(&mut out)?;
            elements = rest;
        }
    }
    Some(out)
}

/// The element at the start of `bytes`, and what follows it.
fn first_element(mut bytes: &[u8]) -> Option<(Element<'_>, &[u8])> {
    let tag = usize::from(*bytes.split_off_first()?);
    let mut number = |size: usize| Some(u32::from_le_bytes(simd::padded(bytes.split_off(..size)?)) as usize);
    // The two low bits of a tag are its kind. The others hold the length, or say how many bytes that takes.
    let element = match (tag % 4, tag / 4) {
        (0, short @ ..60) => Element::Literal(bytes.split_off(..short + 1)?),
        (0, long) => {
            let length = number(long - 59)?.checked_add(1)?;
            Element::Literal(bytes.split_off(..length)?)
        }
        (1, both) => Element::Copy { offset: both / 8 * 256 + number(1)?, length: both % 8 + 4 },
        (2, length) => Element::Copy { offset: number(2)?, length: length + 1 },
        (_, length) => Element::Copy { offset: number(4)?, length: length + 1 },
    };
    Some((element, bytes))
}

impl Element<'_> {
    fn append_to(self, out: &mut Vec<u8>) -> Option<()> {
        match self {
            Element::Literal(bytes) => out.extend_from_slice(bytes),
            Element::Copy { offset: 0, .. } => return None,
            Element::Copy { offset, length } => {
                let start = out.len().checked_sub(offset)?;
                let end = out.len() + length;
                // A copy may repeat what it writes. Each turn doubles the part that can be taken.
                while out.len() < end {
                    let taken = (out.len() - start).min(end - out.len());
                    out.extend_from_within(start..start + taken);
                }
            }
        }
        Some(())
    }
}

//! Checks the variants that come from outside, so that kernels can read them without a check.
//!
//! The encoding wants the keys of an object in the order of their UTF-8 bytes, and lookups search them by halves. Spark
//! has written them in Java's order, that of UTF-16, which differs for characters beyond U+FFFF. A variant that fails
//! the check is therefore sorted, and checked once more.

use std::borrow::Cow;
use std::fmt::Display;

use parquet_variant::{Variant, VariantMetadata};

use crate::condition::MALFORMED_VARIANT;
use crate::{Result, error};

// The low two bits of a value's first byte say what kind it is.
const OBJECT: u8 = 2;
const ARRAY: u8 = 3;

/// Where the parts of an object or an array lie in the bytes of a value.
struct Container {
    count: usize,
    ids: usize,
    /// It is zero for an array, which has no keys.
    id_width: usize,
    offsets: usize,
    offset_width: usize,
    children: usize,
}

/// The value of a valid variant, with the keys of its objects in order. `place` is for the error.
pub fn checked_variant<'a>(value: &'a [u8], metadata: &[u8], place: impl Display) -> Result<Cow<'a, [u8]>> {
    let Err(cause) = Variant::try_new(metadata, value) else { return Ok(Cow::Borrowed(value)) };
    match with_sorted_keys(value, metadata) {
        Some(sorted) if Variant::try_new(metadata, &sorted).is_ok() => Ok(Cow::Owned(sorted)),
        _ => Err(error!(MALFORMED_VARIANT, "A variant in {place} cannot be read: {cause}")),
    }
}

/// Only the tables of ids and offsets are reordered, as the children of an object may lie in any order.
fn with_sorted_keys(value: &[u8], metadata: &[u8]) -> Option<Vec<u8>> {
    let keys = VariantMetadata::try_new(metadata).ok()?;
    let mut sorted = value.to_vec();
    let mut waiting = vec![0];
    // Each child takes a byte or more. In damaged data they may overlap, and would be visited many times.
    let mut children_left = value.len();
    while let Some(start) = waiting.pop() {
        if !matches!(value.get(start)? & 3, OBJECT | ARRAY) {
            continue;
        }
        let container = Container::at(value, start)?;
        children_left = children_left.checked_sub(container.count)?;
        let mut members = Vec::new();
        for position in 0..container.count {
            let id = value.get(container.ids + position * container.id_width..)?.get(..container.id_width)?;
            let offset =
                value.get(container.offsets + position * container.offset_width..)?.get(..container.offset_width)?;
            waiting.push(container.children + little_endian(offset));
            if container.id_width > 0 {
                members.push((keys.get(little_endian(id)).ok()?, id, offset));
            }
        }
        members.sort();
        for (position, (_, id, offset)) in members.into_iter().enumerate() {
            sorted[container.ids + position * id.len()..][..id.len()].copy_from_slice(id);
            sorted[container.offsets + position * offset.len()..][..offset.len()].copy_from_slice(offset);
        }
    }
    Some(sorted)
}

impl Container {
    fn at(value: &[u8], start: usize) -> Option<Container> {
        let header = usize::from(value[start] >> 2);
        let is_object = value[start] & 3 == OBJECT;
        let is_large = header & if is_object { 0b1_0000 } else { 0b100 } != 0;
        let id_width = if is_object { (header >> 2 & 3) + 1 } else { 0 };
        let offset_width = (header & 3) + 1;
        let ids = start + 1 + if is_large { 4 } else { 1 };
        let count = little_endian(value.get(start + 1..ids)?);
        let offsets = ids + count * id_width;
        Some(Container { count, ids, id_width, offsets, offset_width, children: offsets + (count + 1) * offset_width })
    }
}

fn little_endian(bytes: &[u8]) -> usize {
    let mut padded = [0; 4];
    padded[..bytes.len()].copy_from_slice(bytes);
    u32::from_le_bytes(padded) as usize
}

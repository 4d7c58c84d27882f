//! How large columns are, and how large one batch of a column may be.

use std::ops::Range;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_schema::DataType as Arrow;

use super::Bytes;
use crate::condition::RESULT_TOO_LARGE;
use crate::{Error, Result, error};

/// The most [`weight`] that copying rows may give a column: 2 GB of text, or as many eight-byte elements.
const MAX_WEIGHT: usize = 1 << 28;
/// This much text weighs as much as one element.
const BYTES_PER_WEIGHT: usize = 8;
const OFFSET_BYTES: usize = size_of::<i32>();

/// How much lies inside the given rows: the elements of their arrays and maps, and their text in words of eight bytes.
pub fn weight(array: &dyn Array, rows: Range<usize>) -> usize {
    match array.data_type() {
        Arrow::Utf8 | Arrow::Binary => span(Bytes::new(array).offsets, rows).len() / BYTES_PER_WEIGHT,
        Arrow::List(_) | Arrow::Map(..) => {
            let (offsets, elements) = offsets_and_elements(array);
            let range = span(offsets, rows);
            range.len() + weight(elements, range)
        }
        Arrow::Struct(_) => array.as_struct().columns().iter().map(|field| weight(field, rows.clone())).sum(),
        _ => 0,
    }
}

/// About how many bytes the rows of `array` have. It may be a small slice of large buffers.
pub fn size(array: &dyn Array) -> usize {
    match array.data_type() {
        Arrow::Utf8 | Arrow::Binary => OFFSET_BYTES * array.len() + Bytes::new(array).all().len(),
        Arrow::List(_) | Arrow::Map(..) => {
            let (offsets, elements) = offsets_and_elements(array);
            let range = span(offsets, 0..array.len());
            OFFSET_BYTES * array.len() + size(&elements.slice(range.start, range.len()))
        }
        Arrow::Struct(_) => array.as_struct().columns().iter().map(|field| size(field)).sum(),
        other => other.primitive_width().unwrap_or(1) * array.len(),
    }
}

/// The error for a column that Arrow's 32-bit offsets cannot hold.
pub fn too_large() -> Error {
    error!(
        RESULT_TOO_LARGE,
        "A value would pass 1 GB, or one batch of a column 2 GB. Use smaller values, or lower selex.batchSize."
    )
}

/// `size` as one of Arrow's 32-bit offsets, if it fits.
#[inline]
pub fn to_offset(size: impl TryInto<i32>) -> Result<i32> {
    size.try_into().map_err(|_| too_large())
}

pub(super) fn check_weight(weight: usize) -> Result<()> {
    if weight < MAX_WEIGHT { Ok(()) } else { Err(too_large()) }
}

/// Fails if a copy of these rows of `array` would be too large. Arrow would try to allocate it, whatever its size.
pub(super) fn check_copy(array: &dyn Array, rows: &[u32]) -> Result<()> {
    // The weight of the whole column bounds that of each row, and costs nothing to find.
    let bound = weight(array, 0..array.len()).saturating_mul(rows.len());
    if bound < MAX_WEIGHT {
        return Ok(());
    }
    check_weight(weight_of_copy(array, rows))
}

fn weight_of_copy(array: &dyn Array, rows: &[u32]) -> usize {
    // A row that is to be NULL may have any number.
    let existing = || rows.iter().map(|&row| row as usize).filter(|&row| row < array.len());
    let total_length = |offsets: &[i32]| existing().map(|row| span(offsets, row..row + 1).len()).sum::<usize>();
    match array.data_type() {
        Arrow::Utf8 | Arrow::Binary => total_length(Bytes::new(array).offsets) / BYTES_PER_WEIGHT,
        Arrow::List(_) | Arrow::Map(..) => {
            let (offsets, elements) = offsets_and_elements(array);
            let are_elements_flat = weight(elements, 0..elements.len()) == 0;
            if are_elements_flat {
                total_length(offsets)
            } else {
                existing().map(|row| weight(array, row..row + 1)).sum()
            }
        }
        Arrow::Struct(_) => array.as_struct().columns().iter().map(|field| weight_of_copy(field, rows)).sum(),
        _ => 0,
    }
}

/// Where the contents of `rows` lie among the bytes or the elements.
fn span(offsets: &[i32], rows: Range<usize>) -> Range<usize> {
    offsets[rows.start] as usize..offsets[rows.end] as usize
}

/// The parts of a column of lists, or of a host's maps.
fn offsets_and_elements(array: &dyn Array) -> (&[i32], &dyn Array) {
    match array.as_list_opt::<i32>() {
        Some(lists) => (lists.value_offsets(), lists.values()),
        None => (array.as_map().value_offsets(), array.as_map().entries()),
    }
}

//! How large columns are, and how large one batch of a column may be.

use std::ops::Range;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_schema::DataType as Arrow;

use super::{Bytes, check_room, room, too_large};
use crate::Result;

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
///
/// The entries of a dictionary do not count, as many batches share them.
pub fn size(array: &dyn Array) -> usize {
    size_of_rows(array, 0..array.len())
}

/// Like [`size`], for some rows. It takes the same time for any number of them.
pub fn size_of_rows(array: &dyn Array, rows: Range<usize>) -> usize {
    let large_span = |offsets: &[i64]| offsets[rows.start] as usize..offsets[rows.end] as usize;
    // Views point anywhere, so their rows are taken to be of the mean size.
    let share_of = |bytes: usize| bytes / array.len().max(1) * rows.len();
    match array.data_type() {
        Arrow::Utf8 | Arrow::Binary => OFFSET_BYTES * rows.len() + span(Bytes::new(array).offsets, rows).len(),
        Arrow::List(_) | Arrow::Map(..) => {
            let (offsets, elements) = offsets_and_elements(array);
            OFFSET_BYTES * rows.len() + size_of_rows(elements, span(offsets, rows))
        }
        Arrow::Struct(_) => array.as_struct().columns().iter().map(|field| size_of_rows(field, rows.clone())).sum(),
        Arrow::LargeUtf8 => 2 * OFFSET_BYTES * rows.len() + large_span(array.as_string().value_offsets()).len(),
        Arrow::LargeBinary => 2 * OFFSET_BYTES * rows.len() + large_span(array.as_binary().value_offsets()).len(),
        Arrow::LargeList(_) => {
            let lists = array.as_list::<i64>();
            2 * OFFSET_BYTES * rows.len() + size_of_rows(lists.values(), large_span(lists.value_offsets()))
        }
        Arrow::FixedSizeList(_, length) => {
            let length = *length as usize;
            size_of_rows(array.as_fixed_size_list().values(), rows.start * length..rows.end * length)
        }
        Arrow::FixedSizeBinary(length) => *length as usize * rows.len(),
        Arrow::Utf8View => share_of(size_of_views(array.as_string_view().views())),
        Arrow::BinaryView => share_of(size_of_views(array.as_binary_view().views())),
        other => row_width(other) * rows.len(),
    }
}

/// The bytes of `views` and of their values, going by a sample. A view's low 32 bits are its value's length.
fn size_of_views(views: &[u128]) -> usize {
    const SAMPLES: usize = 64;
    let step = views.len().div_ceil(SAMPLES).max(1);
    let sampled: usize = views.iter().step_by(step).map(|&view| view as u32 as usize).sum();
    size_of_val(views) + sampled * step
}

/// The bytes that every row of this type takes, even a NULL one. Text and elements come on top of that.
pub fn row_width(layout: &Arrow) -> usize {
    match layout {
        Arrow::Utf8 | Arrow::Binary | Arrow::List(_) | Arrow::Map(..) => OFFSET_BYTES,
        Arrow::Struct(fields) => fields.iter().map(|field| row_width(field.data_type())).sum(),
        Arrow::Dictionary(key, _) => row_width(key),
        other => other.primitive_width().unwrap_or(1),
    }
}

/// `size` as one of Arrow's 32-bit offsets, if it fits.
#[inline]
pub fn to_offset(size: impl TryInto<i32>) -> Result<i32> {
    size.try_into().map_err(|_| too_large())
}

/// Fails unless there is [`room`] for a column of this [`weight`], or of so many elements.
#[inline]
pub fn check_weight(weight: usize) -> Result<()> {
    check_room(weight.saturating_mul(BYTES_PER_WEIGHT))
}

pub(super) fn has_room_for(weight: usize) -> bool {
    weight <= room() / BYTES_PER_WEIGHT
}

/// Fails if a copy of these rows of `array` would be too large. Arrow would try to allocate it, whatever its size.
pub(super) fn check_copy(array: &dyn Array, rows: &[u32]) -> Result<()> {
    // The weight of the whole column bounds that of each row, and costs nothing to find.
    let bound = weight(array, 0..array.len()).saturating_mul(rows.len());
    if has_room_for(bound) {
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

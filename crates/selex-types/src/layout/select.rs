//! Picking rows out of columns of any layout.
//!
//! These wrap Arrow's kernels. They refuse a result that is too large before it is allocated, and copy strings faster.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, StringArray, StructArray, UInt32Array};
use arrow_buffer::{BooleanBuffer, NullBuffer, OffsetBuffer, ScalarBuffer};

use super::size::{check_copy, check_weight};
use super::{primitive, to_offset, values, weight};
use crate::{Result, match_native, simd};

/// The given rows of `array`, in the given order.
pub fn take(array: &dyn Array, rows: impl Into<ScalarBuffer<u32>>) -> Result<ArrayRef> {
    take_or_null(array, rows.into(), None)
}

/// The given rows of `array`, and NULL wherever `nulls` says so. The row number there does not matter.
pub fn take_or_null(array: &dyn Array, rows: ScalarBuffer<u32>, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    if array.is_empty() {
        return Ok(arrow_array::new_null_array(array.data_type(), rows.len()));
    }
    if nulls.is_none()
        && let Some(strings) = array.as_string_opt()
    {
        return take_strings(strings, rows);
    }
    if nulls.is_none()
        && let Some(structs) = array.as_struct_opt()
    {
        let columns = structs.columns().iter().map(|field| take(field, rows.clone())).collect::<Result<_>>()?;
        let nulls = take_nulls(array, &rows);
        return Ok(Arc::new(StructArray::try_new_with_length(structs.fields().clone(), columns, nulls, rows.len())?));
    }
    check_copy(array, &rows)?;
    Ok(arrow_select::take::take(array, &UInt32Array::new(rows, nulls), None)?)
}

fn take_nulls(array: &dyn Array, rows: &[u32]) -> Option<NullBuffer> {
    let nulls = array.nulls().filter(|nulls| nulls.null_count() > 0)?;
    Some(BooleanBuffer::collect_bool(rows.len(), |at| nulls.is_valid(rows[at] as usize)).into())
}

/// Arrow calls `memcpy` for each value. Here a short one is a fixed-size move, whose excess the next one overwrites.
fn take_strings(strings: &StringArray, rows: ScalarBuffer<u32>) -> Result<ArrayRef> {
    let starts = &strings.value_offsets()[..strings.len()];
    let ends = &strings.value_offsets()[1..][..strings.len()];
    let size: usize = rows.iter().map(|&row| (ends[row as usize] - starts[row as usize]) as usize).sum();
    to_offset(size)?;
    let are_tiny = size <= 8 * rows.len();
    Ok(if are_tiny { copy_strings::<16>(strings, &rows, size) } else { copy_strings::<32>(strings, &rows, size) })
}

/// The given rows of `strings`, which have `size` bytes in all.
fn copy_strings<const CHUNK: usize>(strings: &StringArray, rows: &[u32], size: usize) -> ArrayRef {
    let starts = &strings.value_offsets()[..strings.len()];
    let ends = &strings.value_offsets()[1..][..strings.len()];
    let source = strings.value_data();
    let mut data = vec![0; size + CHUNK];
    let mut offsets = vec![0; rows.len() + 1];
    let mut written = 0;
    for (&row, offset) in rows.iter().zip(&mut offsets[1..]) {
        let start = starts[row as usize] as usize;
        let length = ends[row as usize] as usize - start;
        simd::copy_short::<CHUNK>(&mut data[written..], &source[start..], length);
        written += length;
        *offset = written as i32;
    }
    assert!(i32::try_from(written).is_ok(), "the offsets have not wrapped");
    data.truncate(written);
    let nulls = take_nulls(strings, rows);
    // SAFETY: whole strings were written end to end, and each offset is the end of one. `nulls` has a bit for each.
    Arc::new(unsafe { StringArray::new_unchecked(OffsetBuffer::new_unchecked(offsets.into()), data.into(), nulls) })
}

/// The first row of `array`, `times` times.
pub fn repeat(array: &ArrayRef, times: usize) -> Result<ArrayRef> {
    if times == 1 && array.len() == 1 {
        return Ok(array.clone());
    }
    if !array.is_empty() && array.is_valid(0) {
        match_native!(array, T => return Ok(primitive(vec![values::<T>(array)[0]; times], None)), _ => ());
        if let Some(strings) = array.as_string_opt::<i32>() {
            let text = strings.value(0);
            to_offset(text.len().saturating_mul(times))?;
            return Ok(Arc::new(StringArray::new_repeated(text, times)));
        }
    }
    take(array, vec![0; times])
}

/// The rows of `arrays`, which have one layout, end to end.
pub fn concat(arrays: &[ArrayRef]) -> Result<ArrayRef> {
    check_weight(arrays.iter().map(|array| weight(array, 0..array.len())).sum())?;
    Ok(arrow_select::concat::concat(&borrowed(arrays))?)
}

/// For each pair in `picks`, that row of that one of `arrays`, which have one layout.
pub fn interleave(arrays: &[ArrayRef], picks: &[(usize, usize)]) -> Result<ArrayRef> {
    // Arrow checks the size of plain strings and binaries itself.
    if arrays.first().is_some_and(|array| array.data_type().is_nested()) {
        let heaviest = arrays.iter().map(|array| weight(array, 0..array.len())).max().unwrap_or(0);
        // That bound costs nothing to find. Only if it is too high are the rows weighed one by one.
        if check_weight(heaviest.saturating_mul(picks.len())).is_err() {
            check_weight(picks.iter().map(|&(array, row)| weight(&arrays[array], row..row + 1)).sum())?;
        }
    }
    Ok(arrow_select::interleave::interleave(&borrowed(arrays), picks)?)
}

fn borrowed(arrays: &[ArrayRef]) -> Vec<&dyn Array> {
    arrays.iter().map(AsRef::as_ref).collect()
}

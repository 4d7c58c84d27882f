//! Picking rows out of columns of any layout.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, StringArray, StructArray, UInt32Array};
use arrow_buffer::{BooleanBuffer, NullBuffer, OffsetBuffer, ScalarBuffer};

use super::size::{check_copy, check_weight};
use super::{primitive, to_offset, values, weight};
use crate::{Result, match_native};

/// The given rows of `array`, in the given order.
pub fn take(array: &dyn Array, rows: impl Into<ScalarBuffer<u32>>) -> Result<ArrayRef> {
    take_or_null(array, rows.into(), None)
}

/// The given rows of `array`, and NULL wherever `nulls` says so. The row number there does not matter.
pub fn take_or_null(array: &dyn Array, rows: ScalarBuffer<u32>, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    if array.is_empty() {
        return Ok(arrow_array::new_null_array(array.data_type(), rows.len()));
    }
    if let (Some(strings), None) = (array.as_string_opt(), &nulls) {
        return take_strings(strings, rows);
    }
    if let (Some(structs), None) = (array.as_struct_opt(), &nulls) {
        let columns = structs.columns().iter().map(|field| take(field, rows.clone())).collect::<Result<_>>()?;
        let (fields, nulls) = (structs.fields().clone(), take_nulls(array, &rows));
        return Ok(Arc::new(StructArray::try_new_with_length(fields, columns, nulls, rows.len())?));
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
    let (ends, source) = (strings.value_offsets(), strings.value_data());
    let (starts, stops) = (&ends[..strings.len()], &ends[1..][..strings.len()]);
    let size: usize = rows.iter().map(|&row| (stops[row as usize] - starts[row as usize]) as usize).sum();
    to_offset(size)?;

    let (mut offsets, mut data) = (Vec::with_capacity(rows.len() + 1), Vec::<u8>::with_capacity(size + 32));
    let (out, mut end) = (data.as_mut_ptr(), 0);
    offsets.push(0);
    // SAFETY: the sum above checked every row. A value lies within `source`, and `data` has room for all and a chunk.
    let mut append = |row: u32, copy: unsafe fn(&[u8], usize, *mut u8)| unsafe {
        let (start, stop) = (*starts.get_unchecked(row as usize) as usize, *stops.get_unchecked(row as usize) as usize);
        copy(source.get_unchecked(start..), stop - start, out.add(end));
        end += stop - start;
        end as i32
    };
    match size <= 8 * rows.len() {
        true => offsets.extend(rows.iter().map(|&row| append(row, copy_value::<16>))),
        false => offsets.extend(rows.iter().map(|&row| append(row, copy_value::<32>))),
    }
    let nulls = take_nulls(strings, &rows);
    // SAFETY: the values were written end to end up to `size`. Each is a whole string, between offsets that ascend.
    unsafe {
        data.set_len(size);
        Ok(Arc::new(StringArray::new_unchecked(OffsetBuffer::new_unchecked(offsets.into()), data.into(), nulls)))
    }
}

/// Copies the first `length` bytes of `from`, and perhaps more.
///
/// # Safety
///
/// `to` has room for `length` bytes, and for `CHUNK`.
#[inline(always)]
unsafe fn copy_value<const CHUNK: usize>(from: &[u8], length: usize, to: *mut u8) {
    // SAFETY: the caller vouches for `to`. As two arms of one branch, the compiler would merge these into one `memcpy`.
    unsafe {
        let chunk = from.first_chunk::<CHUNK>().map(|chunk| to.cast::<[u8; CHUNK]>().write(*chunk));
        if chunk.is_none() || length > CHUNK {
            to.copy_from_nonoverlapping(from[..length].as_ptr(), length);
        }
    }
}

/// The first row of `array`, `times` times.
pub fn repeat(array: &ArrayRef, times: usize) -> Result<ArrayRef> {
    if times == 1 && array.len() == 1 {
        return Ok(array.clone());
    }
    match_native!(array, T => if !array.is_empty() && array.is_valid(0) {
        return Ok(primitive(vec![values::<T>(array)[0]; times], None));
    }, _ => ());
    if let Some(Some(text)) = array.as_string_opt::<i32>().and_then(|strings| strings.iter().next()) {
        to_offset(text.len().saturating_mul(times))?;
        return Ok(Arc::new(StringArray::new_repeated(text, times)));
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
        let exact = || picks.iter().map(|&(array, row)| weight(&arrays[array], row..row + 1)).sum();
        check_weight(heaviest.saturating_mul(picks.len())).or_else(|_| check_weight(exact()))?;
    }
    Ok(arrow_select::interleave::interleave(&borrowed(arrays), picks)?)
}

fn borrowed(arrays: &[ArrayRef]) -> Vec<&dyn Array> {
    arrays.iter().map(AsRef::as_ref).collect()
}

//! Picking rows out of columns of any layout.

use arrow_array::{Array, ArrayRef, BooleanArray, UInt32Array};
use arrow_buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};

use crate::Result;

/// The given rows of `array`, in the given order.
pub fn take(array: &dyn Array, rows: impl Into<ScalarBuffer<u32>>) -> Result<ArrayRef> {
    take_or_null(array, rows.into(), None)
}

/// The given rows of `array`, and NULL wherever `nulls` says so. The row number there does not matter.
pub fn take_or_null(array: &dyn Array, rows: ScalarBuffer<u32>, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    if array.is_empty() {
        return Ok(arrow_array::new_null_array(array.data_type(), rows.len()));
    }
    Ok(arrow_select::take::take(array, &UInt32Array::new(rows, nulls), None)?)
}

/// The first row of `array`, `times` times.
pub fn repeat(array: &ArrayRef, times: usize) -> Result<ArrayRef> {
    if times == 1 && array.len() == 1 { Ok(array.clone()) } else { take(array, vec![0; times]) }
}

/// The rows of `array` whose bit in `keep` is set.
pub fn filter(array: &dyn Array, keep: &BooleanBuffer) -> Result<ArrayRef> {
    Ok(arrow_select::filter::filter(array, &BooleanArray::new(keep.clone(), None))?)
}

/// The rows of `arrays`, which have one layout, end to end.
pub fn concat(arrays: &[ArrayRef]) -> Result<ArrayRef> {
    Ok(arrow_select::concat::concat(&borrowed(arrays))?)
}

/// For each pair in `picks`, that row of that one of `arrays`, which have one layout.
pub fn interleave(arrays: &[ArrayRef], picks: &[(usize, usize)]) -> Result<ArrayRef> {
    Ok(arrow_select::interleave::interleave(&borrowed(arrays), picks)?)
}

fn borrowed(arrays: &[ArrayRef]) -> Vec<&dyn Array> {
    arrays.iter().map(AsRef::as_ref).collect()
}

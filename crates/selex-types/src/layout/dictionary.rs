//! Columns whose rows refer to shared values, so that a value is not copied for each row that has it.
//!
//! Operators hand these to each other. No kernel sees one.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::UInt32Type;
use arrow_array::{Array, ArrayRef, DictionaryArray, UInt32Array};
use arrow_buffer::{NullBuffer, ScalarBuffer};

use super::{repeat, take_or_null};
use crate::{Result, simd};

/// The column whose row `r` is `entries[keys[r]]`, or NULL where `nulls` says so. An entry may be NULL too.
///
/// Batches that are made of the same `entries` can be recognized by that array's address.
pub fn dictionary(entries: ArrayRef, keys: ScalarBuffer<u32>, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    let greatest = simd::vectorized(
        #[inline(always)]
        || keys.iter().fold(0, |greatest, &key| key.max(greatest)),
    );
    let keys = UInt32Array::new(keys, nulls);
    if (greatest as usize) < entries.len() {
        // SAFETY: every key is that of an entry. Arrow's own check of that does not vectorize.
        return Ok(Arc::new(unsafe { DictionaryArray::new_unchecked(keys, entries) }));
    }
    Ok(Arc::new(DictionaryArray::try_new(keys, entries)?))
}

/// The entries and the keys of `array`, if it is a [`dictionary`].
pub fn as_dictionary(array: &dyn Array) -> Option<&DictionaryArray<UInt32Type>> {
    array.as_dictionary_opt()
}

/// `array` with a value in each row, whether or not it is a [`dictionary`].
pub fn decode(array: &ArrayRef) -> Result<ArrayRef> {
    let Some(dictionary) = as_dictionary(array) else { return Ok(array.clone()) };
    let keys = dictionary.keys();
    if dictionary.values().len() == 1 && keys.null_count() == 0 {
        return repeat(dictionary.values(), keys.len());
    }
    take_or_null(dictionary.values(), keys.values().clone(), keys.nulls().cloned())
}

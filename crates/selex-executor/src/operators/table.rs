//! The rows that a condition keeps.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::BooleanBuffer;

/// The rows for which `flags` is true and not NULL.
pub(super) fn truths(flags: &ArrayRef) -> BooleanBuffer {
    let values = flags.as_boolean().values();
    flags.nulls().map_or_else(|| values.clone(), |nulls| values & nulls.inner())
}

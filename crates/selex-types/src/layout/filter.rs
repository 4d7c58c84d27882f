//! Keeping some rows of one or more columns.
//!
//! Columns of numbers are compressed with vector instructions where the processor has them. Arrow filters the others.

use std::cell::OnceCell;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray, make_array};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_select::filter::{FilterBuilder, FilterPredicate};

use crate::{Result, simd};

/// The rows of `array` whose bit in `keep` is set.
pub fn filter(array: &dyn Array, keep: &BooleanBuffer) -> Result<ArrayRef> {
    Filter::new(keep, 1).apply(array)
}

/// One choice of rows, to apply to columns of any Arrow type.
pub struct Filter<'a> {
    keep: &'a BooleanBuffer,
    count: usize,
    columns: usize,
    /// Arrow's plan, which is made only if a column needs it.
    general: OnceCell<FilterPredicate>,
}

impl<'a> Filter<'a> {
    /// A filter that keeps the rows whose bit is set, for about this many columns.
    pub fn new(keep: &'a BooleanBuffer, columns: usize) -> Filter<'a> {
        Filter { keep, count: keep.count_set_bits(), columns, general: OnceCell::new() }
    }

    /// The number of rows that are kept.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The rows of `array` that are kept.
    pub fn apply(&self, array: &dyn Array) -> Result<ArrayRef> {
        let is_partial = 0 < self.count && self.count < array.len() && self.keep.len() == array.len();
        match array.data_type().primitive_width() {
            Some(width) if is_partial && simd::can_compress(width) => self.compress(array, width),
            _ => self.general(array),
        }
    }

    /// Filters numbers of `width` bytes with vector instructions.
    fn compress(&self, array: &dyn Array, width: usize) -> Result<ArrayRef> {
        let data = array.to_data();
        let numbers = &data.buffers()[0][data.offset() * width..][..array.len() * width];
        let numbers = simd::compress(numbers, width, self.keep);
        let nulls = match array.nulls() {
            Some(nulls) if nulls.null_count() > 0 => {
                let valid = self.general(&BooleanArray::new(nulls.inner().clone(), None))?;
                Some(NullBuffer::new(valid.as_boolean().values().clone()))
            }
            _ => None,
        };
        Ok(make_array(data.into_builder().offset(0).len(self.count).buffers(vec![numbers]).nulls(nulls).build()?))
    }

    /// Filters with Arrow's kernel.
    fn general(&self, array: &dyn Array) -> Result<ArrayRef> {
        let plan = self.general.get_or_init(|| {
            let builder = FilterBuilder::new(&BooleanArray::new(self.keep.clone(), None));
            // Listing the kept rows pays only if several columns use the list.
            if self.columns > 1 { builder.optimize().build() } else { builder.build() }
        });
        Ok(plan.filter(array)?)
    }
}

//! Brings each of Arrow's five layouts of lists to the one with 32-bit offsets.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, GenericListViewArray, OffsetSizeTrait};
use arrow_buffer::OffsetBuffer;
use arrow_schema::DataType as Arrow;

use crate::Result;
use crate::layout::{self, Lists};

/// The parts of `array`, unless it holds no lists. The elements are not yet imported.
pub(super) fn import_lists(array: &ArrayRef) -> Result<Option<Lists>> {
    let nulls = array.nulls().cloned();
    Ok(Some(match array.data_type() {
        Arrow::List(_) => Lists::new(array),
        Arrow::LargeList(_) => {
            let lists = array.as_list::<i64>();
            let (offsets, span) = narrow_offsets(lists.offsets())?;
            Lists { offsets, elements: lists.values().slice(span.start, span.len()), nulls }
        }
        Arrow::FixedSizeList(_, size) => {
            let ends: Vec<i64> = (0..=array.len() as i64).map(|row| row * i64::from(*size)).collect();
            let (offsets, span) = narrow_offsets(&ends)?;
            Lists { offsets, elements: array.as_fixed_size_list().values().slice(0, span.len()), nulls }
        }
        Arrow::ListView(_) => gather_views(array.as_list_view::<i32>())?,
        Arrow::LargeListView(_) => gather_views(array.as_list_view::<i64>())?,
        _ => return Ok(None),
    }))
}

/// Views may overlap and lie in any order, so their elements are copied.
fn gather_views<O: OffsetSizeTrait>(views: &GenericListViewArray<O>) -> Result<Lists> {
    let mut picks = Vec::new();
    let mut ends = vec![0];
    for (row, (start, size)) in views.offsets().iter().zip(views.sizes()).enumerate() {
        if views.is_valid(row) {
            let start = start.as_usize();
            picks.extend((start..start + size.as_usize()).map(|at| at as u32));
        }
        ends.push(picks.len() as i64);
    }
    let (offsets, _) = narrow_offsets(&ends)?;
    Ok(Lists { offsets, elements: layout::take(views.values(), picks)?, nulls: views.nulls().cloned() })
}

/// 64-bit offsets as 32-bit ones from zero, and the range that they spanned.
pub(super) fn narrow_offsets(offsets: &[i64]) -> Result<(OffsetBuffer<i32>, Range<usize>)> {
    let first = offsets[0];
    let last = offsets[offsets.len() - 1];
    layout::to_offset(last - first)?;
    let narrowed = offsets.iter().map(|offset| (offset - first) as i32).collect();
    Ok((OffsetBuffer::new(narrowed), first as usize..last as usize))
}

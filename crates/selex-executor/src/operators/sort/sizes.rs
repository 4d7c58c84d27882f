//! The sizes of single rows, by which sorted rows are cut into batches.

use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType as Arrow;
use selex_types::layout::{self, Bytes};

/// The most bytes in a batch that a sort or a window gives, unless it has only one row.
pub(crate) const BATCH_BYTES: usize = 4 << 20;

/// Whether all rows of a column with this layout have the same size.
pub(crate) fn has_fixed_size(layout: &Arrow) -> bool {
    match layout {
        Arrow::Utf8 | Arrow::Binary | Arrow::List(_) => false,
        Arrow::Struct(fields) => fields.iter().all(|field| has_fixed_size(field.data_type())),
        _ => true,
    }
}

/// Adds about the number of bytes in each row of `column` to `sizes`.
pub(crate) fn add_row_sizes(sizes: &mut [u32], column: &ArrayRef) {
    if let Arrow::Utf8 | Arrow::Binary = column.data_type() {
        for (size, length) in sizes.iter_mut().zip(Bytes::new(column).offsets.lengths()) {
            *size = size.saturating_add(4 + length as u32);
        }
        return;
    }
    // The bytes of the column are shared out by the rows' weights, each taken as one more so that none is zero.
    let inner_weight = layout::weight(column, 0..column.len());
    let bytes_per_weight = layout::size(column).div_ceil((inner_weight + column.len()).max(1));
    for (row, size) in sizes.iter_mut().enumerate() {
        let weight = if inner_weight == 0 { 1 } else { 1 + layout::weight(column, row..row + 1) };
        *size = size.saturating_add(u32::try_from(weight * bytes_per_weight).unwrap_or(u32::MAX));
    }
}

/// How many of the rows with these `sizes` fit in `max_bytes`. The first always does.
pub(crate) fn count_fitting(sizes: impl Iterator<Item = u32>, max_bytes: usize) -> usize {
    let mut rows = 0;
    let mut bytes = 0;
    for size in sizes {
        bytes += size as usize;
        if bytes > max_bytes && rows > 0 {
            break;
        }
        rows += 1;
    }
    rows
}

pub(crate) fn size_of_columns(columns: &[ArrayRef]) -> usize {
    columns.iter().map(|column| layout::size(column)).sum()
}

//! The sizes of single rows, by which sorted rows are cut into batches.

use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType as Arrow;
use selex_types::layout::{self, Bytes};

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
    if has_fixed_size(column.data_type()) {
        let width = layout::row_width(column.data_type()) as u32;
        for size in sizes {
            *size = size.saturating_add(width);
        }
        return;
    }
    for (row, size) in sizes.iter_mut().enumerate() {
        let bytes = layout::size_of_rows(column, row..row + 1);
        *size = size.saturating_add(u32::try_from(bytes).unwrap_or(u32::MAX));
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

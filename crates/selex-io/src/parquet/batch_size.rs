//! How many rows of a row group go into one batch, so that long strings and wide rows do not make it huge.

use std::sync::Arc;

use parquet::basic::Type as Physical;
use parquet::file::metadata::{ColumnChunkMetaData, RowGroupMetaData};

use super::decode::{Chunk, ValueType};
use super::read::FileScan;

/// A batch of thousands of columns may have this many bytes for each, since a column has a fixed cost in every batch.
const LEAF_BYTES: usize = 2 << 10;
/// No column of a batch passes this, even if all its rows have the longest entry of its dictionary.
const LARGEST_COLUMN: usize = 256 << 20;

/// The rows in a batch of these `leaves`. `opened` gives the chunk of a leaf, if the caller has it.
pub(super) fn batch_rows(
    file: &FileScan,
    group: &RowGroupMetaData,
    leaves: &[usize],
    opened: impl Fn(usize) -> Option<Arc<Chunk>>,
) -> usize {
    let rows = size(group.num_rows()).max(1);
    let mut most_rows = file.scan.batch_size;
    let mut total = 0_usize;
    for &leaf in leaves {
        let column = group.column(leaf);
        let values = size(column.num_values());
        let mut bytes = expanded_size(column);
        // Without its recorded size, only the dictionary shows how much a chunk of strings expands.
        let is_unbounded = column.unencoded_byte_array_data_bytes().is_none() || bytes > LARGEST_COLUMN;
        if column.column_type() == Physical::BYTE_ARRAY && is_unbounded {
            let open = || Chunk::new(&file.input, &file.footer.file, column, ValueType::BINARIES).map(Arc::new);
            // If the chunk is damaged, reading it will say so.
            let sizes = opened(leaf).or_else(open).and_then(|chunk| chunk.entry_sizes(LARGEST_COLUMN / most_rows).ok());
            let (average, longest) = sizes.unwrap_or_default();
            bytes = bytes.max(average.saturating_mul(values));
            most_rows = most_rows.min(LARGEST_COLUMN / longest.saturating_mul(values.div_ceil(rows)).max(1)).max(1);
        }
        total = total.saturating_add(bytes);
    }
    let budget = file.scan.batch_bytes.max(LEAF_BYTES * leaves.len());
    (budget / (total / rows).max(1)).clamp(1, most_rows)
}

/// About how many bytes the values of a chunk have, as far as its metadata says.
fn expanded_size(column: &ColumnChunkMetaData) -> usize {
    let width = match column.column_type() {
        Physical::BYTE_ARRAY => {
            return size(column.unencoded_byte_array_data_bytes().unwrap_or(column.uncompressed_size()));
        }
        Physical::BOOLEAN => 1,
        Physical::INT32 | Physical::FLOAT => 4,
        Physical::INT64 | Physical::INT96 | Physical::DOUBLE => 8,
        Physical::FIXED_LEN_BYTE_ARRAY => size(column.column_descr().type_length().into()),
    };
    size(column.num_values()).saturating_mul(width)
}

/// A number from a footer, which may be negative in a damaged one.
fn size(number: i64) -> usize {
    number.try_into().unwrap_or(0)
}

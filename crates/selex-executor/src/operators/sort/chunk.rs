//! Sorting the rows that are in memory at once.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_buffer::{BooleanBuffer, ScalarBuffer};
use selex_types::{Result, layout};

use super::keys::{NormalizedKeys, RowKey, SortKey};
use super::sizes::{add_row_sizes, count_fitting, has_fixed_size, size_of_columns};
use crate::operators::parallel;
use crate::{Batch, Execution, Reservation};

/// What a sort is to do.
#[derive(Clone)]
pub(crate) struct SortSpec {
    pub keys: Vec<SortKey>,
    /// The most rows that are wanted.
    pub limit: usize,
    /// The columns from this one on are only there as keys, so a chunk may leave them out.
    pub columns_read: usize,
    /// For each of these numbers, a chunk marks where that many of the first keys change.
    pub group_prefixes: Vec<usize>,
}

/// Consecutive rows of the result of a sort. They are copied into their order only as they are read.
///
/// A *place* is a position in that order.
pub(crate) struct SortedChunk {
    /// One array for each column, unless it has too many bytes for one.
    columns: Vec<Vec<ArrayRef>>,
    /// The first row of each array, in a column that has several.
    array_starts: Vec<u32>,
    /// The row at each place.
    order: ScalarBuffer<u32>,
    sizes: RowSizes,
    /// For each of the [`SortSpec::group_prefixes`], the places where a group starts. The first place is always one.
    pub group_starts: Vec<BooleanBuffer>,
    /// Whether no chunk follows.
    pub is_last: bool,
    /// The memory that it takes, unless its maker counts that.
    pub(super) reservation: Option<Arc<Reservation>>,
}

enum RowSizes {
    Equal(usize),
    ByPlace(Vec<u32>),
}

impl SortSpec {
    /// The same sort for rows that will be sorted again, and so must keep their keys.
    pub(super) fn intermediate(&self) -> SortSpec {
        SortSpec { columns_read: usize::MAX, group_prefixes: Vec::new(), ..self.clone() }
    }

    /// The most memory that the rows of `batch` take while they are made into a chunk, with the batch itself.
    pub(super) fn peak_bytes(&self, batch: &Batch) -> usize {
        // The arrays themselves matter when batches are tiny.
        const ARRAY_BYTES: usize = 256;
        let data = batch.size();
        // The keys are gone before the columns are joined end to end.
        let to_sort = NormalizedKeys::bytes_to_sort(batch, &self.keys);
        let to_join = data + 3 * size_of::<u32>() * batch.rows;
        ARRAY_BYTES * batch.columns.len() + data + to_sort.max(to_join)
    }
}

impl SortedChunk {
    /// Sorts `batches`, of which there is at least one. They have fewer than 2^32 rows in all.
    pub(super) fn new(execution: &Execution, batches: Vec<Batch>, spec: &SortSpec) -> Result<SortedChunk> {
        let rows = batches.iter().map(|batch| batch.rows).sum();
        parallel::with(execution, rows, || {
            let sorted = NormalizedKeys::new(&batches, &spec.keys)?.sort(spec.limit);
            let group_starts = spec.group_prefixes.iter().map(|&keys| sorted.group_starts(keys)).collect();
            let order = ScalarBuffer::from(sorted.rows());
            drop(sorted);

            let width = spec.columns_read.min(batches[0].columns.len());
            let sizes = RowSizes::new(&batches, width, &order, spec.limit != usize::MAX);
            let mut columns = vec![Vec::new(); width];
            let mut array_starts = Vec::new();
            let mut start = 0;
            for batch in batches {
                array_starts.push(start);
                start += batch.rows as u32;
                for (arrays, array) in columns.iter_mut().zip(batch.columns) {
                    arrays.push(array);
                }
            }
            let columns = parallel::map(columns, join_arrays);
            Ok(SortedChunk { columns, array_starts, order, sizes, group_starts, is_last: true, reservation: None })
        })
    }

    pub(crate) fn rows(&self) -> usize {
        self.order.len()
    }

    /// The bytes that it holds.
    pub(super) fn size(&self) -> usize {
        let data: usize = self.columns.iter().map(|arrays| size_of_columns(arrays)).sum();
        data + 2 * size_of::<u32>() * self.rows()
    }

    /// The values of `column` at `places`.
    pub(crate) fn read(&self, column: usize, places: Range<usize>) -> Result<ArrayRef> {
        self.take_rows(column, self.order.slice(places.start, places.len()))
    }

    /// The values of `column` at each of `places`, which are counted from `first`.
    pub(crate) fn take(&self, column: usize, first: usize, places: &[u32]) -> Result<ArrayRef> {
        let order = &self.order[first..];
        self.take_rows(column, places.iter().map(|&place| order[place as usize]).collect())
    }

    fn take_rows(&self, column: usize, rows: ScalarBuffer<u32>) -> Result<ArrayRef> {
        let arrays = &self.columns[column];
        if let [whole] = &arrays[..] {
            return layout::take(whole, rows);
        }
        let locate = |&row: &u32| {
            let array = self.array_starts.partition_point(|&start| start <= row) - 1;
            (array, (row - self.array_starts[array]) as usize)
        };
        layout::interleave(arrays, &rows.iter().map(locate).collect::<Vec<_>>())
    }

    /// All its columns at `places`.
    pub(crate) fn batch(&self, places: Range<usize>) -> Result<Batch> {
        let columns = (0..self.columns.len()).map(|column| self.read(column, places.clone()));
        Ok(Batch::new(columns.collect::<Result<_>>()?, places.len()))
    }

    /// The key at `place`. The chunk must have kept the columns of `keys`.
    pub(crate) fn key(&self, place: usize, keys: &[SortKey]) -> Result<RowKey> {
        RowKey::new(&self.batch(place..place + 1)?.columns, 0, keys)
    }

    /// How many of `places`, from the first on, fit in `max_bytes`. The first always does.
    pub(crate) fn count_fitting(&self, places: Range<usize>, max_bytes: usize) -> usize {
        match &self.sizes {
            RowSizes::Equal(size) => (max_bytes / size.max(&1)).clamp(1, places.len()),
            RowSizes::ByPlace(sizes) => count_fitting(sizes[places].iter().copied(), max_bytes),
        }
    }

    /// `places` cut into the ranges of batches.
    pub(crate) fn cut(&self, mut places: Range<usize>, max_rows: usize, max_bytes: usize) -> Vec<Range<usize>> {
        let mut ranges = Vec::new();
        while !places.is_empty() {
            let start = places.start;
            places.start += self.count_fitting(start..start + places.len().min(max_rows), max_bytes);
            ranges.push(start..places.start);
        }
        ranges
    }
}

impl RowSizes {
    /// The sizes of the first `width` columns of `batches`, in the given `order`.
    fn new(batches: &[Batch], width: usize, order: &[u32], has_limit: bool) -> RowSizes {
        let first = &batches[0];
        if first.columns[..width].iter().all(|column| has_fixed_size(column.data_type())) {
            return RowSizes::Equal(size_of_columns(&first.columns[..width]) / first.rows.max(1));
        }
        let lengths = || batches.iter().map(|batch| batch.rows);
        let mut by_row = vec![0; lengths().sum()];
        let largest =
            parallel::map(parallel::split(&mut by_row, lengths()).into_iter().zip(batches), |(sizes, batch)| {
                for column in &batch.columns[..width] {
                    add_row_sizes(sizes, column);
                }
                sizes.iter().copied().max().unwrap_or(0)
            });
        let largest = largest.into_iter().max().unwrap_or(0) as usize;

        // Where no row is much larger than the mean, all may count as the largest. Under a limit, which rows got here
        // depends on the timing of threads, and the batches must not.
        let bytes: usize = batches.iter().map(|batch| size_of_columns(&batch.columns[..width])).sum();
        if !has_limit && largest * by_row.len() <= 2 * bytes {
            return RowSizes::Equal(largest);
        }
        RowSizes::ByPlace(parallel::tabulate(order.len(), |place| by_row[order[place] as usize]))
    }
}

/// `arrays` as one array, which is quicker to pick rows from, unless that would be too large.
fn join_arrays(arrays: Vec<ArrayRef>) -> Vec<ArrayRef> {
    if size_of_columns(&arrays) < i32::MAX as usize
        && let Ok(whole) = layout::concat(&arrays)
    {
        return vec![whole];
    }
    arrays
}

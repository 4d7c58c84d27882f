//! The values of one call for some consecutive rows.

use std::ops::Range;

use arrow_array::{Array, ArrayRef};
use selex_types::{Result, layout};

use crate::operators::sort::sizes::{add_row_sizes, count_fitting, has_fixed_size};

pub(super) struct Results {
    values: ArrayRef,
    /// For each row, which of `values` it has, unless each has its own. These ascend.
    picks: Option<Vec<u32>>,
    /// The bytes of each of `values`, unless their type has a fixed size.
    sizes: Option<Vec<u32>>,
    /// The rows that have not gone out yet.
    rows: Range<usize>,
}

impl Results {
    /// A value for each row.
    pub(super) fn new(values: ArrayRef) -> Results {
        let mut sizes = None;
        if !has_fixed_size(values.data_type()) {
            add_row_sizes(sizes.insert(vec![0; values.len()]), &values);
        }
        Results { rows: 0..values.len(), values, picks: None, sizes }
    }

    /// Values of which each belongs to one or more neighbouring rows. `picks` has the number of each row's value.
    pub(super) fn shared(values: ArrayRef, picks: Vec<u32>) -> Results {
        if picks.len() == values.len() {
            return Results::new(values);
        }
        Results { rows: 0..picks.len(), picks: Some(picks), ..Results::new(values) }
    }

    /// How many rows, up to `max_rows`, fit in `max_bytes`.
    ///
    /// A shared value counts for each of its rows, since an operator that follows may have to copy it for each.
    pub(super) fn count_fitting(&self, max_rows: usize, max_bytes: usize) -> usize {
        let rows = self.rows.start..self.rows.end.min(self.rows.start + max_rows);
        match (&self.sizes, &self.picks) {
            (None, _) => rows.len(),
            (Some(sizes), None) => count_fitting(sizes[rows].iter().copied(), max_bytes),
            (Some(sizes), Some(picks)) => {
                count_fitting(picks[rows].iter().map(|&pick| sizes[pick as usize]), max_bytes)
            }
        }
    }

    /// The column for the first `count` rows.
    pub(super) fn first(&self, count: usize, may_be_dictionary: bool) -> Result<ArrayRef> {
        let Some(picks) = &self.picks else { return Ok(self.values.slice(self.rows.start, count)) };
        let picks = &picks[self.rows.start..][..count];
        if !may_be_dictionary {
            return layout::take(&self.values, picks.to_vec());
        }
        // With only the entries that it uses, an expression over the batch runs once for each.
        let first = picks[0];
        let entries = self.values.slice(first as usize, (picks[count - 1] - first) as usize + 1);
        layout::dictionary(entries, picks.iter().map(|pick| pick - first).collect(), None)
    }

    /// What is left without the first `count` rows, if anything.
    pub(super) fn after(mut self, count: usize) -> Option<Results> {
        self.rows.start += count;
        if self.rows.is_empty() { None } else { Some(self) }
    }
}

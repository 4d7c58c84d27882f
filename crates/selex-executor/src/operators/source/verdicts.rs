//! A test of one column that runs once for each entry of its dictionary. A row then only looks up its code in a bitmap.

use arrow_array::{Array, ArrayRef};
use arrow_buffer::BooleanBuffer;
use selex_types::{layout, simd};

use super::filter::{ScanFilter, Test};

/// A dictionary that a test has run on.
pub(super) struct Tested {
    pub(super) entries: ArrayRef,
    /// `None` if the test fails for an entry. That may be one which no selected row has, so then the rows decide.
    pub(super) verdicts: Option<Verdicts>,
}

pub(super) struct Verdicts {
    /// A bit for each entry, which is set if it passes.
    table: Vec<u32>,
    /// What the test says of all entries, if that is the same.
    common: Option<bool>,
    null_passes: bool,
}

impl Tested {
    pub(super) fn new(filter: &ScanFilter, test: &Test, entries: ArrayRef) -> Tested {
        let null = layout::all_null(&filter.columns[test.columns[0]].field.data_type, 1);
        let outcome =
            layout::concat(&[entries.clone(), null]).and_then(|values| test.run(filter, &[values], entries.len() + 1));
        let Ok((passes, None)) = outcome else { return Tested { entries, verdicts: None } };
        let null_passes = passes.value(entries.len());
        let passes = passes.slice(0, entries.len());
        let common = match passes.count_set_bits() {
            0 => Some(false),
            passing if passing == entries.len() => Some(true),
            _ => None,
        };
        let table = passes.bit_chunks().iter_padded().flat_map(|word| [word as u32, (word >> 32) as u32]).collect();
        Tested { entries, verdicts: Some(Verdicts { table, common, null_passes }) }
    }
}

impl Verdicts {
    /// What the test says of all rows, if that is the same for every value that they can have.
    pub(super) fn unanimous(&self, may_have_nulls: bool) -> Option<bool> {
        self.common.filter(|&common| !may_have_nulls || self.null_passes == common)
    }

    /// Which rows of `coded` pass, if it is a dictionary of these entries.
    pub(super) fn look_up(&self, coded: &ArrayRef) -> Option<BooleanBuffer> {
        let codes = layout::as_dictionary(coded)?.keys();
        let passes = simd::look_up_bits(codes.values(), &self.table);
        Some(match codes.nulls() {
            Some(nulls) if self.null_passes => &passes | &!nulls.inner(),
            Some(nulls) => &passes & nulls.inner(),
            None => passes,
        })
    }
}

//! What a source knows of its rows without reading them.

use std::ops::RangeInclusive;

/// The size of a table and of some of its columns. The optimizer orders joins by them, so a guess is better than
/// nothing, and a wrong one changes no value.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Statistics {
    pub rows: Option<u64>,
    /// One for each column that was asked about, or none at all.
    pub columns: Vec<ColumnStatistics>,
}

/// What is known of the values of one column.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ColumnStatistics {
    /// The number of different values.
    pub distinct: Option<u64>,
    /// The number of NULLs.
    pub nulls: Option<u64>,
    /// The least and the greatest number. A date counts in days, and a timestamp in microseconds, from 1970.
    pub range: Option<RangeInclusive<f64>>,
}

impl Statistics {
    /// A table of about this many rows, of whose columns nothing is known.
    pub fn of_rows(rows: u64) -> Statistics {
        Statistics { rows: Some(rows), columns: Vec::new() }
    }
}

//! The functions that only a window operator can compute. One is the [`Body::Window`](crate::Body::Window) of a call.

/// A function of a row's place in its sorted partition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WindowFunction {
    RowNumber,
    Rank,
    DenseRank,
    PercentRank,
    CumeDist,
    /// The number of buckets.
    Ntile(u32),
    /// The first argument `offset` rows later, or the second where there is no such row.
    Shift {
        offset: i32,
        ignore_nulls: bool,
    },
    /// The argument in the frame's row at `position`, counted from zero.
    NthValue {
        position: u32,
        ignore_nulls: bool,
    },
}

//! How an aggregate function keeps and combines its state, for many groups at once.

use std::any::Any;
use std::ops::Range;

use arrow_array::ArrayRef;
use arrow_buffer::NullBuffer;
use selex_types::{DataType, Error, Result};

/// An aggregate function that is bound to the types of its arguments.
///
/// A closure that makes an [`Accumulator`] is one. DISTINCT and FILTER are the operator's work.
pub trait Aggregate: Send + Sync {
    /// State for no groups yet.
    fn accumulator(&self) -> Box<dyn Accumulator>;
}

impl<F: Fn() -> Box<dyn Accumulator> + Send + Sync> Aggregate for F {
    fn accumulator(&self) -> Box<dyn Accumulator> {
        self()
    }
}

/// The state of one aggregate for each of many groups, which are numbered from zero.
pub trait Accumulator: Any + Send + Sync {
    /// Makes room for `groups` groups in all. The new ones have seen no rows.
    fn grow(&mut self, groups: usize);

    /// Adds each row of `args` to the group that `groups` names for it. Rows that `selection` clears are skipped.
    fn update(&mut self, args: &[ArrayRef], groups: &[u32], selection: Option<&NullBuffer>) -> Result<()>;

    /// For each `(from, to)`, adds the group `from` of `other` to the group `to`, as rows that come later.
    ///
    /// `other` was made by the same [`Aggregate`]. Threads combine their work this way.
    fn merge(&mut self, other: &dyn Accumulator, pairs: &[(u32, u32)]) -> Result<()>;

    /// Like [`merge`](Self::merge), pair after pair, between different groups of this accumulator.
    ///
    /// Windows build the state of each frame from those of its neighbours this way.
    fn merge_within(&mut self, pairs: &[(u32, u32)]) -> Result<()>;

    /// The result for each of `groups`. Overflow is an error only here, so that it does not depend on how the rows
    /// were shared out.
    fn finish(&self, groups: Range<usize>) -> Result<ArrayRef>;

    /// Roughly the bytes held, in constant time.
    fn size(&self) -> usize;

    /// The bytes that a new group takes with its first row, so that they can be reserved before it is made.
    fn group_size(&self) -> usize {
        size_of::<Vec<u8>>()
    }

    fn dependence(&self) -> Dependence {
        Dependence::Order
    }

    /// The type of a column of states, if this accumulator can [`export`](Self::export) them.
    fn state_type(&self) -> Option<DataType> {
        None
    }

    /// The states of `groups` as a column, which can go to another thread, another operator or a file.
    fn export(&self, _groups: Range<usize>) -> Result<ArrayRef> {
        Err(Error::internal("an aggregate cannot export its states"))
    }

    /// Adds each of the exported `states` to the group that `groups` names for it, as rows that come later.
    fn import(&mut self, _states: &ArrayRef, _groups: &[u32]) -> Result<()> {
        Err(Error::internal("an aggregate cannot import states"))
    }
}

/// What the result of an aggregate depends on, besides which rows its group has. Each includes the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dependence {
    /// Nothing, as with a count.
    None,
    /// The order of the rows, as with `first`.
    Order,
    /// Also which runs of rows were aggregated apart and then merged, as with a sum of doubles, which rounds.
    Merging,
}

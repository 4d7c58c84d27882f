//! The cells of a pivot: one aggregate keeps a state for each group and value, and gives each group an array.
//!
//! A row is looked up once, and goes straight to the state of its cell. With an aggregate and a filter for each value,
//! the work would be the rows times the values.

use std::any::Any;
use std::iter;
use std::ops::Range;

use selex_expr::Environment;
use selex_expr::aggregate::{Accumulator, Dependence};
use selex_expr::prelude::*;
use selex_planner::AggregateCall;

/// The cell for one value of a pivot.
pub(crate) struct PivotCell {
    /// The position of a row's value among those of the pivot, or NULL.
    pub(crate) index: Expr,
    /// Whether a row has any of the values.
    pub(crate) has_index: Expr,
    pub(crate) values: usize,
    /// The index of the rows of this cell.
    pub(crate) position: Expr,
}

impl PivotCell {
    /// The result of `call` for this cell. `extract` gives the result of the call that all cells share.
    pub(crate) fn result(
        &self,
        call: &AggregateCall,
        env: &Environment<'_>,
        extract: impl FnOnce(AggregateCall) -> Result<Expr>,
    ) -> Result<Expr> {
        let aggregate = call.aggregate()?.clone();
        let values = self.values;
        let accumulator = move || Box::new(Cells { cells: aggregate.accumulator(), values }) as Box<dyn Accumulator>;
        let args = [call.function.children(), std::slice::from_ref(&self.index)].concat();
        let returns = DataType::array(call.function.data_type().clone(), true);
        let all_cells = extract(call.adapted(accumulator, args, returns, ("pivot", values))?)?;
        Ok(env.call(Builtin::ArrayItem, [all_cells, self.position.clone()])?.nullable(call.function.is_nullable()))
    }
}

/// An accumulator whose last argument is the index of a row. Rows that have none must not be selected.
struct Cells {
    /// Its groups are the cells, group by group.
    cells: Box<dyn Accumulator>,
    values: usize,
}

impl Cells {
    fn cells_of(&self, group: u32) -> Result<Range<u32>> {
        let end = u32::try_from((group as usize + 1) * self.values);
        let end = end.map_err(|_| Error::not_implemented("holding over 4 billion cells of a pivot at once"))?;
        Ok(end - self.values as u32..end)
    }

    fn pairs_of_cells(&self, pairs: &[(u32, u32)]) -> Result<Vec<(u32, u32)>> {
        let mut cells = Vec::new();
        for &(from, to) in pairs {
            cells.extend(self.cells_of(from)?.zip(self.cells_of(to)?));
        }
        Ok(cells)
    }

    /// An array for each of `groups`, of what `read` gives for its cells.
    fn arrays(&self, groups: Range<usize>, read: impl Fn(Range<usize>) -> Result<ArrayRef>) -> Result<ArrayRef> {
        layout::to_offset(groups.len() * self.values)?;
        let offsets = OffsetBuffer::from_lengths(iter::repeat_n(self.values, groups.len()));
        Ok(layout::list(offsets, read(groups.start * self.values..groups.end * self.values)?, None))
    }
}

impl Accumulator for Cells {
    fn grow(&mut self, groups: usize) {
        self.cells.grow(groups * self.values);
    }

    fn update(&mut self, args: &[ArrayRef], groups: &[u32], selection: Option<&NullBuffer>) -> Result<()> {
        let (indices, args) = args.split_last().ok_or_else(|| Error::internal("a pivot has no index"))?;
        let mut cells = Vec::with_capacity(groups.len());
        for (&group, &index) in groups.iter().zip(layout::values::<i32>(indices)) {
            // Anything may lie under a NULL.
            cells.push(self.cells_of(group)?.start + (index as u32).min(self.values as u32 - 1));
        }
        self.cells.update(args, &cells, selection)
    }

    fn merge(&mut self, other: &dyn Accumulator, pairs: &[(u32, u32)]) -> Result<()> {
        let other: &Self = (other as &dyn Any).downcast_ref().ok_or_else(|| Error::internal("two aggregates merge"))?;
        let pairs = self.pairs_of_cells(pairs)?;
        self.cells.merge(&*other.cells, &pairs)
    }

    fn merge_within(&mut self, pairs: &[(u32, u32)]) -> Result<()> {
        let pairs = self.pairs_of_cells(pairs)?;
        self.cells.merge_within(&pairs)
    }

    fn finish(&self, groups: Range<usize>) -> Result<ArrayRef> {
        self.arrays(groups, |cells| self.cells.finish(cells))
    }

    fn size(&self) -> usize {
        self.cells.size()
    }

    fn group_size(&self) -> usize {
        self.cells.group_size() * self.values
    }

    fn dependence(&self) -> Dependence {
        self.cells.dependence()
    }

    fn state_type(&self) -> Option<DataType> {
        self.cells.state_type().map(|state| DataType::array(state, true))
    }

    fn export(&self, groups: Range<usize>) -> Result<ArrayRef> {
        self.arrays(groups, |cells| self.cells.export(cells))
    }

    fn import(&mut self, states: &ArrayRef, groups: &[u32]) -> Result<()> {
        let mut cells = Vec::new();
        for &group in groups {
            cells.extend(self.cells_of(group)?);
        }
        self.cells.import(&Lists::new(states).elements, &cells)
    }
}

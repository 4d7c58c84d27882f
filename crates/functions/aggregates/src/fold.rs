//! The shape that all aggregates here share.
//!
//! An aggregate is written as a [`Fold`], which speaks of one group: its state, and how to add a row to that. The
//! executor wants an [`Accumulator`], which holds all groups. [`Groups`] makes one from the other. It keeps the states
//! in a vector that is indexed by the group's number, and keeps count of their memory.

use std::any::Any;
use std::ops::Range;

use selex_expr::aggregate::Accumulator;
use selex_expr::kernel::Lane;
use selex_expr::prelude::*;

/// An aggregate, as the state of one group.
pub(crate) trait Fold: Sized + Send + Sync + 'static {
    type State: Clone + Send + Sync;

    /// The state of a group with no rows.
    fn empty(&self) -> Self::State;

    /// Adds a batch of rows to their groups.
    fn update(&self, args: &[ArrayRef], rows: Rows<'_, Self>) -> Result<()>;

    /// Adds the rows of `later` to `state`.
    fn merge(&self, state: &mut Self::State, later: &Self::State) -> Result<()>;

    /// A column with the result for each of `states`.
    fn finish(&self, states: &[Self::State]) -> Result<ArrayRef>;

    /// Roughly the bytes that `state` has on the heap, in constant time.
    fn heap_bytes(_: &Self::State) -> usize {
        0
    }

    /// This aggregate over `args`. The result is nullable.
    fn over(self, b: &Binder<'_>, args: impl Into<Vec<Expr>>, returns: impl Into<DataType>) -> Expr {
        let fold = Arc::new(self);
        let accumulator = move || Box::new(Groups { fold: fold.clone(), states: Vec::new(), heap_bytes: 0 }) as _;
        b.aggregate(args.into(), returns, accumulator)
    }
}

/// The rows of one batch, each with the state of its group.
pub(crate) struct Rows<'a, F: Fold> {
    states: &'a mut [F::State],
    /// The group of each row.
    groups: &'a [u32],
    selection: Option<NullBuffer>,
    heap_bytes: &'a mut usize,
}

impl<F: Fold> Rows<'_, F> {
    /// Leaves out the rows where any of `columns` is NULL.
    pub(crate) fn without_nulls(mut self, columns: &[ArrayRef]) -> Self {
        for nulls in columns.iter().filter_map(|column| column.logical_nulls()).filter(|nulls| nulls.null_count() > 0) {
            self.selection = NullBuffer::union(self.selection.as_ref(), Some(&nulls));
        }
        self
    }

    /// Calls `add` with each row and its state, in order.
    #[inline]
    pub(crate) fn each(self, mut add: impl FnMut(&mut F::State, usize)) {
        let visit = |row: usize| {
            change_state::<F, _>(&mut self.states[self.groups[row] as usize], self.heap_bytes, |state| add(state, row));
        };
        match &self.selection {
            Some(selection) => selection.valid_indices().for_each(visit),
            None => (0..self.groups.len()).for_each(visit),
        }
    }

    /// Like [`each`](Self::each), up to the first error.
    pub(crate) fn try_each(self, mut add: impl FnMut(&mut F::State, usize) -> Result<()>) -> Result<()> {
        let mut outcome = Ok(());
        self.each(|state, row| {
            if outcome.is_ok() {
                outcome = add(state, row);
            }
        });
        outcome
    }

    /// Like [`each`](Self::each), with the row's value. With one group the state stays in registers.
    #[inline]
    pub(crate) fn each_value<T: Copy>(self, values: &[T], add: impl Fn(&mut F::State, T))
    where
        F::State: Copy,
    {
        match (&mut *self.states, &self.selection) {
            ([only], None) => vectorized(
                #[inline(always)]
                || {
                    let mut state = *only;
                    for &value in values {
                        add(&mut state, value);
                    }
                    *only = state;
                },
            ),
            ([only], Some(selection)) => {
                let mut state = *only;
                selection.valid_indices().for_each(|row| add(&mut state, values[row]));
                *only = state;
            }
            (states, None) => {
                for (&group, &value) in self.groups.iter().zip(values) {
                    add(&mut states[group as usize], value);
                }
            }
            (_, Some(_)) => self.each(|state, row| add(state, values[row])),
        }
    }
}

/// A column of numbers or booleans, with NULL for `None`.
pub(crate) fn column<T: Lane>(results: impl Iterator<Item = Option<T>>) -> ArrayRef {
    let (values, present): (Vec<T>, Vec<bool>) = results.map(|one| (one.unwrap_or_default(), one.is_some())).unzip();
    T::column(values, nulls(present))
}

/// The validity of a column whose rows are `present` or NULL.
pub(crate) fn nulls(present: impl IntoIterator<Item = bool>) -> Option<NullBuffer> {
    Some(NullBuffer::from_iter(present)).filter(|nulls| nulls.null_count() > 0)
}

/// A column of arrays of the given lengths, with NULL for `None`.
pub(crate) fn arrays(lengths: impl Iterator<Item = Option<usize>> + Clone, elements: ArrayRef) -> Result<ArrayRef> {
    layout::to_offset(elements.len())?;
    let offsets = OffsetBuffer::from_lengths(lengths.clone().map(Option::unwrap_or_default));
    Ok(layout::list(offsets, elements, nulls(lengths.map(|length| length.is_some()))))
}

/// The states of all groups of one aggregate.
struct Groups<F: Fold> {
    fold: Arc<F>,
    states: Vec<F::State>,
    heap_bytes: usize,
}

impl<F: Fold> Accumulator for Groups<F> {
    fn grow(&mut self, groups: usize) {
        self.states.resize(groups.max(self.states.len()), self.fold.empty());
    }

    fn update(&mut self, args: &[ArrayRef], groups: &[u32], selection: Option<&NullBuffer>) -> Result<()> {
        self.fold.update(
            args,
            Rows { states: &mut self.states, groups, selection: selection.cloned(), heap_bytes: &mut self.heap_bytes },
        )
    }

    fn merge(&mut self, other: &dyn Accumulator, pairs: &[(u32, u32)]) -> Result<()> {
        let other: &Self = (other as &dyn Any).downcast_ref().ok_or_else(|| Error::internal("two aggregates merge"))?;
        for &(from, to) in pairs {
            let later = &other.states[from as usize];
            let state = &mut self.states[to as usize];
            change_state::<F, _>(state, &mut self.heap_bytes, |state| self.fold.merge(state, later))?;
        }
        Ok(())
    }

    fn merge_within(&mut self, pairs: &[(u32, u32)]) -> Result<()> {
        for &(from, to) in pairs {
            let [later, state] = self.states.get_disjoint_mut([from as usize, to as usize]).map_err(Error::internal)?;
            change_state::<F, _>(state, &mut self.heap_bytes, |state| self.fold.merge(state, later))?;
        }
        Ok(())
    }

    fn finish(&self, groups: Range<usize>) -> Result<ArrayRef> {
        self.fold.finish(&self.states[groups])
    }

    fn size(&self) -> usize {
        self.states.capacity() * size_of::<F::State>() + self.heap_bytes
    }
}

/// Changes a state, and keeps count of the bytes that all of them hold.
#[inline(always)]
fn change_state<F: Fold, R>(
    state: &mut F::State,
    heap_bytes: &mut usize,
    change: impl FnOnce(&mut F::State) -> R,
) -> R {
    let before = F::heap_bytes(state);
    let outcome = change(state);
    *heap_bytes = *heap_bytes + F::heap_bytes(state) - before;
    outcome
}

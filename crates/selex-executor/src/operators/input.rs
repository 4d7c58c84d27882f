//! What an operator that looks at many rows reads and gives.

use std::iter;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::ArrayRef;
use selex_expr::order::SortOrder;
use selex_expr::{ColumnId, Expr};
use selex_planner::{Attribute, Morsel};
use selex_types::{Field, Result, layout};

use super::keys::Keys;
use super::table::{Held, chunks, count_rows};
use crate::{Batch, Execution, Stream};

/// The expressions that an operator reads. They are computed for it, and come as the columns of its batches.
#[derive(Default)]
pub(super) struct Inputs {
    exprs: Vec<Expr>,
    positions: foldhash::HashMap<Expr, usize>,
}

/// A column of [`Inputs`] that is part of a key, and its order if the key is to sort.
pub(super) type KeyColumn = (usize, Option<SortOrder>);

impl Inputs {
    /// The position of the column that holds `expr`.
    pub(super) fn add(&mut self, expr: &Expr) -> usize {
        *self.positions.entry(expr.clone()).or_insert_with(|| {
            self.exprs.push(expr.clone());
            self.exprs.len() - 1
        })
    }

    pub(super) fn add_all<'a>(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<usize> {
        exprs.into_iter().map(|expr| self.add(expr)).collect()
    }

    pub(super) fn add_columns(&mut self, columns: &[Attribute]) -> Vec<usize> {
        columns.iter().map(|column| self.add(&column.expr())).collect()
    }

    pub(super) fn len(&self) -> usize {
        self.exprs.len()
    }

    /// `stream` with these expressions as its columns, in the engine's layouts.
    pub(super) fn compute(&self, stream: Stream) -> Result<Stream> {
        Ok(self.compute_encoded(stream)?.imported())
    }

    /// Like [`compute`](Self::compute), but a bare column keeps the form that it came in.
    pub(super) fn compute_encoded(&self, stream: Stream) -> Result<Stream> {
        let column =
            |expr: &Expr| Attribute { id: ColumnId::fresh(), field: Field::new("", expr.data_type().clone(), true) };
        stream.project(&self.exprs, &self.exprs.iter().map(column).collect::<Vec<_>>(), false)
    }

    /// All the rows of `stream`, in at least one batch.
    pub(super) fn hold(&self, stream: Stream) -> Result<Vec<Held>> {
        let memory = stream.execution.memory.clone();
        let none = Held::new(self.no_rows(), &memory)?;
        let held =
            self.compute(stream)?.map_ordered(move |batch| Held::new(batch, &memory)).collect::<Result<Vec<_>>>()?;
        Ok(if held.is_empty() { vec![none] } else { held })
    }

    pub(super) fn no_rows(&self) -> Batch {
        Batch::new(self.exprs.iter().map(|expr| layout::all_null(expr.data_type(), 0)).collect(), 0)
    }

    pub(super) fn keys(&self, batches: &[&Batch], columns: &[KeyColumn]) -> Result<Keys> {
        let mut keys = Keys::new(count_rows(batches)?);
        self.extend_keys(&mut keys, batches, columns)?;
        Ok(keys)
    }

    pub(super) fn extend_keys(&self, keys: &mut Keys, batches: &[&Batch], columns: &[KeyColumn]) -> Result<()> {
        let mut push =
            |&(column, order): &KeyColumn| keys.push(&chunks(batches, column), self.exprs[column].data_type(), order);
        columns.iter().try_for_each(&mut push)
    }
}

/// Makes the columns of some of an operator's rows.
pub(super) type MakeStrip = dyn Fn(Range<usize>) -> Result<Vec<ArrayRef>> + Send + Sync;

/// `rows` in batches, each of which is made by the thread that goes on to work on it.
pub(super) fn strips(
    execution: &Execution,
    rows: Range<usize>,
    make: Arc<MakeStrip>,
) -> impl Iterator<Item = Result<Morsel<Batch>>> + Send + use<> {
    let (size, end) = (execution.settings().batch_rows(), rows.end);
    rows.step_by(size).map(move |start| {
        let (make, strip) = (make.clone(), start..end.min(start + size));
        Ok(Box::new(iter::once_with(move || Ok(Batch::new(make(strip.clone())?, strip.len())))) as Morsel<Batch>)
    })
}

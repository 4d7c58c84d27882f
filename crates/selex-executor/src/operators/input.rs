//! What an operator that looks at many rows reads.

use selex_expr::{ColumnId, Expr};
use selex_planner::Attribute;
use selex_types::{Field, Result};

use crate::Stream;

/// The expressions that an operator reads. They are computed for it, and come as the columns of its batches.
#[derive(Default)]
pub(super) struct Inputs {
    exprs: Vec<Expr>,
    positions: foldhash::HashMap<Expr, usize>,
}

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
}

//! Choosing a few rows of each batch by their keys. Dictionaries are decoded only for the rows that are kept.

use arrow_array::{Array, ArrayRef};
use arrow_buffer::ScalarBuffer;
use selex_eval::{Form, InputColumn};
use selex_types::{Result, layout};

use super::keys::{NormalizedKeys, SortKey};
use crate::batch::Pick;
use crate::{Batch, Stream};

pub(crate) struct Candidates<'a> {
    /// Each is in the engine's layout, or is a dictionary of that.
    pub(super) columns: &'a [ArrayRef],
    pub rows: usize,
}

impl Stream {
    /// Keeps the rows of each batch that `choose` lists, in that order, and gives them in the engine's layouts.
    pub(in crate::operators) fn choose_rows(
        self,
        choose: impl Fn(&Candidates) -> Result<ScalarBuffer<u32>> + Send + Sync + 'static,
    ) -> Stream {
        let input = self.import_where(|column| !matches!(column.form, Form::Encoded));
        let columns = input.columns.iter().map(|column| InputColumn { form: Form::Own, ..column.clone() }).collect();
        input.map_slices(columns, usize::MAX, move |batch| {
            let candidates = Candidates { columns: &batch.columns, rows: batch.rows };
            let rows = if batch.rows == 0 { candidates.all_rows() } else { choose(&candidates)? };
            let kept = candidates.take(&rows)?;
            Ok(batch.picked(kept.columns, kept.rows, Pick::Rows(rows), true))
        })
    }
}

impl Candidates<'_> {
    pub(crate) fn all_rows(&self) -> ScalarBuffer<u32> {
        (0..self.rows as u32).collect()
    }

    /// The values of `column` in `rows`.
    pub(super) fn values(&self, column: usize, rows: &ScalarBuffer<u32>) -> Result<ArrayRef> {
        let array = &self.columns[column];
        if rows.len() == array.len() && rows.is_sorted() {
            return layout::decode(array);
        }
        layout::decode(&layout::take(array, rows.clone())?)
    }

    /// The keys of `rows`, which they number from zero.
    pub(crate) fn keys(&self, keys: &[SortKey], rows: &ScalarBuffer<u32>) -> Result<NormalizedKeys> {
        let mut columns = Vec::new();
        let mut renumbered = Vec::new();
        for key in keys {
            renumbered.push(SortKey { column: columns.len(), ..key.clone() });
            columns.push(self.values(key.column, rows)?);
        }
        NormalizedKeys::new(&[Batch::new(columns, rows.len())], &renumbered)
    }

    /// A batch of `rows`, in the engine's layouts.
    pub(super) fn take(&self, rows: &ScalarBuffer<u32>) -> Result<Batch> {
        let columns = (0..self.columns.len()).map(|column| self.values(column, rows));
        Ok(Batch::new(columns.collect::<Result<_>>()?, rows.len()))
    }
}

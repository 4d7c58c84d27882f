//! Generators such as `explode`: each row is repeated for the structs in its array, in batches of bounded size.

use std::iter;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_buffer::ScalarBuffer;
use selex_expr::{ColumnId, Expr};
use selex_planner::Attribute;
use selex_types::layout::{self, Lists};
use selex_types::{Field, Result};

use crate::batch::Pick;
use crate::{Batch, Stream};

/// Where an output column comes from.
#[derive(Clone, Copy)]
enum Origin {
    Input(usize),
    Generated(usize),
}

impl Stream {
    pub(crate) fn generate(
        self,
        rows: &Expr,
        generated: &[ColumnId],
        outer: bool,
        output: &[Attribute],
    ) -> Result<Stream> {
        // The arrays are computed as the first column, before those that pass through.
        let mut carried = vec![Attribute::fresh(Field::new("generator", rows.data_type().clone(), true))];
        let origins: Arc<[Origin]> = (output.iter())
            .map(|column| match generated.iter().position(|&id| id == column.id) {
                Some(position) => Origin::Generated(position),
                None => {
                    carried.push(column.clone());
                    Origin::Input(carried.len() - 1)
                }
            })
            .collect();
        let exprs: Vec<Expr> = iter::once(rows.clone()).chain(carried[1..].iter().map(Attribute::expr)).collect();
        let input = self.project(&exprs, &carried, false)?;

        let mut columns = Stream::own_columns(output);
        for (column, origin) in columns.iter_mut().zip(&*origins) {
            if let Origin::Input(position) = origin {
                column.form = input.columns[*position].form.clone();
            }
        }
        let (arrays, most_rows) = (input.columns[0].clone(), 4 * input.execution.settings().batch_size);
        Ok(input.flat_map(columns, move |batch| match arrays.import(&batch.columns[0]) {
            Ok(lists) => {
                let lists = Lists::new(&lists);
                Box::new(Expansion {
                    batch,
                    lists,
                    origins: origins.clone(),
                    outer,
                    most_rows,
                    row: 0,
                    element: 0,
                    is_done: false,
                })
            }
            Err(error) => Box::new(iter::once(Err(error))),
        }))
    }
}

struct Expansion {
    batch: Batch,
    lists: Lists,
    origins: Arc<[Origin]>,
    outer: bool,
    most_rows: usize,
    /// The next row and element to give.
    row: usize,
    element: usize,
    is_done: bool,
}

impl Iterator for Expansion {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Result<Batch>> {
        (!self.is_done).then(|| self.next_batch())
    }
}

impl Expansion {
    fn next_batch(&mut self) -> Result<Batch> {
        let first = self.element;
        let mut parents = Vec::with_capacity(self.most_rows.min(self.lists.elements.len() - first));
        // The element of each row, or `None` for the row of an empty array. It is needed only if they have gaps.
        let mut elements: Option<Vec<Option<u32>>> = None;
        while self.row < self.lists.rows() && parents.len() < self.most_rows {
            let range = self.lists.range(self.row);
            let start = range.start.max(self.element);
            let end = range.end.min(start + self.most_rows - parents.len());
            let is_padded = self.outer && range.is_empty();
            if is_padded || start != first + parents.len() || elements.is_some() {
                let listed =
                    elements.get_or_insert_with(|| (first..first + parents.len()).map(|at| Some(at as u32)).collect());
                listed.extend((start..end).map(|at| Some(at as u32)).chain(is_padded.then_some(None)));
            }
            parents.resize(parents.len() + (end - start).max(is_padded.into()), self.row as u32);
            self.element = end;
            self.row += usize::from(end == range.end);
        }
        self.is_done = self.row == self.lists.rows();

        let structs = match elements {
            None => self.lists.elements.slice(first, parents.len()),
            Some(listed) => {
                let nulls = listed.iter().map(Option::is_some).collect();
                layout::take_or_null(
                    &self.lists.elements,
                    listed.iter().map(|at| at.unwrap_or(0)).collect(),
                    Some(nulls),
                )?
            }
        };
        let parents = ScalarBuffer::from(parents);
        let column = |origin: &Origin| -> Result<ArrayRef> {
            match *origin {
                Origin::Input(position) => layout::take(&self.batch.columns[position], parents.clone()),
                Origin::Generated(position) => Ok(layout::field(&structs, position)),
            }
        };
        let columns = self.origins.iter().map(column).collect::<Result<_>>()?;
        Ok(self.batch.picked(columns, parents.len(), Pick::Rows(parents), self.is_done))
    }
}

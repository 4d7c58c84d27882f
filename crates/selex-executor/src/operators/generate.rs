//! Generators such as `explode`: each row is repeated for the structs in its array, in batches of bounded size.

use std::iter;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_buffer::{NullBufferBuilder, ScalarBuffer};
use selex_expr::{ColumnId, Expr};
use selex_planner::Attribute;
use selex_types::layout::{self, Lists};
use selex_types::{Field, Result};

use crate::Stream;
use crate::batch::Pick;

/// The [weight](layout::weight) of repeated values at which a batch ends early.
const HEAVY_BATCH: usize = 1 << 22;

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
        let (arrays, most_rows) = (input.columns[0].clone(), 2 * input.execution.settings().batch_rows());
        Ok(input.flat_map(columns, move |batch| {
            let (structs, parents) = match arrays.import(&batch.columns[0]).and_then(|lists| expand(&lists, outer)) {
                Ok(expansion) => expansion,
                Err(error) => return Box::new(iter::once(Err(error))),
            };
            let (origins, total) = (origins.clone(), parents.len());
            let weight: usize = batch.columns[1..].iter().map(|column| layout::weight(column, 0..batch.rows)).sum();
            let most_rows = (HEAVY_BATCH * batch.rows / weight.max(1)).clamp(1, most_rows);
            Box::new((0..total.max(1)).step_by(most_rows).map(move |start| {
                let rows = most_rows.min(total - start);
                let (structs, parents) = (structs.slice(start, rows), parents.slice(start, rows));
                let column = |origin: &Origin| match *origin {
                    Origin::Input(position) => layout::take(&batch.columns[position], parents.clone()),
                    Origin::Generated(position) => Ok(layout::field(&structs, position)),
                };
                let columns = origins.iter().map(column).collect::<Result<_>>()?;
                Ok(batch.picked(columns, rows, Pick::Rows(parents), start + rows == total))
            }))
        }))
    }
}

/// The struct of each output row, and the input row that it comes from.
fn expand(arrays: &ArrayRef, outer: bool) -> Result<(ArrayRef, ScalarBuffer<u32>)> {
    let lists = Lists::new(arrays);
    let is_plain = |(row, length)| if length == 0 { !outer } else { lists.is_valid(row) };
    if (!outer && lists.nulls.is_none()) || lists.offsets.lengths().enumerate().all(is_plain) {
        let parents = lists.parents().into();
        return Ok((lists.elements, parents));
    }
    let (mut parents, mut elements, mut nulls) = (Vec::new(), Vec::new(), NullBufferBuilder::new(0));
    for row in 0..lists.rows() {
        let range = lists.range(row);
        if outer && range.is_empty() {
            elements.push(0);
            nulls.append_null();
        }
        nulls.append_n_non_nulls(range.len());
        elements.extend(range.map(|at| at as u32));
        parents.resize(elements.len(), row as u32);
    }
    Ok((layout::take_or_null(&lists.elements, elements.into(), nulls.finish())?, parents.into()))
}

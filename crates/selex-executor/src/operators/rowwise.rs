//! Projections, filters and limits: the operators that look at one row at a time.

use std::iter;
use std::slice::from_ref;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::BooleanBuffer;
use foldhash::HashMap;
use selex_eval::{Columns, InputColumn, Projector};
use selex_expr::{ColumnId, Expr};
use selex_planner::Attribute;
use selex_types::layout::Filter;
use selex_types::{Error, Result, layout};

use crate::batch::Pick;
use crate::stream::rows_before;
use crate::{Batch, Stream};

impl Stream {
    /// Computes `exprs` as `output`. If it `lists_errors`, the last of `output` lists the cells that failed.
    pub fn project(self, exprs: &[Expr], output: &[Attribute], lists_errors: bool) -> Result<Stream> {
        let projector =
            self.execution.projector(&self.columns, output.iter().map(|column| column.field.name.clone()), exprs)?;
        let mut columns = Stream::own_columns(output);
        let mut row_bytes = 0;
        for (position, expr) in exprs.iter().enumerate() {
            columns[position].form = projector.form(position);
            if projector.passed(position).is_none() {
                row_bytes += layout::row_width(&layout::of(expr.data_type()));
            }
        }
        let max_rows = self.execution.settings().max_batch_rows(row_bytes);
        Ok(self.evaluate(columns, projector, lists_errors, max_rows, |batch, results| Ok(batch.with_columns(results))))
    }

    /// Adds a stage that runs `projector` on each batch. `finish` makes the next batch of that one and the results.
    fn evaluate(
        self,
        columns: Vec<InputColumn>,
        projector: Projector,
        lists_errors: bool,
        max_rows: usize,
        finish: impl Fn(&Batch, Vec<ArrayRef>) -> Result<Batch> + Send + Sync + 'static,
    ) -> Stream {
        let is_volatile = projector.is_volatile();
        let context = self.execution.context.clone();
        let run = move |batch: &Batch| {
            let inputs = Columns::Declared(&batch.columns);
            if lists_errors {
                Ok((projector.run_listing_errors(inputs, batch.rows, &context)?, None))
            } else {
                projector.run_until_failure(inputs, batch.rows, &context)
            }
        };
        if !is_volatile {
            return self.map_slices(columns, max_rows, move |batch| match run(batch)? {
                (results, None) => finish(batch, results),
                (_, Some(error)) => Err(error),
            });
        }
        // No row may be computed twice, so the rows before one that fails keep the results that they already have.
        self.map_slices_in_order(columns, move |batch| match run(batch)? {
            (results, None) => Ok((finish(batch, results)?, None)),
            (results, Some(error)) => {
                let Some(before) = rows_before(batch, &error) else { return Err(error) };
                let results = results.iter().map(|result| result.slice(0, before.rows)).collect();
                Ok((finish(&before, results)?, Some(error)))
            }
        })
    }

    /// Keeps only the columns in `output`.
    pub fn select(self, output: &[Attribute]) -> Result<Stream> {
        if self.columns.iter().map(|column| column.id).eq(output.iter().map(|column| column.id)) {
            return Ok(self);
        }
        self.project(&output.iter().map(Attribute::expr).collect::<Vec<_>>(), output, false)
    }

    /// Keeps the rows for which `condition` is true, and the columns in `output`.
    pub fn filter(self, condition: &Expr, output: &[Attribute]) -> Result<Stream> {
        let condition = selex_planner::as_filter_test(condition, &self.execution.env)?;
        let projector = self.execution.projector(&self.columns, iter::once("WHERE".into()), from_ref(&condition))?;
        let tested = projector.passed(0).map(|position| self.columns[position].clone());
        let (positions, columns) = self.find(output.iter().map(|column| column.id))?;
        Ok(self.evaluate(columns, projector, false, usize::MAX, move |batch, mut results| {
            let flags = results.remove(0);
            let flags = tested.as_ref().map_or(Ok(flags.clone()), |column| column.import(&flags))?;
            let kept = truths(&flags);
            let filter = Filter::new(&kept, positions.len());
            let arrays = positions.iter().map(|&position| filter.apply(&batch.columns[position]));
            let arrays = arrays.collect::<Result<_>>()?;
            let rows = filter.count();
            Ok(batch.picked(arrays, rows, Pick::Kept(kept), true))
        }))
    }

    /// Skips `offset` rows, and stops reading once it has `limit` more.
    pub fn limit(self, mut offset: usize, limit: Option<usize>) -> Stream {
        let execution = self.execution.clone();
        let columns = self.columns.clone();
        let mut input = Some(self.in_order());
        let mut wanted = limit.unwrap_or(usize::MAX);
        let batches = iter::from_fn(move || {
            drop(input.take_if(|_| wanted == 0));
            Some(input.as_mut()?.next()?.map(|batch: Batch| {
                let skipped = offset.min(batch.rows);
                let taken = wanted.min(batch.rows - skipped);
                offset -= skipped;
                wanted -= taken;
                batch.slice(skipped, taken)
            }))
        });
        Stream::of_batches(&execution, columns, batches)
    }

    /// Where each of `ids` is in a batch, and what it is.
    pub fn find(&self, ids: impl Iterator<Item = ColumnId>) -> Result<(Vec<usize>, Vec<InputColumn>)> {
        let positions: HashMap<_, _> =
            self.columns.iter().enumerate().map(|(position, column)| (column.id, position)).collect();
        let found = ids.map(|id| positions.get(&id).map(|&position| (position, self.columns[position].clone())));
        found.collect::<Option<_>>().ok_or_else(|| Error::internal("a column is missing from a plan"))
    }
}

/// The rows for which `flags` is true and not NULL.
pub(super) fn truths(flags: &ArrayRef) -> BooleanBuffer {
    let values = flags.as_boolean().values();
    flags.nulls().map_or_else(|| values.clone(), |nulls| values & nulls.inner())
}

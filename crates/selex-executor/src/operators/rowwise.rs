//! Projections, filters and limits: the operators that look at one row at a time.

use std::iter;
use std::slice::from_ref;

use foldhash::HashMap;
use selex_eval::{Columns, InputColumn};
use selex_expr::{ColumnId, Expr};
use selex_planner::Attribute;
use selex_types::layout::Filter;
use selex_types::{Error, Result};

use super::table::truths;
use crate::batch::Pick;
use crate::{Batch, Stream};

impl Stream {
    /// Computes `exprs` as `output`. If it `lists_errors`, the last of `output` lists the cells that failed.
    pub fn project(self, exprs: &[Expr], output: &[Attribute], lists_errors: bool) -> Result<Stream> {
        let projector =
            self.execution.projector(&self.columns, output.iter().map(|column| column.field.name.clone()), exprs)?;
        let mut columns = Stream::own_columns(output);
        (0..exprs.len()).for_each(|position| columns[position].form = projector.form(position));
        let context = self.execution.context.clone();
        Ok(self.map(columns, projector.is_volatile(), move |batch| {
            Ok(batch.with_columns(match lists_errors {
                true => projector.run_listing_errors(Columns::Declared(&batch.columns), batch.rows, &context)?,
                false => projector.run(Columns::Declared(&batch.columns), batch.rows, &context)?,
            }))
        }))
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
        let projector = self.execution.projector(&self.columns, iter::once("WHERE".into()), from_ref(condition))?;
        let tested = projector.passed(0).map(|position| self.columns[position].clone());
        let (positions, columns) = self.find(output.iter().map(|column| column.id))?;
        let context = self.execution.context.clone();
        Ok(self.map(columns, projector.is_volatile(), move |batch| {
            let flags = projector.run(Columns::Declared(&batch.columns), batch.rows, &context)?.remove(0);
            let flags = tested.as_ref().map_or(Ok(flags.clone()), |column| column.import(&flags))?;
            let kept = truths(&flags);
            let filter = Filter::new(&kept, positions.len());
            let arrays = positions.iter().map(|&position| filter.apply(&batch.columns[position]));
            let (arrays, rows) = (arrays.collect::<Result<_>>()?, filter.count());
            Ok(batch.picked(arrays, rows, Pick::Kept(kept), true))
        }))
    }

    /// Skips `offset` rows, and stops reading once it has `limit` more.
    pub fn limit(self, mut offset: usize, limit: Option<usize>) -> Stream {
        let (execution, columns) = (self.execution.clone(), self.columns.clone());
        let (mut input, mut wanted) = (Some(self.in_order()), limit.unwrap_or(usize::MAX));
        let batches = iter::from_fn(move || {
            drop(input.take_if(|_| wanted == 0));
            Some(input.as_mut()?.next()?.map(|batch: Batch| {
                let skipped = offset.min(batch.rows);
                let taken = wanted.min(batch.rows - skipped);
                (offset, wanted) = (offset - skipped, wanted - taken);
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

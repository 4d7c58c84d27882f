//! Sorting: a stable external merge sort.
//!
//! A [`Sorter`] collects rows while memory is granted. If they all fit, they are sorted as one [`SortedChunk`], by
//! their normalized [`keys`]. If not, each buffer is sorted and written to disk as one of the [`runs`], and a
//! [`merge`] gives the rows back a chunk at a time. Under a limit, [`top_k`] drops most rows before they are collected.

mod candidates;
mod chunk;
mod keys;
mod merge;
mod runs;
pub(super) mod sizes;
mod sorter;
mod top_k;

use std::iter;
use std::sync::Arc;

pub(super) use candidates::Candidates;
pub(super) use chunk::{SortSpec, SortedChunk};
pub(super) use keys::{GroupIds, NormalizedKeys, RowKey, SortKey};
use selex_expr::Expr;
use selex_expr::order::SortOrder;
use selex_planner::{Attribute, Morsel, Morsels, Sort};
use selex_types::{Result, Settings};
pub(super) use sorter::{SortedChunks, Sorter};

use super::input::Inputs;
use crate::{Batch, Stream};

impl Stream {
    pub(crate) fn sort(self, plan: &Sort, output: &[Attribute]) -> Result<Stream> {
        let execution = self.execution.clone();
        let mut inputs = Inputs::default();
        let passed: Arc<[usize]> = inputs.add_columns(output).into();
        let columns_read = inputs.len();
        let keys = plan.keys.iter().map(|(expr, order)| SortKey::new(expr, *order, &mut inputs)).collect();
        let spec = SortSpec { keys, limit: plan.limit.unwrap_or(usize::MAX), columns_read, group_prefixes: Vec::new() };

        let mut sorter = Sorter::new(&execution, spec.clone())?;
        if plan.limit.is_some() {
            top_k::push_candidates(inputs.compute_encoded(self)?.cut_for_decoding(), &spec, &mut sorter)?;
        } else {
            for batch in inputs.compute(self)?.map_ordered(Ok) {
                sorter.push(batch?)?;
            }
        }
        let settings = execution.env.settings.clone();
        let morsels = sorter.finish()?.flat_map(move |chunk| match chunk {
            Ok(chunk) => morsels(chunk, passed.clone(), &settings),
            Err(error) => Box::new(iter::once(Err(error))),
        });
        Ok(Stream::new(&execution, Stream::own_columns(output), Box::new(morsels)))
    }
}

impl SortKey {
    /// The key for `expr`, which becomes one of `inputs`.
    pub(super) fn new(expr: &Expr, order: SortOrder, inputs: &mut Inputs) -> SortKey {
        SortKey { column: inputs.add(expr), data_type: expr.data_type().clone(), order }
    }
}

/// Some `columns` of `chunk` in batches, each of which is copied by the thread that goes on to work on it.
fn morsels(chunk: SortedChunk, columns: Arc<[usize]>, settings: &Settings) -> Morsels<Batch> {
    let chunk = Arc::new(chunk);
    let batches = chunk.cut(0..chunk.rows(), settings.batch_rows(), settings.batch_bytes());
    Box::new(batches.into_iter().map(move |places| {
        let chunk = chunk.clone();
        let columns = columns.clone();
        let batch = move || {
            let arrays = columns.iter().map(|&column| chunk.read(column, places.clone()));
            Ok(Batch::new(arrays.collect::<Result<_>>()?, places.len()))
        };
        Ok(Box::new(iter::once_with(batch)) as Morsel<Batch>)
    }))
}

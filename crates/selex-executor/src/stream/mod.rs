//! The rows of an operator, not yet computed.

mod fold;
mod ordered;

use std::iter;
use std::sync::Arc;

use ordered::Ordered;
use selex_eval::{Form, InputColumn};
use selex_planner::{Attribute, Morsel, Morsels};
use selex_types::Result;

use crate::{Batch, Execution};

/// How many batches of one morsel, or runs of batches, a thread computes ahead of the caller.
const MOST_BATCHES: usize = 32;
const MOST_RUNS: usize = 5;
const LONGEST_RUN: usize = 8;

/// The rows of an operator: morsels of input, and the stages that each of their batches goes through.
pub struct Stream {
    pub execution: Execution,
    /// What the arrays of each batch are.
    pub columns: Vec<InputColumn>,
    morsels: Morsels<Batch>,
    stages: Vec<Arc<Stage>>,
}

/// Turns one batch into any number of them.
type Stage = dyn Fn(Batch) -> Morsel<Batch> + Send + Sync;

/// Building streams.
impl Stream {
    pub fn new(execution: &Execution, columns: Vec<InputColumn>, morsels: Morsels<Batch>) -> Stream {
        Stream { execution: execution.clone(), columns, morsels, stages: Vec::new() }
    }

    /// A stream in which each of `batches` is a morsel. They are made one at a time, and worked on in parallel.
    pub fn of_batches(
        execution: &Execution,
        columns: Vec<InputColumn>,
        batches: impl Iterator<Item = Result<Batch>> + Send + 'static,
    ) -> Stream {
        let morsels = batches.map(|batch| batch.map(|batch| Box::new(iter::once(Ok(batch))) as Morsel<Batch>));
        Stream::new(execution, columns, Box::new(morsels))
    }

    /// `attributes` as columns in the engine's layouts.
    pub fn own_columns(attributes: &[Attribute]) -> Vec<InputColumn> {
        attributes
            .iter()
            .map(|column| InputColumn { id: column.id, field: column.field.clone(), form: Form::Own })
            .collect()
    }

    /// Adds a stage, whose batches have `columns`. It runs on any thread.
    pub fn flat_map(
        mut self,
        columns: Vec<InputColumn>,
        stage: impl Fn(Batch) -> Morsel<Batch> + Send + Sync + 'static,
    ) -> Stream {
        self.stages.push(Arc::new(stage));
        Stream { columns, ..self }
    }

    /// Adds a stage that makes one batch of each. Its errors name rows of the batch that it was given.
    ///
    /// The rows before one that fails still go on, as in Spark: a LIMIT may not need the bad row, and a later stage
    /// may fail at a lower one. A stage that `is_volatile` gets its batches one at a time, in order.
    pub fn map(
        self,
        columns: Vec<InputColumn>,
        is_volatile: bool,
        stage: impl Fn(&Batch) -> Result<Batch> + Send + Sync + 'static,
    ) -> Stream {
        let stage = move |batch: Batch| -> Morsel<Batch> {
            match stage(&batch) {
                Ok(result) => Box::new(iter::once(Ok(result))),
                Err(error) => {
                    let good_rows = error.row().map(|row| row as usize).filter(|row| (1..batch.rows).contains(row));
                    let before = good_rows.and_then(|rows| stage(&batch.slice(0, rows)).ok());
                    Box::new(before.map(Ok).into_iter().chain([Err(batch.locate(error))]))
                }
            }
        };
        if !is_volatile {
            return self.flat_map(columns, stage);
        }
        let execution = self.execution.clone();
        let batches =
            self.in_order().flat_map(move |batch| batch.map_or_else(|error| Box::new(iter::once(Err(error))), &stage));
        Stream::of_batches(&execution, columns, batches)
    }

    /// The same rows, with every column in the engine's layouts.
    pub fn imported(self) -> Stream {
        if self.columns.iter().all(|column| matches!(column.form, Form::Own)) {
            return self;
        }
        let found = self.columns.clone();
        let columns = found.iter().map(|column| InputColumn { form: Form::Own, ..column.clone() }).collect();
        self.map(columns, false, move |batch| {
            let arrays = found.iter().zip(&batch.columns).map(|(column, array)| column.import(array));
            Ok(batch.with_columns(arrays.collect::<Result<_>>()?))
        })
    }

    /// The morsels, each with the stages applied.
    pub fn into_morsels(self) -> Morsels<Batch> {
        let (stages, context) = (Arc::<[_]>::from(self.stages), self.execution.context);
        Box::new(self.morsels.map(move |morsel| {
            let (stages, context) = (stages.clone(), context.clone());
            // The open iterator of each stage. A loop and not nested iterators, since there may be thousands.
            let mut open = vec![morsel?];
            let batches = iter::from_fn(move || {
                loop {
                    match open.last_mut()?.next() {
                        None => drop(open.pop()),
                        Some(Ok(_)) if let Err(cancelled) = context.check_cancelled() => return Some(Err(cancelled)),
                        Some(Ok(batch)) if let Some(stage) = stages.get(open.len() - 1) => open.push(stage(batch)),
                        last => return last,
                    }
                }
            });
            Ok(Box::new(batches) as Morsel<Batch>)
        }))
    }
}

/// Draining streams. The caller's thread works too, and alone if there is only one morsel.
impl Stream {
    /// `finish` of each batch that has rows, in order. Threads run only a little ahead of the caller.
    pub fn map_ordered<T: Send + 'static>(
        self,
        finish: impl Fn(Batch) -> Result<T> + Send + Sync + 'static,
    ) -> impl Iterator<Item = Result<T>> + Send + 'static {
        let finish = move |batch: Batch| {
            let located = Batch { columns: Vec::new(), rows: 0, origin: batch.origin.clone() };
            let result = (batch.rows > 0).then(|| finish(batch)).transpose().map_err(|error| located.locate(error))?;
            Ok((result, located.origin.consumed))
        };
        let (threads, finish) = (self.execution.threads(), Arc::new(finish));
        let morsels = self.into_morsels().map(move |morsel| {
            let finish = finish.clone();
            Ok(Box::new(morsel?.map(move |batch| finish(batch?))) as Morsel<_>)
        });
        counting_rows(Ordered::new(Box::new(morsels), threads, MOST_BATCHES)).filter_map(Result::transpose)
    }

    /// One result for each run of batches, in order, for work that is better done on many rows at once.
    ///
    /// A thread `add`s each batch of a run to a new result as soon as it has computed it, and then `seal`s that.
    pub fn map_runs<T: Default + Send + 'static>(
        mut self,
        add: impl Fn(&mut T, Batch) -> Result<()> + Send + Sync + 'static,
        seal: impl Fn(&mut T) -> Result<()> + Send + Sync + 'static,
    ) -> impl Iterator<Item = Result<T>> + Send + 'static {
        let run = Arc::new(move |morsel: &mut Morsel<Batch>| {
            let (mut result, mut batches, mut consumed) = (T::default(), 0, 0);
            for batch in morsel.take(LONGEST_RUN) {
                let batch = batch.map_err(|error| error.after_rows(consumed as u64))?;
                (batches, consumed) = (batches + 1, consumed + batch.origin.consumed);
                if batch.rows > 0 {
                    add(&mut result, batch)?;
                }
            }
            seal(&mut result)?;
            Ok((batches > 0).then_some((result, consumed)))
        });
        self.morsels = join_short(self.morsels);
        let threads = self.execution.threads();
        let morsels = self.into_morsels().map(move |morsel| {
            let (mut morsel, run) = (morsel?, run.clone());
            Ok(Box::new(iter::from_fn(move || run(&mut morsel).transpose())) as Morsel<_>)
        });
        counting_rows(Ordered::new(Box::new(morsels), threads, MOST_RUNS))
    }

    /// The batches in order, for an operator that makes another stream of them.
    pub fn in_order(self) -> impl Iterator<Item = Result<Batch>> + Send + 'static {
        let threads = self.execution.threads();
        Ordered::new(self.into_morsels(), threads, MOST_BATCHES)
    }
}

impl Execution {
    /// `work` on each of `items`, in parallel. The results come in order.
    pub fn map_in_order<I: Send + 'static, T: Send + 'static, Items, Work>(
        &self,
        items: Items,
        work: Work,
    ) -> impl Iterator<Item = Result<T>> + use<I, T, Items, Work>
    where
        Items: Iterator<Item = Result<I>> + Send + 'static,
        Work: Fn(I) -> Result<T> + Send + Sync + 'static,
    {
        let (work, context) = (Arc::new(work), self.context.clone());
        let morsels = items.map(move |item| {
            let (item, work) = (context.check_cancelled().and(item)?, work.clone());
            Ok(Box::new(iter::once_with(move || work(item))) as Morsel<T>)
        });
        Ordered::new(Box::new(morsels), self.threads(), usize::MAX)
    }
}

/// Counts the row of an error from the start of the input, given the input rows that each result used up.
fn counting_rows<T>(results: impl Iterator<Item = Result<(T, usize)>>) -> impl Iterator<Item = Result<T>> {
    let mut rows_before = 0;
    results.map(move |result| {
        let (result, consumed) = result.map_err(|error| error.after_rows(rows_before))?;
        rows_before += consumed as u64;
        Ok(result)
    })
}

/// Joins morsels that are known to have few batches.
fn join_short(mut morsels: Morsels<Batch>) -> Morsels<Batch> {
    const ENOUGH: usize = LONGEST_RUN / 2;
    Box::new(iter::from_fn(move || {
        let (mut joined, mut batches) = (Vec::new(), 0_usize);
        while batches < ENOUGH
            && let Some(morsel) = morsels.next()
        {
            let is_last = morsel.is_err();
            let morsel = morsel.unwrap_or_else(|error| Box::new(iter::once(Err(error))));
            batches = batches.saturating_add(morsel.size_hint().1.filter(|_| !is_last).unwrap_or(ENOUGH));
            joined.push(morsel);
        }
        (!joined.is_empty()).then(|| Ok(Box::new(joined.into_iter().flatten()) as Morsel<Batch>))
    }))
}

//! Rows that are computed once and read several times.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;
use selex_planner::Plan;
use selex_types::{Result, with_stack};

use super::input::Inputs;
use super::table::Held;
use crate::{Batch, Execution, Stream};

type Rows = OnceLock<Result<Arc<[Held]>>>;

/// The rows of a query's shared operators, by their ids.
#[derive(Default)]
pub(crate) struct SharedRows(Mutex<HashMap<usize, Arc<Rows>>>);

impl Execution {
    pub(crate) fn shared(&self, id: usize, input: &Plan) -> Result<Stream> {
        let rows = self.shared_rows.0.lock().unwrap_or_else(PoisonError::into_inner).entry(id).or_default().clone();
        let held = rows.get_or_init(|| self.materialize(input)).clone()?;
        let batches = (0..held.len()).map(move |at| Ok(held[at].batch.clone()));
        Ok(Stream::of_batches(self, Stream::own_columns(input.output()), batches))
    }

    /// All the rows of `plan`, with its columns in their order and no empty batch.
    pub(super) fn materialize(&self, plan: &Plan) -> Result<Arc<[Held]>> {
        let mut inputs = Inputs::default();
        let columns = inputs.add_columns(plan.output());
        let held = inputs.hold(with_stack(|| self.stream(plan))?)?;
        let in_order =
            |batch: &Batch| Batch::new(columns.iter().map(|&at| batch.columns[at].clone()).collect(), batch.rows);
        held.iter()
            .filter(|held| held.batch.rows > 0)
            .map(|held| Held::new(in_order(&held.batch), &self.memory))
            .collect()
    }
}

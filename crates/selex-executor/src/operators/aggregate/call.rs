//! A call of an aggregate, as groupings and windows run it.

use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_buffer::NullBuffer;
use selex_expr::aggregate::{Aggregate, Dependence};
use selex_planner::AggregateCall;
use selex_types::Result;

use crate::operators::input::Inputs;
use crate::operators::rowwise::truths;

/// An aggregate, and the columns that it reads.
#[derive(Clone)]
pub(in crate::operators) struct Call {
    pub function: Arc<dyn Aggregate>,
    pub args: Vec<usize>,
    pub filter: Option<usize>,
    pub(super) dependence: Dependence,
    pub(super) can_export: bool,
    pub(super) group_size: usize,
}

impl Call {
    pub(in crate::operators) fn new(call: &AggregateCall, inputs: &mut Inputs) -> Result<Call> {
        let function = call.aggregate()?.clone();
        let accumulator = function.accumulator();
        Ok(Call {
            function,
            args: inputs.add_all(call.function.children()),
            filter: call.filter.as_ref().map(|filter| inputs.add(filter)),
            dependence: accumulator.dependence(),
            can_export: accumulator.state_type().is_some(),
            group_size: accumulator.group_size(),
        })
    }

    /// Its arguments, and then its filter.
    pub(super) fn columns(&self) -> impl Iterator<Item = usize> {
        self.args.iter().copied().chain(self.filter)
    }

    /// The arguments and the rows that pass the filter, given a way to `read` a column.
    pub(in crate::operators) fn read(
        &self,
        read: impl Fn(usize) -> Result<ArrayRef>,
    ) -> Result<(Vec<ArrayRef>, Option<NullBuffer>)> {
        let args = self.args.iter().map(|&arg| read(arg)).collect::<Result<_>>()?;
        let selection = match self.filter {
            Some(filter) => Some(truths(&read(filter)?).into()),
            None => None,
        };
        Ok((args, selection))
    }
}

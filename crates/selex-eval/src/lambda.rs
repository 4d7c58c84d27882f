//! Runs the body of a lambda on many values at once, as a program runs on the rows of a batch.
//!
//! One *run* is one application of the lambda, such as to one element of an array, and belongs to one row of the call.
//! A value that the body captures from outside is the same for all the runs of a row. Copying it for each run would
//! make `transform(a, x -> a[0])` quadratic, so it goes in as a dictionary whose keys are the rows. A kernel may still
//! flatten that dictionary. To bound what this copies, the runs are cut into *chunks*, and a row whose captured values
//! are large gets chunks of its own, in which they are constants.

use std::ops::Range;

use arrow_array::ArrayRef;
use arrow_buffer::NullBuffer;
use selex_expr::kernel::{Context, Failures, Owners, Vector};
use selex_types::{Result, layout};

use crate::dictionary::Dictionary;
use crate::inputs::Input;
use crate::program::Program;
use crate::run::Run;

/// The [weight](layout::weight) of the copies for one row, past which it is faster to run that row by itself.
const HEAVY_ROW: usize = 1 << 14;

/// The most weight that the copies for one chunk can have, if a kernel does make them.
const MAX_CHUNK_WEIGHT: usize = 1 << 24;

/// The values of one input of the body.
pub(crate) enum BodyInput {
    /// It has a value for each run.
    Parameter(ArrayRef),
    /// It has a value for each row of the call.
    Captured(Vector),
}

/// The result of `body` for each run. `selection` and `failures` count in runs too.
pub(crate) fn run(
    body: &Program,
    inputs: &[BodyInput],
    owners: &Owners<'_>,
    selection: Option<&NullBuffer>,
    context: &Context,
    failures: &mut Failures,
) -> Result<Vector> {
    let captured: Vec<&Vector> = inputs.iter().filter_map(BodyInput::as_captured).collect();
    let row_of_run = if captured.is_empty() { Vec::new() } else { owners.to_vec() };
    let run_chunk = |runs: Range<usize>, failures: &mut Failures| {
        context.check_cancelled()?;
        let inputs =
            inputs.iter().map(|input| input.for_runs(runs.clone(), &row_of_run)).collect::<Result<Vec<_>>>()?;
        let selection = selection.map(|selection| selection.slice(runs.start, runs.len()));
        Run::new(body, &inputs, runs.len(), context).output(0, selection.as_ref(), failures)
    };

    let starts = chunk_starts(&captured, &row_of_run);
    if starts.len() <= 1 {
        return run_chunk(0..owners.count(), failures);
    }
    let mut results = Vec::with_capacity(starts.len());
    for (chunk, &start) in starts.iter().enumerate() {
        let end = starts.get(chunk + 1).copied().unwrap_or(owners.count());
        let mut chunk_failures = failures.empty_like();
        results.push(run_chunk(start..end, &mut chunk_failures)?.flat(end - start)?);
        failures.absorb(chunk_failures, start);
    }
    layout::concat(&results).map(Vector::column)
}

/// The first run of each chunk. It is empty if the captured values are too light to matter.
fn chunk_starts(captured: &[&Vector], row_of_run: &[u32]) -> Vec<usize> {
    let mut starts = Vec::new();
    if captured.iter().all(|values| layout::weight(&values.array, 0..values.array.len()) == 0) {
        return starts;
    }
    let mut first_run = 0;
    // The weight that the current chunk can still take.
    let mut room = 0;
    for runs in row_of_run.chunk_by(|left, right| left == right) {
        let weight: usize = captured.iter().map(|values| weight_at(values, runs[0] as usize)).sum();
        let weight_of_copies = weight * runs.len();
        if weight_of_copies > HEAVY_ROW {
            let runs_per_chunk = (MAX_CHUNK_WEIGHT / weight).max(1);
            starts.extend((first_run..first_run + runs.len()).step_by(runs_per_chunk));
            room = 0;
        } else if weight_of_copies >= room {
            starts.push(first_run);
            room = MAX_CHUNK_WEIGHT;
        }
        first_run += runs.len();
        room = room.saturating_sub(weight_of_copies);
    }
    starts
}

fn weight_at(values: &Vector, row: usize) -> usize {
    let at = values.index(row);
    layout::weight(&values.array, at..at + 1)
}

impl BodyInput {
    fn as_captured(&self) -> Option<&Vector> {
        match self {
            BodyInput::Captured(values) => Some(values),
            BodyInput::Parameter(_) => None,
        }
    }

    /// The input for one chunk.
    fn for_runs(&self, runs: Range<usize>, row_of_run: &[u32]) -> Result<Input> {
        match self {
            BodyInput::Parameter(values) if runs.len() == values.len() => Ok(Input::Flat(values.clone())),
            BodyInput::Parameter(values) => Ok(Input::Flat(values.slice(runs.start, runs.len()))),
            BodyInput::Captured(values) => spread(values, &row_of_run[runs]),
        }
    }
}

/// The values at `rows`: a dictionary if that has under half as many entries, and otherwise a copy.
fn spread(values: &Vector, rows: &[u32]) -> Result<Input> {
    let mut keys: Vec<u32> = rows.iter().map(|&row| values.index(row as usize) as u32).collect();
    if let Some(least) = keys.iter().copied().min()
        && let Some(greatest) = keys.iter().copied().max()
        && (least == greatest || ((greatest - least) as usize) < keys.len() / 2)
    {
        for key in &mut keys {
            *key -= least;
        }
        let entries = values.array.slice(least as usize, (greatest - least) as usize + 1);
        return Ok(Input::Dictionary(Dictionary::new(entries, keys.into(), None)));
    }
    layout::take(&values.array, keys).map(Input::Flat)
}

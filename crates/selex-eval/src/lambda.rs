//! Running the body of a lambda, which may also read columns from outside.
//!
//! A value from outside is the same for all the runs of one row. Copying it for each would make
//! `transform(a, x -> a[0])` quadratic, so it goes in as a dictionary, and a row whose value is large runs by itself,
//! with that value as a constant.

use std::cell::OnceCell;
use std::ops::Range;

use arrow_array::ArrayRef;
use arrow_buffer::NullBuffer;
use selex_expr::kernel::{Context, Failures, Owners, Vector};
use selex_types::{Result, layout};

use crate::inputs::Input;
use crate::program::Program;
use crate::run::Run;

/// The [weight](layout::weight) of the copies for one row, past which it is faster to run that row by itself.
const HEAVY_ROW: usize = 1 << 14;

/// The most weight that the copies for one piece can have, if a kernel does make them.
const HEAVY_PIECE: usize = 1 << 24;

/// One input of the body.
pub(crate) enum Source {
    /// It has a row for each run.
    Parameter(ArrayRef),
    /// It has a row for each row of the call.
    Captured(Vector),
}

pub(crate) fn run(
    body: &Program,
    sources: &[Source],
    owners: &Owners<'_>,
    selection: Option<&NullBuffer>,
    context: &Context,
    failures: &mut Failures,
) -> Result<Vector> {
    let captured: Vec<&Vector> = sources.iter().filter_map(Source::as_captured).collect();
    let rows = if captured.is_empty() { Vec::new() } else { owners.to_vec() };
    let run_piece = |runs: Range<usize>, failures: &mut Failures| {
        context.check_cancelled()?;
        let inputs = sources.iter().map(|source| source.input(runs.clone(), &rows)).collect::<Result<Vec<_>>>()?;
        let selection = selection.map(|selection| selection.slice(runs.start, runs.len()));
        Run::new(body, &inputs, runs.len(), context).output(0, selection.as_ref(), failures)
    };
    let starts = piece_starts(&captured, &rows);
    if starts.len() <= 1 {
        return run_piece(0..owners.count(), failures);
    }
    let results = starts.iter().zip(starts[1..].iter().copied().chain([rows.len()])).map(|(&start, end)| {
        let mut own_failures = failures.like();
        let values = run_piece(start..end, &mut own_failures)?.flat(end - start);
        failures.absorb(own_failures, start);
        values
    });
    layout::concat(&results.collect::<Result<Vec<_>>>()?).map(Vector::column)
}

/// Where to cut the runs, which belong to `rows`, into pieces.
fn piece_starts(captured: &[&Vector], rows: &[u32]) -> Vec<usize> {
    let mut starts = Vec::new();
    if captured.iter().all(|values| layout::weight(&values.array, 0..values.array.len()) == 0) {
        return starts;
    }
    let (mut at, mut room) = (0, 0);
    for runs in rows.chunk_by(|left, right| left == right) {
        let row = |values: &Vector| values.index(runs[0] as usize)..values.index(runs[0] as usize) + 1;
        let weight: usize = captured.iter().map(|values| layout::weight(&values.array, row(values))).sum();
        let copies = weight * runs.len();
        if copies > HEAVY_ROW {
            starts.extend((at..at + runs.len()).step_by((HEAVY_PIECE / weight).max(1)));
            room = 0;
        } else if copies >= room {
            starts.push(at);
            room = HEAVY_PIECE;
        }
        (at, room) = (at + runs.len(), room.saturating_sub(copies));
    }
    starts
}

impl Source {
    fn as_captured(&self) -> Option<&Vector> {
        if let Source::Captured(values) = self { Some(values) } else { None }
    }

    /// The input for some of the runs. `rows` has the row of every run.
    fn input(&self, runs: Range<usize>, rows: &[u32]) -> Result<Input> {
        let values = match self {
            Source::Parameter(values) if runs.len() == values.len() => return Ok(Input::Flat(values.clone())),
            Source::Parameter(values) => return Ok(Input::Flat(values.slice(runs.start, runs.len()))),
            Source::Captured(values) => values,
        };
        let mut keys: Vec<u32> = rows[runs].iter().map(|&row| values.index(row as usize) as u32).collect();
        match keys.iter().copied().min().zip(keys.iter().copied().max()) {
            Some((first, last)) if first == last || ((last - first) as usize) < keys.len() / 2 => {
                keys.iter_mut().for_each(|key| *key -= first);
                let entries = values.array.slice(first as usize, (last - first) as usize + 1);
                Ok(Input::Dictionary { entries, keys, flat: OnceCell::new() })
            }
            _ => layout::take(&values.array, keys).map(Input::Flat),
        }
    }
}

//! The second pass, in which the engine runs each proposed reading on every value.

use arrow_array::cast::AsArray;
use arrow_array::{Array, StringArray};
use selex_executor::Batch;
use selex_formats::json::ReadOptions;
use selex_types::{Result, Settings};

use crate::examples::Examples;
use crate::profile::Candidate;
use crate::proposal::Check;
use crate::{Select, json};

/// For each reading of each column, the values that it does not convert.
pub(crate) fn failures(columns: &[Candidate], settings: &Settings, select: Select<'_>) -> Result<Vec<Vec<Examples>>> {
    let start = || Vec::from_iter(columns.iter().map(|it| vec![Examples::default(); it.proposal.readings.len()]));
    let mut totals = start();
    // Each reading has two expressions here: its input, and its result. The engine computes equal inputs once.
    let mut exprs = Vec::new();
    for column in columns {
        for reading in &column.proposal.readings {
            exprs.push(column.input.clone());
            exprs.push(match &reading.check {
                Check::StandIn(expr) => expr.clone(),
                Check::Lenient | Check::Json(_) => reading.lenient.clone(),
            });
        }
    }
    if exprs.is_empty() {
        return Ok(totals);
    }

    let options = ReadOptions::for_column(&Default::default(), settings)?;
    let add = |failures: &mut Vec<Vec<Examples>>, _, batch: &Batch| {
        let readings = columns.iter().flat_map(|column| &column.proposal.readings);
        for ((reading, failed), pair) in readings.zip(failures.iter_mut().flatten()).zip(batch.columns.chunks(2)) {
            let inputs = pair[0].as_string::<i32>();
            match &reading.check {
                Check::Json(data_type) => json::add_losses(inputs, &pair[1], data_type, &options, failed)?,
                Check::Lenient | Check::StandIn(_) => add_nulls(inputs, &pair[1], failed),
            }
        }
        Ok(())
    };
    for failures in select(&exprs)?.imported().fold(start, add)? {
        for (total, failed) in totals.iter_mut().flatten().zip(failures.iter().flatten()) {
            total.merge(failed);
        }
    }
    Ok(totals)
}

/// Adds each input whose result is NULL to `failed`.
fn add_nulls(inputs: &StringArray, results: &dyn Array, failed: &mut Examples) {
    if results.null_count() == inputs.null_count() {
        return;
    }
    for (row, input) in inputs.iter().enumerate() {
        if let Some(input) = input
            && results.is_null(row)
        {
            failed.add(input);
        }
    }
}

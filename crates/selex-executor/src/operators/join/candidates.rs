//! The build rows that each row of a probe batch may match, and the test of whether they do.

use arrow_array::UInt32Array;
use arrow_array::cast::AsArray;
use arrow_array::types::UInt32Type;
use arrow_buffer::{BooleanBuffer, ScalarBuffer};
use selex_eval::Columns;
use selex_types::layout::{self, Filter};
use selex_types::{Error, Result};

use super::flags::Flags;
use super::output::{self, Picker, Rows};
use super::table::Table;
use crate::Batch;
use crate::operators::rowwise::truths;

/// Rows of a probe batch in order, each with a position in the table.
#[derive(Clone)]
pub(super) struct Pairs {
    pub rows: ScalarBuffer<u32>,
    pub positions: ScalarBuffer<u32>,
}

#[derive(Default)]
pub(super) struct PairsBuilder {
    pub rows: Vec<u32>,
    pub positions: Vec<u32>,
    /// The size of their values. It is counted only if that may be large.
    bytes: usize,
}

/// The positions that are left to try for one probe row.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub row: u32,
    pub start: u32,
    pub end: u32,
}

/// The candidates of one batch, which are handed out a batch of pairs at a time.
#[derive(Default)]
pub(super) struct Candidates {
    /// All the pairs, if no row has more than one and they make one batch. There are then no runs.
    unique: Option<Pairs>,
    pub runs: Vec<Run>,
    /// The first run that is not used up.
    next: usize,
    /// For each probe row, the least that a candidate may have in the range index's tree.
    floors: Option<Vec<i64>>,
    probe_bytes: Option<Vec<u32>>,
}

/// The first pair for which a condition failed.
pub(super) struct Failure {
    pub row: u32,
    pub error: Error,
}

impl Pairs {
    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn slice(&self, start: usize, length: usize) -> Pairs {
        Pairs { rows: self.rows.slice(start, length), positions: self.positions.slice(start, length) }
    }

    pub(super) fn filter(&self, kept: &BooleanBuffer) -> Result<Pairs> {
        let filter = Filter::new(kept, 2);
        let apply = |numbers: &ScalarBuffer<u32>| -> Result<ScalarBuffer<u32>> {
            Ok(filter.apply(&UInt32Array::new(numbers.clone(), None))?.as_primitive::<UInt32Type>().values().clone())
        };
        Ok(Pairs { rows: apply(&self.rows)?, positions: apply(&self.positions)? })
    }
}

impl PairsBuilder {
    pub(super) fn finish(self) -> Pairs {
        Pairs { rows: self.rows.into(), positions: self.positions.into() }
    }
}

impl Candidates {
    pub(super) fn new(table: &Table, batch: &Batch) -> Result<Candidates> {
        let spec = &table.spec;
        let (rows, ids) = table.keys.find(spec, batch)?;
        if table.runs.is_unique() && table.row_bytes.is_none() {
            let unique = Pairs { rows: rows.into(), positions: ids.into() };
            return Ok(Candidates { unique: Some(unique), ..Candidates::default() });
        }
        let run_of = |(&row, &id)| {
            let positions = table.runs.positions_of(id);
            Run { row, start: positions.start, end: positions.end }
        };
        let mut candidates = Candidates { runs: rows.iter().zip(&ids).map(run_of).collect(), ..Candidates::default() };
        if let Some(range) = &table.range {
            candidates.floors = range.narrow(spec, batch, &mut candidates.runs)?;
        }
        if (spec.gives_pairs || !spec.conditions.is_empty()) && !candidates.runs.is_empty() {
            candidates.probe_bytes = output::row_bytes(spec, &spec.probe, &batch.columns, batch.rows);
        }
        Ok(candidates)
    }

    /// All the pairs, if no row has more than one and they make one batch.
    pub(super) fn take_unique(&mut self) -> Option<Pairs> {
        self.unique.take()
    }

    /// The first row that has candidates left, once [`next_pairs`](Self::next_pairs) has been called.
    pub(super) fn open_row(&self) -> Option<u32> {
        self.runs.get(self.next).map(|run| run.row)
    }

    /// The next batch of pairs, but for positions that are `skipped`.
    pub(super) fn next_pairs(&mut self, table: &Table, skipped: Option<&Flags>) -> Pairs {
        if let Some(pairs) = self.take_unique() {
            return pairs;
        }
        let most = table.spec.execution.settings().batch_rows();
        let mut pairs = PairsBuilder::default();
        while let Some(mut run) = self.runs.get(self.next).copied() {
            self.draw(table, &mut run, most - pairs.rows.len(), skipped, &mut pairs);
            if run.start < run.end {
                self.runs[self.next] = run;
                break;
            }
            self.next += 1;
        }
        pairs.finish()
    }

    /// Moves up to `most` candidates from `run` to `pairs`, while those have room for more bytes.
    #[inline]
    pub(super) fn draw(
        &self,
        table: &Table,
        run: &mut Run,
        most: usize,
        skipped: Option<&Flags>,
        pairs: &mut PairsBuilder,
    ) {
        if skipped.is_none() && self.floors.is_none() && self.probe_bytes.is_none() && table.row_bytes.is_none() {
            let end = run.start + most.min((run.end - run.start) as usize) as u32;
            pairs.positions.extend(run.start..end);
            pairs.rows.resize(pairs.positions.len(), run.row);
            run.start = end;
            return;
        }
        let probe_bytes = self.probe_bytes.as_ref().map_or(0, |bytes| bytes[run.row as usize] as usize);
        let most_bytes = table.spec.execution.settings().batch_bytes();
        for _ in 0..most {
            self.seek(table, run, skipped);
            if run.start == run.end || pairs.bytes >= most_bytes {
                return;
            }
            pairs.rows.push(run.row);
            pairs.positions.push(run.start);
            pairs.bytes += probe_bytes;
            if let Some(bytes) = &table.row_bytes {
                pairs.bytes += bytes[table.runs.row_at(run.start) as usize] as usize;
            }
            run.start += 1;
        }
    }

    /// Moves the start of `run` to its next candidate.
    #[inline]
    fn seek(&self, table: &Table, run: &mut Run, skipped: Option<&Flags>) {
        loop {
            if let (Some(range), Some(floors)) = (&table.range, &self.floors) {
                run.start = range.next_at_least(run.start, run.end, floors[run.row as usize]);
            }
            let Some(flags) = skipped else { return };
            let unset = flags.next_unset(run.start, run.end);
            if unset == run.start {
                return;
            }
            run.start = unset;
        }
    }
}

impl Table {
    /// The `pairs` that meet the conditions. If one fails, these are the matches among the pairs before it.
    pub(super) fn test(&self, batch: &Batch, mut pairs: Pairs) -> Result<(Pairs, Option<Failure>)> {
        let spec = &self.spec;
        let mut failure = None;
        for condition in &spec.conditions {
            if pairs.len() == 0 {
                break;
            }
            let probe = Picker::new(&spec.probe, &batch.columns, self.probe_rows(batch, &pairs.rows));
            let build =
                Picker::new(&spec.build, &self.columns, Rows::Chosen(self.runs.rows_at(&pairs.positions), None));
            let columns = output::columns(&condition.places, probe, build, None)?;
            let (results, error) = condition.projector.run_until_failure(
                Columns::Declared(&columns),
                pairs.len(),
                &spec.execution.context,
            )?;
            if let Some(error) = error {
                let Some(pair) = error.row().map(|pair| pair as usize) else { return Err(error) };
                failure = Some(Failure { row: pairs.rows[pair], error });
                pairs = pairs.slice(0, pair);
            }
            pairs = pairs.filter(&truths(&layout::decode(&results[0])?).slice(0, pairs.len()))?;
        }
        Ok((pairs, failure))
    }

    /// These `rows` of a probe batch, which are in order. If they are all of it, its columns need no copy.
    pub(super) fn probe_rows(&self, batch: &Batch, rows: &ScalarBuffer<u32>) -> Rows {
        let repeats = || !self.runs.is_unique() && rows.windows(2).any(|pair| pair[0] == pair[1]);
        if rows.len() == batch.rows && !repeats() { Rows::All } else { Rows::Chosen(rows.clone(), None) }
    }
}

//! Joins one probe batch to the table, for the kinds of join that give a row for each match.

use std::iter;
use std::sync::{Arc, Mutex};

use arrow_buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};
use selex_planner::Morsel;
use selex_types::{Error, Result, simd};

use super::candidates::{Candidates, Pairs};
use super::output::{self, Picker, Rows};
use super::spec::Alone;
use super::table::Table;
use crate::Batch;
use crate::batch::Pick;
use crate::operators::values::too_many_rows;
use crate::pool::lock;

/// What a probe batch remembers when it meets the build side one chunk at a time.
pub(super) struct Pass {
    /// The rows that have had a match in the chunks so far.
    pub matched: Arc<Mutex<BooleanBuffer>>,
    /// Only after the last chunk is it known which rows have none.
    pub is_last: bool,
}

impl Pass {
    /// Which of the first `rows` rows have had a match.
    pub(super) fn earlier(&self, rows: usize) -> BooleanBuffer {
        lock(&self.matched).slice(0, rows)
    }
}

impl Table {
    /// The rows of the join that `batch` gives.
    pub(super) fn probe(self: &Arc<Self>, batch: Batch, pass: Option<Pass>) -> Morsel<Batch> {
        let outcome = if self.spec.gives_pairs {
            Probe::start(self.clone(), batch, pass)
        } else if self.spec.build.alone == Alone::Never {
            self.ask_for_probe_rows(&batch, pass)
        } else {
            self.ask_for_build_rows(&batch)
        };
        outcome.unwrap_or_else(|error| Box::new(iter::once(Err(error))))
    }
}

struct Probe {
    table: Arc<Table>,
    batch: Batch,
    pass: Option<Pass>,
    candidates: Candidates,
    /// The rows before this one have all their output.
    done: u32,
    /// Which rows have had a match, in an outer join.
    matched: Vec<bool>,
    /// The match of a row that may yet turn out to have a second, where that is an error.
    withheld: Option<(u32, u32)>,
    /// The error that follows the output so far.
    failure: Option<Error>,
}

impl Probe {
    fn start(table: Arc<Table>, batch: Batch, pass: Option<Pass>) -> Result<Morsel<Batch>> {
        let matched = match &pass {
            Some(pass) => pass.earlier(batch.rows).iter().collect(),
            None if table.spec.probe.alone == Alone::Unmatched => vec![false; batch.rows],
            None => Vec::new(),
        };
        let candidates = Candidates::new(&table, &batch)?;
        let mut probe = Probe { table, batch, pass, candidates, done: 0, matched, withheld: None, failure: None };
        let mut has_ended = false;
        Ok(Box::new(iter::from_fn(move || {
            if has_ended {
                return probe.failure.take().map(Err);
            }
            let output = probe.next_batch();
            has_ended = output.is_err() || probe.has_ended();
            Some(output)
        })))
    }

    fn has_ended(&self) -> bool {
        self.failure.is_some() || self.done as usize == self.batch.rows
    }

    /// The next rows. Only the last batch may have none.
    fn next_batch(&mut self) -> Result<Batch> {
        loop {
            let first = self.done;
            let matches = self.next_matches()?;
            let output = self.output(first, matches)?;
            if output.rows > 0 || self.has_ended() {
                return Ok(output);
            }
            self.table.spec.execution.context.check_cancelled()?;
        }
    }

    fn next_matches(&mut self) -> Result<Pairs> {
        let pairs = self.candidates.next_pairs(&self.table, None);
        self.done = self.candidates.open_row().unwrap_or(self.batch.rows as u32);
        let (mut matches, failure) = self.table.test(&self.batch, pairs)?;
        if let Some(failure) = failure {
            self.fail(failure.row, failure.error);
        }
        let may_have_two = !self.table.runs.is_unique() || self.pass.is_some();
        if self.table.spec.is_single && may_have_two {
            matches = self.only_matches(&matches);
        }
        if let Some(flags) = &self.table.flags {
            for &position in &matches.positions {
                flags.set(position);
            }
        }
        Ok(matches)
    }

    fn fail(&mut self, row: u32, error: Error) {
        self.done = row;
        self.failure = Some(self.batch.locate(error.at_row(row.into())));
    }

    /// The matches of the rows that are done with, up to the first row that has two.
    fn only_matches(&mut self, matches: &Pairs) -> Pairs {
        let found = matches.rows.iter().copied().zip(matches.positions.iter().copied());
        let mut all: Vec<(u32, u32)> = self.withheld.take().into_iter().chain(found).collect();
        let is_second = |at: usize| self.matched[all[at].0 as usize] || at > 0 && all[at - 1].0 == all[at].0;
        if let Some(second) = (0..all.len()).find(|&at| is_second(at)) {
            self.fail(all[second].0, too_many_rows());
        }
        let complete = all.partition_point(|&(row, _)| row < self.done);
        self.withheld = all.get(complete).copied();
        all.truncate(complete);
        Pairs { rows: all.iter().map(|pair| pair.0).collect(), positions: all.iter().map(|pair| pair.1).collect() }
    }

    /// The output for `matches`, and for the unmatched rows from `first` on that are done with.
    fn output(&mut self, first: u32, mut matches: Pairs) -> Result<Batch> {
        let mut nulls = None;
        if self.table.spec.probe.alone == Alone::Unmatched {
            for &row in &matches.rows {
                self.matched[row as usize] = true;
            }
            match &self.pass {
                Some(pass) if !pass.is_last => *lock(&pass.matched) = simd::pack(&self.matched),
                _ => (matches, nulls) = self.with_unmatched(first, matches),
            }
        }
        let table = &self.table;
        let spec = &table.spec;
        let probe_rows = table.probe_rows(&self.batch, &matches.rows);
        let pick = if matches!(probe_rows, Rows::All) { Pick::From(0) } else { Pick::Rows(matches.rows.clone()) };
        let build_rows = if table.rows == 0 {
            Rows::Missing(matches.len())
        } else if table.columns.is_empty() {
            Rows::All
        } else {
            Rows::Chosen(table.runs.rows_at(&matches.positions), nulls)
        };
        let probe = Picker::new(&spec.probe, &self.batch.columns, probe_rows);
        let build = Picker::new(&spec.build, &table.columns, build_rows);
        let columns = output::columns(&spec.places, probe, build, None)?;
        Ok(self.batch.picked(columns, matches.len(), pick, self.done as usize == self.batch.rows))
    }

    /// `matches` with the unmatched rows in their places, and the NULLs that tell those apart.
    fn with_unmatched(&self, first: u32, matches: Pairs) -> (Pairs, Option<NullBuffer>) {
        let finished = &self.matched[first as usize..self.done as usize];
        let unmatched = finished.iter().filter(|&&is_matched| !is_matched).count();
        if unmatched == 0 {
            return (matches, None);
        }
        if self.table.runs.is_unique() && self.pass.is_none() {
            let mut positions = vec![0; finished.len()];
            for (&row, &position) in matches.rows.iter().zip(&matches.positions) {
                positions[(row - first) as usize] = position;
            }
            let pairs = Pairs { rows: (first..self.done).collect(), positions: positions.into() };
            return (pairs, Some(simd::pack(finished).into()));
        }
        let length = matches.len() + unmatched;
        let mut rows = Vec::with_capacity(length);
        let mut positions = Vec::with_capacity(length);
        let mut is_match = Vec::with_capacity(length);
        let mut lone_rows = (first..self.done).filter(|&row| !self.matched[row as usize]).peekable();
        let mut next = 0;
        while rows.len() < length {
            let next_row = matches.rows.get(next).copied().unwrap_or(u32::MAX);
            if let Some(row) = lone_rows.next_if(|&row| row < next_row) {
                rows.push(row);
                positions.push(0);
                is_match.push(false);
            } else {
                rows.push(next_row);
                positions.push(matches.positions[next]);
                is_match.push(true);
                next += 1;
            }
        }
        (Pairs { rows: ScalarBuffer::from(rows), positions: positions.into() }, Some(simd::pack(&is_match).into()))
    }
}

//! The rows of the build side that a join gives by themselves, once the probe side has ended.

use std::iter;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arrow_array::cast::AsArray;
use arrow_array::types::UInt32Type;
use arrow_buffer::BooleanBuffer;
use selex_planner::{Morsel, Morsels};
use selex_types::{Error, Result, simd};

use super::flags::Flags;
use super::output::{self, Picker, Rows};
use super::probe::too_many_rows;
use super::spec::Alone;
use super::table::Table;
use super::{Batches, Nested};
use crate::batch::Pick;
use crate::pool::lock;
use crate::{Batch, Stream};

impl Table {
    /// `joined`, which is what probing this table gives, and then the rows of the table that are given by themselves.
    pub(super) fn with_tail(self: Arc<Self>, joined: Stream) -> Result<Stream> {
        if self.spec.build.alone == Alone::Never {
            return Ok(joined);
        }
        let execution = self.spec.execution.clone();
        let columns = self.spec.columns.clone();
        if !self.spec.gives_pairs {
            for outcome in joined.map_ordered(|_| Ok(())) {
                outcome?;
            }
            return Ok(Stream::new(&execution, columns, self.tail()));
        }
        // Threads take morsels long before the earlier ones end, so only a reader in order knows when the flags are set.
        let mut batches: Batches = Box::new(joined.in_order());
        let has_second = Arc::new(AtomicBool::new(false));
        if self.checks_single_in_order() {
            batches = first_matches(batches, self.rows, has_second.clone());
        }
        let pairs = Stream::of_batches(&execution, Vec::new(), Nested(batches)).into_morsels();
        let tail = iter::once_with(move || self.tail()).flatten();
        // The matches come in no order that says which of them Spark would have given before this error, so all do.
        let error = iter::once_with(move || has_second.load(Ordering::Relaxed).then(|| Err(too_many_rows().at_row(0))))
            .flatten();
        Ok(Stream::new(&execution, columns, Box::new(pairs.chain(tail).chain(error))))
    }

    /// Whether it is the build rows that may have only one match. Each batch then has their positions as a last column.
    pub(super) fn checks_single_in_order(&self) -> bool {
        self.spec.is_single && self.spec.build.alone == Alone::Unmatched
    }

    fn tail(self: Arc<Self>) -> Morsels<Batch> {
        let Some(flags) = &self.flags else { return Box::new(iter::empty()) };
        let matched = self.matched_rows(flags);
        let failure = self.first_failure(flags);
        let end = failure.as_ref().map_or(self.rows, |(row, _)| *row);
        let mut start = 0;
        let morsels = iter::from_fn(move || {
            let rows = start..self.batch_end(start, end);
            start = rows.end;
            if rows.is_empty() {
                return None;
            }
            let table = self.clone();
            let matched = matched.slice(rows.start, rows.len());
            Some(Ok(Box::new(iter::once_with(move || table.lone_rows(rows, &matched))) as Morsel<Batch>))
        });
        // The rows before it are counted by then.
        Box::new(morsels.chain(failure.map(|(_, error)| Err(error.at_row(0)))))
    }

    fn matched_rows(&self, flags: &Flags) -> BooleanBuffer {
        let Some(rows) = &self.runs.rows else {
            return BooleanBuffer::collect_bool(self.rows, |row| flags.is_set(row as u32));
        };
        let mut matched = vec![false; self.rows];
        for (&row, position) in rows.iter().zip(0..) {
            matched[row as usize] = flags.is_set(position);
        }
        simd::pack(&matched)
    }

    /// The first row that has no match, and for which a condition failed.
    fn first_failure(&self, flags: &Flags) -> Option<(usize, Error)> {
        let failures = lock(&self.failures);
        let unmatched = failures.iter().filter(|&(&position, _)| !flags.is_set(position));
        let (&position, error) = unmatched.min_by_key(|&(&position, _)| self.runs.row_at(position))?;
        Some((self.runs.row_at(position) as usize, error.clone()))
    }

    /// Where a batch that starts at the row `start` ends, which is at `end` at the latest.
    fn batch_end(&self, start: usize, end: usize) -> usize {
        let settings = self.spec.execution.settings();
        let end = end.min(start + settings.batch_rows());
        let Some(row_bytes) = &self.row_bytes else { return end };
        let mut bytes = 0;
        for (row, &size) in (start..end).zip(&row_bytes[start..]) {
            if bytes >= settings.batch_bytes() {
                return row;
            }
            bytes += size as usize;
        }
        end
    }

    fn lone_rows(&self, rows: Range<usize>, matched: &BooleanBuffer) -> Result<Batch> {
        let spec = &self.spec;
        let kept = spec.build.alone.kept(matched);
        let chosen: Vec<u32> = kept.set_indices().map(|offset| (rows.start + offset) as u32).collect();
        let count = chosen.len();
        let probe = Picker::new(&spec.probe, &[], Rows::Missing(count));
        let build = Picker::new(&spec.build, &self.columns, Rows::Chosen(chosen.into(), None));
        let columns = output::columns(&spec.places, probe, build, Some(matched))?;
        Ok(Batch::new(Vec::new(), rows.len()).picked(columns, count, Pick::Kept(kept), true))
    }
}

/// `batches` with only the first match of each position. `has_second` is set if there is another.
fn first_matches(batches: Batches, positions: usize, has_second: Arc<AtomicBool>) -> Batches {
    let mut is_seen = vec![false; positions];
    Box::new(batches.map(move |batch| {
        let mut batch = batch?;
        let positions = batch.columns.pop().ok_or_else(|| Error::internal("a join has no positions"))?;
        let mut is_first = Vec::with_capacity(batch.rows);
        for &position in positions.as_primitive::<UInt32Type>().values() {
            is_first.push(!is_seen[position as usize]);
            is_seen[position as usize] = true;
        }
        if is_first.contains(&false) {
            has_second.store(true, Ordering::Relaxed);
        }
        output::filter(&batch, simd::pack(&is_first))
    }))
}

//! The rows of the build side that a join gives by themselves, once the probe side has ended.

use std::iter;
use std::ops::Range;
use std::sync::Arc;

use arrow_buffer::BooleanBuffer;
use selex_planner::{Morsel, Morsels};
use selex_types::{Result, simd};

use super::Nested;
use super::flags::Flags;
use super::output::{self, Picker, Rows};
use super::spec::Alone;
use super::table::Table;
use crate::batch::Pick;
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
        let pairs = Stream::of_batches(&execution, Vec::new(), Nested(Box::new(joined.in_order()))).into_morsels();
        let tail = iter::once_with(move || self.tail()).flatten();
        Ok(Stream::new(&execution, columns, Box::new(pairs.chain(tail))))
    }

    fn tail(self: Arc<Self>) -> Morsels<Batch> {
        let Some(flags) = &self.flags else { return Box::new(iter::empty()) };
        let matched = self.matched_rows(flags);
        let mut start = 0;
        Box::new(iter::from_fn(move || {
            let rows = start..self.batch_end(start);
            start = rows.end;
            if rows.is_empty() {
                return None;
            }
            let table = self.clone();
            let matched = matched.slice(rows.start, rows.len());
            Some(Ok(Box::new(iter::once_with(move || table.lone_rows(rows, &matched))) as Morsel<Batch>))
        }))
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

    /// Where a batch that starts at the row `start` ends.
    fn batch_end(&self, start: usize) -> usize {
        let settings = self.spec.execution.settings();
        let end = self.rows.min(start + settings.batch_rows());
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

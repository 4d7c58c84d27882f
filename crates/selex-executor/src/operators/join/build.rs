//! Reading the build side: into memory for as long as its table would fit, and to disk from then on.

use std::sync::{Arc, Mutex};

use arrow_array::{Array, ArrayRef};
use selex_types::layout;
use selex_types::simd::vectorized;
use selex_types::{DataType, Result};

use super::bitmap::{Bitmap, integers, is_integer};
use super::output;
use super::spec::Spec;
use super::spill::{self, Partitions, SpilledSide};
use super::table::Table;
use crate::operators::memory::Reservation;
use crate::pool::lock;
use crate::{Batch, Stream};

pub(super) enum Build {
    /// The rows, and room for their table.
    InMemory(BuildRows, Reservation),
    Spilled(SpilledSide),
}

/// Rows of the build side, with what is known of them before their table is made.
#[derive(Default)]
pub(super) struct BuildRows {
    /// None is empty, or has a dictionary.
    pub batches: Vec<Batch>,
    pub count: usize,
    /// The bytes of each column.
    pub bytes: Vec<usize>,
    pub keys: Vec<KeySummary>,
}

/// What one key is like in some rows.
#[derive(Clone, Copy)]
pub(super) struct KeySummary {
    /// The range of an integer key. It is empty if the key has another type, or only NULLs.
    pub min: i64,
    pub max: i64,
    pub has_nulls: bool,
    /// Whether each key is an integer that is greater than the one before.
    pub ascends: bool,
}

type Parts = Box<dyn Iterator<Item = Result<BuildRows>> + Send>;

/// Each batch of `input`, measured by the thread that computed it, and without the rows that are of no use.
pub(super) fn parts(spec: &Arc<Spec>, input: Stream) -> Parts {
    let spec = spec.clone();
    Box::new(input.map_ordered(move |mut batch| {
        if !spec.build.gives_unmatched()
            && let Some(matchable) = spec.matchable(&spec.build.keys_of(&batch))
        {
            batch = output::filter(&batch, matchable.into_inner())?;
        }
        Ok(BuildRows::of(&spec, Batch::new(batch.columns, batch.rows)))
    }))
}

pub(super) fn read(spec: &Arc<Spec>, mut parts: Parts) -> Result<Build> {
    let mut memory = spec.execution.reserve()?;
    let mut rows = BuildRows::default();
    while let Some(part) = parts.next() {
        rows.append(part?);
        if !rows.reserve(spec, &mut memory, rows.bytes.iter().sum())? {
            return write(spec, rows, memory, parts);
        }
    }
    if rows.reserve(spec, &mut memory, Table::peak_bytes(spec, &rows))? {
        return Ok(Build::InMemory(rows, memory));
    }
    write(spec, rows, memory, Box::new(std::iter::empty()))
}

/// Spills the `held` rows, and then the `rest`.
fn write(spec: &Arc<Spec>, held: BuildRows, memory: Reservation, rest: Parts) -> Result<Build> {
    let mut partitions = Partitions::new(spec, 0)?;
    partitions.write(spec, &spec.build, Box::new(held.batches.into_iter().map(Ok)))?;
    drop(memory);

    let keys = Arc::new(Mutex::new(held.keys));
    let summed = keys.clone();
    let batches = rest.filter_map(move |part| match part {
        Ok(mut part) => {
            append_summaries(&mut lock(&summed), &part.keys);
            part.batches.pop().map(Ok)
        }
        Err(error) => Some(Err(error)),
    });
    partitions.write(spec, &spec.build, Box::new(batches))?;
    let keys = lock(&keys).clone();
    Ok(Build::Spilled(SpilledSide { partitions, keys }))
}

impl BuildRows {
    pub(super) fn of(spec: &Spec, batch: Batch) -> BuildRows {
        /// About what an array takes besides its values.
        const ARRAY_BYTES: usize = 128;
        if batch.rows == 0 {
            return BuildRows::default();
        }
        let keys = spec.build.keys_of(&batch);
        BuildRows {
            count: batch.rows,
            bytes: batch.columns.iter().map(|column| layout::size(column) + ARRAY_BYTES).collect(),
            keys: keys.iter().zip(&spec.key_types).map(|(key, data_type)| KeySummary::of(key, data_type)).collect(),
            batches: vec![batch],
        }
    }

    pub(super) fn append(&mut self, next: BuildRows) {
        self.count += next.count;
        self.bytes.resize(self.bytes.len().max(next.bytes.len()), 0);
        for (bytes, more) in self.bytes.iter_mut().zip(next.bytes) {
            *bytes += more;
        }
        append_summaries(&mut self.keys, &next.keys);
        self.batches.extend(next.batches);
    }

    /// Claims `bytes` for these rows, unless they should go to disk.
    fn reserve(&self, spec: &Spec, memory: &mut Reservation, bytes: usize) -> Result<bool> {
        let widest = self.bytes.iter().copied().max().unwrap_or(0);
        if self.count == 0 || Table::can_hold(self.count, widest) && memory.try_resize(bytes) {
            return Ok(true);
        }
        // Without keys there are no partitions to make, so the few rows that would be read back at once may stay.
        if spec.key_types.is_empty() && spill::is_least_working_set(spec, self.count, self.bytes.iter().sum()) {
            memory.resize(bytes)?;
            return Ok(true);
        }
        Ok(false)
    }

    /// The bytes of a bitmap of the keys, if the join has one key that suits it.
    pub(super) fn bitmap_bytes(&self, spec: &Spec) -> Option<usize> {
        let [key] = self.keys[..] else { return None };
        if !spec.execution.settings().fast_paths || key.has_nulls && spec.null_safe[0] {
            return None;
        }
        Bitmap::bytes_if_dense(key.min, key.max, self.count)
    }

    pub(super) fn bitmap(&self, spec: &Spec) -> Option<Arc<Bitmap>> {
        self.bitmap_bytes(spec)?;
        let mut bitmap = Bitmap::new(self.keys[0].min, self.keys[0].max);
        for batch in &self.batches {
            bitmap.insert(&batch.columns[spec.build.keys[0]]);
        }
        Some(Arc::new(bitmap.finish()))
    }
}

impl KeySummary {
    fn of(keys: &ArrayRef, data_type: &DataType) -> KeySummary {
        let has_nulls = keys.logical_null_count() > 0;
        let mut summary = KeySummary { min: i64::MAX, max: i64::MIN, has_nulls, ascends: false };
        if !is_integer(data_type) {
            return summary;
        }
        let values = integers(keys);
        if let Some(nulls) = keys.nulls().filter(|_| has_nulls) {
            for row in nulls.valid_indices() {
                summary.min = summary.min.min(values[row]);
                summary.max = summary.max.max(values[row]);
            }
            return summary;
        }
        vectorized(
            #[inline(always)]
            || KeySummary {
                min: values.iter().fold(i64::MAX, |min, &value| min.min(value)),
                max: values.iter().fold(i64::MIN, |max, &value| max.max(value)),
                has_nulls,
                ascends: values.iter().zip(&values[1..]).fold(true, |all, (value, next)| all & (value < next)),
            },
        )
    }
}

/// Makes `summaries` cover the rows of `next` too, which follow. Rows that are none have no summaries.
fn append_summaries(summaries: &mut Vec<KeySummary>, next: &[KeySummary]) {
    if summaries.is_empty() {
        summaries.extend(next);
        return;
    }
    for (summary, next) in summaries.iter_mut().zip(next) {
        summary.ascends &= next.ascends && summary.max < next.min;
        summary.has_nulls |= next.has_nulls;
        summary.min = summary.min.min(next.min);
        summary.max = summary.max.max(next.max);
    }
}

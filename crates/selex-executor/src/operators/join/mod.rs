//! Joins: a hash join that reads its build side into a table once, and streams the probe side past it.
//!
//! The table ([`table`]) numbers the distinct keys ([`keys`]) and lists the rows of each ([`runs`]). A probe row's
//! *candidates* are the build rows with its key, and they *match* if they also meet the conditions. So a join with no
//! keys is a nested loop, unless inequalities narrow the candidates ([`range`]). Time is linear in the two sides and
//! the candidates, and only the build side is held. If that does not fit, both sides go to disk ([`spill`]).
//!
//! Before the probe side starts, it is told which keys the build side has ([`key_filter`], [`routing`]).

mod bitmap;
mod bloom;
mod build;
mod candidates;
mod exists;
mod flags;
mod key_filter;
mod keys;
mod output;
mod probe;
mod range;
mod routing;
mod runs;
mod spec;
mod spill;
mod table;
mod tail;

use std::iter;
use std::sync::{Arc, OnceLock};

use selex_planner::{Attribute, Join, JoinKind, Side};
use selex_types::{Error, Result, with_stack};

use self::build::{Build, BuildRows};
use self::key_filter::FilterMaker;
use self::routing::KeyFilters;
use self::spec::Spec;
use self::spill::SpilledSide;
use self::table::Table;
use super::memory::Reservation;
use crate::{Batch, Execution, Stream};

type Batches = Box<dyn Iterator<Item = Result<Batch>> + Send>;

impl Execution {
    pub(crate) fn join(&self, join: &Join, output: &[Attribute]) -> Result<Stream> {
        let spec = Arc::new(Spec::new(self, join, output)?);
        let input = spec.build.compute(with_stack(|| self.stream(&spec.build.plan))?)?.imported();
        let mut parts = build::parts(&spec, input);

        // Spark streams the left side, so the rows before one that fails there are still joined.
        let failure = DeferredError::default();
        if join.build == Side::Left && join.kind != JoinKind::Full {
            parts = Box::new(failure.catch(parts));
        }
        let joined = match build::read(&spec, parts)? {
            Build::InMemory(rows, memory) => self.join_in_memory(&spec, rows, memory)?,
            Build::Spilled(side) => self.join_on_disk(&spec, side)?,
        };
        Ok(failure.raise_after(joined))
    }

    fn join_in_memory(&self, spec: &Arc<Spec>, rows: BuildRows, memory: Reservation) -> Result<Stream> {
        if rows.count == 0 && !spec.probe.gives_unmatched() {
            return Ok(Stream::of_batches(self, spec.columns.clone(), iter::empty()));
        }
        let bitmap = rows.bitmap(spec);
        let maker = FilterMaker::new(spec, &rows.keys, rows.count)?;
        let filters = maker.of_batches(&rows.batches, bitmap.as_ref())?;
        let table = Arc::new(Table::new(spec, rows, bitmap, memory)?);

        let probe = self.probe_side(spec, filters)?;
        let probed = table.clone();
        let stage = move |batch| probed.probe(batch, None);
        let joined = if spec.is_volatile() {
            probe.flat_map_in_order(spec.columns.clone(), stage)
        } else {
            probe.flat_map(spec.columns.clone(), stage)
        };
        table.with_tail(joined)
    }

    fn join_on_disk(&self, spec: &Arc<Spec>, build: SpilledSide) -> Result<Stream> {
        let maker = FilterMaker::new(spec, &build.keys, build.partitions.rows())?;
        let filters = maker.of_spilled(build.partitions.batches())?;
        spill::join(spec, build.partitions, self.probe_side(spec, filters)?)
    }

    /// The probe side, which may drop the rows that fail `filters`.
    fn probe_side(&self, spec: &Spec, filters: KeyFilters) -> Result<Stream> {
        let mut execution = self.clone();
        execution.key_filters.extend(filters);
        spec.probe.compute(with_stack(|| execution.stream(&spec.probe.plan))?)
    }
}

/// The error of a row that ended an input, kept until what came before it has been joined.
#[derive(Clone, Default)]
struct DeferredError(Arc<OnceLock<Error>>);

impl DeferredError {
    /// Keeps `error` if it is the first. One that is not about a row, such as a cancellation, cannot wait.
    fn defer(&self, error: Error) -> Result<()> {
        if error.row().is_none() {
            return Err(error);
        }
        self.0.get_or_init(|| error);
        Ok(())
    }

    /// `items`, up to the first error that can wait.
    fn catch<T, I: Iterator<Item = Result<T>>>(&self, items: I) -> impl Iterator<Item = Result<T>> + use<T, I> {
        let deferred = self.clone();
        items.map_while(move |item| match item {
            Ok(item) => Some(Ok(item)),
            Err(error) => deferred.defer(error).err().map(Err),
        })
    }

    fn get(&self) -> Option<Error> {
        self.0.get().cloned()
    }

    /// `joined`, and then the error if there is one.
    fn raise_after(&self, joined: Stream) -> Stream {
        let Some(error) = self.get() else { return joined };
        let execution = joined.execution.clone();
        let columns = joined.columns.clone();
        // The error already counts its row from the start of its own input.
        let uncounted = joined.map(columns.clone(), |batch| {
            let mut batch = batch.clone();
            batch.origin.consumed = 0;
            Ok(batch)
        });
        Stream::new(&execution, columns, Box::new(uncounted.into_morsels().chain([Err(error)])))
    }
}

/// The batches of a stream that another one reads. A chain of joins nests as many of these as it is long.
struct Nested(Batches);

impl Iterator for Nested {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Result<Batch>> {
        with_stack(|| self.0.next())
    }
}

impl Drop for Nested {
    fn drop(&mut self) {
        with_stack(|| self.0 = Box::new(iter::empty()));
    }
}

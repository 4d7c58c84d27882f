//! One table of groups that stays within its memory, by partitioning to disk as a Grace hash join does.
//!
//! When the table may not grow, it is *evicted*: its states go to [`Partitions`], and so do the pieces that follow. Each
//! partition is later aggregated by a shard of its own, which may partition again. A partition has what it gets in the
//! order in which it came, so a group's states are combined exactly as they would have been in memory.
//!
//! Aggregates that cannot export their states, such as a median, mostly keep all their values anyway. For them the shard
//! keeps a log of its pieces, and evicts that.

use std::iter;
use std::mem;
use std::sync::{Arc, Mutex};

use selex_expr::aggregate::Dependence;
use selex_planner::Morsel;
use selex_types::Result;

use super::groups::Groups;
use super::partitions::{Partition, Partitions};
use super::piece::Piece;
use super::shape::Shape;
use crate::pool::lock;
use crate::{Batch, Reservation};

/// The partitions of all the shards of a grouping together, and the fewest for one shard.
const PARTITIONS: usize = 64;
const MIN_PARTITIONS: usize = 8;

/// A partition whose table is no larger than this is not partitioned again.
const LEAST_WORKING_SET: usize = 2 << 20;

pub(super) struct Shard {
    shape: Arc<Shape>,
    groups: Groups,
    memory: Share,
    /// How many times its rows have been spilled before.
    level: u32,
    may_spill: bool,
    partition_count: usize,
    partitions: Option<Partitions>,
    /// Whether pieces go straight to the partitions.
    is_bypassed: bool,
    /// The rows that `groups` has taken.
    rows: usize,
    log: Vec<Piece>,
    log_bytes: usize,
}

/// Groups that have seen all their rows.
pub(super) struct Resident {
    pub groups: Groups,
    _memory: Share,
}

impl Shard {
    /// So many shards, which have one reservation between them.
    pub(super) fn new_set(shape: &Arc<Shape>, count: usize) -> Result<Vec<Shard>> {
        let total = Arc::new(Mutex::new(Total { reservation: shape.execution.reserve()?, bytes: 0 }));
        let new_shard = |_| {
            Ok(Shard {
                shape: shape.clone(),
                groups: Groups::new(shape)?,
                memory: Share { total: total.clone(), bytes: 0 },
                level: 0,
                may_spill: shape.has_keys(),
                partition_count: MIN_PARTITIONS.max(PARTITIONS / count),
                partitions: None,
                is_bypassed: false,
                rows: 0,
                log: Vec::new(),
                log_bytes: 0,
            })
        };
        (0..count).map(new_shard).collect()
    }

    pub(super) fn has_spilled(&self) -> bool {
        self.partitions.is_some()
    }

    /// Adds a piece that has rows. Until the shard spills, it returns those that began a group.
    pub(super) fn add(&mut self, piece: Piece) -> Result<Vec<u32>> {
        if !self.is_bypassed {
            if let Some(new_rows) = self.try_add(&piece)? {
                return Ok(new_rows);
            }
            self.evict()?;
        }
        self.spill(&piece)?;
        Ok(Vec::new())
    }

    /// The groups that are in memory, and a morsel for those of each partition.
    pub(super) fn finish(mut self) -> Result<(Resident, Vec<Morsel<Batch>>)> {
        if self.has_spilled() {
            self.evict()?;
        }
        self.groups.ensure_keyless_group()?;
        self.memory.resize(self.groups.size())?;
        let mut morsels = Vec::new();
        if let Some(partitions) = self.partitions {
            let partitions = partitions.finish()?;
            // If the hash could not tell its rows apart, they have one key, and would stay together for ever.
            let may_spill = self.level == 0 || partitions.len() > 1;
            for partition in partitions {
                let shape = self.shape.clone();
                let level = self.level + 1;
                let batches = iter::once_with(move || aggregate_partition(&shape, partition, level, may_spill));
                let batches =
                    batches.flat_map(|batches| batches.unwrap_or_else(|error| Box::new(iter::once(Err(error)))));
                morsels.push(Box::new(batches) as Morsel<Batch>);
            }
        }
        Ok((Resident { groups: self.groups, _memory: self.memory }, morsels))
    }

    /// Adds `piece` to the groups, unless there is no memory for it.
    fn try_add(&mut self, piece: &Piece) -> Result<Option<Vec<u32>>> {
        let rows = piece.batch.rows;
        let logged = if self.may_spill && !self.shape.can_export { Some(piece.decoded()?) } else { None };
        let log_bytes = self.log_bytes + logged.as_ref().map_or(0, Piece::size);
        if self.may_spill && !self.reserve(self.groups.size() + self.groups.growth(rows) + log_bytes)? {
            return Ok(None);
        }
        let inserted = self.groups.insert(&piece.batch)?;
        let new_groups = inserted.new_rows.len();
        if !self.reserve(self.groups.size() + new_groups * self.shape.group_size + log_bytes)? {
            return Ok(None);
        }
        self.groups.update(piece, &inserted)?;
        self.rows += rows;
        self.log.extend(logged);
        self.log_bytes = log_bytes;
        Ok(Some(inserted.new_rows))
    }

    /// Whether the shard may hold so many bytes. One that cannot spill fails if it may not.
    fn reserve(&mut self, bytes: usize) -> Result<bool> {
        if self.may_spill && (self.level == 0 || bytes > LEAST_WORKING_SET) {
            return Ok(self.memory.try_resize(bytes));
        }
        self.memory.resize(bytes)?;
        Ok(true)
    }

    /// Moves all groups to the partitions.
    fn evict(&mut self) -> Result<()> {
        let groups = mem::replace(&mut self.groups, Groups::new(&self.shape)?);
        // Another table pays if this one saved much. But it would round sums of doubles otherwise than one table does.
        let has_saved = mem::take(&mut self.rows) > 2 * groups.len();
        self.is_bypassed = !(has_saved && self.shape.can_export && self.shape.dependence < Dependence::Merging);
        if self.shape.can_export {
            let calls = (0..self.shape.calls.len()).collect();
            for range in groups.ranges() {
                self.spill(&groups.export(range, &calls)?)?;
            }
        }
        drop(groups);
        for piece in mem::take(&mut self.log) {
            self.spill(&piece)?;
        }
        self.log_bytes = 0;
        self.memory.resize(0)
    }

    fn spill(&mut self, piece: &Piece) -> Result<()> {
        self.shape.execution.context.check_cancelled()?;
        let partitions = match &mut self.partitions {
            Some(partitions) => partitions,
            none => none.insert(Partitions::new(&self.shape, self.level + 1, self.partition_count)?),
        };
        partitions.add(piece)
    }
}

/// The rows of the result for the groups of one partition.
fn aggregate_partition(shape: &Arc<Shape>, partition: Partition, level: u32, may_spill: bool) -> Result<Morsel<Batch>> {
    let mut shard = Shard { level, may_spill, ..Shard::new_set(shape, 1)?.remove(0) };
    for piece in partition.into_pieces() {
        shape.execution.context.check_cancelled()?;
        shard.add(piece?)?;
    }
    let (resident, partitions) = shard.finish()?;
    Ok(Box::new(resident.into_morsels().chain(partitions).flatten()))
}

impl Resident {
    /// The rows of the result, a batch in each morsel.
    pub(super) fn into_morsels(self) -> impl Iterator<Item = Morsel<Batch>> + Send {
        let resident = Arc::new(self);
        resident.groups.ranges().map(move |range| {
            let resident = resident.clone();
            Box::new(iter::once_with(move || resident.groups.results(range))) as Morsel<Batch>
        })
    }
}

/// The part of a reservation that one shard holds. With one for each shard, many shards would take nearly all memory.
struct Share {
    total: Arc<Mutex<Total>>,
    bytes: usize,
}

struct Total {
    reservation: Reservation,
    bytes: usize,
}

impl Share {
    fn try_resize(&mut self, bytes: usize) -> bool {
        let mut total = lock(&self.total);
        let in_all = total.bytes - self.bytes + bytes;
        let fits = total.reservation.try_resize(in_all);
        if fits {
            total.bytes = in_all;
            self.bytes = bytes;
        }
        fits
    }

    fn resize(&mut self, bytes: usize) -> Result<()> {
        let mut total = lock(&self.total);
        let in_all = total.bytes - self.bytes + bytes;
        total.reservation.resize(in_all)?;
        total.bytes = in_all;
        self.bytes = bytes;
        Ok(())
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        // Giving memory back never fails.
        _ = self.resize(0);
    }
}

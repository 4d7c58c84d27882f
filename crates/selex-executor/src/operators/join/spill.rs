//! A join whose build side does not fit in memory: a Grace hash join.
//!
//! Both sides go to disk in partitions by the hash of their keys, and each pair of partitions is then joined in memory.
//! So each row is written and read once. A partition that is still too large is split again by another hash. If that
//! does not help, because most of it has one key or the join has none, it is joined as a block nested loop: its probe
//! rows are read once for each chunk of its build rows, and a bit for each remembers whether it has had a match.

use std::collections::VecDeque;
use std::iter;
use std::sync::{Arc, Mutex};

use arrow_array::ArrayRef;
use arrow_buffer::BooleanBuffer;
use selex_planner::Morsel;
use selex_types::{Result, layout};

use super::build::{BuildRows, KeySummary};
use super::keys::take_rows;
use super::probe::Pass;
use super::spec::{Alone, Input, Spec};
use super::table::Table;
use super::{Batches, DeferredError, Nested};
use crate::operators::key_table::{hash_keys, partition_rows};
use crate::operators::memory::Reservation;
use crate::spill::{SpillFile, SpilledBatch};
use crate::{Batch, Stream};

const FAN_OUT: usize = 32;
/// Batches are gathered up to this size before they are split, so that the pieces on disk are not tiny.
const BLOCK_BYTES: usize = 4 << 20;
/// What a join holds even if it is asked to spill.
const LEAST_BYTES: usize = 1 << 18;

pub(super) struct SpilledSide {
    pub partitions: Partitions,
    pub keys: Vec<KeySummary>,
}

/// The rows of one side on disk.
pub(super) struct Partitions {
    file: SpillFile,
    /// Which hash divides them.
    level: u32,
    batches: Vec<Vec<SpilledBatch>>,
}

/// Whether so few rows are held whatever the budget says.
pub(super) fn is_least_working_set(spec: &Spec, rows: usize, bytes: usize) -> bool {
    rows <= 1 || rows <= spec.execution.settings().batch_rows() && bytes <= LEAST_BYTES
}

impl Partitions {
    pub(super) fn new(spec: &Spec, level: u32) -> Result<Partitions> {
        let count = if spec.key_types.is_empty() { 1 } else { FAN_OUT };
        Ok(Partitions { file: SpillFile::new(spec.execution.settings())?, level, batches: vec![Vec::new(); count] })
    }

    pub(super) fn batches(&self) -> impl Iterator<Item = &SpilledBatch> {
        self.batches.iter().flatten()
    }

    pub(super) fn rows(&self) -> usize {
        self.batches().map(|batch| batch.rows).sum()
    }

    /// Adds `batches` of the side `input`, which have no dictionaries.
    pub(super) fn write(&mut self, spec: &Arc<Spec>, input: &Input, batches: Batches) -> Result<()> {
        let writer = BlockWriter {
            spec: spec.clone(),
            keys: input.keys.clone(),
            file: self.file.clone(),
            level: self.level,
            count: self.batches.len(),
        };
        for pieces in spec.execution.map_in_order(blocks(spec.clone(), batches), move |block| writer.write(block)) {
            for (partition, piece) in pieces? {
                self.batches[partition].push(piece);
            }
        }
        Ok(())
    }
}

/// Batches that are split together, and the room to do so.
struct Block {
    batches: Vec<Batch>,
    _memory: Reservation,
}

fn blocks(spec: Arc<Spec>, batches: Batches) -> impl Iterator<Item = Result<Block>> + Send + 'static {
    let mut batches = batches.fuse();
    let mut next_block = move || {
        let mut memory = spec.execution.reserve()?;
        let mut block = Vec::new();
        let mut bytes = 0;
        for batch in batches.by_ref() {
            let batch = batch?;
            // Each row also gets a hash and a place in its partition.
            bytes += batch.size() + 12 * batch.rows;
            block.push(batch);
            if !memory.try_resize(2 * bytes) || bytes >= BLOCK_BYTES {
                break;
            }
        }
        Ok((!block.is_empty()).then_some(Block { batches: block, _memory: memory }))
    };
    iter::from_fn(move || next_block().transpose())
}

struct BlockWriter {
    spec: Arc<Spec>,
    keys: Vec<usize>,
    file: SpillFile,
    level: u32,
    count: usize,
}

impl BlockWriter {
    /// The pieces of `block` on disk, each with its partition.
    fn write(&self, block: Block) -> Result<Vec<(usize, SpilledBatch)>> {
        let rows = block.batches.iter().map(|batch| batch.rows).sum();
        let mut columns = Vec::new();
        for position in 0..block.batches[0].columns.len() {
            let pieces: Vec<ArrayRef> = block.batches.iter().map(|batch| batch.columns[position].clone()).collect();
            columns.push(layout::concat(&pieces)?);
        }
        drop(block.batches);
        let keys: Vec<ArrayRef> = self.keys.iter().map(|&position| columns[position].clone()).collect();
        let hashes = hash_keys(&keys, &self.spec.key_types, rows, self.level)?;
        let mut pieces = Vec::new();
        for (partition, rows) in partition_rows(&hashes, self.count).iter().enumerate() {
            for rows in rows.chunks(self.spec.execution.settings().batch_rows()) {
                pieces.push((partition, self.file.append(&Batch::new(take_rows(&columns, rows)?, rows.len()))?));
            }
        }
        Ok(pieces)
    }
}

/// Spills `probe` as `build` was, and joins the two.
pub(super) fn join(spec: &Arc<Spec>, build: Partitions, probe: Stream) -> Result<Stream> {
    let failure = DeferredError::default();
    let mut batches: Batches = Box::new(probe.imported().map_ordered(Ok));
    if spec.build.alone == Alone::Never {
        batches = Box::new(failure.catch(batches));
    }
    let mut spilled_probe = Partitions::new(spec, 0)?;
    spilled_probe.write(spec, &spec.probe, batches)?;

    let mut join = SpilledJoin { spec: spec.clone(), tasks: Vec::new(), current: None, failure, has_ended: false };
    join.add_tasks(build, spilled_probe);
    let batches = iter::from_fn(move || join.next_batch().transpose());
    Ok(Stream::of_batches(&spec.execution, spec.columns.clone(), Nested(Box::new(batches))))
}

/// A pair of partitions, or what is left of one.
struct Task {
    build: VecDeque<SpilledBatch>,
    probe: Vec<SpilledBatch>,
    /// The level of the hash to split it by, if that could help.
    next_level: Option<u32>,
    /// Once it is being joined in chunks: the rows of each probe batch that have had a match.
    matched: Option<Vec<Arc<Mutex<BooleanBuffer>>>>,
    /// How many probe rows are joined. Once one has failed, the chunks that follow meet only those before it.
    probe_rows: usize,
}

/// The build rows that are in memory.
struct Chunk {
    output: Batches,
    /// The probe rows that they are done with.
    probed: usize,
    /// What is then left of their task.
    rest: Option<Task>,
}

struct SpilledJoin {
    spec: Arc<Spec>,
    /// The last is the next.
    tasks: Vec<Task>,
    current: Option<Chunk>,
    /// Rows that came before the one that failed may be in any partition, so its error waits for all of them.
    failure: DeferredError,
    has_ended: bool,
}

impl SpilledJoin {
    fn add_tasks(&mut self, build: Partitions, probe: Partitions) {
        let all_rows = build.rows();
        let level = build.level;
        for (build, probe) in build.batches.into_iter().zip(probe.batches).rev() {
            let is_useless = build.is_empty() && !self.spec.probe.gives_unmatched()
                || probe.is_empty() && !self.spec.build.gives_unmatched()
                || build.is_empty() && probe.is_empty();
            if is_useless {
                continue;
            }
            let rows: usize = build.iter().map(|batch| batch.rows).sum();
            let has_shrunk = rows < all_rows - all_rows / 8;
            self.tasks.push(Task {
                build: build.into(),
                probe,
                next_level: has_shrunk.then_some(level + 1),
                matched: None,
                probe_rows: usize::MAX,
            });
        }
    }

    fn next_batch(&mut self) -> Result<Option<Batch>> {
        while !self.has_ended {
            if let Some(mut chunk) = self.current.take() {
                match chunk.output.next() {
                    Some(Ok(batch)) => {
                        chunk.probed += batch.origin.consumed;
                        self.current = Some(chunk);
                        return Ok(Some(Batch::new(batch.columns, batch.rows)));
                    }
                    Some(Err(error)) => {
                        if let Some(mut rest) = chunk.rest {
                            // Build rows that are given by themselves must still meet every probe row.
                            if self.spec.build.alone == Alone::Never {
                                rest.probe_rows = chunk.probed + error.row().unwrap_or(0) as usize;
                            }
                            // In a full join, neither side would know which of its rows have no match.
                            if self.spec.build.alone == Alone::Never || self.spec.probe.alone == Alone::Never {
                                self.tasks.push(rest);
                            }
                        }
                        self.failure.defer(error)?;
                    }
                    None => self.tasks.extend(chunk.rest),
                }
            } else if let Some(task) = self.tasks.pop() {
                self.spec.execution.context.check_cancelled()?;
                self.start(task)?;
            } else {
                self.has_ended = true;
                return self.failure.get().map_or(Ok(None), Err);
            }
        }
        Ok(None)
    }

    /// Starts to join as much of `task` as fits, or splits it.
    fn start(&mut self, mut task: Task) -> Result<()> {
        let spec = self.spec.clone();
        let mut memory = spec.execution.reserve()?;
        let fitting = reserve_chunk(&spec, &task.build, &mut memory)?;
        let is_last = fitting == task.build.len();
        if !is_last && let Some(level) = task.next_level {
            drop(memory);
            let build = self.split(&spec.build, task.build.into(), level)?;
            let probe = self.split(&spec.probe, task.probe, level)?;
            self.add_tasks(build, probe);
            return Ok(());
        }
        if !is_last && task.matched.is_none() && spec.probe.alone != Alone::Never {
            let unset = |batch: &SpilledBatch| Arc::new(Mutex::new(BooleanBuffer::new_unset(batch.rows)));
            task.matched = Some(task.probe.iter().map(unset).collect());
        }

        let chunk: Vec<SpilledBatch> = task.build.drain(..fitting).collect();
        let reader = spec.clone();
        let mut rows = BuildRows::default();
        for part in spec
            .execution
            .map_in_order(chunk.into_iter().map(Ok), move |batch| Ok(BuildRows::of(&reader, batch.read()?)))
        {
            rows.append(part?);
        }
        let bitmap = rows.bitmap(&spec);
        let table = Arc::new(Table::new(&spec, rows, bitmap, memory)?);
        let joined = table.clone().with_tail(probe_spilled(&table, &task, is_last))?;
        self.current = Some(Chunk { output: Box::new(joined.in_order()), probed: 0, rest: (!is_last).then_some(task) });
        Ok(())
    }

    fn split(&self, input: &Input, batches: Vec<SpilledBatch>, level: u32) -> Result<Partitions> {
        let mut partitions = Partitions::new(&self.spec, level)?;
        partitions.write(&self.spec, input, Box::new(batches.into_iter().map(|batch| batch.read())))?;
        Ok(partitions)
    }
}

/// Claims room for the table of as many of `batches` as fit, and at least one. Returns how many they are.
fn reserve_chunk(spec: &Spec, batches: &VecDeque<SpilledBatch>, memory: &mut Reservation) -> Result<usize> {
    let mut rows = 0;
    let mut bytes = 0;
    for (count, batch) in batches.iter().enumerate() {
        rows += batch.rows;
        bytes += batch.bytes;
        let needed = Table::peak_bytes_unseen(spec, rows, bytes);
        if Table::can_hold(rows, bytes) && memory.try_resize(needed) {
            continue;
        }
        if count > 0 && !is_least_working_set(spec, rows, bytes) {
            return Ok(count);
        }
        memory.resize(needed)?;
    }
    Ok(batches.len())
}

/// What the probe rows of `task` give with `table`.
fn probe_spilled(table: &Arc<Table>, task: &Task, is_last: bool) -> Stream {
    let mut morsels = Vec::new();
    let mut rows_left = task.probe_rows;
    for (number, batch) in task.probe.iter().enumerate() {
        let rows = batch.rows.min(rows_left);
        rows_left -= rows;
        let table = table.clone();
        let batch = batch.clone();
        let pass = task.matched.as_ref().map(|matched| Pass { matched: matched[number].clone(), is_last });
        let probe = move || match batch.read() {
            Ok(batch) => table.probe(batch.slice(0, rows), pass),
            Err(error) => Box::new(iter::once(Err(error))),
        };
        morsels.push(Ok(Box::new(iter::once_with(probe).flatten()) as Morsel<Batch>));
    }
    let spec = &table.spec;
    let mut execution = spec.execution.clone();
    if spec.is_volatile() {
        // Such conditions must see their rows in order.
        Arc::make_mut(&mut execution.env.settings).threads = 1;
    }
    Stream::new(&execution, spec.columns.clone(), Box::new(morsels.into_iter()))
}

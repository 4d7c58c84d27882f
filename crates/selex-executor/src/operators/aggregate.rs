//! Grouping. Threads reduce each batch by itself where that pays, and the results are combined in the input's order.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arrow_array::ArrayRef;
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder, NullBuffer, ScalarBuffer};
use selex_expr::Body;
use selex_expr::aggregate::{Accumulator, Aggregate as Function};
use selex_planner::{Aggregate, AggregateCall, Attribute};
use selex_types::{Error, Result};

use super::input::{Inputs, KeyColumn, strips};
use super::keys::{Groups, Keys};
use super::memory::{Memory, Reservation};
use super::parallel;
use super::table::{self, Held, Table, count_rows, truths};
use crate::{Batch, Stream};

/// The rows that are held before they are combined, so that memory follows the groups and not the input.
const WAVE: usize = 1 << 22;

/// The fewest groups that are worth sharing out among threads, and the fewest rows that are worth reducing.
const MANY: usize = 1024;

impl Stream {
    pub(crate) fn aggregate(self, plan: &Aggregate, output: &[Attribute]) -> Result<Stream> {
        let execution = self.execution.clone();
        let mut inputs = Inputs::default();
        let keys = inputs.add_all(&plan.keys).into_iter().map(|column| (column, None)).collect();
        let firsts = inputs.add_all(plan.firsts.iter().map(|(_, expr)| expr));
        let carried = inputs.len();
        let calls: Vec<Call> =
            plan.calls.iter().map(|(_, call)| Call::new(call, &mut inputs)).collect::<Result<_>>()?;
        let has_distinct = calls.iter().any(|call| call.distinct);
        let only_distinct = has_distinct && calls.iter().all(|call| call.distinct);
        let memory = execution.memory.clone();
        let grouper =
            Arc::new(Grouper { inputs, keys, carried, calls, reduces: AtomicBool::new(!has_distinct), memory });

        let mut partials = vec![Partial { rows: Held::new(grouper.inputs.no_rows(), &grouper.memory)?, states: None }];
        let (mut rows, mut wave) = (0, WAVE);
        let reducer = grouper.clone();
        for partial in grouper.inputs.compute(self)?.map_ordered(move |batch| reducer.reduce(batch)) {
            rows += partials.push_mut(partial?).rows.batch.rows.max(MANY);
            if rows > wave && (only_distinct || !has_distinct) {
                let shrink = if only_distinct { Grouper::drop_repeats } else { Grouper::compact };
                partials = parallel::with(&execution, rows, || shrink(&grouper, &partials))?;
                rows = partials.iter().map(|partial| partial.rows.batch.rows).sum();
                // Dropping repeats does none of the final work, so it waits longer where it drops few.
                wave = WAVE.max(rows * if only_distinct { 8 } else { 2 });
            }
        }
        let rows = partials.iter().map(|partial| partial.rows.batch.rows).sum();
        let (table, first_rows, shards) = parallel::with(&execution, rows, || grouper.combine(&partials, &firsts))?;

        let table = Arc::new(table);
        let pieces = shards.into_iter().map(|(groups, states)| {
            let (table, first_rows, start) = (table.clone(), first_rows.clone(), groups.start);
            let make = move |strip: Range<usize>| {
                let mut columns = table.take(&first_rows.slice(strip.start, strip.len()), None)?;
                for (accumulator, _) in &states {
                    columns.push(accumulator.finish(strip.start - start..strip.end - start)?);
                }
                Ok(columns)
            };
            strips(&execution, groups, Arc::new(make))
        });
        let morsels = Box::new(pieces.collect::<Vec<_>>().into_iter().flatten());
        Ok(Stream::new(&execution, Stream::own_columns(output), morsels))
    }
}

/// An aggregate, and the columns that it reads.
pub(super) struct Call {
    pub function: Arc<dyn Function>,
    pub args: Vec<usize>,
    pub filter: Option<usize>,
    distinct: bool,
}

struct Grouper {
    inputs: Inputs,
    keys: Vec<KeyColumn>,
    /// The first columns of `inputs`, which a group takes from its first row.
    carried: usize,
    calls: Vec<Call>,
    /// Cleared once a batch has nearly as many groups as rows, or states as large as its rows, as a median has.
    reduces: AtomicBool,
    memory: Memory,
}

/// Rows as they came, or one row for each of the groups of `states`.
struct Partial {
    rows: Held,
    states: Option<States>,
}

/// An accumulator for each call.
type States = Vec<(Box<dyn Accumulator>, Reservation)>;

/// The states of a range of groups.
type Shard = (Range<usize>, States);

impl Call {
    pub(super) fn new(call: &AggregateCall, inputs: &mut Inputs) -> Result<Call> {
        let Some(Body::Aggregate(function)) = call.function.as_application().map(|applied| &applied.body) else {
            return Err(Error::internal("an aggregate operator has another kind of call"));
        };
        let (args, filter) =
            (inputs.add_all(call.function.children()), call.filter.as_ref().map(|filter| inputs.add(filter)));
        Ok(Call { function: function.clone(), args, filter, distinct: call.distinct })
    }

    /// The arguments among `columns`, and the rows that pass the filter.
    pub(super) fn read(&self, columns: &[ArrayRef]) -> (Vec<ArrayRef>, Option<NullBuffer>) {
        let args = self.args.iter().map(|&arg| columns[arg].clone()).collect();
        (args, self.filter.map(|filter| truths(&columns[filter]).into()))
    }
}

impl Grouper {
    fn reduce(&self, batch: Batch) -> Result<Partial> {
        if batch.rows >= MANY && self.reduces.load(Ordering::Relaxed) {
            let groups = self.inputs.keys(&[&batch], &self.keys)?.group();
            if groups.len() <= batch.rows / 3 {
                let states = self.calls.iter().map(|call| {
                    let (mut accumulator, (args, selection)) = (call.function.accumulator(), call.read(&batch.columns));
                    accumulator.grow(groups.len());
                    accumulator.update(&args, &groups.ids, selection.as_ref())?;
                    self.memory.reserve(accumulator.size()).map(|memory| (accumulator, memory))
                });
                let (states, count) = (states.collect::<Result<States>>()?, groups.len());
                let keeps_values = |(accumulator, _): &(Box<dyn Accumulator>, _)| accumulator.size() >= 8 * batch.rows;
                if count >= MANY / 16 && states.iter().any(keeps_values) {
                    self.reduces.store(false, Ordering::Relaxed);
                }
                let columns = table::take(&batch, 0..self.carried, &groups.firsts.into())?;
                return Ok(Partial {
                    rows: Held::new(Batch::new(columns, count), &self.memory)?,
                    states: Some(states),
                });
            }
            self.reduces.store(false, Ordering::Relaxed);
        }
        Ok(Partial { rows: Held::new(batch, &self.memory)?, states: None })
    }

    /// The same groups in as few partials as can be.
    fn compact(&self, partials: &[Partial]) -> Result<Vec<Partial>> {
        let (table, first_rows, shards) = self.combine(partials, &(0..self.carried).collect::<Vec<_>>())?;
        parallel::try_map(shards, |(groups, states)| {
            let batch = Batch::new(table.take(&first_rows.slice(groups.start, groups.len()), None)?, groups.len());
            Ok(Partial { rows: Held::new(batch, &self.memory)?, states: Some(states) })
        })
    }

    /// Only the rows that some call counts. Every call is `DISTINCT`.
    fn drop_repeats(&self, partials: &[Partial]) -> Result<Vec<Partial>> {
        let (batches, groups, _memory) = self.group(partials)?;
        let mut is_kept = BooleanBuffer::new_unset(groups.ids.len());
        for call in &self.calls {
            is_kept = &is_kept | self.first_copies(call, &batches, &groups)?.inner();
        }
        let (mut kept, mut start) = (Vec::new(), 0);
        for batch in batches {
            let rows: ScalarBuffer<u32> = is_kept.slice(start, batch.rows).set_indices_u32().collect();
            start += batch.rows;
            if kept.is_empty() || !rows.is_empty() {
                let batch = Batch::new(table::take(batch, 0..self.inputs.len(), &rows)?, rows.len());
                kept.push(Partial { rows: Held::new(batch, &self.memory)?, states: None });
            }
        }
        Ok(kept)
    }

    /// The rows of `partials`, their groups, and the memory that grouping them takes.
    fn group<'p>(&self, partials: &'p [Partial]) -> Result<(Vec<&'p Batch>, Groups, Reservation)> {
        let batches: Vec<&Batch> = partials.iter().map(|partial| &partial.rows.batch).collect();
        let memory = self.memory.reserve(count_rows(&batches)? * 8 * (self.keys.len() + 3))?;
        let mut groups = self.inputs.keys(&batches, &self.keys)?.group();
        if self.keys.is_empty() {
            groups.firsts = vec![0];
        }
        Ok((batches, groups, memory))
    }

    /// Some `columns` of the rows of `partials`, the first of those rows in each group, and the groups' states.
    fn combine(&self, partials: &[Partial], columns: &[usize]) -> Result<(Table, ScalarBuffer<u32>, Vec<Shard>)> {
        let (batches, groups, _memory) = self.group(partials)?;
        let selections =
            self.calls.iter().map(|call| call.distinct.then(|| self.first_copies(call, &batches, &groups)).transpose());
        let selections = selections.collect::<Result<Vec<_>>>()?;

        // A task adds up one call for one range of groups.
        let shards = if groups.len() < MANY { 1 } else { parallel::threads().div_ceil(self.calls.len().max(1)) };
        let ranges = (0..shards).map(|shard| groups.len() * shard / shards..groups.len() * (shard + 1) / shards);
        let tasks = ranges.clone().flat_map(|range| (0..self.calls.len()).map(move |call| (range.clone(), call)));
        let states = parallel::try_map(tasks, |(range, call)| {
            self.accumulate(call, partials, &groups, range, selections[call].as_ref())
        })?;
        let mut states = states.into_iter();
        let shards = ranges.map(|range| (range, states.by_ref().take(self.calls.len()).collect())).collect();
        Ok((Table::new(&batches, columns, &self.memory)?, groups.firsts.into(), shards))
    }

    /// The rows that are the first of their group to have their arguments.
    fn first_copies(&self, call: &Call, batches: &[&Batch], groups: &Groups) -> Result<NullBuffer> {
        let mut keys = Keys::new(groups.ids.len());
        keys.push_ids(&groups.ids, groups.len());
        let columns: Vec<KeyColumn> = call.args.iter().chain(&call.filter).map(|&column| (column, None)).collect();
        self.inputs.extend_keys(&mut keys, batches, &columns)?;
        let mut is_first = BooleanBufferBuilder::new(groups.ids.len());
        is_first.append_n(groups.ids.len(), false);
        keys.group().firsts.into_iter().for_each(|row| is_first.set_bit(row as usize, true));
        Ok(is_first.finish().into())
    }

    fn accumulate(
        &self,
        position: usize,
        partials: &[Partial],
        groups: &Groups,
        range: Range<usize>,
        selection: Option<&NullBuffer>,
    ) -> Result<(Box<dyn Accumulator>, Reservation)> {
        let call = &self.calls[position];
        let (mut accumulator, mut memory) = (call.function.accumulator(), self.memory.reserve(8 * range.len())?);
        accumulator.grow(range.len());
        let own = |id: u32| Some(id.wrapping_sub(range.start as u32)).filter(|&id| (id as usize) < range.len());
        let mut start = 0;
        for Partial { rows: Held { batch, .. }, states } in
            partials.iter().filter(|partial| partial.rows.batch.rows > 0)
        {
            let ids = &groups.ids[start..start + batch.rows];
            if let Some(states) = states {
                let pairs: Vec<_> = (0..).zip(ids).filter_map(|(from, &id)| Some((from, own(id)?))).collect();
                accumulator.merge(&*states[position].0, &pairs)?;
            } else {
                let (args, filter) = call.read(&batch.columns);
                let selection = selection.map(|selection| selection.slice(start, batch.rows));
                let selection = NullBuffer::union(filter.as_ref(), selection.as_ref());
                if range.len() == groups.len() {
                    accumulator.update(&args, ids, selection.as_ref())?;
                } else {
                    let is_own = BooleanBuffer::collect_bool(ids.len(), |row| own(ids[row]).is_some()).into();
                    let ids: Vec<u32> = ids.iter().map(|&id| own(id).unwrap_or(0)).collect();
                    accumulator.update(&args, &ids, NullBuffer::union(Some(&is_own), selection.as_ref()).as_ref())?;
                }
            }
            memory.resize(accumulator.size())?;
            start += batch.rows;
        }
        Ok((accumulator, memory))
    }
}

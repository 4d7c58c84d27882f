//! Windows. The rows are sorted once, and threads take whole partitions.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::{Array, ArrayRef};
use arrow_buffer::{BooleanBuffer, ScalarBuffer};
use selex_expr::Body;
use selex_expr::order::SortOrder;
use selex_expr::window::WindowFunction;
use selex_planner::{Attribute, FrameBound, Window, WindowCall};
use selex_types::{Result, layout};

use super::aggregate::Call;
use super::frames::Results;
use super::input::{Inputs, strips};
use super::memory::Memory;
use super::sort::BYTES_TO_SORT;
use super::table::{Held, Table, count_rows};
use super::{frames, parallel};
use crate::Stream;

/// A thread takes partitions until it has this many rows.
const TASK: usize = 1 << 14;

impl Stream {
    pub(crate) fn window(self, plan: &Window, output: &[Attribute]) -> Result<Stream> {
        let execution = self.execution.clone();
        let memory = &execution.memory;
        let mut inputs = Inputs::default();
        let calls: Vec<_> =
            plan.calls.iter().map(|(_, call)| Function::new(call, plan, &mut inputs)).collect::<Result<_>>()?;
        let args: Vec<usize> = (0..inputs.len()).collect();
        let passed = inputs.add_columns(&output[..output.len() - calls.len()]);
        let partition_by: Vec<_> =
            plan.partition_by.iter().map(|key| (inputs.add(key), Some(SortOrder::ASCENDING))).collect();
        let order_by = inputs.add_sort_keys(&plan.order_by);

        let held = inputs.hold(self)?;
        let batches = Held::batches(&held);
        let count = count_rows(&batches)?;
        let _memory = memory.reserve(count * (BYTES_TO_SORT + 8 * (partition_by.len() + order_by.len())))?;
        let (table, rows, results) = parallel::with(&execution, count, || {
            let mut keys = inputs.keys(&batches, &partition_by)?;
            let partition_bits = keys.bits();
            inputs.extend_keys(&mut keys, &batches, &order_by)?;
            let (all_bits, order) = (keys.bits(), keys.sort(None));
            let rows = ScalarBuffer::from(order.rows());
            let args = Table::new(&batches, &args, memory)?;
            let results = parallel::try_map(tasks(&order.changes(partition_bits, 0..count)), |(range, partitions)| {
                execution.context.check_cancelled()?;
                let columns = args.take(&rows.slice(range.start, range.len()), None)?;
                let peers = || order.changes(all_bits, range.clone());
                let sorted = Sorted { columns, partitions, peers: &peers, memory };
                let results = calls.iter().map(|call| sorted.compute(call)).collect::<Result<Vec<_>>>()?;
                let reserved = memory.reserve(results.iter().map(Results::size).sum())?;
                Ok((range.clone(), results, reserved))
            })?;
            Ok((Arc::new(Table::new(&batches, &passed, memory)?), rows, results))
        })?;

        let pieces = results.into_iter().map(|(range, results, reserved)| {
            let (table, rows, start) = (table.clone(), rows.clone(), range.start);
            let make = move |strip: Range<usize>| {
                let _until_the_end = &reserved;
                let mut columns = table.take(&rows.slice(strip.start, strip.len()), None)?;
                for results in &results {
                    columns.push(results.strip(strip.start - start, strip.len())?);
                }
                Ok(columns)
            };
            strips(&execution, range, Arc::new(make))
        });
        let morsels = Box::new(pieces.collect::<Vec<_>>().into_iter().flatten());
        Ok(Stream::new(&execution, Stream::own_columns(output), morsels))
    }
}

/// Ranges of whole partitions, and the partitions in each, counted from its start.
fn tasks(starts: &BooleanBuffer) -> Vec<(Range<usize>, Vec<Range<u32>>)> {
    let mut tasks: Vec<(Range<usize>, Vec<Range<u32>>)> = Vec::new();
    for partition in runs(starts) {
        let (start, end) = (partition.start as usize, partition.end as usize);
        let (range, partitions) = match tasks.last_mut() {
            Some(task) if task.0.len() < TASK => task,
            _ => tasks.push_mut((start..end, Vec::new())),
        };
        range.end = end;
        partitions.push((start - range.start) as u32..range.len() as u32);
    }
    tasks
}

/// The ranges from each set bit to the next.
fn runs(starts: &BooleanBuffer) -> impl Iterator<Item = Range<u32>> {
    let ends = starts.set_indices_u32().skip(1).chain([starts.len() as u32]);
    starts.set_indices_u32().zip(ends).map(|(start, end)| start..end)
}

/// A call, and the columns that it reads.
struct Function {
    kind: Kind,
    frame: [Bound; 2],
}

enum Kind {
    Aggregate(Call),
    Window(WindowFunction, Vec<usize>),
}

/// A [`FrameBound`], with columns for expressions.
enum Bound {
    Rows(i64),
    Peers,
    Value { key: usize, limit: usize, order: SortOrder },
}

impl Function {
    fn new(WindowCall { call, frame }: &WindowCall, window: &Window, inputs: &mut Inputs) -> Result<Function> {
        let kind = match call.function.as_application().map(|applied| &applied.body) {
            Some(&Body::Window(function)) => Kind::Window(function, inputs.add_all(call.function.children())),
            _ => Kind::Aggregate(Call::new(call, inputs)?),
        };
        let mut bound = |bound: &FrameBound, sign: i64| match bound {
            FrameBound::Unbounded => Bound::Rows(sign * i64::from(u32::MAX)),
            &FrameBound::Rows(offset) => Bound::Rows(offset),
            FrameBound::Peers => Bound::Peers,
            FrameBound::Value(limit) => {
                let (key, order) = &window.order_by[0];
                Bound::Value { key: inputs.add(key), limit: inputs.add(limit), order: *order }
            }
        };
        Ok(Function { kind, frame: [bound(&frame[0], -1), bound(&frame[1], 1)] })
    }
}

/// Some whole partitions, in order.
struct Sorted<'a> {
    columns: Vec<ArrayRef>,
    partitions: Vec<Range<u32>>,
    /// Whether each row sorts after the one before it.
    peers: &'a dyn Fn() -> BooleanBuffer,
    memory: &'a Memory,
}

impl Sorted<'_> {
    fn compute(&self, function: &Function) -> Result<Results> {
        let (window_function, args) = match &function.kind {
            Kind::Window(function, args) => (*function, args),
            Kind::Aggregate(call) => {
                let ((args, selection), frames) = (call.read(&self.columns), self.frames(function));
                return frames::aggregate(
                    &*call.function,
                    &args,
                    selection.as_ref(),
                    &frames,
                    &mut self.memory.reserve(0)?,
                );
            }
        };
        let ints = |values: Vec<u32>| layout::primitive(values.into_iter().map(|n| n as i32).collect::<Vec<_>>(), None);
        let values = match window_function {
            WindowFunction::RowNumber => ints(self.each(|row, partition| row - partition.start + 1)),
            WindowFunction::Rank => {
                let starts = self.edges(&Bound::Peers, false);
                ints(self.each(|row, partition| starts[row as usize] - partition.start + 1))
            }
            WindowFunction::DenseRank => {
                let (peers, mut rank) = ((self.peers)(), 0);
                ints(self.each(|row, partition| {
                    rank = if row == partition.start { 1 } else { rank + u32::from(peers.value(row as usize)) };
                    rank
                }))
            }
            WindowFunction::PercentRank | WindowFunction::CumeDist => {
                let is_cumulative = window_function == WindowFunction::CumeDist;
                let edges = self.edges(&Bound::Peers, is_cumulative);
                let total = |partition: &Range<u32>| (partition.len() - usize::from(!is_cumulative)).max(1) as f64;
                layout::primitive(
                    self.each(|row, partition| f64::from(edges[row as usize] - partition.start) / total(partition)),
                    None,
                )
            }
            WindowFunction::Ntile(buckets) => ints(self.each(|row, partition| {
                // The first `larger` buckets have one more row than the others.
                let (row, rows) = (row - partition.start, partition.len() as u32);
                let (size, larger) = (rows / buckets, rows % buckets);
                1 + if row < larger * (size + 1) { row / (size + 1) } else { (row - larger) / size }
            })),
            WindowFunction::Shift { offset, ignore_nulls } => {
                let (values, defaults) = (&self.columns[args[0]], &self.columns[args[1]]);
                let counted = Counted::new(values, ignore_nulls && offset != 0);
                let picks = self.each(|row, partition| {
                    let from = if offset > 0 { counted.before(row + 1) - 1 } else { counted.before(row) };
                    let found = counted.nth(from + i64::from(offset)).filter(|found| partition.contains(found));
                    found.map_or((1, row as usize), |found| (0, found as usize))
                });
                layout::interleave(&[values.clone(), defaults.clone()], &picks)?
            }
            WindowFunction::NthValue { position, ignore_nulls } => {
                let values = &self.columns[args[0]];
                let counted = Counted::new(values, ignore_nulls);
                let find = |frame: Range<u32>| {
                    counted.nth(counted.before(frame.start) + i64::from(position)).filter(|row| frame.contains(row))
                };
                let found: Vec<_> = self.frames(function).into_iter().map(find).collect();
                let nulls = found.iter().map(Option::is_some).collect();
                layout::take_or_null(values, found.iter().map(|row| row.unwrap_or(0)).collect(), Some(nulls))?
            }
        };
        Ok(values.into())
    }

    /// `value` of each row and its partition.
    fn each<T>(&self, mut value: impl FnMut(u32, &Range<u32>) -> T) -> Vec<T> {
        let mut values = Vec::with_capacity(self.partitions.last().map_or(0, |last| last.end as usize));
        for partition in &self.partitions {
            values.extend(partition.clone().map(|row| value(row, partition)));
        }
        values
    }

    fn frames(&self, function: &Function) -> Vec<Range<u32>> {
        let (starts, ends) = (self.edges(&function.frame[0], false), self.edges(&function.frame[1], true));
        starts.into_iter().zip(ends).map(|(start, end)| start..end.max(start)).collect()
    }

    /// For each row, the first row at `bound`, or the first row after it if it `is_end`.
    fn edges(&self, bound: &Bound, is_end: bool) -> Vec<u32> {
        match *bound {
            Bound::Rows(offset) => self.each(|row, partition| {
                (i64::from(row) + offset + i64::from(is_end)).clamp(partition.start.into(), partition.end.into()) as u32
            }),
            Bound::Peers => {
                let edge =
                    |peers: Range<u32>| std::iter::repeat_n(if is_end { peers.end } else { peers.start }, peers.len());
                runs(&(self.peers)()).flat_map(edge).collect()
            }
            Bound::Value { key, limit, order } => {
                frames::seek(&self.partitions, &self.columns[key], &self.columns[limit], order, is_end)
            }
        }
    }
}

/// The rows that count when stepping through a column: all of them, or those that are not NULL.
enum Counted {
    All,
    /// The rows, and how many of them are before each row of the column.
    Only(Vec<u32>, Vec<u32>),
}

impl Counted {
    fn new(values: &ArrayRef, ignore_nulls: bool) -> Counted {
        let Some(nulls) = values.logical_nulls().filter(|_| ignore_nulls) else { return Counted::All };
        let before = nulls
            .iter()
            .chain([false])
            .scan(0, |count, is_valid| Some(std::mem::replace(count, *count + u32::from(is_valid))));
        Counted::Only(nulls.inner().set_indices_u32().collect(), before.collect())
    }

    fn before(&self, row: u32) -> i64 {
        match self {
            Counted::All => row.into(),
            Counted::Only(_, before) => before[row as usize].into(),
        }
    }

    fn nth(&self, n: i64) -> Option<u32> {
        match self {
            Counted::All => n.try_into().ok(),
            Counted::Only(rows, _) => rows.get(usize::try_from(n).ok()?).copied(),
        }
    }
}

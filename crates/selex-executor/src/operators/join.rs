//! Joins. The keys of both sides become small numbers, which index the right rows that each left row may match.

use std::iter;
use std::ops::Range;
use std::slice::from_ref;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arrow_array::Array;
use arrow_buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};
use selex_eval::{Columns, Projector};
use selex_expr::kernel::vectorized;
use selex_planner::{Attribute, Join, JoinKind, Morsel, RequiredColumns};
use selex_types::condition::SCALAR_SUBQUERY_TOO_MANY_ROWS;
use selex_types::{Result, bail, layout};

use super::input::{Inputs, strips};
use super::keys::Keys;
use super::parallel;
use super::table::{self, Held, Table, chunks, count_rows, truths};
use crate::{Batch, Execution, Stream};

/// A right side up to this size is indexed again for each left batch, so that the left side need not be held.
const SMALL: usize = 2048;

impl Stream {
    pub(crate) fn join(self, right: Stream, plan: &Join, output: &[Attribute]) -> Result<Stream> {
        let execution = self.execution.clone();
        let (wanted, tested) = (RequiredColumns::all(output), RequiredColumns::of(&plan.conditions));
        let [left_passed, right_passed] = [&plan.left, &plan.right].map(|side| wanted.among(side.output()));
        let [left_tested, right_tested] = [&plan.left, &plan.right].map(|side| tested.among(side.output()));
        let (mut left_inputs, mut right_inputs) = (Inputs::default(), Inputs::default());
        let keys = plan.keys.iter().map(|key| (left_inputs.add(&key.left), right_inputs.add(&key.right))).collect();
        let (passed, tested) = (left_inputs.add_columns(&left_passed), left_inputs.add_columns(&left_tested));
        let right_columns = [&right_passed, &right_tested].map(|columns| right_inputs.add_columns(columns));

        let right = right_inputs.hold(right)?;
        let (right_batches, memory) = (Held::batches(&right), &execution.memory);
        let right_rows = count_rows(&right_batches)?;
        let [right_passed_table, right_tested_table] = parallel::with(&execution, right_rows, || {
            Ok([
                Table::new(&right_batches, &right_columns[0], memory)?,
                Table::new(&right_batches, &right_columns[1], memory)?,
            ])
        })?;
        let pair_columns = Stream::own_columns(&[left_tested, right_tested].concat());
        let compile = |condition| execution.projector(&pair_columns, iter::once("ON".into()), from_ref(condition));
        let joiner = Arc::new(Joiner {
            execution: execution.clone(),
            plan: plan.clone(),
            keys,
            passed: (passed, right_passed_table),
            tested: (tested, right_tested_table),
            conditions: plan.conditions.iter().map(compile).collect::<Result<_>>()?,
            matched: (0..if plan.kind == JoinKind::Full { right_rows } else { 0 }).map(|_| false.into()).collect(),
            right,
        });

        let mark = output.iter().filter(|column| plan.kind == JoinKind::Mark(column.id)).cloned().collect();
        let columns = Stream::own_columns(&[left_passed.clone(), right_passed, mark].concat());
        let mut joined = if right_rows <= SMALL || plan.keys.is_empty() {
            let joiner = joiner.clone();
            left_inputs.compute(self)?.flat_map(columns, move |batch| match joiner.index(&[&batch]) {
                Ok(index) => Probe::start(joiner.clone(), Arc::new(index), batch, 0),
                Err(error) => Box::new(iter::once(Err(error))),
            })
        } else {
            Stream::new(&execution, columns, Box::new(joiner.probe_all(left_inputs.hold(self)?)?.map(Ok)))
        };
        if plan.kind == JoinKind::Full {
            joined = joiner.with_unmatched(joined, left_passed)?;
        }
        joined.select(output)
    }
}

struct Joiner {
    execution: Execution,
    plan: Join,
    right: Vec<Held>,
    /// The column of each key on the left and on the right.
    keys: Vec<(usize, usize)>,
    /// The columns of the output: where they are in a left batch, and those of the right side.
    passed: (Vec<usize>, Table),
    /// The same for the columns that the conditions read.
    tested: (Vec<usize>, Table),
    conditions: Vec<Projector>,
    /// In a full join, whether each right row has had a match.
    matched: Vec<AtomicBool>,
}

/// For some left rows, the right rows with the same keys.
struct Index {
    /// A number for the keys of each left row. Those of the right rows follow.
    codes: Vec<u32>,
    /// The lowest code on the left.
    base: u32,
    /// Where the rows of each code from `base` start in `rows`.
    starts: Vec<u32>,
    /// They end in a spare one, so that every start can be read.
    rows: Vec<u32>,
    /// Whether no code has two rows.
    is_unique: bool,
}

impl Index {
    /// The right rows with the keys of the left row `row`.
    fn partners(&self, row: usize) -> &[u32] {
        let slot = (self.codes[row] - self.base) as usize;
        &self.rows[self.starts[slot] as usize..self.starts[slot + 1] as usize]
    }
}

impl Joiner {
    fn probe_all(self: &Arc<Self>, left: Vec<Held>) -> Result<impl Iterator<Item = Morsel<Batch>> + Send + use<>> {
        let rows = count_rows(&[Held::batches(&left), Held::batches(&self.right)].concat())?;
        let mut memory = self.execution.memory.reserve(rows * 8 * (self.keys.len() + 2))?;
        let index = Arc::new(parallel::with(&self.execution, rows, || self.index(&Held::batches(&left)))?);
        memory.resize(4 * (index.codes.len() + index.starts.len() + index.rows.len()))?;
        let (joiner, mut start) = (self.clone(), 0);
        Ok(left.into_iter().map(move |held| {
            let _until_the_end = &memory;
            start += held.batch.rows;
            Probe::start(joiner.clone(), index.clone(), held.batch.clone(), start - held.batch.rows)
        }))
    }

    fn index(&self, left: &[&Batch]) -> Result<Index> {
        let right = Held::batches(&self.right);
        let left_rows = count_rows(left)?;
        let mut keys = Keys::new(left_rows + count_rows(&right)?);
        for (key, &(left_column, right_column)) in self.plan.keys.iter().zip(&self.keys) {
            keys.push(&[chunks(left, left_column), chunks(&right, right_column)].concat(), key.left.data_type(), None)?;
        }
        let mut codes = keys.codes();
        let (left_codes, right_codes) = codes.split_at_mut(left_rows);
        let (base, top) =
            vectorized(|| left_codes.iter().fold((u32::MAX, 0), |(low, high), &code| (code.min(low), code.max(high))));
        let span = (top + 1).saturating_sub(base);

        // Only right rows in the range of the left codes can match, and under `=` none with a NULL key.
        let lengths = right.iter().map(|batch| batch.rows);
        let starts = lengths.clone().scan(0, |row, len| Some(std::mem::replace(row, *row + len as u32)));
        let candidates = parallel::map(
            right.iter().zip(parallel::split(right_codes, lengths)).zip(starts),
            |((batch, codes), start)| {
                let strict = self.plan.keys.iter().zip(&self.keys).filter(|(key, _)| !key.null_safe);
                for nulls in strict.filter_map(|(_, &(_, column))| batch.columns[column].logical_nulls()) {
                    (!nulls.inner()).set_indices().for_each(|row| codes[row] = u32::MAX);
                }
                codes
                    .iter()
                    .map(|code| code.wrapping_sub(base))
                    .zip(start..)
                    .filter(|&(code, _)| code < span)
                    .collect::<Vec<_>>()
            },
        );
        let mut starts = vec![0; span as usize + 1];
        candidates.iter().flatten().for_each(|&(code, _)| starts[code as usize] += 1);
        let (mut total, is_unique) = (0, starts.iter().all(|&count| count <= 1));
        for end in &mut starts {
            total += *end;
            *end = total;
        }
        let mut rows = vec![0; total as usize + 1];
        for &(code, row) in candidates.iter().flatten().rev() {
            starts[code as usize] -= 1;
            rows[starts[code as usize] as usize] = row;
        }
        Ok(Index { codes, base, starts, rows, is_unique })
    }

    /// Keeps the pairs that meet the conditions.
    fn test(&self, batch: &Batch, left: &mut Vec<u32>, right: &mut Vec<u32>) -> Result<()> {
        for condition in &self.conditions {
            let mut columns = table::take(batch, self.tested.0.iter().copied(), &left.clone().into())?;
            columns.extend(self.tested.1.take(&right.clone().into(), None)?);
            let kept = truths(&condition.run(Columns::Own(&columns), left.len(), &self.execution.context)?[0]);
            (*left, *right) = kept.set_indices().map(|pair| (left[pair], right[pair])).unzip();
        }
        Ok(())
    }

    /// `joined`, and then the right rows that matched nothing in it.
    fn with_unmatched(self: Arc<Self>, joined: Stream, left: Vec<Attribute>) -> Result<Stream> {
        let (execution, columns) = (self.execution.clone(), joined.columns.clone());
        let memory = execution.memory.clone();
        let held = joined.map_ordered(move |batch| Held::new(batch, &memory)).collect::<Result<Vec<_>>>()?;
        let is_unmatched = |&row: &u32| !self.matched[row as usize].load(Ordering::Relaxed);
        let rows: ScalarBuffer<u32> = (0..self.matched.len() as u32).filter(is_unmatched).collect();
        let all = 0..rows.len();
        let make = move |strip: Range<usize>| {
            let missing = left.iter().map(|column| layout::all_null(&column.field.data_type, strip.len()));
            Ok(missing.chain(self.passed.1.take(&rows.slice(strip.start, strip.len()), None)?).collect())
        };
        let matched =
            Stream::of_batches(&execution, Vec::new(), held.into_iter().map(|held| Ok(held.batch))).into_morsels();
        Ok(Stream::new(&execution, columns, Box::new(matched.chain(strips(&execution, all, Arc::new(make))))))
    }
}

/// Joins one left batch, a batch of pairs at a time.
struct Probe {
    joiner: Arc<Joiner>,
    index: Arc<Index>,
    batch: Batch,
    /// The place of the batch among the index's left rows.
    offset: usize,
    /// The first row that may have more matches, and how many of its candidates are done with.
    row: usize,
    tried: usize,
    matched: Vec<bool>,
}

impl Probe {
    fn start(joiner: Arc<Joiner>, index: Arc<Index>, batch: Batch, offset: usize) -> Morsel<Batch> {
        let mut probe = Probe { matched: vec![false; batch.rows], joiner, index, batch, offset, row: 0, tried: 0 };
        Box::new(iter::from_fn(move || (probe.row < probe.batch.rows).then(|| probe.step())))
    }

    fn step(&mut self) -> Result<Batch> {
        let first = self.row;
        let (mut left, mut right) = self.matches()?;
        let Joiner { plan, passed, .. } = &*self.joiner;
        let mut last = None;
        let mut nulls = None;
        match plan.kind {
            JoinKind::Inner => {}
            JoinKind::Left | JoinKind::Full | JoinKind::Single => {
                if plan.kind == JoinKind::Full {
                    right.iter().for_each(|&row| self.joiner.matched[row as usize].store(true, Ordering::Relaxed));
                }
                for &row in &left {
                    if std::mem::replace(&mut self.matched[row as usize], true) && plan.kind == JoinKind::Single {
                        bail!(
                            SCALAR_SUBQUERY_TOO_MANY_ROWS,
                            "A subquery that stands for one value gave several rows. Aggregate it, or add LIMIT 1."
                        );
                    }
                }
                let lonely = (first..self.row).filter(|&row| !self.matched[row]).map(|row| (row as u32, None));
                let mut pairs: Vec<_> = iter::zip(left, right.into_iter().map(Some)).chain(lonely).collect();
                pairs.sort_by_key(|&(row, _)| row);
                nulls = Some(NullBuffer::new(BooleanBuffer::collect_bool(pairs.len(), |pair| pairs[pair].1.is_some())));
                (left, right) = pairs.into_iter().map(|(row, partner)| (row, partner.unwrap_or(0))).unzip();
            }
            JoinKind::Semi | JoinKind::Anti | JoinKind::Mark(_) => {
                left.iter().for_each(|&row| self.matched[row as usize] = true);
                let is_kept =
                    |&row: &usize| plan.kind != if self.matched[row] { JoinKind::Anti } else { JoinKind::Semi };
                left = (first..self.row).filter(is_kept).map(|row| row as u32).collect();
                last = matches!(plan.kind, JoinKind::Mark(_))
                    .then(|| layout::booleans(self.matched[first..self.row].into(), None));
            }
        }
        let count = left.len();
        let mut columns = if left.iter().copied().eq(0..self.batch.rows as u32) {
            passed.0.iter().map(|&column| self.batch.columns[column].clone()).collect()
        } else {
            table::take(&self.batch, passed.0.iter().copied(), &left.into())?
        };
        columns.extend(passed.1.take(&right.into(), nulls.as_ref())?.into_iter().chain(last));
        Ok(Batch::new(columns, count))
    }

    /// The next pairs of rows that match. If the join only asks whether there are any, the right rows may be left out.
    fn matches(&mut self) -> Result<(Vec<u32>, Vec<u32>)> {
        let wants_one = matches!(self.joiner.plan.kind, JoinKind::Semi | JoinKind::Anti | JoinKind::Mark(_));
        if wants_one && !self.index.is_unique && !self.joiner.conditions.is_empty() {
            self.row = self.batch.rows;
            return Ok((self.search()?, Vec::new()));
        }
        let (mut left, mut right) = self.candidates(wants_one || self.index.is_unique);
        self.joiner.test(&self.batch, &mut left, &mut right)?;
        Ok((left, right))
    }

    /// The rows that have a match. Those still without one share each batch of pairs, so a row stops soon after its first.
    fn search(&self) -> Result<Vec<u32>> {
        let mut open: Vec<_> = (0..self.batch.rows).map(|row| (row, self.index.partners(self.offset + row))).collect();
        let (execution, mut is_found) = (&self.joiner.execution, vec![false; self.batch.rows]);
        loop {
            open.retain(|(row, partners)| !is_found[*row] && !partners.is_empty());
            if open.is_empty() {
                return Ok((0..).zip(is_found).filter_map(|(row, is_found)| is_found.then_some(row)).collect());
            }
            execution.context.check_cancelled()?;
            let (share, mut left, mut right) =
                (execution.settings().batch_rows().div_ceil(open.len()), Vec::new(), Vec::new());
            for (row, partners) in &mut open {
                let (tried, rest) = partners.split_at(share.min(partners.len()));
                right.extend_from_slice(tried);
                left.resize(right.len(), *row as u32);
                *partners = rest;
            }
            self.joiner.test(&self.batch, &mut left, &mut right)?;
            left.into_iter().for_each(|row| is_found[row as usize] = true);
        }
    }

    /// The next pairs of rows with equal keys.
    fn candidates(&mut self, only_first: bool) -> (Vec<u32>, Vec<u32>) {
        let Index { codes, base, starts, rows, .. } = &*self.index;
        let rest = self.offset + self.row..self.offset + self.batch.rows;
        if only_first {
            // One partner at most: every pair is written, and only a real one is counted, so there is no branch.
            let (mut left, mut right, mut count) = (vec![0; rest.len()], vec![0; rest.len()], 0);
            for (code, row) in codes[rest].iter().zip(0..) {
                let (start, end) = (starts[(code - base) as usize], starts[(code - base) as usize + 1]);
                (left[count], right[count]) = (row, rows[start as usize]);
                count += usize::from(start < end);
            }
            left.truncate(count);
            right.truncate(count);
            self.row = self.batch.rows;
            return (left, right);
        }
        let size = self.joiner.execution.settings().batch_rows().max(self.batch.rows);
        let (mut left, mut right) = (Vec::with_capacity(self.batch.rows), Vec::with_capacity(self.batch.rows));
        for row in rest {
            let partners = &self.index.partners(row)[self.tried..];
            let room = size - right.len();
            right.extend_from_slice(&partners[..partners.len().min(room)]);
            left.resize(right.len(), self.row as u32);
            if partners.len() > room {
                self.tried += room;
                break;
            }
            (self.row, self.tried) = (self.row + 1, 0);
        }
        (left, right)
    }
}

//! Filters the batches of a [`Cursor`] with late materialization.
//!
//! Each test sees only the rows that passed those before it, and the columns of the result are decoded last. A test of
//! one column that has a dictionary runs once for each entry, and then only looks up the code of each row.
//!
//! Each morsel orders the tests for itself, by trying them on a sample of its first rows, and leaves out the key
//! filters that drop few of those. That depends on the rows alone, and not on a clock or on other threads, so a query
//! takes the same steps in each run.

use std::sync::Arc;

use arrow_array::{ArrayRef, new_empty_array};
use arrow_buffer::{BooleanBuffer, ScalarBuffer, ToByteSlice};
use foldhash::HashMap;
use selex_eval::Form;
use selex_planner::{Attribute, Cursor, Cursors, Dictionary, Morsel};
use selex_types::arrow::type_to_arrow;
use selex_types::{Error, Result, StructType, layout, simd};

use super::filter::{Outcome, ScanFilter, Test};
use super::verdicts::Tested;
use crate::batch::Pick;
use crate::{Batch, Execution, Stream};

/// The sample is every so many of at most the first `SAMPLED_SPAN` rows of a batch.
const SAMPLE_STEP: usize = 31;
const SAMPLED_SPAN: usize = 8192;
/// A smaller batch gives too small a sample.
const LEAST_SAMPLED_SPAN: usize = 2048;
/// A key filter that passes more of the sample than this costs more than it saves.
const MOST_PASSED_KEYS: f64 = 0.75;

/// What the morsels of one scan share.
struct Scan {
    filter: Arc<ScanFilter>,
    /// The place of each column of the result among those of the scan.
    output: Vec<usize>,
    /// Those columns with no rows.
    no_rows: Vec<ArrayRef>,
}

struct LazyMorsel {
    scan: Arc<Scan>,
    cursor: Box<dyn Cursor>,
    /// The numbers of the tests to run, in order.
    order: Vec<usize>,
    is_order_settled: bool,
    /// For each test, what it says of the latest dictionary of its column.
    tested: Vec<Option<Tested>>,
    /// The numbers from zero, for as many rows as a batch has had.
    all_rows: ScalarBuffer<u32>,
    /// The error of a row, which waits until the rows before it have gone on.
    failure: Option<Error>,
    has_ended: bool,
}

/// The rows of a batch that are left. `None` is all of them.
type Selection = Option<ScalarBuffer<u32>>;

/// The stream of the columns `output`. `wanted` has the types that the scan gives all of its columns.
pub(super) fn stream(
    execution: &Execution,
    cursors: Cursors,
    filter: Arc<ScanFilter>,
    wanted: &StructType,
    output: &[Attribute],
) -> Result<Stream> {
    let places: HashMap<_, _> = filter.columns.iter().enumerate().map(|(place, column)| (column.id, place)).collect();
    let output: Option<Vec<usize>> = output.iter().map(|column| places.get(&column.id).copied()).collect();
    let output = output.ok_or_else(|| Error::internal("a column is missing from a plan"))?;
    let columns = output.iter().map(|&place| filter.columns[place].clone()).collect();
    let no_rows = output.iter().map(|&place| match filter.columns[place].form {
        Form::Foreign => new_empty_array(&type_to_arrow(&wanted[place].data_type)),
        _ => layout::all_null(&wanted[place].data_type, 0),
    });
    let scan = Arc::new(Scan { no_rows: no_rows.collect(), filter, output });
    let morsels = cursors.map(move |cursor| Ok(Box::new(LazyMorsel::new(scan.clone(), cursor?)) as Morsel<Batch>));
    Ok(Stream::new(execution, columns, Box::new(morsels)))
}

impl Iterator for LazyMorsel {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Result<Batch>> {
        if self.has_ended {
            return self.failure.take().map(Err);
        }
        let batch = self.next_batch().transpose();
        self.has_ended |= self.failure.is_some() || !matches!(batch, Some(Ok(_)));
        batch
    }
}

impl LazyMorsel {
    fn new(scan: Arc<Scan>, cursor: Box<dyn Cursor>) -> LazyMorsel {
        let filter = &scan.filter;
        LazyMorsel {
            cursor,
            order: (0..filter.tests.len()).collect(),
            is_order_settled: filter.infallible_tests < 2 && !filter.tests.iter().any(Test::is_optional),
            tested: filter.tests.iter().map(|_| None).collect(),
            all_rows: Vec::new().into(),
            failure: None,
            has_ended: false,
            scan,
        }
    }

    /// The next batch that has rows. The last may have none, and only count the rows that were dropped.
    fn next_batch(&mut self) -> Result<Option<Batch>> {
        let scan = self.scan.clone();
        let mut dropped = 0;
        loop {
            let advance = self.cursor.advance()?;
            dropped += advance.skipped;
            let rows = advance.rows;
            if rows == 0 {
                self.has_ended = true;
                let counted = Batch::new(Vec::new(), dropped);
                return Ok((dropped > 0).then(|| counted.picked(scan.no_rows.clone(), 0, Pick::From(0), true)));
            }
            let selection = self.select(&scan.filter, rows)?;
            let count = selection.as_ref().map_or(rows, |selection| selection.len());
            if count == 0 {
                if let Some(error) = self.failure.take() {
                    return Err(error.after_rows(dropped as u64));
                }
                dropped += rows;
                scan.filter.context.check_cancelled()?;
                continue;
            }
            let columns = scan.output.iter().map(|&place| self.cursor.read(place, selection.as_deref()));
            let columns = columns.collect::<Result<_>>()?;
            // The batch before an error counts no rows as done, so the error counts from where that batch does.
            self.failure = self.failure.take().map(|error| error.after_rows(dropped as u64));
            let finishes = self.failure.is_none();
            let whole = Batch::new(Vec::new(), dropped + rows).picked(Vec::new(), rows, Pick::From(dropped), finishes);
            return Ok(Some(match selection {
                Some(selection) => whole.picked(columns, count, Pick::Rows(selection), true),
                None => whole.with_columns(columns),
            }));
        }
    }

    /// The rows of the present batch that pass all tests. If one fails, they are those before it.
    fn select(&mut self, filter: &ScanFilter, rows: usize) -> Result<Selection> {
        if !self.is_order_settled && rows >= LEAST_SAMPLED_SPAN {
            self.settle_order(filter, rows)?;
        }
        let mut selection: Selection = None;
        for step in 0..self.order.len() {
            let count = selection.as_ref().map_or(rows, |selection| selection.len());
            if count == 0 {
                break;
            }
            let (mut passes, error) = self.run(filter, self.order[step], selection.as_deref(), count)?;
            if let Some(error) = error {
                let Some(failed) = error.row().map(|row| row as usize) else { return Err(error) };
                passes = passes.slice(0, failed);
                self.failure = Some(error.at_row(selection.as_ref().map_or(failed as u64, |rows| rows[failed].into())));
            }
            if passes.count_set_bits() < count {
                let before = selection.unwrap_or_else(|| self.all_rows(rows));
                selection = Some(kept_rows(&before[..passes.len()], &passes));
            }
        }
        Ok(selection)
    }

    fn all_rows(&mut self, rows: usize) -> ScalarBuffer<u32> {
        if self.all_rows.len() < rows {
            self.all_rows = Vec::from_iter(0..rows as u32).into();
        }
        self.all_rows.clone()
    }

    /// Puts first the tests that drop the most rows for their cost.
    fn settle_order(&mut self, filter: &ScanFilter, rows: usize) -> Result<()> {
        let sample = Vec::from_iter((0..rows.min(SAMPLED_SPAN) as u32).step_by(SAMPLE_STEP));
        let mut ranked = Vec::new();
        let mut is_any_left = true;
        for (number, test) in filter.tests[..filter.infallible_tests].iter().enumerate() {
            // After a test that drops everything, the columns of the others may never have to be read.
            if !is_any_left {
                ranked.push((f64::MAX, number));
                continue;
            }
            let (passes, _) = self.run(filter, number, Some(&sample), sample.len())?;
            let passed = passes.count_set_bits() as f64 / sample.len() as f64;
            is_any_left = passed > 0.0;
            let cost = if self.tested[number].is_some() { 1.0 } else { test.cost };
            if !test.is_optional() || passed <= MOST_PASSED_KEYS {
                ranked.push((cost / (1.0 - passed).max(f64::EPSILON), number));
            }
        }
        ranked.sort_by(|left, right| left.0.total_cmp(&right.0));
        self.order =
            ranked.iter().map(|(_, number)| *number).chain(filter.infallible_tests..filter.tests.len()).collect();
        self.is_order_settled = true;
        Ok(())
    }

    /// Runs the test of this `number` on the `count` selected rows.
    fn run(&mut self, filter: &ScanFilter, number: usize, selection: Option<&[u32]>, count: usize) -> Result<Outcome> {
        let test = &filter.tests[number];
        if let [column] = test.columns[..]
            && test.takes_any_value
            && let Some(Dictionary { entries, may_have_nulls }) = self.cursor.dictionary(column, count)?
        {
            let known = &mut self.tested[number];
            known.take_if(|known| !Arc::ptr_eq(&known.entries, &entries));
            if let Some(verdicts) = &known.get_or_insert_with(|| Tested::new(filter, test, entries)).verdicts {
                if let Some(passes) = verdicts.unanimous(may_have_nulls) {
                    let passes = if passes { BooleanBuffer::new_set(count) } else { BooleanBuffer::new_unset(count) };
                    return Ok((passes, None));
                }
                if let Some(passes) = verdicts.look_up(&self.cursor.read_coded(column, selection)?) {
                    return Ok((passes, None));
                }
            }
        }
        let columns = test.columns.iter().map(|&column| self.cursor.read(column, selection));
        test.run(filter, &columns.collect::<Result<Vec<_>>>()?, count)
    }
}

/// Those of `rows` whose bit in `keep` is set.
fn kept_rows(rows: &[u32], keep: &BooleanBuffer) -> ScalarBuffer<u32> {
    /// Finding one set bit costs about as much as compressing this many rows.
    const BIT_COST: usize = 32;
    let count = keep.count_set_bits();
    if simd::can_compress(size_of::<u32>()) && count * BIT_COST > rows.len() {
        return simd::compress(rows.to_byte_slice(), size_of::<u32>(), keep).into();
    }
    let mut kept = Vec::with_capacity(count);
    kept.extend(keep.set_indices().map(|index| rows[index]));
    kept.into()
}

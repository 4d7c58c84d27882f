//! Runs a [`Selection`] so that no row stops it, and none is lost.
//!
//! Every row goes through all the steps with two more columns: where it comes from, and what has failed so far. Both
//! are arrays, which flattening leaves whole. At the end the rows part ways.

use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::cast::AsArray;
use arrow_array::{Array, RecordBatch};
use arrow_buffer::BooleanBuffer;
use selex_analyzer::{Relation, Scope};
use selex_executor::Batch;
use selex_io::{ORIGIN, SideFile};
use selex_parser::ast;
use selex_planner::{Morsel, Morsels, Operator, Plan, Source};
use selex_types::arrow::{export_batch, schema_to_arrow};
use selex_types::condition::UNSUPPORTED_FEATURE;
use selex_types::{DataType, Error, Result, StructType, bail, guarded, layout};

use super::{DataFrameReader, IntoPaths, Selection};
use crate::{Column, DataFrame, call_function, col, expr, lit, when};

/// The failures of a row so far, and those of the latest step.
const FAILURES: &str = "__selex_failures";
const LATEST: &str = "__selex_latest";
/// The origin and the failures are the last columns.
const CARRIED: usize = 2;

/// How many rows went each way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// The rows of the result.
    pub kept: u64,
    /// The rows in the file of rejects.
    pub rejected: u64,
}

impl Selection {
    /// Gives `deliver` a frame of the good rows, which can run once, and writes the others to the file `rejects`.
    ///
    /// That has a line of JSON for each: its `file`, `line` and raw `text`, and the `column`, `condition` and `message`
    /// of its first failure. It appears only if `deliver` succeeds, and replaces an existing file only on `overwrite`.
    pub fn sift(
        &self,
        reader: DataFrameReader,
        paths: impl IntoPaths,
        rejects: &str,
        overwrite: bool,
        deliver: impl FnOnce(&DataFrame) -> Result<()>,
    ) -> Result<Counts> {
        let frame = self.with_failures(self.read(reader.with(|request| request.with_origins = true), paths)?)?;
        let mut fields = frame.schema().to_vec();
        let Some(DataType::Struct(reject)) = fields.pop().map(|field| field.data_type) else {
            return Err(Error::internal("the rejects are no struct"));
        };
        let file =
            SideFile::create(frame.session.file_systems(), rejects, overwrite, &reject, &frame.session.settings())?;
        let batches = Box::new(frame.run()?.imported().map_ordered(Ok));
        let state = Arc::new(Mutex::new(Some(Sifting { batches, file, counts: Counts::default() })));
        let sieve = Sieve { schema: fields.into(), state: state.clone() };
        deliver(&frame.session.frame(Relation::new(Plan::scan(Arc::new(sieve)))))?;

        let sifting = state.lock().unwrap_or_else(PoisonError::into_inner).take();
        let mut sifting = sifting.ok_or_else(|| Error::internal("the rejects are gone"))?;
        // A reader that wanted only the first rows leaves the rest to be sifted.
        guarded(|| std::iter::from_fn(|| sifting.next()).try_for_each(|good| good.map(drop)))?;
        sifting.file.commit().map(|()| sifting.counts)
    }

    /// The result for all rows, and then a struct that is NULL unless the row is rejected.
    fn with_failures(&self, read: DataFrame) -> Result<DataFrame> {
        let mut items = read.own_columns();
        items.pop();
        // Parquet and Arrow have no text of a row, so it is made.
        let text = call_function("to_json", [call_function("struct", items.iter().cloned().map(Column))]);
        let part = |name: &str| col(ORIGIN).get_field(name);
        let origin = [part("file"), part("line"), call_function("coalesce", [part("text"), text]).alias("text")];
        let failure = call_function("struct", ["column", "condition", "message"].map(part));
        let failures = when(part("condition").is_null(), expr("array()")).otherwise(call_function("array", [failure]));
        items.push(call_function("array", [call_function("struct", origin)]).alias(ORIGIN).0);
        items.push(failures.alias(FAILURES).0);
        let mut frame = read.project(items)?;

        for column in &self.from_json {
            frame = add_latest(&self.expand(&frame, column, Some(LATEST))?)?;
        }
        if !self.explode.is_empty() {
            // A row that has failed stays one row.
            let (mut items, names) = (frame.own_columns(), frame.columns());
            for (item, name) in items.iter_mut().zip(&names).rev().skip(CARRIED) {
                *item = when(!has_failed(), Column(item.clone())).alias(name).0;
            }
            frame = frame.project(items)?;
        }
        frame = self.reshape(frame)?;
        if let Some(condition) = &self.filter {
            frame.filter(condition.as_str())?;
            let tested = select_listing(&frame, &[col("*").0, expr(condition).alias("WHERE").0])?;
            let mut items = tested.own_columns();
            let is_kept = Column(items.remove(items.len() - CARRIED - 1)).cast(DataType::Boolean);
            frame = tested.filter(has_failed() | is_kept)?.project(items)?;
        }
        if !self.exprs.is_empty() {
            frame = select_listing(&frame, &frame.parse_all(&self.exprs)?)?;
        }

        let first = |array: &str, name: &str| col(array).get_item(lit(0)).get_field(name).alias(name);
        let place = ["file", "line", "text"].map(|name| first(ORIGIN, name));
        let cause = ["column", "condition", "message"].map(|name| first(FAILURES, name));
        let mut items = frame.own_columns();
        items.truncate(items.len() - CARRIED);
        items.push(when(has_failed(), call_function("struct", place.into_iter().chain(cause))).alias(FAILURES).0);
        frame.project(items)
    }
}

fn has_failed() -> Column {
    call_function("size", [col(FAILURES)]).ne(lit(0))
}

/// Moves the failures of the latest step to the others.
fn add_latest(frame: &DataFrame) -> Result<DataFrame> {
    frame.with_column(FAILURES, call_function("concat", [col(FAILURES), col(LATEST)]))?.drop([LATEST])
}

/// Selects `items`, for which `*` does not cover the carried columns, and carries those on.
fn select_listing(frame: &DataFrame, items: &[ast::Expr]) -> Result<DataFrame> {
    let columns = &frame.relation.scope.columns;
    let (own, carried) = columns.split_at(columns.len() - CARRIED);
    let visible = Relation { plan: frame.relation.plan.clone(), scope: Arc::new(Scope::new(own.to_vec(), None)) };
    let listed = frame.session.frame(visible).project_listing_errors(items, LATEST)?.relation.plan;
    let is_carried = |input: &Plan| input.output().iter().any(|column| column.id == carried[0].attribute.id);
    let (Operator::Project { input, exprs, .. }, Some((latest, output))) =
        (listed.operator(), listed.output().split_last())
    else {
        return Err(Error::internal("a select is no projection"));
    };
    if !is_carried(input) {
        bail!(UNSUPPORTED_FEATURE, "Rows cannot be rejected one by one from an aggregate. Write them to a file first.");
    }
    let carried = carried.iter().map(|column| &column.attribute);
    let exprs = exprs.iter().cloned().chain(carried.clone().map(|column| column.expr())).collect();
    let output = output.iter().chain(carried).chain([latest]).cloned().collect();
    let plan = Plan::new(Operator::Project { input: input.clone(), exprs, lists_errors: true }, output);
    add_latest(&frame.session.frame(Relation::new(plan)))
}

/// A source of the good rows, which writes the others as it passes them.
struct Sieve {
    schema: StructType,
    state: Arc<Mutex<Option<Sifting>>>,
}

struct Sifting {
    batches: Box<dyn Iterator<Item = Result<Batch>> + Send>,
    file: SideFile,
    counts: Counts,
}

impl Source for Sieve {
    fn schema(&self) -> &StructType {
        &self.schema
    }

    fn scan(&self, wanted: &StructType, _rows_per_batch: usize) -> Result<Morsels> {
        // Names may repeat, but the wanted columns keep their order.
        let mut all = self.schema.iter().enumerate();
        let places: Vec<usize> =
            wanted.names().filter_map(|name| Some(all.find(|(_, field)| *field.name == *name)?.0)).collect();
        let (schema, state) = (Arc::new(schema_to_arrow(&self.schema)), self.state.clone());
        let next = move || state.lock().unwrap_or_else(PoisonError::into_inner).as_mut()?.next();
        Ok(Box::new(std::iter::from_fn(next).map(move |good| {
            let good = good?;
            let batch: RecordBatch = export_batch(&schema, &good.columns, good.rows)?.project(&places)?;
            Ok(Box::new(std::iter::once(Ok(batch))) as Morsel)
        })))
    }
}

impl Sifting {
    fn next(&mut self) -> Option<Result<Batch>> {
        Some(self.batches.next()?.and_then(|batch| self.sift(batch)))
    }

    fn sift(&mut self, Batch { mut columns, rows, .. }: Batch) -> Result<Batch> {
        let rejects = columns.remove(columns.len() - 1);
        let is_rejected = rejects.nulls().map_or_else(|| BooleanBuffer::new_set(rows), |nulls| nulls.inner().clone());
        let kept = rows - is_rejected.count_set_bits();
        if kept < rows {
            self.file.push(layout::filter(&rejects, &is_rejected)?)?;
            columns =
                layout::filter(&layout::structure(columns, None, rows), &!&is_rejected)?.as_struct().columns().to_vec();
        }
        self.counts.kept += kept as u64;
        self.counts.rejected += (rows - kept) as u64;
        Ok(Batch::new(columns, kept))
    }
}

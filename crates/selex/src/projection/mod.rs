//! The embedded form: expressions that are compiled once and evaluated on the caller's thread.

mod builder;
mod predicate;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::SchemaRef;
pub use builder::ProjectionBuilder;
pub use predicate::Predicate;
use selex_eval::{Columns, Projector};
use selex_expr::RequiredFields;
use selex_expr::kernel::Context;
use selex_types::arrow::{check_not_null, clean_strings, find_field, has_clean_strings};
use selex_types::condition::RESULT_TOO_LARGE;
use selex_types::{DataType, Field, Result, Settings, StructType, Value, guarded, layout};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::IntoSchema;
use crate::output::Output;
use crate::rows::{ColumnWriter, read_row};
use crate::session::{check_row_length, column_of_values};

/// `selectExpr` strings, compiled against a schema. It gives one row for each row.
///
/// It needs no session, starts no thread and touches no file. It is cheap to clone, and any number of threads can
/// evaluate it at once.
#[derive(Clone)]
pub struct Projection {
    compiled: Arc<Compiled>,
    /// The time in microseconds since 1970, if the clock is not to be read.
    now: Option<i64>,
    cancel: Option<Arc<AtomicBool>>,
    heartbeat: Option<fn()>,
}

struct Compiled {
    reads: ColumnsRead,
    projector: Projector,
    lists_errors: bool,
    may_read_clock: bool,
    output: Output,
    schema: StructType,
    settings: Arc<Settings>,
}

/// The input columns that a projection reads. The first three fields have an entry for each.
#[derive(Default)]
struct ColumnsRead {
    fields: StructType,
    /// Where each was in the schema. A batch most likely has it there too.
    positions: Vec<usize>,
    /// Which of its nested fields are read.
    required: Vec<RequiredFields>,
    /// The columns, by their index here, and the parts of them whose strings must be checked to be UTF-8.
    unchecked_strings: Vec<(usize, RequiredFields)>,
}

impl Projection {
    /// Compiles `exprs` for rows of `schema`, with Spark's default settings and the time zone UTC.
    ///
    /// Aggregates, windows, generators and subqueries are refused.
    pub fn compile(schema: impl IntoSchema, exprs: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Projection> {
        Projection::builder(schema).compile(exprs)
    }

    /// The start of a projection with settings, functions or parameters.
    pub fn builder(schema: impl IntoSchema) -> ProjectionBuilder {
        ProjectionBuilder::new(schema)
    }

    /// The schema of the results.
    pub fn schema(&self) -> SchemaRef {
        self.compiled.output.schema.clone()
    }

    /// The schema of the results, in Spark's terms.
    pub fn spark_schema(&self) -> &StructType {
        &self.compiled.schema
    }

    /// The input columns that are read. A batch needs no others.
    pub fn columns_read(&self) -> &StructType {
        &self.compiled.reads.fields
    }

    /// Whether the same rows always give the same results, the clock aside.
    pub fn is_deterministic(&self) -> bool {
        !self.compiled.projector.is_volatile()
    }

    /// Whether the results may depend on the current time. A cast of text to a timestamp may, and so may a UDF.
    pub fn may_read_clock(&self) -> bool {
        self.compiled.may_read_clock
    }

    /// This projection with the current time fixed at `micros` since 1970. By default each call reads the clock.
    #[must_use]
    pub fn at_time(self, micros: i64) -> Projection {
        Projection { now: Some(micros), ..self }
    }

    /// This projection, whose calls fail with `QUERY_CANCELLED` soon after `cancel` is set.
    ///
    /// `heartbeat` runs before each look at the flag, so a host can look for Ctrl-C there.
    #[must_use]
    pub fn cancelled_by(self, cancel: Arc<AtomicBool>, heartbeat: Option<fn()>) -> Projection {
        Projection { cancel: Some(cancel), heartbeat, ..self }
    }

    fn context(&self) -> Context {
        let context = match &self.cancel {
            Some(cancel) => Context::cancelled_by(cancel.clone(), self.heartbeat),
            None => Context::default(),
        };
        match self.now {
            Some(now) => context.at_time(now),
            None => context,
        }
    }

    /// The results for `batch`. Its columns and nested fields bind by name, in any Arrow layout of their types.
    pub fn evaluate(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        let compiled = &*self.compiled;
        guarded(|| {
            let columns = compiled
                .reads
                .fields
                .iter()
                .zip(&compiled.reads.positions)
                .map(|(field, &position)| bind(batch, field, position));
            let columns = columns.collect::<Result<Vec<_>>>()?;
            let results = compiled.run_in_batches(columns, batch.num_rows(), &self.context())?;
            compiled.output.batch(results, batch.num_rows())
        })
    }

    /// The results for one row, from and to any types that serde knows, `serde_json::Value` among them.
    ///
    /// Dates, timestamps and decimals are read from strings or numbers, and come back as strings unless the result's
    /// type asks for a number.
    pub fn evaluate_row<T: DeserializeOwned>(&self, row: &impl Serialize) -> Result<T> {
        let compiled = &*self.compiled;
        guarded(|| {
            let mut writer =
                ColumnWriter::of_required(&compiled.reads.fields, &compiled.reads.required, &compiled.settings)?;
            writer.push(row)?;
            read_row(compiled.run_row(&writer.finish_rows()?, &self.context())?, &compiled.schema)
        })
    }

    /// The results for one row that has a value for each of [`columns_read`](Self::columns_read).
    pub fn evaluate_values(&self, row: &[Value]) -> Result<Vec<Value>> {
        let compiled = &*self.compiled;
        guarded(|| {
            check_row_length(row, &compiled.reads.fields)?;
            let columns =
                row.iter().zip(compiled.reads.fields.iter()).map(|(value, field)| column_of_values(&[value], field));
            compiled.run_row(&columns.collect::<Result<Vec<_>>>()?, &self.context())
        })
    }
}

impl std::fmt::Debug for Projection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Projection({:?} -> {:?})", self.compiled.reads.fields, self.compiled.schema)
    }
}

/// The column of `batch` that `field` names. It is looked for at `position` first.
fn bind(batch: &RecordBatch, field: &Field, position: usize) -> Result<ArrayRef> {
    let column = batch.column(find_field(batch.schema_ref().fields(), &field.name, position, &field.name)?);
    check_not_null(column, field, None, &field.name)?;
    Ok(column.clone())
}

/// Whether the strings in what is required of `column` are UTF-8.
fn is_clean(column: &ArrayRef, data_type: &DataType, required: &RequiredFields) -> bool {
    let (RequiredFields::Only(used), DataType::Struct(fields), Some(structs)) =
        (required, data_type, column.as_struct_opt())
    else {
        return has_clean_strings(column);
    };
    used.iter().all(|(&at, required)| {
        let found = find_field(structs.fields(), &fields[at].name, at, "");
        found.ok().is_none_or(|found| is_clean(structs.column(found), &fields[at].data_type, required))
    })
}

impl Compiled {
    fn run(&self, columns: Columns<'_>, rows: usize, context: &Context) -> Result<Vec<ArrayRef>> {
        if self.lists_errors {
            self.projector.run_listing_errors(columns, rows, context)
        } else {
            self.projector.run(columns, rows, context)
        }
    }

    /// Checks the strings that are read of each column that `is_due`, and clears bad bytes under its NULLs.
    fn clean(&self, columns: &mut [ArrayRef], is_due: impl Fn(&ArrayRef) -> bool) -> Result<()> {
        for (position, required) in &self.reads.unchecked_strings {
            let column = &mut columns[*position];
            let field = &self.reads.fields[*position];
            if is_due(column) && !is_clean(column, &field.data_type, required) {
                *column = clean_strings(column, &field.name)?;
            }
        }
        Ok(())
    }

    fn run_row(&self, columns: &[ArrayRef], context: &Context) -> Result<Vec<Value>> {
        let run = || self.run(Columns::Own(columns), 1, context);
        let results = layout::with_room(self.settings.max_value_bytes(), run)?;
        Ok(results
            .iter()
            .zip(self.schema.iter())
            .map(|(array, field)| Value::read(array, &field.data_type, 0))
            .collect())
    }

    /// The results for one batch, or `None` if its values are so large that it should have fewer rows.
    fn run_if_it_fits(&self, columns: &[ArrayRef], rows: usize, context: &Context) -> Result<Option<Vec<ArrayRef>>> {
        context.check_cancelled()?;
        let run = || self.run(Columns::Declared(columns), rows, context);
        if rows <= 1 || self.projector.is_volatile() {
            return layout::with_room(self.settings.max_value_bytes(), run).map(Some);
        }
        match layout::with_room(self.settings.batch_bytes(), run) {
            Err(error) if error.is(RESULT_TOO_LARGE) => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// Cuts the input into batches, and runs all expressions over one, while it is in cache, before the next.
    fn run_in_batches(&self, mut columns: Vec<ArrayRef>, rows: usize, context: &Context) -> Result<Vec<ArrayRef>> {
        let batch_size = self.settings.batch_rows();
        // A plain column is checked as its batches come into the cache. The batches of others may share their strings.
        let is_checked_later = |column: &ArrayRef| rows > batch_size && column.data_type().is_string();
        self.clean(&mut columns, |column| !is_checked_later(column))?;
        if rows <= batch_size
            && let Some(results) = self.run_if_it_fits(&columns, rows, context)?
        {
            return Ok(results);
        }
        let mut pieces = vec![Vec::new(); self.schema.len()];
        let mut start = 0;
        let mut max_length = if rows <= batch_size { rows.div_ceil(4) } else { batch_size };
        while start < rows {
            let length = max_length.min(rows - start);
            let mut batch: Vec<ArrayRef> = columns.iter().map(|column| column.slice(start, length)).collect();
            self.clean(&mut batch, is_checked_later)?;
            let results = self.run_if_it_fits(&batch, length, context).map_err(|error| error.after_rows(start as u64));
            let Some(results) = results? else {
                max_length = length.div_ceil(4);
                continue;
            };
            for (pieces, result) in pieces.iter_mut().zip(results) {
                pieces.push(result);
            }
            start += length;
            max_length = batch_size.min(max_length + max_length.div_ceil(16));
        }
        let whole = |(position, pieces): (usize, Vec<ArrayRef>)| match self.projector.passed(position) {
            Some(input) => Ok(columns[input].clone()),
            None => layout::concat(&pieces),
        };
        pieces.into_iter().enumerate().map(whole).collect()
    }
}

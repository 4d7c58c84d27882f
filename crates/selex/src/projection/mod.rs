//! The embedded form: expressions that are compiled once and evaluated on the caller's thread.

mod builder;
mod predicate;

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::SchemaRef;
pub use builder::ProjectionBuilder;
pub use predicate::Predicate;
use selex_eval::{Columns, Projector};
use selex_expr::kernel::Context;
use selex_planner::Required;
use selex_types::arrow::{check_not_null, clean_strings, find_field, has_clean_strings};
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
pub struct Projection(Arc<Compiled>);

struct Compiled {
    /// The input columns that are read, with the position of each in the schema.
    reads: StructType,
    positions: Vec<usize>,
    needs: Vec<Required>,
    /// Which of `reads`, and what of each, may hold strings that are not UTF-8.
    checked: Vec<(usize, Required)>,
    projector: Projector,
    lists_errors: bool,
    output: Output,
    schema: StructType,
    settings: Arc<Settings>,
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
        self.0.output.schema.clone()
    }

    /// The schema of the results, in Spark's terms.
    pub fn spark_schema(&self) -> &StructType {
        &self.0.schema
    }

    /// The input columns that are read. A batch needs no others.
    pub fn columns_read(&self) -> &StructType {
        &self.0.reads
    }

    /// Whether the same rows always give the same results, the clock aside.
    pub fn is_deterministic(&self) -> bool {
        !self.0.projector.is_volatile()
    }

    /// The results for `batch`. Its columns and nested fields bind by name, in any Arrow layout of their types.
    pub fn evaluate(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        let compiled = &*self.0;
        guarded(|| {
            let columns =
                compiled.reads.iter().zip(&compiled.positions).map(|(field, &position)| bind(batch, field, position));
            let columns = columns.collect::<Result<Vec<_>>>()?;
            compiled.output.batch(compiled.run_in_strips(columns, batch.num_rows())?, batch.num_rows())
        })
    }

    /// The results for one row, from and to any types that serde knows, `serde_json::Value` among them.
    ///
    /// Dates, timestamps and decimals are read from strings or numbers, and come back as strings unless the result's
    /// type asks for a number.
    pub fn evaluate_row<T: DeserializeOwned>(&self, row: &impl Serialize) -> Result<T> {
        let compiled = &*self.0;
        guarded(|| {
            let mut writer = ColumnWriter::of_needed(&compiled.reads, &compiled.needs, &compiled.settings)?;
            writer.push(row)?;
            read_row(compiled.run_row(&writer.finish_rows()?)?, &compiled.schema)
        })
    }

    /// The results for one row that has a value for each of [`columns_read`](Self::columns_read).
    pub fn evaluate_values(&self, row: &[Value]) -> Result<Vec<Value>> {
        let compiled = &*self.0;
        guarded(|| {
            check_row_length(row, &compiled.reads)?;
            let columns = row.iter().zip(compiled.reads.iter()).map(|(value, field)| column_of_values(&[value], field));
            compiled.run_row(&columns.collect::<Result<Vec<_>>>()?)
        })
    }
}

impl std::fmt::Debug for Projection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Projection({:?} -> {:?})", self.0.reads, self.0.schema)
    }
}

fn bind(batch: &RecordBatch, field: &Field, position: usize) -> Result<ArrayRef> {
    let column = batch.column(find_field(batch.schema_ref().fields(), &field.name, position, &field.name)?);
    check_not_null(column, field, None, &field.name)?;
    Ok(column.clone())
}

/// Whether the strings in what is needed of `column` are UTF-8.
fn is_clean(column: &ArrayRef, data_type: &DataType, need: &Required) -> bool {
    let (Required::Fields(used), DataType::Struct(fields), Some(structs)) = (need, data_type, column.as_struct_opt())
    else {
        return has_clean_strings(column);
    };
    used.iter().all(|(&at, need)| {
        let found = find_field(structs.fields(), &fields[at].name, at, "");
        found.ok().is_none_or(|found| is_clean(structs.column(found), &fields[at].data_type, need))
    })
}

impl Compiled {
    fn run(&self, columns: Columns<'_>, rows: usize, context: &Context) -> Result<Vec<ArrayRef>> {
        match self.lists_errors {
            true => self.projector.run_listing_errors(columns, rows, context),
            false => self.projector.run(columns, rows, context),
        }
    }

    fn clean(&self, columns: &mut [ArrayRef], is_due: impl Fn(&ArrayRef) -> bool) -> Result<()> {
        for (position, need) in &self.checked {
            let (column, field) = (&mut columns[*position], &self.reads[*position]);
            if is_due(column) && !is_clean(column, &field.data_type, need) {
                *column = clean_strings(column, &field.name)?;
            }
        }
        Ok(())
    }

    fn run_row(&self, columns: &[ArrayRef]) -> Result<Vec<Value>> {
        let results = self.run(Columns::Own(columns), 1, &Context::default())?;
        Ok(results
            .iter()
            .zip(self.schema.iter())
            .map(|(array, field)| Value::read(array, &field.data_type, 0))
            .collect())
    }

    /// Runs all expressions over one batch, while it is in cache, before the next.
    fn run_in_strips(&self, mut columns: Vec<ArrayRef>, rows: usize) -> Result<Vec<ArrayRef>> {
        let (strip, context) = (self.settings.batch_rows(), Context::default());
        // A plain column is checked as its batches come into the cache. The batches of others may share their strings.
        let is_checked_later = |column: &ArrayRef| rows > strip && column.data_type().is_string();
        self.clean(&mut columns, |column| !is_checked_later(column))?;
        if rows <= strip {
            return self.run(Columns::Declared(&columns), rows, &context);
        }
        let mut pieces = vec![Vec::new(); self.schema.len()];
        for start in (0..rows).step_by(strip) {
            let length = strip.min(rows - start);
            let mut strips: Vec<ArrayRef> = columns.iter().map(|column| column.slice(start, length)).collect();
            self.clean(&mut strips, is_checked_later)?;
            let results = self
                .run(Columns::Declared(&strips), length, &context)
                .map_err(|error| error.after_rows(start as u64))?;
            pieces.iter_mut().zip(results).for_each(|(pieces, result)| pieces.push(result));
        }
        let whole = |(position, pieces): (usize, Vec<ArrayRef>)| match self.projector.passed(position) {
            Some(input) => Ok(columns[input].clone()),
            None => layout::concat(&pieces),
        };
        pieces.into_iter().enumerate().map(whole).collect()
    }
}

//! One condition in the embedded form.

use arrow_array::cast::AsArray;
use arrow_array::{Array, BooleanArray, RecordBatch};
use arrow_select::filter::filter_record_batch;
use selex_types::arrow::import;
use selex_types::condition::DATATYPE_MISMATCH;
use selex_types::{DataType, Error, Field, Result, bail, guarded};

use super::Projection;
use crate::IntoSchema;

/// A condition, compiled against a schema. See [`Projection`], whose rules it shares.
#[derive(Clone, Debug)]
pub struct Predicate(Projection);

impl Predicate {
    /// Compiles `condition` for rows of `schema`. For options, see [`Projection::builder`].
    pub fn compile(schema: impl IntoSchema, condition: &str) -> Result<Predicate> {
        Projection::builder(schema).compile_predicate(condition)
    }

    /// True, false or NULL for each row.
    pub fn evaluate(&self, batch: &RecordBatch) -> Result<BooleanArray> {
        Ok(import(self.0.evaluate(batch)?.column(0), &DataType::Boolean, "the condition")?.as_boolean().clone())
    }

    /// The rows for which the condition is true.
    pub fn filter(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        guarded(|| Ok(filter_record_batch(batch, &self.evaluate(batch)?)?))
    }

    /// The rows for which the condition is false or NULL.
    pub fn violations(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        let flags = self.evaluate(batch)?;
        let holds = match flags.nulls() {
            Some(nulls) => flags.values() & nulls.inner(),
            None => flags.values().clone(),
        };
        guarded(|| Ok(filter_record_batch(batch, &BooleanArray::new(!&holds, None))?))
    }
}

impl TryFrom<Projection> for Predicate {
    type Error = Error;

    fn try_from(projection: Projection) -> Result<Predicate> {
        match projection.spark_schema() {
            schema if matches!(schema[..], [Field { data_type: DataType::Boolean, .. }]) => Ok(Predicate(projection)),
            schema => {
                bail!(DATATYPE_MISMATCH::FILTER_NOT_BOOLEAN, "A condition is one BOOLEAN, and this is {schema:?}.")
            }
        }
    }
}

//! The rows of a cached frame, which outlive the query that computed them.

use std::sync::Arc;

use arrow_schema::Schema;
use selex_planner::{Memory, Morsel, Morsels, Plan, ScanRequest, Source, Statistics};
use selex_types::arrow::{export_batch, field_to_arrow};
use selex_types::{Field, Result, StructType};

use super::store::{Store, StoredRows};
use crate::{Batch, Execution};

/// All the rows of a plan. They count against the session's budget until the last clone is dropped.
#[derive(Clone)]
pub struct CachedRows {
    /// A leaf that gives them.
    pub plan: Plan,
    /// How much of them is in memory. The rest is in a spill file.
    pub bytes: usize,
    _rows: StoredRows,
}

impl Execution {
    /// Runs `plan`, which must have been prepared, and keeps up to `most_bytes` of its rows in memory.
    pub fn cache(&self, plan: &Plan, most_bytes: usize) -> Result<CachedRows> {
        let store = Store::with_at_most(most_bytes, self)?;
        // The id of a value goes by the addresses of its tables, which another table may have once `plan` is dropped.
        let execution = Execution { values: Arc::default(), ..self.clone() };
        let rows = execution.materialize(plan, &store)?;
        let schema: StructType = plan.output().iter().map(|column| column.field.clone()).collect();
        let plan = match rows.in_memory() {
            Some(batches) => {
                let batches = batches.into_iter().map(|batch| (batch.columns, batch.rows)).collect();
                Plan::memory(Memory { batches, host_schema: None }, &schema)
            }
            None => {
                let schema = schema.iter().map(|field| Field { nullable: true, ..field.clone() }).collect();
                Plan::scan(Arc::new(SpilledTable { schema, rows: rows.clone() }))
            }
        };
        Ok(CachedRows { plan, bytes: store.bytes(), _rows: rows })
    }
}

/// Rows of which some are on disk.
struct SpilledTable {
    schema: StructType,
    rows: StoredRows,
}

impl Source for SpilledTable {
    fn schema(&self) -> &StructType {
        &self.schema
    }

    fn statistics(&self, _: &[usize]) -> Statistics {
        Statistics::of_rows(self.rows.rows() as u64)
    }

    fn scan(&self, request: &ScanRequest) -> Result<Morsels> {
        let positions = request.positions.clone();
        let fields = positions.iter().map(|&position| field_to_arrow(&self.schema[position]));
        let schema = Arc::new(Schema::new(Vec::from_iter(fields)));
        let export = Arc::new(move |batch: Batch| {
            let columns = Vec::from_iter(positions.iter().map(|&position| batch.columns[position].clone()));
            export_batch(&schema, &columns, batch.rows)
        });
        Ok(Box::new(self.rows.morsels().map(move |morsel| {
            let export = export.clone();
            Ok(Box::new(morsel?.map(move |batch| export(batch?))) as Morsel)
        })))
    }
}

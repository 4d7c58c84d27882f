//! Gives rows to a sink. Threads encode the batches that they compute, and the caller appends the pieces in order.

use std::iter;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use selex_planner::{Attribute, SinkState, Task, Workers, Write};
use selex_types::arrow::{export_batch, schema_to_arrow};
use selex_types::{Result, StructType, layout, with_stack};

use crate::{Batch, Execution, Stream};

/// The piece that a thread is encoding, once it has had a batch.
#[derive(Default)]
struct Run {
    piece: Option<SinkState>,
    rows: usize,
}

impl Execution {
    /// Writes now, and gives the number of rows.
    pub(crate) fn write(&self, write: &Write, output: &[Attribute]) -> Result<Stream> {
        let rows = self.write_rows(write)?;
        let count = Batch::new(vec![layout::primitive(vec![rows as i64], None)], 1);
        // The write is committed, so a cancellation that comes now must not report it as failed.
        let uncancellable = Execution { context: Arc::default(), ..self.clone() };
        Ok(Stream::of_batches(&uncancellable, Stream::own_columns(output), iter::once(Ok(count))))
    }

    fn write_rows(&self, write: &Write) -> Result<usize> {
        let sink = &write.sink;
        let schema: StructType = write.columns.iter().map(|column| column.field.clone()).collect();
        let Some(mut output) = sink.open(&schema)? else { return Ok(0) };
        let input = with_stack(|| self.stream(&write.input))?.select(&write.columns)?.imported();

        let arrow_schema = Arc::new(schema_to_arrow(&schema));
        let encoder = sink.clone();
        let encode = move |run: &mut Run, batch: Batch| {
            run.rows += batch.rows;
            let batch = if encoder.takes_engine_layouts() {
                RecordBatch::from(layout::structure(batch.columns, None, batch.rows).as_struct())
            } else {
                export_batch(&arrow_schema, &batch.columns, batch.rows)?
            };
            encoder.encode(run.piece.get_or_insert_with(|| encoder.new_piece()), batch)
        };
        let sealer = sink.clone();
        let seal = move |run: &mut Run| match &mut run.piece {
            Some(piece) => sealer.seal(piece),
            None => Ok(()),
        };

        let workers = self.workers();
        let mut rows = 0;
        for run in input.map_runs(encode, seal) {
            let run = run?;
            rows += run.rows;
            if let Some(piece) = run.piece {
                sink.append(&mut output, piece, &workers)?;
            }
        }
        self.context.check_cancelled()?;
        sink.commit(output, &workers)?;
        Ok(rows)
    }

    /// The threads of this query, for code that does not know the executor.
    pub fn workers(&self) -> Workers {
        let execution = self.clone();
        Workers::new(move |tasks| Box::new(execution.map_in_order(tasks, |task: Task| task())))
    }
}

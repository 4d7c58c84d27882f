//! What the tables of a grouping take in: rows of the input, or the states of groups that were aggregated elsewhere.

use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_buffer::ScalarBuffer;
use selex_expr::aggregate::Accumulator;
use selex_types::{Result, layout};

use crate::Batch;

#[derive(Clone)]
pub(super) struct Piece {
    pub batch: Batch,
    pub content: Content,
    /// The positions of the calls that it is for.
    pub calls: Arc<[usize]>,
}

/// What follows the leading columns of a piece.
#[derive(Clone)]
pub(super) enum Content {
    /// The columns that its calls read.
    Rows,
    /// The exported states of each of its calls.
    States,
    /// No column, as its one row is the first group of these. Only a grouping without keys gets such a piece.
    Accumulators(Arc<[Box<dyn Accumulator>]>),
}

impl Piece {
    pub(super) fn size(&self) -> usize {
        self.batch.size()
    }

    pub(super) fn with_batch(&self, batch: Batch) -> Piece {
        Piece { batch, content: self.content.clone(), calls: self.calls.clone() }
    }

    /// The same piece without dictionaries, to be held or spilled.
    pub(super) fn decoded(&self) -> Result<Piece> {
        let columns = self.batch.columns.iter().map(layout::decode).collect::<Result<_>>()?;
        Ok(self.with_batch(Batch::new(columns, self.batch.rows)))
    }

    /// Some of its rows, which ascend.
    pub(super) fn take(&self, rows: &ScalarBuffer<u32>) -> Result<Piece> {
        if rows.len() == self.batch.rows {
            return Ok(self.clone());
        }
        let columns =
            self.batch.columns.iter().map(|column| layout::take(column, rows.clone())).collect::<Result<_>>()?;
        Ok(self.with_batch(Batch::new(columns, rows.len())))
    }

    /// Whether the columns of both mean the same.
    pub(super) fn is_like(&self, other: &Piece) -> bool {
        let are_alike = matches!(
            (&self.content, &other.content),
            (Content::Rows, Content::Rows) | (Content::States, Content::States)
        );
        are_alike && self.calls == other.calls
    }

    /// `pieces` as one. There are some, and they are alike and decoded.
    pub(super) fn concat(pieces: &[Piece]) -> Result<Piece> {
        let mut columns = Vec::new();
        for column in 0..pieces[0].batch.columns.len() {
            let chunks: Vec<ArrayRef> = pieces.iter().map(|piece| piece.batch.columns[column].clone()).collect();
            columns.push(layout::concat(&chunks)?);
        }
        Ok(pieces[0].with_batch(Batch::new(columns, pieces.iter().map(|piece| piece.batch.rows).sum())))
    }
}

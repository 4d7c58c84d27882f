//! A batch of rows on its way through the operators.

use arrow_array::ArrayRef;
use arrow_buffer::{BooleanBuffer, ScalarBuffer};
use selex_types::{Error, layout};

/// Some rows of a [`Stream`](crate::Stream), with an array for each of its columns.
#[derive(Clone)]
pub struct Batch {
    pub columns: Vec<ArrayRef>,
    pub rows: usize,
    pub(crate) origin: Origin,
}

/// How the rows of a batch lie in the input, so that an error can name its row there.
#[derive(Clone, Default)]
pub(crate) struct Origin {
    /// The rows of input that are done with once this batch is.
    pub(crate) consumed: usize,
    picks: Vec<Pick>,
}

/// How an operator chose its rows from those that it was given.
#[derive(Clone)]
pub(crate) enum Pick {
    From(usize),
    Kept(BooleanBuffer),
    Rows(ScalarBuffer<u32>),
}

impl Batch {
    /// Rows that count as input of their own.
    pub fn new(columns: Vec<ArrayRef>, rows: usize) -> Batch {
        Batch { columns, rows, origin: Origin { consumed: rows, picks: Vec::new() } }
    }

    /// The same rows with other columns.
    pub fn with_columns(&self, columns: Vec<ArrayRef>) -> Batch {
        Batch { columns, rows: self.rows, origin: self.origin.clone() }
    }

    /// About how many bytes the columns have, without the entries of dictionaries.
    pub fn size(&self) -> usize {
        self.columns.iter().map(|column| layout::size(column)).sum()
    }

    /// `length` rows from `start`.
    pub fn slice(&self, start: usize, length: usize) -> Batch {
        let columns = self.columns.iter().map(|column| column.slice(start, length)).collect();
        self.picked(columns, length, Pick::From(start), start + length == self.rows)
    }

    /// Rows that were picked from this batch. Only the last batch that is made of it `finishes` it.
    pub(crate) fn picked(&self, columns: Vec<ArrayRef>, rows: usize, pick: Pick, finishes: bool) -> Batch {
        let picks = self.origin.picks.iter().cloned().chain([pick]).collect();
        Batch { columns, rows, origin: Origin { consumed: if finishes { self.origin.consumed } else { 0 }, picks } }
    }

    /// `error`, whose row is one of this batch, with that row counted as the input counts it.
    pub fn locate(&self, error: Error) -> Error {
        let Some(row) = error.row() else { return error };
        let row = self.origin.picks.iter().rev().fold(row as usize, |row, pick| match pick {
            Pick::From(start) => start + row,
            Pick::Kept(kept) => kept.set_indices().nth(row).unwrap_or(row),
            Pick::Rows(rows) => rows.get(row).map_or(row, |&picked| picked as usize),
        });
        error.at_row(row as u64)
    }
}

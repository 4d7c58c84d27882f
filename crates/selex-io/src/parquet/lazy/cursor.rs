//! Goes through some rows of a row group a batch at a time, and decodes a column only when it is asked for.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::ArrayRef;
use selex_planner::{Advance, Cursor, Dictionary};
use selex_types::{Result, StructType, layout};

use super::RowGroup;
use super::fallback::Fallback;
use crate::parquet::decode::{ColumnReader, Fault};

/// A dictionary is used if each of its entries stands for at least this many of the rows that are read.
const LEAST_REPEATS: usize = 2;

/// Its columns are those of the scan, and then the number of each row in its file.
pub(super) struct RowGroupCursor {
    group: Arc<RowGroup>,
    /// The rows of the present batch, and the end of this morsel, in the row group.
    batch: Range<usize>,
    end: usize,
    /// The rows of earlier row groups that were skipped, and have not been reported.
    skipped: usize,
    columns: Vec<Decoder>,
    fallbacks: Vec<Fallback>,
}

enum Decoder {
    Own(ColumnReader),
    /// The column at `place` in the fallback of this `number`.
    Fallback {
        number: usize,
        place: usize,
    },
}

impl RowGroupCursor {
    pub(super) fn new(group: Arc<RowGroup>, rows: Range<usize>, skipped: usize) -> RowGroupCursor {
        let mut columns = Vec::with_capacity(group.chunks.len());
        let mut others = Vec::new();
        for (chunk, field) in group.chunks.iter().zip(group.plan.file.scan.columns.iter()) {
            match chunk {
                Some(chunk) => columns.push(Decoder::Own(ColumnReader::new(chunk.clone()))),
                None => {
                    columns.push(Decoder::Fallback { number: 0, place: others.len() });
                    others.push(field.clone());
                }
            }
        }
        let fallbacks = vec![Fallback::new(others.into())];
        RowGroupCursor { group, batch: rows.start..rows.start, end: rows.end, skipped, columns, fallbacks }
    }

    /// The next rows that are worth reading, which are none at the end.
    fn next_batch(&self) -> Range<usize> {
        let none = self.end..self.end;
        if self.batch.end == self.end {
            return none;
        }
        let reading = self.group.reading();
        let next = reading.candidates.partition_point(|rows| rows.end <= self.batch.end);
        let Some(rows) = reading.candidates.get(next).filter(|rows| rows.start < self.end) else { return none };
        let start = rows.start.max(self.batch.end);
        let mut end = (start + 1).next_multiple_of(reading.batch_rows).min(rows.end).min(self.end);
        // The size of a batch goes by averages, and some pages may have far longer strings than the rest.
        for column in &self.columns {
            if let Decoder::Own(reader) = column {
                end = reader.chunk.end_within(start..end, self.group.plan.file.scan.batch_bytes).unwrap_or(end);
            }
        }
        start..end
    }

    /// Runs `decode`, unless the column is one for the `parquet` crate, or turns out to be.
    fn decode<T>(
        &mut self,
        column: usize,
        decode: impl FnOnce(&mut ColumnReader, Range<usize>) -> Result<T, Fault>,
    ) -> Result<Option<T>> {
        let Some(Decoder::Own(reader)) = self.columns.get_mut(column) else { return Ok(None) };
        let file = &self.group.plan.file;
        let field = &file.scan.columns[column];
        match decode(reader, self.batch.clone()) {
            Ok(decoded) => Ok(Some(decoded)),
            Err(Fault::Failed(error)) => Err(error),
            Err(Fault::Damaged(cause)) => {
                Err(file.input.unreadable(format_args!("its column `{}` is damaged: {cause}", field.name)))
            }
            Err(Fault::Unsupported) => {
                self.columns[column] = Decoder::Fallback { number: self.fallbacks.len(), place: 0 };
                self.fallbacks.push(Fallback::new(StructType::from(vec![field.clone()])));
                Ok(None)
            }
        }
    }

    /// The most entries that a dictionary may have to be worth its use, if `rows` rows of each batch are read.
    fn most_entries(&self, rows: usize) -> usize {
        let rows_in_group = self.group.metadata().num_rows() as usize;
        rows_in_group.saturating_mul(rows) / self.batch.len() / LEAST_REPEATS
    }

    fn row_indexes(&self, selection: Option<&[u32]>) -> ArrayRef {
        let first = self.group.first_row as i64 + self.batch.start as i64;
        let indexes: Vec<i64> = match selection {
            Some(selection) => selection.iter().map(|&row| first + i64::from(row)).collect(),
            None => (first..).take(self.batch.len()).collect(),
        };
        layout::primitive(indexes, None)
    }
}

impl Cursor for RowGroupCursor {
    fn advance(&mut self) -> Result<Advance> {
        let batch = self.next_batch();
        let skipped = std::mem::take(&mut self.skipped) + (batch.start - self.batch.end);
        for column in &mut self.columns {
            if let Decoder::Own(reader) = column {
                reader.move_to(batch.start);
            }
        }
        self.batch = batch;
        Ok(Advance { skipped, rows: self.batch.len() })
    }

    fn read(&mut self, column: usize, selection: Option<&[u32]>) -> Result<ArrayRef> {
        let most_entries = self.most_entries(selection.map_or(self.batch.len(), <[u32]>::len));
        let decoded = self.decode(column, |reader, batch| {
            if reader.chunk.value_type.has_lengths() && reader.entries(batch.clone(), most_entries)?.is_some() {
                return reader.read_coded(batch, selection);
            }
            reader.read(batch, selection)
        })?;
        match (decoded, self.columns.get(column)) {
            (Some(decoded), _) => Ok(decoded),
            (None, Some(&Decoder::Fallback { number, place })) => {
                self.fallbacks[number].read(&self.group, place, self.batch.clone(), selection)
            }
            (None, _) => Ok(self.row_indexes(selection)),
        }
    }

    fn dictionary(&mut self, column: usize, rows: usize) -> Result<Option<Dictionary>> {
        let most_entries = self.most_entries(rows);
        let dictionary = self.decode(column, |reader, batch| {
            let may_have_nulls = reader.chunk.may_have_nulls;
            Ok(reader.entries(batch, most_entries)?.map(|entries| Dictionary { entries, may_have_nulls }))
        })?;
        Ok(dictionary.flatten())
    }

    fn read_coded(&mut self, column: usize, selection: Option<&[u32]>) -> Result<ArrayRef> {
        match self.decode(column, |reader, batch| reader.read_coded(batch, selection))? {
            Some(coded) => Ok(coded),
            None => self.read(column, selection),
        }
    }
}

//! Reads the rows of a column chunk for one batch after another, and holds only the pages of the present one.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_buffer::{NullBuffer, NullBufferBuilder};
use selex_types::layout;

use super::Decoded;
use super::chunk::Chunk;
use super::page::{DataPage, PageRows};

pub(in crate::parquet) struct ColumnReader {
    pub(in crate::parquet) chunk: Arc<Chunk>,
    pages: Vec<DataPage>,
}

/// In each method, `batch` is some rows of the row group, and a `selection` counts from its start.
impl ColumnReader {
    pub(in crate::parquet) fn new(chunk: Arc<Chunk>) -> ColumnReader {
        ColumnReader { chunk, pages: Vec::new() }
    }

    /// Drops the pages that end before `row`.
    pub(in crate::parquet) fn move_to(&mut self, row: usize) {
        self.pages.retain(|page| page.header.end_row() > row);
    }

    /// The dictionary, if it has at most `most_entries` entries, and all the rows of `batch` have codes.
    pub(in crate::parquet) fn entries(&self, batch: Range<usize>, most_entries: usize) -> Decoded<Option<ArrayRef>> {
        if self.chunk.dictionary_header()?.is_none_or(|header| header.count > most_entries) {
            return Ok(None);
        }
        let mut row = batch.start;
        while row < batch.end {
            let header = self.chunk.page_of(row)?;
            if !header.has_codes() {
                return Ok(None);
            }
            row = header.end_row();
        }
        self.chunk.entries().map(Some)
    }

    /// The selected rows as a dictionary. They must have [`entries`](Self::entries).
    pub(in crate::parquet) fn read_coded(
        &mut self,
        batch: Range<usize>,
        selection: Option<&[u32]>,
    ) -> Decoded<ArrayRef> {
        /// Codes are spread over NULLs a word of rows at a time.
        const SLACK: usize = 64;
        let mut codes = Vec::with_capacity(selection.map_or(batch.len(), <[u32]>::len) + SLACK);
        let nulls = self.each_page(batch, selection, |chunk, page, rows| page.read_codes(chunk, rows, &mut codes))?;
        Ok(layout::dictionary(self.chunk.entries()?, codes.into(), nulls)?)
    }

    /// The selected rows, each with its own value.
    pub(in crate::parquet) fn read(&mut self, batch: Range<usize>, selection: Option<&[u32]>) -> Decoded<ArrayRef> {
        let mut builder = self.chunk.value_type.builder(selection.map_or(batch.len(), <[u32]>::len));
        let mut scratch = Vec::new();
        let nulls =
            self.each_page(batch, selection, |chunk, page, rows| page.read(chunk, rows, &mut *builder, &mut scratch))?;
        self.chunk.value_type.finish(builder, nulls)
    }

    /// Calls `read` for each page that has a selected row, and joins the NULLs that it returns.
    fn each_page(
        &mut self,
        batch: Range<usize>,
        selection: Option<&[u32]>,
        mut read: impl FnMut(&Chunk, &mut DataPage, PageRows<'_>) -> Decoded<Option<NullBuffer>>,
    ) -> Decoded<Option<NullBuffer>> {
        let count = selection.map_or(batch.len(), <[u32]>::len);
        let mut nulls = NullBufferBuilder::new(count);
        let mut listed = Vec::new();
        while nulls.len() < count {
            let done = nulls.len();
            let row = batch.start + selection.map_or(done, |selection| selection[done] as usize);
            let loaded = self.load(row)?;
            let page = &mut self.pages[loaded];
            let first_row = page.header.first_row;
            let end_row = page.header.end_row().min(batch.end);
            let rows = match selection {
                None => PageRows::Range(row - first_row..end_row - first_row),
                Some(selection) => {
                    let end = selection.partition_point(|&row| batch.start + (row as usize) < end_row);
                    // The page may start before or after the batch does.
                    let shift = batch.start.wrapping_sub(first_row) as u32;
                    listed.clear();
                    listed.extend(selection[done..end].iter().map(|row| row.wrapping_add(shift)));
                    PageRows::Listed(&mut listed)
                }
            };
            let taken = rows.count();
            match read(&self.chunk, page, rows)? {
                Some(more) => nulls.append_buffer(&more),
                None => nulls.append_n_non_nulls(taken),
            }
        }
        Ok(nulls.finish())
    }

    /// Where the page of `row` is among those that are held.
    fn load(&mut self, row: usize) -> Decoded<usize> {
        let place = self.pages.partition_point(|page| page.header.end_row() <= row);
        if self.pages.get(place).is_none_or(|page| page.header.first_row > row) {
            self.pages.insert(place, DataPage::load(&self.chunk, self.chunk.page_of(row)?)?);
        }
        Ok(place)
    }
}

//! Values of any type that outlive their batch, as those of `first`, `max_by` or `collect_list` must.
//!
//! Boxing each value would allocate for every row, and keeping whole batches would hold on to rows that nobody wants.
//! So a [`Keeper`] notes the rows of a batch that some group wants, and copies just those into one Arrow column. A
//! [`Cell`] is a counted reference to a row of that column, which is freed with its last cell.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::HashMap;
use selex_expr::prelude::*;

/// The rows that were kept of one batch.
struct Kept {
    values: OnceLock<ArrayRef>,
    counted_in: KeptBytes,
}

impl Drop for Kept {
    fn drop(&mut self) {
        if let Some(values) = self.values.get() {
            self.counted_in.0.fetch_sub(layout::size(values), Ordering::Relaxed);
        }
    }
}

/// The bytes of the columns that the keepers of one accumulator have made, and that some cell still refers to.
#[derive(Clone, Default)]
pub(crate) struct KeptBytes(Arc<AtomicUsize>);

impl KeptBytes {
    pub(crate) fn get(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }
}

/// One value that a [`Keeper`] has kept.
#[derive(Clone)]
pub(crate) struct Cell {
    column: Arc<Kept>,
    row: u32,
    /// Roughly its size.
    pub(crate) bytes: u32,
}

/// Notes which rows of a column are wanted, and then copies just those, so that the rest can be freed.
pub(crate) struct Keeper<'a> {
    source: &'a ArrayRef,
    bytes_per_row: u32,
    column: Arc<Kept>,
    rows: Vec<u32>,
}

impl<'a> Keeper<'a> {
    /// Runs `choose`, whose cells have their values once this returns.
    pub(crate) fn of(source: &'a ArrayRef, kept_bytes: &KeptBytes, choose: impl FnOnce(&mut Keeper<'a>)) -> Result<()> {
        let bytes_per_row = (layout::size(source) / source.len().max(1)) as u32;
        let column = Arc::new(Kept { values: OnceLock::new(), counted_in: kept_bytes.clone() });
        let mut keeper = Keeper { source, bytes_per_row, column, rows: Vec::new() };
        choose(&mut keeper);
        let has_cells = Arc::strong_count(&keeper.column) > 1;
        if has_cells {
            let kept = layout::take(keeper.source, keeper.rows)?;
            kept_bytes.0.fetch_add(layout::size(&kept), Ordering::Relaxed);
            keeper.column.values.get_or_init(|| kept);
        }
        Ok(())
    }

    /// A cell that will have the value at `row`.
    pub(crate) fn keep(&mut self, row: usize) -> Cell {
        self.rows.push(row as u32);
        Cell { column: self.column.clone(), row: self.rows.len() as u32 - 1, bytes: self.bytes_per_row }
    }

    /// Makes `cell` the value at `row`. If it was another row of this batch, that one is no longer kept.
    pub(crate) fn replace(&mut self, cell: &mut Option<Cell>, row: usize) {
        match cell {
            Some(own) if Arc::ptr_eq(&own.column, &self.column) => self.rows[own.row as usize] = row as u32,
            _ => *cell = Some(self.keep(row)),
        }
    }
}

/// The column of `cells`, with NULL for `None`.
pub(crate) fn gather<'a>(cells: impl Iterator<Item = Option<&'a Cell>>, data_type: &DataType) -> Result<ArrayRef> {
    let mut columns = vec![layout::all_null(data_type, 1)];
    let mut positions = HashMap::default();
    let mut place = |cell: &Cell| {
        let position = positions.entry(Arc::as_ptr(&cell.column)).or_insert_with(|| {
            columns.push(cell.column.values.get().expect("a keeper fills its cells").clone());
            columns.len() - 1
        });
        (*position, cell.row as usize)
    };
    let picks: Vec<_> = cells.map(|cell| cell.map_or((0, 0), &mut place)).collect();
    layout::interleave(&columns, &picks)
}

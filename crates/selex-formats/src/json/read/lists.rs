//! Reads arrays into a column of arrays, and objects into a column of maps.

use arrow_array::ArrayRef;
use arrow_buffer::OffsetBuffer;
use selex_types::condition::DATATYPE_MISMATCH;
use selex_types::{DataType, MapType, Result, bail, layout, with_stack};

use super::Context;
use super::column::Column;
use super::recovery::recover;
use crate::columns::{Builder, Bytes, Validity, take_leaving_room};
use crate::json::scan::{Broken, Scan, Scanner};

/// A column of arrays.
pub(super) struct ListColumn {
    offsets: Vec<i32>,
    validity: Validity,
    elements: Column,
}

impl ListColumn {
    pub(super) fn new(element: &DataType) -> Result<ListColumn> {
        Ok(ListColumn { offsets: vec![0], validity: Validity::default(), elements: Column::new(element)? })
    }

    /// Appends the array at the scanner.
    #[inline(never)]
    pub(super) fn read(&mut self, scanner: &mut Scanner, context: &mut Context) -> Scan<()> {
        scanner.open_array()?;
        let mut length = 0;
        while scanner.next_element()? {
            self.elements.read(scanner, context)?;
            if scanner.in_object() {
                // The element ended early, at the brace of an object inside it.
                return Err(Broken);
            }
            length += 1;
        }
        self.end_row(length);
        Ok(())
    }

    pub(super) fn holds_structs(&self) -> bool {
        matches!(self.elements, Column::Struct(_))
    }

    /// Appends an array whose only element is the value at the scanner.
    pub(super) fn read_single(&mut self, scanner: &mut Scanner, context: &mut Context) -> Scan<()> {
        self.elements.read(scanner, context)?;
        self.end_row(1);
        Ok(())
    }

    #[inline(always)]
    fn end_row(&mut self, length: usize) {
        self.offsets.push((self.end() + length) as i32);
    }

    /// The number of elements in the rows that have ended.
    #[inline(always)]
    fn end(&self) -> usize {
        self.offsets[self.rows()] as u32 as usize
    }
}

impl Builder for ListColumn {
    #[inline]
    fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    fn pad_to(&mut self, rows: usize) {
        if rows > self.rows() {
            self.validity.set_null(self.rows(), rows);
            self.offsets.resize(rows + 1, self.end() as i32);
        }
    }

    fn truncate(&mut self, rows: usize) {
        self.offsets.truncate(rows + 1);
        self.validity.truncate(rows);
        let end = self.end();
        with_stack(|| self.elements.builder().truncate(end));
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        let nulls = self.validity.finish(self.rows());
        let offsets = take_leaving_room(&mut self.offsets);
        self.offsets.push(0);
        let elements = with_stack(|| self.elements.builder().finish())?;
        layout::to_offset(elements.len())?;
        Ok(layout::list(OffsetBuffer::new(offsets.into()), elements, nulls))
    }
}

/// A column of maps: arrays of values, with a key beside each.
pub(super) struct MapColumn {
    keys: Bytes,
    values: ListColumn,
}

impl MapColumn {
    pub(super) fn new(map: &MapType) -> Result<MapColumn> {
        if !map.key.is_string() {
            bail!(DATATYPE_MISMATCH::INVALID_JSON_MAP_KEY_TYPE, "The keys of JSON are strings, not {}.", map.key);
        }
        Ok(MapColumn { keys: Bytes::strings(), values: ListColumn::new(&map.value)? })
    }

    /// Appends the object at the scanner. If a value cannot be read, neither can the map.
    #[inline(never)]
    pub(super) fn read(&mut self, scanner: &mut Scanner, context: &mut Context) -> Scan<()> {
        scanner.open_object()?;
        let depth = scanner.depth();
        let mut length = 0;
        let mut has_failed = false;
        while scanner.next_member()? {
            scanner.key()?.append_to(&mut self.keys.values);
            self.keys.values.end_value();
            if self.values.elements.read(scanner, context).is_ok() {
                length += 1;
                continue;
            }
            // Spark reads on to the end of the map before it gives it up.
            has_failed = true;
            let end = self.values.end() + length;
            self.values.elements.builder().truncate(end);
            if !recover(scanner, depth)? {
                break;
            }
        }
        if has_failed {
            return Err(Broken);
        }
        self.values.end_row(length);
        Ok(())
    }
}

impl Builder for MapColumn {
    fn rows(&self) -> usize {
        self.values.rows()
    }

    fn pad_to(&mut self, rows: usize) {
        self.values.pad_to(rows);
    }

    fn truncate(&mut self, rows: usize) {
        self.values.truncate(rows);
        self.keys.truncate(self.values.end());
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        let values = layout::Lists::new(&self.values.finish()?);
        Ok(layout::map(values.offsets, self.keys.finish()?, values.elements, values.nulls))
    }
}

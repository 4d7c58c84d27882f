//! Columns of structs, arrays and maps.

use arrow_array::ArrayRef;
use arrow_buffer::{BooleanBufferBuilder, OffsetBuffer};
use selex_types::condition::DATATYPE_MISMATCH;
use selex_types::{DataType, MapType, Result, StructType, bail, layout, with_stack};

use super::Context;
use super::column::Column;
use crate::columns::{Builder, Bytes, Validity, take_leaving_room};
use crate::json::keys::Keys;
use crate::json::scan::{Broken, Scan, Scanner, Token};

/// A column of structs.
pub(super) struct Record {
    keys: Keys,
    members: Vec<Member>,
    rows: usize,
    validity: Validity,
}

/// One field. It is padded only when it next gets a value, so a field that an object lacks costs nothing there.
struct Member {
    column: Column,
    /// The rows of the struct that `column` covers.
    rows: usize,
    /// A row for each value that a repeated key replaced. Those stay in `column` until it is finished.
    replaced: Vec<usize>,
}

impl Record {
    pub(super) fn new(fields: &StructType) -> Result<Record> {
        let member = |data_type| Ok(Member { column: Column::new(data_type)?, rows: 0, replaced: Vec::new() });
        let members = fields.iter().map(|field| member(&field.data_type)).collect::<Result<_>>()?;
        Ok(Record { keys: Keys::of(fields.names()), members, rows: 0, validity: Validity::default() })
    }

    /// Appends the object at the scanner, leaving NULL the fields that cannot be read.
    #[inline(never)]
    pub(super) fn read(&mut self, scanner: &mut Scanner, context: &mut Context) -> Scan<()> {
        scanner.open(true)?;
        let (row, depth) = (self.rows, scanner.depth());
        let mut key = Keys::START;
        while self.keys.advance(scanner, &mut key)? {
            let Some(member) = self.members.get_mut(key) else {
                if context.options.needs_every_key { skip_empty(scanner) } else { scanner.skip_value() }?;
                continue;
            };
            if member.read(row, scanner, context).is_err() {
                member.give_up(row);
                if !recover(scanner, depth)? {
                    break;
                }
            } else if !scanner.in_object() {
                // A struct inside this one ended early, at the brace of an object in an array.
                scanner.resume_object()?;
            }
        }
        self.end_row();
        Ok(())
    }

    /// Reads the field at `position` of the next struct. After a failure, the caller truncates this column.
    #[inline(always)]
    pub(super) fn read_field(&mut self, position: usize, scanner: &mut Scanner, context: &mut Context) -> Scan<()> {
        self.members[position].read(self.rows, scanner, context)
    }

    /// Ends the next struct, whose fields are NULL unless they were read.
    #[inline(always)]
    pub(super) fn end_row(&mut self) {
        self.rows += 1;
    }
}

impl Member {
    #[inline(always)]
    fn read(&mut self, row: usize, scanner: &mut Scanner, context: &mut Context) -> Scan<()> {
        if self.rows != row {
            self.align(row);
        }
        self.column.read(scanner, context).map(|()| self.rows = row + 1)
    }

    /// Prepares for a value at `row`, where earlier rows lacked this field or this row repeats it.
    fn align(&mut self, row: usize) {
        if self.rows > row {
            self.replaced.push(row);
        } else {
            self.column.builder().pad_to(row + self.replaced.len());
        }
        self.rows = row;
    }

    /// Forgets a value that could not be read. An earlier one for the same key then stands.
    #[cold]
    fn give_up(&mut self, row: usize) {
        self.column.builder().truncate(row + self.replaced.len());
        self.rows += usize::from(self.replaced.pop_if(|replaced| *replaced == row).is_some());
    }

    fn truncate(&mut self, rows: usize) {
        self.rows = self.rows.min(rows);
        self.replaced.truncate(self.replaced.partition_point(|&row| row < rows));
        self.column.builder().truncate(self.rows + self.replaced.len());
    }

    fn finish(&mut self, rows: usize) -> Result<ArrayRef> {
        self.rows = 0;
        self.column.builder().pad_to(rows + self.replaced.len());
        let values = self.column.builder().finish()?;
        if self.replaced.is_empty() {
            return Ok(values);
        }
        let mut kept = BooleanBufferBuilder::new(values.len());
        kept.append_n(values.len(), true);
        self.replaced.drain(..).enumerate().for_each(|(earlier, row)| kept.set_bit(row + earlier, false));
        layout::filter(&values, &kept.finish())
    }
}

/// After a member of the object at `depth` could not be read: whether the object has more to read.
#[cold]
fn recover(scanner: &mut Scanner, depth: usize) -> Scan<bool> {
    if !scanner.is_stalled() {
        return scanner.resume_object().map(|()| true);
    }
    if scanner.depth() == depth {
        return Err(Broken);
    }
    scanner.clear_stall();
    Ok(false)
}

/// Passes over a value that the schema has no field for, and notes if that drops data.
fn skip_empty(scanner: &mut Scanner) -> Scan<()> {
    let (at, depth) = (scanner.position(), scanner.depth());
    let is_data = |token| !matches!(token, Token::Null | Token::Array | Token::Object);
    let mut has_data = is_data(scanner.token()?);
    scanner.visit_to(depth, |token| has_data |= is_data(token))?;
    if has_data {
        scanner.fail(at, "no data under a key that the schema lacks");
    }
    Ok(())
}

impl Builder for Record {
    fn rows(&self) -> usize {
        self.rows
    }

    fn pad_to(&mut self, rows: usize) {
        if rows > self.rows {
            self.validity.set_null(std::mem::replace(&mut self.rows, rows), rows);
        }
    }

    fn truncate(&mut self, rows: usize) {
        self.rows = self.rows.min(rows);
        self.validity.truncate(rows);
        with_stack(|| self.members.iter_mut().for_each(|member| member.truncate(self.rows)));
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        let rows = std::mem::take(&mut self.rows);
        let fields = with_stack(|| self.members.iter_mut().map(|member| member.finish(rows)).collect::<Result<_>>())?;
        Ok(layout::structure(fields, self.validity.finish(rows), rows))
    }
}

/// A column of arrays.
pub(super) struct List {
    offsets: Vec<i32>,
    validity: Validity,
    elements: Column,
}

impl List {
    pub(super) fn new(element: &DataType) -> Result<List> {
        Ok(List { offsets: vec![0], validity: Validity::default(), elements: Column::new(element)? })
    }

    /// Appends the array at the scanner.
    #[inline(never)]
    pub(super) fn read(&mut self, scanner: &mut Scanner, context: &mut Context) -> Scan<()> {
        scanner.open(false)?;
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
        self.elements.read(scanner, context).map(|()| self.end_row(1))
    }

    #[inline(always)]
    fn end_row(&mut self, length: usize) {
        self.offsets.push((self.end() + length) as i32);
    }

    #[inline(always)]
    fn end(&self) -> usize {
        self.offsets[self.rows()] as u32 as usize
    }
}

impl Builder for List {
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
        let (nulls, offsets) = (self.validity.finish(self.rows()), take_leaving_room(&mut self.offsets));
        self.offsets.push(0);
        let elements = with_stack(|| self.elements.builder().finish())?;
        layout::to_offset(elements.len())?;
        Ok(layout::list(OffsetBuffer::new(offsets.into()), elements, nulls))
    }
}

/// A column of maps: arrays of values, with a key beside each.
pub(super) struct Map {
    keys: Bytes,
    values: List,
}

impl Map {
    pub(super) fn new(map: &MapType) -> Result<Map> {
        if !map.key.is_string() {
            bail!(DATATYPE_MISMATCH::INVALID_JSON_MAP_KEY_TYPE, "The keys of JSON are strings, not {}.", map.key);
        }
        Ok(Map { keys: Bytes::strings(), values: List::new(&map.value)? })
    }

    /// Appends the object at the scanner. If a value cannot be read, neither can the map.
    #[inline(never)]
    pub(super) fn read(&mut self, scanner: &mut Scanner, context: &mut Context) -> Scan<()> {
        scanner.open(true)?;
        let (depth, mut length, mut outcome) = (scanner.depth(), 0, Ok(()));
        while scanner.next_member()? {
            scanner.key()?.append_to(&mut self.keys.values);
            self.keys.values.end_value();
            if self.values.elements.read(scanner, context).is_ok() {
                length += 1;
                continue;
            }
            // Spark reads on to the end of the map before it gives it up.
            outcome = Err(Broken);
            let end = self.values.end() + length;
            self.values.elements.builder().truncate(end);
            if !recover(scanner, depth)? {
                break;
            }
        }
        outcome.map(|()| self.values.end_row(length))
    }
}

impl Builder for Map {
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

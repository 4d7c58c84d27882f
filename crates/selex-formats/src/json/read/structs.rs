//! Reads objects into a column of structs.

use arrow_array::ArrayRef;
use arrow_buffer::BooleanBufferBuilder;
use selex_types::{Result, StructType, layout, with_stack};

use super::Context;
use super::column::Column;
use super::recovery::recover;
use crate::columns::{Builder, Validity};
use crate::json::predictor::KeyPredictor;
use crate::json::scan::{Scan, Scanner, Token};

/// A column of structs.
pub(super) struct StructColumn {
    keys: KeyPredictor,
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

impl StructColumn {
    pub(super) fn new(fields: &StructType) -> Result<StructColumn> {
        let member = |data_type| Ok(Member { column: Column::new(data_type)?, rows: 0, replaced: Vec::new() });
        let members = fields.iter().map(|field| member(&field.data_type)).collect::<Result<_>>()?;
        Ok(StructColumn { keys: KeyPredictor::of(fields.names()), members, rows: 0, validity: Validity::default() })
    }

    /// Appends the object at the scanner, leaving NULL the fields that cannot be read.
    #[inline(never)]
    pub(super) fn read(&mut self, scanner: &mut Scanner, context: &mut Context) -> Scan<()> {
        scanner.open_object()?;
        let row = self.rows;
        let depth = scanner.depth();
        let mut key = KeyPredictor::START;
        while self.keys.advance(scanner, &mut key)? {
            let Some(member) = self.members.get_mut(key) else {
                if context.options.needs_every_key {
                    skip_empty(scanner)?;
                } else {
                    scanner.skip_value()?;
                }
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
        self.column.read(scanner, context)?;
        self.rows = row + 1;
        Ok(())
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
        if self.replaced.last() == Some(&row) {
            self.replaced.pop();
            self.rows += 1;
        }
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
        for (earlier, row) in self.replaced.drain(..).enumerate() {
            kept.set_bit(row + earlier, false);
        }
        layout::filter(&values, &kept.finish())
    }
}

/// Passes over a value that the schema has no field for, and notes if that drops data.
fn skip_empty(scanner: &mut Scanner) -> Scan<()> {
    let at = scanner.position();
    let depth = scanner.depth();
    let is_data = |token| !matches!(token, Token::Null | Token::Array | Token::Object);
    let mut has_data = is_data(scanner.token()?);
    scanner.visit_to(depth, |token| has_data |= is_data(token))?;
    if has_data {
        scanner.fail(at, "no data under a key that the schema lacks");
    }
    Ok(())
}

impl Builder for StructColumn {
    fn rows(&self) -> usize {
        self.rows
    }

    fn pad_to(&mut self, rows: usize) {
        if rows > self.rows {
            self.validity.set_null(self.rows, rows);
            self.rows = rows;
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

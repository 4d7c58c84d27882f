//! Reads documents straight into columns. The target type is compiled to a tree of columns, which the scanner's
//! tokens are pushed into; nothing else is built.
//!
//! Spark's partial results follow from one rule: a value that cannot be read is given up, and so is every array and
//! map around it, as far as the nearest struct, whose field stays NULL.

mod column;
mod nested;
mod scalar;

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use column::Column;
use selex_types::condition::{INVALID_CORRUPT_RECORD_TYPE, INVALID_SINGLE_VARIANT_COLUMN};
use selex_types::{DataType, Result, bail, layout};

use super::outline::{Branch, Outline};
use super::scan::{Scan, Scanner};
use super::{Malformed, ReadOptions, VariantParser};
use crate::columns::{Builder, Bytes};

pub(super) const OBJECT_NOT_ARRAY: &str = "an object, not an array,";

/// Turns documents into a column of one type. It can be used for batch after batch, and learns from each.
pub struct Reader {
    root: Column,
    /// A faster way to the fields of the root, if that is a struct.
    outline: Outline,
    /// The place of the corrupt-record column among the fields, and its values.
    corrupt: Option<(usize, Bytes)>,
    /// The root is a VARIANT that the result wraps in a struct.
    wraps_variant: bool,
    rows: usize,
    context: Context,
}

/// What the columns share.
struct Context {
    options: ReadOptions,
    variants: VariantParser,
    scratch: Vec<u8>,
}

impl Reader {
    /// A reader of values of `data_type`.
    pub fn new(data_type: &DataType, options: &ReadOptions) -> Result<Reader> {
        options.times.check(data_type)?;
        let (mut root, mut corrupt, mut wraps_variant) = (data_type.clone(), None, false);
        if let DataType::Struct(fields) = data_type {
            let mut parsed = fields.to_vec();
            if let Some(place) = options.corrupt_record_column.as_ref().and_then(|name| fields.position(name)) {
                let field = parsed.remove(place);
                if !field.data_type.is_string() {
                    let (name, found) = (field.name, field.data_type);
                    bail!(INVALID_CORRUPT_RECORD_TYPE, "`{name}` keeps malformed text: make it STRING, not {found}.");
                }
                corrupt = Some((place, Bytes::strings()));
            }
            wraps_variant = options.single_variant_column.is_some();
            if wraps_variant && !matches!(&parsed[..], [only] if only.data_type == DataType::Variant) {
                bail!(INVALID_SINGLE_VARIANT_COLUMN, "With singleVariantColumn, the schema is one VARIANT column.");
            }
            root = if wraps_variant { DataType::Variant } else { DataType::structure(parsed) };
        }
        let variants = VariantParser::new(options.variant_duplicate_keys);
        let context = Context { options: options.clone(), variants, scratch: Vec::new() };
        let place = |name: &str| vec![Branch::Key(name.as_bytes().into())];
        let outline = Outline::new(if let DataType::Struct(fields) = &root {
            fields.names().map(place).collect()
        } else {
            Vec::new()
        });
        Ok(Reader { root: Column::new(&root)?, outline, corrupt, wraps_variant, rows: 0, context })
    }

    /// Adds one row, as `from_json` does. If the document is malformed, the row holds what could be read.
    #[inline]
    pub fn push(&mut self, buffer: &str, document: Range<usize>) -> Result<(), Malformed> {
        if self.push_outlined(buffer, document.clone()) { Ok(()) } else { self.parse(buffer, document) }
    }

    #[inline(never)]
    fn parse(&mut self, buffer: &str, document: Range<usize>) -> Result<(), Malformed> {
        let mut scanner = Scanner::new(buffer, document.clone(), self.context.options.dialect);
        if scanner.is_at_end() {
            self.push_null();
            return Ok(());
        }
        let read = self.read_root(&mut scanner);
        self.end_rows(read.map(|()| 1), &mut scanner, buffer, document)
    }

    /// Adds the rows of one document of a file: none if it is blank, and one for each element if it is an array.
    /// If it is malformed, they hold what could be read.
    pub fn push_rows(&mut self, buffer: &str, document: Range<usize>) -> Result<(), Malformed> {
        if self.push_outlined(buffer, document.clone()) {
            return Ok(());
        }
        let mut scanner = Scanner::new(buffer, document.clone(), self.context.options.dialect);
        let added = match scanner.peek() {
            b'[' if !self.wraps_variant => self.read_elements(&mut scanner),
            _ if scanner.is_at_end() => Ok(0),
            _ => self.read_root(&mut scanner).map(|()| 1),
        };
        self.end_rows(added, &mut scanner, buffer, document)
    }

    /// Adds the row of a flawless document that matches the outline, or else does nothing.
    #[inline(never)]
    fn push_outlined(&mut self, buffer: &str, document: Range<usize>) -> bool {
        let (Column::Struct(record), context) = (&mut self.root, &mut self.context) else { return false };
        let (mut scanner, mut has_read) = (Scanner::new(buffer, document, context.options.dialect), false);
        let matches = self.outline.matches(&mut scanner, |field, scanner| {
            has_read = true;
            record.read_field(field, scanner, context)
        });
        if matches && (!context.options.ends_with_value || scanner.is_at_end()) {
            record.end_row();
            self.rows += 1;
            return true;
        }
        if has_read {
            record.truncate(self.rows);
        }
        false
    }

    fn read_root(&mut self, scanner: &mut Scanner) -> Scan<()> {
        let (first, at, allows_null) = (scanner.peek(), scanner.position(), self.context.options.allows_null);
        match (&mut self.root, first) {
            (Column::Struct(record), b'{') => record.read(scanner, &mut self.context)?,
            (Column::Struct(_), b'[') => return Err(scanner.fail(at, OBJECT_NOT_ARRAY)),
            (Column::Array(list), b'{') if list.holds_structs() => list.read_single(scanner, &mut self.context)?,
            (Column::Struct(_) | Column::Array(_) | Column::Map(_), b'n') if !allows_null => {
                return Err(scanner.fail(at, "an object or an array"));
            }
            (root, _) => root.read(scanner, &mut self.context)?,
        }
        Ok(())
    }

    fn read_elements(&mut self, scanner: &mut Scanner) -> Scan<usize> {
        let mut rows = 0;
        scanner.open(false)?;
        while scanner.next_element()? {
            self.read_root(scanner)?;
            rows += 1;
        }
        Ok(rows)
    }

    fn end_rows(
        &mut self,
        added: Scan<usize>,
        scanner: &mut Scanner,
        buffer: &str,
        document: Range<usize>,
    ) -> Result<(), Malformed> {
        let added = added.and_then(|rows| scanner.check_end(&self.context.options).map(|()| rows));
        if added.is_err() {
            self.give_up_row();
        }
        if matches!(self.root, Column::Struct(_))
            && buffer[document.clone()].starts_with('{')
            && scanner.verdict().is_ok()
        {
            self.outline.learn(Scanner::new(buffer, document.clone(), self.context.options.dialect));
        }
        let first = self.rows;
        self.rows += added.unwrap_or(1);
        if let (Err(_), Some((_, texts))) = (scanner.verdict(), &mut self.corrupt) {
            texts.pad_to(first);
            (first..self.rows).for_each(|_| texts.push(buffer[document.clone()].as_bytes()));
        }
        scanner.verdict()
    }

    /// Replaces what was read by a struct of NULLs, or by NULL for other types.
    #[cold]
    fn give_up_row(&mut self) {
        self.root.builder().truncate(self.rows);
        match &mut self.root {
            Column::Struct(record) => record.end_row(),
            other => other.builder().push_null(),
        }
    }
}

impl Scanner<'_> {
    /// Fails if text follows a document, and `options` do not allow that.
    pub(super) fn check_end(&mut self, options: &ReadOptions) -> Scan<()> {
        match options.ends_with_value && !self.is_at_end() {
            true => Err(self.fail(self.position(), "the end of the record")),
            false => Ok(()),
        }
    }
}

impl Builder for Reader {
    fn rows(&self) -> usize {
        self.rows
    }

    fn pad_to(&mut self, rows: usize) {
        self.rows = self.rows.max(rows);
        self.root.builder().pad_to(rows);
    }

    fn truncate(&mut self, rows: usize) {
        self.rows = self.rows.min(rows);
        self.root.builder().truncate(rows);
        if let Some((_, texts)) = &mut self.corrupt {
            texts.truncate(rows);
        }
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        let rows = std::mem::take(&mut self.rows);
        let mut values = self.root.builder().finish()?;
        if self.wraps_variant {
            values = layout::structure(vec![values], None, rows);
        }
        let Some((place, texts)) = &mut self.corrupt else { return Ok(values) };
        texts.pad_to(rows);
        let mut fields = values.as_struct().columns().to_vec();
        fields.insert(*place, texts.finish()?);
        Ok(layout::structure(fields, values.nulls().cloned(), rows))
    }
}

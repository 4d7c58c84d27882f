//! JSON to VARIANT.

use std::ops::Range;

use parquet_variant::Variant;
use selex_text::variant;

use super::scan::{Number, Scan, Scanner, Text, Token};
use super::{Dialect, Malformed};
use crate::columns::Variants;
use crate::variant::Writer;

/// Turns documents into variants, and keeps its buffers from one to the next.
pub struct VariantParser {
    writer: Writer,
    converter: Converter,
}

/// Passes the tokens of a scanner to a [`Writer`].
struct Converter {
    /// Of equal keys in one object the last counts. If not, they are malformed.
    allows_duplicate_keys: bool,
    scratch: Vec<u8>,
}

impl VariantParser {
    /// A parser that takes the last of equal keys in one object, or else refuses them.
    pub fn new(allows_duplicate_keys: bool) -> VariantParser {
        VariantParser { writer: Writer::default(), converter: Converter { allows_duplicate_keys, scratch: Vec::new() } }
    }

    /// Appends a document in standard JSON to `column`, unless it is malformed.
    pub fn push(&mut self, buffer: &str, document: Range<usize>, column: &mut Variants) -> Result<(), Malformed> {
        Scanner::new(buffer, document, Dialect::default()).run(|scanner| self.read(scanner, column))
    }

    /// Appends the value at the scanner to `column`.
    pub(super) fn read(&mut self, scanner: &mut Scanner, column: &mut Variants) -> Scan<()> {
        self.writer.push_with(column, |out| self.converter.value(scanner, out))
    }
}

impl Converter {
    fn value(&mut self, scanner: &mut Scanner, out: &mut Writer) -> Scan<()> {
        let at = scanner.position();
        match scanner.token()? {
            Token::Null => out.value(&Variant::Null),
            Token::Boolean(value) => out.value(&value.into()),
            Token::Number(value) => out.value(&number(value)),
            Token::String(text) => out.string(unicode(text, scanner, at)?.decode(&mut self.scratch)),
            Token::Array | Token::Object => scanner.descend(|scanner| self.container(scanner, at, out))?,
        }
        Ok(())
    }

    /// Writes the open container, which began `at`.
    fn container(&mut self, scanner: &mut Scanner, at: usize, out: &mut Writer) -> Scan<()> {
        let is_object = scanner.in_object();
        let container = out.open(is_object);
        while scanner.next_child(is_object)? {
            let key_at = scanner.position();
            let key = if is_object { unicode(scanner.key()?, scanner, key_at)?.decode(&mut self.scratch) } else { &[] };
            out.child(&container, key);
            self.value(scanner, out)?;
        }
        let had_duplicates = out.close(container);
        if had_duplicates && !self.allows_duplicate_keys {
            return Err(scanner.fail(at, "an object with no key twice"));
        }
        Ok(())
    }
}

/// An integer if it is one, or else an exact decimal if it is plain and fits, or else a double.
#[inline(always)]
fn number(number: Number) -> Variant<'static, 'static> {
    let decimal = || variant::decimal(number.unscaled()?, number.scale.try_into().ok()?);
    number.to_i64().map(variant::integer).or_else(decimal).unwrap_or_else(|| Variant::Double(number.to_f64()))
}

/// `text`, which began `at`. A lone surrogate in it is an error, since a variant holds UTF-8.
fn unicode<'a>(text: Text<'a>, scanner: &mut Scanner, at: usize) -> Scan<Text<'a>> {
    if text.is_unicode() { Ok(text) } else { Err(scanner.fail(at, "both halves of a surrogate pair")) }
}

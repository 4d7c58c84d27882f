//! Questions about the top level of a document.

use std::ops::Range;

use selex_types::layout::BytesBuilder;

use super::Dialect;
use super::scan::{Scanner, Token};

/// The number of elements, if the document is an array.
pub fn array_length(buffer: &str, document: Range<usize>) -> Option<usize> {
    let mut scanner = Scanner::new(buffer, document, Dialect::for_paths());
    let Token::Array = scanner.token().ok()? else { return None };
    let mut length = 0;
    while scanner.next_element().ok()? {
        scanner.skip_value().ok()?;
        length += 1;
    }
    Some(length)
}

/// Appends the keys, if the document is an object. If it is not, some may have been appended.
pub fn object_keys(buffer: &str, document: Range<usize>, keys: &mut BytesBuilder) -> Option<()> {
    let mut scanner = Scanner::new(buffer, document, Dialect::for_paths());
    let Token::Object = scanner.token().ok()? else { return None };
    while scanner.next_member().ok()? {
        scanner.key().ok()?.append_to(keys);
        keys.end_value();
        scanner.skip_value().ok()?;
    }
    Some(())
}

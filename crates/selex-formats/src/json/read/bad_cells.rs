//! Finds each value of a document that does not fit its type.
//!
//! A reader notes only its first fault, which keeps its hot loop simple. So each bad value is replaced by `null` in a
//! copy of the document, which is then read again. That takes a pass for each bad value, so their number is limited.

use std::ops::Range;

use super::{Reader, check_syntax};
use crate::BadCell;
use crate::columns::Builder;
use crate::json::scan::{Scan, Scanner, Token};

const MAX_BAD_CELLS: usize = 100;

/// A value inside a document.
struct Found {
    /// The keys that lead to it, with dots between them.
    path: String,
    range: Range<usize>,
    /// The content of a string, or else the value's own text.
    text: String,
}

impl Reader {
    /// The first hundred values of `document` that do not fit. There are none if it is not JSON. No row is added.
    #[cold]
    pub fn bad_cells(&mut self, document: &str) -> Vec<BadCell> {
        let mut cells = Vec::new();
        if check_syntax(document, 0..document.len(), &self.context.options).is_err() {
            return cells;
        }
        let mut document = document.to_owned();
        let rows = self.rows;
        while cells.len() < MAX_BAD_CELLS {
            let pushed = self.push_rows(&document, 0..document.len());
            self.truncate(rows);
            let Err(fault) = pushed else { break };
            let mut scanner = Scanner::new(&document, 0..document.len(), self.context.options.dialect);
            let Ok(Some(found)) = value_at(&mut scanner, fault.at) else { break };
            if found.path.is_empty() || &document[found.range.clone()] == "null" {
                break;
            }
            let message = format!("expected {} in `{}`.", fault.expected, found.path);
            document.replace_range(found.range, "null");
            cells.push(BadCell { column: found.path, value: found.text, message });
        }
        cells
    }
}

/// The value that starts at the byte `at`, if one does.
fn value_at(scanner: &mut Scanner, at: usize) -> Scan<Option<Found>> {
    // For each open container, the key at hand. An array has none.
    let mut keys: Vec<Option<String>> = Vec::new();
    loop {
        scanner.peek();
        let is_wanted = scanner.position() == at;
        let token = scanner.token()?;
        let is_container = matches!(token, Token::Array | Token::Object);
        if is_wanted {
            if is_container {
                scanner.skip_rest()?;
            }
            let text = match token {
                Token::String(text) => text.to_cow(),
                _ => scanner.text_from(at).into(),
            };
            let path = keys.into_iter().flatten().collect::<Vec<_>>().join(".");
            let text = String::from_utf8_lossy(&text).into_owned();
            return Ok(Some(Found { path, range: at..scanner.position(), text }));
        }
        if is_container {
            keys.push(None);
        }
        while !keys.is_empty() && !scanner.next_child(scanner.in_object())? {
            keys.pop();
        }
        let Some(key) = keys.last_mut() else { return Ok(None) };
        if scanner.in_object() {
            *key = Some(String::from_utf8_lossy(&scanner.key()?.to_cow()).into_owned());
        }
    }
}

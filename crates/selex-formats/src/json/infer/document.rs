//! The schema of a single document.

use selex_types::condition::NEGATIVE_SCALE_DISALLOWED;
use selex_types::{DataType, Field, Result, error};

use super::Merger;
use super::complete::complete;
use super::scalar::{NO_NEGATIVE_SCALE, type_of_scalar};
use crate::json::ReadOptions;
use crate::json::scan::{Scan, Scanner, Token};

/// The type of one document, as `schema_of_json` gives it.
pub fn schema_of_document(document: &str, options: &ReadOptions) -> Result<DataType> {
    let mut scanner = Scanner::new(document, 0..document.len(), options.dialect);
    if scanner.is_at_end() {
        return Ok(DataType::STRING);
    }
    let found =
        scanner.run(|scanner| type_of_value(scanner, options)).map_err(|malformed| match malformed.expected {
            NO_NEGATIVE_SCALE => error!(NEGATIVE_SCALE_DISALLOWED, "{}.", malformed.explain(document)),
            _ => malformed.to_error(document, "Give a well-formed example."),
        })?;
    Ok(complete(&found, options))
}

/// Unlike a [`Shape`](super::Shape), this keeps repeated keys and merges element by element, as Spark does.
fn type_of_value(scanner: &mut Scanner, options: &ReadOptions) -> Scan<DataType> {
    let merger = Merger { fallback: DataType::STRING, case_sensitive: options.case_sensitive };
    let inner = |scanner: &mut Scanner| scanner.descend(|scanner| type_of_value(scanner, options));
    Ok(match scanner.token()? {
        Token::Array => {
            let mut element = DataType::Null;
            while scanner.next_element()? {
                element = merger.merge(&element, &inner(scanner)?);
            }
            DataType::array(element, true)
        }
        Token::Object => {
            let mut fields = Vec::new();
            while scanner.next_member()? {
                let name = scanner.key()?.to_cow();
                fields.push(Field::new(String::from_utf8_lossy(&name), inner(scanner)?, true));
            }
            Merger::structure(fields)
        }
        scalar => type_of_scalar(scalar, options).ok_or_else(|| scanner.fail(scanner.position(), NO_NEGATIVE_SCALE))?,
    })
}

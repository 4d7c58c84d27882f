//! Removes the fields that some writers added to a footer for their own use.
//!
//! Dremio, for one, gave a column's metadata a field whose number Parquet later assigned to something else. Thrift's own
//! readers skip a field of an unexpected type, but the `parquet` crate fails. So a footer that the crate refuses is
//! copied without those fields, in one pass over Thrift's compact encoding. They hold only hints, such as Bloom filters.

use super::thrift::{LIST, STRUCT, Thrift};

/// The numbers of the fields that lead from a footer to a column's metadata: its row groups, and their column chunks.
const PATH_TO_COLUMN: [u64; 3] = [4, 1, 3];
/// The last field that a column's metadata had before writers began to add their own.
const LAST_EARLY_FIELD: u64 = 13;

struct Copier<'a> {
    /// The footer from the first byte that has been neither copied nor dropped.
    pending: &'a [u8],
    copy: Vec<u8>,
}

/// `footer` without the late fields of each column's metadata, or `None` if it is not Thrift.
pub(super) fn without_private_fields(footer: &[u8]) -> Option<Vec<u8>> {
    let mut copier = Copier { pending: footer, copy: Vec::new() };
    copier.walk_struct(&mut Thrift { rest: footer }, &PATH_TO_COLUMN)?;
    copier.copy.extend_from_slice(copier.pending);
    Some(copier.copy)
}

impl<'a> Copier<'a> {
    /// `path` is what remains of the way from this struct to a column's metadata.
    fn walk_struct(&mut self, thrift: &mut Thrift<'a>, path: &[u64]) -> Option<()> {
        let mut from_field = thrift.rest;
        thrift.fields(|thrift, number, kind| {
            match (path.strip_prefix(&[number]), kind) {
                (Some(path), STRUCT) => self.walk_struct(thrift, path)?,
                (Some(path), LIST) => {
                    let (count, _) = thrift.list()?;
                    for _ in 0..count {
                        self.walk_struct(thrift, path)?;
                    }
                }
                _ => thrift.skip(kind)?,
            }
            // Fields are written in the order of their numbers, so no field that is kept follows this one.
            if path.is_empty() && number > LAST_EARLY_FIELD {
                self.copy.extend_from_slice(&self.pending[..self.pending.len() - from_field.len()]);
                self.pending = thrift.rest;
            }
            from_field = thrift.rest;
            Some(())
        })
    }
}

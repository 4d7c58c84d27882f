//! Removes the fields that some writers added to a footer for their own use.
//!
//! Dremio, for one, gave a column's metadata a field whose number Parquet later assigned to something else. Thrift's own
//! readers skip a field of an unexpected type, but the `parquet` crate fails. So a footer that the crate refuses is
//! copied without those fields, in one pass over Thrift's compact encoding. They hold only hints, such as Bloom filters.

/// The numbers of the fields that lead from a footer to a column's metadata: its row groups, and their column chunks.
const PATH_TO_COLUMN: [u64; 3] = [4, 1, 3];
/// The last field that a column's metadata had before writers began to add their own.
const LAST_EARLY_FIELD: u64 = 13;
/// A real footer nests far less than this.
const DEEPEST: usize = 32;

// The types of Thrift's compact encoding.
const STOP: u8 = 0;
const TRUE: u8 = 1;
const FALSE: u8 = 2;
const BYTE: u8 = 3;
const I16: u8 = 4;
const I32: u8 = 5;
const I64: u8 = 6;
const DOUBLE: u8 = 7;
const BINARY: u8 = 8;
const LIST: u8 = 9;
const SET: u8 = 10;
const STRUCT: u8 = 12;

struct Copier<'a> {
    rest: &'a [u8],
    copy: Vec<u8>,
}

/// `footer` without the late fields of each column's metadata, or `None` if it is not Thrift.
pub(super) fn without_private_fields(footer: &[u8]) -> Option<Vec<u8>> {
    let mut copier = Copier { rest: footer, copy: Vec::new() };
    copier.copy_struct(Some(&PATH_TO_COLUMN), 0)?;
    Some(copier.copy)
}

impl Copier<'_> {
    /// `path` is what remains of the way to a column's metadata, if this struct lies on that way.
    fn copy_struct(&mut self, path: Option<&[u64]>, depth: usize) -> Option<()> {
        let mut number = 0_u64;
        loop {
            let start = self.copy.len();
            let header = self.copy_bytes(1)?[0];
            if header == STOP {
                return Some(());
            }
            // A header holds the step from the last number, or else the number follows it in zigzag form.
            number = match header >> 4 {
                0 => self.copy_varint()? / 2,
                step => number.checked_add(step.into())?,
            };
            // A flag has its value in the header.
            if !matches!(header & 0xF, TRUE | FALSE) {
                self.copy_value(header & 0xF, path.and_then(|path| path.strip_prefix(&[number])), depth + 1)?;
            }
            // Fields are written in the order of their numbers, so no field that is kept follows this one.
            if path == Some(&[]) && number > LAST_EARLY_FIELD {
                self.copy.truncate(start);
            }
        }
    }

    fn copy_value(&mut self, kind: u8, path: Option<&[u64]>, depth: usize) -> Option<()> {
        match kind {
            _ if depth > DEEPEST => return None,
            TRUE | FALSE | BYTE => _ = self.copy_bytes(1)?,
            I16 | I32 | I64 => _ = self.copy_varint()?,
            DOUBLE => _ = self.copy_bytes(8)?,
            BINARY => {
                let length = self.copy_varint()?;
                self.copy_bytes(length.try_into().ok()?)?;
            }
            LIST | SET => {
                let header = self.copy_bytes(1)?[0];
                let count = if header >> 4 == 0xF { self.copy_varint()? } else { u64::from(header >> 4) };
                for _ in 0..count {
                    self.copy_value(header & 0xF, path, depth + 1)?;
                }
            }
            STRUCT => self.copy_struct(path, depth)?,
            _ => return None,
        }
        Some(())
    }

    fn copy_varint(&mut self) -> Option<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.copy_bytes(1)?[0];
            value |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    }

    fn copy_bytes(&mut self, length: usize) -> Option<&[u8]> {
        let bytes = self.rest.split_off(..length)?;
        self.copy.extend_from_slice(bytes);
        Some(bytes)
    }
}

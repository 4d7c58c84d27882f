//! Reads Thrift's compact encoding, in which Parquet keeps its footer and the headers of its pages.
//!
//! Each method gives `None` for bytes that are damaged or end too soon.

/// Real metadata nests far less than this.
const DEEPEST: usize = 32;

// The types of values.
const STOP: u8 = 0;
pub(super) const TRUE: u8 = 1;
pub(super) const FALSE: u8 = 2;
const BYTE: u8 = 3;
const I16: u8 = 4;
pub(super) const I32: u8 = 5;
const I64: u8 = 6;
const DOUBLE: u8 = 7;
const BINARY: u8 = 8;
pub(super) const LIST: u8 = 9;
const SET: u8 = 10;
pub(super) const STRUCT: u8 = 12;

pub(super) struct Thrift<'a> {
    /// The bytes that have not been read.
    pub(super) rest: &'a [u8],
}

impl<'a> Thrift<'a> {
    /// Reads a struct. `read` is given the number and the type of each field, and must read or skip its value.
    pub(super) fn fields(&mut self, mut read: impl FnMut(&mut Self, u64, u8) -> Option<()>) -> Option<()> {
        let mut number = 0_u64;
        loop {
            let header = self.bytes(1)?[0];
            if header == STOP {
                return Some(());
            }
            // A header holds the step from the last number, or else the number follows it in zigzag form.
            number = match header >> 4 {
                0 => self.varint()? / 2,
                step => number.checked_add(step.into())?,
            };
            read(self, number, header & 0xF)?;
        }
    }

    /// Reads the start of a list: the number of its elements, and their type.
    pub(super) fn list(&mut self) -> Option<(u64, u8)> {
        let header = self.bytes(1)?[0];
        let count = if header >> 4 == 0xF { self.varint()? } else { u64::from(header >> 4) };
        Some((count, header & 0xF))
    }

    pub(super) fn i32(&mut self) -> Option<i32> {
        let zigzag = self.varint()? as u32;
        Some((zigzag >> 1) as i32 ^ -((zigzag & 1) as i32))
    }

    /// Reads an `i32` that must not be negative.
    pub(super) fn size(&mut self) -> Option<usize> {
        self.i32()?.try_into().ok()
    }

    /// Skips the value of a field of the type `kind`.
    pub(super) fn skip(&mut self, kind: u8) -> Option<()> {
        self.skip_field(kind, 0)
    }

    fn skip_field(&mut self, kind: u8, depth: usize) -> Option<()> {
        // A flag has its value in the header of its field.
        if matches!(kind, TRUE | FALSE) { Some(()) } else { self.skip_value(kind, depth) }
    }

    fn skip_value(&mut self, kind: u8, depth: usize) -> Option<()> {
        match kind {
            _ if depth > DEEPEST => return None,
            TRUE | FALSE | BYTE => _ = self.bytes(1)?,
            I16 | I32 | I64 => _ = self.varint()?,
            DOUBLE => _ = self.bytes(8)?,
            BINARY => {
                let length = self.varint()?;
                self.bytes(length.try_into().ok()?)?;
            }
            LIST | SET => {
                let (count, element) = self.list()?;
                for _ in 0..count {
                    self.skip_value(element, depth + 1)?;
                }
            }
            STRUCT => self.fields(|thrift, _, kind| thrift.skip_field(kind, depth + 1))?,
            _ => return None,
        }
        Some(())
    }

    /// Reads a number in the ULEB128 form.
    pub(super) fn varint(&mut self) -> Option<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.bytes(1)?[0];
            value |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    }

    fn bytes(&mut self, length: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..length)
    }
}

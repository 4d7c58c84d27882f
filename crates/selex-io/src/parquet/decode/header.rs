//! The header of a page.

use crate::parquet::thrift::{FALSE, I32, STRUCT, Thrift};

// The numbers of the encodings.
pub(super) const PLAIN: i32 = 0;
pub(super) const PLAIN_DICTIONARY: i32 = 2;
pub(super) const RLE: i32 = 3;
const RLE_DICTIONARY: i32 = 8;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum PageKind {
    DataV1,
    DataV2,
    Dictionary,
    #[default]
    Other,
}

#[derive(Clone, Copy, Default)]
pub(super) struct PageHeader {
    pub(super) kind: PageKind,
    /// Where the body of the page starts in the file.
    pub(super) body: u64,
    pub(super) stored_size: usize,
    pub(super) decompressed_size: usize,
    pub(super) checksum: Option<u32>,
    /// The number of the first row of a data page in its row group.
    pub(super) first_row: usize,
    /// The rows of a data page, or the entries of a dictionary.
    pub(super) count: usize,
    pub(super) encoding: i32,
    /// How the definition levels are encoded in version 1.
    pub(super) level_encoding: i32,
    /// The bytes of each kind of levels in version 2, which are never compressed.
    pub(super) repetition_size: usize,
    pub(super) definition_size: usize,
    /// In version 2, a page may opt out of the codec of its chunk.
    pub(super) is_uncompressed: bool,
}

impl PageHeader {
    /// The header at the start of `bytes`, which lie at `offset` in the file. `None` if it is damaged or cut off.
    pub(super) fn parse(bytes: &[u8], offset: u64) -> Option<PageHeader> {
        let mut header = PageHeader::default();
        let mut has_details = false;
        let mut thrift = Thrift { rest: bytes };
        thrift.fields(|thrift, number, kind| {
            match (number, kind, header.kind) {
                (1, I32, _) => {
                    header.kind = match thrift.i32()? {
                        0 => PageKind::DataV1,
                        2 => PageKind::Dictionary,
                        3 => PageKind::DataV2,
                        _ => PageKind::Other,
                    }
                }
                (2, I32, _) => header.decompressed_size = thrift.size()?,
                (3, I32, _) => header.stored_size = thrift.size()?,
                (4, I32, _) => header.checksum = Some(thrift.i32()? as u32),
                (5, STRUCT, PageKind::DataV1) | (7, STRUCT, PageKind::Dictionary) | (8, STRUCT, PageKind::DataV2) => {
                    has_details = true;
                    thrift.fields(|thrift, number, kind| header.read_detail(thrift, number, kind))?;
                }
                _ => thrift.skip(kind)?,
            }
            Some(())
        })?;
        if !has_details {
            header.kind = PageKind::Other;
        }
        header.body = offset + (bytes.len() - thrift.rest.len()) as u64;
        Some(header)
    }

    /// Reads a field of the struct that each kind of page has for itself.
    fn read_detail(&mut self, thrift: &mut Thrift<'_>, number: u64, kind: u8) -> Option<()> {
        match (self.kind, number, kind) {
            (_, 1, I32) => self.count = thrift.size()?,
            (PageKind::DataV1 | PageKind::Dictionary, 2, I32) | (PageKind::DataV2, 4, I32) => {
                self.encoding = thrift.i32()?;
            }
            (PageKind::DataV1, 3, I32) => self.level_encoding = thrift.i32()?,
            (PageKind::DataV2, 5, I32) => self.definition_size = thrift.size()?,
            (PageKind::DataV2, 6, I32) => self.repetition_size = thrift.size()?,
            (PageKind::DataV2, 7, FALSE) => self.is_uncompressed = true,
            _ => thrift.skip(kind)?,
        }
        Some(())
    }

    /// The number of the row that follows this data page.
    pub(super) fn end_row(&self) -> usize {
        self.first_row + self.count
    }

    /// Whether this data page holds the codes of dictionary entries.
    pub(super) fn has_codes(&self) -> bool {
        matches!(self.encoding, PLAIN_DICTIONARY | RLE_DICTIONARY)
    }
}

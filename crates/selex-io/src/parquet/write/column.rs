//! Encodes one column chunk, a page at a time.

use arrow_array::ArrayRef;
use arrow_buffer::BooleanBufferBuilder;
use bytes::Bytes;
use parquet::basic::{Encoding, Type as Physical};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;
use selex_types::DataType;

use super::codec::Codec;
use super::dictionary::Dictionary;
use super::hybrid::{bit_width, write_hybrid};
use super::levels::Levels;
use super::values::{Bounds, Values, write_plain_strings};

/// A page ends at either size, so that it is still in the cache when it is compressed.
const PAGE_BYTES: usize = 128 << 10;
const PAGE_PLACES: usize = 32 << 10;

/// A column chunk that is being written. Its pages hold dictionary ids until that stops paying, and then values.
pub(super) struct Column {
    descriptor: ColumnDescPtr,
    codec: Codec,
    dictionary: Dictionary,
    uses_dictionary: bool,
    open: OpenPage,
    pages: Vec<CompressedPage>,
    bounds: Bounds,
    places: usize,
    values: usize,
}

struct OpenPage {
    repetitions: Vec<u16>,
    definitions: Vec<u16>,
    ids: Vec<u16>,
    plain: Vec<u8>,
    booleans: BooleanBufferBuilder,
}

/// A finished column chunk.
pub(super) struct Chunk {
    pub(super) bytes: Bytes,
    pub(super) summary: ColumnCloseResult,
}

impl Column {
    pub(super) fn new(descriptor: ColumnDescPtr, codec: Codec) -> Self {
        let (repetitions, definitions, ids, plain, pages, bounds) = Default::default();
        Self {
            uses_dictionary: descriptor.physical_type() != Physical::BOOLEAN,
            descriptor,
            codec,
            dictionary: Dictionary::new(),
            open: OpenPage { repetitions, definitions, ids, plain, booleans: BooleanBufferBuilder::new(0) },
            pages,
            bounds,
            places: 0,
            values: 0,
        }
    }

    /// Appends whole rows: the values that are not null, and their levels.
    pub(super) fn push(&mut self, array: &ArrayRef, data_type: &DataType, levels: &Levels) -> Result<()> {
        let values = Values::of(array, data_type, &mut self.bounds);
        if self.uses_dictionary && !self.dictionary.encode(&values, &mut self.open.ids) {
            self.close_page()?;
            self.uses_dictionary = false;
        }
        match &values {
            _ if self.uses_dictionary => {}
            Values::Booleans(bits) => self.open.booleans.append_buffer(bits),
            Values::Fixed { bytes, .. } => self.open.plain.extend_from_slice(bytes),
            Values::Bytes(strings) => {
                self.bounds.strings(strings);
                write_plain_strings(strings, &mut self.open.plain);
            }
        }
        levels.write_definitions(&mut self.open.definitions);
        self.open.repetitions.extend_from_slice(&levels.repetitions);
        self.places += levels.places;
        self.values += values.len();
        if self.open.plain.len() >= PAGE_BYTES || self.open.definitions.len() >= PAGE_PLACES {
            self.close_page()?;
        }
        Ok(())
    }

    pub(super) fn close(mut self, rows: usize) -> Result<Chunk> {
        self.close_page()?;
        let physical = self.descriptor.physical_type();
        if physical == Physical::BYTE_ARRAY {
            self.dictionary.strings().for_each(|value| self.bounds.string(value));
        }
        let size: usize = self.pages.iter().map(|page| page.compressed_size() + 32).sum();
        let mut sink = TrackedWrite::new(Vec::with_capacity(size + self.dictionary.page.len() + 64));
        let mut writer = SerializedPageWriter::new(&mut sink);
        let mut encodings = vec![Encoding::PLAIN, Encoding::RLE];
        let (mut uncompressed, mut data_offset) = (0, 0);
        if self.dictionary.len() > 0 {
            let buf = self.codec.compress(&self.dictionary.page)?.into();
            let num_values = self.dictionary.len() as u32;
            let page = Page::DictionaryPage { buf, num_values, encoding: Encoding::PLAIN, is_sorted: false };
            let written = writer.write_page(CompressedPage::new(page, self.dictionary.page.len()))?;
            (uncompressed, data_offset) = (written.uncompressed_size, written.bytes_written);
            encodings.push(Encoding::RLE_DICTIONARY);
        }
        for page in self.pages {
            uncompressed += writer.write_page(page)?.uncompressed_size;
        }
        let bytes = Bytes::from(sink.into_inner()?);
        let metadata = ColumnChunkMetaData::builder(self.descriptor)
            .set_compression(self.codec.for_metadata())
            .set_encodings(encodings)
            .set_num_values(self.places as i64)
            .set_total_compressed_size(bytes.len() as i64)
            .set_total_uncompressed_size(uncompressed as i64)
            .set_dictionary_page_offset((data_offset > 0).then_some(0))
            .set_data_page_offset(data_offset as i64)
            .set_statistics(self.bounds.into_statistics(physical, (self.places - self.values) as u64))
            .build()?;
        let summary = ColumnCloseResult {
            bytes_written: bytes.len() as u64,
            rows_written: rows as u64,
            metadata,
            bloom_filter: None,
            column_index: None,
            offset_index: None,
        };
        Ok(Chunk { bytes, summary })
    }

    fn close_page(&mut self) -> Result<()> {
        let open = &mut self.open;
        if open.definitions.is_empty() {
            return Ok(());
        }
        let mut body = Vec::new();
        write_levels(&open.repetitions, self.descriptor.max_rep_level(), &mut body);
        write_levels(&open.definitions, self.descriptor.max_def_level(), &mut body);
        let mut encoding = Encoding::PLAIN;
        if !open.ids.is_empty() {
            let width = bit_width(self.dictionary.len() - 1).max(1);
            body.push(width as u8);
            write_hybrid(&open.ids, width, &mut body);
            encoding = Encoding::RLE_DICTIONARY;
        }
        body.extend_from_slice(open.booleans.as_slice());
        body.extend_from_slice(&open.plain);
        let page = Page::DataPage {
            buf: self.codec.compress(&body)?.into(),
            num_values: open.definitions.len() as u32,
            encoding,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        self.pages.push(CompressedPage::new(page, body.len()));
        [&mut open.repetitions, &mut open.definitions, &mut open.ids].into_iter().for_each(Vec::clear);
        open.plain.clear();
        open.booleans.truncate(0);
        Ok(())
    }
}

fn write_levels(levels: &[u16], most: i16, out: &mut Vec<u8>) {
    if most > 0 {
        let start = out.len() + 4;
        out.resize(start, 0);
        write_hybrid(levels, bit_width(most as usize), out);
        let length = (out.len() - start) as u32;
        out[start - 4..start].copy_from_slice(&length.to_le_bytes());
    }
}

//! Joins the pages that several threads encoded for one column into a column chunk.
//!
//! A chunk has one dictionary, so the threads' dictionaries are merged, and their ids are mapped to the merged ones:
//! one hash lookup for each entry, and one table lookup for each value. From the first plain page on, or once the
//! dictionary is full, all pages are plain. That is the order in which readers are used to finding them.

use bytes::Bytes;
use parquet::basic::Encoding;
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::Result;
use parquet::file::metadata::{ColumnChunkMetaData, OffsetIndexBuilder, PageEncodingStats};
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

use super::codec::Codec;
use super::dictionary::{Dictionary, Entries};
use super::hybrid::{bit_width, write_hybrid};
use super::pages::{Body, Pages, compressed_page};
use super::statistics::{chunk_statistics, column_index};

/// A finished column chunk. The offsets in its description count from the start of its bytes.
pub(super) struct Chunk {
    pub(super) bytes: Bytes,
    pub(super) description: ColumnCloseResult,
}

/// The chunk of the column `leaf`, whose rows are those of each of `parts` in turn.
pub(super) fn assemble(leaf: ColumnDescPtr, codec: Codec, parts: Vec<Pages>) -> Result<Chunk> {
    let (entries, id_maps) = merge_dictionaries(&leaf, &parts);
    let mut sink = TrackedWrite::new(Vec::with_capacity(parts.iter().map(Pages::memory_size).sum()));
    let mut writer = SerializedPageWriter::new(&mut sink);
    let mut page_counts = Vec::new();
    let mut uncompressed_size = 0;
    let mut data_offset = 0;
    if entries.len() > 0 {
        let page = dictionary_page(&entries, codec)?;
        count_page(&mut page_counts, &page);
        let written = writer.write_page(page)?;
        uncompressed_size = written.uncompressed_size;
        data_offset = written.bytes_written;
    }

    let mut offset_index = OffsetIndexBuilder::new();
    let mut summaries = Vec::new();
    for (position, part) in parts.into_iter().enumerate() {
        for page in part.pages {
            let levels = page.summary.levels;
            let compressed = match (page.body, id_maps.get(position)) {
                (Body::Plain(compressed), _) => compressed,
                (Body::Ids { encoded_levels: mut content, mut ids }, Some(id_map)) if entries.len() > 0 => {
                    for id in &mut ids {
                        *id = id_map[usize::from(*id)];
                    }
                    let width = bit_width(entries.len() - 1).max(1);
                    content.push(width as u8);
                    write_hybrid(&ids, width, &mut content);
                    compressed_page(&content, levels, Encoding::RLE_DICTIONARY, codec)?
                }
                (Body::Ids { encoded_levels: mut content, ids }, _) => {
                    for id in ids {
                        content.extend_from_slice(part.entries.encoded(id.into()));
                    }
                    compressed_page(&content, levels, Encoding::PLAIN, codec)?
                }
            };
            count_page(&mut page_counts, &compressed);
            let written = writer.write_page(compressed)?;
            uncompressed_size += written.uncompressed_size;
            offset_index.append_offset_and_size(written.offset as i64, i32::try_from(written.bytes_written)?);
            offset_index.append_row_count(page.summary.rows as i64);
            summaries.push(page.summary);
        }
    }

    let bytes = Bytes::from(sink.into_inner()?);
    let value_encodings = page_counts.iter().map(|count| count.encoding);
    let metadata = ColumnChunkMetaData::builder(leaf.clone())
        .set_compression(codec.for_metadata())
        .set_encodings(value_encodings.chain([Encoding::RLE]).collect())
        .set_page_encoding_stats(page_counts)
        .set_num_values(summaries.iter().map(|page| page.levels as i64).sum())
        .set_total_compressed_size(bytes.len() as i64)
        .set_total_uncompressed_size(uncompressed_size as i64)
        .set_dictionary_page_offset((entries.len() > 0).then_some(0))
        .set_data_page_offset(data_offset as i64)
        .set_statistics(chunk_statistics(&leaf, &summaries))
        .build()?;
    let description = ColumnCloseResult {
        bytes_written: bytes.len() as u64,
        rows_written: summaries.iter().map(|page| page.rows as u64).sum(),
        metadata,
        bloom_filter: None,
        column_index: column_index(&leaf, &summaries)?,
        offset_index: Some(offset_index.build()),
    };
    Ok(Chunk { bytes, description })
}

/// The dictionary of the chunk, and the new id of each old one for the leading parts that use it.
fn merge_dictionaries(leaf: &ColumnDescPtr, parts: &[Pages]) -> (Entries, Vec<Vec<u16>>) {
    let mut dictionary = Dictionary::new(leaf.physical_type());
    let mut id_maps = Vec::new();
    for part in parts {
        let Some(id_map) = dictionary.merge(&part.entries) else { break };
        id_maps.push(id_map);
        if part.pages.iter().any(|page| matches!(page.body, Body::Plain(_))) {
            break;
        }
    }
    (dictionary.entries, id_maps)
}

fn dictionary_page(entries: &Entries, codec: Codec) -> Result<CompressedPage> {
    let page = Page::DictionaryPage {
        buf: codec.compress(&entries.plain)?.into(),
        num_values: entries.len() as u32,
        encoding: Encoding::PLAIN,
        is_sorted: false,
    };
    Ok(CompressedPage::new(page, entries.plain.len()))
}

/// Counts the pages of each kind. Readers filter by the dictionary if they can see that all pages use it.
fn count_page(counts: &mut Vec<PageEncodingStats>, page: &CompressedPage) {
    let page_type = page.page_type();
    let encoding = page.encoding();
    match counts.iter_mut().find(|count| count.page_type == page_type && count.encoding == encoding) {
        Some(count) => count.count += 1,
        None => counts.push(PageEncodingStats { page_type, encoding, count: 1 }),
    }
}

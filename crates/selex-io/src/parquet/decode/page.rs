//! The rows of one data page.

use std::ops::Range;

use arrow_buffer::NullBuffer;
use bytes::Bytes;
use selex_types::simd::{spread, vectorized};

use super::chunk::Chunk;
use super::header::{PLAIN, PageHeader, PageKind, RLE};
use super::runs::Codes;
use super::validity::Validity;
use super::values::{Builder, Values};
use super::{Decoded, Fault};

const LEVELS_TOO_LONG: Fault = Fault::Damaged("the levels of a page are longer than the page");

pub(super) struct DataPage {
    pub(super) header: PageHeader,
    /// `None` if no row is NULL.
    validity: Option<Validity>,
    content: Content,
}

enum Content {
    Plain(Values),
    Coded(Codes),
    AllNull,
}

/// Some rows of a page, at least one, by their numbers in it.
pub(super) enum PageRows<'a> {
    Range(Range<usize>),
    /// The numbers ascend. Reading them may overwrite them.
    Listed(&'a mut [u32]),
}

impl PageRows<'_> {
    pub(super) fn count(&self) -> usize {
        match self {
            PageRows::Range(rows) => rows.len(),
            PageRows::Listed(rows) => rows.len(),
        }
    }
}

impl DataPage {
    pub(super) fn load(chunk: &Chunk, header: PageHeader) -> Decoded<DataPage> {
        if header.encoding != PLAIN && !header.has_codes() {
            return Err(Fault::Unsupported);
        }
        let (levels, values) = match header.kind {
            PageKind::DataV2 => split_v2(chunk, &header)?,
            _ => split_v1(chunk, &header)?,
        };
        let validity = if chunk.is_optional { Validity::decode(&levels, header.count)? } else { None };
        let content = match validity.as_ref().map_or(header.count, |validity| validity.values) {
            0 => Content::AllNull,
            _ if header.has_codes() => Content::Coded(Codes::new(values)?),
            count => Content::Plain(Values::new(values, count, &chunk.value_type)?),
        };
        Ok(DataPage { header, validity, content })
    }

    /// Appends the values of `rows`, and returns their NULLs. `scratch` is only for its memory.
    pub(super) fn read(
        &mut self,
        chunk: &Chunk,
        rows: PageRows<'_>,
        builder: &mut dyn Builder,
        scratch: &mut Vec<u32>,
    ) -> Decoded<Option<NullBuffer>> {
        scratch.clear();
        match (&mut self.content, &self.validity, rows) {
            (Content::AllNull, _, rows) => {
                builder.append_nulls(rows.count());
                Ok(Some(NullBuffer::new_null(rows.count())))
            }
            (Content::Plain(values), None, PageRows::Range(rows)) => {
                builder.append_range(values, rows);
                Ok(None)
            }
            (Content::Plain(values), validity, rows) => {
                let rows = match rows {
                    PageRows::Listed(rows) => rows,
                    PageRows::Range(rows) => {
                        scratch.extend(rows.start as u32..rows.end as u32);
                        scratch
                    }
                };
                let nulls = validity.as_ref().map(|validity| validity.locate(rows));
                builder.append(values, rows, nulls.as_ref());
                Ok(nulls)
            }
            (Content::Coded(codes), None, PageRows::Range(rows)) => {
                let dictionary = chunk.dictionary()?;
                let codes = codes.range(rows)?;
                check_codes(codes, dictionary)?;
                builder.append(dictionary, codes, None);
                Ok(None)
            }
            (Content::Coded(_), _, rows) => {
                let nulls = self.read_codes(chunk, rows, scratch)?;
                builder.append(chunk.dictionary()?, scratch, nulls.as_ref());
                Ok(nulls)
            }
        }
    }

    /// Appends the codes of `rows`, and returns their NULLs. The code of a NULL is zero, or that of some entry.
    pub(super) fn read_codes(
        &mut self,
        chunk: &Chunk,
        rows: PageRows<'_>,
        out: &mut Vec<u32>,
    ) -> Decoded<Option<NullBuffer>> {
        let start = out.len();
        let nulls = match (&mut self.content, &self.validity, rows) {
            (Content::Plain(_), ..) => return Err(Fault::Unsupported),
            (Content::AllNull, _, rows) => {
                out.resize(start + rows.count(), 0);
                return Ok(Some(NullBuffer::new_null(rows.count())));
            }
            (Content::Coded(codes), None, PageRows::Range(rows)) => {
                out.extend_from_slice(codes.range(rows)?);
                None
            }
            (Content::Coded(codes), Some(validity), PageRows::Range(rows)) => {
                let nulls = validity.nulls_of_range(rows.start, rows.len());
                let positions = validity.rank(rows.start)..validity.rank(rows.end);
                spread(if positions.is_empty() { &[] } else { codes.range(positions)? }, nulls.inner(), out);
                Some(nulls)
            }
            (Content::Coded(codes), validity, PageRows::Listed(rows)) => {
                let nulls = validity.as_ref().map(|validity| validity.locate(rows));
                codes.pick(rows, out)?;
                nulls
            }
        };
        check_codes(&out[start..], chunk.dictionary()?)?;
        Ok(nulls)
    }
}

fn check_codes(codes: &[u32], dictionary: &Values) -> Decoded<()> {
    let greatest = vectorized(
        #[inline(always)]
        || codes.iter().fold(0, |greatest, &code| code.max(greatest)),
    );
    if greatest as usize >= dictionary.count {
        return Err(Fault::Damaged("a page has a code that its dictionary lacks"));
    }
    Ok(())
}

/// The definition levels and the values of a page of version 1, which compresses both.
fn split_v1(chunk: &Chunk, header: &PageHeader) -> Decoded<(Bytes, Bytes)> {
    if chunk.is_optional && header.level_encoding != RLE {
        return Err(Fault::Unsupported);
    }
    let page = chunk.decompress(chunk.body(header)?, header.decompressed_size)?;
    if !chunk.is_optional {
        return Ok((Bytes::new(), page));
    }
    let (size, rest) = page.split_first_chunk().ok_or(LEVELS_TOO_LONG)?;
    let (levels, values) = rest.split_at_checked(u32::from_le_bytes(*size) as usize).ok_or(LEVELS_TOO_LONG)?;
    Ok((page.slice_ref(levels), page.slice_ref(values)))
}

/// The same for version 2, which compresses only the values.
fn split_v2(chunk: &Chunk, header: &PageHeader) -> Decoded<(Bytes, Bytes)> {
    let levels_end = header.repetition_size + header.definition_size;
    if levels_end > header.stored_size.min(header.decompressed_size) {
        return Err(LEVELS_TOO_LONG);
    }
    let body = chunk.body(header)?;
    let mut values = body.slice(levels_end..);
    if !header.is_uncompressed {
        values = chunk.decompress(values, header.decompressed_size - levels_end)?;
    }
    Ok((body.slice(header.repetition_size..levels_end), values))
}

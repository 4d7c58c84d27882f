//! Decompresses pages.

use std::io::Read;

use bytes::Bytes;
use parquet::basic::Compression;

use super::{Decoded, Fault, snappy};

/// `stored`, which has `size` bytes once it is decompressed.
pub(super) fn decompress(codec: Compression, stored: Bytes, size: usize) -> Decoded<Bytes> {
    let page = match codec {
        Compression::UNCOMPRESSED => return Ok(stored),
        // A page of NULLs may have no bytes, which no codec takes for a stream.
        _ if size == 0 => return Ok(Bytes::new()),
        Compression::SNAPPY => snappy::decompress(&stored, size),
        Compression::ZSTD(_) => zstd::bulk::decompress(&stored, size).ok().map(Bytes::from),
        Compression::LZ4_RAW => lz4_flex::block::decompress(&stored, size).ok().map(Bytes::from),
        Compression::GZIP(_) => gunzip(&stored, size),
        Compression::BROTLI(_) | Compression::LZ4 | Compression::LZO => return Err(Fault::Unsupported),
    };
    page.filter(|page| page.len() == size).ok_or(Fault::Damaged("a page does not decompress to its size"))
}

fn gunzip(stored: &[u8], size: usize) -> Option<Bytes> {
    let mut page = Vec::with_capacity(size);
    // One more byte shows that the page is too long.
    flate2::bufread::MultiGzDecoder::new(stored).take(size as u64 + 1).read_to_end(&mut page).ok()?;
    Some(page.into())
}

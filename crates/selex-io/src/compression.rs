//! gzip and zstd. Both let compressed pieces follow one another, so threads can compress their own.

use std::io::{self, BufRead, BufReader, Write};

/// Bytes that are being read.
pub(crate) type Reader = Box<dyn BufRead + Send>;

/// The content of `raw`, whose first bytes say whether it is compressed.
pub(crate) fn decompress(mut raw: Reader) -> io::Result<Reader> {
    Ok(match raw.fill_buf()? {
        [0x1F, 0x8B, ..] => Box::new(BufReader::new(flate2::bufread::MultiGzDecoder::new(raw))),
        [0x28, 0xB5, 0x2F, 0xFD, ..] => Box::new(BufReader::new(zstd::Decoder::with_buffer(raw)?)),
        _ => raw,
    })
}

pub(crate) fn gzip(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes)?;
    encoder.finish()
}

pub(crate) fn zstd(bytes: &[u8]) -> io::Result<Vec<u8>> {
    zstd::bulk::compress(bytes, zstd::DEFAULT_COMPRESSION_LEVEL)
}

//! The compression of Parquet pages.

use parquet::basic::Compression;
use parquet::errors::Result;
use selex_types::bail;
use selex_types::condition::CODEC_NOT_AVAILABLE;

use crate::compression::{gzip, zstd};

/// One of the codecs that the option `compression` can name.
#[derive(Clone, Copy)]
pub(super) enum Codec {
    None,
    Snappy,
    Gzip,
    Zstd,
    Lz4,
}

impl Codec {
    pub(super) fn named(name: &str) -> selex_types::Result<Self> {
        Ok(match name.to_ascii_lowercase().as_str() {
            "none" | "uncompressed" => Self::None,
            "snappy" => Self::Snappy,
            "gzip" => Self::Gzip,
            "zstd" => Self::Zstd,
            "lz4" | "lz4_raw" => Self::Lz4,
            _ => {
                bail!(CODEC_NOT_AVAILABLE, "Parquet is compressed by snappy, zstd, gzip, lz4 or none, not '{name}'.")
            }
        })
    }

    pub(super) fn compress(self, page: &[u8]) -> Result<Vec<u8>> {
        let mut compressed = match self {
            Self::None => page.to_vec(),
            Self::Snappy => snap::raw::Encoder::new().compress_vec(page)?,
            Self::Gzip => gzip(page)?,
            Self::Zstd => zstd(page)?,
            Self::Lz4 => lz4_flex::block::compress(page),
        };
        compressed.shrink_to_fit();
        Ok(compressed)
    }

    pub(super) fn for_metadata(self) -> Compression {
        match self {
            Self::None => Compression::UNCOMPRESSED,
            Self::Snappy => Compression::SNAPPY,
            Self::Gzip => Compression::GZIP(Default::default()),
            Self::Zstd => Compression::ZSTD(Default::default()),
            Self::Lz4 => Compression::LZ4_RAW,
        }
    }
}

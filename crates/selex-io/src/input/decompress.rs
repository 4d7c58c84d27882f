//! Recognizes compressed input by its first bytes, and decompresses it.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use flate2::bufread::GzDecoder;

use super::ByteReader;

/// The members of a gzip file, one after another. Like `gzip` itself, it skips the zeros that tapes and some
/// transfers pad a file with, which `MultiGzDecoder` refuses.
struct GzipMembers {
    /// `None` once the file has ended.
    member: Option<GzDecoder<ByteReader>>,
}

/// The content of `raw`, which need not be compressed.
pub(crate) fn decompress(mut raw: ByteReader) -> io::Result<ByteReader> {
    // A pipe may give its first bytes one at a time.
    let mut magic = Vec::new();
    raw.by_ref().take(6).read_to_end(&mut magic)?;
    let whole: ByteReader = Box::new(Cursor::new(magic.clone()).chain(raw));
    let unsupported =
        |name| io::Error::other(format!("it is compressed by {name}, and selex reads gzip and zstd only"));
    match magic[..] {
        [0x1F, 0x8B, ..] => Ok(Box::new(BufReader::new(GzipMembers { member: Some(GzDecoder::new(whole)) }))),
        // The second form is a skippable frame, which `pzstd` writes first.
        [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => {
            Ok(Box::new(BufReader::new(zstd::Decoder::with_buffer(whole)?)))
        }
        [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A'] => Err(unsupported("bzip2")),
        [0xFD, b'7', b'z', b'X', b'Z', 0] => Err(unsupported("xz")),
        _ => Ok(whole),
    }
}

impl Read for GzipMembers {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.member {
            let size = member.read(buffer)?;
            if size > 0 || buffer.is_empty() {
                return Ok(size);
            }
            let has_more = skip_zeros(member.get_mut())?;
            self.member = match self.member.take() {
                Some(ended) if has_more => Some(GzDecoder::new(ended.into_inner())),
                _ => None,
            };
        }
        Ok(0)
    }
}

/// Passes the zeros at the start of `bytes`. Returns whether anything follows them.
fn skip_zeros(bytes: &mut ByteReader) -> io::Result<bool> {
    loop {
        let available = bytes.fill_buf()?;
        let zeros = available.iter().take_while(|&&byte| byte == 0).count();
        if zeros == 0 {
            return Ok(!available.is_empty());
        }
        bytes.consume(zeros);
    }
}

//! Turns text of any encoding into UTF-8, in which what could not be decoded still shows.

use std::io::{self, BufRead, Cursor, Read};
use std::ops::Range;

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};

use super::ByteReader;
use crate::charset::Charset;

/// Stands for bytes that the encoding lacks. UTF-8 never has it, so its record is malformed.
const INVALID: u8 = 0xFF;
/// The most text that is decoded at a time.
const PIECE: usize = 16 << 10;

/// A charset, with what its decoder has to remember between two pieces of text.
enum Conversion {
    Ascii,
    Latin1,
    Other(Decoder),
}

struct Decoded<R> {
    bytes: R,
    conversion: Conversion,
    has_ended: bool,
    buffer: Vec<u8>,
    /// The part of `buffer` that has not been handed on.
    unread: Range<usize>,
}

/// The text of `bytes`. A byte-order mark overrules `charset`, and is dropped.
pub(super) fn decode(mut bytes: ByteReader, mut charset: Charset) -> io::Result<Box<dyn Read + Send>> {
    let mut start = Vec::new();
    bytes.by_ref().take(3).read_to_end(&mut start)?;
    if let Some((encoding, mark_size)) = Encoding::for_bom(&start) {
        charset = Charset::Other(encoding);
        start.drain(..mark_size);
    }
    let bytes = Cursor::new(start).chain(bytes);
    let conversion = match charset {
        Charset::Other(encoding) if encoding == UTF_8 => return Ok(Box::new(bytes)),
        Charset::Other(encoding) => Conversion::Other(encoding.new_decoder_without_bom_handling()),
        Charset::Ascii => Conversion::Ascii,
        Charset::Latin1 => Conversion::Latin1,
    };
    // The byte after a piece is room for `INVALID`.
    Ok(Box::new(Decoded { bytes, conversion, has_ended: false, buffer: vec![0; PIECE + 1], unread: 0..0 }))
}

impl Conversion {
    /// Converts the start of `bytes`, which are empty at the end of the text. Returns the bytes read and written.
    fn convert(&mut self, bytes: &[u8], out: &mut [u8]) -> (usize, usize) {
        match self {
            Self::Ascii => {
                let size = bytes.len().min(PIECE);
                for (to, &byte) in out.iter_mut().zip(&bytes[..size]) {
                    *to = if byte.is_ascii() { byte } else { INVALID };
                }
                (size, size)
            }
            Self::Latin1 => encoding_rs::mem::convert_latin1_to_utf8_partial(bytes, out),
            Self::Other(decoder) => {
                let (result, read, mut written) =
                    decoder.decode_to_utf8_without_replacement(bytes, &mut out[..PIECE], bytes.is_empty());
                if let DecoderResult::Malformed(..) = result {
                    out[written] = INVALID;
                    written += 1;
                }
                (read, written)
            }
        }
    }
}

impl<R: BufRead> Read for Decoded<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.unread.is_empty() && !self.has_ended {
            let bytes = self.bytes.fill_buf()?;
            self.has_ended = bytes.is_empty();
            let (read, written) = self.conversion.convert(bytes, &mut self.buffer);
            self.bytes.consume(read);
            self.unread = 0..written;
        }
        let size = (&self.buffer[self.unread.clone()]).read(out)?;
        self.unread.start += size;
        Ok(size)
    }
}

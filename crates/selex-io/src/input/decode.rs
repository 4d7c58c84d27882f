//! Turns text of any encoding into UTF-8, in which what could not be decoded still shows.

use std::io::{self, BufRead, Cursor, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};

/// Stands for bytes that the encoding lacks. UTF-8 never has it, so its record is malformed.
const INVALID: u8 = 0xFF;
/// The most text that is decoded at a time.
const PIECE: usize = 16 << 10;

struct Decoded<R> {
    bytes: R,
    /// `None` once the bytes have ended.
    decoder: Option<Decoder>,
    buffer: Vec<u8>,
    unread: std::ops::Range<usize>,
}

/// The text of `bytes`. A byte-order mark overrules `encoding`, and is dropped.
pub(super) fn decode(
    mut bytes: impl BufRead + Send + 'static,
    encoding: &'static Encoding,
) -> io::Result<Box<dyn Read + Send>> {
    let mut start = Vec::new();
    bytes.by_ref().take(3).read_to_end(&mut start)?;
    let (encoding, mark) = Encoding::for_bom(&start).unwrap_or((encoding, 0));
    let bytes = Cursor::new(start.split_off(mark)).chain(bytes);
    if encoding == UTF_8 {
        return Ok(Box::new(bytes));
    }
    let decoder = Some(encoding.new_decoder_without_bom_handling());
    Ok(Box::new(Decoded { bytes, decoder, buffer: vec![0; PIECE + 1], unread: 0..0 }))
}

impl<R: BufRead> Read for Decoded<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.unread.is_empty()
            && let Some(decoder) = &mut self.decoder
        {
            let bytes = self.bytes.fill_buf()?;
            let has_ended = bytes.is_empty();
            let (result, read, written) =
                decoder.decode_to_utf8_without_replacement(bytes, &mut self.buffer[..PIECE], has_ended);
            self.bytes.consume(read);
            self.unread = 0..written;
            match result {
                DecoderResult::Malformed(..) => {
                    self.buffer[written] = INVALID;
                    self.unread.end += 1;
                }
                DecoderResult::InputEmpty if has_ended => self.decoder = None,
                _ => {}
            }
        }
        (&self.buffer[self.unread.clone()]).read(out).inspect(|size| self.unread.start += size)
    }
}

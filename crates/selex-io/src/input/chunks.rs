//! Cuts text into chunks of whole records, which threads then parse on their own.

use std::cell::LazyCell;
use std::io::Read;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use selex_types::Result;

use super::{Input, Pass};

/// A chunk becomes a row group of Parquet, so it is large; a few are in memory for each thread, so it is no larger.
const CHUNK: usize = 8 << 20;
/// What is read first: most files are small.
const FIRST_READ: usize = 64 << 10;
/// Past this size, a record is taken for the effect of a quote or a bracket that was never closed.
const LONGEST_RECORD: usize = 256 << 20;

/// Reads the chunks of one input in order.
pub(crate) struct Chunks {
    input: Arc<Input>,
    /// `None` once it has ended.
    text: Option<Box<dyn Read + Send>>,
    /// The start of a record that the last chunk had to leave out.
    carried: Vec<u8>,
    line: u64,
    spare: Spare,
}

/// Buffers that are used again, as fresh memory costs a page fault for every few kilobytes.
type Spare = Arc<Mutex<Vec<Vec<u8>>>>;

/// Whole records, not yet known to be UTF-8.
pub(crate) struct Chunk {
    pub(crate) input: Arc<Input>,
    /// The number of the first line, from 1.
    pub(crate) first_line: u64,
    buffer: Vec<u8>,
    len: usize,
    spare: Spare,
}

/// A chunk that is UTF-8.
pub(crate) struct Text {
    pub(crate) chunk: Chunk,
    /// Where `?` stands for bytes that were not UTF-8, in order.
    pub(crate) mended: Vec<usize>,
}

impl Chunks {
    /// The chunks of `input` after its first `skip` bytes of text.
    pub(crate) fn new(input: &Arc<Input>, pass: Pass, skip: usize) -> Result<Self> {
        let (mut text, mut skipped) = (input.text(pass)?, vec![0; skip]);
        text.read_exact(&mut skipped).map_err(|cause| input.failed(cause))?;
        let line = 1 + count_lines(&skipped);
        Ok(Self { input: input.clone(), text: Some(text), carried: Vec::new(), line, spare: Spare::default() })
    }

    /// The next chunk. `cut` is given text and whether the input ends there, and says how much is whole records.
    pub(crate) fn next(&mut self, mut cut: impl FnMut(&[u8], bool) -> usize) -> Result<Option<Chunk>> {
        let Some(mut text) = self.text.take() else { return Ok(None) };
        let mut buffer = self.spare.lock().ok().and_then(|mut spare| spare.pop()).unwrap_or_default();
        let (mut filled, mut goal) = (self.carried.len(), self.carried.len() + CHUNK);
        buffer.resize(buffer.len().max(filled), 0);
        buffer[..filled].copy_from_slice(&self.carried);
        let (len, ended) = loop {
            let ended = fill(&mut text, &mut buffer, &mut filled, goal).map_err(|cause| self.input.failed(cause))?;
            match cut(&buffer[..filled], ended) {
                0 if !ended && filled < LONGEST_RECORD => goal *= 2,
                0 if !ended => {
                    let cause = "the record here is longer than 256 MB. Is a quote or a bracket never closed?";
                    return Err(self.input.malformed(self.line, cause));
                }
                len => break (len, ended),
            }
        };
        self.text = (!ended).then_some(text);
        buffer[len..filled].clone_into(&mut self.carried);
        let first_line = self.line;
        self.line += count_lines(&buffer[..len]);
        Ok(Some(Chunk { input: self.input.clone(), first_line, buffer, len, spare: self.spare.clone() }))
    }
}

/// Reads until `filled` is `goal`. Returns whether the text ended first.
fn fill(text: &mut dyn Read, buffer: &mut Vec<u8>, filled: &mut usize, goal: usize) -> std::io::Result<bool> {
    while *filled < goal {
        if *filled == buffer.len() {
            buffer.resize(if *filled == 0 { FIRST_READ } else { goal + FIRST_READ }, 0);
        }
        let end = goal.min(buffer.len());
        match text.read(&mut buffer[*filled..end]) {
            Ok(0) => return Ok(true),
            Ok(size) => *filled += size,
            Err(cause) if cause.kind() == std::io::ErrorKind::Interrupted => {}
            Err(cause) => return Err(cause),
        }
    }
    Ok(false)
}

impl Chunk {
    pub(crate) fn into_text(mut self) -> Text {
        let mended = mend_utf8(&mut self.buffer[..self.len]);
        Text { chunk: self, mended }
    }

    /// The batches that `next` reads. Even the validation of the text waits for the thread that takes the first.
    ///
    /// `next` is also given a place in the text and its line, to keep for itself.
    pub(crate) fn decode<T: 'static>(
        self,
        mut next: impl FnMut(&Text, &mut (usize, u64)) -> Option<T> + Send + 'static,
    ) -> Box<dyn Iterator<Item = T> + Send> {
        let mut line = (0, self.first_line);
        let text = LazyCell::new(|| self.into_text());
        Box::new(std::iter::from_fn(move || next(&text, &mut line)))
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        if let Ok(mut spare) = self.spare.lock() {
            spare.push(std::mem::take(&mut self.buffer));
        }
    }
}

impl Text {
    pub(crate) fn as_str(&self) -> &str {
        // SAFETY: `into_text` made these bytes UTF-8, and nothing can change them since.
        unsafe { str::from_utf8_unchecked(&self.chunk.buffer[..self.chunk.len]) }
    }

    /// The number in the file of the line that holds byte `at`.
    pub(crate) fn line_at(&self, at: usize) -> u64 {
        self.chunk.first_line + count_lines(&self.as_str().as_bytes()[..at])
    }

    /// The first place in `range` where bytes were not UTF-8.
    pub(crate) fn first_mended(&self, range: Range<usize>) -> Option<usize> {
        self.mended.get(self.mended.partition_point(|&at| at < range.start)).copied().filter(|&at| at < range.end)
    }
}

/// Puts `?` in place of the bytes that are not UTF-8, and returns where each run of them starts.
pub(crate) fn mend_utf8(bytes: &mut [u8]) -> Vec<usize> {
    let (mut mended, mut at) = (Vec::new(), 0);
    while let Err(error) = simdutf8::compat::from_utf8(&bytes[at..]) {
        at += error.valid_up_to();
        mended.push(at);
        let end = error.error_len().map_or(bytes.len(), |size| at + size);
        bytes[at..end].fill(b'?');
    }
    mended
}

/// The line breaks in `text`: line feeds or, if it has none, carriage returns.
pub(crate) fn count_lines(text: &[u8]) -> u64 {
    match memchr::memchr_iter(b'\n', text).count() {
        0 => memchr::memchr_iter(b'\r', text).count() as u64,
        feeds => feeds as u64,
    }
}

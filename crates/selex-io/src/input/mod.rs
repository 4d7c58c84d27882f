//! One file or stream that is read.

mod chunks;
mod decode;
mod list;
mod partitions;
mod stream;

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use chunks::{Chunk, Chunks, Text, count_lines, mend_utf8};
use encoding_rs::Encoding;
pub(crate) use list::list;
pub(crate) use partitions::{NULL_PARTITION, Partitions, escape_partition, parse_partition};
use selex_types::condition::{FAILED_READ_FILE, MALFORMED_RECORD_IN_PARSING};
use selex_types::{Error, Result, catch_panic, error};
use stream::Stream;

use crate::Progress;
use crate::compression::{Reader, decompress};
use crate::error::read_failed;

/// A file, or something that can be read only once, such as standard input.
pub(crate) struct Input {
    /// What messages call it.
    pub(crate) name: String,
    /// Zero for a stream.
    pub(crate) size: u64,
    /// The names and values in the `name=value` folders above it.
    pub(crate) partition: Vec<(String, String)>,
    pub(crate) progress: Arc<Progress>,
    /// What the option `encoding` names. A byte-order mark overrules it.
    encoding: &'static Encoding,
    origin: Origin,
}

enum Origin {
    File(PathBuf),
    Stream(Stream),
}

/// How much of an input will be read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pass {
    /// Its start, which a stream then keeps in memory.
    Peek,
    /// All of it, and later again, for which a stream is copied to a temporary file.
    First,
    /// All of it.
    Last,
}

impl Input {
    /// The file itself, or a copy of the stream, for formats that seek.
    pub(crate) fn file(&self) -> Result<File> {
        let file = match &self.origin {
            Origin::File(path) => File::open(path),
            Origin::Stream(stream) => stream.spool(),
        };
        file.map_err(|cause| self.failed(cause))
    }

    /// The content, decompressed.
    pub(crate) fn bytes(&self, pass: Pass) -> Result<Reader> {
        let raw: Box<dyn Read + Send> = match (&self.origin, pass) {
            (Origin::Stream(stream), Pass::Peek) => stream.peek().map_err(|cause| self.failed(cause))?,
            (Origin::Stream(stream), Pass::Last) => stream.take().map_err(|cause| self.failed(cause))?,
            _ => Box::new(self.file()?),
        };
        let progress = (pass != Pass::Peek).then(|| self.progress.clone());
        decompress(Box::new(BufReader::new(Counted { raw, progress }))).map_err(|cause| self.failed(cause))
    }

    /// The content as UTF-8, without a byte-order mark. It is not validated yet.
    pub(crate) fn text(&self, pass: Pass) -> Result<Box<dyn Read + Send>> {
        decode::decode(self.bytes(pass)?, self.encoding).map_err(|cause| self.failed(cause))
    }

    /// At most the first `size` bytes of the text.
    pub(crate) fn head(&self, size: usize) -> Result<Vec<u8>> {
        let mut head = Vec::new();
        self.text(Pass::Peek)?.take(size as u64).read_to_end(&mut head).map_err(|cause| self.failed(cause))?;
        Ok(head)
    }

    pub(crate) fn failed(&self, cause: io::Error) -> Error {
        read_failed(&self.name, cause)
    }

    /// The error for content that a library cannot decode.
    pub(crate) fn unreadable(&self, cause: impl Display) -> Error {
        error!(FAILED_READ_FILE::NO_HINT, "{} cannot be read: {cause}.", self.name)
    }

    /// Runs a library's decoder, which may panic on damaged content.
    pub(crate) fn decoding<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        catch_panic(|message| Error::new("", message), || Ok(work()))
            .map_err(|panic| self.unreadable(format_args!("it is damaged ({})", panic.message())))
    }

    /// The batches that a library decodes, up to the first that it cannot.
    pub(crate) fn batches<T, E: Display, I: Iterator<Item = Result<T, E>>>(
        self: Arc<Self>,
        batches: I,
    ) -> impl Iterator<Item = Result<T>> {
        let mut rest = Some(batches);
        std::iter::from_fn(move || {
            let mut batches = rest.take()?;
            let batch = self.decoding(|| batches.next()).transpose()?;
            let batch = batch.and_then(|batch| batch.map_err(|cause| self.unreadable(cause)));
            rest = batch.is_ok().then_some(batches);
            Some(batch)
        })
    }

    /// `error`, with the name of this input before its message.
    pub(crate) fn blamed(&self, error: Error) -> Error {
        Error::new(error.condition().to_owned(), format!("{}: {}", self.name, error.message()))
    }

    /// The error for a line that cannot be read.
    pub(crate) fn malformed(&self, line: u64, cause: impl Display) -> Error {
        error!(MALFORMED_RECORD_IN_PARSING, "{}, line {line}: {cause}", self.name)
    }
}

/// The cause for bytes that are not text.
pub(crate) const NOT_UTF8: &str = "it is not UTF-8 text, or not in the encoding that was given. Name its encoding with \
    the option `encoding`: windows-1252, gbk, shift_jis or utf-16le, for example.";

struct Counted {
    raw: Box<dyn Read + Send>,
    progress: Option<Arc<Progress>>,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.raw.read(buffer).inspect(|&size| self.progress.iter().for_each(|progress| progress.advance(size as u64)))
    }
}

//! Writes CSV and JSON Lines.

use std::io::Write;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use encoding_rs::{Encoding as Charset, UTF_8};
use selex_formats::{csv, json};
use selex_types::condition::{CODEC_NOT_AVAILABLE, MALFORMED_CHARACTER_CODING};
use selex_types::layout::BytesBuilder;
use selex_types::{DataType, Error, Result, Settings, StructType, bail};

use super::{Encoding, Stream, WriteRequest};
use crate::Format;
use crate::compression::{gzip, zstd};
use crate::error::write_failed;
use crate::format::{compression_extension, encoding, last_character, separator_of_path};

pub(super) struct TextEncoding {
    records: Records,
    /// What each file starts with: a byte-order mark, a header.
    start: Vec<u8>,
    line_break: Vec<u8>,
    charset: &'static Charset,
    /// Where the encoding ends, if it is only a part of `charset`.
    last_character: Option<char>,
    compression: Compression,
}

enum Records {
    Csv(Box<csv::Writer>),
    Json(DataType, Box<json::WriteOptions>),
}

#[derive(Clone, Copy)]
enum Compression {
    None,
    Gzip,
    Zstd,
}

impl TextEncoding {
    pub(super) fn new(
        format: Format,
        schema: &StructType,
        request: &WriteRequest,
        settings: &Settings,
    ) -> Result<Self> {
        let (mut options, is_excel) = (request.options.clone(), format == Format::ExcelCsv);
        options.set_default("keepMicroseconds", "true");
        options.set_default("lineSep", if is_excel { "\r\n" } else { "\n" });
        options.set_default("delimiter", separator_of_path(&request.path));
        let line_break = options.get("lineSep").unwrap_or_default().as_bytes().to_vec();
        let charset = encoding(&options)?;
        if charset.output_encoding() != charset {
            return Err(Error::not_implemented(format_args!("writing text in {}", charset.name())));
        }
        let mut start = if is_excel && charset == UTF_8 { "\u{FEFF}".into() } else { Vec::new() };
        let records = if format == Format::Json {
            Records::Json(schema.clone().into(), Box::new(json::WriteOptions::new(&options, settings)?))
        } else {
            let writer = csv::Writer::new(schema, &options, csv::Usage::File, settings)?;
            let writer = if is_excel { writer.defusing_formulas() } else { writer };
            if options.flag("header", is_excel)? {
                writer.write_header(&mut start)?;
                start.extend(&line_break);
            }
            Records::Csv(Box::new(writer))
        };
        let by_extension = compression_extension(&request.path);
        let compression =
            match options.get("compression").or(by_extension).unwrap_or("none").to_ascii_lowercase().as_str() {
                "none" | "uncompressed" => Compression::None,
                "gzip" | "gz" => Compression::Gzip,
                "zstd" | "zst" => Compression::Zstd,
                other => bail!(CODEC_NOT_AVAILABLE, "Text is compressed by gzip, zstd or none, not '{other}'."),
            };
        Ok(Self { records, start, line_break, charset, last_character: last_character(&options), compression })
    }

    /// What the compression adds to the name of a file.
    pub(super) fn suffix(&self) -> &'static str {
        ["", ".gz", ".zst"][self.compression as usize]
    }
}

impl Encoding for TextEncoding {
    type Piece = BytesBuilder;
    type File = Stream;

    fn encode(&self, text: &mut BytesBuilder, rows: ArrayRef) -> Result<()> {
        let end_line = |text: &mut BytesBuilder| text.data.extend_from_slice(&self.line_break);
        match &self.records {
            Records::Csv(writer) => writer.write(rows.as_struct().columns(), rows.len(), text, &end_line)?,
            Records::Json(data_type, options) => {
                let writer = json::Writer::new(&rows, data_type, options)?;
                for row in 0..rows.len() {
                    writer.write(row, text);
                    end_line(text);
                }
            }
        }
        Ok(())
    }

    fn seal(&self, text: &mut BytesBuilder) -> Result<()> {
        if self.charset != UTF_8 {
            let unicode = String::from_utf8_lossy(&text.data);
            let (encoded, _, is_lossy) = self.charset.encode(&unicode);
            if is_lossy || self.last_character.is_some_and(|last| unicode.chars().any(|it| it > last)) {
                bail!(MALFORMED_CHARACTER_CODING, "The text has characters that its `encoding` lacks. Write UTF-8.");
            }
            text.data = encoded.into_owned();
        }
        match self.compression {
            Compression::None => {}
            Compression::Gzip => text.data = gzip(&text.data).map_err(write_failed)?,
            Compression::Zstd => text.data = zstd(&text.data).map_err(write_failed)?,
        }
        Ok(())
    }

    fn create(&self, mut stream: Stream) -> Result<Stream> {
        let mut start = BytesBuilder::default();
        start.data.clone_from(&self.start);
        self.seal(&mut start)?;
        self.append(&mut stream, start)?;
        Ok(stream)
    }

    fn append(&self, stream: &mut Stream, text: BytesBuilder) -> Result<usize> {
        stream.write_all(&text.data).map(|()| 0).map_err(write_failed)
    }

    fn finish(&self, mut stream: Stream) -> Result<()> {
        stream.flush().map_err(write_failed)
    }
}

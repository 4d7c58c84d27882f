//! Writes the rows of a plan. Threads encode the morsels that they compute, and one appends them in order.

mod append;
mod destination;
mod ipc;
mod partition;
mod text;

use std::collections::{BTreeMap, HashSet};
use std::io::{IsTerminal, Write};
use std::sync::Arc;

use arrow_array::ArrayRef;
use destination::Destination;
use partition::Partitioner;
use selex_executor::Batch;
use selex_formats::options::Options;
use selex_types::condition::{
    COLUMN_ALREADY_EXISTS, DATA_SOURCE_NOT_FOUND, EMPTY_SCHEMA_NOT_SUPPORTED_FOR_DATASOURCE, INVALID_OPTIONS,
    INVALID_SAVE_MODE, UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE,
};
use selex_types::{DataType, Error, Result, Settings, StructType, bail, layout};
use text::TextEncoding;

use crate::Format;
use crate::parquet::write::ParquetEncoding;

/// Rows that wait for more of their file are written once those of all files take this many bytes.
const MOST_WAITING: usize = 32 << 20;

/// Where to write, and how.
#[derive(Clone, Default)]
pub struct WriteRequest {
    /// A file, a folder, or `-` for standard output.
    pub path: String,
    /// With none, the extension decides.
    pub format: Option<Format>,
    /// Spark's options.
    pub options: Options,
    /// What to do if `path` exists.
    pub mode: SaveMode,
    /// The columns that become folders.
    pub partition_by: Vec<String>,
}

/// What to do with output that already exists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SaveMode {
    /// Fail.
    #[default]
    ErrorIfExists,
    /// Replace it.
    Overwrite,
    /// Add files to it, as a folder.
    Append,
    /// Leave it, and write nothing.
    Ignore,
}

/// Where the bytes of one file go.
pub(crate) type Stream = Box<dyn Write + Send>;

/// A format of output.
pub(crate) trait Encoding: Send + Sync + 'static {
    /// The rows of one morsel for one file, encoded as far as one thread can on its own.
    type Piece: Default + Send + 'static;
    type File;

    fn encode(&self, piece: &mut Self::Piece, rows: ArrayRef) -> Result<()>;

    /// Is called after the last rows of a piece.
    fn seal(&self, _piece: &mut Self::Piece) -> Result<()> {
        Ok(())
    }

    fn create(&self, stream: Stream) -> Result<Self::File>;

    /// Returns how many bytes it holds back until [`flush`](Self::flush).
    fn append(&self, file: &mut Self::File, piece: Self::Piece) -> Result<usize>;

    fn flush(&self, _file: &mut Self::File) -> Result<()> {
        Ok(())
    }

    fn finish(&self, file: Self::File) -> Result<()>;
}

/// Writes `rows`, which have `schema`. None is computed before it is known that they can be written as asked.
pub fn write(request: &WriteRequest, schema: &StructType, rows: selex_executor::Stream) -> Result<()> {
    let execution = rows.execution.clone();
    let settings = execution.settings();
    let Some(format) = request.format.or_else(|| Format::of_path(&request.path)) else {
        bail!(
            DATA_SOURCE_NOT_FOUND,
            "{} has no extension that names a format: .csv, .jsonl, .parquet or .arrow.",
            request.path
        );
    };
    if request.options.get("partitionOverwriteMode").is_some_and(|mode| !mode.eq_ignore_ascii_case("static")) {
        return Err(Error::not_implemented("a partitionOverwriteMode other than static"));
    }
    if request.path == "-" && matches!(format, Format::Parquet | Format::Arrow) && std::io::stdout().is_terminal() {
        bail!(
            INVALID_OPTIONS,
            "{} is not text, and would garble the terminal. Write it to a file.",
            format.extension()
        );
    }
    let partitioner = Partitioner::new(schema, &request.partition_by, settings)?;
    let stored = &partitioner.stored;
    // Standard output shows any result; a file must read back.
    if request.path != "-" || matches!(format, Format::Parquet | Format::Arrow) {
        check_names(schema, settings.case_sensitive)?;
        check_types(stored, format)?;
    } else if format == Format::Json {
        // Of two equal keys, a reader of JSON keeps one.
        check_names(schema, true)?;
    }
    if request.mode == SaveMode::Append {
        append::check_fits(request, format)?;
    }
    match format {
        Format::Parquet => run(ParquetEncoding::new(stored, &request.options)?, "parquet", request, partitioner, rows),
        Format::Arrow => run(ipc::IpcEncoding::new(stored, &request.path), "arrow", request, partitioner, rows),
        Format::Csv | Format::ExcelCsv | Format::Json => {
            let encoding = TextEncoding::new(format, stored, request, settings)?;
            let extension = format!("{}{}", format.extension(), encoding.suffix());
            run(encoding, &extension, request, partitioner, rows)
        }
    }
}

fn run<E: Encoding>(
    encoding: E,
    extension: &str,
    request: &WriteRequest,
    partitioner: Partitioner,
    rows: selex_executor::Stream,
) -> Result<()> {
    let is_partitioned = !request.partition_by.is_empty();
    let Some(destination) = Destination::new(&request.path, request.mode, is_partitioned, extension)? else {
        return Ok(());
    };
    let (encoding, context) = (Arc::new(encoding), rows.execution.context.clone());
    let (encoder, sealer) = (encoding.clone(), encoding.clone());
    let encode = move |pieces: &mut BTreeMap<String, E::Piece>, batch: Batch| {
        let mut parts = partitioner.split(layout::structure(batch.columns, None, batch.rows))?.into_iter();
        parts.try_for_each(|(folder, rows)| encoder.encode(pieces.entry(folder).or_default(), rows))
    };
    let runs =
        rows.imported().map_runs(encode, move |pieces| pieces.values_mut().try_for_each(|piece| sealer.seal(piece)));

    let (mut files, mut waiting) = (BTreeMap::<String, E::File>::new(), 0);
    for pieces in runs {
        for (folder, piece) in pieces? {
            let mut file = files.remove(&folder).map_or_else(|| encoding.create(destination.create(&folder)?), Ok)?;
            waiting += encoding.append(&mut file, piece)?;
            files.insert(folder, file);
        }
        if waiting > MOST_WAITING {
            waiting = 0;
            files.values_mut().try_for_each(|file| encoding.flush(file))?;
        }
    }
    if files.is_empty() && !is_partitioned {
        encoding.finish(encoding.create(destination.create("")?)?)?;
    }
    files.into_values().try_for_each(|file| encoding.finish(file))?;
    context.check_cancelled()?;
    destination.commit()
}

/// A file of JSON Lines that is written batch by batch, beside other output. It too appears whole or not at all.
pub struct SideFile {
    encoding: TextEncoding,
    stream: Stream,
    destination: Destination,
}

impl SideFile {
    /// Starts a file for rows of `schema`. An existing one is an error, unless it is to be replaced.
    pub fn create(path: &str, replaces: bool, schema: &StructType, settings: &Settings) -> Result<Self> {
        let mode = if replaces { SaveMode::Overwrite } else { SaveMode::ErrorIfExists };
        let options = Options::from_iter([("ignoreNullFields", "false")]);
        let request = WriteRequest { path: path.to_owned(), options, ..WriteRequest::default() };
        let encoding = TextEncoding::new(Format::Json, schema, &request, settings)?;
        let destination =
            Destination::new(path, mode, false, "json")?.ok_or_else(|| Error::internal("no destination"))?;
        Ok(Self { stream: encoding.create(destination.create("")?)?, encoding, destination })
    }

    /// Appends a struct of rows.
    pub fn push(&mut self, rows: ArrayRef) -> Result<()> {
        let mut piece = Default::default();
        self.encoding.encode(&mut piece, rows)?;
        self.encoding.seal(&mut piece)?;
        self.encoding.append(&mut self.stream, piece).map(drop)
    }

    /// Puts the file in its place.
    pub fn commit(self) -> Result<()> {
        self.encoding.finish(self.stream)?;
        self.destination.commit()
    }
}

impl SaveMode {
    /// The mode that Spark calls `name`.
    pub fn named(name: &str) -> Result<SaveMode> {
        Ok(match name.to_ascii_lowercase().as_str() {
            "error" | "errorifexists" | "default" => SaveMode::ErrorIfExists,
            "overwrite" => SaveMode::Overwrite,
            "append" => SaveMode::Append,
            "ignore" => SaveMode::Ignore,
            _ => bail!(INVALID_SAVE_MODE, "There is no mode '{name}'. Use error, overwrite, append or ignore."),
        })
    }
}

fn check_names(schema: &StructType, case_sensitive: bool) -> Result<()> {
    fn check(data_type: &DataType, case_sensitive: bool) -> Result<()> {
        match data_type {
            DataType::Struct(fields) => check_names(fields, case_sensitive),
            DataType::Array(array) => check(&array.element, case_sensitive),
            DataType::Map(map) => check(&map.key, case_sensitive).and(check(&map.value, case_sensitive)),
            _ => Ok(()),
        }
    }
    let mut seen = HashSet::new();
    for field in schema.iter() {
        if !seen.insert(if case_sensitive { field.name.to_string() } else { field.name.to_lowercase() }) {
            let advice = "Rename one with AS or toDF, or expand JSON with a prefix (--json-prefix)";
            bail!(COLUMN_ALREADY_EXISTS, "The output cannot have two columns called `{}`. {advice}.", field.name);
        }
        check(&field.data_type, case_sensitive)?;
    }
    Ok(())
}

fn check_types(schema: &StructType, format: Format) -> Result<()> {
    let advice = |part: &DataType| match (format, part) {
        (Format::Arrow, _) => None,
        (_, DataType::Opaque(_)) => Some("Leave it out, or write Arrow"),
        (Format::Parquet, DataType::CalendarInterval) => Some("Cast it to STRING"),
        (Format::Parquet, DataType::Struct(fields)) if fields.is_empty() => Some("Leave it out"),
        (Format::Parquet | Format::Json, _) => None,
        (_, DataType::Binary) => Some("Turn it into text with base64 or hex"),
        (_, DataType::Struct(_)) => Some("Flatten it (--flatten), or turn it into text with to_json"),
        (_, DataType::Array(_) | DataType::Map(_) | DataType::Variant) => Some("Turn it into text with to_json"),
        _ => None,
    };
    if schema.is_empty() {
        bail!(EMPTY_SCHEMA_NOT_SUPPORTED_FOR_DATASOURCE, "There is no column to write.");
    }
    let Some(field) = schema.iter().find(|field| field.data_type.contains(&|part| advice(part).is_some())) else {
        return Ok(());
    };
    let (name, data_type, advice) = (&field.name, &field.data_type, advice(&field.data_type).unwrap_or("Leave it out"));
    bail!(
        UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE,
        "{} cannot hold the {data_type} column `{name}`. {advice}.",
        format.extension()
    )
}

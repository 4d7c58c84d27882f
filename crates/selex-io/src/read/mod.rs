//! Files as a source of rows.

pub(crate) mod conform;
mod csv;
mod documents;
mod heading;
mod ipc;
mod json;
mod malformed;

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch, StructArray};
pub use malformed::ORIGIN;
use malformed::{Origins, Policy};
use selex_executor::Execution;
use selex_formats::options::Options;
use selex_planner::{Morsel, Morsels, Source};
use selex_types::arrow::{export_batch, import, schema_from_arrow, schema_to_arrow};
use selex_types::condition::UNABLE_TO_INFER_SCHEMA;
use selex_types::{DataType, Error, Result, Settings, StructType, bail, layout};

use crate::input::{Input, Partitions, list};
use crate::parquet::read::ParquetReader;
use crate::{Format, Progress};

/// What to read, and how.
#[derive(Clone, Default)]
pub struct ReadRequest {
    /// Files, folders and globs. `-` is standard input.
    pub paths: Vec<String>,
    /// With none, the extension or else the content of the first file decides.
    pub format: Option<Format>,
    /// Spark's options.
    pub options: Options,
    /// With none, it is taken from the files.
    pub schema: Option<StructType>,
    /// Reads CSV as a person means it: the first row is a header, and spaces beside names and separators are layout.
    pub as_saved: bool,
    /// Adds the column [`ORIGIN`], and keeps malformed records as rows that it explains.
    pub with_origins: bool,
    /// Whether the rows will be read more than once, for which a stream is first copied to a temporary file.
    pub is_reread: bool,
}

/// Lists the files and settles their schema, which may take a pass over all their rows.
pub fn open(request: &ReadRequest, execution: &Execution, progress: &Arc<Progress>) -> Result<Arc<dyn Source>> {
    let (inputs, settings) = (list(&request.paths, &request.options, progress)?, execution.settings());
    progress.note_unknown(&request.options);
    if let Some(name) = ["modifiedBefore", "modifiedAfter"].into_iter().find(|name| request.options.get(name).is_some())
    {
        return Err(Error::not_implemented(format_args!("the option {name}")));
    }
    if request.is_reread {
        inputs.iter().try_for_each(|input| input.file().map(drop))?;
    }
    let partitions = Partitions::of(&inputs, request.schema.as_ref(), settings)?;
    let is_partition = |name: &str| partitions.schema.positions(name, false).next().is_some();
    let in_files = |schema: &StructType| schema.iter().filter(|field| !is_partition(&field.name)).cloned().collect();
    let given = request.schema.as_ref().map(|schema| without_lengths(&in_files(schema)));
    if inputs.is_empty() && given.is_none() {
        let paths = request.paths.join(", ");
        bail!(
            UNABLE_TO_INFER_SCHEMA,
            "{paths} holds no data. For files in its folders, set the option recursiveFileLookup."
        );
    }
    let policy = Policy::of(&request.options, request.with_origins)?;
    let opening = Opening { request, inputs: &inputs, given, policy, settings, execution };
    progress.restart(total_size(&inputs));
    let (own, reader) = match opening.format()? {
        Format::Csv | Format::ExcelCsv => csv::open(&opening)?,
        Format::Json => json::open(&opening)?,
        Format::Parquet => (opening.stored_schema(ParquetReader::schema)?, Arc::new(ParquetReader) as _),
        Format::Arrow => (opening.stored_schema(ipc::IpcReader::schema)?, Arc::new(ipc::IpcReader) as _),
    };
    let own: StructType = in_files(&own);
    let origin = request.with_origins.then(Origins::field);
    let schema: StructType = own.iter().chain(partitions.schema.iter()).cloned().chain(origin).collect();
    let partitions = Arc::new(partitions);
    Ok(Arc::new(Files { schema: schema.as_nullable(), inputs, partitions, reader, policy, progress: progress.clone() }))
}

/// What a format is given to settle its schema.
struct Opening<'a> {
    request: &'a ReadRequest,
    inputs: &'a [Arc<Input>],
    /// The user's schema, without the partition columns.
    given: Option<StructType>,
    policy: Policy,
    settings: &'a Settings,
    execution: &'a Execution,
}

/// The schema of the files themselves, and their reader.
type Opened = (StructType, Arc<dyn FormatReader>);

/// Reads the files of one format.
pub(crate) trait FormatReader: Send + Sync {
    /// The pieces of one input, in order.
    fn parts(&self, input: &Arc<Input>, scan: &Arc<Scan>) -> Result<Parts>;
}

/// Taking the next is cheap, and is done by one thread at a time.
pub(crate) type Parts = Box<dyn Iterator<Item = Result<Part>> + Send>;
/// Decodes a piece of an input to batches: structs of [`Scan::wanted`], and then of [`ORIGIN`] if that is kept.
pub(crate) type Part = Box<dyn Iterator<Item = Result<ArrayRef>> + Send>;

/// One reading of some files.
pub(crate) struct Scan {
    /// The columns to take from the files themselves.
    pub(crate) wanted: StructType,
    pub(crate) rows_per_batch: usize,
    policy: Policy,
}

struct Files {
    schema: StructType,
    inputs: Vec<Arc<Input>>,
    partitions: Arc<Partitions>,
    reader: Arc<dyn FormatReader>,
    policy: Policy,
    progress: Arc<Progress>,
}

/// Where a column of the result comes from.
#[derive(Clone, Copy)]
enum Column {
    Decoded(usize),
    Partition(usize),
    Origin,
}

impl Source for Files {
    fn schema(&self) -> &StructType {
        &self.schema
    }

    fn scan(&self, wanted: &StructType, rows_per_batch: usize) -> Result<Morsels> {
        let mut decoded = Vec::new();
        let columns = wanted.iter().map(|field| match self.partitions.schema.position(&field.name) {
            Some(column) => Column::Partition(column),
            None if self.policy == Policy::Explain && &*field.name == ORIGIN => Column::Origin,
            None => {
                decoded.push(field.clone());
                Column::Decoded(decoded.len() - 1)
            }
        });
        let columns: Arc<[Column]> = columns.collect();
        let scan = Arc::new(Scan { wanted: decoded.into(), rows_per_batch, policy: self.policy });
        let (reader, partitions, schema) =
            (self.reader.clone(), self.partitions.clone(), Arc::new(schema_to_arrow(wanted)));
        self.progress.restart(total_size(&self.inputs));
        Ok(flatten(self.inputs.clone(), move |input| {
            let constants = (0..partitions.schema.len()).map(|column| partitions.value(input, column));
            let constants: Arc<[ArrayRef]> = constants.collect::<Result<_>>()?;
            let (columns, schema) = (columns.clone(), schema.clone());
            let complete = move |rows: ArrayRef| {
                let decoded = rows.as_struct().columns();
                let columns = columns.iter().map(|column| match *column {
                    Column::Decoded(at) => Ok(decoded[at].clone()),
                    Column::Partition(at) => layout::repeat(&constants[at], rows.len()),
                    Column::Origin => Ok(decoded[decoded.len() - 1].clone()),
                });
                export_batch(&schema, &columns.collect::<Result<Vec<_>>>()?, rows.len())
            };
            Ok(reader.parts(input, &scan)?.map(move |part| {
                let complete = complete.clone();
                Ok(Box::new(part?.map(move |rows| complete(rows?))) as Morsel)
            }))
        }))
    }
}

impl Opening<'_> {
    fn format(&self) -> Result<Format> {
        Ok(match (self.request.format, self.inputs.first()) {
            (Some(format), _) => format,
            (None, Some(first)) => match Format::of_path(&first.name) {
                Some(format) => format,
                None => Format::of_content(&first.head(1024)?),
            },
            (None, None) => Format::Parquet,
        })
    }

    /// The schema of files that have one: the first file's or, with `mergeSchema`, that of all.
    fn stored_schema(&self, schema_of: fn(&Input) -> Result<StructType>) -> Result<StructType> {
        if let Some(given) = &self.given {
            return Ok(given.clone());
        }
        let others = if self.request.options.flag("mergeSchema", false)? { &self.inputs[1..] } else { &[] };
        others.iter().try_fold(schema_of(&self.inputs[0])?, |schema, input| conform::merge(&schema, &schema_of(input)?))
    }
}

impl Scan {
    /// The wanted columns of a batch from a file that has types of its own. `row` counts the rows of that file.
    pub(crate) fn conformed(&self, batch: &RecordBatch, input: &Input, row: &mut u64) -> Result<ArrayRef> {
        let in_file = |error| input.blamed(error);
        let found = DataType::Struct(schema_from_arrow(batch.schema_ref())?);
        let rows = import(&(Arc::new(StructArray::from(batch.clone())) as ArrayRef), &found, "").map_err(in_file)?;
        let rows = conform::conform(&rows, &found, &self.wanted.clone().into(), "").map_err(in_file)?;
        let first = std::mem::replace(row, *row + rows.len() as u64);
        if self.policy != Policy::Explain {
            return Ok(rows);
        }
        let mut origins = Origins::default();
        (first..*row).for_each(|row| origins.push(row + 1, None, None));
        origins.append_to(&rows, input)
    }
}

/// The pieces of each input in turn. An input is opened only when its turn comes.
fn flatten<T: Send + 'static, I: Iterator<Item = Result<T>> + Send + 'static>(
    inputs: Vec<Arc<Input>>,
    pieces: impl Fn(&Arc<Input>) -> Result<I> + Send + 'static,
) -> Box<dyn Iterator<Item = Result<T>> + Send> {
    Box::new(inputs.into_iter().flat_map(move |input| {
        let (pieces, error) =
            pieces(&input).map_or_else(|error| (None, Some(Err(error))), |pieces| (Some(pieces), None));
        pieces.into_iter().flatten().chain(error)
    }))
}

fn total_size(inputs: &[Arc<Input>]) -> u64 {
    inputs.iter().map(|input| input.size).sum()
}

fn without_lengths(schema: &StructType) -> StructType {
    schema.iter().map(|field| field.with_type(field.data_type.without_lengths())).collect()
}

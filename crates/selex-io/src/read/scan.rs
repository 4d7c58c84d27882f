//! One reading of some files: a format decodes the columns that they hold, and the others are added here.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch, StructArray};
use arrow_schema::SchemaRef;
use selex_planner::{HiddenColumn, Morsel, Morsels, ScanRequest, Source, Statistics};
use selex_types::arrow::{export_batch, import, schema_from_arrow, schema_to_arrow};
use selex_types::{DataType, Error, Field, Result, StructType, layout};

use super::conform::conform;
use super::file_columns::{self, ROW_INDEX};
use super::malformed::Policy;
use super::nanoseconds;
use super::origin::Origins;
use crate::input::{Input, Partitions};
use crate::parquet::calendar::Rebase;
use crate::progress::Progress;

/// Reads the files of one format.
pub(crate) trait FormatReader: Send + Sync {
    /// The pieces of one input, in order.
    fn parts(&self, input: &Arc<Input>, scan: &Arc<Scan>) -> Result<Parts>;

    /// What the format records about `inputs` and their `columns`. A hidden column is `None`.
    fn statistics(&self, _inputs: &[Arc<Input>], _columns: &[Option<&Field>]) -> Option<Statistics> {
        None
    }

    /// Whether a bad value makes its whole record malformed, as in CSV and JSON.
    fn has_records(&self) -> bool {
        false
    }

    /// The column that takes the text of malformed records, if the schema has one of this name.
    fn corrupt_column(&self) -> Option<&str> {
        None
    }
}

/// Taking the next is cheap, and is done by one thread at a time.
pub(crate) type Parts = Box<dyn Iterator<Item = Result<Part>> + Send>;
/// Decodes a piece of an input to batches: structs of [`Scan::columns`], and then of the row index and the origin if
/// those are wanted.
pub(crate) type Part = Box<dyn Iterator<Item = Result<ArrayRef>> + Send>;

/// A NULL takes no text but some bytes in its column. A batch of text ends when it has about this many of those.
pub(super) const MAX_SPARSE_BYTES: usize = 8 << 20;

/// What a format is asked to decode.
pub(crate) struct Scan {
    /// The columns to take from the files themselves.
    pub(crate) columns: StructType,
    pub(crate) batch_size: usize,
    pub(super) policy: Policy,
    wants_row_index: bool,
    truncates_nanoseconds: bool,
}

/// Files whose schema is settled.
pub(super) struct Files {
    /// Under [`Policy::Explain`], its last column is the origin.
    pub(super) schema: StructType,
    pub(super) metadata: Field,
    pub(super) inputs: Vec<Arc<Input>>,
    pub(super) partitions: Arc<Partitions>,
    pub(super) reader: Arc<dyn FormatReader>,
    pub(super) policy: Policy,
    pub(super) checks_used_columns_only: bool,
    pub(super) truncates_nanoseconds: bool,
    pub(super) progress: Arc<Progress>,
}

/// Where a column of the result comes from.
#[derive(Clone)]
enum Provenance {
    /// The column at this place in [`Scan::columns`].
    Decoded(usize),
    Partition(usize),
    Origin,
    /// These fields of a hidden column.
    File(StructType),
}

/// Makes the batches of the result from the decoded columns of one input.
#[derive(Clone)]
struct Assembly {
    schema: SchemaRef,
    columns: Arc<[Provenance]>,
    /// One row for each partition column.
    partition_values: Arc<[ArrayRef]>,
    input: Arc<Input>,
    /// Where the row index is among the decoded columns, if it is wanted.
    row_index: Option<usize>,
}

impl Source for Files {
    fn schema(&self) -> &StructType {
        &self.schema
    }

    fn statistics(&self, positions: &[usize]) -> Statistics {
        /// The usual size of one value in a file of text.
        const VALUE_BYTES: u64 = 10;
        let columns = Vec::from_iter(positions.iter().map(|&position| self.schema.get(position)));
        if let Some(recorded) = self.reader.statistics(&self.inputs, &columns) {
            return recorded;
        }
        match total_size(&self.inputs) {
            // The size of a stream is not known.
            0 => Statistics::default(),
            bytes => Statistics::of_rows(bytes / (VALUE_BYTES * self.schema.len().max(1) as u64)),
        }
    }

    fn hidden_column(&self, which: HiddenColumn) -> Option<Field> {
        Some(match which {
            HiddenColumn::Metadata => self.metadata.clone(),
            HiddenColumn::InputFile => HiddenColumn::input_file(),
        })
    }

    fn scan(&self, request: &ScanRequest) -> Result<Morsels> {
        let checks_all = self.must_check_all_columns(request);
        let mut decoded: Vec<Field> = Vec::new();
        let mut result = Vec::new();
        let mut columns = Vec::new();
        let mut requested = request.positions.iter().zip(request.columns.iter()).peekable();
        for (position, whole) in self.schema.iter().enumerate() {
            let provenance = self.provenance(position, decoded.len());
            let is_decoded = matches!(provenance, Provenance::Decoded(_));
            if let Some((_, pruned)) = requested.next_if(|(requested, _)| **requested == position) {
                let field = if is_decoded && !checks_all { pruned } else { whole };
                if is_decoded {
                    decoded.push(field.clone());
                }
                result.push(field.clone());
                columns.push(provenance);
            } else if is_decoded && checks_all && !whole.data_type.is_string() {
                // Any value is a valid string, so those need no check.
                decoded.push(whole.clone());
            }
        }
        // What is left of the request lies past the schema.
        let mut row_index = None;
        for (_, hidden) in requested {
            let DataType::Struct(fields) = &hidden.data_type else {
                return Err(Error::internal("a hidden column is no struct"));
            };
            if fields.position(ROW_INDEX).is_some() {
                row_index = Some(decoded.len());
            }
            result.push(hidden.clone());
            columns.push(Provenance::File(fields.clone()));
        }

        let mut batch_size = request.batch_size;
        if self.reader.has_records() {
            // Each column has a fixed cost in each batch, so a batch is never very short.
            const LEAST_ROWS: usize = 64;
            let row_bytes: usize = decoded.iter().map(|field| layout::row_width(&layout::of(&field.data_type))).sum();
            batch_size = batch_size.min(LEAST_ROWS.max(MAX_SPARSE_BYTES / row_bytes.max(1)));
        }
        let scan = Arc::new(Scan {
            wants_row_index: row_index.is_some(),
            columns: decoded.into(),
            batch_size,
            policy: self.policy,
            truncates_nanoseconds: self.truncates_nanoseconds,
        });
        let schema = Arc::new(schema_to_arrow(&result.into()));
        let columns: Arc<[Provenance]> = columns.into();
        let reader = self.reader.clone();
        let partitions = self.partitions.clone();
        self.progress.restart(total_size(&self.inputs));
        Ok(each_input(self.inputs.clone(), move |input| {
            let values = (0..partitions.schema.len()).map(|column| partitions.value(input, column));
            let partition_values = values.collect::<Result<_>>()?;
            let assembly = Assembly {
                schema: schema.clone(),
                columns: columns.clone(),
                partition_values,
                input: input.clone(),
                row_index,
            };
            Ok(reader.parts(input, &scan)?.map(move |part| Ok(assembly.clone().morsel(part?))))
        }))
    }
}

impl Files {
    /// Whether the result depends on which records are malformed. Then the columns that are not in use count too.
    fn must_check_all_columns(&self, request: &ScanRequest) -> bool {
        let uses_corrupt_column =
            self.reader.corrupt_column().and_then(|name| request.columns.position(name)).is_some();
        let explains_all = self.policy == Policy::Explain && !self.checks_used_columns_only;
        self.reader.has_records() && (uses_corrupt_column || explains_all || self.policy == Policy::Drop)
    }

    /// Where the column at `position` comes from, if `decoded` columns before it come from the files.
    fn provenance(&self, position: usize, decoded: usize) -> Provenance {
        if self.policy == Policy::Explain && position + 1 == self.schema.len() {
            return Provenance::Origin;
        }
        match self.partitions.schema.position(&self.schema[position].name) {
            Some(column) => Provenance::Partition(column),
            None => Provenance::Decoded(decoded),
        }
    }
}

impl Assembly {
    fn morsel(self, part: Part) -> Morsel {
        Box::new(part.map(move |rows| self.batch(&rows?)))
    }

    fn batch(&self, rows: &ArrayRef) -> Result<RecordBatch> {
        let decoded = rows.as_struct().columns();
        let columns = self.columns.iter().map(|column| match *column {
            Provenance::Decoded(at) => Ok(decoded[at].clone()),
            Provenance::Partition(at) => layout::repeat(&self.partition_values[at], rows.len()),
            Provenance::Origin => Ok(decoded[decoded.len() - 1].clone()),
            Provenance::File(ref fields) => {
                file_columns::column(fields, &self.input, rows.len(), self.row_index.map(|at| &decoded[at]))
            }
        });
        export_batch(&self.schema, &columns.collect::<Result<Vec<_>>>()?, rows.len())
    }
}

impl Scan {
    /// The columns of this scan, out of a batch from a file that has types of its own. `first_row` counts from zero.
    pub(crate) fn conformed(
        &self,
        batch: RecordBatch,
        input: &Input,
        first_row: u64,
        rebase: Option<Rebase>,
    ) -> Result<ArrayRef> {
        let mut rows = self.import(batch, rebase).map_err(|error| input.blamed(error))?;
        if self.wants_row_index {
            let mut columns = rows.as_struct().columns().to_vec();
            columns.push(layout::primitive(Vec::from_iter((first_row as i64..).take(rows.len())), None));
            rows = layout::structure(columns, None, rows.len());
        }
        if self.policy != Policy::Explain {
            return Ok(rows);
        }
        let mut origins = Origins::new();
        for number in 1..=rows.len() as u64 {
            origins.push(first_row + number, None);
        }
        origins.append_to(&rows, input)
    }

    fn import(&self, mut batch: RecordBatch, rebase: Option<Rebase>) -> Result<ArrayRef> {
        batch = nanoseconds::keep_as_integers(batch, &self.columns)?;
        if !self.truncates_nanoseconds {
            nanoseconds::refuse_loss(&batch)?;
        }
        let found = DataType::Struct(schema_from_arrow(batch.schema_ref())?);
        let rows: ArrayRef = Arc::new(StructArray::from(batch));
        let mut rows = import(&rows, &found, "")?;
        if let Some(rebase) = rebase {
            rows = rebase.apply(&rows, &found);
        }
        conform(&rows, &found, &self.columns.clone().into(), "")
    }
}

/// The pieces of each input in turn. An input is opened only when its turn comes.
pub(super) fn each_input<T: Send + 'static, I: Iterator<Item = Result<T>> + Send + 'static>(
    inputs: Vec<Arc<Input>>,
    pieces: impl Fn(&Arc<Input>) -> Result<I> + Send + 'static,
) -> Box<dyn Iterator<Item = Result<T>> + Send> {
    Box::new(inputs.into_iter().flat_map(move |input| -> Box<dyn Iterator<Item = Result<T>> + Send> {
        match input.open().and_then(|input| pieces(&input)) {
            Ok(pieces) => Box::new(pieces),
            Err(error) => Box::new(std::iter::once(Err(error))),
        }
    }))
}

pub(super) fn total_size(inputs: &[Arc<Input>]) -> u64 {
    inputs.iter().map(|input| input.size).sum()
}

//! Makes the columns of a result from those that a format decodes, the partition of the file, and the file itself.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_schema::SchemaRef;
use selex_planner::{Advance, Cursor, Dictionary, Morsel};
use selex_types::arrow::{export, export_batch};
use selex_types::{Error, Result, StructType, layout};

use super::Part;
use super::file_columns::{self, ROW_INDEX};
use crate::input::{Input, Partitions};

/// Where a column of the result comes from.
pub(super) enum Provenance {
    /// The column at this place in [`Scan::columns`](super::Scan::columns).
    Decoded(usize),
    Partition(usize),
    Origin,
    /// These fields of a hidden column.
    File(StructType),
}

/// The columns that a scan gives.
pub(super) struct ResultColumns {
    pub(super) fields: StructType,
    /// The same in Arrow's types.
    pub(super) schema: SchemaRef,
    pub(super) columns: Vec<Provenance>,
    /// Where the row index is among the decoded columns, if it is wanted.
    pub(super) row_index: Option<usize>,
}

/// Makes them for one input.
pub(super) struct Assembly {
    result: Arc<ResultColumns>,
    /// One row for each partition column.
    partition_values: Vec<ArrayRef>,
    input: Arc<Input>,
}

/// Gives the columns of the result in place of those that a format's cursor decodes.
struct AssemblingCursor {
    assembly: Arc<Assembly>,
    decoded: Box<dyn Cursor>,
    /// The rows in the present batch.
    rows: usize,
}

impl Assembly {
    pub(super) fn new(result: Arc<ResultColumns>, partitions: &Partitions, input: Arc<Input>) -> Result<Assembly> {
        let values = (0..partitions.schema.len()).map(|column| partitions.value(&input, column));
        Ok(Assembly { result, partition_values: values.collect::<Result<_>>()?, input })
    }

    /// The one value of each column of the result that is a partition column.
    pub(super) fn constants(&self) -> Vec<Option<ArrayRef>> {
        let constant = |column: &Provenance| match *column {
            Provenance::Partition(at) => Some(self.partition_values[at].clone()),
            _ => None,
        };
        self.result.columns.iter().map(constant).collect()
    }

    pub(super) fn morsel(self: Arc<Self>, part: Part) -> Morsel {
        Box::new(part.map(move |rows| self.batch(&rows?)))
    }

    pub(super) fn cursor(self: Arc<Self>, decoded: Box<dyn Cursor>) -> Box<dyn Cursor> {
        Box::new(AssemblingCursor { assembly: self, decoded, rows: 0 })
    }

    fn batch(&self, rows: &ArrayRef) -> Result<RecordBatch> {
        let decoded = rows.as_struct().columns();
        let columns = self.result.columns.iter().map(|column| match *column {
            Provenance::Origin => Ok(decoded[decoded.len() - 1].clone()),
            _ => self.column(column, rows.len(), |at| Ok(decoded[at].clone())),
        });
        export_batch(&self.result.schema, &columns.collect::<Result<Vec<_>>>()?, rows.len())
    }

    /// A column in the engine's layout. `decoded` gives one of those that the format decodes.
    fn column(
        &self,
        provenance: &Provenance,
        rows: usize,
        decoded: impl FnOnce(usize) -> Result<ArrayRef>,
    ) -> Result<ArrayRef> {
        match provenance {
            Provenance::Decoded(at) => decoded(*at),
            Provenance::Partition(at) => layout::repeat(&self.partition_values[*at], rows),
            Provenance::File(fields) => {
                let place = self.result.row_index.filter(|_| fields.position(ROW_INDEX).is_some());
                file_columns::column(fields, &self.input, rows, place.map(decoded).transpose()?.as_ref())
            }
            Provenance::Origin => Err(Error::internal("a lazy scan has no origins")),
        }
    }
}

impl Cursor for AssemblingCursor {
    fn advance(&mut self) -> Result<Advance> {
        let advance = self.decoded.advance()?;
        self.rows = advance.rows;
        Ok(advance)
    }

    fn read(&mut self, column: usize, selection: Option<&[u32]>) -> Result<ArrayRef> {
        let result = &self.assembly.result;
        let rows = selection.map_or(self.rows, <[u32]>::len);
        let array = self.assembly.column(&result.columns[column], rows, |at| self.decoded.read(at, selection))?;
        if result.fields[column].data_type.is_nested() {
            export(&array, result.schema.field(column).data_type())
        } else {
            Ok(array)
        }
    }

    fn dictionary(&mut self, column: usize, rows: usize) -> Result<Option<Dictionary>> {
        match self.assembly.result.columns[column] {
            Provenance::Decoded(at) => self.decoded.dictionary(at, rows),
            Provenance::Partition(at) => {
                Ok(Some(Dictionary { entries: self.assembly.partition_values[at].clone(), may_have_nulls: false }))
            }
            _ => Ok(None),
        }
    }

    fn read_coded(&mut self, column: usize, selection: Option<&[u32]>) -> Result<ArrayRef> {
        match self.assembly.result.columns[column] {
            Provenance::Decoded(at) => self.decoded.read_coded(at, selection),
            _ => self.read(column, selection),
        }
    }
}

//! Reads Parquet, a row group to a thread, and decodes only the leaves in use.

use std::sync::Arc;

use arrow_schema::{DataType as Arrow, Fields};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::file::metadata::RowGroupMetaData;
use selex_formats::options::Options;
use selex_planner::Statistics;
use selex_types::{DataType, Field, Result, StructType};

use super::calendar::{CalendarOptions, Rebase};
use super::footer::{Footer, leaf_count};
use crate::input::Input;
use crate::read::{FormatReader, Part, Parts, Scan, StoredSchema, conform};

/// A batch has fewer rows than were asked for if one of its columns would otherwise be larger than this.
const LARGEST_COLUMN: i64 = 256 << 20;

pub(crate) struct ParquetReader {
    calendar: CalendarOptions,
}

/// One scan of one file.
struct FileScan {
    input: Arc<Input>,
    scan: Arc<Scan>,
    footer: Footer,
    leaves: ProjectionMask,
    rebase: Option<Rebase>,
}

/// Finds the numbers of the leaves that some columns need.
#[derive(Default)]
struct LeafSelection {
    selected: Vec<usize>,
    /// The number of the first leaf that has not been looked at.
    next: usize,
}

impl ParquetReader {
    pub(crate) fn new(options: &Options) -> Result<Self> {
        Ok(Self { calendar: CalendarOptions::new(options)? })
    }

    pub(crate) fn schema(input: &Input) -> Result<StoredSchema> {
        Footer::read(input)?.schema()
    }
}

impl FormatReader for ParquetReader {
    fn statistics(&self, inputs: &[Arc<Input>], columns: &[Option<&Field>]) -> Option<Statistics> {
        Some(super::estimate::statistics(inputs, columns))
    }

    fn parts(&self, input: &Arc<Input>, scan: &Arc<Scan>) -> Result<Parts> {
        let blamed = |error| input.blamed(error);
        let footer = Footer::read(input)?;
        let mut selection = LeafSelection::default();
        selection.add_fields(footer.metadata.schema().fields(), &scan.columns).map_err(blamed)?;
        let file = FileScan {
            input: input.clone(),
            scan: scan.clone(),
            leaves: ProjectionMask::leaves(footer.metadata.parquet_schema(), selection.selected),
            rebase: Rebase::of(&footer, self.calendar).map_err(blamed)?,
            footer,
        };
        let mut rows_read = 0;
        Ok(Box::new((0..file.footer.metadata.metadata().num_row_groups()).map(move |number| {
            let first_row = rows_read;
            rows_read += file.row_group(number).num_rows() as u64;
            file.read_row_group(number, first_row)
        })))
    }
}

impl FileScan {
    fn row_group(&self, number: usize) -> &RowGroupMetaData {
        self.footer.metadata.metadata().row_group(number)
    }

    fn read_row_group(&self, number: usize, mut next_row: u64) -> Result<Part> {
        let input = self.input.clone();
        input.progress.advance(self.row_group(number).compressed_size() as u64);
        let Footer { file, metadata, .. } = &self.footer;
        let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(file.clone(), metadata.clone())
            .with_row_groups(vec![number])
            .with_projection(self.leaves.clone())
            .with_batch_size(self.batch_size(self.row_group(number)));
        let batches = input.decoding(|| reader.build())?.map_err(|cause| input.unreadable(cause))?;
        let scan = self.scan.clone();
        let rebase = self.rebase;
        Ok(Box::new(input.clone().batches(batches).map(move |batch| {
            let rows = scan.conformed(batch?, &input, next_row, rebase)?;
            next_row += rows.len() as u64;
            Ok(rows)
        })))
    }

    /// The rows in a batch, so that a column of long strings stays well within its 32-bit offsets.
    fn batch_size(&self, group: &RowGroupMetaData) -> usize {
        let in_use = group.columns().iter().enumerate().filter(|(leaf, _)| self.leaves.leaf_included(*leaf));
        let sizes =
            in_use.map(|(_, column)| column.unencoded_byte_array_data_bytes().unwrap_or(column.uncompressed_size()));
        let bytes_per_row = sizes.max().unwrap_or(0) / group.num_rows().max(1);
        ((LARGEST_COLUMN / bytes_per_row.max(1)) as usize).clamp(1, self.scan.batch_size)
    }
}

impl LeafSelection {
    /// Adds the leaves under `found` that `wanted` needs.
    fn add_fields(&mut self, found: &Fields, wanted: &StructType) -> Result<()> {
        let names = found.iter().map(|field| Field::new(field.name().as_str(), DataType::Null, true)).collect();
        let mut wanted_types = vec![None; found.len()];
        for (field, place) in wanted.iter().zip(conform::places(&names, wanted)?) {
            if let Some(place) = place {
                wanted_types[place] = Some(&field.data_type);
            }
        }
        for (field, wanted) in found.iter().zip(wanted_types) {
            match wanted {
                Some(wanted) => self.add(field.data_type(), wanted)?,
                None => self.next += leaf_count(field.data_type()),
            }
        }
        Ok(())
    }

    fn add(&mut self, found: &Arrow, wanted: &DataType) -> Result<()> {
        let first = self.next;
        let selected_before = self.selected.len();
        match (found, wanted) {
            (Arrow::Struct(found), DataType::Struct(wanted)) => self.add_fields(found, wanted)?,
            (Arrow::List(element), DataType::Array(wanted)) => self.add(element.data_type(), &wanted.element)?,
            _ => {
                self.next += leaf_count(found);
                self.selected.extend(first..self.next);
            }
        }
        // Even with no field in use, some leaf must say which structs are NULL.
        if self.selected.len() == selected_before && self.next > first {
            self.selected.push(first);
        }
        Ok(())
    }
}

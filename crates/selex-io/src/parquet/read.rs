//! Reads Parquet, a row group to a thread, and decodes only the leaves in use.

use std::sync::Arc;

use arrow_schema::{DataType as Arrow, FieldRef, Fields, Schema, TimeUnit};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::basic::Type as Physical;
use parquet::schema::types::ColumnDescPtr;
use selex_types::arrow::schema_from_arrow;
use selex_types::condition::FAILED_READ_FILE;
use selex_types::{DataType, Field, Result, StructType, error};

use super::SPARK_SCHEMA_KEY;
use crate::input::Input;
use crate::read::{FormatReader, Part, Parts, Scan, conform};

pub(crate) struct ParquetReader;

impl ParquetReader {
    /// The schema that Spark noted in the file, or else the one that Parquet's types give.
    pub(crate) fn schema(input: &Input) -> Result<StructType> {
        let footer = footer(input)?;
        let notes = footer.metadata().file_metadata().key_value_metadata().into_iter().flatten();
        let noted = notes.filter(|note| note.key == SPARK_SCHEMA_KEY).find_map(|note| note.value.as_deref());
        let found = schema_from_arrow(footer.schema())?;
        Ok(match noted.and_then(|json| DataType::from_json(json).ok()).map(|noted| noted.without_lengths()) {
            // Other tools copy the note into files of other columns.
            Some(DataType::Struct(noted)) if conform::describes(&noted, &found) => noted,
            _ => found,
        })
    }
}

impl FormatReader for ParquetReader {
    fn parts(&self, input: &Arc<Input>, scan: &Arc<Scan>) -> Result<Parts> {
        let footer = footer(input)?;
        let (mut leaves, mut next) = (Vec::new(), 0);
        select_fields(footer.schema().fields(), &scan.wanted, &mut next, &mut leaves)
            .map_err(|error| input.blamed(error))?;
        let mask = ProjectionMask::leaves(footer.parquet_schema(), leaves);
        let (input, scan, mut first_row) = (input.clone(), scan.clone(), 0);
        Ok(Box::new((0..footer.metadata().num_row_groups()).map(move |group| {
            let size = footer.metadata().row_group(group);
            input.progress.advance(size.compressed_size() as u64);
            let mut row = first_row;
            first_row += size.num_rows() as u64;
            let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(input.file()?, footer.clone())
                .with_row_groups(vec![group])
                .with_projection(mask.clone())
                .with_batch_size(scan.rows_per_batch);
            let batches = input.decoding(|| reader.build())?.map_err(|cause| input.unreadable(cause))?;
            let (input, scan) = (input.clone(), scan.clone());
            Ok(Box::new(input.clone().batches(batches).map(move |batch| scan.conformed(&batch?, &input, &mut row)))
                as Part)
        })))
    }
}

/// The footer, with Spark's `INT96` timestamps as instants in microseconds: nanoseconds would not reach the year 9999.
fn footer(input: &Input) -> Result<ArrowReaderMetadata> {
    let file = input.file()?;
    let footer = input.decoding(|| ArrowReaderMetadata::load(&file, ArrowReaderOptions::new()))?.map_err(|cause| {
        let message = "is not a Parquet file, or is cut off. If it holds text, name its format (--input-format)";
        error!(FAILED_READ_FILE::CANNOT_READ_FILE_FOOTER, "{} {message}. {cause}.", input.name)
    })?;
    let leaves = footer.parquet_schema().columns();
    if leaves.iter().all(|leaf| leaf.physical_type() != Physical::INT96) {
        return Ok(footer);
    }
    let mut leaves = leaves.iter();
    let fields: Fields = footer.schema().fields().iter().map(|field| with_micros(field, &mut leaves)).collect();
    let options = ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields)));
    ArrowReaderMetadata::try_new(footer.metadata().clone(), options).map_err(|cause| input.unreadable(cause))
}

fn with_micros(field: &FieldRef, leaves: &mut std::slice::Iter<ColumnDescPtr>) -> FieldRef {
    let data_type = match field.data_type() {
        Arrow::Struct(fields) => Arrow::Struct(fields.iter().map(|field| with_micros(field, leaves)).collect()),
        Arrow::List(element) => Arrow::List(with_micros(element, leaves)),
        Arrow::LargeList(element) => Arrow::LargeList(with_micros(element, leaves)),
        Arrow::FixedSizeList(element, size) => Arrow::FixedSizeList(with_micros(element, leaves), *size),
        Arrow::Map(entry, sorted) => Arrow::Map(with_micros(entry, leaves), *sorted),
        leaf => match leaves.next().map(|leaf| leaf.physical_type()) {
            Some(Physical::INT96) => Arrow::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
            _ => leaf.clone(),
        },
    };
    Arc::new(field.as_ref().clone().with_data_type(data_type))
}

/// Adds the numbers of the leaves under `found` that `wanted` needs. `next` is the number of the first.
fn select_fields(found: &Fields, wanted: &StructType, next: &mut usize, leaves: &mut Vec<usize>) -> Result<()> {
    let names = found.iter().map(|field| Field::new(field.name().as_str(), DataType::Null, true)).collect();
    let mut types = vec![None; found.len()];
    for (field, place) in wanted.iter().zip(conform::places(&names, wanted)?) {
        if let Some(place) = place {
            types[place] = Some(&field.data_type);
        }
    }
    for (field, wanted) in found.iter().zip(types) {
        match wanted {
            Some(wanted) => select(field.data_type(), wanted, next, leaves)?,
            None => *next += leaf_count(field.data_type()),
        }
    }
    Ok(())
}

fn select(found: &Arrow, wanted: &DataType, next: &mut usize, leaves: &mut Vec<usize>) -> Result<()> {
    let (first, selected) = (*next, leaves.len());
    match (found, wanted) {
        (Arrow::Struct(found), DataType::Struct(wanted)) => select_fields(found, wanted, next, leaves)?,
        (Arrow::List(element) | Arrow::LargeList(element), DataType::Array(wanted)) => {
            select(element.data_type(), &wanted.element, next, leaves)?;
        }
        _ => {
            *next += leaf_count(found);
            leaves.extend(first..*next);
        }
    }
    // Even with no field in use, some leaf must say which structs are NULL.
    if leaves.len() == selected && *next > first {
        leaves.push(first);
    }
    Ok(())
}

fn leaf_count(data_type: &Arrow) -> usize {
    match data_type {
        Arrow::Struct(fields) => fields.iter().map(|field| leaf_count(field.data_type())).sum(),
        Arrow::List(inner)
        | Arrow::LargeList(inner)
        | Arrow::ListView(inner)
        | Arrow::LargeListView(inner)
        | Arrow::FixedSizeList(inner, _)
        | Arrow::Map(inner, _) => leaf_count(inner.data_type()),
        _ => 1,
    }
}

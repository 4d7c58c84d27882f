//! What the footers of Parquet files suggest about their rows, for the optimizer. No page is read.
//!
//! Few writers count a column's distinct values, but most store a dictionary, whose size says about as much.

use std::ops::RangeInclusive;
use std::sync::Arc;

use parquet::basic::Type as Physical;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::statistics::Statistics as ChunkStatistics;
use selex_planner::{ColumnStatistics, Statistics};
use selex_types::{DataType, Field};

use super::footer::Footer;
use crate::input::Input;

/// The usual size of the header of a dictionary page.
const HEADER_BYTES: i64 = 14;
/// Writers stop adding to a dictionary at 1 MB. One that compresses to more than this may be full.
const FULL_DICTIONARY_BYTES: i64 = 480 << 10;
/// A chunk that has each of its values this many times is taken to have all the values in its range.
const MANY_REPEATS: f64 = 32.0;

/// The statistics of `columns` in `inputs`. The first, middle and last files stand for all.
pub(super) fn statistics(inputs: &[Arc<Input>], columns: &[Option<&Field>]) -> Statistics {
    let mut picks = vec![0, inputs.len() / 2, inputs.len().saturating_sub(1)];
    picks.dedup();
    let mut footers = Vec::new();
    let mut sampled_bytes = 0;
    for input in picks.into_iter().filter_map(|pick| inputs.get(pick)) {
        // A file that cannot be read is the scan's to report, and the scan may skip it.
        if let Ok(footer) = Footer::read(input) {
            sampled_bytes += input.size.max(1);
            footers.push(footer);
        }
    }
    if footers.is_empty() {
        return Statistics::default();
    }
    let all_bytes: u64 = inputs.iter().map(|input| input.size.max(1)).sum();
    let sampled_rows: f64 =
        footers.iter().map(|footer| footer.metadata.metadata().file_metadata().num_rows() as f64).sum();
    let rows = sampled_rows * all_bytes as f64 / sampled_bytes as f64;
    let mut statistics = Statistics::of_rows(rows as u64);
    for column in columns {
        let chunks = Vec::from_iter(footers.iter().flat_map(|footer| chunks_of(footer, *column)));
        statistics.columns.push(match column {
            Some(field) => column_statistics(&chunks, &field.data_type, rows),
            None => ColumnStatistics::default(),
        });
    }
    statistics
}

/// The chunks of `column` in one file, unless it is nested or not there.
fn chunks_of<'a>(
    footer: &'a Footer,
    column: Option<&Field>,
) -> impl Iterator<Item = &'a ColumnChunkMetaData> + use<'a> {
    let leaves = footer.metadata.parquet_schema().columns();
    let leaf = column.and_then(|field| leaves.iter().position(|leaf| leaf.path().parts() == [&*field.name]));
    footer.metadata.metadata().row_groups().iter().filter_map(move |group| group.columns().get(leaf?))
}

fn column_statistics(chunks: &[&ColumnChunkMetaData], data_type: &DataType, rows: f64) -> ColumnStatistics {
    let mut statistics = ColumnStatistics::default();
    let Some(longest) = chunks.iter().max_by_key(|chunk| chunk.num_values()) else { return statistics };
    let values: f64 = chunks.iter().map(|chunk| chunk.num_values() as f64).sum();
    let nulls: Option<f64> = chunks.iter().map(|chunk| Some(chunk.statistics()?.null_count_opt()? as f64)).sum();
    statistics.nulls = nulls.map(|nulls| (nulls / values * rows) as u64);

    let ranges = chunks.iter().filter_map(|chunk| range(chunk, data_type));
    statistics.range = ranges.reduce(|a, b| a.start().min(*b.start())..=a.end().max(*b.end()));

    let width = |range: &RangeInclusive<f64>| range.end() - range.start();
    let spans_column = match (range(longest, data_type), &statistics.range) {
        (Some(own), Some(all)) => width(&own) >= width(all) / 2.0,
        _ => true,
    };
    statistics.distinct = distinct_values(longest).map(|distinct| {
        let repeats = longest.num_values() as f64 / distinct;
        let in_column = if spans_column && repeats >= MANY_REPEATS { distinct } else { rows / repeats.max(1.0) };
        in_column.round() as u64
    });
    statistics
}

fn range(chunk: &ColumnChunkMetaData, data_type: &DataType) -> Option<RangeInclusive<f64>> {
    let unit = match data_type {
        DataType::Decimal(of) => 10_f64.powi(of.scale.into()),
        DataType::Date | DataType::Timestamp | DataType::TimestampNtz => 1.0,
        other if other.is_numeric() => 1.0,
        _ => return None,
    };
    let (least, greatest) = match chunk.statistics()? {
        ChunkStatistics::Int32(of) => (f64::from(*of.min_opt()?), f64::from(*of.max_opt()?)),
        ChunkStatistics::Int64(of) => (*of.min_opt()? as f64, *of.max_opt()? as f64),
        ChunkStatistics::Float(of) => (f64::from(*of.min_opt()?), f64::from(*of.max_opt()?)),
        ChunkStatistics::Double(of) => (*of.min_opt()?, *of.max_opt()?),
        _ => return None,
    };
    Some(least / unit..=greatest / unit)
}

/// About how many different values `chunk` has.
fn distinct_values(chunk: &ColumnChunkMetaData) -> Option<f64> {
    if let Some(counted) = chunk.statistics().and_then(ChunkStatistics::distinct_count_opt) {
        return Some(counted.max(1) as f64);
    }
    let bytes = chunk.data_page_offset().checked_sub(chunk.dictionary_page_offset()?)?.checked_sub(HEADER_BYTES)?;
    if bytes > FULL_DICTIONARY_BYTES {
        return Some(chunk.num_values().max(1) as f64);
    }
    // What one entry takes once it is compressed.
    let entry_bytes = match chunk.column_type() {
        Physical::BYTE_ARRAY => 3.0 + 0.7 * text_length(chunk)?,
        Physical::INT32 | Physical::INT64 | Physical::FLOAT => 4.0,
        _ => 6.0,
    };
    Some((bytes as f64 / entry_bytes).max(1.0))
}

/// The usual length of a value in `chunk`.
fn text_length(chunk: &ColumnChunkMetaData) -> Option<f64> {
    if let Some(bytes) = chunk.unencoded_byte_array_data_bytes() {
        return Some(bytes as f64 / chunk.num_values().max(1) as f64);
    }
    let statistics = chunk.statistics()?;
    Some((statistics.min_bytes_opt()?.len() + statistics.max_bytes_opt()?.len()) as f64 / 2.0)
}

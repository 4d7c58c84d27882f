//! Reads Arrow IPC, in its file form and its stream form.

use std::collections::BTreeSet;
use std::io::BufRead;
use std::sync::Arc;

use arrow_array::RecordBatchReader;
use arrow_ipc::reader::{FileReader, StreamReader};
use selex_types::arrow::schema_from_arrow;
use selex_types::{Result, StructType};

use super::{FormatReader, Part, Parts, Scan, conform};
use crate::input::{Input, Pass};

pub(super) struct IpcReader;

impl IpcReader {
    pub(super) fn schema(input: &Input) -> Result<StructType> {
        schema_from_arrow(&batches(input, Pass::Peek, None)?.schema())
    }
}

impl FormatReader for IpcReader {
    fn parts(&self, input: &Arc<Input>, scan: &Arc<Scan>) -> Result<Parts> {
        let places = conform::places(&Self::schema(input)?, &scan.wanted).map_err(|error| input.blamed(error))?;
        let in_use = BTreeSet::from_iter(places.into_iter().flatten());
        let batches = input.clone().batches(batches(input, Pass::Last, Some(in_use.into_iter().collect()))?);
        let (input, scan, mut first_row) = (input.clone(), scan.clone(), 0);
        Ok(Box::new(batches.map(move |batch| {
            let batch = batch?;
            let (input, scan, mut row) = (input.clone(), scan.clone(), first_row);
            first_row += batch.num_rows() as u64;
            Ok(Box::new((0..batch.num_rows()).step_by(scan.rows_per_batch).map(move |start| {
                scan.conformed(&batch.slice(start, scan.rows_per_batch.min(batch.num_rows() - start)), &input, &mut row)
            })) as Part)
        })))
    }
}

fn batches(input: &Input, pass: Pass, columns: Option<Vec<usize>>) -> Result<Box<dyn RecordBatchReader + Send>> {
    let is_file = input.bytes(Pass::Peek)?.fill_buf().map_err(|cause| input.failed(cause))?.starts_with(b"ARROW1");
    let reader = match is_file {
        true => {
            let file = input.file()?;
            input.decoding(|| FileReader::try_new_buffered(file, columns))?.map(|reader| Box::new(reader) as _)
        }
        false => {
            let bytes = input.bytes(pass)?;
            input.decoding(|| StreamReader::try_new(bytes, columns))?.map(|reader| Box::new(reader) as _)
        }
    };
    reader.map_err(|cause| input.unreadable(format_args!("it is not Arrow IPC, or is cut off ({cause})")))
}

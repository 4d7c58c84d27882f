//! Reads a frame of strings as if each were a line of a JSON file.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::OffsetBuffer;
use selex_executor::Batch;
use selex_expr::kernel::{Call, columns};
use selex_expr::param::STRING;
use selex_expr::{Function, Role};
use selex_formats::columns::{Builder, places};
use selex_formats::json::{Inference, ReadOptions, Reader};
use selex_formats::options::{Options, ParseMode};
use selex_parser::ast::{self, Callee, ExprKind};
use selex_types::condition::DATATYPE_MISMATCH;
use selex_types::{DataType, Result, StructType, bail, layout};

use crate::DataFrame;

const ADVICE: &str = "With the mode PERMISSIVE it goes to the corrupt-record column.";

/// The rows of the documents in the first column of `texts`.
pub(super) fn read(texts: &DataFrame, schema: Option<StructType>, options: &Options) -> Result<DataFrame> {
    if !texts.schema().first().is_some_and(|column| column.data_type.is_string()) {
        bail!(DATATYPE_MISMATCH::UNEXPECTED_INPUT_TYPE, "JSON is read from a frame whose first column is a STRING.");
    }
    let texts = texts.project(texts.own_columns()[..1].to_vec())?;
    let mut options = ReadOptions::new(options, &texts.session.settings())?;
    options.exact_strings = false;
    let (schema, options) = match (schema, options.single_variant_column.clone()) {
        (Some(schema), _) => (schema.as_nullable(), options),
        (None, Some(name)) => (StructType::new().add(&name, DataType::Variant, true), options),
        (None, None) => infer(&texts, &options)?.into_columns()?,
    };
    let row = DataType::Struct(schema).without_lengths();
    Reader::new(&row, &options)?;

    let rows = DataType::array(row.clone(), false);
    let kernel = columns(move |call| read_rows(call, Reader::new(&row, &options)?, options.mode));
    let mut function = Function::new("json", "");
    function.role(Role::Generator { outer: false }).overload([("text", STRING)], rows, kernel);
    let call = ast::Call::new(Callee::Host(Arc::new(function)), texts.own_columns());
    texts.project(vec![ExprKind::Call(call).into()])
}

fn infer(texts: &DataFrame, options: &ReadOptions) -> Result<Inference> {
    let add = |inference: &mut Inference, _, batch: &Batch| {
        let texts = batch.columns[0].as_string::<i32>();
        for (row, (buffer, place)) in places(texts).enumerate().filter(|(row, _)| texts.is_valid(*row)) {
            if let Err(why) = inference.add(buffer, place.clone())
                && options.mode == ParseMode::FailFast
            {
                return Err(why.to_error(&buffer[place], ADVICE).at_row(row as u64));
            }
        }
        inference.check()
    };
    let mut all = Inference::new(options);
    for inference in texts.run()?.imported().fold(|| Inference::new(options), add)? {
        all.merge(&inference);
    }
    Ok(all)
}

/// For each text, the array of its rows.
fn read_rows(call: &mut Call<'_>, mut reader: Reader, mode: ParseMode) -> Result<ArrayRef> {
    let texts = call.flat(0)?;
    let mut lengths = Vec::with_capacity(call.rows);
    for (row, (buffer, place)) in places(texts.as_string()).enumerate() {
        let before = reader.rows();
        if call.is_live(row)
            && let Err(why) = reader.push_rows(buffer, place.clone())
        {
            match mode {
                ParseMode::FailFast => call.fail_with(row, |_| why.to_error(&buffer[place], ADVICE)),
                ParseMode::DropMalformed => reader.truncate(before),
                ParseMode::Permissive => {}
            }
        }
        lengths.push(reader.rows() - before);
    }
    Ok(layout::list(OffsetBuffer::from_lengths(lengths), reader.finish()?, None))
}

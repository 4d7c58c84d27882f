//! One line of CSV to and from a struct.

use selex_expr::prelude::*;
use selex_formats::csv::{Inference, ReadOptions, Reader, Usage, Writer};
use selex_formats::options::ParseMode;
use selex_types::condition::{DATATYPE_MISMATCH, INVALID_PARAMETER_VALUE, INVALID_SCHEMA, MALFORMED_RECORD_IN_PARSING};

use crate::arguments::{self, Documents};

pub(crate) fn register(r: &mut Registry) {
    r.family("CSV");
    r.function("from_csv", "The struct in one line of CSV. A field that is missing or does not fit its type is NULL.")
        .example(r#"from_csv('7,"Nowak, Anna"', 'id INT, name STRING')"#, "{7, Nowak, Anna}")
        .example(
            "from_csv('29/02/2024;x', 'day DATE, n INT', map('sep', ';', 'dateFormat', 'dd/MM/yyyy'))",
            "{2024-02-29, NULL}",
        )
        .spelled("{name}({0})")
        .generic([("csvStr", STRING.exact()), ("schema", ANY), ("options", ANY.optional())], from_csv);
    r.function("to_csv", "A struct as one line of CSV.")
        .example("to_csv(named_struct('id', 7, 'name', 'Nowak, Anna'))", r#"7,"Nowak, Anna""#)
        .spelled("{name}({0})")
        .generic([("expr", ANY), ("options", ANY.optional())], to_csv);
    r.function("schema_of_csv", "The type of the constant line `csv`, as DDL that `from_csv` takes.")
        .example("schema_of_csv('7,2024-02-29,x')", "STRUCT<_c0: INT, _c1: DATE, _c2: STRING>")
        .spelled("{name}({0})")
        .generic([("csv", STRING.exact().constant()), ("options", ANY.optional())], schema_of_csv);
}

fn from_csv(b: &mut Binder<'_>) -> Result<Expr> {
    let schema = arguments::schema(b, 1)?.as_nullable();
    let DataType::Struct(fields) = &schema else {
        bail!(
            INVALID_SCHEMA::NON_STRUCT_TYPE,
            "`from_csv` needs a schema such as 'id INT, name STRING', not {schema}."
        );
    };
    let options = arguments::options(b, 2)?;
    let fails_fast = arguments::fails_fast(b, ParseMode::of(&options))?;
    let reader = Reader::new(fields, fields, ReadOptions::new(&options, Usage::Function, b.settings())?)?;
    let kernel = columns(move |call| {
        let documents = Documents::of(call)?;
        let mut batch = reader.batch(documents.buffer());
        for document in documents.iter() {
            batch.push(document.map_or(0..0, |(_, range)| range));
        }
        let fields = batch.columns()?;
        for row in batch.malformed().filter(|&row| fails_fast || batch.has_stray_quote(row)) {
            let condition = MALFORMED_RECORD_IN_PARSING::WITHOUT_SUGGESTION;
            call.fail_with(row, |call| {
                error!(condition, "{} is malformed CSV: {}", call.quote(0, row), batch.explain(row))
            });
        }
        Ok(layout::structure(fields, call.nulls(), call.rows))
    });
    Ok(b.apply_to(b.args[..1].to_vec(), schema, kernel))
}

fn to_csv(b: &mut Binder<'_>) -> Result<Expr> {
    let options = arguments::options(b, 1)?;
    let schema = match b.arg_type(0) {
        DataType::Null => return Ok(Expr::null(DataType::STRING)),
        ref all @ DataType::Struct(ref fields) if !all.contains(&|part| *part == DataType::Variant) => fields.clone(),
        other => {
            bail!(DATATYPE_MISMATCH::UNSUPPORTED_INPUT_TYPE, "`to_csv` needs a struct with no variant, not {other}.")
        }
    };
    let writer = Writer::new(&schema, &options, Usage::Function, b.settings())?;
    let kernel = columns(move |call| {
        let structs = call.flat(0)?;
        let mut out = BytesBuilder::with_capacity(call.rows, 0);
        writer.write(structs.as_struct().columns(), call.rows, &mut out, &BytesBuilder::end_value)?;
        let lines = out.into_strings(None)?;
        // A line with nothing on it is NULL.
        for row in 0..call.rows {
            if lines.as_string::<i32>().value_length(row) == 0 {
                call.set_null(row);
            }
        }
        Ok(lines)
    });
    Ok(b.apply_to(b.args[..1].to_vec(), STRING, kernel).nullable(true))
}

fn schema_of_csv(b: &mut Binder<'_>) -> Result<Expr> {
    let options = arguments::options(b, 1)?;
    let Value::String(line) = b.constant(0)? else {
        bail!(DATATYPE_MISMATCH::UNEXPECTED_NULL, "`schema_of_csv` needs an example, and NULL is none.");
    };
    let mut inference =
        Inference::new(ReadOptions::new(&options, Usage::Function, b.settings())?, &options, b.settings())?;
    inference.add_record(&line);
    let fields: Vec<_> =
        inference.types().enumerate().map(|(at, found)| Field::new(format!("_c{at}"), found, true)).collect();
    if fields.is_empty() {
        bail!(INVALID_PARAMETER_VALUE, "`schema_of_csv` needs a line with at least one field.");
    }
    Ok(Expr::literal(DataType::structure(fields).to_string()))
}

//! `selex select`, `selex schema` and `selex check`.

use std::path::{Path, PathBuf};

use selex::condition::INVALID_OPTIONS;
use selex::{DataFrame, DataFrameReader, Error, Result, Session, StructType};
use selex_types::printable;

use crate::arguments::{Check, Input, Output, Schema, SchemaFormat, Select};
use crate::output::warn_of_unknown;
use crate::print::write_out;
use crate::rejects::{RejectsFile, sift};
use crate::report::{counted, note};
use crate::selection::{JsonColumn, Selection};
use crate::statements::read_text;
use crate::suggest::read_exprs;
use crate::watch::{Bar, cancel_on_interrupt};

pub(crate) fn select(session: &Session, select: &Select, output: &Output, max_rows: Option<usize>) -> Result<()> {
    let input = &select.input;
    if let Some(rejects) = &select.rejects {
        check_place_of_rejects(rejects, &input.path, output.file())?;
    }
    warn_of_unknown(&output.write_options);
    cancel_on_interrupt(session, false);
    let bar = Bar::start(session);
    let reader = reader(session, input)?;
    let mut exprs = select.exprs_file.as_deref().map(read_exprs).transpose()?.unwrap_or_default();
    exprs.extend_from_slice(&select.exprs);
    let selection = Selection { filter: select.filter.clone(), exprs, ..steps(input)? };
    let deliver = |frame: &DataFrame| output.deliver(frame, max_rows, bar);
    let Some(path) = &select.rejects else { return deliver(&selection.frame(reader, &input.path)?) };
    let counts = sift(&selection, reader, &input.path, RejectsFile { path, overwrites: output.overwrite }, deliver)?;
    note(&format!(
        "{} written, {} rejected (in {})",
        counted(counts.kept, "row"),
        counts.rejected,
        printable(path, "")
    ));
    Ok(())
}

fn check_place_of_rejects(rejects: &str, input: &str, output: Option<&str>) -> Result<()> {
    let rejects = place(rejects);
    let overlaps = |output: PathBuf| rejects.starts_with(&output) || output.starts_with(&rejects);
    if rejects == place(input) || output.map(place).is_some_and(overlaps) {
        let message = "The rejects need a file of their own, apart from the input and outside the output.";
        return Err(Error::new(INVALID_OPTIONS, message));
    }
    Ok(())
}

pub(crate) fn schema(session: &Session, schema: &Schema) -> Result<()> {
    cancel_on_interrupt(session, false);
    let bar = Bar::start(session);
    let frame = steps(&schema.input)?.frame(reader(session, &schema.input)?, &schema.input.path)?;
    drop(bar);
    print_schema(&frame.schema(), schema.format)
}

pub(crate) fn check(session: &Session, check: &Check) -> Result<()> {
    let frame = session.from_values([], given_text(&check.schema)?)?;
    print_schema(&frame.select_expr(&check.exprs)?.schema(), check.format)
}

/// Where `path` leads, with the links resolved in as much of it as exists.
fn place(path: &str) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let resolved = |start: &Path| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?));
    path.ancestors().find_map(resolved).unwrap_or(path)
}

pub(crate) fn reader(session: &Session, input: &Input) -> Result<DataFrameReader> {
    warn_of_unknown(&input.options);
    let mut reader = session.read().as_saved().options(input.options.iter().cloned());
    if let Some(format) = &input.input_format {
        reader = reader.format(format);
    }
    if let Some(schema) = &input.schema {
        reader = reader.schema(given_text(schema)?);
    }
    Ok(reader)
}

pub(crate) fn steps(input: &Input) -> Result<Selection> {
    let json_column = |text: &String| match text.split_once(':') {
        Some((name, schema)) => Ok(JsonColumn { name: name.to_owned(), schema: Some(given_text(schema)?) }),
        None => Ok(JsonColumn { name: text.clone(), schema: None }),
    };
    let from_json = input.from_json.iter().map(json_column).collect::<Result<_>>()?;
    Ok(Selection {
        from_json,
        json_prefix: input.json_prefix,
        flatten: input.flatten,
        explode: input.explode.clone(),
        ..Selection::default()
    })
}

/// An argument, or the text of the file that it names after `@`.
fn given_text(argument: &str) -> Result<String> {
    match argument.strip_prefix('@') {
        Some(path) => read_text(path.as_ref()),
        None => Ok(argument.to_owned()),
    }
}

fn print_schema(schema: &StructType, format: SchemaFormat) -> Result<()> {
    let text = match format {
        SchemaFormat::Tree => schema.tree_string(),
        SchemaFormat::Ddl => schema.to_ddl(),
        SchemaFormat::Json => schema.to_json().to_string(),
    };
    write_out(&(printable(text.trim_end(), "\n") + "\n"))
}

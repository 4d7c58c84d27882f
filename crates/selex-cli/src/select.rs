//! `selex select`, `selex schema` and `selex check`.

use std::path::{Path, PathBuf};

use selex::condition::INVALID_OPTIONS;
use selex::{DataFrame, DataFrameReader, Error, Result, Selection, Session, StructType};
use selex_types::printable;

use crate::arguments::{Check, Format, Input, Schema, SchemaFormat, Select};
use crate::print::{Printer, write_out, writer};
use crate::report::{counted, note};
use crate::script::read_text;
use crate::watch::{Bar, cancel_on_interrupt};

pub(crate) fn select(
    session: &Session,
    select: &Select,
    format: Option<Format>,
    max_rows: Option<usize>,
) -> Result<()> {
    let output = select.output.as_ref().filter(|path| !["-", "/dev/stdout"].contains(&path.as_str()));
    let is_taken = |rejects: &String| {
        let rejects = place(rejects);
        let is_nested = |output: PathBuf| rejects.starts_with(&output) || output.starts_with(&rejects);
        rejects == place(&select.input.path) || output.map(|path| place(path)).is_some_and(is_nested)
    };
    if select.rejects.as_ref().is_some_and(is_taken) {
        return Err(Error::new(
            INVALID_OPTIONS,
            "The rejects need a file of their own, apart from the input and outside the output.",
        ));
    }
    cancel_on_interrupt(session, false);
    let bar = Bar::start(session);
    let (reader, path) = (reader(session, &select.input)?, &select.input.path);
    let selection = Selection { filter: select.filter.clone(), exprs: select.exprs.clone(), ..steps(&select.input)? };
    let deliver = |frame: &DataFrame| match (output, format) {
        (None, format) => {
            let printer = Printer::new(format.unwrap_or(Format::Table), max_rows);
            Printer { write_options: select.write_options.clone(), ..printer }.print(frame, bar)
        }
        (Some(output), format) => {
            let mode = if select.append {
                "append"
            } else if select.overwrite {
                "overwrite"
            } else {
                "error"
            };
            let writer = writer(frame, &select.write_options).mode(mode).partition_by(&select.partition_by);
            format.into_iter().fold(writer, |writer, format| writer.format(&format.name())).save(output)
        }
    };
    let Some(rejects) = &select.rejects else { return deliver(&selection.frame(reader, path)?) };
    let counts = selection.sift(reader, path, rejects, select.overwrite, deliver)?;
    note(&format!("{} written, {} rejected (in {rejects})", counted(counts.kept, "row"), counts.rejected));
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

fn reader(session: &Session, input: &Input) -> Result<DataFrameReader> {
    let reader = session.read().as_saved().options(input.options.iter().cloned());
    let reader = input.input_format.iter().fold(reader, |reader, format| reader.format(format));
    input.schema.iter().try_fold(reader, |reader, schema| Ok(reader.schema(given_text(schema)?)))
}

fn steps(input: &Input) -> Result<Selection> {
    let json_column = |text: &String| match text.split_once(':') {
        Some((column, schema)) => Ok((column.to_owned(), Some(given_text(schema)?))),
        None => Ok((text.clone(), None)),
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
    argument.strip_prefix('@').map_or_else(|| Ok(argument.to_owned()), |path| read_text(path.as_ref()))
}

fn print_schema(schema: &StructType, format: SchemaFormat) -> Result<()> {
    let text = match format {
        SchemaFormat::Tree => schema.tree_string(),
        SchemaFormat::Ddl => schema.to_ddl(),
        SchemaFormat::Json => schema.to_json().to_string(),
    };
    write_out(&(printable(text.trim_end(), "\n") + "\n"))
}

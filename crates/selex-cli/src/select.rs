//! `selex select`, `selex schema` and `selex check`.

use std::path::{Path, PathBuf};

use selex::condition::INVALID_OPTIONS;
use selex::{DataFrame, DataFrameReader, Error, Result, Session, StructType};
use selex_types::printable;

use crate::arguments::{Check, Format, Input, Schema, SchemaFormat, Select};
use crate::print::{Printer, write_out, writer};
use crate::rejects::{RejectsFile, sift};
use crate::report::{counted, note};
use crate::script::read_text;
use crate::selection::{JsonColumn, Selection};
use crate::watch::{Bar, cancel_on_interrupt};

pub(crate) fn select(
    session: &Session,
    select: &Select,
    format: Option<Format>,
    max_rows: Option<usize>,
) -> Result<()> {
    let input = &select.input;
    let output = select.output.as_deref().filter(|path| !["-", "/dev/stdout"].contains(path));
    if let Some(rejects) = &select.rejects {
        check_place_of_rejects(rejects, &input.path, output)?;
    }
    warn_of_unknown(&select.write_options);
    cancel_on_interrupt(session, false);
    let bar = Bar::start(session);
    let reader = reader(session, input)?;
    let selection = Selection { filter: select.filter.clone(), exprs: select.exprs.clone(), ..steps(input)? };
    let deliver = |frame: &DataFrame| match output {
        Some(output) => save(frame, select, format, output),
        None => {
            let printer = Printer::new(format.unwrap_or(Format::Table), max_rows);
            Printer { write_options: select.write_options.clone(), ..printer }.print(frame, bar)
        }
    };
    let Some(path) = &select.rejects else { return deliver(&selection.frame(reader, &input.path)?) };
    let counts = sift(&selection, reader, &input.path, RejectsFile { path, overwrites: select.overwrite }, deliver)?;
    note(&format!(
        "{} written, {} rejected (in {})",
        counted(counts.kept, "row"),
        counts.rejected,
        printable(path, "")
    ));
    Ok(())
}

fn save(frame: &DataFrame, select: &Select, format: Option<Format>, output: &str) -> Result<()> {
    let mut writer = writer(frame, &select.write_options).partition_by(&select.partition_by);
    if select.append {
        writer = writer.mode("append");
    } else if select.overwrite {
        writer = writer.mode("overwrite");
    }
    if let Some(format) = format {
        writer = writer.format(&format.name());
    }
    writer.save(output)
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

/// The library ignores an option that is like none of its own, as Spark does. On a command line it is surely a mistake.
fn warn_of_unknown(options: &[(String, String)]) {
    for (name, _) in options.iter().filter(|(name, _)| !selex_io::is_known_option(name)) {
        note(&format!("warning: There is no option `{}`.", printable(name, "")));
    }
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

fn steps(input: &Input) -> Result<Selection> {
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

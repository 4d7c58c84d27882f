//! Errors on standard error, with their place in the SQL underlined.

use std::error::Error as _;
use std::io::{self, IsTerminal, Write};
use std::ops::Range;
use std::path::Path;
use std::process::ExitCode;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use selex::Error;
use selex::condition::{
    COLUMN_ALREADY_EXISTS, FAILED_READ_FILE, MALFORMED_RECORD_IN_PARSING, PATH_ALREADY_EXISTS, QUERY_CANCELLED,
    UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE,
};
use selex_types::printable;

use crate::statements::{BadSource, Statement};

/// An error, and the text that it points into.
pub(crate) struct Failure {
    error: Error,
    excerpt: Option<Excerpt>,
    help: Option<&'static str>,
}

struct Excerpt {
    path: Option<String>,
    text: String,
    span: Range<usize>,
}

impl Failure {
    pub(crate) fn in_statement(error: Error, statement: &Statement) -> Failure {
        let Statement { script, range } = statement;
        let span = match (error.sql(), error.span()) {
            (Some(sql), Some(span)) if sql == statement.sql() => {
                range.start + span.range().start..range.start + span.range().end
            }
            // In a file, it helps to know at least which statement failed.
            (None, _) if script.path.is_some() => {
                range.start..range.start + statement.sql().lines().next().map_or(0, str::len)
            }
            _ => return error.into(),
        };
        let name = |path: &Path| if path == "-" { "standard input".to_owned() } else { path.display().to_string() };
        let excerpt = Excerpt { path: script.path.as_deref().map(name), text: script.text.clone(), span };
        Failure { error, excerpt: Some(excerpt), help: None }
    }

    /// This failure, as that of a result that goes to `-o`.
    pub(crate) fn writing_output(mut self) -> Failure {
        if self.error.is(PATH_ALREADY_EXISTS) {
            self.help = Some("to replace it, add --overwrite");
        }
        self
    }

    /// The error of `selex select`.
    pub(crate) fn in_select(error: Error, has_rejects: bool) -> Failure {
        let help = if error.is(PATH_ALREADY_EXISTS) {
            Some("to replace it, add --overwrite")
        } else if error.is(COLUMN_ALREADY_EXISTS) {
            Some("if --from-json made the column, add --json-prefix")
        } else if error.is(UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE) {
            Some("to make a column of each field of a struct, add --flatten")
        } else if error.is(FAILED_READ_FILE::CANNOT_READ_FILE_FOOTER) {
            Some("to name the format, add --input-format csv, json or arrow")
        } else if error.is(FAILED_READ_FILE::AMBIGUOUS_CONTENT) {
            Some("to set an option, add --option NAME=VALUE")
        } else if (error.row().is_some() || error.is(MALFORMED_RECORD_IN_PARSING)) && !has_rejects {
            Some("to put such rows in a file of their own and go on, add --rejects FILE")
        } else {
            None
        };
        Failure { help, ..error.into() }
    }

    /// Reports the error, and gives the exit status. A reader that has closed the pipe has seen all that it wanted.
    pub(crate) fn exit(&self) -> ExitCode {
        let cause = self.error.source().and_then(|cause| cause.downcast_ref::<io::Error>());
        if cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        self.report();
        if self.error.is(QUERY_CANCELLED) { ExitCode::from(130) } else { ExitCode::FAILURE }
    }

    pub(crate) fn report(&self) {
        let error = &self.error;
        let message = printable(error.message(), "\n");
        let mut group = Group::with_title(Level::ERROR.primary_title(message).id(error.condition()));
        if let Some(Excerpt { path, text, span }) = &self.excerpt {
            // The text is escaped in three parts, so that the underline keeps its place.
            let [before, marked, after] = [&text[..span.start], &text[span.clone()], &text[span.end..]]
                .map(|part| printable(&part.replace("\r\n", "\n"), "\n\t"));
            let underline = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
            let path = path.as_deref().map(|path| printable(path, ""));
            group = group.element(Snippet::source(before + &marked + &after).path(path).annotation(underline));
        }
        if let Some(row) = error.row() {
            let column =
                error.column().map(|name| format!(", in the column `{}`", printable(name, ""))).unwrap_or_default();
            group = group.element(Level::NOTE.message(format!("at row {row} of the input, counting from 0{column}")));
        }
        group = group.elements(self.help.map(|help| Level::HELP.message(help)));
        let renderer = if has_colours(&io::stderr()) { Renderer::styled() } else { Renderer::plain() };
        note(&renderer.render(&[group]));
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        let excerpt = error.sql().zip(error.span());
        let excerpt = excerpt.map(|(text, span)| Excerpt { path: None, text: text.to_owned(), span: span.range() });
        Failure { error, excerpt, help: None }
    }
}

impl From<BadSource> for Failure {
    fn from(source: BadSource) -> Failure {
        Failure::in_statement(source.error, &source.statement)
    }
}

/// Writes a line to standard error. If that is closed, nobody is left to tell.
pub(crate) fn note(line: &str) {
    _ = writeln!(io::stderr(), "{line}");
}

pub(crate) fn has_colours(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// `1 row`, `2 rows`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

//! Runs statements one after another, up to the first error.

use std::io::{self, Read};
use std::path::Path;

use selex::condition::{FAILED_READ_FILE, MALFORMED_CHARACTER_CODING, PARSE_SYNTAX_ERROR, PATH_NOT_FOUND};
use selex::{Error, Result, Session};
use selex_parser::{TokenKind, split_script, tokenize};

use crate::print::Printer;
use crate::report::Failure;
use crate::watch::Bar;

pub(crate) struct Script {
    /// What messages call it, if it was not typed.
    pub(crate) path: Option<String>,
    pub(crate) text: String,
}

impl Script {
    pub(crate) fn typed(text: &str) -> Script {
        Script { path: None, text: text.to_owned() }
    }

    /// The script in a file, or on standard input for `-`.
    pub(crate) fn read(path: &Path) -> Result<Script> {
        let is_data =
            ["csv", "tsv", "json", "jsonl", "parquet"].iter().any(|data| path.extension() == Some(data.as_ref()));
        if is_data {
            let advice = format!("{0} is data, not SQL. To see its rows, run: selex select {0}", path.display());
            return Err(Error::new(PARSE_SYNTAX_ERROR, advice));
        }
        if path != "-" && path.extension().is_none() && !path.exists() {
            let advice =
                format!("There is no command or script {}. To list the commands, run: selex --help", path.display());
            return Err(Error::new(PATH_NOT_FOUND, advice));
        }
        let name = if path == "-" { "standard input".into() } else { path.display().to_string() };
        Ok(Script { path: Some(name), text: read_text(path)? })
    }

    pub(crate) fn run(&self, session: &Session, printer: &Printer) -> Result<(), Failure> {
        for statement in split_script(&self.text) {
            let outcome = run_statement(&self.text[statement.clone()], session, printer);
            outcome.map_err(|error| Failure::in_script(error, self, statement))?;
        }
        Ok(())
    }
}

fn run_statement(sql: &str, session: &Session, printer: &Printer) -> Result<()> {
    let bar = Bar::start(session);
    let frame = session.sql(sql)?;
    if frame.columns().is_empty() || changes_setting(sql) {
        return Ok(());
    }
    printer.print(&frame, bar)
}

/// The text of a file, or of standard input for `-`. A byte-order mark says its encoding, and else it is UTF-8.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let read = if path == "-" {
        io::stdin().read_to_end(&mut bytes)
    } else {
        std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes))
    };
    read.map_err(|cause| {
        let condition =
            if cause.kind() == io::ErrorKind::NotFound { PATH_NOT_FOUND } else { FAILED_READ_FILE::NO_HINT };
        Error::new(condition, format!("{} cannot be read: {cause}.", path.display()))
    })?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        return Err(Error::new(
            MALFORMED_CHARACTER_CODING,
            format!("{} is not UTF-8. Save it as that.", path.display()),
        ));
    }
    Ok(text.into_owned())
}

/// Spark answers `SET key = value` with a row, which would get in the way of a script's results.
fn changes_setting(sql: &str) -> bool {
    let is_set = sql.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("set"));
    let assigns = |kind, text: &str| (kind == TokenKind::Symbol && text == "=") || text.eq_ignore_ascii_case("zone");
    is_set && tokenize(sql).into_iter().any(|token| assigns(token.kind, &sql[token.range]))
}

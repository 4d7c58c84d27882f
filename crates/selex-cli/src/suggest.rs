//! `selex suggest`, and the files of expressions that it prints and `--exprs` reads.

use std::io::{self, IsTerminal};
use std::path::Path;

use selex::condition::INVALID_OPTIONS;
use selex::{Error, Result, Session};
use selex_types::printable;

use crate::arguments::Input;
use crate::print::write_out;
use crate::report::note;
use crate::select::{reader, steps};
use crate::statements::read_text;
use crate::watch::{Bar, cancel_on_interrupt};

pub(crate) fn suggest(session: &Session, input: &Input) -> Result<()> {
    cancel_on_interrupt(session, false);
    let bar = Bar::start(session);
    let frame = steps(session, input)?.frame(reader(session, input)?.rereadable(), &input.path)?;
    let suggestion = frame.suggest_exprs()?;
    drop(bar);
    let lines: String = suggestion.exprs.iter().map(|expr| format!("{expr}\n")).collect();
    // A file must have the names of the columns as they are, and a terminal must not obey them.
    write_out(&if io::stdout().is_terminal() { printable(&lines, "\n") } else { lines })?;
    for remark in &suggestion.notes {
        note(&format!("note: {remark}"));
    }
    Ok(())
}

/// The expressions in a file that has one a line. Blank lines and lines that start with `--` are skipped.
pub(crate) fn read_exprs(path: &Path) -> Result<Vec<String>> {
    let text = read_text(path)?;
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("--"));
    let exprs: Vec<String> = lines.map(str::to_owned).collect();
    if exprs.is_empty() {
        return Err(Error::new(INVALID_OPTIONS, format!("The file {} has no expressions.", path.display())));
    }
    Ok(exprs)
}

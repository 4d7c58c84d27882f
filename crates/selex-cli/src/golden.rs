//! `selex test`: runs golden SQL files.

use std::fs;
use std::path::{Path, PathBuf};

use selex::condition::{PATH_NOT_FOUND, TEST_FAILED, USER_RAISED_EXCEPTION};
use selex::{Error, Result, Session};
use selex_types::printable;
use similar::TextDiff;
use tempfile::TempDir;

use crate::print::{write_failed, write_out};
use crate::report::counted;
use crate::statements::read_text;
use crate::transcript::{Answer, answers, transcript};

/// Keeps the tables of `session` in a new folder until the result is dropped, unless a setting names their place.
///
/// So a test that creates tables starts from none each time, and leaves no files behind.
pub(crate) fn temporary_warehouse(session: &Session) -> Result<TempDir> {
    let folder = tempfile::Builder::new().prefix("selex-warehouse-").tempdir().map_err(write_failed)?;
    session.set_default_warehouse(&folder.path().to_string_lossy());
    Ok(folder)
}

/// Runs each script in a session of its own, and prints a diff for each miss or, to `update`, saves what it gives.
pub(crate) fn test(paths: &[PathBuf], update: bool, new_session: &dyn Fn() -> Result<Session>) -> Result<()> {
    let scripts: Vec<PathBuf> = paths.iter().flat_map(|path| scripts(path)).collect();
    if scripts.is_empty() {
        return Err(Error::new(PATH_NOT_FOUND, "There is no .sql file to run."));
    }
    let mut misses = 0;
    let mut new_errors = 0;
    for script in &scripts {
        let session = new_session()?;
        let _warehouse = temporary_warehouse(&session)?;
        let answers = answers(&session, script)?;
        let found = transcript(&answers);
        let golden = script.with_added_extension("out");
        let name = printable(&golden.display().to_string(), "");
        let expected = if golden.exists() { Some(read_lines(&golden)?) } else { None };
        let passes = |recorded: &String| *recorded == found || (!update && differs_in_wording_only(&answers, recorded));
        if expected.as_ref().is_some_and(passes) {
            continue;
        }
        misses += 1;
        if update {
            fs::write(&golden, &found).map_err(write_failed)?;
            write_out(&format!("updated {name}\n"))?;
            new_errors += list_new_errors(&answers, &expected.unwrap_or_default())?;
        } else if let Some(expected) = expected {
            let diff = TextDiff::from_lines(&expected, &found);
            let diff = diff.unified_diff().context_radius(5).header(&name, "actual").to_string();
            write_out(&printable(&diff, "\n\t"))?;
        } else {
            write_out(&format!("{name} is missing\n"))?;
        }
    }
    let files = counted(scripts.len() as u64, "file");
    if new_errors > 0 {
        write_out(&format!("{files} run, {misses} updated, {} recorded\n", counted(new_errors, "new error")))
    } else if update {
        write_out(&format!("{files} run, {misses} updated\n"))
    } else if misses == 0 {
        write_out(&format!("{files} passed\n"))
    } else {
        Err(Error::new(TEST_FAILED, format!("{misses} of {files} failed. To accept the changes, add --update.")))
    }
}

/// Whether `recorded` has these `answers`, but for the messages of errors and for plans, which change between releases.
fn differs_in_wording_only(answers: &[Answer], recorded: &str) -> bool {
    let mut rest = recorded;
    for answer in answers {
        let (start, has_message) = without_wording(answer);
        let Some(after) = rest.strip_prefix(&start) else { return false };
        let message_length = if has_message { after.find("\n\n-- !query\n").unwrap_or(after.len()) } else { 0 };
        rest = &after[message_length..];
        rest = rest.strip_prefix("\n\n").unwrap_or(rest);
    }
    rest.is_empty()
}

/// The record of `answer` up to the message or the plan that selex has worded, and whether it has one.
fn without_wording(answer: &Answer) -> (String, bool) {
    const PLAN: &str = "\n-- !query schema\nstruct<plan:string>\n-- !query output\n== ";
    let mut text = answer.text();
    match &answer.outcome {
        Err(error) if !error.is(USER_RAISED_EXCEPTION) => {
            text.truncate(text.len() - error.message().len() - "\n".len());
            (text, true)
        }
        Ok(_) if let Some(start) = text.find(PLAN) => {
            text.truncate(start + PLAN.len());
            (text, true)
        }
        _ => (text, false),
    }
}

/// Prints a line for each error that the `recorded` text lacks, and gives their number.
fn list_new_errors(answers: &[Answer], recorded: &str) -> Result<u64> {
    let mut count = 0;
    for answer in answers {
        if let Err(error) = &answer.outcome
            && !recorded.contains(&without_wording(answer).0)
        {
            let first_line = printable(answer.sql.lines().next().unwrap_or_default(), "");
            write_out(&format!("  new error {}: {first_line}\n", error.condition()))?;
            count += 1;
        }
    }
    Ok(count)
}

/// `path` itself, or the scripts below it by name.
fn scripts(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(path) else { return vec![path.to_owned()] };
    let mut entries: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    entries.retain(|entry| (entry.is_dir() && !entry.is_symlink()) || entry.extension().is_some_and(|it| it == "sql"));
    entries.sort();
    entries.iter().flat_map(|entry| scripts(entry)).collect()
}

/// The text of a file with Unix line breaks. A checkout on Windows may have changed them.
fn read_lines(path: &Path) -> Result<String> {
    Ok(read_text(path)?.replace("\r\n", "\n"))
}

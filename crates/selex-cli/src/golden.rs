//! `selex test`: runs golden SQL files.

use std::fs;
use std::path::{Path, PathBuf};

use selex::condition::{PATH_NOT_FOUND, TEST_FAILED};
use selex::{Error, Result, Session};
use selex_types::printable;
use similar::TextDiff;

use crate::print::{write_failed, write_out};
use crate::report::counted;
use crate::statements::read_text;
use crate::transcript::{Answer, answers, transcript};

/// Runs each script in a session of its own, and prints a diff for each miss or, to `update`, saves what it gives.
pub(crate) fn test(paths: &[PathBuf], update: bool, new_session: &dyn Fn() -> Result<Session>) -> Result<()> {
    let scripts: Vec<PathBuf> = paths.iter().flat_map(|path| scripts(path)).collect();
    if scripts.is_empty() {
        return Err(Error::new(PATH_NOT_FOUND, "There is no .sql file to run."));
    }
    let mut misses = 0;
    let mut new_errors = 0;
    for script in &scripts {
        let answers = answers(&new_session()?, script)?;
        let found = transcript(&answers);
        let golden = script.with_added_extension("out");
        let name = printable(&golden.display().to_string(), "");
        let expected = if golden.exists() { Some(read_lines(&golden)?) } else { None };
        if expected.as_ref() == Some(&found) {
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

/// Prints a line for each error that the `recorded` text lacks, and gives their number.
fn list_new_errors(answers: &[Answer], recorded: &str) -> Result<u64> {
    let mut count = 0;
    for answer in answers {
        if let Err(error) = &answer.outcome
            && !recorded.contains(&answer.text())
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

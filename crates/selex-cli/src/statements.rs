//! The statements of a script, and those of the scripts that it runs with `SOURCE`.

use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use selex::condition::{FAILED_READ_FILE, INVALID_COMMAND, MALFORMED_CHARACTER_CODING, PATH_NOT_FOUND};
use selex::{Error, Result};
use selex_parser::{TokenKind, split_script, tokenize};

pub(crate) struct Script {
    /// The file that holds it, or `-` for standard input. A script that was typed has none.
    pub(crate) path: Option<PathBuf>,
    pub(crate) text: String,
}

/// One statement, where it stands in its script.
#[derive(Clone)]
pub(crate) struct Statement {
    pub(crate) script: Rc<Script>,
    pub(crate) range: Range<usize>,
}

/// A `SOURCE` statement that could not be followed.
pub(crate) struct BadSource {
    pub(crate) error: Error,
    pub(crate) statement: Statement,
}

/// Gives the statements in the order in which they run. A file is read only when its `SOURCE` statement is reached.
pub(crate) struct Statements {
    /// The scripts that are under way, the innermost last, each with the statements that it has left.
    open: Vec<(Rc<Script>, std::vec::IntoIter<Range<usize>>)>,
}

impl Script {
    /// The script in a file, or on standard input for `-`.
    pub(crate) fn read(path: &Path) -> Result<Script> {
        Ok(Script { path: Some(path.to_owned()), text: read_text(path)? })
    }

    /// The folder in which the scripts that this one names are looked for. It is empty for the working folder.
    pub(crate) fn folder(&self) -> &Path {
        self.path.as_deref().and_then(Path::parent).unwrap_or(Path::new(""))
    }

    pub(crate) fn is_in_file(&self, path: &Path) -> bool {
        let own = self.path.as_ref().and_then(|own| own.canonicalize().ok());
        own.is_some() && own == path.canonicalize().ok()
    }

    pub(crate) fn statements(self) -> Statements {
        let mut statements = Statements { open: Vec::new() };
        statements.enter(self);
        statements
    }
}

impl Statement {
    pub(crate) fn sql(&self) -> &str {
        &self.script.text[self.range.clone()]
    }

    pub(crate) fn starts_with(&self, keyword: &str) -> bool {
        let first_word = self.sql().split(|letter: char| !letter.is_alphanumeric() && letter != '_').next();
        first_word.is_some_and(|word| word.eq_ignore_ascii_case(keyword))
    }
}

impl Statements {
    fn enter(&mut self, script: Script) {
        let ranges = split_script(&script.text).into_iter();
        self.open.push((Rc::new(script), ranges));
    }

    fn follow(&mut self, source: &Statement) -> Result<()> {
        let path = source.script.folder().join(source_path(source.sql())?);
        if self.open.iter().any(|(script, _)| script.is_in_file(&path)) {
            return Err(cycle(&path));
        }
        self.enter(Script::read(&path)?);
        Ok(())
    }
}

impl Iterator for Statements {
    type Item = Result<Statement, BadSource>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let (script, ranges) = self.open.last_mut()?;
            let Some(range) = ranges.next() else {
                self.open.pop();
                continue;
            };
            let statement = Statement { script: script.clone(), range };
            if !statement.starts_with("SOURCE") {
                return Some(Ok(statement));
            }
            if let Err(error) = self.follow(&statement) {
                return Some(Err(BadSource { error, statement }));
            }
        }
    }
}

/// The path in `SOURCE 'path'`. It is taken as written, so that a backslash can separate folders.
fn source_path(sql: &str) -> Result<&str> {
    let mut tokens = tokenize(sql);
    tokens.retain(|token| token.kind != TokenKind::Comment);
    match &tokens[..] {
        [_, path] if path.kind == TokenKind::String && sql[path.range.clone()].starts_with(['\'', '"']) => {
            Ok(&sql[path.range.start + 1..path.range.end - 1])
        }
        _ => Err(Error::new(INVALID_COMMAND, "SOURCE takes one path in quotes, as in SOURCE 'views.sql';")),
    }
}

/// The error for a script that is included while it is running.
pub(crate) fn cycle(path: &Path) -> Error {
    Error::new(INVALID_COMMAND, format!("The scripts form a cycle: {} includes itself.", path.display()))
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

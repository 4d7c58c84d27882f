//! The text of a golden file: `x.sql` holds statements, and `x.sql.out` beside it holds what each of them gives.

use std::path::{Path, PathBuf};

use selex::condition::INVALID_COMMAND;
use selex::{DataType, Error, Result, Session, TextStyle};
use selex_parser::{TokenKind, tokenize};

use super::golden_folder::GoldenFolder;
use super::statements::{BadSource, Script, cycle};

/// What one statement gave.
pub(crate) struct Answer {
    pub(crate) sql: String,
    pub(crate) outcome: Result<Rows>,
}

pub(crate) struct Rows {
    schema: String,
    lines: String,
}

impl Answer {
    /// Three blocks, as in Spark's own golden files: the query, its schema, and its rows with tabs between the values.
    /// For a statement that fails, the output is the condition and the message.
    pub(crate) fn text(&self) -> String {
        let blocks = |schema: &str, output: &str| {
            format!("-- !query\n{}\n-- !query schema\n{schema}\n-- !query output\n{output}", self.sql)
        };
        match &self.outcome {
            Ok(rows) => blocks(&rows.schema, &rows.lines),
            Err(error) => blocks("struct<>", &format!("[{}] {}\n", error.condition(), error.message())),
        }
    }
}

/// The text of the `.sql.out` file.
pub(crate) fn transcript(answers: &[Answer]) -> String {
    answers.iter().map(Answer::text).collect::<Vec<_>>().join("\n\n")
}

/// Runs the golden file at `path` in `session`, in UTC and in the file's own folder.
///
/// A statement that fails is an answer. A script that cannot be read or included is an error.
pub(crate) fn answers(session: &Session, path: &Path) -> Result<Vec<Answer>> {
    let script = Script::read(path)?;
    session.register_file_system("file", GoldenFolder(Path::new(".").join(script.folder())));
    session.set_conf("spark.sql.session.timeZone", "UTC")?;
    for setting in directives(&script, "--SET ").iter().flat_map(|list| list.split(',')) {
        let Some((key, value)) = setting.split_once('=') else {
            let message = format!("In {}, `--SET {setting}` lacks a value. Write --SET key=value.", path.display());
            return Err(Error::new(INVALID_COMMAND, message));
        };
        session.set_conf(key.trim(), value.trim())?;
    }

    let mut answers = Vec::new();
    for statement in with_imports(script)?.into_iter().flat_map(Script::statements) {
        // A checkout on Windows may have changed the line breaks.
        let sql = statement.map_err(naming_the_script)?.sql().replace("\r\n", "\n");
        answers.push(Answer { outcome: rows(session, &sql), sql });
    }
    Ok(answers)
}

fn naming_the_script(BadSource { error, statement }: BadSource) -> Error {
    let path = statement.script.path.clone().unwrap_or_default();
    Error::new(error.condition().to_owned(), format!("In {}: {}", path.display(), error.message()))
}

/// The rest of each comment that starts with `name`.
fn directives(script: &Script, name: &str) -> Vec<String> {
    let comments = tokenize(&script.text).into_iter().filter(|token| token.kind == TokenKind::Comment);
    let arguments = comments.filter_map(|comment| script.text[comment.range].strip_prefix(name));
    arguments.map(|argument| argument.trim().to_owned()).collect()
}

/// The scripts that `script` names with `--IMPORT`, each after its own imports, and then `script` itself.
fn with_imports(script: Script) -> Result<Vec<Script>> {
    let with_names = |script: Script| (directives(&script, "--IMPORT ").into_iter(), script);
    let mut ordered = Vec::new();
    let mut open = vec![with_names(script)];
    while let Some((names, importer)) = open.last_mut() {
        let Some(name) = names.next() else {
            ordered.extend(open.pop().map(|(_, script)| script));
            continue;
        };
        let path = find_import(importer, &name);
        if open.iter().any(|(_, script)| script.is_in_file(&path)) {
            return Err(cycle(&path));
        }
        open.push(with_names(Script::read(&path)?));
    }
    Ok(ordered)
}

/// Spark names an import from the top folder of its suite, so that `nonansi/array.sql` imports `array.sql`. Here, the
/// top folder is the nearest one that has another file of that name.
fn find_import(importer: &Script, name: &str) -> PathBuf {
    let folder = Path::new(".").join(importer.folder()).canonicalize().unwrap_or_default();
    let mut candidates = folder.ancestors().map(|folder| folder.join(name));
    let found = candidates.find(|path| path.is_file() && !importer.is_in_file(path));
    found.unwrap_or_else(|| importer.folder().join(name))
}

fn rows(session: &Session, sql: &str) -> Result<Rows> {
    let frame = session.sql(sql)?;
    let mut lines = String::new();
    for row in frame.texts_with(TextStyle::new().quote_null_text(true))? {
        let cells: Vec<&str> = row.iter().map(|cell| cell.as_deref().unwrap_or("NULL")).collect();
        lines += &cells.join("\t");
        lines.push('\n');
    }
    Ok(Rows { schema: DataType::Struct(frame.schema()).simple_string(), lines })
}

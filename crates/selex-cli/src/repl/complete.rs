//! Completes the names of views, columns, nested fields, functions, keywords and files.

use std::fs;
use std::path::Path;

use reedline::{Completer, CompletionResult, Span, Suggestion};
use selex::{DataType, Field, Session, builtin_functions};
use selex_parser::{TokenKind, tokenize};
use selex_types::{printable, quote_if_needed};

const KEYWORDS: &str = "BETWEEN CASE CAST COPY CREATE DESCRIBE DISTINCT ELSE EXCEPT EXISTS EXPLAIN FROM FUNCTIONS GROUP HAVING \
    INTERSECT INTERVAL JOIN LATERAL LIMIT NULL OPTIONS ORDER OVER PARTITION REPLACE SELECT SHOW SOURCE TABLES TEMPORARY THEN UNION \
    USING VALUES VIEW WHEN WHERE WITH";

/// The schema of a larger JSON file takes too long to infer between two keys.
const LARGEST_INFERRED: u64 = 32 << 20;

pub(super) struct SqlCompleter {
    session: Session,
}

/// The text to insert, and its kind or type, which the menu shows beside it.
type Candidate = (String, String);

impl SqlCompleter {
    pub(super) fn new(session: &Session) -> Self {
        Self { session: session.clone() }
    }

    /// The names that can stand after `parents` and a dot, or where a name starts if there are no `parents`.
    fn names(&self, text: &str, parents: &[&str], follows_from: bool) -> Vec<Candidate> {
        let views =
            self.session.view_names().into_iter().map(|name| (quote_if_needed(&name).into_owned(), "view".to_owned()));
        if follows_from {
            return views.collect();
        }
        let describe = |field: &Field| (quote_if_needed(&field.name).into_owned(), field.data_type.type_name());
        let columns = self.columns(text);
        let Some((first, rest)) = parents.split_first() else {
            let functions = builtin_functions().flat_map(|function| function.names());
            let functions = functions.filter(|name| name.starts_with(char::is_alphabetic));
            let functions = functions.map(|name| (format!("{name}("), "function".to_owned()));
            let keywords = KEYWORDS.split(' ').map(|word| (word.to_owned(), "keyword".to_owned()));
            return columns.iter().map(describe).chain(views).chain(keywords).chain(functions).collect();
        };
        // A first part that is no column is a view or an alias.
        let path = if columns.iter().any(|column| is_called(column, first)) { parents } else { rest };
        let mut fields = columns;
        for name in path {
            let named = fields.iter().filter(|field| is_called(field, name));
            fields = named.flat_map(|field| fields_of(&field.data_type)).collect();
        }
        fields.iter().map(describe).collect()
    }

    /// The columns of the views and files that `text` names anywhere or, if it names none, of all views.
    fn columns(&self, text: &str) -> Vec<Field> {
        let views = self.session.view_names();
        let tokens = tokenize(text);
        let view = |name: &String| self.session.table(&quote_if_needed(name)).ok();
        let mut frames = Vec::new();
        for token in tokens {
            let word = text[token.range].trim_matches(['`', '\'', '"']);
            frames.extend(views.iter().find(|view| view.eq_ignore_ascii_case(word)).and_then(view));
            if matches!(token.kind, TokenKind::String | TokenKind::QuotedName) && is_quick_to_open(word) {
                frames.extend(self.session.read().as_saved().load(word));
            }
        }
        if frames.is_empty() {
            frames.extend(views.iter().filter_map(view));
        }
        frames.iter().flat_map(|frame| frame.schema().to_vec()).collect()
    }
}

impl Completer for SqlCompleter {
    fn complete(&mut self, text: &str, cursor: usize) -> CompletionResult {
        let before = &text[..cursor];
        // A menu that is still open would take the Enter that is meant to run the statement.
        if before.trim_end().ends_with(';') {
            return CompletionResult::fresh([]);
        }
        let open_string = tokenize(before).pop().filter(|last| last.kind == TokenKind::Unclosed);
        let (start, candidates) = match open_string.and_then(|open| before[open.range].strip_prefix('\'')) {
            Some(path) => {
                let folder = &path[..path.rfind('/').map_or(0, |at| at + 1)];
                (cursor - path.len() + folder.len(), files(folder))
            }
            None => {
                let lead =
                    before.trim_end_matches(|character: char| character.is_alphanumeric() || "_.`".contains(character));
                let mut parts: Vec<&str> = before[lead.len()..].split('.').collect();
                let typed = parts.pop().unwrap_or_default();
                let start = cursor - typed.len();
                let keyword = lead.split_whitespace().next_back().unwrap_or_default().to_ascii_lowercase();
                (start, self.names(text, &parts, ["from", "join", "describe", r"\d"].contains(&keyword.as_str())))
            }
        };
        let key = |name: &str| name.trim_start_matches('`').to_lowercase();
        let typed = key(&before[start..]);
        let mut suggestions = Vec::<Suggestion>::new();
        for (value, kind) in candidates {
            let is_new = || suggestions.iter().all(|earlier| earlier.value != value);
            if key(&value).starts_with(&typed) && printable(&value, "") == value && is_new() {
                suggestions.push(Suggestion {
                    value,
                    description: Some(kind),
                    span: Span::new(start, cursor),
                    ..Suggestion::default()
                });
            }
        }
        CompletionResult::fresh(suggestions)
    }
}

fn files(folder: &str) -> Vec<Candidate> {
    let entries = fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
    let candidate = |entry: fs::DirEntry| {
        let (end, kind) = if entry.path().is_dir() { ('/', "folder") } else { ('\'', "file") };
        (format!("{}{end}", entry.file_name().display()), kind.to_owned())
    };
    let mut files: Vec<Candidate> = entries.map(candidate).filter(|(name, _)| !name.starts_with('.')).collect();
    files.sort();
    files
}

fn is_quick_to_open(path: &str) -> bool {
    let needs_no_pass = [".csv", ".tsv", ".parquet", ".arrow"].iter().any(|extension| path.contains(extension));
    path != "-"
        && fs::metadata(path).is_ok_and(|file| file.is_file() && (needs_no_pass || file.len() <= LARGEST_INFERRED))
}

fn is_called(field: &Field, name: &str) -> bool {
    field.name.eq_ignore_ascii_case(name.trim_matches('`'))
}

/// What a dot can reach in a value of this type.
fn fields_of(data_type: &DataType) -> Vec<Field> {
    match data_type {
        DataType::Struct(fields) => fields.to_vec(),
        DataType::Array(array) => fields_of(&array.element),
        _ => Vec::new(),
    }
}

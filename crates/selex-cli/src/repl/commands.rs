//! What the shell itself answers, with no semicolon needed.

use clap::ValueEnum;
use selex::condition::INVALID_COMMAND;
use selex::{Error, FunctionInfo, Result, Session, builtin_functions};
use selex_types::printable;

use super::syntax::TOPICS;
use crate::arguments::Format;
use crate::print::{Printer, write_out};

const HELP: &str = r"Statements end with `;`. Tab completes, Up and Ctrl-R recall, Ctrl-C stops a query, Ctrl-D leaves.

  SELECT * FROM 'cars.csv';     Read a file: CSV, JSON, Parquet or Arrow
  help NAME                     Explain a function or a piece of syntax, such as cast
  SOURCE 'file.sql';            Run a script
  \d                            List the views
  \d NAME, \d 'FILE'            Print the schema of a view or a file
  \format table|csv|json        Choose how results print
  \rows N                       Choose how many rows a table shows
  \x                            Print rows vertically, or no longer
  \timing                       Stop or start showing how long statements take
  \q, exit                      Leave
";

pub(super) enum MetaCommand<'a> {
    Quit,
    Help(&'a str),
    /// A word after a backslash, and its argument.
    Backslash(&'a str, &'a str),
}

impl<'a> MetaCommand<'a> {
    /// The command in `text`, unless that is SQL.
    pub(super) fn parse(text: &'a str) -> Option<Self> {
        let text = text.trim().trim_end_matches(';').trim_end();
        let (word, argument) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let argument = argument.trim();
        match word.to_ascii_lowercase().as_str() {
            "exit" | "quit" | r"\q" => Some(Self::Quit),
            "help" | "?" | r"\?" | r"\h" | r"\help" => Some(Self::Help(argument)),
            _ => word.strip_prefix('\\').map(|word| Self::Backslash(word, argument)),
        }
    }

    pub(super) fn run(self, session: &Session, printer: &mut Printer) -> Result<()> {
        let toggle = |flag: &mut bool, what: &str| {
            *flag = !*flag;
            write_out(&format!("{what} is {}.\n", if *flag { "on" } else { "off" }))
        };
        let misuse = |advice: &str| Error::new(INVALID_COMMAND, advice);
        match self {
            Self::Quit => Ok(()),
            Self::Help("") => write_out(HELP),
            Self::Help(name) => printer.show(&printable(&help(name), "\n")),
            Self::Backslash("d", "") => {
                write_out(&session.view_names().iter().map(|name| printable(name, "") + "\n").collect::<String>())
            }
            Self::Backslash("d", name) => {
                printer.show(&printable(&session.sql(&format!("SELECT * FROM {name}"))?.schema().tree_string(), "\n"))
            }
            Self::Backslash("format", name) => {
                printer.format =
                    Format::from_str(name, true).map_err(|_| misuse("The formats are table, csv and json."))?;
                Ok(())
            }
            Self::Backslash("rows", count) => {
                printer.max_rows = Some(count.parse().map_err(|_| misuse(r"Give a number: \rows 500"))?);
                Ok(())
            }
            Self::Backslash("x", _) => toggle(&mut printer.is_vertical, "Vertical output"),
            Self::Backslash("timing", _) => toggle(&mut printer.is_timed, "Timing"),
            Self::Backslash(word, _) => Err(misuse(&format!(r"There is no command \{word}. Type `help` for a list."))),
        }
    }
}

/// What there is to say of a word, which may be both a function and syntax.
fn help(word: &str) -> String {
    let mut parts = Vec::from_iter(FunctionInfo::named(word).map(explain));
    let first_word = word.split_whitespace().next().unwrap_or_default().to_lowercase();
    for topic in TOPICS.iter().filter(|topic| topic.words.contains(&first_word.as_str())) {
        parts.push(format!("{}\n\n  {};\n", topic.text, topic.example));
    }
    if parts.is_empty() { mentions(word) } else { parts.join("\n") }
}

fn explain(function: FunctionInfo) -> String {
    let examples = function.examples().map(|(sql, result)| format!("  {sql}\n    → {result}\n")).collect::<String>();
    format!("{}\n  {}\n\n{examples}", function.usages().join("\n"), function.description())
}

/// The answer to `help word` if no function is called that: those whose names or descriptions have it.
fn mentions(word: &str) -> String {
    let word = word.to_lowercase();
    let has_word = |text: &str| text.to_lowercase().contains(&word);
    let found =
        builtin_functions().filter(|function| function.names().any(has_word) || has_word(function.description()));
    let mut names: Vec<&str> = found.filter_map(|function| function.names().next()).collect();
    names.extend(TOPICS.iter().filter(|topic| has_word(topic.text)).map(|topic| topic.words[0]));
    let others = if names.is_empty() { String::new() } else { format!(" These mention it: {}.", names.join(", ")) };
    format!("There is no function `{word}`.{others}\n")
}

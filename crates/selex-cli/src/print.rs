//! Results on standard output.

use std::io::{self, IsTerminal, Write};
use std::time::Instant;

use selex::condition::TASK_WRITE_FAILED;
use selex::{DataFrame, DataFrameWriter, Error, Result};
use terminal_size::{Width, terminal_size};

use crate::arguments::Format;
use crate::report::counted;
use crate::table::{TableStyle, TextTable};
use crate::watch::Bar;

/// The rows of a table on a terminal, unless the user asks for more.
const TERMINAL_ROWS: usize = 100;
/// A table that is printed as it is computed takes the widths of its columns from this many rows.
const MEASURED_ROWS: usize = 10_000;

pub(crate) struct Printer {
    pub(crate) format: Format,
    pub(crate) max_rows: Option<usize>,
    pub(crate) is_vertical: bool,
    /// Whether a result ends with the time that it took.
    pub(crate) is_timed: bool,
    pub(crate) write_options: Vec<(String, String)>,
}

impl Printer {
    pub(crate) fn new(format: Format, max_rows: Option<usize>) -> Printer {
        Printer { format, max_rows, is_vertical: false, is_timed: false, write_options: Vec::new() }
    }

    /// Runs `frame` and prints its rows. `bar` gives way before any of them reaches a terminal.
    pub(crate) fn print(&self, frame: &DataFrame, bar: Bar) -> Result<()> {
        let started = bar.started;
        let is_terminal = io::stdout().is_terminal();
        match self.format {
            Format::Table if is_terminal => self.fitted_table(frame, bar),
            Format::Table => self.whole_table(frame),
            format => {
                if is_terminal {
                    drop(bar);
                }
                writer(frame, &self.write_options).format(&format.name()).save("-")?;
                self.footer(None, started)
            }
        }
    }

    /// Prints the first rows within the width of the terminal, vertically if they do not fit.
    fn fitted_table(&self, frame: &DataFrame, bar: Bar) -> Result<()> {
        let max_rows = self.max_rows.unwrap_or(TERMINAL_ROWS);
        let started = bar.started;
        let mut rows = frame.limit(max_rows.saturating_add(1)).texts()?;
        drop(bar);
        let has_more = rows.len() > max_rows;
        rows.truncate(max_rows);
        let mut table = TextTable::measure(&frame.schema(), &rows, TableStyle::Terminal);
        let width = terminal_size().map_or(80, |(Width(width), _)| width.into());
        if !self.is_vertical && (table.fit(width) || rows.is_empty()) {
            write_out(&[table.top(), table.rows(&rows), table.bottom()].concat())?;
        } else {
            write_out(&table.records(&rows, width))?;
        }
        let count = counted(rows.len() as u64, "row");
        if has_more {
            self.footer(Some(format!("only the first {count} (see --max-rows)")), started)
        } else {
            self.footer(self.is_timed.then_some(count), started)
        }
    }

    /// Prints all rows as they are computed, and cuts nothing. A value that is wider than those in the first rows pushes its line out.
    fn whole_table(&self, frame: &DataFrame) -> Result<()> {
        let max_rows = self.max_rows.unwrap_or(usize::MAX);
        let limited = if max_rows == usize::MAX { frame.clone() } else { frame.limit(max_rows + 1) };
        let mut rows = limited.stream_texts()?;
        let mut next = |count: usize| rows.by_ref().take(count).collect::<Result<Vec<_>>>();
        let mut page = next(MEASURED_ROWS.min(max_rows))?;
        let table = TextTable::measure(&frame.schema(), &page, TableStyle::Spark);
        let mut printed = 0;
        write_out(&table.top())?;
        while !page.is_empty() {
            write_out(&table.rows(&page))?;
            printed += page.len();
            page = next(MEASURED_ROWS.min(max_rows - printed))?;
        }
        write_out(&table.bottom())?;
        if next(1)?.is_empty() {
            Ok(())
        } else {
            write_out(&format!("only showing top {}\n", counted(max_rows as u64, "row")))
        }
    }

    fn footer(&self, rows: Option<String>, started: Instant) -> Result<()> {
        let time = self.is_timed.then(|| format!("{:.1?}", started.elapsed()));
        let parts: Vec<String> = rows.into_iter().chain(time).collect();
        if parts.is_empty() { Ok(()) } else { write_out(&(parts.join(" in ") + "\n")) }
    }
}

/// A writer with the shell's defaults: CSV has a header, and JSON has its nulls.
pub(crate) fn writer(frame: &DataFrame, options: &[(String, String)]) -> DataFrameWriter {
    frame.write().option("header", true).option("ignoreNullFields", false).options(options.iter().cloned())
}

pub(crate) fn write_out(text: &str) -> Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(text.as_bytes()).and_then(|()| out.flush()).map_err(write_failed)
}

pub(crate) fn write_failed(cause: io::Error) -> Error {
    Error::new(TASK_WRITE_FAILED, format!("The output cannot be written: {cause}.")).caused_by(cause)
}

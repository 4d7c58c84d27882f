//! Sends a result where the command line says: to a file, or to standard output.

use selex::{DataFrame, Result};
use selex_types::printable;

use crate::arguments::{Format, Output};
use crate::print::{Printer, writer};
use crate::report::note;
use crate::watch::Bar;

impl Output {
    /// The file to write, unless the result is printed.
    pub(crate) fn file(&self) -> Option<&str> {
        self.path.as_deref().filter(|path| !["-", "/dev/stdout"].contains(path))
    }

    /// Whether two results, one after the other, would read as other data.
    pub(crate) fn holds_one_result(&self) -> bool {
        self.file().is_some() || matches!(self.format, Some(Format::Parquet | Format::Arrow | Format::ExcelCsv))
    }

    pub(crate) fn is_csv(&self) -> bool {
        match self.format {
            Some(format) => matches!(format, Format::Csv | Format::ExcelCsv),
            None => self.file().and_then(selex_io::Format::of_path) == Some(selex_io::Format::Csv),
        }
    }

    pub(crate) fn printer(&self, max_rows: Option<usize>) -> Printer {
        let printer = Printer::new(self.format.unwrap_or(Format::Table), max_rows);
        Printer { write_options: self.write_options.clone(), ..printer }
    }

    pub(crate) fn deliver(&self, frame: &DataFrame, max_rows: Option<usize>, bar: Bar) -> Result<()> {
        let Some(path) = self.file() else { return self.printer(max_rows).print(frame, bar) };
        let mut writer = writer(frame, &self.write_options).partition_by(&self.partition_by);
        if self.append {
            writer = writer.mode("append");
        } else if self.overwrite {
            writer = writer.mode("overwrite");
        }
        if let Some(format) = self.format {
            writer = writer.format(&format.name());
        }
        writer.save(path)
    }
}

/// The library ignores an option that is like none of its own, as Spark does. On a command line it is surely a mistake.
pub(crate) fn warn_of_unknown(options: &[(String, String)]) {
    for (name, _) in options.iter().filter(|(name, _)| !selex_io::is_known_option(name)) {
        note(&format!("warning: There is no option `{}`.", printable(name, "")));
    }
}

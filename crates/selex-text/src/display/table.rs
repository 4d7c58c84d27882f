//! The table that `show()` prints.

use arrow_array::ArrayRef;
use selex_types::{Settings, StructType};

use super::{Printer, Style};

/// No column is narrower than this.
const LEAST_WIDTH: usize = 3;

/// Collects rows, and then lays them out as `show()` does.
pub struct Table<'a> {
    schema: &'a StructType,
    style: Style,
    truncate: usize,
    rows: Vec<Vec<String>>,
}

impl<'a> Table<'a> {
    /// An empty table. Cells longer than `truncate` are cut; with zero, none is, and they align to the left.
    pub fn new(schema: &'a StructType, truncate: usize, settings: &Settings) -> Table<'a> {
        Table { schema, style: Style::show(settings), truncate, rows: Vec::new() }
    }

    /// Adds the first `rows` rows of `columns`, which have the layouts of the schema's types.
    pub fn push(&mut self, columns: &[ArrayRef], rows: usize) {
        let columns = columns.iter().zip(self.schema.iter());
        let printers: Vec<_> =
            columns.map(|(array, field)| Printer::new(array, &field.data_type, self.style)).collect();
        for row in 0..rows {
            let cell = |printer: &Printer| cut(escape(printer.text(row).as_deref().unwrap_or("NULL")), self.truncate);
            self.rows.push(printers.iter().map(cell).collect());
        }
    }

    /// The text of Spark's `showString`. `has_more` says that the frame has rows that were not added.
    pub fn render(&self, vertical: bool, has_more: bool) -> String {
        let names: Vec<String> = self.schema.names().map(escape).collect();
        let body = if vertical { self.records(&names) } else { self.grid(&names) };
        match self.rows.len() {
            0 if vertical => "(0 rows)".to_owned(),
            1 if has_more => body + "only showing top 1 row",
            rows if has_more => format!("{body}only showing top {rows} rows"),
            _ => body,
        }
    }

    /// A line for each row, between rules.
    fn grid(&self, names: &[String]) -> String {
        let column_width = |at: usize| widest(self.rows.iter().map(|row| &row[at]).chain([&names[at]]));
        let widths: Vec<usize> = (0..names.len()).map(column_width).collect();
        let dashes: Vec<String> = widths.iter().map(|&width| "-".repeat(width)).collect();
        let rule = format!("+{}+\n", dashes.join("+"));
        let align = if self.truncate > 0 { align_right } else { align_left };
        let line = |row: &[String]| {
            let cells: Vec<String> = row.iter().zip(&widths).map(|(cell, &width)| align(cell, width)).collect();
            format!("|{}|\n", cells.join("|"))
        };
        let rows: String = self.rows.iter().map(|row| line(row)).collect();
        format!("{rule}{}{rule}{rows}{rule}", line(names))
    }

    /// A heading for each row, and then a line for each of its cells.
    fn records(&self, names: &[String]) -> String {
        let name_width = widest(names);
        let cell_width = widest(self.rows.iter().flatten());
        let line = |(name, cell): (&String, &String)| {
            format!(" {} | {} ", align_left(name, name_width), align_left(cell, cell_width))
        };
        let line_width = name_width + cell_width + "  |  ".len();
        let mut out = String::new();
        for (number, row) in self.rows.iter().enumerate() {
            let heading = format!("-RECORD {number}");
            let dashes = "-".repeat(line_width.saturating_sub(heading.len()));
            let lines: Vec<String> = names.iter().zip(row).map(line).collect();
            out += &format!("{heading}{dashes}\n{}\n", lines.join("\n"));
        }
        out
    }
}

/// `text` with escapes for the control characters that have a letter, such as `\n`.
fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\x07'..='\r' => escaped.extend(['\\', char::from(b"abtnvfr"[character as usize - 7])]),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// `text`, cut to the length `truncate` unless that is zero.
///
/// Lengths count UTF-16 units, as Java's do. Half of a pair that is cut in two prints as `?`.
fn cut(text: String, truncate: usize) -> String {
    if truncate == 0 || text.encode_utf16().count() <= truncate {
        return text;
    }
    let dots = if truncate < 4 { "" } else { "..." };
    let kept = char::decode_utf16(text.encode_utf16().take(truncate - dots.len()));
    kept.map(|character| character.unwrap_or('?')).chain(dots.chars()).collect()
}

fn align_left(text: &str, to: usize) -> String {
    text.to_owned() + &" ".repeat(to - width(text))
}

fn align_right(text: &str, to: usize) -> String {
    " ".repeat(to - width(text)) + text
}

fn widest<'a>(cells: impl IntoIterator<Item = &'a String>) -> usize {
    cells.into_iter().map(|cell| width(cell)).fold(LEAST_WIDTH, usize::max)
}

/// The width by Spark's reckoning, in which East Asian characters and those outside the basic plane count twice.
fn width(text: &str) -> usize {
    let of = |character| match u32::from(character) {
        0x1100..=0x115F | 0x2E80..=0xA4CF | 0xAC00..=0xD7A3 | 0xF900..=0xFAFF | 0xFE10..=0xFE19 => 2,
        0xFE30..=0xFE6F | 0xFF00..=0xFF60 | 0xFFE0..=0xFFE6 | 0x10000.. => 2,
        _ => 1,
    };
    text.chars().map(of).sum()
}

//! Lays rows out as a table, by the width that their characters have on a terminal.

use selex::StructType;
use selex_types::printable;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// To fit a terminal, a column is cut no narrower than this.
const MIN_WIDTH: usize = 12;

/// The rule and the spaces that come with each column on a terminal.
const FRAME_WIDTH: usize = 3;
/// What stands for the columns that are hidden.
const GAP: &str = "…";

type Row = Vec<Option<String>>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TableStyle {
    /// Ruled lines, room around the values, and numbers to the right.
    Terminal,
    /// As Spark's `show(truncate=False)`.
    Spark,
}

pub(crate) struct TextTable {
    columns: Vec<TableColumn>,
    style: TableStyle,
}

struct TableColumn {
    /// Its place in a row. The column that stands for the hidden ones has none.
    position: Option<usize>,
    name: String,
    width: usize,
    is_number: bool,
}

impl TextTable {
    /// A table whose columns are wide enough for `rows`.
    pub(crate) fn measure(schema: &StructType, rows: &[Row], style: TableStyle) -> TextTable {
        let least = if style == TableStyle::Spark { 3 } else { 1 };
        let columns = schema.iter().enumerate().map(|(at, field)| {
            let name = printable(&field.name, "");
            let widest_value = rows.iter().map(|row| cell(&row[at]).width()).max().unwrap_or(0);
            let width = widest_value.max(name.width()).max(least);
            TableColumn {
                position: Some(at),
                name,
                width,
                is_number: style == TableStyle::Terminal && field.data_type.is_numeric(),
            }
        });
        TextTable { columns: columns.collect(), style }
    }

    /// Makes the table no wider than `width`, and gives the number of columns that it had to hide.
    ///
    /// The widest columns of text are narrowed. If that would leave them unreadable, columns in the middle are hidden.
    pub(crate) fn fit(&mut self, width: usize) -> usize {
        let mut hidden = 0;
        if self.width(MIN_WIDTH) > width {
            hidden = self.hide_middle(width);
        }
        let most = (MIN_WIDTH..=width).rev().find(|&most| self.width(most) <= width).unwrap_or(MIN_WIDTH);
        for column in &mut self.columns {
            column.width = column.narrowed(most);
        }
        hidden
    }

    /// The width of the table if text is cut to `most`.
    fn width(&self, most: usize) -> usize {
        1 + self.columns.iter().map(|column| column.narrowed(most) + FRAME_WIDTH).sum::<usize>()
    }

    /// Keeps columns from each end in turn while they fit, and always the first. Gives the number of the others.
    fn hide_middle(&mut self, width: usize) -> usize {
        let mut used = 1 + GAP.width() + FRAME_WIDTH;
        let mut hidden = 0..self.columns.len();
        while !hidden.is_empty() {
            let takes_left = hidden.start <= self.columns.len() - hidden.end;
            let next = if takes_left { hidden.start } else { hidden.end - 1 };
            used += self.columns[next].narrowed(MIN_WIDTH) + FRAME_WIDTH;
            if used > width && next > 0 {
                break;
            }
            if takes_left {
                hidden.start += 1;
            } else {
                hidden.end -= 1;
            }
        }
        if !hidden.is_empty() {
            let gap = TableColumn { position: None, name: GAP.to_owned(), width: GAP.width(), is_number: false };
            self.columns.splice(hidden.clone(), [gap]);
        }
        hidden.len()
    }

    pub(crate) fn top(&self) -> String {
        self.rule(["┌", "┬", "┐"])
            + &self.line(self.columns.iter().map(|column| column.name.clone()))
            + &self.rule(["├", "┼", "┤"])
    }

    pub(crate) fn rows(&self, rows: &[Row]) -> String {
        rows.iter().map(|row| self.line(self.columns.iter().map(|column| column.text(row)))).collect()
    }

    pub(crate) fn bottom(&self) -> String {
        self.rule(["└", "┴", "┘"])
    }

    /// The vertical form: each value starts a line, and goes on in the next if it is long.
    pub(crate) fn records(&self, rows: &[Row], width: usize) -> String {
        let name_width = self.columns.iter().map(|column| column.name.width()).max().unwrap_or(0).min(width / 2);
        let value_width = width.saturating_sub(name_width + FRAME_WIDTH).max(MIN_WIDTH);
        let mut text = String::new();
        for (number, row) in (1..).zip(rows) {
            let title = format!("── row {number} ");
            let rule = "─".repeat(width.min(name_width + 30).saturating_sub(title.width()));
            text += &format!("{title}{rule}\n");
            for column in &self.columns {
                let value = column.text(row);
                let names = wrap(&column.name, name_width);
                let values = wrap(&value, value_width);
                for line in 0..names.len().max(values.len()) {
                    let name = pad(names.get(line).unwrap_or(&""), name_width, false);
                    text += &format!("{name} │ {}\n", values.get(line).unwrap_or(&""));
                }
            }
        }
        text
    }

    /// A horizontal line. On a terminal, `corners` are its left end, its crossings and its right end.
    fn rule(&self, corners: [&str; 3]) -> String {
        let ([left, crossing, right], dash, padding) = match self.style {
            TableStyle::Terminal => (corners, "─", 2),
            TableStyle::Spark => (["+"; 3], "-", 0),
        };
        let dashes: Vec<String> = self.columns.iter().map(|column| dash.repeat(column.width + padding)).collect();
        format!("{left}{}{right}\n", dashes.join(crossing))
    }

    fn line(&self, cells: impl Iterator<Item = String>) -> String {
        let padded = |(text, column): (String, &TableColumn)| match self.style {
            TableStyle::Terminal => pad(&cut(text, column.width), column.width, column.is_number),
            TableStyle::Spark => pad(&text, column.width, false),
        };
        let cells: Vec<String> = cells.zip(&self.columns).map(padded).collect();
        match self.style {
            TableStyle::Terminal => format!("│ {} │\n", cells.join(" │ ")),
            TableStyle::Spark => format!("|{}|\n", cells.join("|")),
        }
    }
}

impl TableColumn {
    fn text(&self, row: &Row) -> String {
        self.position.map_or_else(|| GAP.to_owned(), |at| cell(&row[at]))
    }

    /// Its width if text is cut to `most`. A number is never cut.
    fn narrowed(&self, most: usize) -> usize {
        if self.is_number { self.width } else { self.width.min(most) }
    }
}

/// `text` in lines that are no wider than `width`.
fn wrap(text: &str, width: usize) -> Vec<&str> {
    let mut lines = Vec::new();
    let mut start = 0;
    let mut used = 0;
    for (at, character) in text.char_indices() {
        let needed = character.width().unwrap_or(0);
        if used + needed > width && at > start {
            lines.push(&text[start..at]);
            start = at;
            used = 0;
        }
        used += needed;
    }
    lines.push(&text[start..]);
    lines
}

fn cell(value: &Option<String>) -> String {
    printable(value.as_deref().unwrap_or("NULL"), "")
}

fn pad(text: &str, width: usize, to_the_right: bool) -> String {
    let spaces = " ".repeat(width.saturating_sub(text.width()));
    if to_the_right { spaces + text } else { format!("{text}{spaces}") }
}

/// `text`, ending in `…` if it is wider than `width`.
fn cut(text: String, width: usize) -> String {
    if text.width() <= width {
        return text;
    }
    let ends: Vec<usize> = text.char_indices().map(|(end, _)| end).collect();
    let fitting = ends.partition_point(|&end| text[..end].width() < width);
    format!("{}…", &text[..ends[fitting.saturating_sub(1)]])
}

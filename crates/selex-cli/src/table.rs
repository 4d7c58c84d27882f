//! Lays rows out as a table, by the width that their characters have on a terminal.

use selex::StructType;
use selex_types::printable;
use unicode_width::UnicodeWidthStr;

/// To fit a terminal, a column is cut no narrower than this.
const MIN_WIDTH: usize = 12;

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
            TableColumn { name, width, is_number: style == TableStyle::Terminal && field.data_type.is_numeric() }
        });
        TextTable { columns: columns.collect(), style }
    }

    /// Narrows the widest columns of text until the table is no wider than `width`, if that leaves it readable.
    pub(crate) fn fit(&mut self, width: usize) -> bool {
        let narrowed =
            |column: &TableColumn, most: usize| if column.is_number { column.width } else { column.width.min(most) };
        let fits = |most: &usize| self.columns.iter().map(|column| narrowed(column, *most) + 3).sum::<usize>() < width;
        let Some(most) = (MIN_WIDTH..=width).rev().find(fits) else { return false };
        for column in &mut self.columns {
            column.width = narrowed(column, most);
        }
        true
    }

    pub(crate) fn top(&self) -> String {
        self.rule(["┌", "┬", "┐"])
            + &self.line(self.columns.iter().map(|column| column.name.clone()))
            + &self.rule(["├", "┼", "┤"])
    }

    pub(crate) fn rows(&self, rows: &[Row]) -> String {
        rows.iter().map(|row| self.line(row.iter().map(cell))).collect()
    }

    pub(crate) fn bottom(&self) -> String {
        self.rule(["└", "┴", "┘"])
    }

    /// The vertical form: a line for each value, which is not cut.
    pub(crate) fn records(&self, rows: &[Row], width: usize) -> String {
        let name_width = self.columns.iter().map(|column| column.name.width()).max().unwrap_or(0);
        let mut text = String::new();
        for (number, row) in (1..).zip(rows) {
            let title = format!("── row {number} ");
            let rule = "─".repeat(width.min(name_width + 30).saturating_sub(title.width()));
            text += &format!("{title}{rule}\n");
            for (column, value) in self.columns.iter().zip(row) {
                text += &format!("{} │ {}\n", pad(&column.name, name_width, false), cell(value));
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

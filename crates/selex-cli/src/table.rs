//! Lays rows out as a table, by the width that their characters have on a terminal.

use selex::StructType;
use selex::text::printable;
use unicode_width::UnicodeWidthStr;

/// To fit a terminal, a column is cut no narrower than this.
const NARROWEST: usize = 12;

type Row = Vec<Option<String>>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Look {
    /// Ruled lines, room around the values, and numbers to the right.
    Terminal,
    /// As Spark's `show(truncate=False)`.
    Spark,
}

pub(crate) struct Table {
    columns: Vec<Column>,
    look: Look,
}

struct Column {
    name: String,
    width: usize,
    is_number: bool,
}

impl Table {
    /// A table whose columns are wide enough for `rows`.
    pub(crate) fn measure(schema: &StructType, rows: &[Row], look: Look) -> Table {
        let least = if look == Look::Spark { 3 } else { 1 };
        let columns = schema.iter().enumerate().map(|(at, field)| {
            let name = printable(&field.name, "");
            let width = rows.iter().map(|row| cell(&row[at]).width()).fold(name.width().max(least), usize::max);
            Column { name, width, is_number: look == Look::Terminal && field.data_type.is_numeric() }
        });
        Table { columns: columns.collect(), look }
    }

    /// Narrows the widest columns of text until the table is no wider than `width`, if that leaves it readable.
    pub(crate) fn fit(&mut self, width: usize) -> bool {
        let narrowed =
            |column: &Column, most: usize| if column.is_number { column.width } else { column.width.min(most) };
        let fits = |most: &usize| self.columns.iter().map(|column| narrowed(column, *most) + 3).sum::<usize>() < width;
        let Some(most) = (NARROWEST..=width).rev().find(fits) else { return false };
        self.columns.iter_mut().for_each(|column| column.width = narrowed(column, most));
        true
    }

    pub(crate) fn top(&self) -> String {
        self.rule("┌┬┐") + &self.line(self.columns.iter().map(|column| column.name.clone())) + &self.rule("├┼┤")
    }

    pub(crate) fn rows(&self, rows: &[Row]) -> String {
        rows.iter().map(|row| self.line(row.iter().map(cell))).collect()
    }

    pub(crate) fn bottom(&self) -> String {
        self.rule("└┴┘")
    }

    /// The vertical form: a line for each value, which is not cut.
    pub(crate) fn records(&self, rows: &[Row], width: usize) -> String {
        let names = self.columns.iter().map(|column| column.name.width()).max().unwrap_or(0);
        let record = |(number, row): (usize, &Row)| {
            let line =
                |(column, value): (&Column, _)| format!("{} │ {}\n", pad(&column.name, names, false), cell(value));
            let title = format!("── row {number} ");
            let rule = "─".repeat(width.min(names + 30).saturating_sub(title.width()));
            format!("{title}{rule}\n{}", self.columns.iter().zip(row).map(line).collect::<String>())
        };
        (1..).zip(rows).map(record).collect()
    }

    fn rule(&self, corners: &str) -> String {
        let (corners, dash, room) = if self.look == Look::Spark { ("+++", "-", 0) } else { (corners, "─", 2) };
        let corners: Vec<String> = corners.chars().map(String::from).collect();
        let dashes: Vec<String> = self.columns.iter().map(|column| dash.repeat(column.width + room)).collect();
        format!("{}{}{}\n", corners[0], dashes.join(&corners[1]), corners[2])
    }

    fn line(&self, cells: impl Iterator<Item = String>) -> String {
        let cells = cells.zip(&self.columns).map(|(text, column)| match self.look {
            Look::Terminal => pad(&cut(text, column.width), column.width, column.is_number),
            Look::Spark => pad(&text, column.width, false),
        });
        match (self.look, cells.collect::<Vec<_>>()) {
            (Look::Terminal, cells) => format!("│ {} │\n", cells.join(" │ ")),
            (Look::Spark, cells) => format!("|{}|\n", cells.join("|")),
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

fn cut(text: String, width: usize) -> String {
    if text.width() <= width {
        return text;
    }
    let ends: Vec<usize> = text.char_indices().map(|(end, _)| end).collect();
    let fitting = ends.partition_point(|&end| text[..end].width() < width);
    format!("{}…", &text[..ends[fitting.saturating_sub(1)]])
}

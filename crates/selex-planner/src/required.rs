//! Which columns are read, and which fields inside them.

use foldhash::HashMap;
use selex_expr::{ColumnId, Expr, RequiredFields};

use crate::Attribute;

/// The columns that are read.
#[derive(Clone, Debug, Default)]
pub struct RequiredColumns(HashMap<ColumnId, RequiredFields>);

impl RequiredColumns {
    /// All of each of `columns`.
    pub fn all(columns: &[Attribute]) -> RequiredColumns {
        RequiredColumns(columns.iter().map(|column| (column.id, RequiredFields::All)).collect())
    }

    /// What `exprs` read.
    pub fn of<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> RequiredColumns {
        let mut required = RequiredColumns::default();
        for expr in exprs {
            required.read(expr);
        }
        required
    }

    pub fn get(&self, column: ColumnId) -> Option<&RequiredFields> {
        self.0.get(&column)
    }

    pub fn contains(&self, column: ColumnId) -> bool {
        self.0.contains_key(&column)
    }

    /// The columns, in the order in which they were made.
    pub fn ids(&self) -> Vec<ColumnId> {
        let mut ids: Vec<ColumnId> = self.0.keys().copied().collect();
        ids.sort();
        ids
    }

    /// Those of `columns` that are read.
    pub fn among(&self, columns: &[Attribute]) -> Vec<Attribute> {
        columns.iter().filter(|column| self.contains(column.id)).cloned().collect()
    }

    pub fn add(&mut self, column: ColumnId, fields: &RequiredFields) {
        self.0.entry(column).or_default().add(fields);
    }

    /// Adds what `expr` reads.
    pub fn read(&mut self, expr: &Expr) {
        expr.visit(&mut |part| {
            let (base, path) = part.field_path();
            let Some(column) = base.as_column() else { return true };
            self.0.entry(column).or_default().add_path(&path);
            false
        });
    }
}

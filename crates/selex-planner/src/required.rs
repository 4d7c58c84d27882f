//! Which columns, and which fields inside them, are in use.

use std::collections::BTreeMap;

use foldhash::HashMap;
use selex_expr::{ColumnId, Expr, Kind};
use selex_types::DataType;

use crate::Attribute;

/// How much of one column is in use.
#[derive(Clone, Debug)]
pub enum Required {
    All,
    /// These fields of a struct, by position.
    Fields(BTreeMap<usize, Required>),
}

/// The columns that are in use.
#[derive(Clone, Debug, Default)]
pub struct RequiredColumns(HashMap<ColumnId, Required>);

impl RequiredColumns {
    /// All of each of `columns`.
    pub fn all(columns: &[Attribute]) -> RequiredColumns {
        RequiredColumns(columns.iter().map(|column| (column.id, Required::All)).collect())
    }

    /// What `exprs` read.
    pub fn of<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> RequiredColumns {
        let mut needs = RequiredColumns::default();
        exprs.into_iter().for_each(|expr| needs.read(expr));
        needs
    }

    pub fn get(&self, column: ColumnId) -> Option<&Required> {
        self.0.get(&column)
    }

    pub fn contains(&self, column: ColumnId) -> bool {
        self.0.contains_key(&column)
    }

    /// The columns that are in use, in the order in which they were made.
    pub fn ids(&self) -> Vec<ColumnId> {
        let mut ids: Vec<ColumnId> = self.0.keys().copied().collect();
        ids.sort();
        ids
    }

    /// Those of `columns` that are in use.
    pub fn among(&self, columns: &[Attribute]) -> Vec<Attribute> {
        columns.iter().filter(|column| self.contains(column.id)).cloned().collect()
    }

    pub fn add(&mut self, column: ColumnId, need: Required) {
        self.0.entry(column).or_insert(Required::Fields(BTreeMap::new())).add(need);
    }

    /// Adds what `expr` reads.
    pub fn read(&mut self, expr: &Expr) {
        let mut path = Vec::new();
        expr.visit(&mut |mut expr| {
            path.clear();
            while let Kind::Field(base, position) = expr.kind() {
                path.push(*position);
                expr = base;
            }
            let Some(column) = expr.as_column() else { return true };
            let root = self.0.entry(column).or_insert(Required::Fields(BTreeMap::new()));
            let leaf = path.iter().rev().fold(root, |need, &position| match need {
                Required::Fields(fields) => fields.entry(position).or_insert(Required::Fields(BTreeMap::new())),
                all => all,
            });
            *leaf = Required::All;
            false
        });
    }
}

impl Required {
    /// `data_type` with only the fields that are in use.
    pub fn prune(&self, data_type: &DataType) -> DataType {
        match (self, data_type) {
            (Required::Fields(used), DataType::Struct(fields)) => DataType::structure(
                used.iter()
                    .map(|(&position, need)| fields[position].with_type(need.prune(&fields[position].data_type))),
            ),
            _ => data_type.clone(),
        }
    }

    /// The positions that lead to each part that is in use.
    pub(crate) fn paths(&self) -> Vec<Vec<usize>> {
        let Required::Fields(fields) = self else { return vec![Vec::new()] };
        let under = |(&position, need): (&usize, &Required)| {
            need.paths().into_iter().map(move |rest| [vec![position], rest].concat())
        };
        fields.iter().flat_map(under).collect()
    }

    fn add(&mut self, more: Required) {
        match (&mut *self, more) {
            (Required::All, _) => {}
            (_, Required::All) => *self = Required::All,
            (Required::Fields(own), Required::Fields(more)) => {
                for (position, need) in more {
                    own.entry(position).or_insert(Required::Fields(BTreeMap::new())).add(need);
                }
            }
        }
    }
}

//! The steps that order a frame's rows, drop repeats, or combine two frames.

use selex_parser::ast::{ExprKind, Join, JoinCriteria, JoinKind, QueryKind, SetOperation, SetOperator, Unpivot};

use selex_types::condition::{INVALID_TABLESAMPLE_FRACTION, UNSUPPORTED_JOIN_TYPE};
use selex_types::{Result, bail};

use super::DataFrame;
use crate::window::{exprs, sort_keys};
use crate::{Column, IntoColumn, IntoCondition};

/// Ordering and picking rows.
impl DataFrame {
    /// The rows in the order of `keys`, which may use [`Column::desc`] and its kin. Ties keep their order.
    pub fn order_by(&self, keys: impl IntoIterator<Item = impl IntoColumn>) -> Result<DataFrame> {
        self.step(|input| QueryKind::Sort { input, keys: sort_keys(keys) })
    }

    /// The first of each set of equal rows.
    pub fn distinct(&self) -> Result<DataFrame> {
        self.step(|input| QueryKind::Distinct { input, on: None })
    }

    /// The first of each set of rows that agree in the columns with these names.
    pub fn drop_duplicates(&self, names: impl IntoIterator<Item = impl Into<String>>) -> Result<DataFrame> {
        self.step(|input| QueryKind::Distinct { input, on: Some(names.into_iter().map(Into::into).collect()) })
    }

    /// Each row with the probability `fraction`. The same `seed` picks the same rows.
    pub fn sample(&self, fraction: f64, seed: Option<i64>) -> Result<DataFrame> {
        if !(0.0..=1.0).contains(&fraction) {
            bail!(INVALID_TABLESAMPLE_FRACTION, "A sample's fraction is from 0 to 1, unlike {fraction}.");
        }
        self.step(|input| QueryKind::Sample { input, fraction, seed })
    }

    /// A row for each of `values` in each row: `ids`, the value's name as `name`, and the value as `value`.
    ///
    /// With no `values`, they are all the columns that are not `ids`.
    pub fn unpivot(
        &self,
        ids: impl IntoIterator<Item = impl IntoColumn>,
        values: impl IntoIterator<Item = impl IntoColumn>,
        name: &str,
        value: &str,
    ) -> Result<DataFrame> {
        let sets: Vec<_> = exprs(values).into_iter().map(|value| (vec![value], None)).collect();
        let ids = Some(exprs(ids));
        let sets = if sets.is_empty() { None } else { Some(sets) };
        let name_column = name.to_owned();
        let value_columns = vec![value.to_owned()];
        self.step(|input| {
            QueryKind::Unpivot(Unpivot { input, ids, sets, name_column, value_columns, include_nulls: true })
        })
    }
}

/// Joins. `how` is `inner`, `cross`, `left`, `right`, `full`, `semi` or `anti`, or another of Spark's names for one.
impl DataFrame {
    /// The pairs of rows for which `condition` is true.
    pub fn join(&self, other: &DataFrame, condition: impl IntoCondition, how: &str) -> Result<DataFrame> {
        self.join_by(other, JoinCriteria::On(condition.into_condition_of(&self.session).0), how)
    }

    /// The pairs of rows that agree in the columns with these names, which the result has once, in front.
    pub fn join_using(
        &self,
        other: &DataFrame,
        names: impl IntoIterator<Item = impl Into<String>>,
        how: &str,
    ) -> Result<DataFrame> {
        self.join_by(other, JoinCriteria::Using(names.into_iter().map(Into::into).collect()), how)
    }

    /// Every pair of rows.
    pub fn cross_join(&self, other: &DataFrame) -> Result<DataFrame> {
        self.join_by(other, JoinCriteria::None, "cross")
    }

    fn join_by(&self, other: &DataFrame, criteria: JoinCriteria, how: &str) -> Result<DataFrame> {
        let kind = match how.to_ascii_lowercase().replace('_', "").as_str() {
            "inner" | "cross" => JoinKind::Inner,
            "left" | "leftouter" => JoinKind::Left,
            "right" | "rightouter" => JoinKind::Right,
            "full" | "outer" | "fullouter" => JoinKind::Full,
            "semi" | "leftsemi" => JoinKind::Semi,
            "anti" | "leftanti" => JoinKind::Anti,
            _ => {
                bail!(UNSUPPORTED_JOIN_TYPE, "A join is inner, cross, left, right, full, semi or anti, not '{how}'.")
            }
        };
        self.step(|left| QueryKind::Join(Join { left, right: other.as_query(), kind, criteria, lateral: false }))
    }
}

/// Set operations. Columns are matched by position, except in [`union_by_name`](Self::union_by_name).
impl DataFrame {
    /// The rows of this frame and then those of `other`, with duplicates.
    pub fn union(&self, other: &DataFrame) -> Result<DataFrame> {
        self.set_operation(other, SetOperator::Union, true)
    }

    /// Like [`union`](Self::union), by name. With `allow_missing`, a column that one side lacks is NULL there.
    pub fn union_by_name(&self, other: &DataFrame, allow_missing: bool) -> Result<DataFrame> {
        self.set_operation(other, SetOperator::UnionByName { allow_missing }, true)
    }

    /// The distinct rows that are in both frames.
    pub fn intersect(&self, other: &DataFrame) -> Result<DataFrame> {
        self.set_operation(other, SetOperator::Intersect, false)
    }

    /// Each row as often as both frames have it.
    pub fn intersect_all(&self, other: &DataFrame) -> Result<DataFrame> {
        self.set_operation(other, SetOperator::Intersect, true)
    }

    /// The distinct rows that are not in `other`.
    pub fn except(&self, other: &DataFrame) -> Result<DataFrame> {
        self.set_operation(other, SetOperator::Except, false)
    }

    /// The rows, less one copy for each in `other`.
    pub fn except_all(&self, other: &DataFrame) -> Result<DataFrame> {
        self.set_operation(other, SetOperator::Except, true)
    }

    fn set_operation(&self, other: &DataFrame, operator: SetOperator, all: bool) -> Result<DataFrame> {
        self.step(|left| QueryKind::SetOperation(SetOperation { left, right: other.as_query(), operator, all }))
    }
}

/// A frame as a subquery of another.
impl DataFrame {
    /// The one value of this frame, or NULL if it has no row.
    pub fn scalar(&self) -> Column {
        ExprKind::ScalarSubquery(self.as_query()).into()
    }

    /// Whether this frame has a row.
    pub fn exists(&self) -> Column {
        ExprKind::Exists(self.as_query()).into()
    }

    /// Whether this frame has a row of these values: `(values) IN (SELECT ...)`.
    pub fn contains(&self, values: impl IntoIterator<Item = impl IntoColumn>) -> Column {
        ExprKind::InSubquery { values: exprs(values), query: self.as_query() }.into()
    }
}

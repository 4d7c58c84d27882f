//! The steps of a frame that look at several rows: sorts, groups, joins and set operations.

use pyo3::prelude::*;
use selex::{GroupedData, Value};

use crate::column::{Column, columns};
use crate::errors::Result;
use crate::frame::Frame;
use crate::running::run;
use crate::values::literal;

/// The second half of [`Frame`], as a class can have only one block of methods.
#[pyclass(frozen, module = "selex._native")]
pub(crate) struct Queries(pub(crate) selex::DataFrame);

#[pymethods]
impl Queries {
    fn sort(&self, keys: Vec<Column>) -> Result<Frame> {
        Frame::of(self.0.order_by(columns(keys)))
    }

    fn distinct(&self, names: Option<Vec<String>>) -> Result<Frame> {
        Frame::of(names.map_or_else(|| self.0.distinct(), |names| self.0.drop_duplicates(names)))
    }

    fn sample(&self, fraction: f64, seed: Option<i64>) -> Result<Frame> {
        Frame::of(self.0.sample(fraction, seed))
    }

    fn unpivot(&self, ids: Vec<Column>, values: Vec<Column>, name: &str, value: &str) -> Result<Frame> {
        Frame::of(self.0.unpivot(columns(ids), columns(values), name, value))
    }

    fn summary(&self, statistics: Vec<String>) -> Result<Frame> {
        Frame::of(self.0.summary(&borrowed(&statistics)))
    }

    fn drop_missing(&self, least: Option<usize>, names: Option<Vec<String>>) -> Result<Frame> {
        Frame::of(self.0.dropna(least, names.as_deref().map(borrowed).as_deref()))
    }

    fn fill(&self, value: &Bound<'_, PyAny>, names: Option<Vec<String>>) -> Result<Frame> {
        Frame::of(self.0.fillna(literal(value)?, names.as_deref().map(borrowed).as_deref()))
    }

    fn fill_each(&self, values: Vec<(String, Bound<'_, PyAny>)>) -> Result<Frame> {
        let values = values.into_iter().map(|(name, value)| Ok((name, literal(&value)?)));
        Frame::of(self.0.fillna_each(values.collect::<Result<Vec<(_, Value)>>>()?))
    }

    fn group_by(&self, keys: Vec<Column>) -> Groups {
        self.groups(self.0.group_by(columns(keys)))
    }

    fn rollup(&self, keys: Vec<Column>) -> Groups {
        self.groups(self.0.rollup(columns(keys)))
    }

    fn cube(&self, keys: Vec<Column>) -> Groups {
        self.groups(self.0.cube(columns(keys)))
    }

    fn grouping_sets(&self, sets: Vec<Vec<Column>>, keys: Vec<Column>) -> Groups {
        self.groups(self.0.grouping_sets(sets.into_iter().map(columns), columns(keys)))
    }

    fn join(&self, other: &Frame, condition: Column, how: &str) -> Result<Frame> {
        Frame::of(self.0.join(&other.0, condition.0, how))
    }

    fn join_using(&self, other: &Frame, names: Vec<String>, how: &str) -> Result<Frame> {
        Frame::of(self.0.join_using(&other.0, names, how))
    }

    fn union(&self, other: &Frame) -> Result<Frame> {
        Frame::of(self.0.union(&other.0))
    }

    fn union_by_name(&self, other: &Frame, allow_missing: bool) -> Result<Frame> {
        Frame::of(self.0.union_by_name(&other.0, allow_missing))
    }

    fn intersect(&self, other: &Frame, all: bool) -> Result<Frame> {
        Frame::of(if all { self.0.intersect_all(&other.0) } else { self.0.intersect(&other.0) })
    }

    fn subtract(&self, other: &Frame, all: bool) -> Result<Frame> {
        Frame::of(if all { self.0.except_all(&other.0) } else { self.0.except(&other.0) })
    }

    fn scalar(&self) -> Column {
        Column(self.0.scalar())
    }

    fn exists(&self) -> Column {
        Column(self.0.exists())
    }

    fn contains(&self, value: Column) -> Column {
        Column(self.0.contains([value.0]))
    }
}

impl Queries {
    fn groups(&self, groups: GroupedData) -> Groups {
        Groups { groups, session: self.0.session().clone() }
    }
}

#[pyclass(frozen, module = "selex._native")]
pub(crate) struct Groups {
    groups: GroupedData,
    session: selex::Session,
}

#[pymethods]
impl Groups {
    fn agg(&self, aggregates: Vec<Column>) -> Result<Frame> {
        Frame::of(self.groups.agg(columns(aggregates)))
    }

    fn numeric(&self, function: &str, names: Vec<String>) -> Result<Frame> {
        Frame::of(self.groups.numeric(function, names))
    }

    fn pivot(&self, py: Python<'_>, column: Column, values: Option<Vec<Column>>) -> Result<Groups> {
        let groups =
            run(py, &self.session, || self.groups.pivot(column.0, values.map(|list| columns(list).collect())))?;
        Ok(Groups { groups, session: self.session.clone() })
    }
}

fn borrowed(names: &[String]) -> Vec<&str> {
    names.iter().map(String::as_str).collect()
}

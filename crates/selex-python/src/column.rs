//! Expressions that have not been analyzed yet.

use pyo3::prelude::*;

use crate::errors::Result;
use crate::session::Session;
use crate::values::literal;

#[pyclass(frozen, from_py_object, module = "selex._native")]
#[derive(Clone)]
pub(crate) struct Column(pub(crate) selex::Column);

pub(crate) fn columns(list: Vec<Column>) -> impl Iterator<Item = selex::Column> {
    list.into_iter().map(|column| column.0)
}

impl Column {
    fn then(&self, step: impl FnOnce(selex::Column) -> selex::Column) -> Column {
        Column(step(self.0.clone()))
    }
}

#[pymethods]
impl Column {
    #[staticmethod]
    fn col(name: &str) -> Column {
        Column(selex::col(name))
    }

    #[staticmethod]
    fn lit(value: &Bound<'_, PyAny>) -> Result<Column> {
        Ok(Column(selex::lit(literal(value)?)))
    }

    #[staticmethod]
    fn expr(sql: &str, session: Option<&Session>) -> Column {
        Column(session.map_or_else(|| selex::expr(sql), |session| session.0.expr(sql)))
    }

    #[staticmethod]
    #[pyo3(signature = (name, args, distinct=false, ignore_nulls=false))]
    fn call(name: &str, args: Vec<Column>, distinct: bool, ignore_nulls: bool) -> Column {
        let call = selex::call_builtin(name, columns(args));
        let call = if distinct { call.distinct() } else { call };
        Column(if ignore_nulls { call.ignore_nulls() } else { call })
    }

    #[staticmethod]
    fn call_function(name: &str, args: Vec<Column>) -> Column {
        Column(selex::call_function(name, columns(args)))
    }

    #[staticmethod]
    fn function(parameters: Vec<String>, body: Column) -> Column {
        Column(selex::Column::lambda(parameters, body.0))
    }

    #[staticmethod]
    fn case(condition: Column, value: Column) -> Column {
        Column(selex::when(condition.0, value.0))
    }

    fn when(&self, condition: Column, value: Column) -> Column {
        self.then(|own| own.when(condition.0, value.0))
    }

    fn otherwise(&self, value: Column) -> Column {
        self.then(|own| own.otherwise(value.0))
    }

    fn alias(&self, name: &str) -> Column {
        self.then(|own| own.alias(name))
    }

    fn aliases(&self, names: Vec<String>) -> Column {
        self.then(|own| own.aliases(names))
    }

    fn cast(&self, to: &str, is_try: bool) -> Column {
        self.then(|own| if is_try { own.try_cast(to) } else { own.cast(to) })
    }

    fn is_in(&self, values: Vec<Column>) -> Column {
        self.then(|own| own.is_in(columns(values)))
    }

    fn get_item(&self, key: Column) -> Column {
        self.then(|own| own.get_item(key.0))
    }

    fn with_field(&self, path: &str, value: Column) -> Column {
        self.then(|own| own.with_field(path, value.0))
    }

    fn drop_fields(&self, paths: Vec<String>) -> Column {
        self.then(|own| own.drop_fields(paths))
    }

    fn sort_key(&self, descending: bool, nulls_first: bool) -> Column {
        self.then(|own| match (descending, nulls_first) {
            (false, true) => own.asc(),
            (false, false) => own.asc_nulls_last(),
            (true, false) => own.desc(),
            (true, true) => own.desc_nulls_first(),
        })
    }

    /// `frame` is whether it is a range, its start and its end.
    fn over(&self, partition: Vec<Column>, order: Vec<Column>, frame: Option<(bool, i64, i64)>) -> Column {
        let window = selex::Window::new().partition_by(columns(partition)).order_by(columns(order));
        let window = match frame {
            None => window,
            Some((true, start, end)) => window.range_between(start, end),
            Some((false, start, end)) => window.rows_between(start, end),
        };
        self.then(|own| own.over(&window))
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }
}

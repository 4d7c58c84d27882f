//! Steps for nested data: flattening, nesting, and changing a field in place.

use std::sync::Arc;

use selex_analyzer::{Analyzer, Change, Relation, dropping_field, setting_field};
use selex_expr::Function;
use selex_parser::ast::{Call, Callee, ExprKind};
use selex_types::Result;

use crate::column::split_name;
use crate::{Column, DataFrame, IntoCondition, IntoSchema, IntoType};

/// How [`DataFrame::flatten_with`] flattens.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use]
pub struct Flatten {
    /// What joins the names on the way to a leaf. It is `_` by default.
    pub separator: String,
    /// How many levels of structs to open, if not all.
    pub depth: Option<usize>,
    /// The paths of the arrays to turn into rows. An empty or NULL one keeps its row, with NULLs.
    pub explode: Vec<String>,
}

impl Default for Flatten {
    fn default() -> Flatten {
        Flatten { separator: "_".to_owned(), depth: None, explode: Vec::new() }
    }
}

impl Flatten {
    /// The options of [`DataFrame::flatten`].
    pub fn new() -> Flatten {
        Flatten::default()
    }

    /// Joins the names on the way to a leaf with `separator`.
    pub fn separator(self, separator: impl Into<String>) -> Flatten {
        Flatten { separator: separator.into(), ..self }
    }

    /// Opens only `depth` levels of structs.
    pub fn depth(self, depth: usize) -> Flatten {
        Flatten { depth: Some(depth), ..self }
    }

    /// Turns the arrays at `paths` into rows.
    pub fn explode(self, paths: impl IntoIterator<Item = impl Into<String>>) -> Flatten {
        Flatten { explode: paths.into_iter().map(Into::into).collect(), ..self }
    }
}

/// Nested data.
impl DataFrame {
    /// Every leaf of every struct as a column: `address.current.city` becomes `address_current_city`.
    ///
    /// Arrays and maps stay whole. It is an error if two columns would have the same name.
    pub fn flatten(&self) -> Result<DataFrame> {
        self.flatten_with(&Flatten::default())
    }

    /// Like [`flatten`](Self::flatten), with another separator, a limit on the depth, or arrays that become rows.
    pub fn flatten_with(&self, how: &Flatten) -> Result<DataFrame> {
        let explode = how.explode.iter().map(|path| split_name(path)).collect::<Result<Vec<_>>>()?;
        self.reshape(|analyzer, input| {
            analyzer.flatten(input, &how.separator, how.depth.unwrap_or(usize::MAX), &explode)
        })
    }

    /// The reverse of [`flatten`](Self::flatten): each name is split at `separator`, and each prefix becomes a struct.
    pub fn nest(&self, separator: &str) -> Result<DataFrame> {
        self.reshape(|analyzer, input| analyzer.nest(input, separator))
    }

    /// This frame with `value`, a [`Column`] or SQL text, in the field at `path`. A field that is missing is added.
    ///
    /// The path goes through structs and arrays. In `value`, a field of an array on the path means that of the element
    /// at hand, and the fields beside the changed one can go by their bare names. A lambda is given the present value.
    ///
    /// ```
    /// let orders = selex::Session::new().sql("SELECT array(named_struct('qty', 2, 'price', 10)) AS items")?;
    /// let orders = orders.with_nested("items.total", "items.qty * price")?.with_nested("items.qty", "n -> n + 1")?;
    /// assert_eq!(orders.texts()?, [[Some("[{3, 10, 20}]".to_owned())]]);
    /// # Ok::<(), selex::Error>(())
    /// ```
    pub fn with_nested(&self, path: &str, value: impl IntoCondition) -> Result<DataFrame> {
        let change = (split_name(path)?, Change::Set(value.into_condition_of(&self.session).0));
        self.reshape(|analyzer, input| analyzer.update(input, &[change]))
    }

    /// This frame with the column or field at each path cast in place. A path goes through structs and arrays.
    pub fn cast_columns(&self, casts: impl IntoIterator<Item = (impl AsRef<str>, impl IntoType)>) -> Result<DataFrame> {
        let changes = casts
            .into_iter()
            .map(|(path, to)| Ok((split_name(path.as_ref())?, Change::Cast(self.session.parse_type(to)?))));
        let changes = changes.collect::<Result<Vec<_>>>()?;
        self.reshape(|analyzer, input| analyzer.update(input, &changes))
    }

    /// This frame in the shape of `schema`. Columns and fields are matched by name, reordered, dropped and cast.
    ///
    /// One that is missing is NULL. It is an error if `schema` says NOT NULL for one that is missing or nullable.
    pub fn to(&self, schema: impl IntoSchema) -> Result<DataFrame> {
        let schema = self.session.parse_schema(schema)?.spark;
        self.reshape(|analyzer, input| analyzer.conform(input, &schema))
    }

    fn reshape(&self, step: impl FnOnce(&Analyzer<'_>, &Relation) -> Result<Relation>) -> Result<DataFrame> {
        Ok(self.session.frame(self.session.analyze(|analyzer| step(analyzer, &self.relation))?))
    }
}

/// Changing a struct.
impl Column {
    /// This struct with `value` in the field at `path`, which is added if it is missing. A NULL struct stays NULL.
    pub fn with_field(self, path: &str, value: impl Into<Column>) -> Column {
        self.update_fields(path, setting_field, Some(value.into()))
    }

    /// This struct without the fields at `paths`. A last name that no field has is ignored.
    pub fn drop_fields(self, paths: impl IntoIterator<Item = impl AsRef<str>>) -> Column {
        let mut column = self;
        for path in paths {
            column = column.update_fields(path.as_ref(), dropping_field, None);
        }
        column
    }

    fn update_fields(self, path: &str, function: fn(Vec<String>) -> Function, value: Option<Column>) -> Column {
        let args = [self].into_iter().chain(value).map(|arg| arg.0).collect();
        let call = |path| ExprKind::Call(Call::new(Callee::Host(Arc::new(function(path))), args)).into();
        Column::or_invalid(split_name(path).map(call))
    }
}

//! Expands columns of JSON text, with a schema that is inferred from all their rows.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use selex_executor::Batch;
use selex_expr::param::{ANY, STRING};
use selex_expr::{Expr, Function};
use selex_formats::columns::places;
use selex_formats::json::{Inference, ReadOptions, STRICT_ADVICE};
use selex_parser::ast::{self, Callee, ExprKind};
use selex_types::condition::{COLUMN_ALREADY_EXISTS, DATATYPE_MISMATCH, UNRESOLVED_COLUMN};
use selex_types::{DataType, Result, bail, guarded, quote_identifier};

use super::DataFrame;
use crate::Column;

/// How [`DataFrame::from_json_with`] expands columns.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[must_use]
pub struct JsonExpansion {
    /// Whether a field is called `column_field`, and not just `field`.
    pub prefix: bool,
    /// With a name, text that cannot be read is NULL, and a last column of that name lists the `column`, `condition`
    /// and `message` of each such failure in its row.
    pub errors: Option<String>,
    /// The types of those columns that are not to be inferred. Keys that such a type lacks are ignored.
    pub schemas: Vec<(String, DataType)>,
}

impl JsonExpansion {
    /// The options of [`DataFrame::from_json`].
    pub fn new() -> JsonExpansion {
        JsonExpansion::default()
    }

    /// Says whether a field is called `column_field`.
    pub fn prefix(self, prefix: bool) -> JsonExpansion {
        JsonExpansion { prefix, ..self }
    }

    /// Makes text that cannot be read NULL, and lists each such failure in a last column called `name`.
    pub fn errors(self, name: impl Into<String>) -> JsonExpansion {
        JsonExpansion { errors: Some(name.into()), ..self }
    }

    /// Gives `column` a type, so that it is not inferred.
    pub fn schema(mut self, column: impl Into<String>, data_type: DataType) -> JsonExpansion {
        self.schemas.push((column.into(), data_type));
        self
    }
}

/// JSON.
impl DataFrame {
    /// This frame with the fields of each of these JSON columns in its place.
    ///
    /// It reads the frame once, now, to infer each column's schema from all its rows. Blank text is NULL. A column of
    /// arrays or scalars stays one column. Text that is not JSON, or that the schema would drop, is an error that names
    /// the row.
    ///
    /// ```
    /// let users = selex::Session::new().sql(r#"SELECT * FROM VALUES ('{"id": 1}'), ('{"tags": ["new"]}') AS t(doc)"#)?;
    /// assert_eq!(users.from_json(["doc"])?.schema().to_ddl(), "id BIGINT,tags ARRAY<STRING>");
    /// # Ok::<(), selex::Error>(())
    /// ```
    pub fn from_json(&self, columns: impl IntoIterator<Item = impl AsRef<str>>) -> Result<DataFrame> {
        self.from_json_with(columns, &JsonExpansion::default())
    }

    /// Like [`from_json`](Self::from_json), with a choice of names and of what becomes of bad rows.
    pub fn from_json_with(
        &self,
        columns: impl IntoIterator<Item = impl AsRef<str>>,
        how: &JsonExpansion,
    ) -> Result<DataFrame> {
        let mut positions =
            columns.into_iter().map(|name| self.text_column(name.as_ref())).collect::<Result<Vec<_>>>()?;
        positions.sort_unstable();
        positions.dedup();
        let mut pinned = HashMap::new();
        for (name, data_type) in &how.schemas {
            data_type.check()?;
            pinned.insert(self.text_column(name)?, data_type);
        }
        let unknown: Vec<usize> = positions.iter().copied().filter(|at| !pinned.contains_key(at)).collect();
        let inferred = self.infer_json(&unknown, how.errors.is_none())?;

        let names = self.columns();
        let mut items = self.own_columns();
        for &at in &positions {
            let (data_type, is_inferred) = match unknown.binary_search(&at) {
                Ok(place) => (&inferred[place], true),
                Err(_) => (pinned[&at], false),
            };
            items[at] = parse_as(data_type.clone(), is_inferred, items[at].clone()).alias(names[at]).0;
        }
        let parsed = match &how.errors {
            Some(errors) => self.project_listing_errors(&items, errors)?,
            None => self.project(items)?,
        };

        let mut items = Vec::new();
        for (at, (column, whole)) in parsed.schema().iter().zip(parsed.own_columns()).enumerate() {
            let fields = match &column.data_type {
                DataType::Struct(fields) if positions.binary_search(&at).is_ok() => fields,
                _ => {
                    items.push(whole);
                    continue;
                }
            };
            items.extend(fields.names().enumerate().map(|(position, name)| {
                let name = if how.prefix { format!("{}_{name}", column.name) } else { name.to_owned() };
                field_at(position, whole.clone()).alias(&name).0
            }));
        }
        let expanded = parsed.project(items)?;
        if let Some(name) = how.errors.as_deref().filter(|name| expanded.positions(name).len() > 1) {
            bail!(COLUMN_ALREADY_EXISTS, "The JSON has a field `{name}`. Choose another name for the errors.");
        }
        Ok(expanded)
    }

    /// The type of the JSON in a column, by Spark's rules and from all its rows: a struct if any row has an object.
    /// Text that is not JSON is ignored.
    pub fn infer_json_schema(&self, column: &str) -> Result<DataType> {
        Ok(self.infer_json(&[self.text_column(column)?], false)?.remove(0))
    }

    fn text_column(&self, name: &str) -> Result<usize> {
        let &[position] = &self.positions(name)[..] else {
            // The analyzer has the words for a name that is unknown or ambiguous.
            self.select([quote_identifier(name)])?;
            bail!(UNRESOLVED_COLUMN::WITHOUT_SUGGESTION, "`{name}` is not a column of this frame.");
        };
        let found = &self.relation.scope.columns[position].attribute.field.data_type;
        if !found.is_string() {
            bail!(DATATYPE_MISMATCH::UNEXPECTED_INPUT_TYPE, "JSON is read from a STRING, and `{name}` is {found}.");
        }
        Ok(position)
    }

    /// The types of the JSON in the columns at `positions`, from one pass on all threads.
    fn infer_json(&self, positions: &[usize], must_be_json: bool) -> Result<Vec<DataType>> {
        if positions.is_empty() {
            return Ok(Vec::new());
        }
        let own = self.own_columns();
        let texts = self.project(positions.iter().map(|&at| own[at].clone()).collect())?;
        let names = texts.columns();
        let options = ReadOptions::for_column(&self.session.settings())?;
        let start = || Vec::from_iter(names.iter().map(|_| Inference::new(&options)));
        let add = |inferences: &mut Vec<Inference>, _, batch: &Batch| {
            let columns = inferences.iter_mut().zip(&batch.columns).zip(&names);
            let outcomes = columns.map(|((inference, texts), name)| {
                add_column(inference, texts, must_be_json).map_err(|error| error.in_column(name))
            });
            outcomes.filter_map(Result::err).min_by_key(|error| error.row()).map_or(Ok(()), Err)
        };
        let mut all = start();
        guarded(|| {
            for found in texts.run()?.imported().fold(start, add)? {
                for (all, found) in all.iter_mut().zip(found) {
                    all.merge(found);
                }
            }
            all.iter().map(Inference::value_type).collect()
        })
    }
}

fn add_column(inference: &mut Inference, texts: &dyn Array, must_be_json: bool) -> Result<()> {
    let texts = texts.as_string::<i32>();
    for (row, (buffer, place)) in places(texts).enumerate().filter(|(row, _)| texts.is_valid(*row)) {
        if let Err(why) = inference.add_value(buffer, place.clone())
            && must_be_json
        {
            return Err(why.to_error(&buffer[place], STRICT_ADVICE).at_row(row as u64));
        }
    }
    inference.check()
}

/// `text` parsed as `data_type`. If it `needs_every_key`, a key that the type lacks is an error.
fn parse_as(data_type: DataType, needs_every_key: bool, text: ast::Expr) -> Column {
    let mut function = Function::new("from_json", "");
    function.generic([("json", STRING)], move |b| {
        b.call("from_json_strictly", [b.args[0].clone(), Expr::null(data_type.clone()), Expr::literal(needs_every_key)])
    });
    Column::of_function(function, text)
}

/// A field of the struct `value`. It goes by position, because the names of two fields may differ only in case.
fn field_at(position: usize, value: ast::Expr) -> Column {
    let mut function = Function::new("field", "");
    function.generic([("struct", ANY)], move |b| Ok(b.args[0].field(position)));
    Column::of_function(function, value)
}

impl Column {
    /// The call of a function that has no name in the session.
    pub(crate) fn of_function(function: Function, argument: ast::Expr) -> Column {
        Column(ExprKind::Call(ast::Call::new(Callee::Host(Arc::new(function)), vec![argument])).into())
    }
}

//! Expands JSON text, with a schema that is inferred from all its rows.
//!
//! Inference reads the input, so the paths are taken in rounds, and one pass serves all paths of a round. A path that
//! leads into the JSON of an earlier one waits for the next round.

use std::sync::Arc;

use selex_expr::{Builtin, Environment, Expr};
use selex_types::condition::{
    COLUMN_ALREADY_EXISTS, DATATYPE_MISMATCH, INVALID_EXTRACT_BASE_FIELD_TYPE, UNSUPPORTED_FEATURE,
};
use selex_types::{DataType, Result, Value, bail, same_name, with_stack};

use super::{Part, dotted, list_errors, map_elements, project, structure};
use crate::expressions::field_position;
use crate::{Analyzer, Relation, split_name};

/// How JSON text is expanded.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[must_use]
pub struct JsonExpansion {
    /// Whether a field that becomes a column is called `column_field`, and not just `field`.
    pub prefix: bool,
    /// With a name, what cannot be read is NULL, and a last column of that name lists the `column`, `value`,
    /// `condition` and `message` of each such text in its row. A column of errors with that name is added to.
    pub errors: Option<String>,
    /// The types of those paths that are not to be inferred. Keys that such a type lacks are ignored.
    pub schemas: Vec<(String, DataType)>,
    /// The options of the function `from_json`, such as `dateFormat`.
    pub options: Vec<(String, String)>,
}

impl JsonExpansion {
    /// The defaults: bare names, inferred types, and an error for text that cannot be read.
    pub fn new() -> JsonExpansion {
        JsonExpansion::default()
    }

    /// Says whether a field is called `column_field`.
    pub fn prefix(self, prefix: bool) -> JsonExpansion {
        JsonExpansion { prefix, ..self }
    }

    /// Makes what cannot be read NULL, and lists each such failure in a last column called `name`.
    pub fn errors(self, name: impl Into<String>) -> JsonExpansion {
        JsonExpansion { errors: Some(name.into()), ..self }
    }

    /// Gives the JSON at `path` a type, so that it is not inferred.
    pub fn schema(mut self, path: impl Into<String>, data_type: DataType) -> JsonExpansion {
        self.schemas.push((path.into(), data_type));
        self
    }

    /// Sets one option of the function `from_json`.
    pub fn option(mut self, name: impl Into<String>, value: impl ToString) -> JsonExpansion {
        self.options.push((name.into(), value.to_string()));
        self
    }
}

/// A place that holds JSON text.
struct Target {
    /// Its path, as errors name it.
    name: String,
    /// The position of its column.
    column: usize,
    /// The position of a field in each struct on the way.
    fields: Vec<usize>,
    /// Its type, if that was given.
    schema: Option<DataType>,
}

/// A relation whose JSON is being expanded.
struct Expander<'a> {
    analyzer: &'a Analyzer<'a>,
    how: &'a JsonExpansion,
    relation: Relation,
    /// The names of the columns that have been parsed, and whose fields have yet to take their place.
    parsed: Vec<Arc<str>>,
}

impl Analyzer<'_> {
    /// `input` with the JSON text at each of `paths` parsed. A path goes through structs and arrays, and may lead into
    /// the JSON of an earlier one. The fields of a whole column take its place.
    pub fn expand_json(&self, input: &Relation, paths: &[String], how: &JsonExpansion) -> Result<Relation> {
        let is_same = |a: &str, b: &str| {
            let (Ok(a), Ok(b)) = (self.split_path(input, a), self.split_path(input, b)) else { return a == b };
            a.len() == b.len() && a.iter().zip(&b).all(|(a, b)| same_name(a, b, self.settings().case_sensitive))
        };
        let mut expander = Expander { analyzer: self, how, relation: input.clone(), parsed: Vec::new() };
        for (path, data_type) in &how.schemas {
            data_type.check()?;
            if !paths.iter().any(|expanded| is_same(expanded, path)) {
                self.json_target(input, path)?;
            }
        }
        let mut round = Vec::new();
        for (at, path) in paths.iter().enumerate() {
            if paths[..at].iter().any(|earlier| is_same(earlier, path)) {
                continue;
            }
            let mut target = expander.find(path, &mut round)?;
            target.schema = how.schemas.iter().rfind(|(name, _)| is_same(name, path)).map(|(_, given)| given.clone());
            if !round.iter().any(|other| other.column == target.column && other.fields == target.fields) {
                round.push(target);
            }
        }
        expander.parse(round)?;
        expander.open()?;
        Ok(expander.relation)
    }

    /// The type that [`expand_json`](Self::expand_json) would give the JSON at `path`. Text that is not JSON is ignored.
    pub fn infer_json_schema(&self, input: &Relation, path: &str) -> Result<DataType> {
        let target = self.json_target(input, path)?;
        Ok(self.infer_json(input, &[&target], &[], false)?.remove(0))
    }

    fn json_target(&self, input: &Relation, path: &str) -> Result<Target> {
        let case_sensitive = self.settings().case_sensitive;
        let names = self.split_path(input, path)?;
        let (root, used) = input.scope.require(&names, case_sensitive)?;
        let column = input.scope.columns.iter().take_while(|column| column.attribute.id != root.attribute.id).count();
        let mut found = &root.attribute.field.data_type;
        let mut fields = Vec::new();
        for (depth, name) in names.iter().enumerate().skip(used) {
            let DataType::Struct(members) = innermost_element(found) else {
                bail!(
                    INVALID_EXTRACT_BASE_FIELD_TYPE,
                    "{} is {found}, so it has no field `{name}`. A path goes through structs and arrays, and through \
                     JSON text that an earlier path expands.",
                    dotted(&names[..depth])
                );
            };
            let position = field_position(members, name, self.settings())?;
            fields.push(position);
            found = &members[position].data_type;
        }
        if !innermost_element(found).is_string() {
            bail!(DATATYPE_MISMATCH::UNEXPECTED_INPUT_TYPE, "JSON is read from a STRING, and `{path}` is {found}.");
        }
        let name = if fields.is_empty() { root.name().to_owned() } else { dotted(&names[used - 1..]) };
        Ok(Target { name, column, fields, schema: None })
    }

    /// The type of the JSON at each of `targets`, from one pass over `input`.
    fn infer_json(
        &self,
        input: &Relation,
        targets: &[&Target],
        options: &[(String, String)],
        must_be_json: bool,
    ) -> Result<Vec<DataType>> {
        if targets.is_empty() {
            return Ok(Vec::new());
        }
        if self.nesting.is_needed_by(&input.plan) {
            bail!(
                UNSUPPORTED_FEATURE,
                "The schema of `{}` cannot be inferred from rows that depend on an outer query, a function's \
                 parameter or a recursion. Give its type in `schemas`.",
                targets[0].name
            );
        }
        let mut columns = Vec::new();
        for target in targets {
            let column = input.scope.columns[target.column].attribute.expr();
            columns.push((target.name.as_str().into(), texts_at(&self.env, column, &target.fields)?));
        }
        self.catalog.infer_json(&Relation::computed(input.plan.clone(), columns), options, must_be_json)
    }
}

impl Expander<'_> {
    /// The place that `path` names. If there is none yet, the earlier paths are expanded first, which empties `round`.
    fn find(&mut self, path: &str, round: &mut Vec<Target>) -> Result<Target> {
        let mut found = self.analyzer.json_target(&self.relation, path);
        if found.is_err() && !round.is_empty() {
            self.parse(std::mem::take(round))?;
            found = self.analyzer.json_target(&self.relation, path);
        }
        let Err(error) = found else { return found };
        // The path may start at a parsed column, as `doc.policy` does, or at one of its fields, as `policy` does.
        let first = split_name(path)?.remove(0);
        if self.relation.scope.named(&first, self.analyzer.settings().case_sensitive).next().is_some() {
            return Err(error);
        }
        self.open()?;
        self.analyzer.json_target(&self.relation, path)
    }

    /// Puts the parsed value in the place of each of `targets`, and adds to the column of errors.
    fn parse(&mut self, targets: Vec<Target>) -> Result<()> {
        let env = &self.analyzer.env;
        let input = &self.relation;
        let lists_errors = self.how.errors.is_some();
        let unknown: Vec<&Target> = targets.iter().filter(|target| target.schema.is_none()).collect();
        let mut inferred = self.analyzer.infer_json(input, &unknown, &self.how.options, !lists_errors)?.into_iter();
        let entries = self.how.options.iter().map(|(name, value)| (name.as_str().into(), value.as_str().into()));
        let options_type = DataType::map(DataType::STRING, DataType::STRING, false);
        let options = Expr::typed_literal(&Value::Map(entries.collect()), options_type)?;

        let mut parts = Part::columns_of(input);
        for target in &targets {
            let data_type = target.schema.clone().or_else(|| inferred.next()).expect("a type is given or inferred");
            let example = Expr::null(data_type);
            let needs_every_key = Expr::literal(target.schema.is_none());
            let listed_as =
                if lists_errors { Expr::literal(target.name.as_str()) } else { Expr::null(DataType::STRING) };
            let parse = |text| {
                let args = [text, example.clone(), options.clone(), needs_every_key.clone(), listed_as.clone()];
                env.call(Builtin::FromJsonStrictly, args)
            };
            let part = &mut parts[target.column];
            *part = part.with_value(replace_texts(env, part.value.clone(), &target.fields, &parse)?);
            if target.fields.is_empty() {
                self.parsed.push(part.field.name.clone());
            }
        }
        self.relation = match &self.how.errors {
            Some(name) => list_errors(env, input, parts, name)?,
            None => project(input, input.plan.clone(), parts),
        };
        Ok(())
    }

    /// Puts the fields of each parsed column in its place.
    fn open(&mut self) -> Result<()> {
        let parsed = std::mem::take(&mut self.parsed);
        let case_sensitive = self.analyzer.settings().case_sensitive;
        let mut parts = Vec::new();
        for part in Part::columns_of(&self.relation) {
            let fields = match &part.field.data_type {
                DataType::Struct(fields) if parsed.contains(&part.field.name) => fields,
                _ => {
                    parts.push(part);
                    continue;
                }
            };
            for (position, field) in fields.names().enumerate() {
                let name = if self.how.prefix { format!("{}_{field}", part.field.name) } else { field.to_owned() };
                if self.how.errors.as_ref().is_some_and(|errors| same_name(errors, &name, case_sensitive)) {
                    bail!(COLUMN_ALREADY_EXISTS, "The JSON has a field `{name}`. Choose another name for the errors.");
                }
                parts.push(Part::new(name, part.value.field(position)));
            }
        }
        self.relation = project(&self.relation, self.relation.plan.clone(), parts);
        Ok(())
    }
}

/// `data_type` without the arrays around it.
fn innermost_element(mut data_type: &DataType) -> &DataType {
    while let DataType::Array(array) = data_type {
        data_type = &array.element;
    }
    data_type
}

/// `value` with `parse` applied to each text that `fields` lead to.
fn replace_texts(
    env: &Environment<'_>,
    value: Expr,
    fields: &[usize],
    parse: &dyn Fn(Expr) -> Result<Expr>,
) -> Result<Expr> {
    with_stack(|| match (value.data_type(), fields) {
        (DataType::Array(_), _) => map_elements(env, &value, |element| replace_texts(env, element, fields, parse)),
        (_, [at, rest @ ..]) => {
            let mut parts = Part::fields_of(&value);
            parts[*at] = parts[*at].with_value(replace_texts(env, parts[*at].value.clone(), rest, parse)?);
            structure(env, Some(&value), parts)
        }
        (_, []) => parse(value.clone()),
    })
}

/// The text that `fields` lead to in `value`. If there are arrays on the way, it is one flat array of all such texts.
fn texts_at(env: &Environment<'_>, value: Expr, fields: &[usize]) -> Result<Expr> {
    with_stack(|| match (value.data_type(), fields) {
        (DataType::Array(_), _) => {
            let mut texts = map_elements(env, &value, |element| texts_at(env, element, fields))?;
            if matches!(texts.data_type(), DataType::Array(array) if !array.element.is_string()) {
                texts = env.call(Builtin::Flatten, [texts])?;
            }
            // One NULL array would make all of a flattened array NULL.
            let empty = Expr::typed_literal(&Value::Array(Vec::new()), texts.data_type().clone())?;
            env.call(Builtin::Coalesce, [texts, empty])
        }
        (_, [at, rest @ ..]) => texts_at(env, value.field(*at), rest),
        (_, []) => Ok(value.clone()),
    })
}

//! `DESCRIBE` and `SHOW`.

use selex_analyzer::Catalog;
use selex_parser::ast::{FunctionBody, Listing, SqlFunction};
use selex_types::condition::UNRESOLVED_ROUTINE;
use selex_types::{DataType, Field, Result, StructType, Value, bail};

use super::Session;
use crate::{DataFrame, FunctionInfo, builtin_functions, col, lit};

impl Session {
    pub(super) fn describe(&self, schema: &StructType) -> Result<DataFrame> {
        let row = |field: &Field| {
            vec![
                (*field.name).into(),
                field.data_type.simple_string().into(),
                field.comment().map_or(Value::Null, Value::from),
            ]
        };
        self.from_values(
            schema.iter().map(row),
            strings(&["col_name", "data_type"]).add("comment", DataType::STRING, true),
        )
    }

    pub(super) fn describe_function(&self, name: &str, extended: bool) -> Result<DataFrame> {
        let mut lines = vec![format!("Function: {name}")];
        if let Some(function) = self.sql_function(name) {
            lines.extend([format!("Usage: {}", signature(&function)), format!("Definition: {}", function.text.trim())]);
        } else if self.function(name).is_some() {
            lines.push("Usage: a function that the program registered.".to_owned());
        } else if let Some(function) = FunctionInfo::named(name) {
            lines.push(format!("Usage: {} - {}", function.usages().join(", "), function.description()));
            if extended {
                lines.extend(function.examples().map(|(sql, result)| format!("Example: {sql} gives {result}")));
            }
        } else {
            bail!(UNRESOLVED_ROUTINE, "There is no function `{name}`. SHOW FUNCTIONS lists them.");
        }
        self.lines("function_desc", lines)
    }

    pub(super) fn show(&self, what: Listing, pattern: Option<&str>) -> Result<DataFrame> {
        let (listed, column) = match what {
            Listing::Functions { system, user } => {
                let mut names = if user { self.function_names() } else { Vec::new() };
                if system {
                    names.extend(builtin_functions().flat_map(FunctionInfo::names).map(str::to_owned));
                }
                names.sort();
                names.dedup();
                (self.lines("function", names)?, "function")
            }
            Listing::Tables | Listing::Views => {
                let column = if what == Listing::Tables { "tableName" } else { "viewName" };
                let rows = self.view_names().into_iter().map(|name| vec!["".into(), name.into(), true.into()]);
                (
                    self.from_values(
                        rows,
                        strings(&["namespace", column]).add("isTemporary", DataType::Boolean, false),
                    )?,
                    column,
                )
            }
        };
        // A pattern is regular expressions between bars, in which `*` stands for anything.
        let matches = |choice: &str| {
            crate::call_function("rlike", [col(column), lit(format!("(?i)^(?:{})$", choice.replace('*', ".*")))])
        };
        let Some(pattern) = pattern else { return Ok(listed) };
        let mut matches_any = lit(false);
        for choice in pattern.trim().split('|') {
            matches_any = matches_any | matches(choice);
        }
        listed.filter(matches_any)
    }

    /// A frame of one column of strings.
    pub(super) fn lines(&self, column: &str, lines: impl IntoIterator<Item = impl Into<Value>>) -> Result<DataFrame> {
        self.from_values(lines.into_iter().map(|line| vec![line.into()]), strings(&[column]))
    }
}

/// A schema of strings that are NOT NULL.
fn strings(names: &[&str]) -> StructType {
    names.iter().map(|name| Field::new(*name, DataType::STRING, false)).collect()
}

fn signature(function: &SqlFunction) -> String {
    let parameters: Vec<_> = function.parameters.iter().map(|own| format!("{} {}", own.name, own.data_type)).collect();
    let place = if let FunctionBody::Table { .. } = function.body { "FROM " } else { "" };
    format!("{place}{}({})", function.name, parameters.join(", "))
}

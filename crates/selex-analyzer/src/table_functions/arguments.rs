//! The constant arguments of a call of a table function. One that is NULL counts as not given.

use selex_expr::place_arguments;
use selex_parser::ast::{self, ExprKind};
use selex_types::condition::{REQUIRED_PARAMETER_NOT_FOUND, UNEXPECTED_INPUT_TYPE};
use selex_types::{Error, Result, Value, bail, error};

use super::TableFunction;
use crate::Analyzer;

pub(super) struct Arguments {
    function: &'static TableFunction,
    /// One for each parameter.
    values: Vec<Value>,
}

impl Arguments {
    pub(super) fn new(
        analyzer: &Analyzer<'_>,
        function: &'static TableFunction,
        args: &[ast::Expr],
    ) -> Result<Arguments> {
        let mut given = Vec::new();
        for arg in args {
            given.push(match &*arg.kind {
                ExprKind::NamedArgument { name, value } => (Some(name.clone()), analyzer.constant(value)?.0),
                _ => (None, analyzer.constant(arg)?.0),
            });
        }
        let unnamed = given.iter().take_while(|(name, _)| name.is_none()).count();
        if function.is_variadic && unnamed > 1 {
            let list = given.drain(..unnamed).map(|(_, value)| value).collect();
            given.insert(0, (None, Value::Array(list)));
        }
        let placed = place_arguments(function.name, function.parameters, given, analyzer.settings().case_sensitive)?;
        let values: Vec<Value> = placed.into_iter().map(Option::unwrap_or_default).collect();
        if let Some(missing) = values[..function.required].iter().position(Value::is_null) {
            let [usage, _] = function.usages();
            bail!(REQUIRED_PARAMETER_NOT_FOUND, "The call needs `{}`: {usage}.", function.parameters[missing]);
        }
        Ok(Arguments { function, values })
    }

    pub(super) fn string(&self, name: &str) -> Result<Option<String>> {
        match self.value(name) {
            Value::Null => Ok(None),
            Value::String(text) => Ok(Some(text.clone())),
            _ => Err(self.wrong_type(name, "a string")),
        }
    }

    /// It is false if it is not given.
    pub(super) fn flag(&self, name: &str) -> Result<bool> {
        match self.value(name) {
            Value::Null => Ok(false),
            Value::Boolean(flag) => Ok(*flag),
            _ => Err(self.wrong_type(name, "true or false")),
        }
    }

    pub(super) fn count(&self, name: &str) -> Result<Option<usize>> {
        match *self.value(name) {
            Value::Null => Ok(None),
            Value::Int(count @ 0..) => Ok(Some(count as usize)),
            Value::Long(count @ 0..) => Ok(Some(count as usize)),
            _ => Err(self.wrong_type(name, "an integer from 0 up")),
        }
    }

    /// An array of strings, or one string.
    pub(super) fn strings(&self, name: &str) -> Result<Option<Vec<String>>> {
        let elements = match self.value(name) {
            Value::Null => return Ok(None),
            Value::Array(elements) => &elements[..],
            only => std::slice::from_ref(only),
        };
        let string = |element: &Value| match element {
            Value::String(text) => Ok(text.clone()),
            _ => Err(self.wrong_type(name, "strings, or one array of strings")),
        };
        elements.iter().map(string).collect::<Result<_>>().map(Some)
    }

    /// The entries of a map of strings. There are none if it is not given.
    pub(super) fn pairs(&self, name: &str) -> Result<Vec<(String, String)>> {
        let wrong_type = || self.wrong_type(name, "a map of strings, such as map('key', 'value')");
        let entries = match self.value(name) {
            Value::Null => return Ok(Vec::new()),
            Value::Map(entries) => entries,
            _ => return Err(wrong_type()),
        };
        let pair = |entry: &(Value, Value)| match entry {
            (Value::String(key), Value::String(value)) => Ok((key.clone(), value.clone())),
            _ => Err(wrong_type()),
        };
        entries.iter().map(pair).collect()
    }

    fn value(&self, name: &str) -> &Value {
        let position = self.function.parameters.iter().position(|own| *own == name);
        &self.values[position.expect("a step reads only the parameters that it declares")]
    }

    fn wrong_type(&self, name: &str, expected: &str) -> Error {
        error!(UNEXPECTED_INPUT_TYPE, "`{name}` of `{}` must be {expected}.", self.function.name)
    }
}

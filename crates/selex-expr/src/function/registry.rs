//! All built-in functions, by name.

use std::borrow::Cow;

use foldhash::HashMap;
use selex_types::{DataType, Error, Result};

use super::{Binder, Builtin, CastMode, Environment, Function, FunctionOrigin, Options};
use crate::Expr;

/// Casts an expression to a type, or says why it cannot be.
pub type CastFn = fn(&mut Binder<'_>, Expr, &DataType, CastMode) -> Result<Expr>;

/// Improves the expressions that are about to run on the same rows. It never changes an answer.
pub type RewriteFn = fn(&mut [Expr], &Environment<'_>) -> Result<()>;

/// All built-in functions, by name.
#[derive(Default)]
pub struct Registry {
    /// The cast matrix.
    pub cast: Option<CastFn>,
    /// The casts from and to `VARIANT`, which the cast matrix hands over.
    pub variant_cast: Option<CastFn>,
    pub rewrites: Vec<RewriteFn>,
    /// Functions that Spark has and selex does not. A name that ends in `*` stands for all that start so.
    pub missing: Vec<&'static str>,
    functions: Vec<Function>,
    positions: HashMap<&'static str, usize>,
    builtins: HashMap<Builtin, usize>,
    bare_keywords: HashMap<&'static str, usize>,
    family: &'static str,
}

impl Registry {
    /// The registry that `register` fills.
    pub fn build(register: impl FnOnce(&mut Registry)) -> Registry {
        let mut registry = Registry::default();
        register(&mut registry);
        for (position, function) in registry.functions.iter().enumerate() {
            registry.positions.extend(function.aliases.iter().map(|&alias| (alias, position)));
            registry.bare_keywords.extend(function.bare_keywords.iter().map(|&keyword| (keyword, position)));
            registry.builtins.extend(function.properties.builtin.map(|builtin| (builtin, position)));
        }
        registry
    }

    /// Names the page of the reference for the declarations that follow, such as `Strings`.
    pub fn family(&mut self, title: &'static str) {
        self.family = title;
    }

    /// Declares a function. Declaring a name again adds overloads to it, as `concat` has them in two families.
    pub fn function(&mut self, name: &'static str, description: &'static str) -> &mut Function {
        let position = *self.positions.entry(name).or_insert(self.functions.len());
        if position == self.functions.len() {
            let function =
                Function { origin: FunctionOrigin::Builtin, family: self.family, ..Function::new(name, description) };
            return self.functions.push_mut(function);
        }
        let function = &mut self.functions[position];
        function.description = format!("{} {description}", function.description).into();
        function.options = Options::default();
        function.first_declared = function.overloads.len();
        function
    }

    /// The function called `name`, in any letter case.
    pub fn get(&self, name: &str) -> Option<&Function> {
        self.positions.get(&*lower_case(name)).map(|&position| &self.functions[position])
    }

    /// The function that is known as `builtin`.
    pub fn builtin(&self, builtin: Builtin) -> Result<&Function> {
        match self.builtins.get(&builtin) {
            Some(&position) => Ok(&self.functions[position]),
            None => Err(Error::internal(format_args!("no function is known as {builtin:?}"))),
        }
    }

    /// The function that `keyword` calls with no parentheses, as `current_date` does.
    pub fn bare_keyword(&self, keyword: &str) -> Option<&Function> {
        self.bare_keywords.get(&*lower_case(keyword)).map(|&position| &self.functions[position])
    }

    /// Whether Spark has a function called `name` that selex lacks.
    pub fn is_missing(&self, name: &str) -> bool {
        let name = lower_case(name);
        self.missing.iter().any(|missing| match missing.strip_suffix('*') {
            Some(prefix) => name.starts_with(prefix),
            None => *missing == name,
        })
    }

    /// The functions that users can call, in the order of their declarations.
    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.functions.iter().filter(|function| !function.is_internal)
    }
}

pub(super) fn lower_case(name: &str) -> Cow<'_, str> {
    if name.bytes().any(|byte| byte.is_ascii_uppercase()) { name.to_ascii_lowercase().into() } else { name.into() }
}

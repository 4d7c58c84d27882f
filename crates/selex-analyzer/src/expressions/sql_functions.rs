//! Functions that are defined in SQL. A call is analyzed as the function's body, with the arguments in their places.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use selex_expr::Expr;
use selex_parser::ast::{Call, Callee, ExprKind, FunctionBody, SqlFunction};
use selex_planner::Attribute;
use selex_types::condition::{
    DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT, DUPLICATE_ROUTINE_PARAMETER_NAMES, NOT_A_SCALAR_FUNCTION,
    NOT_A_TABLE_FUNCTION, QUERY_TOO_LARGE, REQUIRED_PARAMETER_NOT_FOUND, UNEXPECTED_POSITIONAL_ARGUMENT,
    UNRECOGNIZED_PARAMETER_NAME, USER_DEFINED_FUNCTIONS, WRONG_NUM_ARGS,
};
use selex_types::{Field, Result, bail, same_name};

use super::calls::refuse_clauses;
use super::extracted::Part;
use super::{Resolved, Resolver};
use crate::nesting::{Arguments, Nesting};
use crate::{Analyzer, Relation, Scope};

/// The most calls under one call. Functions that each call the last one twice double their number.
const MAX_INNER_CALLS: usize = 10_000;

impl<'a> Resolver<'a> {
    /// The SQL function that `callee` names, if it names one.
    pub(crate) fn sql_function(&self, callee: &Callee) -> Option<Arc<SqlFunction>> {
        let Callee::Name(name) = callee else { return None };
        if self.env.registry.get(name).is_some_and(|builtin| !builtin.is_internal) {
            return None;
        }
        self.analyzer.catalog.sql_function(name)
    }

    pub(super) fn call_sql_function(&mut self, function: &SqlFunction, call: &Call) -> Result<Resolved> {
        refuse_clauses(&function.name, call)?;
        let (values, texts) = self.sql_arguments(function, call)?;
        let expr = self.scalar_body(function, values)?;
        Ok(Resolved::new(expr, self.text(|| format!("{}({})", function.name, texts.join(", ")))))
    }

    pub(crate) fn call_table_function(&mut self, function: &SqlFunction, call: &Call) -> Result<Relation> {
        let (values, _) = self.sql_arguments(function, call)?;
        self.refuse_extracted("the arguments of a function that gives rows")?;
        self.table_body(function, values)
    }

    /// The argument called `parts[0]` of the function that this is the body of, and how many of `parts` name it.
    pub(super) fn sql_argument(&self, parts: &[String]) -> Option<(Resolved, usize)> {
        let Nesting { calls, outers, .. } = &self.analyzer.nesting;
        let (call, case_sensitive) = (calls.last()?, self.env.settings.case_sensitive);
        let used = 1 + usize::from(parts.len() > 1 && same_name(&parts[0], &call.function, case_sensitive));
        let (name, value) = call.values.iter().find(|(name, _)| same_name(name, &parts[used - 1], case_sensitive))?;
        let value = outers.iter().fold(value.clone(), |value, outer| outer.import(value, name));
        Some((Resolved::named(value, name.clone(), name.as_str().into()), used))
    }

    fn scalar_body(&mut self, function: &SqlFunction, values: Vec<Expr>) -> Result<Expr> {
        let FunctionBody::Scalar { returns, value } = &function.body else {
            bail!(NOT_A_SCALAR_FUNCTION, "`{}` gives rows, so it belongs after FROM.", function.name);
        };
        let (analyzer, scope) = (self.inside(function, values)?, Scope::default());
        let mut resolver =
            Resolver { extracted: std::mem::take(&mut self.extracted), ..Resolver::new(&analyzer, &scope) };
        let value = resolver.value(value);
        self.extracted = resolver.extracted;
        value.and_then(|value| returns.iter().try_fold(value, |value, to| self.env.cast(value, &to.without_lengths())))
    }

    fn table_body(&self, function: &SqlFunction, values: Vec<Expr>) -> Result<Relation> {
        let FunctionBody::Table { returns, query } = &function.body else {
            bail!(NOT_A_TABLE_FUNCTION, "`{}` gives one value, so it cannot stand after FROM.", function.name);
        };
        let body = self.inside(function, values)?.relation(query)?;
        let Some(returns) = returns else { return Ok(body.qualified(&function.name)) };
        if returns.len() != body.plan.output().len() {
            bail!(
                USER_DEFINED_FUNCTIONS::RETURN_COLUMN_COUNT_MISMATCH,
                "`{}` declares {} column(s), and its query has {}.",
                function.name,
                returns.len(),
                body.plan.output().len()
            );
        }
        let cast = |(column, field): (&Attribute, &Field)| {
            Ok((field.name.clone(), self.env.cast(column.expr(), &field.data_type.without_lengths())?))
        };
        let columns = body.plan.output().iter().zip(returns.iter()).map(cast).collect::<Result<_>>()?;
        Ok(Relation::computed(body.plan, columns).qualified(&function.name))
    }

    /// The analyzer for the body of `function`, which sees nothing of its caller but `values`.
    fn inside(&self, function: &SqlFunction, values: Vec<Expr>) -> Result<Analyzer<'a>> {
        let mut calls = self.analyzer.nesting.calls.clone();
        if calls.iter().any(|call| call.function.eq_ignore_ascii_case(&function.name)) {
            bail!(USER_DEFINED_FUNCTIONS::CYCLIC_FUNCTION_REFERENCE, "`{}` calls itself.", function.name);
        }
        if let Some(outermost) = calls.first()
            && outermost.inner_calls.fetch_add(1, Ordering::Relaxed) >= MAX_INNER_CALLS
        {
            bail!(
                QUERY_TOO_LARGE,
                "One call of `{}` makes more than {MAX_INNER_CALLS} calls of SQL functions. Make fewer.",
                outermost.function
            );
        }
        let values = function.parameters.iter().map(|parameter| parameter.name.clone()).zip(values).collect();
        calls.push(Arc::new(Arguments { function: function.name.clone(), values, inner_calls: 0.into() }));
        let mut analyzer = Analyzer { nesting: Nesting { calls, ..Nesting::default() }, ..self.analyzer.clone() };
        analyzer.env.sql = Some(function.text.clone());
        Ok(analyzer)
    }

    /// A value for each parameter, and the names of those that were given.
    fn sql_arguments(&mut self, function: &SqlFunction, call: &Call) -> Result<(Vec<Expr>, Vec<String>)> {
        let (name, parameters) = (&function.name, &function.parameters);
        let mut given: Vec<Option<Resolved>> = vec![None; parameters.len()];
        let mut has_keyword = false;
        for (position, arg) in call.args.iter().enumerate() {
            let (position, arg) = match &*arg.kind {
                ExprKind::NamedArgument { name: keyword, value } => {
                    has_keyword = true;
                    match parameters
                        .iter()
                        .position(|own| same_name(&own.name, keyword, self.env.settings.case_sensitive))
                    {
                        Some(position) => (position, value),
                        None => bail!(UNRECOGNIZED_PARAMETER_NAME, "`{name}` has no parameter `{keyword}`."),
                    }
                }
                _ if has_keyword => {
                    bail!(UNEXPECTED_POSITIONAL_ARGUMENT, "An argument with no name follows a named one.")
                }
                _ => (position, arg),
            };
            match given.get_mut(position) {
                None => bail!(WRONG_NUM_ARGS::WITHOUT_SUGGESTION, "`{name}` takes {} argument(s).", parameters.len()),
                Some(Some(_)) => {
                    bail!(DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT, "`{}` is given twice.", parameters[position].name)
                }
                Some(slot) => *slot = Some(self.resolve(arg)?),
            }
        }
        let texts = given.iter().flatten().map(|arg| arg.text.clone()).collect();
        let values = given.into_iter().zip(parameters).map(|(arg, parameter)| {
            let value = match (arg, &parameter.default) {
                (Some(arg), _) => arg.expr,
                (None, Some(default)) => {
                    Resolver::new(&self.inside(function, Vec::new())?, &Scope::default()).value(default)?
                }
                (None, None) => {
                    let condition =
                        if has_keyword { REQUIRED_PARAMETER_NOT_FOUND } else { WRONG_NUM_ARGS::WITHOUT_SUGGESTION };
                    bail!(condition, "`{name}` needs a value for `{}`.", parameter.name)
                }
            };
            self.env.cast(value, &parameter.data_type.without_lengths())
        });
        Ok((values.collect::<Result<_>>()?, texts))
    }
}

impl Analyzer<'_> {
    /// Finds the mistakes in `function` before it is ever called.
    pub fn check_function(&self, function: &SqlFunction) -> Result<()> {
        let parameters = &function.parameters;
        for (position, parameter) in parameters.iter().enumerate() {
            if parameters[..position]
                .iter()
                .any(|other| same_name(&other.name, &parameter.name, self.settings().case_sensitive))
            {
                bail!(DUPLICATE_ROUTINE_PARAMETER_NAMES, "Two parameters are called `{}`.", parameter.name);
            }
        }
        let values =
            parameters.iter().map(|parameter| Expr::variable(parameter.data_type.without_lengths(), true)).collect();
        let scope = Scope::default();
        let mut resolver = Resolver::new(self, &scope);
        if let FunctionBody::Table { .. } = function.body {
            return resolver.table_body(function, values).map(drop);
        }
        let value = resolver.scalar_body(function, values)?;
        if [Part::Aggregate, Part::Grouping, Part::Window].into_iter().any(|part| resolver.extracted.has(&value, part))
        {
            bail!(
                USER_DEFINED_FUNCTIONS::CANNOT_CONTAIN_COMPLEX_FUNCTIONS,
                "A function's body cannot aggregate its caller's rows."
            );
        }
        Ok(())
    }
}

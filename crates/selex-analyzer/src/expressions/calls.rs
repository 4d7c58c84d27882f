//! Function calls: finding the function, resolving its arguments and its lambdas, and binding it.

use std::ops::Deref;
use std::sync::Arc;

use selex_expr::{Bound, Builtin, CallSite, Expr, Function, Kind, Modifiers, Role, Written};
use selex_parser::ast::{self, Call, Callee, ExprKind};
use selex_types::condition::{
    INVALID_LAMBDA_FUNCTION_CALL, INVALID_SQL_SYNTAX, INVALID_USAGE_OF_STAR_OR_REGEX, UNRESOLVED_ROUTINE,
    UNSUPPORTED_EXPR_FOR_WINDOW, UNSUPPORTED_GENERATOR,
};
use selex_types::{DataType, Error, Result, Span, Value, bail, same_name};

use super::names::quoted;
use super::{Resolved, Resolver, check_usable};
use crate::suggest::did_you_mean;

/// The function that a call names.
pub(crate) struct Found<'a> {
    function: Shared<'a>,
    /// As it was written.
    name: std::borrow::Cow<'a, str>,
}

enum Shared<'a> {
    Builtin(&'a Function),
    User(Arc<Function>),
}

impl Deref for Found<'_> {
    type Target = Function;

    fn deref(&self) -> &Function {
        match &self.function {
            Shared::Builtin(function) => function,
            Shared::User(function) => function,
        }
    }
}

impl<'a> Resolver<'a> {
    pub(super) fn call(&mut self, call: &Call, span: Span) -> Result<Resolved> {
        if let Some(call) = self.twins_compared(call) {
            return self.call(&call, span);
        }
        if let Some(function) = self.sql_function(&call.function) {
            return self.call_sql_function(&function, call);
        }
        let function = self.function(&call.function)?;
        match function.role {
            Role::Scalar => {
                refuse_clauses(&function.name, call)?;
                // Spark turns `x = false` into `NOT x`.
                let is_false = |arg: &ast::Expr| matches!(*arg.kind, ExprKind::Literal(Value::Boolean(false), _));
                let builtin = function.properties.builtin;
                let negates =
                    builtin == Some(Builtin::Not) || builtin == Some(Builtin::Equal) && call.args.iter().any(is_false);
                self.is_negated ^= negates;
                let resolved = self.bind(&function, &call.args, Modifiers::default(), span);
                self.is_negated ^= negates;
                resolved
            }
            Role::Aggregate | Role::Grouping | Role::Window => self.aggregate(&function, call, span),
            Role::Generator { .. } if self.in_select_list => bail!(
                UNSUPPORTED_GENERATOR::NESTED_IN_EXPRESSIONS,
                "`{}` gives rows, so it must be a whole item of a select list. Give it an alias, and use that.",
                function.name
            ),
            Role::Generator { .. } => {
                bail!(
                    UNSUPPORTED_GENERATOR::OUTSIDE_SELECT,
                    "`{}` can stand only in a select list or a LATERAL VIEW.",
                    function.name
                )
            }
        }
    }

    /// If `expr` calls a generator: its array of structs, and whether it is an outer one.
    pub(crate) fn generator(&mut self, expr: &ast::Expr) -> Result<Option<(Expr, bool)>> {
        let ExprKind::Call(call) = &*expr.kind else { return Ok(None) };
        if self.sql_function(&call.function).is_some() {
            return Ok(None);
        }
        self.at(expr, |this| {
            let function = this.function(&call.function)?;
            let Role::Generator { outer } = function.role else { return Ok(None) };
            refuse_clauses(&function.name, call)?;
            Ok(Some((this.bind(&function, &call.args, Modifiers::default(), expr.span)?.expr, outer)))
        })
    }

    pub(crate) fn function<'c>(&self, callee: &'c Callee) -> Result<Found<'c>>
    where
        'a: 'c,
    {
        let is_callable = |function: &&Function| !function.is_internal;
        let builtin = |name: &str| self.env.registry.get(name).filter(is_callable).map(Shared::Builtin);
        let (function, name) = match callee {
            Callee::Builtin(name) => (self.env.registry.get(name).map(Shared::Builtin), (&**name).into()),
            Callee::Name(name) => {
                (builtin(name).or_else(|| self.analyzer.catalog.function(name).map(Shared::User)), (&**name).into())
            }
            Callee::Host(host) => {
                let function =
                    host.clone().downcast::<Function>().map_err(|_| Error::internal("a host's function is not one"))?;
                return Ok(Found { name: function.name.clone(), function: Shared::User(function) });
            }
            Callee::Object(name) => {
                let parts = self.analyzer.object_name(name)?;
                let Some((name, namespace)) = parts.split_last() else { return Err(Error::internal("an empty name")) };
                let user = || self.analyzer.catalog.function(name).map(Shared::User);
                let function = match namespace.join(".").to_ascii_lowercase().as_str() {
                    "" => builtin(name).or_else(user),
                    "builtin" | "system.builtin" => builtin(name),
                    "session" | "system.session" => user(),
                    _ => bail!(UNRESOLVED_ROUTINE, "There is no function {}.", quoted(&parts)),
                };
                (function, std::borrow::Cow::Owned(name.clone()))
            }
        };
        match function {
            Some(function) => Ok(Found { function, name }),
            None if self.env.registry.is_missing(&name) => {
                Err(Error::not_implemented(format_args!("the function `{name}`")))
            }
            None => {
                let known =
                    self.env.registry.functions().flat_map(|known| known.aliases.iter().copied().chain([&*known.name]));
                bail!(UNRESOLVED_ROUTINE, "There is no function `{name}`.{}", did_you_mean(&name, known))
            }
        }
    }

    /// Resolves `given` as the arguments of `function`, and binds the call.
    pub(crate) fn bind(
        &mut self,
        function: &Found<'_>,
        given: &[ast::Expr],
        modifiers: Modifiers,
        span: Span,
    ) -> Result<Resolved> {
        let mut args = Vec::with_capacity(given.len());
        let mut written = Vec::with_capacity(given.len());
        // For each of `args`, what was given, where that is not a star.
        let mut sources = smallvec::SmallVec::<[Option<&ast::Expr>; 4]>::new();
        let is_operator = function.properties.is_operator;
        let mut add = |resolved: Resolved, source, how: Written| {
            check_usable(&resolved.expr)?;
            args.push(resolved.expr);
            written.push(Written { text: resolved.text, label: resolved.label.or(how.label), ..how });
            sources.push(source);
            Ok::<_, Error>(())
        };
        for (number, arg) in (1..).zip(given) {
            let (arg, keyword) = match &*arg.kind {
                ExprKind::NamedArgument { name, value }
                    if function.properties.takes_named_arguments || matches!(function.function, Shared::User(_)) =>
                {
                    (value, Some(name.clone()))
                }
                _ => (arg, None),
            };
            // The fields of `struct` are numbered before any star is expanded.
            let label = (function.properties.builtin == Some(Builtin::Struct)).then(|| format!("col{number}").into());
            let how = Written { keyword, label, ..Written::default() };
            match &*arg.kind {
                ExprKind::Lambda { parameters, .. } => {
                    let placeholder = Resolved::new(Expr::variable(DataType::Null, true), String::new());
                    add(placeholder, Some(arg), Written { lambda_arity: Some(parameters.len()), ..how })?;
                }
                ExprKind::Star { .. } if !is_operator => {
                    let mut expanded = Vec::new();
                    self.resolve_into(arg, &mut expanded)?;
                    expanded.into_iter().try_for_each(|resolved| add(resolved, None, Written::default()))?;
                }
                _ => add(self.resolve(arg)?, Some(arg), how)?,
            }
        }

        let (env, wants_name) = (self.env.clone(), self.wants_text);
        let mut lambdas = |position: usize, parameters: &[(DataType, bool)]| match sources.get(position) {
            Some(Some(source)) => self.at(source, |this| this.lambda(source, parameters)),
            _ => bail!(INVALID_USAGE_OF_STAR_OR_REGEX, "`*` cannot stand for a lambda."),
        };
        let site = CallSite { span, written, wants_name, modifiers, lambdas: Some(&mut lambdas) };
        env.bind(function, &function.name, args, site).map(|bound| Resolved::new(bound.expr, bound.text))
    }

    /// What the lambda `source` gives for `value`. A plain expression ignores it.
    pub(crate) fn applied_to(&mut self, source: &ast::Expr, value: Expr) -> Result<Expr> {
        let lambda =
            self.at(source, |this| this.lambda(source, &[(value.data_type().clone(), value.is_nullable())]))?;
        let Kind::Lambda(parameters, body) = lambda.expr.kind() else { return Ok(lambda.expr) };
        body.replace(&mut |part| Ok((part.as_column() == Some(parameters[0])).then(|| value.clone())))
    }

    fn lambda(&mut self, source: &ast::Expr, parameters: &[(DataType, bool)]) -> Result<Bound> {
        let (names, body) = match &*source.kind {
            ExprKind::Lambda { parameters: names, .. } if names.len() != parameters.len() => {
                let (wanted, found) = (parameters.len(), names.len());
                bail!(
                    INVALID_LAMBDA_FUNCTION_CALL::NUM_ARGS_MISMATCH,
                    "This lambda needs {wanted} parameter(s), and has {found}."
                );
            }
            ExprKind::Lambda { parameters: names, body } => (&names[..], body),
            _ => (&[][..], source),
        };
        let is_repeated =
            |at: &usize| names[..*at].iter().any(|name| same_name(name, &names[*at], self.env.settings.case_sensitive));
        if let Some(at) = (0..names.len()).find(is_repeated) {
            bail!(
                INVALID_LAMBDA_FUNCTION_CALL::DUPLICATE_ARG_NAMES,
                "This lambda has two parameters called `{}`.",
                names[at]
            );
        }
        let variables: Vec<Expr> =
            parameters.iter().map(|(data_type, nullable)| Expr::variable(data_type.clone(), *nullable)).collect();
        let outer = self.variables.len();
        self.variables.extend(names.iter().cloned().zip(variables.iter().cloned()));
        let body = self.resolve(body);
        self.variables.truncate(outer);
        let body = body?;
        let text =
            self.text(|| format!("lambdafunction({}{})", body.text, ", namedlambdavariable()".repeat(variables.len())));
        Ok(Bound { expr: Expr::lambda(&variables, body.expr), text })
    }
}

/// Refuses the clauses that only aggregate and window functions take.
pub(super) fn refuse_clauses(name: &str, call: &Call) -> Result<()> {
    if call.over.is_some() {
        bail!(
            UNSUPPORTED_EXPR_FOR_WINDOW,
            "`{name}` is not an aggregate or a window function, so it cannot take OVER."
        );
    }
    let clauses = [
        (call.distinct, "DISTINCT"),
        (call.filter.is_some(), "FILTER"),
        (call.ignore_nulls.is_some(), "IGNORE NULLS or RESPECT NULLS"),
        (!call.within_group.is_empty(), "WITHIN GROUP"),
    ];
    match clauses.iter().find(|(is_there, _)| *is_there) {
        Some((_, clause)) => {
            bail!(INVALID_SQL_SYNTAX::FUNCTION_WITH_UNSUPPORTED_SYNTAX, "`{name}` cannot take {clause}.")
        }
        None => Ok(()),
    }
}

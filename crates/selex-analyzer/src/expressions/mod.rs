//! Resolving expressions in a scope. Each one also gets the name that Spark would give its column.

mod access;
pub(crate) mod aggregates;
mod calls;
pub(crate) mod extracted;
mod literals;
pub(crate) mod names;
mod sql_functions;
mod stars;
mod subqueries;
mod windows;

use std::sync::Arc;

pub(crate) use access::field_position;
use foldhash::HashMap;
use selex_expr::{Builtin, CallSite, CastMode, ColumnId, Environment, Expr, Mode, Written};
use selex_parser::ast::{self, ExprKind, Parameter};
use selex_planner::RequiredColumns;
use selex_types::condition::{
    INVALID_LAMBDA_FUNCTION_CALL, INVALID_USAGE_OF_STAR_OR_REGEX, MULTI_ALIAS_WITHOUT_GENERATOR,
    NAMED_PARAMETERS_NOT_SUPPORTED, UNBOUND_SQL_PARAMETER, UNSUPPORTED_ARROWTYPE, UNSUPPORTED_EXPR_FOR_OPERATOR,
};
use selex_types::{DataType, Result, Span, bail, error, with_stack};

use self::extracted::Extracted;
use crate::{Analyzer, Scope};

pub(crate) struct Resolver<'a> {
    pub(crate) analyzer: &'a Analyzer<'a>,
    /// The analyzer's environment, with the text of the expression at hand.
    pub(crate) env: Environment<'a>,
    pub(crate) scope: &'a Scope,
    /// The parameters of the lambdas around this point, the innermost last.
    variables: Vec<(String, Expr)>,
    /// Arrays whose fields mean those of one element, each with that element.
    pub(crate) elements: Vec<(Expr, Expr)>,
    /// The aliases earlier in the select list, by their names in lower case.
    lateral: HashMap<String, Vec<Alias>>,
    /// Aliases that are not yet in `lateral`, since most select lists never refer to one.
    pub(crate) aliases: Vec<Alias>,
    /// The fields beside the one that is being changed.
    pub(crate) siblings: Vec<(Arc<str>, Expr)>,
    /// Where a name may reach behind a projection, the columns that were found there.
    pub(crate) reached: Option<Vec<ColumnId>>,
    /// Whether [`Resolved::text`] is wanted. Under an alias it is not.
    pub(crate) wants_text: bool,
    pub(crate) in_select_list: bool,
    pub(crate) extracted: Extracted,
    /// The select list, in a clause after it.
    pub(crate) outputs: Option<Outputs>,
    /// The rows that each aggregate is limited to, in a cell of a pivot.
    pub(crate) pivot_filter: Option<Expr>,
    /// How many references to an earlier alias have been resolved.
    lateral_uses: usize,
    /// Whether this point is under an odd number of NOTs.
    is_negated: bool,
}

/// A name that a select list gives, and that its later items may use.
pub(crate) struct Alias {
    pub(crate) name: Arc<str>,
    pub(crate) expr: Expr,
    /// A generator's column reads as any other column inside a generated name.
    pub(crate) is_generated: bool,
}

/// The columns of a select list, whose names hide those of its input.
pub(crate) struct Outputs {
    pub(crate) scope: Arc<Scope>,
    /// What each of them resolves to.
    pub(crate) exprs: Vec<Expr>,
    /// The columns of the input that are not hidden.
    pub(crate) unless: RequiredColumns,
}

#[derive(Clone)]
pub(crate) struct Resolved {
    pub(crate) expr: Expr,
    /// How it reads inside a generated name.
    pub(crate) text: String,
    /// What `struct` calls a field that is made of it.
    pub(crate) label: Option<Arc<str>>,
    /// What a column that is made of it is called, if not by its text.
    pub(crate) name: Option<Arc<str>>,
    /// Whether a cast of it keeps that name.
    pub(crate) lends_name: bool,
}

impl Resolved {
    pub(crate) fn new(expr: Expr, text: String) -> Resolved {
        Resolved { expr, text, label: None, name: None, lends_name: false }
    }

    /// Something that has a name of its own, such as a column.
    pub(crate) fn named(expr: Expr, text: String, name: Arc<str>) -> Resolved {
        Resolved { expr, text, label: Some(name.clone()), name: Some(name), lends_name: true }
    }

    fn into_argument(self) -> (Expr, Written) {
        (self.expr, Written { text: self.text, label: self.label, ..Written::default() })
    }
}

impl<'a> Resolver<'a> {
    pub(crate) fn new(analyzer: &'a Analyzer<'a>, scope: &'a Scope) -> Resolver<'a> {
        Resolver {
            analyzer,
            env: analyzer.env.clone(),
            scope,
            variables: Vec::new(),
            elements: Vec::new(),
            lateral: HashMap::default(),
            aliases: Vec::new(),
            siblings: Vec::new(),
            reached: None,
            wants_text: false,
            in_select_list: false,
            extracted: Extracted::default(),
            outputs: None,
            pivot_filter: None,
            lateral_uses: 0,
            is_negated: false,
        }
    }

    /// `expr`, where its name does not matter.
    pub(crate) fn value(&mut self, expr: &ast::Expr) -> Result<Expr> {
        let wanted_text = std::mem::replace(&mut self.wants_text, false);
        let resolved = self.resolve(expr);
        self.wants_text = wanted_text;
        Ok(resolved?.expr)
    }

    pub(crate) fn resolve(&mut self, expr: &ast::Expr) -> Result<Resolved> {
        let mut resolved = self.at(expr, |this| with_stack(|| this.resolve_kind(&expr.kind, expr.span)))?;
        if self.scope.missing_keys.contains(&resolved.expr) {
            resolved.expr = resolved.expr.nullable(true);
        }
        Ok(resolved)
    }

    /// Runs `work` on `expr`, and points its errors there.
    pub(crate) fn at<T>(&mut self, expr: &ast::Expr, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = expr.text.as_ref().map(|text| self.env.sql.replace(text.clone()));
        let result =
            work(self).map_err(|error| error.at(expr.span).in_sql(self.env.sql.as_deref().unwrap_or_default()));
        if let Some(outer) = outer {
            self.env.sql = outer;
        }
        result
    }

    fn resolve_kind(&mut self, kind: &ExprKind, span: Span) -> Result<Resolved> {
        match kind {
            ExprKind::Literal(value, data_type) => self.literal(value, data_type),
            ExprKind::TypedLiteral(kind, text) => self.typed_literal(*kind, text),
            ExprKind::Interval(interval) => self.interval(interval),
            ExprKind::Name(parts) => self.name(parts, span),
            ExprKind::Identifier(text) => {
                self.name(&self.analyzer.object_name(&ast::ObjectName::Computed(text.clone()))?, span)
            }
            ExprKind::Host(host) => self.host_column(host),
            ExprKind::Parameter(parameter) => self.parameter(parameter),
            ExprKind::Field { base, name } => {
                let base = self.resolve(base)?;
                self.field(base, name, span)
            }
            ExprKind::Subscript { base, index } => {
                let (base, index) = (self.resolve(base)?, self.resolve(index)?);
                self.subscript(base, index, span)
            }
            ExprKind::VariantPath { base, path, last_key } => self.variant_path(base, path, last_key.as_deref(), span),
            ExprKind::Call(call) => self.call(call, span),
            ExprKind::Row(items) => self.row(items, span),
            ExprKind::Cast { value, to, is_try } => self.cast(value, to, *is_try, span),
            ExprKind::CastToNamed { value, to, is_try } => {
                self.cast(value, &crate::parse_type(to, &self.env.settings)?, *is_try, span)
            }
            ExprKind::Case { operand, branches, otherwise } => self.case(operand, branches, otherwise, span),
            ExprKind::InList { value, list } => {
                let mut args = vec![self.resolve(value)?];
                list.iter().try_for_each(|item| self.resolve_into(item, &mut args))?;
                self.builtin(Builtin::In, args, span)
            }
            ExprKind::Collate { value, collation } => {
                let args = vec![self.resolve(value)?, self.literal(&collation.as_str().into(), &DataType::STRING)?];
                self.builtin(Builtin::Collate, args, span)
            }
            ExprKind::Alias { value, name } => {
                let value = self.resolve(value)?;
                Ok(self.aliased(value, name.as_str().into()))
            }
            ExprKind::ScalarSubquery(query) => self.scalar_subquery(query, span),
            ExprKind::Exists(query) => self.exists(query, span),
            ExprKind::InSubquery { values, query } => self.in_subquery(values, query, span),
            ExprKind::SortKey(_) => {
                bail!(UNSUPPORTED_EXPR_FOR_OPERATOR, "`asc` and `desc` belong in the keys of a sort.")
            }
            ExprKind::Star { .. } => {
                bail!(
                    INVALID_USAGE_OF_STAR_OR_REGEX,
                    "`*` can stand only in a select list or among a function's arguments."
                )
            }
            ExprKind::Lambda { .. } => {
                bail!(
                    INVALID_LAMBDA_FUNCTION_CALL::NON_HIGHER_ORDER_FUNCTION,
                    "A lambda can only be an argument of a function."
                )
            }
            ExprKind::NamedArgument { name, .. } => {
                bail!(
                    NAMED_PARAMETERS_NOT_SUPPORTED,
                    "`{name} =>` is not allowed here. Give the arguments by position."
                )
            }
            ExprKind::MultiAlias { .. } => {
                bail!(MULTI_ALIAS_WITHOUT_GENERATOR, "Only a generator, such as explode, can take several names.")
            }
        }
    }

    /// A call of a built-in that the syntax stands for.
    pub(crate) fn builtin(&self, builtin: Builtin, args: Vec<Resolved>, span: Span) -> Result<Resolved> {
        let function = self.env.registry.builtin(builtin)?;
        let (args, written): (Vec<_>, _) = args.into_iter().map(Resolved::into_argument).unzip();
        args.iter().try_for_each(check_usable)?;
        let site = CallSite { span, written, wants_name: self.wants_text, ..CallSite::default() };
        self.env.bind(function, &function.name, args, site).map(|bound| Resolved::new(bound.expr, bound.text))
    }

    /// Fails if there was an aggregate, a window or a subquery, which cannot stand in `place`.
    pub(crate) fn refuse_extracted(&self, place: &str) -> Result<()> {
        if self.extracted.has_aggregates() || self.extracted.has_pending() {
            bail!(UNSUPPORTED_EXPR_FOR_OPERATOR, "Aggregates, windows and subqueries cannot stand in {place}.");
        }
        Ok(())
    }

    /// The text that `write` makes, if any is wanted.
    fn text(&self, write: impl FnOnce() -> String) -> String {
        if self.wants_text { write() } else { String::new() }
    }

    fn aliased(&self, value: Resolved, name: Arc<str>) -> Resolved {
        Resolved::named(
            value.expr,
            self.text(|| format!("{} AS {}", value.text, selex_types::quote_if_needed(&name))),
            name,
        )
    }

    fn parameter(&mut self, parameter: &Parameter) -> Result<Resolved> {
        let given = self.analyzer.parameters;
        let (value, name) = match parameter {
            Parameter::Named(name) => {
                (given.named.iter().rfind(|(own, _)| own == name).map(|(_, value)| value), format!(":{name}"))
            }
            Parameter::Positional(position) => (given.positional.get(*position), format!("number {}", position + 1)),
        };
        let value = value.ok_or_else(|| error!(UNBOUND_SQL_PARAMETER, "The parameter {name} was given no value."))?;
        // A value is data: it sees neither columns nor other parameters.
        let none = Default::default();
        let analyzer = Analyzer::new(self.env.clone(), self.analyzer.catalog, &none);
        Resolver { wants_text: self.wants_text, ..Resolver::new(&analyzer, &Scope::default()) }.resolve(value)
    }

    fn cast(&mut self, value: &ast::Expr, to: &DataType, is_try: bool, span: Span) -> Result<Resolved> {
        let value = self.resolve(value)?;
        check_usable(&value.expr)?;
        let mode = if is_try { CastMode::Try } else { Mode::of(&self.env.settings).into() };
        let to = to.without_lengths();
        let expr = self.env.cast_in(mode, value.expr.computed(), &to, span)?;
        let text = match to.is_nested() {
            true => value.text,
            false => self.text(|| format!("{}CAST({} AS {to})", if is_try { "TRY_" } else { "" }, value.text)),
        };
        Ok(Resolved { name: value.name.filter(|_| value.lends_name), ..Resolved::new(expr, text) })
    }

    fn case(
        &mut self,
        operand: &Option<ast::Expr>,
        branches: &[(ast::Expr, ast::Expr)],
        otherwise: &Option<ast::Expr>,
        span: Span,
    ) -> Result<Resolved> {
        let operand = operand.as_ref().map(|operand| self.resolve(operand)).transpose()?;
        let mut args = Vec::with_capacity(2 * branches.len() + 1);
        for (when, then) in branches {
            let condition = self.resolve(when)?;
            args.push(match &operand {
                Some(operand) => self.builtin(Builtin::Equal, vec![operand.clone(), condition], when.span)?,
                None => condition,
            });
            args.push(self.resolve(then)?);
        }
        args.extend(otherwise.as_ref().map(|otherwise| self.resolve(otherwise)).transpose()?);
        self.builtin(Builtin::Case, args, span)
    }

    /// `(a, b + 1)`
    fn row(&mut self, items: &[ast::Expr], span: Span) -> Result<Resolved> {
        let mut fields = Vec::new();
        for (number, item) in (1..).zip(items) {
            let first = fields.len();
            self.resolve_into(item, &mut fields)?;
            for field in &mut fields[first..] {
                field.label.get_or_insert_with(|| format!("col{number}").into());
            }
        }
        self.structure(fields, span)
    }

    /// A struct of `fields`, which have labels.
    fn structure(&self, fields: Vec<Resolved>, span: Span) -> Result<Resolved> {
        let mut args = Vec::with_capacity(2 * fields.len());
        for field in fields {
            args.extend([self.literal(&field.label.as_deref().unwrap_or_default().into(), &DataType::STRING)?, field]);
        }
        self.builtin(Builtin::NamedStruct, args, span)
    }
}

fn check_usable(expr: &Expr) -> Result<()> {
    if expr.data_type().contains(&|part| matches!(part, DataType::Opaque(_))) {
        bail!(
            UNSUPPORTED_ARROWTYPE,
            "Spark has no type for {}, so such a column can only pass through.",
            expr.data_type()
        );
    }
    Ok(())
}

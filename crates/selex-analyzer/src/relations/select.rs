//! Select lists and the generators in them.

use std::sync::Arc;

use selex_expr::{Expr, Kind};
use selex_parser::ast::{self, ExprKind};
use selex_planner::{Attribute, Operator, Plan};
use selex_types::condition::{
    COLUMN_ALREADY_EXISTS, QUERY_TOO_LARGE, UDTF_ALIAS_NUMBER_MISMATCH, UNSUPPORTED_EXPR_FOR_OPERATOR,
    UNSUPPORTED_GENERATOR,
};
use selex_types::{DataType, Error, Field, Result, bail, same_name};

use super::block::Block;
use crate::expressions::names::find_column;
use crate::expressions::{Alias, Resolved, Resolver};
use crate::{Analyzer, Relation, Scope, ScopeColumn};

/// The most columns in a select list. `SELECT *, *` doubles their number.
const MAX_COLUMNS: usize = 100_000;

/// A resolved select list.
#[derive(Default)]
pub(crate) struct SelectList {
    pub(crate) exprs: Vec<Expr>,
    pub(crate) columns: Vec<ScopeColumn>,
    /// They run, in order, before `exprs`, which read their columns.
    pub(crate) generators: Vec<Generator>,
}

pub(crate) struct Generator {
    pub(crate) rows: Expr,
    pub(crate) columns: Vec<Attribute>,
    pub(crate) outer: bool,
}

impl Analyzer<'_> {
    pub fn select(&self, input: &Relation, items: &[ast::Expr]) -> Result<Relation> {
        self.block(input, Block { items, ..Block::default() })
    }

    /// `input` with `value` in place of its column `name`.
    pub(super) fn replace(&self, input: &Relation, name: &String, value: &ast::Expr) -> Result<Relation> {
        let parts = std::slice::from_ref(name);
        let Some((replaced, _)) = find_column(&input.scope, parts, self.settings().case_sensitive)? else {
            return Err(Resolver::new(self, &input.scope).unknown_column(parts));
        };
        let item = |column: &ScopeColumn| match column.attribute.id == replaced.attribute.id {
            true => ExprKind::Alias { value: value.clone(), name: name.clone() }.into(),
            false => column.reference(),
        };
        self.select(input, &input.scope.columns.iter().map(item).collect::<Vec<_>>())
    }

    /// Like [`select`](Self::select), but a cell that fails is NULL, and a last column called `name` lists why.
    pub fn select_listing_errors(&self, input: &Relation, items: &[ast::Expr], name: &str) -> Result<Relation> {
        let selected = self.select(input, items)?;
        let Operator::Project { input, exprs, .. } = selected.plan.operator() else {
            return Err(Error::internal("a select is no projection"));
        };
        if selected.scope.columns.iter().any(|column| same_name(column.name(), name, self.settings().case_sensitive)) {
            bail!(COLUMN_ALREADY_EXISTS, "There is a column `{name}` already. Choose another name for the errors.");
        }
        let mut output = selected.scope.attributes();
        output.iter_mut().zip(exprs).for_each(|(column, expr)| column.field.nullable |= expr.as_column().is_none());
        output.push(Attribute::fresh(Field::new(name, selex_eval::errors_type(), false)));
        Ok(Relation::new(Plan::new(
            Operator::Project { input: input.clone(), exprs: exprs.clone(), lists_errors: true },
            output,
        )))
    }

    pub(super) fn lateral_view(
        &self,
        input: &Relation,
        call: &ast::Expr,
        outer: bool,
        name: &str,
        names: &[String],
    ) -> Result<Relation> {
        let mut resolver = Resolver::new(self, &input.scope);
        let Some((rows, is_outer)) = resolver.generator(call)? else {
            bail!(UNSUPPORTED_GENERATOR::NOT_GENERATOR, "This needs a function that gives rows, such as explode.");
        };
        resolver.check_row_wise(&rows, "a generator's arguments", UNSUPPORTED_EXPR_FOR_OPERATOR)?;
        let plan = resolver.provide(input.exposed()?, [&rows])?;
        let generator = Generator::new(rows, outer || is_outer, names)?;
        let qualifier = Some(Arc::from(name)).filter(|name: &Arc<str>| !name.is_empty());
        let generated = generator
            .columns
            .iter()
            .map(|column| ScopeColumn { attribute: column.clone(), qualifier: qualifier.clone() });
        let mut scope = Scope::new(input.scope.columns.iter().cloned().chain(generated).collect(), None);
        scope.hidden.clone_from(&input.scope.hidden);
        Ok(Relation::narrowed(generator.after(plan), scope))
    }
}

impl Resolver<'_> {
    /// Resolves `items` in `scope`, which is this resolver's.
    pub(crate) fn select_list(&mut self, scope: &Scope, items: &[ast::Expr]) -> Result<SelectList> {
        let mut list = SelectList::default();
        self.in_select_list = true;
        items.iter().try_for_each(|item| self.at(item, |this| this.select_item(scope, item, &mut list)))?;
        Ok(list)
    }

    fn select_item(&mut self, scope: &Scope, item: &ast::Expr, list: &mut SelectList) -> Result<()> {
        let (value, names) = match &*item.kind {
            ExprKind::Alias { value, name } => (value, std::slice::from_ref(name)),
            ExprKind::MultiAlias { value, names } => (value, &names[..]),
            _ => (item, &[][..]),
        };
        self.wants_text = false;
        if let Some((rows, outer)) = self.generator(value)? {
            let generator = Generator::new(rows, outer, names)?;
            for column in &generator.columns {
                self.aliases.push(Alias { name: column.field.name.clone(), expr: column.expr(), is_generated: true });
                list.exprs.push(column.expr());
                list.columns.push(ScopeColumn { attribute: column.clone(), qualifier: None });
            }
            list.generators.push(generator);
        } else if let ExprKind::Alias { name, .. } = &*item.kind {
            let (expr, name) = (self.value(value)?, Arc::<str>::from(name.as_str()));
            self.aliases.push(Alias { name: name.clone(), expr: expr.clone(), is_generated: false });
            list.push(scope, expr, name, false);
        } else {
            let is_reference = matches!(*item.kind, ExprKind::Name(_) | ExprKind::Star { .. } | ExprKind::Host(_));
            self.wants_text = !matches!(*item.kind, ExprKind::Star { .. } | ExprKind::Host(_));
            let may_be_field = is_reference && !matches!(&*item.kind, ExprKind::Name(parts) if parts.len() == 1);
            let mut resolved = Vec::new();
            self.resolve_into(item, &mut resolved)?;
            for Resolved { expr, text, name, .. } in resolved {
                let name = name.unwrap_or_else(|| text.into());
                if may_be_field && expr.as_column().is_none() {
                    self.aliases.push(Alias { name: name.clone(), expr: expr.clone(), is_generated: false });
                }
                list.push(scope, expr, name, is_reference);
            }
        }
        if list.columns.len() > MAX_COLUMNS {
            bail!(QUERY_TOO_LARGE, "The query selects more than {MAX_COLUMNS} columns. Select fewer.");
        }
        Ok(())
    }
}

impl SelectList {
    /// Adds a column. One that `is_reference` to a column of `scope` stays that column, with its id and its qualifier.
    fn push(&mut self, scope: &Scope, expr: Expr, name: Arc<str>, is_reference: bool) {
        let source = expr.as_column().and_then(|id| scope.visible().find_map(|scope| scope.with_id(id)));
        let metadata = match expr.kind() {
            Kind::Field(base, position) if let DataType::Struct(fields) = base.data_type() => {
                fields[*position].metadata.clone()
            }
            _ => source.and_then(|column| column.attribute.field.metadata.clone()),
        };
        let field = Field { name, data_type: expr.data_type().clone(), nullable: expr.is_nullable(), metadata };
        self.columns.push(match source.filter(|column| is_reference && same_name(column.name(), &field.name, false)) {
            Some(column) => ScopeColumn {
                attribute: Attribute { id: column.attribute.id, field },
                qualifier: column.qualifier.clone(),
            },
            None => ScopeColumn { attribute: Attribute::fresh(field), qualifier: None },
        });
        self.exprs.push(expr);
    }
}

impl Generator {
    /// The generator of the array of structs `rows`. Its columns have `names`, or else the names of the fields.
    pub(crate) fn new(rows: Expr, outer: bool, names: &[String]) -> Result<Generator> {
        let DataType::Array(array) = rows.data_type() else {
            return Err(Error::internal("a generator gives no array"));
        };
        let DataType::Struct(fields) = &array.element else {
            return Err(Error::internal("a generator gives no structs"));
        };
        if !names.is_empty() && names.len() != fields.len() {
            bail!(
                UDTF_ALIAS_NUMBER_MISMATCH,
                "The generator gives {} column(s), and has {} name(s).",
                fields.len(),
                names.len()
            );
        }
        let column = |(position, field): (usize, &Field)| {
            let name = names.get(position).map_or_else(|| field.name.clone(), |name| name.as_str().into());
            Attribute::fresh(Field { name, nullable: field.nullable || array.contains_null || outer, ..field.clone() })
        };
        Ok(Generator { columns: fields.iter().enumerate().map(column).collect(), rows, outer })
    }

    pub(crate) fn after(self, input: Plan) -> Plan {
        input.generate(self.rows, &self.columns, self.outer)
    }
}

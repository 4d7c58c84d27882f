//! Select lists.

use std::sync::Arc;

use selex_expr::{Expr, Kind};
use selex_parser::ast::{self, ExprKind};
use selex_planner::{Attribute, Operator, Plan};
use selex_types::condition::{COLUMN_ALREADY_EXISTS, QUERY_TOO_LARGE};
use selex_types::{DataType, Error, Field, Result, bail, same_name};

use super::Generator;
use super::block::Block;
use crate::expressions::Resolver;
use crate::expressions::context::{Alias, Aliases, Clause, Names};
use crate::{Analyzer, Relation, Scope, ScopeColumn};

/// The most columns in a select list. `SELECT *, *` doubles their number.
const MAX_COLUMNS: usize = 100_000;

/// A resolved select list.
#[derive(Default)]
pub(super) struct SelectList {
    pub(super) exprs: Vec<Expr>,
    pub(super) columns: Vec<ScopeColumn>,
    /// For each of `exprs`, whether it reads an earlier alias.
    pub(super) reads_alias: Vec<bool>,
    /// They run, in order, before `exprs`, which read their columns.
    pub(super) generators: Vec<Generator>,
    pub(super) aliases: Aliases,
}

/// What one item of a select list gives.
enum Item {
    Generator(Generator),
    /// `value AS name`
    Aliased(Arc<str>, Expr),
    /// A plain name.
    Reference(Arc<str>, Expr),
    /// A dotted name, a star or a host's column. These may give fields as well as columns.
    References(Vec<(Arc<str>, Expr)>),
    /// Any other expression, under the name that Spark generates for it.
    Unnamed(Arc<str>, Expr),
}

impl Analyzer<'_> {
    pub fn select(&self, input: &Relation, items: &[ast::Expr]) -> Result<Relation> {
        self.block(input, Block { items, ..Block::default() })
    }

    /// `input` with `value` in place of its column `name`.
    pub(super) fn replace(&self, input: &Relation, name: &String, value: &ast::Expr) -> Result<Relation> {
        let (replaced, _) = input.scope.require(std::slice::from_ref(name), self.settings().case_sensitive)?;
        let item = |column: &ScopeColumn| {
            if column.attribute.id == replaced.attribute.id {
                ExprKind::Alias { value: value.clone(), name: name.clone() }.into()
            } else {
                column.reference()
            }
        };
        self.select(input, &input.scope.columns.iter().map(item).collect::<Vec<_>>())
    }

    /// Like [`select`](Self::select), but a cell that fails is NULL, and a last column called `name` lists why.
    pub fn select_listing_errors(&self, input: &Relation, items: &[ast::Expr], name: &str) -> Result<Relation> {
        let selected = self.select(input, items)?;
        let Operator::Project { input, exprs, .. } = selected.plan.operator() else {
            return Err(Error::internal("a select is no projection"));
        };
        if selected.scope.named(name, self.settings().case_sensitive).next().is_some() {
            bail!(COLUMN_ALREADY_EXISTS, "There is a column `{name}` already. Choose another name for the errors.");
        }
        let mut output = selected.scope.attributes();
        for (column, expr) in output.iter_mut().zip(exprs) {
            column.field.nullable |= expr.as_column().is_none();
        }
        output.push(Attribute::fresh(Field::new(name, selex_eval::errors_type(), false)));
        let operator = Operator::Project { input: input.clone(), exprs: exprs.clone(), lists_errors: true };
        Ok(Relation::new(Plan::new(operator, output)))
    }
}

impl Resolver<'_> {
    /// Resolves `items`. Each sees the aliases of those before it.
    pub(super) fn select_list(&self, items: &[ast::Expr]) -> Result<SelectList> {
        let mut list = SelectList::default();
        for item in items {
            let resolver =
                self.in_clause(Clause::Select).with_names(Names { aliases: Some(&list.aliases), ..self.names });
            let resolved = resolver.at(item, |this| this.select_item(item))?;
            list.add(resolved, self.names.scope);
            if list.columns.len() > MAX_COLUMNS {
                bail!(QUERY_TOO_LARGE, "The query selects more than {MAX_COLUMNS} columns. Select fewer.");
            }
        }
        Ok(list)
    }

    fn select_item(&self, item: &ast::Expr) -> Result<Item> {
        let (value, names) = match &*item.kind {
            ExprKind::Alias { value, name } => (value, std::slice::from_ref(name)),
            ExprKind::MultiAlias { value, names } => (value, &names[..]),
            _ => (item, &[][..]),
        };
        if let Some((rows, outer)) = self.generator(value)? {
            return Generator::new(rows, outer, names).map(Item::Generator);
        }
        let items = std::slice::from_ref(item);
        Ok(match &*item.kind {
            ExprKind::Alias { name, .. } => Item::Aliased(name.as_str().into(), self.value(value)?),
            // These have names of their own, so no text is built for them.
            ExprKind::Star(_) | ExprKind::Host(_) => Item::References(self.named(items)?),
            ExprKind::Name(parts) if parts.len() > 1 => Item::References(self.with_text().named(items)?),
            ExprKind::Name(_) => {
                let (name, expr) = self.with_text().resolve(item)?.into_named();
                Item::Reference(name, expr)
            }
            _ => {
                let (name, expr) = self.with_text().resolve(item)?.into_named();
                Item::Unnamed(name, expr)
            }
        })
    }

    /// `items` with stars expanded, and the name that a select list would give each.
    pub(super) fn named(&self, items: &[ast::Expr]) -> Result<Vec<(Arc<str>, Expr)>> {
        Ok(self.resolve_all(items)?.into_iter().map(|resolved| resolved.into_named()).collect())
    }
}

impl SelectList {
    fn add(&mut self, item: Item, input: &Scope) {
        let reads_alias = self.aliases.take_was_used();
        match item {
            Item::Generator(generator) => {
                for column in &generator.columns {
                    let name = column.field.name.clone();
                    self.aliases.push(Alias { name, expr: column.expr(), is_generated: true, reads_alias });
                    self.exprs.push(column.expr());
                    self.columns.push(ScopeColumn::unqualified(column.clone()));
                }
                self.generators.push(generator);
            }
            Item::Aliased(name, expr) => {
                self.aliases.push(Alias { name: name.clone(), expr: expr.clone(), is_generated: false, reads_alias });
                self.push(input, name, expr, false);
            }
            Item::References(references) => {
                for (name, expr) in references {
                    // A field that is selected is an alias too, as if it had been written `a.b AS b`.
                    if expr.as_column().is_none() {
                        self.aliases.push(Alias {
                            name: name.clone(),
                            expr: expr.clone(),
                            is_generated: false,
                            reads_alias,
                        });
                    }
                    self.push(input, name, expr, true);
                }
            }
            Item::Reference(name, expr) => self.push(input, name, expr, true),
            Item::Unnamed(name, expr) => self.push(input, name, expr, false),
        }
        self.reads_alias.resize(self.exprs.len(), reads_alias);
    }

    /// Adds a column. One that `is_reference` to a column of `input` stays that column, with its id and its qualifier.
    fn push(&mut self, input: &Scope, name: Arc<str>, expr: Expr, is_reference: bool) {
        let source = expr.as_column().and_then(|id| input.with_hidden().find_map(|scope| scope.with_id(id)));
        let metadata = match expr.kind() {
            Kind::Field(base, position) if let DataType::Struct(fields) = base.data_type() => {
                fields[*position].metadata.clone()
            }
            _ => source.and_then(|column| column.attribute.field.metadata.clone()),
        };
        let field = Field { name, data_type: expr.data_type().clone(), nullable: expr.is_nullable(), metadata };
        self.columns.push(match source {
            Some(column) if is_reference && same_name(column.name(), &field.name, false) => ScopeColumn {
                attribute: Attribute { id: column.attribute.id, field },
                qualifier: column.qualifier.clone(),
            },
            _ => ScopeColumn::unqualified(Attribute::fresh(field)),
        });
        self.exprs.push(expr);
    }

    /// Every column under its name, for `GROUP BY`, which may use a generated name as well as an alias.
    pub(super) fn all_as_aliases(&self) -> Aliases {
        let mut aliases = Aliases::default();
        for ((column, expr), &reads_alias) in self.columns.iter().zip(&self.exprs).zip(&self.reads_alias) {
            let name = column.attribute.field.name.clone();
            aliases.push(Alias { name, expr: expr.clone(), is_generated: false, reads_alias });
        }
        aliases
    }
}

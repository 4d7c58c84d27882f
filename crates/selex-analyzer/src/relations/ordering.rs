//! `ORDER BY`, `DISTINCT` and samples.

use std::sync::Arc;

use selex_expr::order::SortOrder;
use selex_expr::{Builtin, Expr};
use selex_parser::ast::{self, ExprKind, Query, SortKey};
use selex_planner::{Attribute, Plan, RequiredColumns};
use selex_types::condition::{ORDER_BY_POS_OUT_OF_RANGE, UNSUPPORTED_EXPR_FOR_OPERATOR, UNSUPPORTED_FEATURE};
use selex_types::{DataType, Result, Value, bail, error};

use super::block::Block;
use crate::expressions::Resolver;
use crate::expressions::aggregates::{check_orderable, sort_order};
use crate::{Analyzer, Relation, Scope};

impl Analyzer<'_> {
    pub(super) fn sort(&self, input: &Query, keys: &[SortKey]) -> Result<Relation> {
        let block = Block { order_by: keys, ..Block::default() };
        if let Some(sorted) = self.select_block(input, block)? {
            return Ok(sorted);
        }
        let input = self.relation(input)?;
        self.sort_rows(&input, keys).or_else(|error| self.summarize_again(&input, block).ok_or(error))
    }

    fn sort_rows(&self, input: &Relation, keys: &[SortKey]) -> Result<Relation> {
        let mut resolver = Resolver::new(self, &input.scope);
        resolver.reached = Some(Vec::new());
        let keys = resolver.sort_keys(keys, &input.scope)?;
        keys.iter().try_for_each(|(key, _)| resolver.check_row_wise(key, "ORDER BY", UNSUPPORTED_EXPR_FOR_OPERATOR))?;
        input.reaching(resolver.reached.take(), |plan| {
            Ok(resolver.provide(plan, keys.iter().map(|(key, _)| key))?.sort(keys))
        })
    }

    /// The first of the rows that agree in the columns called `on`, or in all.
    pub(super) fn distinct(&self, input: &Relation, on: Option<&[String]>) -> Result<Relation> {
        let named = |name: &String| {
            let found: Vec<_> = input
                .scope
                .named(name, self.settings().case_sensitive)
                .map(|column| column.attribute.clone())
                .collect();
            if found.is_empty() {
                Err(Resolver::new(self, &input.scope).unknown_column(std::slice::from_ref(name)))
            } else {
                Ok(found)
            }
        };
        let keys = match on {
            Some(names) => names.iter().map(named).collect::<Result<Vec<_>>>()?.concat(),
            None => input.scope.attributes(),
        };
        check_comparable(&keys)?;
        let plan = match keys.is_empty() {
            true => input.plan.clone().limit(0, Some(1)),
            false => self.distinct_rows(input.plan.clone(), &keys)?,
        };
        Ok(Relation { plan, scope: Arc::new(Scope::new(input.scope.columns.clone(), None)) })
    }

    pub(super) fn distinct_rows(&self, plan: Plan, keys: &[Attribute]) -> Result<Plan> {
        let (output, is_key) = (plan.output().to_vec(), RequiredColumns::all(keys));
        let shown = |column: &Attribute| {
            if is_key.contains(column.id) { self.as_key(column.expr()) } else { Ok(column.expr()) }
        };
        let exprs = output.iter().map(shown).collect::<Result<_>>()?;
        Ok(plan.distinct(keys.iter().map(Attribute::expr).collect()).project(exprs, output))
    }

    /// Spark draws the same number for each row as `rand` does.
    pub(super) fn sample(&self, input: Relation, fraction: f64, seed: Option<i64>) -> Result<Relation> {
        let draw = self.env.call(Builtin::Rand, seed.map(Expr::literal).into_iter().collect::<Vec<_>>())?;
        Ok(Relation {
            plan: input.plan.filter(self.env.call(Builtin::Less, vec![draw, Expr::literal(fraction)])?),
            ..input
        })
    }
}

impl Resolver<'_> {
    /// The keys of an `ORDER BY`. A number is a position in `selected`, and `ALL` is all of that.
    pub(super) fn sort_keys(&mut self, keys: &[SortKey], selected: &Scope) -> Result<Vec<(Expr, SortOrder)>> {
        let column = |position: usize, key: &SortKey| {
            let Some(column) = selected.columns.get(position) else {
                let count = selected.columns.len();
                return Err(error!(
                    ORDER_BY_POS_OUT_OF_RANGE,
                    "There is no such column to sort by: they go from 1 to {count}."
                )
                .at(key.value.span));
            };
            check_orderable(&column.attribute.expr()).map(|()| (column.attribute.expr(), sort_order(key)))
        };
        if let [key] = keys
            && is_all(&key.value, selected)
            && is_all(&key.value, self.scope)
        {
            return (0..selected.columns.len()).map(|position| column(position, key)).collect();
        }
        self.wants_text = false;
        let resolve = |key: &SortKey| match ordinal(&key.value) {
            Some(position) => column((position as usize).wrapping_sub(1), key),
            None => self.sort_key(key).map(|(value, order)| (value.expr, order)),
        };
        keys.iter().map(resolve).collect()
    }
}

/// The position, from 1, that `key` stands for if it is a plain `INT`.
pub(super) fn ordinal(key: &ast::Expr) -> Option<i32> {
    if let ExprKind::Literal(Value::Int(position), _) = *key.kind { Some(position) } else { None }
}

/// Whether `key` is the word `ALL`, and no column's name.
pub(super) fn is_all(key: &ast::Expr, scope: &Scope) -> bool {
    matches!(&*key.kind, ExprKind::Name(parts) if parts.len() == 1 && parts[0].eq_ignore_ascii_case("all"))
        && scope.named("all", false).next().is_none()
}

/// Fails unless Spark can tell whether two rows of `columns` are the same.
pub(super) fn check_comparable(columns: &[Attribute]) -> Result<()> {
    for Attribute { field, .. } in columns {
        let (condition, kind) = match &field.data_type {
            found if found.contains(&|part| matches!(part, DataType::Map(_))) => {
                (UNSUPPORTED_FEATURE::SET_OPERATION_ON_MAP_TYPE, "MAP")
            }
            found if found.contains(&|part| *part == DataType::Variant) => {
                (UNSUPPORTED_FEATURE::SET_OPERATION_ON_VARIANT_TYPE, "VARIANT")
            }
            _ => continue,
        };
        let name = &field.name;
        bail!(condition, "`{name}` holds a {kind}, so rows with it cannot be compared. Leave it out, or use to_json.");
    }
    Ok(())
}

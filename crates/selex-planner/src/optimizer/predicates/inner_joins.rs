//! Predicates at a chain of inner joins, whose conditions are all one with the predicates above it.
//!
//! ```text
//! a CROSS JOIN b JOIN c ON a.k = c.k AND b.k = c.k   =>   a JOIN c ON a.k = c.k JOIN b ON b.k = c.k
//! ```
//!
//! The tables are joined in the order written, except that one which no predicate links to those before it is put off.
//! This is Spark's order, so a condition that can fail meets the same rows as there. Each predicate goes to its one table,
//! or else to the first join that has all of its tables.

use foldhash::HashMap;
use selex_expr::ColumnId;
use selex_types::Result;

use super::predicate::Predicate;
use super::{Pushdown, disjunctions, distinct_tests, inference, nulls};
use crate::optimizer::expressions::has_subquery;
use crate::optimizer::transform::with_output;
use crate::{Attribute, Join, JoinKind, Operator, Plan, Side};

/// A predicate that reads several tables.
struct Link {
    predicate: Predicate,
    tables: Vec<usize>,
}

impl Pushdown<'_> {
    /// The rows of `top`, which is an inner join, that meet the predicates from `above`, with the columns `output`.
    pub(super) fn inner_joins(&mut self, top: Join, output: &[Attribute], above: Vec<Predicate>) -> Result<Plan> {
        let chain = chain_under(&top);
        let mut tables = vec![&chain[0].left];
        let mut predicates = Vec::new();
        for join in &chain {
            tables.push(&join.right);
            for condition in &join.conditions {
                predicates.extend(self.split(condition)?);
            }
        }
        predicates.extend(above);
        let mut owners = HashMap::default();
        for (position, table) in tables.iter().enumerate() {
            owners.extend(table.output().iter().map(|column| (column.id, position)));
        }
        let must_stay = |predicate: &mut Predicate| {
            predicate.is_volatile() || !predicate.reads_only(|column| owners.contains_key(column))
        };
        let kept: Vec<Predicate> = predicates.extract_if(.., must_stay).collect();

        let table_of = |column: ColumnId| owners.get(&column).map(|&position| tables[position]);
        let inferred = inference::infer(&predicates, &top.keys, table_of, self.env)?;
        let guards = nulls::guards_for_join(&predicates, table_of, self.env)?;
        let mut filters = vec![Vec::new(); tables.len()];
        let mut links = Vec::new();
        for predicate in predicates.into_iter().chain(inferred).chain(guards) {
            let mut read: Vec<usize> = predicate.columns.iter().filter_map(|id| owners.get(id).copied()).collect();
            read.sort_unstable();
            read.dedup();
            if read.len() < 2 {
                filters[read.first().copied().unwrap_or(0)].push(predicate);
                continue;
            }
            for &table in &read {
                let is_own = |column: &ColumnId| owners.get(column) == Some(&table);
                filters[table].extend(disjunctions::implied_for(&predicate, is_own, self.env)?);
            }
            links.push(Link { predicate, tables: read });
        }

        let mut filtered = Vec::new();
        for (table, predicates) in tables.into_iter().zip(filters) {
            filtered.push(self.push_into_side(table, predicates)?);
        }
        let joined = self.join_in_linked_order(&filtered, links, &top)?;
        Ok(with_output(self.filtered(joined, kept)?, output))
    }

    /// Joins `tables` by `links`. If `top` has keys, they are its two sides.
    fn join_in_linked_order(&self, tables: &[Plan], mut links: Vec<Link>, top: &Join) -> Result<Plan> {
        let mut joined = tables[0].clone();
        let mut is_joined = vec![false; tables.len()];
        is_joined[0] = true;
        while let Some(next) = next_table(&links, &is_joined) {
            is_joined[next] = true;
            let ready = links.extract_if(.., |link| link.tables.iter().all(|&table| is_joined[table]));
            // A subquery is joined to the input of its operator, so it cannot read both sides of a join.
            let (later, conditions): (Vec<_>, Vec<_>) =
                ready.map(|link| link.predicate).partition(|predicate| has_subquery(&predicate.expr));
            let output = [joined.output(), tables[next].output()].concat();
            let join = Join {
                left: joined,
                right: tables[next].clone(),
                kind: JoinKind::Inner,
                keys: top.keys.clone(),
                conditions: distinct_tests(conditions),
                build: Side::Right,
            };
            joined = self.filtered(Plan::new(Operator::Join(join), output), later)?;
        }
        Ok(joined)
    }
}

/// `top` and the inner joins down its left side, from the lowest up. Keys belong between the two sides of their join,
/// and a column that a join drops could clash with another table's, so such a join is not taken apart.
fn chain_under(top: &Join) -> Vec<&Join> {
    let mut chain = vec![top];
    let mut left = &top.left;
    while let Operator::Join(join) = left.operator()
        && join.kind == JoinKind::Inner
        && top.keys.is_empty()
        && join.keys.is_empty()
        && left.output().len() == join.left.output().len() + join.right.output().len()
    {
        chain.push(join);
        left = &join.left;
    }
    chain.reverse();
    chain
}

/// The first table that is the only one missing for some link, or else the first that is not joined yet.
fn next_table(links: &[Link], is_joined: &[bool]) -> Option<usize> {
    let only_missing = |link: &Link| {
        let mut missing = link.tables.iter().copied().filter(|&table| !is_joined[table]);
        let first = missing.next()?;
        if missing.next().is_none() { Some(first) } else { None }
    };
    links.iter().filter_map(only_missing).min().or_else(|| is_joined.iter().position(|is_joined| !is_joined))
}

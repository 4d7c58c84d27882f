//! Turns a lateral join into plain ones, by the method of Neumann and Kemper, "Unnesting Arbitrary Queries" (2015).
//!
//! The right side is run once for all the distinct values of its parameters, which are called its *domain*. The domain's
//! columns are carried up through each of its operators, and the result is joined back by them. That runs the left side
//! twice. Two shapes do better: a right side that only filters a table, and is only asked whether it has a row, is joined
//! directly by its filters; and one that computes from the left row alone needs no join at all.

use foldhash::HashMap;
use selex_expr::{Builtin, ColumnId, Environment, Expr, Volatility};
use selex_types::{DataType, Error, Field, Result, with_stack};

use crate::walk::inline;
use crate::{
    Aggregate, AggregateCall, Attribute, Join, JoinKey, JoinKind, Lateral, Operator, Parameter, Plan, RequiredColumns,
};

impl Lateral {
    /// This join as plain ones. `source` has the same rows as the left side, and the columns that the parameters read.
    pub(super) fn into_joins(self, source: &Plan, env: &Environment<'_>) -> Result<Plan> {
        if self.parameters.is_empty() {
            return Ok(self.left.join(self.right, self.kind, self.conditions));
        }
        let only_asks = matches!(self.kind, JoinKind::Mark(_));
        if only_asks
            && let Some(lifted) = Lifted::of(&self.right, &self.parameters)?
            && (lifted.is_keyed() || !self.conditions.is_empty())
        {
            return self.join_directly(lifted);
        }
        let values: Vec<Expr> = self.parameters.iter().map(|parameter| parameter.value.clone()).collect();
        let columns: Vec<Attribute> = self.parameters.iter().map(|parameter| parameter.column.clone()).collect();
        let output = self.kind.output(&self.left, &self.right);
        if self.needs_no_join() {
            // The left rows themselves can be the domain.
            let mut joined = Domain::new(self.left.extend(values, &columns), &columns, env).carry(&self.right)?;
            for condition in self.conditions {
                joined = joined.filter(condition);
            }
            return Ok(joined.select(output));
        }
        let rows = source.clone().project(values.clone(), columns.clone()).distinct(exact_keys(&columns));
        let from_domain = |column: &Attribute| Parameter { column: column.clone(), value: column.expr() };
        // For an EXISTS, each row of the domain searches the table, and stops at its first match.
        let right = if only_asks
            && self.conditions.is_empty()
            && let Some(lifted) = Lifted::of(&self.right, &Vec::from_iter(columns.iter().map(from_domain)))?
        {
            rows.join(lifted.table, JoinKind::Semi, lifted.conditions)
        } else {
            Domain::new(rows, &columns, env).carry(&self.right)?
        };
        let keys = domain_keys(values, &columns).collect();
        let join = Join {
            left: self.left,
            right,
            kind: self.kind,
            keys,
            conditions: self.conditions,
            build: crate::Side::Right,
        };
        Ok(Plan::new(Operator::Join(join), output))
    }

    /// Joins the left side to the table under the right one.
    fn join_directly(self, mut lifted: Lifted) -> Result<Plan> {
        // The conditions also read the left row, whose columns may have the same ids as the table's.
        let given = RequiredColumns::all(self.right.output());
        lifted.columns.retain(|&id, _| given.contains(id));
        for condition in &self.conditions {
            lifted.conditions.push(inline(condition, &lifted.columns)?);
        }
        Ok(self.left.join(lifted.table, self.kind, lifted.conditions))
    }

    /// Whether the right side reads no table, and its operators can run on the left rows as they are.
    fn needs_no_join(&self) -> bool {
        let taken = RequiredColumns::all(self.left.output());
        let runs_on_left_rows = |node: &Plan| {
            let fits = match node.operator() {
                Operator::OneRow | Operator::Project { .. } => matches!(self.kind, JoinKind::Inner | JoinKind::Single),
                Operator::Filter { .. } | Operator::Generate { .. } => self.kind == JoinKind::Inner,
                _ => false,
            };
            fits && taken.among(node.output()).is_empty()
        };
        !self.right.any(&|node| !runs_on_left_rows(node))
    }
}

/// A subquery as a table that reads no outer row, and the conditions on a pair of that table's row and an outer one.
struct Lifted {
    table: Plan,
    conditions: Vec<Expr>,
    /// What the subquery's columns, and those that stand for the outer row, are in such a pair.
    columns: HashMap<ColumnId, Expr>,
}

impl Lifted {
    /// `None` unless only projections and filters at the top of `plan` read its `parameters`.
    fn of(plan: &Plan, parameters: &[Parameter]) -> Result<Option<Lifted>> {
        let values: Vec<Expr> = parameters.iter().map(|parameter| parameter.value.clone()).collect();
        let stand_ins: Vec<Attribute> = parameters.iter().map(|parameter| parameter.column.clone()).collect();
        if values.iter().any(|value| value.volatility() == Volatility::Volatile) {
            return Ok(None);
        }
        let outer = RequiredColumns::all(&stand_ins);
        let mut steps = Vec::new();
        let mut table = plan;
        while reads(table, &outer) {
            table = match steps.push_mut(table).operator() {
                operator if operator.is_volatile() => return Ok(None),
                Operator::Project { input, lists_errors: false, .. } | Operator::Filter { input, .. } => input,
                _ => return Ok(None),
            };
        }
        // The outer query may read the same table, so its columns get new ids.
        let copies: Vec<_> = table.output().iter().map(|column| Attribute::fresh(column.field.clone())).collect();
        let ids = stand_ins.iter().chain(table.output()).map(|column| column.id);
        let columns = ids.zip(values.into_iter().chain(copies.iter().map(Attribute::expr))).collect();
        let table = table.clone().project(table.output().iter().map(Attribute::expr).collect(), copies);
        let mut lifted = Lifted { table, conditions: Vec::new(), columns };
        for step in steps.into_iter().rev() {
            let exprs = step.operator().exprs().into_iter().map(|expr| inline(expr, &lifted.columns));
            let exprs = exprs.collect::<Result<Vec<_>>>()?;
            match step.operator() {
                Operator::Filter { .. } => lifted.conditions.extend(exprs[0].conjuncts()),
                _ => lifted.columns.extend(step.output().iter().map(|column| column.id).zip(exprs)),
            }
        }
        // A condition on the outer row alone may guard a key, which a join computes for every row.
        let reads_table = |condition| !RequiredColumns::of([condition]).among(lifted.table.output()).is_empty();
        Ok(lifted.conditions.iter().all(reads_table).then_some(lifted))
    }

    /// Whether only equalities read the outer row, so that a row which repeats costs a lookup and not a search.
    fn is_keyed(&self) -> bool {
        let own = RequiredColumns::all(self.table.output());
        let is_outer = |part: &Expr| part.as_column().is_some_and(|id| !own.contains(id));
        let mut on_outer = self.conditions.iter().filter(|condition| condition.any(&is_outer));
        on_outer.all(|condition| condition.is_call_of(Builtin::Equal))
    }
}

/// The values of the parameters that a right side is run for.
struct Domain<'a> {
    rows: Plan,
    parameters: RequiredColumns,
    env: &'a Environment<'a>,
}

impl<'a> Domain<'a> {
    fn new(rows: Plan, parameters: &[Attribute], env: &'a Environment<'a>) -> Self {
        Domain { rows, parameters: RequiredColumns::all(parameters), env }
    }

    /// The rows of `plan` for each row of the domain, with the domain's columns among their own.
    fn carry(&self, plan: &Plan) -> Result<Plan> {
        let columns = self.rows.output();
        if let Operator::OneRow = plan.operator() {
            return Ok(self.rows.clone());
        }
        if !reads(plan, &self.parameters) {
            return Ok(plan.clone().join(self.rows.clone(), JoinKind::Inner, Vec::new()));
        }
        let below = |input: &Plan| with_stack(|| self.carry(input));
        let output = [plan.output(), columns].concat();
        Ok(match plan.operator().clone() {
            Operator::Project { input, mut exprs, lists_errors } => {
                let (computed, errors) = plan.output().split_at(exprs.len());
                exprs.extend(columns.iter().map(Attribute::expr));
                let project = Operator::Project { input: below(&input)?, exprs, lists_errors };
                Plan::new(project, [computed, columns, errors].concat())
            }
            Operator::Filter { .. } | Operator::Generate { .. } | Operator::Sort(_) => {
                let mut operator = plan.operator().clone();
                let input = operator.inputs_mut().remove(0);
                *input = below(input)?;
                Plan::new(operator, output)
            }
            Operator::Limit { input, offset, limit } => {
                let (numbered, number) = below(&input)?.numbered(exact_keys(columns), self.env)?;
                let test =
                    |operator, bound: usize| self.env.call(operator, vec![number.clone(), Expr::literal(bound as i64)]);
                let within = test(Builtin::LessOrEqual, limit.map_or(u32::MAX as usize, |limit| offset + limit))?;
                numbered.filter(test(Builtin::Greater, offset)?).filter(within).select(output)
            }
            Operator::Window(mut window) => {
                window.input = below(&window.input)?;
                window.partition_by.extend(exact_keys(columns));
                Plan::new(Operator::Window(window), [columns, plan.output()].concat())
            }
            Operator::Aggregate(mut aggregate) => {
                aggregate.input = below(&aggregate.input)?;
                if aggregate.keys.is_empty() {
                    self.keep_empty_groups(&mut aggregate);
                }
                aggregate.keys.extend(exact_keys(columns));
                aggregate.firsts.splice(..0, columns.iter().map(|column| (column.id, column.expr())));
                Plan::new(Operator::Aggregate(aggregate), [columns, plan.output()].concat())
            }
            Operator::Union(inputs) => {
                let carried = |input: &Plan| Ok(below(input)?.select([input.output(), columns].concat()));
                Plan::new(Operator::Union(inputs.iter().map(carried).collect::<Result<_>>()?), output)
            }
            Operator::Join(join) if join.kind != JoinKind::Full => {
                let mut join = Join { left: below(&join.left)?, ..join };
                if reads(&join.right, &self.parameters) {
                    let copies: Vec<_> = columns.iter().map(|column| Attribute::fresh(column.field.clone())).collect();
                    let exprs = join.right.output().iter().chain(columns).map(Attribute::expr).collect();
                    join.right = below(&join.right)?.project(exprs, [join.right.output(), &copies].concat());
                    join.keys.extend(domain_keys(columns.iter().map(Attribute::expr).collect(), &copies));
                }
                Plan::new(Operator::Join(join), output)
            }
            _ => return Err(Error::not_implemented("outer columns under a FULL JOIN or a recursion in a subquery")),
        })
    }

    /// An aggregate with no keys has a result even for no rows, so each row of the domain gets one that no call counts.
    fn keep_empty_groups(&self, aggregate: &mut Aggregate) {
        let mut exprs = Vec::new();
        let mut output = Vec::new();
        let mut as_column = |expr: Expr| {
            let column = output.push_mut(Attribute::fresh(Field::new("", expr.data_type().clone(), true))).expr();
            exprs.push(expr);
            column
        };
        for (_, AggregateCall { function, filter, .. }) in &mut aggregate.calls {
            *function = function.with_children(function.children().iter().cloned().map(&mut as_column).collect());
            *filter = Some(as_column(filter.take().unwrap_or(Expr::literal(true))));
        }
        let nulls = exprs.iter().map(|expr| Expr::null(expr.data_type().clone())).collect();
        let output = [&output, self.rows.output()].concat();
        let branch = |(input, mut exprs): (&Plan, Vec<Expr>)| {
            exprs.extend(self.rows.output().iter().map(Attribute::expr));
            input.clone().project(exprs, output.clone())
        };
        let branches = [(&aggregate.input, exprs), (&self.rows, nulls)].map(branch);
        aggregate.input = Plan::new(Operator::Union(branches.into()), output);
    }
}

/// Whether any operator in `plan` reads one of `columns`.
fn reads(plan: &Plan, columns: &RequiredColumns) -> bool {
    let is_one = |part: &Expr| part.as_column().is_some_and(|id| columns.contains(id));
    plan.any(&|plan| plan.operator().exprs().into_iter().any(|expr| expr.any(&is_one)))
}

fn domain_keys(outer: Vec<Expr>, columns: &[Attribute]) -> impl Iterator<Item = JoinKey> {
    outer.into_iter().zip(exact_keys(columns)).map(|(left, right)| JoinKey {
        left: exact(left),
        right,
        null_safe: true,
    })
}

fn exact_keys(columns: &[Attribute]) -> Vec<Expr> {
    columns.iter().map(|column| exact(column.expr())).collect()
}

/// Strings that a collation holds equal are still different values of the domain.
fn exact(expr: Expr) -> Expr {
    let plain = expr.data_type().map_leaves(&|leaf| if leaf.is_string() { DataType::STRING } else { leaf.clone() });
    expr.relabel(plain)
}

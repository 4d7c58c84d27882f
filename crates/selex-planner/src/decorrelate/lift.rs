//! Pulls the correlated conditions of a subquery up to its top, where they become the conditions of a join.
//!
//! They pass projections, sorts, generators and joins as they are. An equality with the outer row also passes a grouping, a
//! window or a limit, which then works on each value of its inner side apart. This is Kim's method (1982). It never reads
//! the outer side, but it works on rows that no outer row asks for, unless a key filter of the join drops them.

use foldhash::HashMap;
use selex_expr::{Builtin, Environment, Expr};
use selex_types::{Field, Result, with_stack};

use super::domain::limit_each;
use super::{copies_of, expr_reads, plan_reads};
use crate::logic::factored;
use crate::walk::inline;
use crate::{Aggregate, Attribute, Join, JoinKind, Operator, Plan, RequiredColumns, Sort};

/// The rows of a subquery are those of `table` that meet `conditions`.
pub(super) struct Lifted {
    /// It reads no parameter. Besides the columns of the subquery it gives new ones, for the conditions.
    pub table: Plan,
    pub conditions: Vec<Expr>,
}

pub(super) struct Lifter<'a> {
    parameters: RequiredColumns,
    env: &'a Environment<'a>,
}

impl Lifted {
    /// The columns of the table that the conditions read.
    fn tested(&self) -> Vec<Attribute> {
        RequiredColumns::of(&self.conditions).among(self.table.output())
    }

    /// The same, with only `columns` besides those that are tested.
    fn select(self, columns: &[Attribute]) -> Lifted {
        let output = [columns, &self.tested()].concat();
        Lifted { table: self.table.select(output), ..self }
    }
}

impl<'a> Lifter<'a> {
    pub(super) fn new(parameters: &[Attribute], env: &'a Environment<'a>) -> Self {
        Lifter { parameters: RequiredColumns::all(parameters), env }
    }

    /// `None` if something other than a condition reads a parameter, or if a condition cannot move.
    pub(super) fn lift(&self, plan: &Plan) -> Result<Option<Lifted>> {
        if !plan_reads(plan, &self.parameters) {
            return Ok(Some(Lifted { table: plan.clone(), conditions: Vec::new() }));
        }
        match plan.operator() {
            operator if operator.is_volatile() => Ok(None),
            Operator::Filter { input, condition } => {
                let Some(below) = with_stack(|| self.lift(input))? else { return Ok(None) };
                Ok(Some(self.filter(below, condition.conjuncts())?.select(plan.output())))
            }
            Operator::Join(join) => self.join(join, plan.output()),
            // With no keys it has a row even if its input has none.
            Operator::Aggregate(aggregate) if aggregate.keys.is_empty() => Ok(None),
            Operator::Aggregate(_) => self.aggregate(plan),
            _ => self.unary(plan),
        }
    }

    /// Whether one of `conditions` is an equality between the outer row and the table.
    pub(super) fn has_key(&self, conditions: &[Expr]) -> bool {
        conditions.iter().any(|condition| self.inner_side(condition).is_some())
    }

    /// Whether a condition on the outer row alone may guard another. A join computes its keys for every row.
    pub(super) fn may_guard(&self, conditions: &[Expr]) -> bool {
        let mut from_guard = conditions.iter().skip_while(|condition| self.reads_table(condition));
        from_guard.next().is_some() && from_guard.any(Expr::can_fail)
    }

    fn filter(&self, mut below: Lifted, tests: Vec<Expr>) -> Result<Lifted> {
        let mut correlated = Vec::new();
        for test in tests {
            for test in factored(&test, self.env)? {
                if expr_reads(&test, &self.parameters) {
                    correlated.push(test);
                } else {
                    below.table = below.table.filter(test);
                }
            }
        }
        // The outer query may read the same table, so the columns that go up get new ids.
        let tested = RequiredColumns::of(&correlated).among(below.table.output());
        let copies = copies_of(&tested);
        let renamed: HashMap<_, _> =
            tested.iter().map(|column| column.id).zip(copies.iter().map(Attribute::expr)).collect();
        below.table = below.table.extend(tested.iter().map(Attribute::expr).collect(), &copies);
        for test in &correlated {
            below.conditions.push(inline(test, &renamed)?);
        }
        Ok(below)
    }

    fn join(&self, join: &Join, output: &[Attribute]) -> Result<Option<Lifted>> {
        let is_correlated = |expr: &Expr| expr_reads(expr, &self.parameters);
        let (correlated, own): (Vec<Expr>, Vec<Expr>) =
            join.conditions.iter().flat_map(Expr::conjuncts).partition(is_correlated);
        let can_move = match join.kind {
            JoinKind::Inner => true,
            JoinKind::Full => false,
            _ => correlated.is_empty() && !plan_reads(&join.right, &self.parameters),
        };
        if !can_move || join.keys.iter().any(|key| is_correlated(&key.left) || is_correlated(&key.right)) {
            return Ok(None);
        }
        let Some(left) = with_stack(|| self.lift(&join.left))? else { return Ok(None) };
        let Some(right) = with_stack(|| self.lift(&join.right))? else { return Ok(None) };
        let columns = join.kind.output(&left.table, &right.table);
        let joined = Join { left: left.table, right: right.table, conditions: own, ..join.clone() };
        let table = Plan::new(Operator::Join(joined), columns);
        let below = Lifted { table, conditions: [left.conditions, right.conditions].concat() };
        Ok(Some(self.filter(below, correlated)?.select(output)))
    }

    /// The aggregate `plan`, grouped also by the inner side of each condition.
    pub(super) fn aggregate(&self, plan: &Plan) -> Result<Option<Lifted>> {
        let Operator::Aggregate(aggregate) = plan.operator() else { return Ok(None) };
        let Some(Lifted { table, mut conditions }) = self.input_of(plan)? else { return Ok(None) };
        let Some(keys) = self.inner_sides(&conditions) else { return Ok(None) };
        // Where the key is not a bare column, Spark computes only the groups that are asked for, so no other may fail.
        let may_fail = plan.any(&|node| {
            !matches!(node.operator(), Operator::Filter { .. } | Operator::Join(_))
                && node.operator().exprs().into_iter().any(Expr::can_fail)
        });
        if may_fail && keys.iter().any(|key| key.as_column().is_none()) {
            return Ok(None);
        }

        let mut grouped = Aggregate { input: table, ..aggregate.clone() };
        let mut columns = Vec::new();
        for condition in &mut conditions {
            let Some(side) = self.inner_side(condition) else { continue };
            let mut sides = condition.children().to_vec();
            let key = sides[side].clone();
            if may_fail && key.is_nullable() && condition.is_call_of(Builtin::Equal) {
                grouped.input = grouped.input.filter(self.env.call(Builtin::IsNotNull, [key.clone()])?);
            }
            let column = Attribute::fresh(Field::new(name_of(&key, &grouped.input), key.data_type().clone(), true));
            sides[side] = column.expr();
            *condition = condition.with_children(sides);
            grouped.firsts.insert(columns.len(), (column.id, key.clone()));
            grouped.keys.push(key);
            columns.push(column);
        }
        let table = Plan::new(Operator::Aggregate(grouped), [&columns, plan.output()].concat());
        Ok(Some(Lifted { table, conditions }))
    }

    /// Any other operator. The columns that are tested pass through it.
    fn unary(&self, plan: &Plan) -> Result<Option<Lifted>> {
        let Some(below) = self.input_of(plan)? else { return Ok(None) };
        let tested = below.tested();
        let output = [&tested, plan.output()].concat();
        let Lifted { table: input, conditions } = below;
        let table = match (plan.operator().clone(), self.inner_sides(&conditions)) {
            (Operator::Project { exprs, lists_errors: false, .. }, _) => {
                input.project(tested.iter().map(Attribute::expr).chain(exprs).collect(), output)
            }
            (mut operator @ (Operator::Generate { .. } | Operator::Sort(Sort { limit: None, .. })), _) => {
                *operator.inputs_mut()[0] = input;
                Plan::new(operator, output)
            }
            (Operator::Window(mut window), Some(keys)) => {
                window.input = input;
                window.partition_by.extend(keys);
                Plan::new(Operator::Window(window), output)
            }
            (Operator::Limit { offset, limit, .. }, Some(keys)) => {
                limit_each(input, keys, offset, limit, self.env)?.select(output)
            }
            _ => return Ok(None),
        };
        Ok(Some(Lifted { table, conditions }))
    }

    /// The one input of `plan`, lifted. `None` also if the top operator itself reads a parameter.
    fn input_of(&self, plan: &Plan) -> Result<Option<Lifted>> {
        let operator = plan.operator();
        let is_correlated = operator.exprs().into_iter().any(|expr| expr_reads(expr, &self.parameters));
        match operator.inputs()[..] {
            [input] if !is_correlated => with_stack(|| self.lift(input)),
            _ => Ok(None),
        }
    }

    /// What `conditions` compare with the outer row, if each is an equality or reads the outer row alone.
    fn inner_sides(&self, conditions: &[Expr]) -> Option<Vec<Expr>> {
        let on_table = conditions.iter().filter(|condition| self.reads_table(condition));
        on_table.map(|condition| Some(condition.children()[self.inner_side(condition)?].clone())).collect()
    }

    /// Which side of `condition` reads the table, if it is an equality between that and the outer row.
    fn inner_side(&self, condition: &Expr) -> Option<usize> {
        let call = condition.as_call_of(Builtin::Equal).or(condition.as_call_of(Builtin::NullSafeEqual))?;
        let [first, second] = &call.args[..] else { return None };
        let is_inner = |side: &Expr| self.reads_table(side) && !expr_reads(side, &self.parameters);
        if is_inner(first) && !self.reads_table(second) {
            Some(0)
        } else if is_inner(second) && !self.reads_table(first) {
            Some(1)
        } else {
            None
        }
    }

    fn reads_table(&self, expr: &Expr) -> bool {
        expr.any(&|part| part.as_column().is_some_and(|id| !self.parameters.contains(id)))
    }
}

/// `plan` without the operators at its top that cannot change whether it has a row.
pub(super) fn without_values(plan: Plan) -> Plan {
    let mut top = &plan;
    loop {
        top = match top.operator() {
            Operator::Project { input, .. }
            | Operator::Sort(Sort { input, limit: None, .. })
            | Operator::Limit { input, offset: 0, limit: None | Some(1..) } => input,
            Operator::Aggregate(aggregate) if !aggregate.keys.is_empty() => &aggregate.input,
            _ => return top.clone().select(Vec::new()),
        };
    }
}

/// What to call the column that holds `key`, in a plan that is printed.
fn name_of<'p>(key: &Expr, input: &'p Plan) -> &'p str {
    let column = input.output().iter().find(|column| key.as_column() == Some(column.id));
    column.map_or("key", |column| &column.field.name)
}

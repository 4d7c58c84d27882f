//! The parts of an expression that an operator must compute. Each is taken out, and a column stands in for it.

use foldhash::HashMap;
use selex_expr::order::SortOrder;
use selex_expr::{ColumnId, Environment, Expr};
use selex_planner::{AggregateCall, Attribute, FrameBound, Plan, RequiredColumns, Subquery, WindowCall};
use selex_types::{DataType, Field, Result};

#[derive(Default)]
pub(crate) struct Extracted {
    pub(crate) aggregates: Vec<(Attribute, AggregateCall)>,
    /// The calls of `grouping`, which is a `TINYINT`, and of `grouping_id`, with their arguments.
    pub(crate) groupings: Vec<(Attribute, Vec<Expr>)>,
    /// Not yet in the plan. Each reads only those before it.
    pending: Vec<(Attribute, Pending)>,
    parts: HashMap<ColumnId, Part>,
    known_aggregates: HashMap<AggregateCall, usize>,
    /// The value of each subquery, by its text and its operands.
    pub(super) known_subqueries: HashMap<(String, Vec<Expr>), Expr>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    Aggregate,
    Grouping,
    Window,
    Subquery,
}

#[derive(Clone, PartialEq)]
pub(crate) struct WindowKeys {
    pub(crate) partition_by: Vec<Expr>,
    pub(crate) order_by: Vec<(Expr, SortOrder)>,
}

#[derive(Clone)]
enum Pending {
    Window(WindowKeys, WindowCall),
    Subquery(Subquery),
}

/// Taking parts out.
impl Extracted {
    pub(crate) fn aggregate(&mut self, call: AggregateCall) -> Expr {
        if let Some(&position) = self.known_aggregates.get(&call) {
            return self.aggregates[position].0.expr();
        }
        let column = self.stand_in(Part::Aggregate, result_of(&call));
        self.known_aggregates.insert(call.clone(), self.aggregates.len());
        self.aggregates.push_mut((column, call)).0.expr()
    }

    pub(crate) fn grouping(&mut self, name: &str, data_type: DataType, args: Vec<Expr>) -> Expr {
        let column = self.stand_in(Part::Grouping, Field::new(name, data_type, false));
        self.groupings.push_mut((column, args)).0.expr()
    }

    pub(crate) fn window(&mut self, keys: WindowKeys, call: WindowCall) -> Expr {
        let column = self.stand_in(Part::Window, result_of(&call.call));
        self.pending.push_mut((column, Pending::Window(keys, call))).0.expr()
    }

    /// `column` is the one that joining `subquery` adds.
    pub(crate) fn subquery(&mut self, column: Attribute, subquery: Subquery) -> Expr {
        self.parts.insert(column.id, Part::Subquery);
        self.pending.push_mut((column, Pending::Subquery(subquery))).0.expr()
    }

    fn stand_in(&mut self, part: Part, field: Field) -> Attribute {
        let column = Attribute::fresh(field);
        self.parts.insert(column.id, part);
        column
    }
}

/// Putting them in the plan.
impl Extracted {
    pub(crate) fn has_aggregates(&self) -> bool {
        !self.aggregates.is_empty() || !self.groupings.is_empty()
    }

    pub(crate) fn has_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    /// Whether `expr` has such a part, in itself or in one of its windows or subqueries.
    pub(crate) fn has(&self, expr: &Expr, part: Part) -> bool {
        if self.parts.is_empty() {
            return false;
        }
        let needs = self.needs([expr]);
        self.parts.iter().any(|(&id, &kind)| kind == part && needs.contains(id))
    }

    /// The columns that `exprs` read, with those that their windows and subqueries do.
    fn needs<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> RequiredColumns {
        let mut needs = RequiredColumns::of(exprs);
        for (column, pending) in self.pending.iter().rev() {
            if needs.contains(column.id) {
                pending.exprs().into_iter().for_each(|expr| needs.read(expr));
            }
        }
        needs
    }

    /// `plan` with the windows and subqueries that `exprs` read.
    pub(crate) fn provide<'e>(
        &mut self,
        plan: Plan,
        exprs: impl IntoIterator<Item = &'e Expr>,
        env: &Environment<'_>,
    ) -> Result<Plan> {
        if self.pending.is_empty() {
            return Ok(plan);
        }
        let needs = self.needs(exprs);
        self.provide_those(plan, &mut |column, _| needs.contains(column), env)
    }

    /// The same for the input of a grouping. What it gives ends there, so it can be provided again after that.
    pub(crate) fn lend<'e>(
        &self,
        plan: Plan,
        exprs: impl IntoIterator<Item = &'e Expr>,
        env: &Environment<'_>,
    ) -> Result<Plan> {
        Extracted { pending: self.pending.clone(), ..Extracted::default() }.provide(plan, exprs, env)
    }

    /// `plan` with the windows and subqueries that `is_wanted` picks by their column and by what they read.
    pub(crate) fn provide_those(
        &mut self,
        mut plan: Plan,
        is_wanted: &mut dyn FnMut(ColumnId, &RequiredColumns) -> bool,
        env: &Environment<'_>,
    ) -> Result<Plan> {
        let mut wanted: Vec<_> = self
            .pending
            .extract_if(.., |(column, part)| is_wanted(column.id, &RequiredColumns::of(part.exprs())))
            .collect();
        let (source, mut missing): (_, Vec<ColumnId>) =
            (plan.clone(), wanted.iter().map(|(column, _)| column.id).collect());
        let added = missing.clone();
        let reads = |part: &Pending, columns: &[ColumnId]| {
            let needs = RequiredColumns::of(part.exprs());
            columns.iter().any(|&id| needs.contains(id))
        };
        while !wanted.is_empty() {
            plan = match &wanted[0].1 {
                Pending::Window(keys, _) => {
                    // Windows over the same keys share one sort.
                    let keys = keys.clone();
                    let can_share = |part: &Pending| {
                        matches!(part, Pending::Window(own, _) if *own == keys) && !reads(part, &missing)
                    };
                    let calls =
                        wanted.extract_if(.., |(_, part)| can_share(part)).filter_map(|(column, part)| match part {
                            Pending::Window(_, call) => Some((column, call)),
                            Pending::Subquery(_) => None,
                        });
                    let calls = calls.collect();
                    plan.window(keys.partition_by, keys.order_by, calls)
                }
                part @ Pending::Subquery(subquery) => {
                    let source = if reads(part, &added) { plan.clone() } else { source.clone() };
                    let joined = subquery.clone().join_to(plan, &source, env)?;
                    wanted.remove(0);
                    joined
                }
            };
            missing = wanted.iter().map(|(column, _)| column.id).collect();
        }
        Ok(plan)
    }

    /// Changes each expression of the windows and subqueries in `needs`, and of those that these then read.
    pub(crate) fn rewrite(&mut self, mut needs: RequiredColumns, change: &dyn Fn(&Expr) -> Result<Expr>) -> Result<()> {
        for (column, pending) in self.pending.iter_mut().rev() {
            if !needs.contains(column.id) {
                continue;
            }
            let exprs: Vec<&mut Expr> = match pending {
                Pending::Window(keys, WindowCall { call, frame }) => {
                    call.function = call
                        .function
                        .with_children(call.function.children().iter().map(change).collect::<Result<_>>()?);
                    let limits = frame
                        .iter_mut()
                        .filter_map(|bound| if let FrameBound::Value(limit) = bound { Some(limit) } else { None });
                    let keys = keys.partition_by.iter_mut().chain(keys.order_by.iter_mut().map(|(key, _)| key));
                    keys.chain(limits).chain(&mut call.filter).collect()
                }
                Pending::Subquery(Subquery { outer, conditions, .. }) => {
                    outer.iter_mut().map(|(value, _)| value).chain(conditions).collect()
                }
            };
            for expr in exprs {
                *expr = change(expr)?;
            }
            pending.exprs().into_iter().for_each(|expr| needs.read(expr));
        }
        Ok(())
    }
}

impl Pending {
    fn exprs(&self) -> Vec<&Expr> {
        match self {
            Pending::Window(keys, call) => {
                keys.partition_by.iter().chain(keys.order_by.iter().map(|(key, _)| key)).chain(call.exprs()).collect()
            }
            Pending::Subquery(subquery) => {
                subquery.outer.iter().map(|(value, _)| value).chain(&subquery.conditions).collect()
            }
        }
    }
}

fn result_of(AggregateCall { function, .. }: &AggregateCall) -> Field {
    let name = function.as_application().map_or_else(String::new, |call| call.function.to_string());
    Field::new(name, function.data_type().clone(), function.is_nullable())
}

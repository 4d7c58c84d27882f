//! Joins.

use std::sync::Arc;

use foldhash::HashMap;
use selex_expr::{Builtin, ColumnId, Expr, Volatility};
use selex_parser::ast::{self, JoinCriteria};
use selex_planner::{Attribute, JoinKind, Plan, RequiredColumns, Subquery};
use selex_types::condition::{
    INVALID_NON_DETERMINISTIC_EXPRESSIONS, JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE, UNRESOLVED_USING_COLUMN_FOR_JOIN,
    UNSUPPORTED_EXPR_FOR_OPERATOR, UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY,
};
use selex_types::{DataType, Field, Result, bail, error};

use crate::expressions::Resolver;
use crate::expressions::names::find_column;
use crate::{Analyzer, Relation, Scope, ScopeColumn};

impl Analyzer<'_> {
    pub(super) fn join(&self, join: &ast::Join) -> Result<Relation> {
        let left = self.relation(&join.left)?;
        let (written, outer) = match join.lateral {
            true => self.subquery(&left.scope, &join.right).map(|(right, correlation)| (right, correlation.values))?,
            false => (self.relation(&join.right)?, Vec::new()),
        };
        let mut plans = [left.exposed()?, written.plan.clone()];
        let taken = RequiredColumns::all(plans[0].output());
        let right = written.renewed(&|id| taken.contains(id))?;
        let ids = std::iter::zip(written.plan.output(), right.plan.output()).map(|(old, new)| (old.id, new.id));
        let mut twins: HashMap<_, _> = ids.filter(|(old, new)| old != new).collect();
        plans[1] = right.exposed()?;

        let mut scope = Scope::new([&left.scope.columns[..], &right.scope.columns].concat(), None);
        let mut hidden: Vec<_> =
            [&left, &right].iter().flat_map(|side| &side.scope.hidden).flat_map(|own| own.columns.clone()).collect();
        scope.hide(hidden.clone());
        scope.twins.clone_from(&twins);
        let pairs = self.common_columns(&join.criteria, &left.scope, &right.scope)?;
        let equal = |[left, right]: &[&ScopeColumn; 2]| {
            self.env.call(Builtin::Equal, vec![left.attribute.expr(), right.attribute.expr()])
        };
        let mut conditions = pairs.iter().map(equal).collect::<Result<Vec<_>>>()?;
        if let JoinCriteria::On(condition) = &join.criteria {
            let mut resolver = Resolver::new(self, &scope);
            conditions.push(resolver.at(condition, |this| this.join_condition(condition, &mut plans))?);
        }

        let kind = match join.kind {
            ast::JoinKind::Inner => JoinKind::Inner,
            ast::JoinKind::Left | ast::JoinKind::Right => JoinKind::Left,
            ast::JoinKind::Full => JoinKind::Full,
            ast::JoinKind::Semi => JoinKind::Semi,
            ast::JoinKind::Anti => JoinKind::Anti,
        };
        if join.kind == ast::JoinKind::Right {
            plans.reverse();
        }
        let [first, second] = plans;
        let plan = Subquery { plan: second, outer, kind, conditions }.join_to(first.clone(), &first, &self.env)?;

        // A pair of USING columns shows as one, in front. Both can still be reached by their qualifiers.
        let joined = Relation::new(plan);
        let after = |column: &ScopeColumn| {
            let nullable = joined.scope.with_id(column.attribute.id)?.attribute.field.nullable;
            let mut column = column.clone();
            column.attribute.field.nullable = nullable;
            Some(column)
        };
        let (mut columns, mut exprs) = (Vec::new(), Vec::new());
        for pair in &pairs {
            let mut pair: Vec<ScopeColumn> = pair.iter().filter_map(|column| after(column)).collect();
            if kind == JoinKind::Full {
                let either = exprs.push_mut(
                    self.env
                        .call(Builtin::Coalesce, pair.iter().map(|side| side.attribute.expr()).collect::<Vec<_>>())?,
                );
                let attribute = Attribute::fresh(Field::new(pair[0].name(), either.data_type().clone(), true));
                columns.push(ScopeColumn { attribute, qualifier: None });
            } else {
                exprs.push(
                    columns.push_mut(pair.remove(usize::from(join.kind == ast::JoinKind::Right))).attribute.expr(),
                );
            }
            hidden.extend(pair);
        }
        let is_paired =
            |column: &&ScopeColumn| pairs.iter().flatten().any(|own| own.attribute.id == column.attribute.id);
        for column in scope.columns.iter().filter(|column| !is_paired(column)).filter_map(after) {
            exprs.push(columns.push_mut(column).attribute.expr());
        }
        let mut scope = Scope::new(columns, None);
        scope.hide(hidden.iter().filter_map(after).collect());
        twins.retain(|left, right| scope.with_id(*left).and(scope.with_id(*right)).is_some());
        scope.twins = twins;
        let is_unchanged = pairs.is_empty()
            && joined
                .plan
                .output()
                .iter()
                .map(|column| column.id)
                .eq(scope.columns.iter().map(|column| column.attribute.id));
        let plan = if is_unchanged { joined.plan } else { joined.plan.project(exprs, scope.attributes()) };
        Ok(Relation { plan, scope: Arc::new(scope) })
    }

    /// The columns of each side that `USING` names, or that a `NATURAL` join finds.
    fn common_columns<'s>(
        &self,
        criteria: &JoinCriteria,
        left: &'s Scope,
        right: &'s Scope,
    ) -> Result<Vec<[&'s ScopeColumn; 2]>> {
        let case_sensitive = self.settings().case_sensitive;
        let names = match criteria {
            JoinCriteria::Using(names) => names.clone(),
            JoinCriteria::Natural => {
                let names = left.columns.iter().map(|column| column.name().to_owned());
                names.filter(|name| right.named(name, case_sensitive).next().is_some()).collect()
            }
            JoinCriteria::None | JoinCriteria::On(_) => Vec::new(),
        };
        let find =
            |scope, side: &str, name: &String| match find_column(scope, std::slice::from_ref(name), case_sensitive)? {
                Some((column, _)) => Ok(column),
                None => {
                    Err(error!(UNRESOLVED_USING_COLUMN_FOR_JOIN, "The {side} side of the join has no column `{name}`."))
                }
            };
        names.iter().map(|name| Ok([find(left, "left", name)?, find(right, "right", name)?])).collect()
    }
}

impl Resolver<'_> {
    /// What follows `ON`. Each of its subqueries is joined to the one of `sides` that it reads.
    fn join_condition(&mut self, condition: &ast::Expr, sides: &mut [Plan; 2]) -> Result<Expr> {
        let condition = self.value(condition)?;
        if *condition.data_type() != DataType::Boolean {
            bail!(
                JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE,
                "A join's condition must be BOOLEAN, and this is {}.",
                condition.data_type()
            );
        }
        if condition.volatility() == Volatility::Volatile {
            bail!(
                INVALID_NON_DETERMINISTIC_EXPRESSIONS,
                "A join's condition must be deterministic. Compute the value before the join."
            );
        }
        self.check_row_wise(&condition, "ON", UNSUPPORTED_EXPR_FOR_OPERATOR)?;
        for (own, other) in [(0, 1), (1, 0)] {
            let others = sides[other].output().to_vec();
            sides[own] = self.extracted.provide_those(
                sides[own].clone(),
                &mut |_, reads| reads.among(&others).is_empty(),
                &self.env,
            )?;
        }
        if self.extracted.has_pending() {
            let condition =
                UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY::UNSUPPORTED_CORRELATED_EXPRESSION_IN_JOIN_CONDITION;
            bail!(condition, "A subquery in a join's condition can read only one side. Move it to WHERE.");
        }
        Ok(condition)
    }
}

impl Relation {
    /// The columns of `scope`, which are among those of `plan`.
    pub(crate) fn narrowed(plan: Plan, scope: impl Into<Arc<Scope>>) -> Relation {
        let scope = scope.into();
        let plan = if plan.output().len() > scope.columns.len() { plan.select(scope.attributes()) } else { plan };
        Relation { plan, scope }
    }

    /// The same columns, with new ids for those whose id `is_taken`.
    pub(crate) fn renewed(&self, is_taken: &dyn Fn(ColumnId) -> bool) -> Result<Relation> {
        let mut columns: Vec<ScopeColumn> = self.scope.visible().flat_map(|scope| &scope.columns).cloned().collect();
        if !columns.iter().any(|column| is_taken(column.attribute.id)) {
            return Ok(self.clone());
        }
        let exprs = columns.iter().map(|column| column.attribute.expr()).collect();
        for column in columns.iter_mut().filter(|column| is_taken(column.attribute.id)) {
            column.attribute.id = ColumnId::fresh();
        }
        let plan = self.exposed()?.project(exprs, columns.iter().map(|column| column.attribute.clone()).collect());
        let hidden = columns.split_off(self.scope.columns.len());
        let mut scope = Scope::new(columns, None);
        scope.hide(hidden);
        Ok(Relation::narrowed(plan, scope))
    }

    /// New columns, each with its name, that are computed from `plan`.
    pub(crate) fn computed(plan: Plan, columns: Vec<(Arc<str>, Expr)>) -> Relation {
        let column = |(name, expr): (Arc<str>, Expr)| {
            (Attribute::fresh(Field::new(name, expr.data_type().clone(), expr.is_nullable())), expr)
        };
        let (output, exprs) = columns.into_iter().map(column).unzip();
        Relation::new(plan.project(exprs, output))
    }
}

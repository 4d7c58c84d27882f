//! `GROUP BY` in all its forms.

use std::sync::Arc;

use foldhash::HashMap;
use selex_expr::{Builtin, Expr};
use selex_parser::ast::{self, ExprKind, Grouping};
use selex_planner::{Aggregate, Attribute, Operator, Plan, RequiredColumns};
use selex_types::condition::{
    Condition, GROUP_BY_AGGREGATE, GROUP_BY_POS_AGGREGATE, GROUP_BY_POS_OUT_OF_RANGE,
    GROUP_EXPRESSION_TYPE_IS_NOT_ORDERABLE, GROUPING_COLUMN_MISMATCH, GROUPING_ID_COLUMN_MISMATCH,
    GROUPING_SIZE_LIMIT_EXCEEDED, MISSING_AGGREGATION, MISSING_GROUP_BY, STAR_GROUP_BY_POS, UNRESOLVED_ALL_IN_GROUP_BY,
    UNRESOLVED_COLUMN, UNSUPPORTED_GROUPING_EXPRESSION,
};
use selex_types::{DataType, Error, Field, Result, Value, bail, error};

use super::ordering::{is_all, ordinal};
use crate::expressions::Resolver;
use crate::expressions::extracted::Part;
use crate::{Analyzer, Relation, Scope, ScopeColumn};

const MOST_SETS: usize = 4096;

/// What a query groups by.
#[derive(Default)]
pub(super) struct Keys {
    exprs: Vec<Expr>,
    /// With `ROLLUP`, `CUBE` or `GROUPING SETS`: the positions in `exprs` of the keys of each set.
    sets: Option<Vec<Vec<usize>>>,
    /// Whether they come from `GROUP BY ALL`.
    is_inferred: bool,
}

/// The columns of a query after grouping.
struct Groups<'a> {
    /// The column that holds each key.
    keys: HashMap<Expr, Expr>,
    input: &'a Scope,
    /// The condition for a selected column that is neither a key nor aggregated.
    condition: Condition,
}

#[derive(Clone, Copy)]
pub(super) enum Clause<'a> {
    Select,
    /// One after the select list, and the selected columns that it may read.
    Later(&'a [Attribute]),
}

impl Analyzer<'_> {
    /// `value` as a group shows it. Adding zero turns -0.0 into the 0.0 that it is grouped with.
    pub(super) fn as_key(&self, value: Expr) -> Result<Expr> {
        if !value.data_type().is_floating() {
            return Ok(value);
        }
        let zero = self.env.cast(Expr::literal(0), value.data_type())?;
        self.env.call(Builtin::Add, vec![value, zero])
    }
}

impl Resolver<'_> {
    /// The keys of `grouping`. A number is the position of one of `items`, which are resolved as `selected`.
    pub(super) fn group_keys(&mut self, grouping: &[Grouping], items: &[ast::Expr], selected: &[Expr]) -> Result<Keys> {
        let mut keys = Keys::default();
        if let [Grouping::Keys(only)] = grouping
            && let [only] = &only[..]
            && is_all(only, self.scope)
        {
            let is_key =
                |expr: &&Expr| !self.extracted.has(expr, Part::Aggregate) && !self.extracted.has(expr, Part::Window);
            return Ok(Keys {
                exprs: selected.iter().filter(is_key).cloned().collect(),
                sets: None,
                is_inferred: true,
            });
        }
        let mut position_of = |key: &ast::Expr| {
            let expr = self.at(key, |this| this.group_key(key, items, selected))?;
            Ok(keys.exprs.iter().position(|known| *known == expr).unwrap_or_else(|| {
                keys.exprs.push(expr);
                keys.exprs.len() - 1
            }))
        };
        let mut sets = vec![Vec::new()];
        for element in grouping {
            let choices = sets_of(element, &mut position_of)?;
            check_set_count(sets.len() * choices.len())?;
            sets = sets.iter().flat_map(|set| choices.iter().map(move |choice| [&set[..], choice].concat())).collect();
        }
        keys.sets = grouping.iter().any(|element| !matches!(element, Grouping::Keys(_))).then_some(sets);
        Ok(keys)
    }

    fn group_key(&mut self, key: &ast::Expr, items: &[ast::Expr], selected: &[Expr]) -> Result<Expr> {
        let (expr, condition) = match ordinal(key) {
            None => (self.value(key)?, GROUP_BY_AGGREGATE),
            Some(_) if items.iter().any(|item| matches!(*item.kind, ExprKind::Star { .. })) => {
                bail!(STAR_GROUP_BY_POS, "GROUP BY cannot count positions in a select list that has `*`.")
            }
            Some(position) => (at_position(selected, position)?.clone(), GROUP_BY_POS_AGGREGATE),
        };
        self.check_row_wise(&expr, "GROUP BY", condition)?;
        if expr.data_type().contains(&|part| matches!(part, DataType::Variant | DataType::Opaque(_))) {
            bail!(
                GROUP_EXPRESSION_TYPE_IS_NOT_ORDERABLE,
                "Rows cannot be grouped by {}. Cast it first.",
                expr.data_type()
            );
        }
        Ok(expr)
    }

    /// Groups `plan` by `keys`, and computes the aggregates that were extracted.
    ///
    /// The expressions in `later`, which were resolved against the rows before grouping, are made to read the groups.
    pub(super) fn group<'e>(
        &mut self,
        plan: Plan,
        keys: Keys,
        later: impl Iterator<Item = (&'e mut Expr, Clause<'e>)>,
    ) -> Result<Plan> {
        let calls = std::mem::take(&mut self.extracted.aggregates);
        let read = keys.exprs.iter().chain(calls.iter().flat_map(|(_, call)| call.exprs()));
        let plan = self.extracted.lend(plan, read, &self.env)?;
        let mut aggregate = Aggregate { input: plan, keys: keys.exprs.clone(), firsts: Vec::new(), calls: Vec::new() };
        let mut output = self.expand(&mut aggregate, &keys)?;
        let mut columns = HashMap::default();
        for (key, value) in keys.exprs.iter().zip(&aggregate.keys) {
            let name = key.as_column().and_then(|id| self.scope.with_id(id)).map_or("key", ScopeColumn::name);
            let column =
                output.push_mut(Attribute::fresh(Field::new(name, key.data_type().clone(), value.is_nullable())));
            aggregate.firsts.push((column.id, self.analyzer.as_key(value.clone())?));
            columns.insert(key.clone(), column.expr());
        }
        for (column, call) in calls {
            aggregate.calls.push((output.push_mut(column).id, call));
        }
        let condition = match keys.exprs.is_empty() {
            true if keys.is_inferred => UNRESOLVED_ALL_IN_GROUP_BY,
            true => MISSING_GROUP_BY,
            false => MISSING_AGGREGATION,
        };
        let (groups, mut needs) = (Groups { keys: columns, input: self.scope, condition }, RequiredColumns::default());
        for (expr, clause) in later {
            *expr = groups.rewritten(expr, clause)?;
            needs.read(expr);
        }
        self.extracted.rewrite(needs, &|expr| groups.rewritten(expr, Clause::Select))?;
        Ok(Plan::new(Operator::Aggregate(aggregate), output))
    }

    /// Repeats each row for every grouping set, with NULL for the keys that the set lacks.
    ///
    /// The calls of `grouping` and `grouping_id` are constants of each set. They become `firsts`, and are returned.
    fn expand(&mut self, aggregate: &mut Aggregate, keys: &Keys) -> Result<Vec<Attribute>> {
        let groupings = std::mem::take(&mut self.extracted.groupings);
        let Some(sets) = &keys.sets else {
            return if groupings.is_empty() { Ok(Vec::new()) } else { Err(no_grouping_sets()) };
        };
        let mut constants: Vec<Vec<Value>> = (0..).zip(sets).map(|(number, _)| vec![Value::Int(number)]).collect();
        let mut generated = vec![Attribute::fresh(Field::new("set", DataType::Int, false))];
        for (column, args) in &groupings {
            let bits = keys.bits_of(args, column.field.data_type == DataType::Long)?;
            for (row, set) in constants.iter_mut().zip(sets) {
                let id = bits.iter().fold(0, |id, key| id << 1 | i64::from(!set.contains(key)));
                row.push(if column.field.data_type == DataType::Long {
                    Value::Long(id)
                } else {
                    Value::Byte(id as i8)
                });
            }
            generated.push(column.clone());
            aggregate.firsts.push((column.id, column.expr()));
        }
        for (position, key) in aggregate.keys.iter_mut().enumerate().filter(|(position, _)| keys.is_missing(*position))
        {
            constants.iter_mut().zip(sets).for_each(|(row, set)| row.push(set.contains(&position).into()));
            let is_present =
                generated.push_mut(Attribute::fresh(Field::new("is_present", DataType::Boolean, false))).expr();
            *key = self.env.call(Builtin::If, vec![is_present, key.clone(), Expr::null(key.data_type().clone())])?;
        }
        if sets.len() > 1 {
            aggregate.keys.push(generated[0].expr());
        }
        let rows = DataType::array(DataType::structure(generated.iter().map(|column| column.field.clone())), false);
        let rows = Expr::typed_literal(&Value::Array(constants.into_iter().map(Value::Struct).collect()), rows)?;
        aggregate.input = aggregate.input.clone().generate(rows, &generated, false);
        Ok(groupings.into_iter().map(|(column, _)| column).collect())
    }
}

impl Keys {
    pub(super) fn of(exprs: Vec<Expr>) -> Keys {
        Keys { exprs, ..Keys::default() }
    }

    pub(super) fn read(&self) -> RequiredColumns {
        RequiredColumns::of(&self.exprs)
    }

    /// `input` with what a grouping set may make NULL marked so, unless it all is already.
    ///
    /// The columns that such keys read come first, since marking them can change the keys' types. Then come the keys.
    pub(super) fn with_missing_keys(&self, input: &Relation) -> Option<Relation> {
        self.sets.as_ref().filter(|_| input.scope.missing_keys.is_empty())?;
        let missing = self.exprs.iter().zip(0..).filter_map(|(key, at)| self.is_missing(at).then_some(key));
        let read = RequiredColumns::of(missing.clone());
        let mut columns = input.scope.columns.clone();
        let changed = columns
            .iter_mut()
            .map(|column| &mut column.attribute)
            .filter(|column| read.contains(column.id) && !column.field.nullable);
        let count = changed.map(|column| column.field.nullable = true).count();
        let mut scope = Scope::new(columns, None);
        scope.hidden.clone_from(&input.scope.hidden);
        if count == 0 {
            scope.missing_keys = missing.filter(|key| !key.is_nullable()).cloned().collect();
        }
        (count > 0 || !scope.missing_keys.is_empty())
            .then(|| Relation { plan: input.plan.clone(), scope: Arc::new(scope) })
    }

    fn is_missing(&self, key: usize) -> bool {
        self.sets.iter().flatten().any(|set| !set.contains(&key))
    }

    /// The key of each bit of `grouping(args)`, or of `grouping_id(args)`.
    fn bits_of(&self, args: &[Expr], is_id: bool) -> Result<Vec<usize>> {
        if !is_id {
            let position = self.exprs.iter().position(|key| args.contains(key));
            return Ok(vec![position.ok_or_else(|| {
                error!(GROUPING_COLUMN_MISMATCH, "The argument of `grouping` must be a key of GROUP BY.")
            })?]);
        }
        if !args.is_empty() && args != self.exprs {
            bail!(
                GROUPING_ID_COLUMN_MISMATCH,
                "`grouping_id` takes no arguments, or all the keys of GROUP BY in order."
            );
        }
        if self.exprs.len() > 64 {
            bail!(GROUPING_SIZE_LIMIT_EXCEEDED, "`grouping_id` has room for 64 keys.");
        }
        Ok((0..self.exprs.len()).collect())
    }
}

impl Groups<'_> {
    fn rewritten(&self, expr: &Expr, clause: Clause<'_>) -> Result<Expr> {
        expr.replace(&mut |part| {
            // A constant inside a call may have been bound as one, so it stays.
            if part.is_foldable() && part.address() != expr.address() {
                return Ok(Some(part.clone()));
            }
            if let Some(column) = self.keys.get(part).or_else(|| self.commuted(part)) {
                return Ok(Some(column.clone()));
            }
            let Some(column) = part.as_column().and_then(|id| self.input.visible().find_map(|scope| scope.with_id(id)))
            else {
                return Ok(None);
            };
            let condition = match clause {
                Clause::Later(selected) if selected.iter().any(|own| own.id == column.attribute.id) => return Ok(None),
                Clause::Later(_) => UNRESOLVED_COLUMN::WITH_SUGGESTION,
                Clause::Select => self.condition,
            };
            let name = column.name();
            bail!(
                condition,
                "`{name}` has many values in a group. Add it to GROUP BY, or aggregate it, as with any_value({name})."
            )
        })
    }

    /// The key `b + a`, for `a + b`.
    fn commuted(&self, part: &Expr) -> Option<&Expr> {
        let call = part.as_application().filter(|call| {
            matches!(
                call.function.properties.symmetry,
                selex_expr::Symmetry::Commutative | selex_expr::Symmetry::Associative
            )
        })?;
        let is_mirror = |key: &Expr| {
            key.as_application().is_some_and(|own| {
                own.function.properties.builtin == call.function.properties.builtin
                    && call.function.properties.builtin.is_some()
                    && own.args.iter().eq(call.args.iter().rev())
            })
        };
        self.keys.iter().find(|(key, _)| is_mirror(key)).map(|(_, column)| column)
    }
}

/// The sets of keys that one element of `GROUP BY` offers.
fn sets_of(element: &Grouping, position_of: &mut dyn FnMut(&ast::Expr) -> Result<usize>) -> Result<Vec<Vec<usize>>> {
    let mut positions = |keys: &Vec<ast::Expr>| keys.iter().map(&mut *position_of).collect::<Result<Vec<_>>>();
    Ok(match element {
        Grouping::Keys(keys) => vec![positions(keys)?],
        Grouping::Rollup(parts) => {
            check_set_count(parts.len())?;
            let parts = parts.iter().map(positions).collect::<Result<Vec<_>>>()?;
            (0..=parts.len()).rev().map(|kept| parts[..kept].concat()).collect()
        }
        Grouping::Cube(parts) => {
            check_set_count(1 << parts.len().min(20))?;
            let parts = parts.iter().map(positions).collect::<Result<Vec<_>>>()?;
            let with_and_without = |sets: Vec<Vec<usize>>, part: &Vec<usize>| {
                sets.into_iter().flat_map(|set| [[&set[..], part].concat(), set]).collect()
            };
            parts.iter().fold(vec![Vec::new()], with_and_without)
        }
        Grouping::Sets { keys, sets } => {
            positions(keys)?;
            sets.iter().map(|set| sets_of(set, position_of)).collect::<Result<Vec<_>>>()?.concat()
        }
    })
}

fn check_set_count(count: usize) -> Result<()> {
    if count > MOST_SETS {
        Err(Error::not_implemented(format_args!("more than {MOST_SETS} grouping sets")))
    } else {
        Ok(())
    }
}

pub(super) fn at_position<T>(items: &[T], position: i32) -> Result<&T> {
    let item = usize::try_from(position).ok().and_then(|position| items.get(position.checked_sub(1)?));
    item.ok_or_else(|| {
        error!(
            GROUP_BY_POS_OUT_OF_RANGE,
            "There is no column {position} to group by: they go from 1 to {}.",
            items.len()
        )
    })
}

pub(super) fn no_grouping_sets() -> Error {
    error!(
        UNSUPPORTED_GROUPING_EXPRESSION,
        "`grouping` and `grouping_id` need ROLLUP, CUBE or GROUPING SETS before them."
    )
}

//! `PIVOT`, which is an aggregate with a filter for each value, and `UNPIVOT`, which is a generator.

use std::sync::Arc;

use selex_expr::{Builtin, Expr};
use selex_parser::ast::{self, ExprKind, Pivot, Unpivot};
use selex_planner::{AggregateCall, Attribute, RequiredColumns};
use selex_types::coercion::{CastMode, can_cast, common_type_without_strings};
use selex_types::condition::{
    _LEGACY_ERROR_TEMP_1006, INCOMPARABLE_PIVOT_COLUMN, NON_LITERAL_PIVOT_VALUES, PIVOT_VALUE_DATA_TYPE_MISMATCH,
    UNPIVOT_REQUIRES_VALUE_COLUMNS, UNPIVOT_VALUE_DATA_TYPE_MISMATCH, UNPIVOT_VALUE_SIZE_MISMATCH,
};
use selex_types::{DataType, Field, Result, Value, bail, error};

use super::grouping::{Clause, Keys};
use crate::expressions::extracted::Part;
use crate::expressions::{Resolved, Resolver};
use crate::{Analyzer, Relation};

impl Analyzer<'_> {
    pub(super) fn pivot(&self, pivot: &Pivot) -> Result<Relation> {
        let input = self.relation(&pivot.input)?;
        let mut resolver = Resolver::new(self, &input.scope);
        let column = resolver.value(&pivot.column)?;
        if !column.data_type().is_orderable() {
            bail!(INCOMPARABLE_PIVOT_COLUMN, "A pivot cannot compare values of the type {}.", column.data_type());
        }
        // A first look finds the aggregates' names, and the columns that are left to group by.
        let mut trial = Resolver::new(self, &input.scope);
        let aggregates = trial.named(&pivot.aggregates)?;
        if !aggregates.iter().all(|(_, expr)| trial.extracted.has(expr, Part::Aggregate)) {
            bail!(_LEGACY_ERROR_TEMP_1006, "Each expression of a pivot needs an aggregate function.");
        }
        let mut columns = match &pivot.group_by {
            Some(keys) => resolver.named(keys)?,
            None => others(
                &input,
                &RequiredColumns::of(
                    trial.extracted.aggregates.iter().flat_map(|(_, call)| call.exprs()).chain([&column]),
                ),
            ),
        };
        let keys = Keys::of(columns.iter().map(|(_, key)| key.clone()).collect());

        // Spark gives NULL for a value with no rows, even for `count`, if all results have a fixed width.
        let is_plain = |(_, expr): &(_, Expr)| expr.data_type().is_numeric() || *expr.data_type() == DataType::Boolean;
        let nulls_empty_cells = aggregates.iter().all(is_plain);
        for value in &pivot.values {
            let (label, matches) = resolver.at(value, |this| this.pivot_value(value, &column))?;
            resolver.pivot_filter = Some(matches.clone());
            for (aggregate, (name, _)) in pivot.aggregates.iter().zip(&aggregates) {
                let mut cell = resolver.value(aggregate)?;
                if nulls_empty_cells {
                    let count = AggregateCall {
                        function: self.env.call(Builtin::Count, vec![Expr::literal(1)])?,
                        filter: Some(matches.clone()),
                        distinct: false,
                    };
                    let has_rows = self
                        .env
                        .call(Builtin::Greater, vec![resolver.extracted.aggregate(count), Expr::literal(0i64)])?;
                    cell = self.env.call(Builtin::Case, vec![has_rows, cell])?;
                }
                columns.push((
                    if aggregates.len() == 1 { label.as_str().into() } else { format!("{label}_{name}").into() },
                    cell,
                ));
            }
        }
        let cells = columns.iter_mut().map(|(_, expr)| (expr, Clause::Select));
        let plan = resolver.group(input.plan.clone(), keys, cells)?;
        let plan = resolver.provide(plan, columns.iter().map(|(_, expr)| expr))?;
        Ok(Relation::computed(plan, columns))
    }

    pub(super) fn unpivot(&self, unpivot: &Unpivot) -> Result<Relation> {
        let input = self.relation(&unpivot.input)?;
        let mut resolver = Resolver::new(self, &input.scope);
        let ids = unpivot.ids.as_ref().map(|ids| resolver.named(ids)).transpose()?;
        let mut sets = Vec::new();
        for (values, label) in unpivot.sets.iter().flatten() {
            let values = resolver.named(values)?;
            match unpivot.value_columns.len() {
                // A star stands for a set for each of its columns.
                1 if label.is_none() => {
                    sets.extend(values.into_iter().map(|(name, value)| (name.to_string(), vec![value])))
                }
                width if width == values.len() => {
                    let (names, values): (Vec<_>, _) = values.into_iter().unzip();
                    sets.push((label.clone().unwrap_or_else(|| names.join("_")), values));
                }
                width => {
                    bail!(UNPIVOT_VALUE_SIZE_MISMATCH, "Each set of columns to unpivot must have {width} of them.")
                }
            }
        }
        resolver.refuse_extracted("UNPIVOT")?;
        let mut columns =
            ids.unwrap_or_else(|| others(&input, &RequiredColumns::of(sets.iter().flat_map(|(_, values)| values))));
        if unpivot.sets.is_none() {
            let kept = RequiredColumns::of(columns.iter().map(|(_, id)| id));
            sets = others(&input, &kept).into_iter().map(|(name, value)| (name.to_string(), vec![value])).collect();
        }
        if sets.is_empty() {
            bail!(UNPIVOT_REQUIRES_VALUE_COLUMNS, "There is no column to unpivot.");
        }

        let mut generated = vec![Attribute::fresh(Field::new(&*unpivot.name_column, DataType::STRING, false))];
        for (position, name) in unpivot.value_columns.iter().enumerate() {
            let types: Vec<_> = sets.iter().map(|(_, values)| values[position].data_type()).collect();
            let common = common_type_without_strings(&types, self.settings()).ok_or_else(|| {
                error!(
                    UNPIVOT_VALUE_DATA_TYPE_MISMATCH,
                    "The columns that go into `{name}` have no common type. Cast them first."
                )
            })?;
            let mut nullable = false;
            for (_, values) in &mut sets {
                values[position] = self.env.cast(values[position].clone(), &common)?;
                nullable |= values[position].is_nullable();
            }
            generated.push(Attribute::fresh(Field::new(&**name, common, nullable)));
        }
        let row = |(label, values): (String, Vec<Expr>)| {
            let fields = [Expr::literal(label)].into_iter().chain(values).zip(&generated);
            self.env.call(
                Builtin::NamedStruct,
                fields.flat_map(|(value, column)| [Expr::literal(&*column.field.name), value]).collect::<Vec<_>>(),
            )
        };
        let rows = self.env.call(Builtin::Array, sets.into_iter().map(row).collect::<Result<Vec<_>>>()?)?;
        let mut plan = input.plan.clone().generate(rows, &generated, false);
        if !unpivot.include_nulls {
            let mut tests = generated[1..].iter().map(|column| self.env.call(Builtin::IsNotNull, vec![column.expr()]));
            plan = plan.filter(
                tests.try_fold(Expr::literal(false), |any, test| self.env.call(Builtin::Or, vec![any, test?]))?,
            );
        }
        columns.extend(generated.iter().map(|column| (column.field.name.clone(), column.expr())));
        Ok(Relation::computed(plan, columns))
    }
}

impl Resolver<'_> {
    /// `items` with stars expanded, and the name that a select list would give each.
    fn named(&mut self, items: &[ast::Expr]) -> Result<Vec<(Arc<str>, Expr)>> {
        let mut resolved = Vec::new();
        self.wants_text = true;
        items.iter().try_for_each(|item| self.resolve_into(item, &mut resolved))?;
        Ok(resolved
            .into_iter()
            .map(|Resolved { expr, text, name, .. }| (name.unwrap_or_else(|| text.into()), expr))
            .collect())
    }

    /// The name of the columns for `value`, and whether a row's `column` has that value.
    fn pivot_value(&mut self, value: &ast::Expr, column: &Expr) -> Result<(String, Expr)> {
        let resolved = self.value(value)?;
        if !resolved.is_foldable() {
            bail!(NON_LITERAL_PIVOT_VALUES, "The values of a pivot must be constants.");
        }
        if !can_cast(resolved.data_type(), column.data_type(), CastMode::Legacy) {
            bail!(
                PIVOT_VALUE_DATA_TYPE_MISMATCH,
                "A value of {} cannot match a column of {}.",
                resolved.data_type(),
                column.data_type()
            );
        }
        let label = match (&*value.kind, self.env.value_of(&self.env.cast(resolved.clone(), &DataType::STRING)?)?) {
            (ExprKind::Alias { name, .. }, _) => name.clone(),
            (_, Value::String(text)) => text,
            _ => "null".to_owned(),
        };
        let wanted = self.env.cast(resolved, &column.data_type().as_nullable())?;
        Ok((label, self.env.call(Builtin::NullSafeEqual, vec![column.clone(), wanted])?))
    }
}

/// The columns of `input` that are not `used`.
fn others(input: &Relation, used: &RequiredColumns) -> Vec<(Arc<str>, Expr)> {
    let unused = input.plan.output().iter().filter(|column| !used.contains(column.id));
    unused.map(|column| (column.field.name.clone(), column.expr())).collect()
}

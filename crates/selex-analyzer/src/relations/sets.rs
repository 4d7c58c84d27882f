//! `UNION`, `INTERSECT` and `EXCEPT`, and common tables, of which the recursive ones are unions.

use std::sync::Arc;

use selex_expr::{Builtin, ColumnId, Expr};
use selex_parser::ast::{CommonTable, Query, QueryKind, SetOperation, SetOperator};
use selex_planner::{Attribute, Join, JoinKey, JoinKind, Operator, Plan, Recursion};
use selex_types::coercion::common_type;
use selex_types::condition::{
    ASSIGNMENT_ARITY_MISMATCH, CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE, COLUMN_ALREADY_EXISTS, DUPLICATED_CTE_NAMES,
    INCOMPATIBLE_COLUMN_TYPE, NUM_COLUMNS_MISMATCH, UNION_NOT_SUPPORTED_IN_RECURSIVE_CTE,
    UNRESOLVED_COLUMN_AMONG_FIELD_NAMES,
};
use selex_types::{DataType, Error, Field, Result, bail, error, same_name};

use super::ordering::check_comparable;
use crate::{Analyzer, Relation};

/// Values, and the name of each.
type Named = Vec<(Arc<str>, Expr)>;

impl Analyzer<'_> {
    pub(super) fn set_operation(&self, operation: &SetOperation) -> Result<Relation> {
        let plans = [self.relation(&operation.left)?.plan, self.relation(&operation.right)?.plan];
        let mut sides = plans.each_ref().map(named_columns);
        if let SetOperator::UnionByName { allow_missing } = operation.operator {
            sides = self.align_by_name(sides, allow_missing)?;
        }
        self.widen(&mut sides)?;
        let [left, right] = sides;
        let nullable: Vec<bool> = std::iter::zip(&left, &right)
            .map(|((_, left), (_, right))| match operation.operator {
                SetOperator::Intersect => left.is_nullable() && right.is_nullable(),
                SetOperator::Except => left.is_nullable(),
                _ => left.is_nullable() || right.is_nullable(),
            })
            .collect();

        // The left side's columns stay themselves if none changes, so that a host's references to them hold.
        let [left_plan, right_plan] = plans;
        let is_unchanged =
            left.iter().map(|(_, expr)| expr.as_column()).eq(left_plan.output().iter().map(|column| Some(column.id)))
                && left_plan.output().iter().map(|column| column.id).collect::<foldhash::HashSet<_>>().len()
                    == left.len();
        let left = if is_unchanged { left_plan } else { Relation::computed(left_plan, left).plan };
        let right = Relation::computed(right_plan, right).plan;
        let mut output = left.output().to_vec();
        output.iter_mut().zip(nullable).for_each(|(column, nullable)| column.field.nullable = nullable);

        let kind = match operation.operator {
            SetOperator::Intersect => Some(JoinKind::Semi),
            SetOperator::Except => Some(JoinKind::Anti),
            SetOperator::Union | SetOperator::UnionByName { .. } => None,
        };
        if kind.is_some() || !operation.all {
            check_comparable(&output)?;
        }
        let plan = match (kind, left.operator()) {
            (Some(kind), _) => self.match_rows([left, right], kind, operation.all, output)?,
            (None, Operator::Union(inputs)) => Plan::new(Operator::Union([&inputs[..], &[right]].concat()), output),
            (None, _) => Plan::new(Operator::Union(vec![left, right]), output),
        };
        Ok(Relation::new(if operation.all { plan } else { self.distinct_rows(plan.clone(), plan.output())? }))
    }

    pub(super) fn with(&self, tables: &[CommonTable], recursive: bool, body: &Query) -> Result<Relation> {
        let mut analyzer = self.clone();
        for (position, table) in tables.iter().enumerate() {
            if tables[..position]
                .iter()
                .any(|other| same_name(&other.name, &table.name, self.settings().case_sensitive))
            {
                bail!(DUPLICATED_CTE_NAMES, "WITH defines `{}` twice.", table.name);
            }
            let defined = match recursive.then(|| analyzer.recursive_table(table)).transpose()?.flatten() {
                Some(defined) => defined,
                None => named_as(analyzer.relation(&table.query)?, table)?,
            };
            analyzer.nesting.tables.push((table.name.clone(), defined));
        }
        analyzer.relation(body)
    }

    /// `table`, if it is a union whose second part reads the table itself.
    fn recursive_table(&self, table: &CommonTable) -> Result<Option<Relation>> {
        let QueryKind::SetOperation(union @ SetOperation { operator: SetOperator::Union, .. }) = &*table.query.kind
        else {
            return Ok(None);
        };
        let anchor = named_as(self.relation(&union.left)?, table)?.plan;
        let columns = || {
            anchor
                .output()
                .iter()
                .map(|column| Attribute::fresh(Field { nullable: true, ..column.field.clone() }))
                .collect()
        };
        let (id, mut analyzer) = (ColumnId::fresh(), self.clone());
        analyzer.nesting.tables.push((table.name.clone(), Relation::new(Plan::new(Operator::LastStep(id), columns()))));
        let step = analyzer.relation(&union.right)?.plan;
        if !step.any(&|plan| matches!(plan.operator(), Operator::LastStep(read) if *read == id)) {
            return Ok(None);
        }
        if !union.all {
            bail!(UNION_NOT_SUPPORTED_IN_RECURSIVE_CTE, "A recursive table needs UNION ALL.");
        }
        let output: Vec<Attribute> = columns();
        check_same_count(output.len(), step.output().len())?;
        for (first, later) in
            output.iter().zip(step.output()).map(|(first, later)| (&first.field, &later.field.data_type))
        {
            if !first.data_type.same_structure(later) {
                bail!(
                    CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE,
                    "`{}` starts as {} and goes on as {later}. Cast one of them.",
                    first.name,
                    first.data_type
                );
            }
        }
        Ok(Some(Relation::new(Plan::new(
            Operator::Recursion(Recursion {
                id,
                anchor,
                step,
                max_levels: table.max_levels.map_or(100, |levels| levels as usize),
            }),
            output,
        ))))
    }

    /// The left rows that are, or are not, on the right. With `all`, the nth copy of a row matches only the nth.
    fn match_rows(&self, sides: [Plan; 2], kind: JoinKind, all: bool, output: Vec<Attribute>) -> Result<Plan> {
        let keyed = |side: Plan| {
            let mut keys: Vec<Expr> = side.output().iter().map(Attribute::expr).collect();
            if !all {
                return Ok((side, keys));
            }
            let (side, number) = side.numbered(keys.clone(), &self.env)?;
            keys.push(number);
            Ok::<_, Error>((side, keys))
        };
        let [left, right] = sides.map(keyed);
        let ((left, left_keys), (right, right_keys)) = (left?, right?);
        let keys = std::iter::zip(left_keys, right_keys)
            .map(|(left, right)| JoinKey { left, right, null_safe: true })
            .collect();
        Ok(Plan::new(Operator::Join(Join { left, right, kind, keys, conditions: Vec::new() }), output))
    }

    /// Casts the columns of both sides to their common types.
    fn widen(&self, [left, right]: &mut [Named; 2]) -> Result<()> {
        check_same_count(left.len(), right.len())?;
        for ((name, left), (_, right)) in left.iter_mut().zip(right) {
            let (first, second) = (left.data_type(), right.data_type());
            let renamed = || {
                first
                    .same_structure(second)
                    .then(|| common_type(&[first, &with_names_of(first, second)], self.settings()))?
            };
            let common = common_type(&[first, second], self.settings()).or_else(renamed);
            let common = common.ok_or_else(|| {
                error!(
                    INCOMPATIBLE_COLUMN_TYPE,
                    "`{name}` is {first} on one side and {second} on the other. Cast one of them."
                )
            })?;
            (*left, *right) = (self.env.cast(left.clone(), &common)?, self.env.cast(right.clone(), &common)?);
        }
        Ok(())
    }

    /// Puts the right side's values in the left side's order, and likewise the fields of structs.
    fn align_by_name(&self, [mut left, mut right]: [Named; 2], allow_missing: bool) -> Result<[Named; 2]> {
        let case_sensitive = self.settings().case_sensitive;
        for side in [&left, &right] {
            if let Some(at) = (0..side.len())
                .find(|&at| side[..at].iter().any(|(name, _)| same_name(name, &side[at].0, case_sensitive)))
            {
                bail!(
                    COLUMN_ALREADY_EXISTS,
                    "Two columns are called `{}`, so they cannot be matched by name.",
                    side[at].0
                );
            }
        }
        let mut aligned = Vec::new();
        for (name, value) in &mut left {
            let other = match right.iter().position(|(own, _)| same_name(own, name, case_sensitive)) {
                Some(position) => right.remove(position).1,
                None if allow_missing => Expr::null(value.data_type().clone()),
                None => bail!(
                    UNRESOLVED_COLUMN_AMONG_FIELD_NAMES,
                    "The other frame has no `{name}`. Allow missing columns to fill it with NULL."
                ),
            };
            let [own, other] = self.align_fields([value.clone(), other], allow_missing)?;
            *value = own;
            aligned.push((name.clone(), other));
        }
        left.extend(
            right
                .iter()
                .filter(|_| allow_missing)
                .map(|(name, value)| (name.clone(), Expr::null(value.data_type().clone()))),
        );
        aligned.extend(right);
        Ok([left, aligned])
    }

    fn align_fields(&self, values: [Expr; 2], allow_missing: bool) -> Result<[Expr; 2]> {
        let [first, second] = values.each_ref().map(Expr::data_type);
        match (first, second) {
            _ if common_type(&[first, second], self.settings()).is_some() => Ok(values),
            (DataType::Struct(first), DataType::Struct(second)) => {
                let fields = |value: &Expr, fields: &[Field]| {
                    fields.iter().enumerate().map(|(at, field)| (field.name.clone(), value.field(at))).collect()
                };
                let [left, right] =
                    self.align_by_name([fields(&values[0], first), fields(&values[1], second)], allow_missing)?;
                let rebuild = |value: &Expr, fields: Named| {
                    let built = self.env.call(
                        Builtin::NamedStruct,
                        fields.into_iter().flat_map(|(name, field)| [Expr::literal(&*name), field]).collect::<Vec<_>>(),
                    )?;
                    let (is_null, null) =
                        (self.env.call(Builtin::IsNull, vec![value.clone()])?, Expr::null(built.data_type().clone()));
                    if value.is_nullable() { self.env.call(Builtin::If, vec![is_null, null, built]) } else { Ok(built) }
                };
                Ok([rebuild(&values[0], left)?, rebuild(&values[1], right)?])
            }
            _ if first.contains(&|part| matches!(part, DataType::Struct(_))) && second.is_nested() => {
                Err(Error::not_implemented("matching the fields of structs inside arrays or maps by name"))
            }
            _ => Ok(values),
        }
    }
}

fn named_columns(plan: &Plan) -> Named {
    plan.output().iter().map(|column| (column.field.name.clone(), column.expr())).collect()
}

fn named_as(defined: Relation, table: &CommonTable) -> Result<Relation> {
    if table.columns.is_empty() { Ok(defined) } else { defined.renamed(&table.columns, ASSIGNMENT_ARITY_MISMATCH) }
}

fn check_same_count(left: usize, right: usize) -> Result<()> {
    if left != right {
        bail!(NUM_COLUMNS_MISMATCH, "The first query has {left} column(s), and the second has {right}.");
    }
    Ok(())
}

/// `own`, with the field names of `other`, which has the same structure.
fn with_names_of(other: &DataType, own: &DataType) -> DataType {
    match (other, own) {
        (DataType::Struct(names), DataType::Struct(own)) => {
            DataType::structure(names.iter().zip(own.iter()).map(|(other, own)| {
                Field::new(other.name.clone(), with_names_of(&other.data_type, &own.data_type), own.nullable)
            }))
        }
        (DataType::Array(other), DataType::Array(own)) => {
            DataType::array(with_names_of(&other.element, &own.element), own.contains_null)
        }
        (DataType::Map(other), DataType::Map(own)) => DataType::map(
            with_names_of(&other.key, &own.key),
            with_names_of(&other.value, &own.value),
            own.value_contains_null,
        ),
        _ => own.clone(),
    }
}

//! One pass over a plan: columns that nothing uses are dropped on the way down, and operators merge on the way up.

mod conditions;
mod generators;
mod joins;
mod projections;
mod relational;

use selex_expr::RequiredFields;
use selex_types::{Error, Result, StructType, with_stack};

use crate::{Operator, Plan, RequiredColumns, Write};

/// A plan that gives the same rows for less work. It must have been decorrelated.
pub(crate) fn optimize(plan: &Plan) -> Result<Plan> {
    prune(&conditions::improve(plan)?, &RequiredColumns::all(plan.output()))
}

/// `plan`, giving at least the columns in `needs`, in their order.
fn prune(plan: &Plan, needs: &RequiredColumns) -> Result<Plan> {
    let below = |input: &Plan, needs: &RequiredColumns| with_stack(|| prune(input, needs));
    let is_needed = || plan.output().iter().map(|column| needs.contains(column.id));
    let output = needs.among(plan.output());
    let operator = match plan.operator() {
        Operator::OneRow | Operator::Range { .. } | Operator::LastStep(_) => return Ok(plan.clone()),
        Operator::Memory { table, positions } => {
            let positions = positions.iter().zip(is_needed()).filter_map(|(&at, is_needed)| is_needed.then_some(at));
            Operator::Memory { table: table.clone(), positions: positions.collect() }
        }
        Operator::Scan { source, wanted, positions, metadata } => {
            let positions = positions.iter().zip(is_needed()).filter_map(|(&at, is_needed)| is_needed.then_some(at));
            let fields = wanted.iter().zip(plan.output());
            let wanted = fields
                .filter_map(|(field, column)| Some(field.with_type(needs.get(column.id)?.prune(&field.data_type))));
            Operator::Scan {
                source: source.clone(),
                wanted: wanted.collect::<StructType>(),
                positions: positions.collect(),
                metadata: *metadata,
            }
        }
        // Every expression adds to the list of errors, so only a bare column can go.
        Operator::Project { input, exprs, lists_errors: true } => {
            let mut kept = Vec::new();
            let mut output = Vec::new();
            let mut input_needs = RequiredColumns::default();
            for (expr, column) in exprs.iter().zip(plan.output()) {
                match (expr.as_column(), needs.get(column.id)) {
                    (Some(_), None) => continue,
                    (Some(source), Some(need)) => input_needs.add(source, need),
                    (None, _) => input_needs.read(expr),
                }
                kept.push(expr.clone());
                output.push(column.clone());
            }
            output.extend(plan.output().last().cloned());
            let input = below(input, &input_needs)?;
            return Ok(Plan::new(Operator::Project { input, exprs: kept, lists_errors: true }, output));
        }
        Operator::Project { input, exprs, lists_errors: false } => {
            let narrowed = generators::pick_fields_first(input, exprs)?;
            let (input, exprs) = narrowed.as_ref().map_or((input, exprs), |(input, exprs)| (input, exprs));
            let (mut kept, mut input_needs) = (Vec::with_capacity(output.len()), RequiredColumns::default());
            for (expr, need) in exprs.iter().zip(plan.output()).filter_map(|(expr, to)| Some((expr, needs.get(to.id)?)))
            {
                match expr.as_column() {
                    Some(column) => input_needs.add(column, need),
                    None => input_needs.read(expr),
                }
                let is_partial = *need != RequiredFields::All && expr.as_application().is_some();
                kept.push(is_partial.then(|| expr.for_fields(need)).flatten().unwrap_or_else(|| expr.clone()));
            }
            return projections::project(below(input, &input_needs)?, kept, output);
        }
        Operator::Filter { input, condition } => {
            let mut input_needs = needs.clone();
            input_needs.read(condition);
            return projections::filter(below(input, &input_needs)?, condition, output);
        }
        Operator::Limit { input, offset, limit } => {
            let input = limit
                .map_or(Ok(input.clone()), |limit| relational::first_rows(input, limit.saturating_add(*offset)))?;
            Operator::Limit { input: below(&input, needs)?, offset: *offset, limit: *limit }
        }
        Operator::Aggregate(aggregate) => relational::aggregate(aggregate, needs)?,
        Operator::Window(window) => relational::window(window, needs, &output)?,
        Operator::Sort(_) => relational::over_pruned_inputs(plan.operator().clone(), &output)?,
        Operator::Lateral(_) => return Err(Error::internal("a lateral join was not decorrelated")),
        Operator::Join(join) => relational::join(join, &output)?,
        Operator::Union(inputs) => relational::union(inputs, is_needed())?,
        Operator::Write(write) => {
            let input = below(&write.input, &RequiredColumns::all(&write.columns))?;
            return Ok(Plan::new(Operator::Write(Write { input, ..write.clone() }), plan.output().to_vec()));
        }
        Operator::Shared { .. } => plan.operator().clone(),
        Operator::Recursion(recursion) => {
            return Ok(Plan::new(relational::recursion(recursion)?, plan.output().to_vec()));
        }
        Operator::Generate { input, rows, generated, outer } => {
            let mut input_needs = needs.clone();
            input_needs.read(rows);
            Operator::Generate {
                input: below(input, &input_needs)?,
                rows: rows.clone(),
                generated: generated.clone(),
                outer: *outer,
            }
        }
    };
    Ok(Plan::new(operator, output))
}

//! `greatest` and `least`. A call with many arguments becomes nested calls that each choose between two.

use selex_expr::order::Ordered;
use selex_expr::prelude::*;
use selex_types::coercion::common_type_without_strings;
use selex_types::condition::DATATYPE_MISMATCH;

use super::check_order;
use super::kernel::{Comparison, compare};
use crate::conditional::Blend;
use crate::logic::present;

pub(super) fn register(r: &mut Registry) {
    let values = || [("first", ANY), ("second", ANY), ("others", ANY.repeated())];
    r.function("greatest", "The greatest of the values that are not NULL.")
        .symmetry(Symmetry::Associative)
        .shares_collation()
        .example("greatest(1, NULL, 2.5)", "2.5")
        .generic(values(), |b| bind(b, Comparison::LESS));
    r.function("least", "The least of the values that are not NULL.")
        .symmetry(Symmetry::Associative)
        .shares_collation()
        .example("least('b', 'a', NULL)", "a")
        .generic(values(), |b| bind(b, Comparison::GREATER));
}

/// `loses` is true of the best value so far and one that should replace it.
fn bind(b: &mut Binder<'_>, loses: Comparison) -> Result<Expr> {
    let types: Vec<&DataType> = b.args.iter().map(Expr::data_type).collect();
    let Some(common) = common_type_without_strings(&types, b.settings()) else {
        let types = types.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        bail!(DATATYPE_MISMATCH::DATA_DIFF_TYPES, "`{}` needs values of one type, and was given {types}.", b.name());
    };
    for position in 0..b.args.len() {
        b.coerce(position, &common)?;
    }
    check_order(b)?;
    let kernel = infallible_columns(move |call| better(call, loses));
    let mut best = b.args[0].clone().computed();
    for next in &b.args[1..] {
        if next.as_constant() == Some(Value::Null) {
            continue;
        }
        let nullable = best.is_nullable() && next.is_nullable();
        best = b.apply_to(vec![best, next.clone()], common.clone(), kernel.clone()).sees_nulls().nullable(nullable);
    }
    Ok(best)
}

/// For each row, the second argument if the first loses to it or is NULL, and otherwise the first.
fn better(call: &mut Call<'_>, loses: Comparison) -> Result<ArrayRef> {
    let best = &call.args[0];
    let next = &call.args[1];
    if call.fast_paths() && call.args.iter().all(|arg| arg.array.logical_null_count() == 0) {
        match_native!(best.array, T => {
            return Ok(call.infallible(move |best: T, next: T| if loses.passes(best.key(), next.key()) { next } else { best }));
        }, _ => {});
    }
    let is_beaten = compare(call, loses)?;
    let is_beaten_by_value = is_beaten.as_boolean().values() & &present(next, call.rows);
    let is_null = !&present(best, call.rows);
    let replaced = &is_beaten_by_value | &is_null;
    let mut blend = Blend::new(call);
    for (rows, values) in [(!&replaced, best), (replaced, next)] {
        if let Some(taken) = blend.among_open(&rows) {
            blend.add(taken, values.clone());
        }
    }
    blend.finish(call)
}

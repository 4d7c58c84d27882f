//! Arrays as sets. A result has each value once, where it first occurs, and 0.0 for -0.0.

use selex_expr::order::without_negative_zeros;
use selex_expr::prelude::*;
use selex_types::ArrayType;
use selex_types::condition::DATATYPE_MISMATCH;

use crate::checks::{array_at, different_types, orderable_array, require_orderable, tightest, type_of_part};
use crate::lists::{ListArg, any_marked, concatenate, element_type, has_null, keep, members, nulls_in, repeats};

pub(super) fn register(r: &mut Registry) {
    r.function("array_distinct", "`array` without repeated elements.")
        .example("array_distinct(array(1, 2, 1))", "[1, 2]")
        .generic([("array", ARRAY)], |b| {
            orderable_array(b)?;
            Ok(b.apply(b.arg_type(0), columns(|call| distinct(call, &call.lists(0)?, None))))
        });

    r.function("array_union", "The elements that are in either array, each once.")
        .shares_collation()
        .example("array_union(array(1, 2), array(2, 3))", "[1, 2, 3]")
        .generic([("left", ANY), ("right", ANY)], |b| {
            let (left, right) = match_arrays(b)?;
            let kernel = columns(|call| concatenate(call).and_then(|both| distinct(call, &both, None)));
            Ok(b.apply(DataType::array(left.element, left.contains_null || right.contains_null), kernel))
        });

    r.function("array_intersect", "The elements that are in both arrays, each once.")
        .shares_collation()
        .example("array_intersect(array(1, 2), array(2, 3))", "[2]")
        .generic([("left", ANY), ("right", ANY)], |b| {
            let (left, right) = match_arrays(b)?;
            let kernel = columns(|call| shared(call).and_then(|(left, shared)| distinct(call, &left, Some(shared))));
            Ok(b.apply(DataType::array(left.element, left.contains_null && right.contains_null), kernel))
        });

    r.function("array_except", "The elements of `left` that are not in `right`, each once.")
        .shares_collation()
        .example("array_except(array(1, 2), array(2, 3))", "[1]")
        .generic([("left", ANY), ("right", ANY)], |b| {
            let written = b.arg_type(0);
            match_arrays(b)?;
            let kernel = columns(|call| shared(call).and_then(|(left, shared)| distinct(call, &left, Some(!&shared))));
            Ok(b.apply(type_of_part(b, written), kernel))
        });

    r.function(
        "arrays_overlap",
        "Whether the arrays share a value. If not, it is NULL where a NULL could be that value.",
    )
    .shares_collation()
    .example("arrays_overlap(array(1, 2), array(2, 3))", "true")
    .generic([("left", ANY), ("right", ANY)], |b| {
        let (left, right) = match_arrays(b)?;
        let nullable = left.contains_null || right.contains_null || b.args.iter().any(Expr::is_nullable);
        Ok(b.apply(BOOLEAN, columns(overlap)).nullable(nullable))
    });
}

/// Gives the elements of both arguments one type.
fn match_arrays(b: &mut Binder<'_>) -> Result<(ArrayType, ArrayType)> {
    let both = array_at(b, 0).ok().zip(array_at(b, 1).ok());
    let element = both.and_then(|(left, right)| tightest(&left.element, &right.element, b.settings()));
    let element = element
        .ok_or_else(|| different_types(b, DATATYPE_MISMATCH::BINARY_ARRAY_DIFF_TYPES, "two arrays of one type"))?;
    require_orderable(b, &element)?;
    for position in 0..2 {
        b.coerce(position, &DataType::array(element.clone(), array_at(b, position)?.contains_null))?;
    }
    Ok((array_at(b, 0)?, array_at(b, 1)?))
}

/// The first argument, and a mark for each of its elements that the second has too.
fn shared(call: &Call<'_>) -> Result<(Lists, BooleanBuffer)> {
    let left = call.lists(0)?;
    let shared = members(&left, &ListArg::new(&call.args[1]), element_type(call.arg_type(0)))?;
    Ok((left, shared))
}

/// `lists` with only the first of equal elements, and of those only the ones that `wanted` marks, if it is given.
fn distinct(call: &Call<'_>, lists: &Lists, wanted: Option<BooleanBuffer>) -> Result<ArrayRef> {
    let element = element_type(call.result_type());
    let mut marks = !&repeats(lists, element, call.settings())?;
    if let Some(wanted) = wanted {
        marks = &marks & &wanted;
    }
    let kept = keep(lists, &marks)?;
    Ok(if element.contains(&DataType::is_floating) { without_negative_zeros(&kept) } else { kept })
}

fn overlap(call: &mut Call<'_>) -> Result<ArrayRef> {
    let (left, mut shared) = shared(call)?;
    let right = ListArg::new(&call.args[1]);
    // Two NULLs are no overlap.
    if let Some(valid) = nulls_in(&left.elements) {
        shared = &shared & valid.inner();
    }
    let found = any_marked(&left, &shared);
    let left_nulls = has_null(&left);
    let right_nulls = has_null(&right.lists);
    if left_nulls.is_some() || right_nulls.is_some() {
        let is_known = BooleanBuffer::collect_bool(call.rows, |row| {
            let has_null = left_nulls.as_ref().is_some_and(|nulls| nulls.value(row))
                || right_nulls.as_ref().is_some_and(|nulls| nulls.value(call.args[1].index(row)));
            found.value(row) || !has_null || left.range(row).is_empty() || right.range(row).is_empty()
        });
        call.restrict(Some(&is_known.into()));
    }
    Ok(layout::booleans(found, call.nulls()))
}

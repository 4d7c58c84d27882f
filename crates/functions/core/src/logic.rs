//! Three-valued logic, and the tests for NULL.

use selex_expr::prelude::*;

pub(crate) fn register(r: &mut Registry) {
    r.family("Conditions");
    r.function("and", "True if both are true, and false if either is false. `right` is skipped where `left` is false.")
        .known_as(Builtin::And)
        .operator()
        .symmetry(Symmetry::Associative)
        .example("true AND NULL", "NULL")
        .generic([("left", BOOLEAN), ("right", BOOLEAN)], |b| Ok(b.apply(BOOLEAN, connective(false)).lazy()))
        .spelled("({0} AND {1})");
    r.function("or", "True if either is true, and false if both are false. `right` is skipped where `left` is true.")
        .known_as(Builtin::Or)
        .operator()
        .symmetry(Symmetry::Associative)
        .example("true OR NULL", "true")
        .generic([("left", BOOLEAN), ("right", BOOLEAN)], |b| Ok(b.apply(BOOLEAN, connective(true)).lazy()))
        .spelled("({0} OR {1})");
    r.function("not", "The opposite of `value`.")
        .known_as(Builtin::Not)
        .operator()
        .alias("!")
        .example("NOT false", "true")
        .overload(
            [("value", BOOLEAN)],
            BOOLEAN,
            infallible_columns(|call| Ok(layout::booleans(!call.flat(0)?.as_boolean().values(), call.nulls()))),
        )
        .spelled("(NOT {0})");
    r.function("isnull", "Whether `value` is NULL.")
        .known_as(Builtin::IsNull)
        .example("isnull(1)", "false")
        .overload(
            [("value", ANY)],
            BOOLEAN,
            infallible_columns(|call| Ok(layout::booleans(!&present(&call.args[0], call.rows), None))),
        )
        .sees_nulls()
        .nullable(false)
        .spelled("({0} IS NULL)");
    r.function("isnotnull", "Whether `value` is not NULL.")
        .known_as(Builtin::IsNotNull)
        .example("isnotnull(1)", "true")
        .overload(
            [("value", ANY)],
            BOOLEAN,
            infallible_columns(|call| Ok(layout::booleans(present(&call.args[0], call.rows), None))),
        )
        .sees_nulls()
        .nullable(false)
        .spelled("({0} IS NOT NULL)");
}

/// AND or OR: one operand that is `decisive` decides the result.
fn connective(decisive: bool) -> KernelRef {
    infallible_columns(move |call| {
        let rows = call.rows;
        let left = call.evaluate(0, None)?;
        let decided = equal_to(decisive, &left, rows);
        let open = call.nulls().map_or_else(|| !&decided, |live| live.inner() & &!&decided);
        let right = call.evaluate(1, Some(&open))?;
        let decided = &decided | &equal_to(decisive, &right, rows);
        let nulls = NullBuffer::union(left.nulls(rows).as_ref(), right.nulls(rows).as_ref());
        call.restrict(
            nulls.map(|both| NullBuffer::new(both.inner() | &decided)).filter(|nulls| nulls.null_count() > 0).as_ref(),
        );
        Ok(layout::booleans(if decisive { decided } else { !&decided }, call.nulls()))
    })
}

/// The rows where `flags` is `wanted`, and so is not NULL.
pub(crate) fn equal_to(wanted: bool, flags: &Vector, rows: usize) -> BooleanBuffer {
    let (values, nulls) = (flags.array.as_boolean().values(), flags.array.nulls());
    if flags.is_constant {
        return every(flags.array.is_valid(0) && values.value(0) == wanted, rows);
    }
    let matching = if wanted { values.clone() } else { !values };
    nulls.map_or_else(|| matching.clone(), |nulls| &matching & nulls.inner())
}

/// The rows where `values` is not NULL.
pub(crate) fn present(values: &Vector, rows: usize) -> BooleanBuffer {
    values.nulls(rows).map_or_else(|| every(true, rows), NullBuffer::into_inner)
}

pub(crate) fn every(flag: bool, rows: usize) -> BooleanBuffer {
    BooleanBuffer::new(vec![if flag { u64::MAX } else { 0 }; rows.div_ceil(64)].into(), 0, rows)
}

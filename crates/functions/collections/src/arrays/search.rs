//! Looking for a value in an array.

use selex_expr::prelude::*;
use selex_types::condition::DATATYPE_MISMATCH;

use crate::checks::{array_at, match_elements, require_orderable, tightest, type_of_part, wider};
use crate::lists::{
    ABSENT, ListArg, any_marked, element_type, find, has_null, keep, matches, null_unless_found, nulls_in,
};

pub(super) fn register(r: &mut Registry) {
    r.function("array_contains", "Whether `array` has `value`. It is NULL if it does not, but has a NULL.")
        .shares_collation()
        .example("array_contains(array(1, 2), 2)", "true")
        .generic([("array", ANY), ("value", ANY)], |b| {
            refuse_bare_null(b, 0)?;
            refuse_bare_null(b, 1)?;
            array_at(b, 0)?;
            let array = match_elements(b, 1, wider)?;
            require_orderable(b, &array.element)?;
            let nullable = array.contains_null || b.args.iter().any(Expr::is_nullable);
            Ok(b.apply(BOOLEAN, columns(contains)).nullable(nullable))
        });

    r.function("array_position", "The position of the first `value` in `array`, from 1, or 0 if there is none.")
        .shares_collation()
        .example("array_position(array('a', 'b'), 'b')", "2")
        .generic([("array", ANY), ("value", ANY)], |b| {
            refuse_bare_null(b, 0)?;
            array_at(b, 0)?;
            let array = match_elements(b, 1, tightest)?;
            require_orderable(b, &array.element)?;
            Ok(b.apply(BIGINT, columns(position)))
        });

    r.function("array_remove", "`array` without the elements that equal `value`.")
        .shares_collation()
        .example("array_remove(array(1, 2, 1), 1)", "[2]")
        .generic([("array", ANY), ("value", ANY)], |b| {
            let written = b.arg_type(0);
            let array = match_elements(b, 1, tightest)?;
            require_orderable(b, &array.element)?;
            let kernel = columns(|call| {
                let lists = call.lists(0)?;
                keep(&lists, &!&matches(&lists, &call.args[1], call.arg_type(1))?)
            });
            Ok(b.apply(type_of_part(b, written), kernel))
        });

    r.function("array_compact", "`array` without its NULLs.").example("array_compact(array(1, NULL))", "[1]").generic(
        [("array", ARRAY)],
        |b| {
            let kernel = infallible_columns(|call| {
                let lists = call.lists(0)?;
                nulls_in(&lists.elements).map_or_else(|| call.flat(0), |nulls| keep(&lists, nulls.inner()))
            });
            Ok(b.apply(DataType::array(array_at(b, 0)?.element, false), kernel))
        },
    );
}

fn refuse_bare_null(b: &Binder<'_>, position: usize) -> Result<()> {
    if b.arg_type(position) == DataType::Null {
        bail!(DATATYPE_MISMATCH::NULL_TYPE, "`{}` cannot take a NULL that has no type. Cast it.", b.name());
    }
    Ok(())
}

fn contains(call: &mut Call<'_>) -> Result<ArrayRef> {
    let arrays = ListArg::new(&call.args[0]);
    let needles = &call.args[1];
    let element = call.arg_type(1);
    let (found, has_null) = if arrays.is_constant {
        let positions = find(&arrays, needles, element, call.rows)?;
        let has_null = nulls_in(&arrays.lists.elements).map(|_| BooleanBuffer::new_set(call.rows));
        (BooleanBuffer::collect_bool(call.rows, |row| positions[row] != ABSENT), has_null)
    } else {
        (any_marked(&arrays.lists, &matches(&arrays.lists, needles, element)?), has_null(&arrays.lists))
    };
    null_unless_found(call, &found, has_null);
    Ok(layout::booleans(found, call.nulls()))
}

fn position(call: &mut Call<'_>) -> Result<ArrayRef> {
    let arrays = ListArg::new(&call.args[0]);
    let found = find(&arrays, &call.args[1], element_type(call.arg_type(0)), call.rows)?;
    let number =
        |(row, at): (usize, u32)| if at == ABSENT { 0 } else { i64::from(at) + 1 - arrays.range(row).start as i64 };
    Ok(layout::primitive(found.into_iter().enumerate().map(number).collect::<Vec<i64>>(), call.nulls()))
}

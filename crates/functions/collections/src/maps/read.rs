//! Reading the keys and values of a map.

use selex_expr::prelude::*;
use selex_types::coercion::{Expected, implicit_cast};
use selex_types::condition::DATATYPE_MISMATCH;

use crate::checks::{different_types, map_at, require_orderable, tightest, wider};
use crate::lists::{ListArg, find, keys_of, take_present};

pub(super) fn register(r: &mut Registry) {
    r.function("map_value", "`map[key]`").known_as(Builtin::MapValue).internal().spelled("{0}[{1}]").generic(
        [("map", MAP), ("key", ANY)],
        |b| {
            let key = map_at(b, 0)?.key;
            if implicit_cast(&b.arg_type(1), &Expected::Type(key.clone()), b.settings()).is_none() {
                return Err(b.wrong_type(1, key));
            }
            b.coerce(1, &key.as_nullable())?;
            bind_lookup(b)
        },
    );

    r.function("map_contains_key", "Whether `map` has `key`.")
        .example("map_contains_key(map('a', 1), 'a')", "true")
        .generic([("map", ANY), ("key", ANY)], |b| {
            let key = map_at(b, 0).ok().and_then(|map| wider(&map.key, &b.arg_type(1), b.settings()));
            if key.is_none() {
                return Err(wrong_key(b));
            }
            b.call("array_contains", [b.call("map_keys", [b.args[0].clone()])?, b.args[1].clone()])
        });

    r.function("map_keys", "An array of the keys of `map`.")
        .example("map_keys(map('a', 1, 'b', 2))", "[a, b]")
        .generic([("map", MAP)], |b| Ok(b.apply(DataType::array(map_at(b, 0)?.key, true), part(Lists::keys))));

    r.function("map_values", "An array of the values of `map`.")
        .example("map_values(map('a', 1, 'b', 2))", "[1, 2]")
        .generic([("map", MAP)], |b| Ok(b.apply(DataType::array(map_at(b, 0)?.value, true), part(Lists::values))));

    r.function("map_entries", "An array of structs of the `key` and `value` of each entry of `map`.")
        .example("map_entries(map('a', 1, 'b', 2))", "[{a, 1}, {b, 2}]")
        .generic([("map", MAP)], |b| {
            let map = map_at(b, 0)?;
            let fields = [Field::new("key", map.key, false), Field::new("value", map.value, map.value_contains_null)];
            Ok(b.args[0].clone().relabel(DataType::array(DataType::structure(fields), false)))
        });
}

/// `element_at` on a map. Unlike `map[key]`, it may widen the keys.
pub(crate) fn bind_element_at(b: &mut Binder<'_>) -> Result<Expr> {
    let map = map_at(b, 0)?;
    let key = tightest(&map.key, &b.arg_type(1), b.settings()).ok_or_else(|| wrong_key(b))?;
    b.coerce(0, &DataType::map(key.clone(), map.value, map.value_contains_null))?;
    b.coerce(1, &key)?;
    bind_lookup(b)
}

fn bind_lookup(b: &Binder<'_>) -> Result<Expr> {
    let map = map_at(b, 0)?;
    require_orderable(b, &map.key)?;
    let kernel = columns(move |call| {
        let maps = ListArg::new(&call.args[0]);
        let keys = ListArg { lists: keys_of(&maps.lists), ..maps };
        take_present(maps.lists.values(), find(&keys, &call.args[1], &map.key, call.rows)?)
    });
    Ok(b.apply(map.value, kernel).nullable(true))
}

fn wrong_key(b: &Binder<'_>) -> Error {
    different_types(b, DATATYPE_MISMATCH::MAP_FUNCTION_DIFF_TYPES, "a map and a value of the type of its keys")
}

/// A kernel that gives arrays of the keys or of the values.
fn part(choose: fn(&Lists) -> &ArrayRef) -> KernelRef {
    infallible_columns(move |call| call.lists(0).map(|maps| maps.with_elements(choose(&maps).clone())))
}

//! Lambdas on each entry of a map.

use foldhash::HashMap;
use selex_expr::order::RowKeys;
use selex_expr::prelude::*;
use selex_types::coercion::{may_become_null, wider_type};
use selex_types::condition::DATATYPE_MISMATCH;

use super::bind_condition;
use crate::checks::{different_types, map_at, require_orderable};
use crate::lists::{ABSENT, Picks, element_type, is_true, keep, take_present};
use crate::maps::{map_type, with_unique_keys};

pub(super) fn register(r: &mut Registry) {
    r.function("map_filter", "The entries for whose key and value `condition` is true.")
        .example("map_filter(map('a', 1, 'b', 2), (k, v) -> v > 1)", "{b -> 2}")
        .generic([("map", ANY), ("condition", LAMBDA)], |b| {
            bind_condition(b, &key_and_value(b)?)?;
            let kernel = columns(|call| on_entries(call).and_then(|(maps, verdicts)| keep(&maps, &is_true(&verdicts))));
            Ok(b.apply(b.arg_type(0), kernel))
        });

    r.function("transform_keys", "`map` with the keys that `function` gives for each key and value.")
        .known_as(Builtin::TransformKeys)
        .example("transform_keys(map('a', 1), (k, v) -> upper(k))", "{A -> 1}")
        .generic([("map", ANY), ("function", LAMBDA)], |b| {
            let map = map_at(b, 0)?;
            let body = b.lambda(1, &key_and_value(b)?)?;
            let kernel = columns(|call| {
                let (maps, keys) = on_entries(call)?;
                with_unique_keys(call, maps.offsets.clone(), &keys, maps.values())
            });
            Ok(b.apply(map_type(body.data_type().clone(), map.value, map.value_contains_null)?, kernel))
        });

    r.function("transform_values", "`map` with the values that `function` gives for each key and value.")
        .known_as(Builtin::TransformValues)
        .example("transform_values(map('a', 1), (k, v) -> v + 1)", "{a -> 2}")
        .generic([("map", ANY), ("function", LAMBDA)], |b| {
            let map = map_at(b, 0)?;
            let body = b.lambda(1, &key_and_value(b)?)?;
            let kernel = columns(|call| {
                let (maps, values) = on_entries(call)?;
                Ok(layout::map(maps.offsets.clone(), maps.keys().clone(), values, call.nulls()))
            });
            Ok(b.apply(DataType::map(map.key, body.data_type().clone(), body.is_nullable()), kernel))
        });

    r.function("map_zip_with", "For each key of either map, what `function` gives for it and its two values.")
        .example("map_zip_with(map('a', 1), map('a', 2, 'b', 3), (k, x, y) -> nvl(x, 0) + y)", "{a -> 3, b -> 3}")
        .generic([("left", ANY), ("right", ANY), ("function", LAMBDA)], bind_zip);
}

fn key_and_value(b: &Binder<'_>) -> Result<[(DataType, bool); 2]> {
    map_at(b, 0).map(|map| [(map.key, false), (map.value, map.value_contains_null)])
}

/// The first argument, and what the lambda gives for each of its entries.
fn on_entries(call: &mut Call<'_>) -> Result<(Lists, ArrayRef)> {
    let maps = call.lists(0)?;
    let results = call.lambda_on_elements(1, &maps, maps.elements.as_struct().columns())?;
    Ok((maps, results))
}

fn bind_zip(b: &mut Binder<'_>) -> Result<Expr> {
    let left = map_at(b, 0)?;
    let right = map_at(b, 1)?;
    let key = wider_type(&left.key, &right.key, b.settings())
        .filter(|key| !may_become_null(&left.key, key) && !may_become_null(&right.key, key))
        .ok_or_else(|| {
            different_types(b, DATATYPE_MISMATCH::MAP_ZIP_WITH_DIFF_TYPES, "two maps with keys of one type")
        })?;
    require_orderable(b, &key)?;
    for (position, map) in [&left, &right].into_iter().enumerate() {
        b.coerce(position, &DataType::map(key.clone(), map.value.clone(), map.value_contains_null))?;
    }
    let body = b.lambda(2, &[(key.clone(), false), (left.value, true), (right.value, true)])?;
    Ok(b.apply(DataType::map(key, body.data_type().clone(), body.is_nullable()), columns(zip)))
}

/// `map_zip_with`. A hash table pairs the keys of a row's two maps, and the lambda then runs once for all rows.
fn zip(call: &mut Call<'_>) -> Result<ArrayRef> {
    let sides = [call.lists(0)?, call.lists(1)?];
    let keys = layout::concat(&[sides[0].keys().clone(), sides[1].keys().clone()])?;
    let encoded = RowKeys::of(&keys, element_type(call.result_type()))?;
    // Where the keys of each side start in `keys`.
    let bases = [0, sides[0].elements.len()];
    // For each distinct key of a row, where its first value is on each side.
    let mut values = [Vec::new(), Vec::new()];
    let mut slots = HashMap::default();
    let picks = Picks::collect(call, |_, row, positions| {
        slots.clear();
        // Clearing costs as much as the table is large, so one long map must not leave it so.
        slots.shrink_to(64);
        for (side, (maps, base)) in sides.iter().zip(bases).enumerate() {
            for at in maps.range(row) {
                let slot = *slots.entry(encoded.get(base + at)).or_insert_with(|| {
                    positions.push((base + at) as u32);
                    values[0].push(ABSENT);
                    values[1].push(ABSENT);
                    positions.len() - 1
                });
                values[side][slot] = values[side][slot].min(at as u32);
            }
        }
        Ok(())
    })?;
    let keys = Lists { offsets: picks.offsets, elements: layout::take(&keys, picks.positions)?, nulls: None };
    let [left, right] = values;
    let parameters =
        [keys.elements.clone(), take_present(sides[0].values(), left)?, take_present(sides[1].values(), right)?];
    let results = call.lambda_on_elements(2, &keys, &parameters)?;
    Ok(layout::map(keys.offsets, keys.elements, results, call.nulls()))
}

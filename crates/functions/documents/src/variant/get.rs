//! Takes typed values out of variants: `variant_get`, and the cast.
//!
//! Arrays and objects are taken apart level by level. The scalars that remain are sorted by their own types, and each
//! group goes through the ordinary cast, which the call carries as a lambda.

use parquet_variant::Variant;
use selex_expr::kernel::Owners;
use selex_expr::prelude::*;
use selex_formats::columns::{Builder, Variants};
use selex_formats::variant::Writer;
use selex_text::variant::{members, write_variant};
use selex_text::zone::Zone;
use selex_types::coercion::can_cast;
use selex_types::condition::{DATATYPE_MISMATCH, INVALID_VARIANT_CAST, INVALID_VARIANT_GET_PATH};
use selex_types::with_stack;

use super::groups::{Groups, SOURCES};
use super::live_variants;
use super::path::{Paths, Step};
use crate::arguments;

const BAD_PATH: Fault =
    Fault::fatal(INVALID_VARIANT_GET_PATH, "{1} is not a path. Write `$`, then any of `.key`, `['key']` and `[0]`.");

pub(super) fn register(r: &mut Registry) {
    r.function(
        "variant_get",
        "The part of `v` at `path`, cast to `type`. NULL if there is none. Also written `v:a.b[0]`.",
    )
    .known_as(Builtin::VariantGet)
    .example(r#"variant_get(parse_json('{"qty": ["7"]}'), '$.qty[0]', 'int') + 1"#, "8")
    .generic([("v", VARIANT.exact()), ("path", STRING.exact()), ("type", ANY.optional())], |b| {
        let to = if b.args.len() > 2 { arguments::schema(b, 2)? } else { DataType::Variant };
        if !can_cast(&DataType::Variant, &to, CastMode::Ansi) {
            bail!(DATATYPE_MISMATCH::CAST_WITHOUT_SUGGESTION, "A variant cannot be cast to {to}.");
        }
        b.spell("{name}({0}, {1})");
        Ok(bind(b, b.args[..2].to_vec(), &to.as_nullable(), b.mode() == Mode::Try)?.nullable(true))
    });
    r.function("try_variant_get", "Like `variant_get`, but NULL for each value that cannot be cast.")
        .example(r#"try_variant_get(parse_json('[1, "x"]'), '$', 'array<int>')"#, "[1, NULL]")
        .attempts("variant_get");
}

/// The cast to `to` of `args`: a variant, and perhaps a path into it.
pub(super) fn bind(b: &Binder<'_>, mut args: Vec<Expr>, to: &DataType, is_lenient: bool) -> Result<Expr> {
    let has_path = args.len() > 1;
    let mut casts = Vec::new();
    for leaf in leaves(to) {
        let mut positions = [None; SOURCES.len()];
        for (position, source) in positions.iter_mut().zip(SOURCES) {
            if can_cast(&source, &leaf, CastMode::Ansi) {
                let scalar = Expr::variable(source, true);
                *position = Some(args.len());
                args.push(Expr::lambda(
                    std::slice::from_ref(&scalar),
                    b.cast_in(CastMode::Try, scalar.clone(), &leaf)?,
                ));
            }
        }
        casts.push((leaf, positions));
    }
    let zone = Zone::of(b.settings())?;
    let kernel = columns(move |call| {
        let args = call.args;
        let variants = call.flat(0)?;
        let mut found = live_variants(call, &variants);
        if has_path {
            follow(&mut found, Paths::new(&args[1]), call);
        }
        let to = call.result_type();
        let owners = Vec::from_iter(0..call.rows as u32);
        VariantCaster { call, casts: &casts, is_lenient, zone }.cast(&found, &owners, to)
    });
    Ok(b.apply_to(args, to.clone(), kernel))
}

/// The distinct scalar types in `data_type`.
fn leaves(data_type: &DataType) -> Vec<DataType> {
    let mut found = Vec::new();
    let mut pending = vec![data_type];
    while let Some(part) = pending.pop() {
        match part {
            DataType::Array(array) => pending.push(&array.element),
            // The keys of a map are those of an object, and need no cast.
            DataType::Map(map) => pending.push(&map.value),
            DataType::Struct(fields) => pending.extend(fields.iter().map(|field| &field.data_type)),
            DataType::Variant => {}
            scalar if found.contains(scalar) => {}
            scalar => found.push(scalar.clone()),
        }
    }
    found
}

/// Replaces each of `variants` by its part at the row's path, or by `None` if it has none.
fn follow(variants: &mut [Option<Variant>], mut paths: Paths, call: &mut Call<'_>) {
    for (row, variant) in variants.iter_mut().enumerate() {
        let Some(steps) = paths.get(row) else {
            call.fail(row, &BAD_PATH);
            *variant = None;
            continue;
        };
        for step in steps {
            *variant = variant.take().and_then(|container| match *step {
                Step::Key(key) => container.get_object_field(key),
                Step::Index(index) => container.get_list_element(index),
            });
        }
    }
}

struct VariantCaster<'c, 'a> {
    call: &'c mut Call<'a>,
    /// For each scalar type in the result, the position of the cast to it from each of [`SOURCES`].
    casts: &'c [(DataType, [Option<usize>; SOURCES.len()])],
    /// What cannot be cast is NULL, and does not fail its row.
    is_lenient: bool,
    zone: Zone,
}

impl VariantCaster<'_, '_> {
    /// A column of `variants`, each of which belongs to that row of the call which `owners` has for it.
    fn cast(&mut self, variants: &[Option<Variant>], owners: &[u32], to: &DataType) -> Result<ArrayRef> {
        let values = with_stack(|| match to {
            DataType::Variant => copy(variants),
            DataType::Struct(fields) => self.structs(variants, owners, fields),
            DataType::Array(of) => self.lists(variants, owners, &of.element, false),
            DataType::Map(of) => self.lists(variants, owners, &of.value, true),
            _ => self.scalars(variants, owners, to),
        })?;
        if self.is_lenient {
            return Ok(values);
        }
        // A value that became NULL could not be cast.
        for (at, variant) in variants.iter().enumerate() {
            if values.is_null(at)
                && let Some(variant) = variant
                && !matches!(variant, Variant::Null)
            {
                self.call.fail_with(owners[at] as usize, |_| invalid_cast(variant, to, self.zone));
            }
        }
        Ok(values)
    }

    fn structs(&mut self, variants: &[Option<Variant>], owners: &[u32], fields: &StructType) -> Result<ArrayRef> {
        let column = |field: &Field| {
            let values: Vec<_> =
                variants.iter().map(|variant| variant.as_ref()?.get_object_field(&field.name)).collect();
            self.cast(&values, owners, &field.data_type)
        };
        let nulls = variants.iter().map(|variant| matches!(variant, Some(Variant::Object(_)))).collect();
        Ok(layout::structure(fields.iter().map(column).collect::<Result<_>>()?, Some(nulls), variants.len()))
    }

    fn lists(
        &mut self,
        variants: &[Option<Variant>],
        owners: &[u32],
        item: &DataType,
        is_map: bool,
    ) -> Result<ArrayRef> {
        let mut keys = BytesBuilder::default();
        let mut items = Vec::new();
        let mut item_owners = Vec::new();
        let mut lengths = Vec::with_capacity(variants.len());
        for (variant, &owner) in variants.iter().zip(owners) {
            lengths.push(match variant {
                Some(Variant::List(list)) if !is_map => {
                    items.extend(list.iter().map(Some));
                    Some(list.len())
                }
                Some(Variant::Object(object)) if is_map => {
                    for (key, value) in members(object) {
                        keys.push(key.as_bytes());
                        items.push(Some(value));
                    }
                    Some(object.len())
                }
                _ => None,
            });
            item_owners.resize(items.len(), owner);
        }
        let offsets = OffsetBuffer::from_lengths(lengths.iter().map(|length| length.unwrap_or(0)));
        let nulls = Some(lengths.iter().map(Option::is_some).collect());
        let items = self.cast(&items, &item_owners, item)?;
        Ok(if is_map {
            layout::map(offsets, keys.into_strings(None)?, items, nulls)
        } else {
            layout::list(offsets, items, nulls)
        })
    }

    fn scalars(&mut self, variants: &[Option<Variant>], owners: &[u32], to: &DataType) -> Result<ArrayRef> {
        /// One more group has the values that cannot be cast at all.
        const NONE: usize = SOURCES.len();
        let mut groups = Groups::new();
        let mut group_owners = [const { Vec::new() }; NONE + 1];
        // For each variant, its group and its position there.
        let mut picks = Vec::with_capacity(variants.len());
        for (variant, &owner) in variants.iter().zip(owners) {
            let group = variant
                .as_ref()
                .and_then(|variant| groups.push(variant, to, self.zone))
                .map_or(NONE, |source| source as usize);
            picks.push((group, group_owners[group].len()));
            group_owners[group].push(owner);
        }
        let casts = self.casts.iter().find(|(leaf, _)| leaf == to).map_or([None; NONE], |(_, casts)| *casts);
        let mut results = Vec::new();
        let mut result_of_group = [0; NONE + 1];
        for (group, owners) in group_owners.iter().enumerate().filter(|(_, owners)| !owners.is_empty()) {
            result_of_group[group] = results.len();
            results.push(match casts.get(group).copied().flatten() {
                Some(cast) => self.call.lambda(cast, &[groups.finish(group)?], &Owners::Rows(owners), None)?,
                None => layout::all_null(to, owners.len()),
            });
        }
        for (group, _) in &mut picks {
            *group = result_of_group[*group];
        }
        match &results[..] {
            [] => Ok(layout::all_null(to, 0)),
            [only] => Ok(only.clone()),
            _ => layout::interleave(&results, &picks),
        }
    }
}

fn copy(variants: &[Option<Variant>]) -> Result<ArrayRef> {
    let mut column = Variants::default();
    let mut writer = Writer::default();
    for variant in variants {
        match variant {
            Some(variant) => writer.push(&mut column, variant),
            None => column.push_null(),
        }
    }
    column.finish()
}

fn invalid_cast(variant: &Variant, to: &DataType, zone: Zone) -> Error {
    let mut json = Vec::new();
    write_variant(&mut json, variant, zone);
    let json: String = String::from_utf8_lossy(&json).chars().take(200).collect();
    error!(
        INVALID_VARIANT_CAST,
        "The variant {json} cannot be cast to {to}. Use `try_cast` or `try_variant_get` to get NULL instead."
    )
    .with_value(json)
}

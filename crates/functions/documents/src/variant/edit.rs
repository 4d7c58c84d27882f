//! The functions that give a changed copy of a variant.
//!
//! A variant's encoding has the offsets of its children in front of them, so it cannot be changed in place. Each of
//! these functions writes it anew: it copies what is off the path as it is, and goes down only along the path.

use parquet_variant::Variant;
use selex_expr::prelude::*;
use selex_formats::variant::{Container, Writer, children};
use selex_text::variant::VariantColumn;
use selex_types::condition::{
    INVALID_VARIANT_PATH, VARIANT_DUPLICATE_KEY, VARIANT_PATH_TYPE_MISMATCH, VARIANT_SIZE_LIMIT,
};
use selex_types::with_stack;

use super::path::{Paths, Step};
use super::{Outcome, write_each};

/// The most nulls that one change may add to fill the gaps in arrays.
const MAX_GAP: usize = 1 << 20;

const BAD_PATH: Fault = Fault::fatal(
    INVALID_VARIANT_PATH,
    "A path must lead to a part of the variant. Write `$`, then any of `.key`, `['key']` and `[0]`.",
);
const WRONG_KIND: Fault =
    Fault::new(VARIANT_PATH_TYPE_MISMATCH, "The path {1} needs an object or an array where {0} has something else.");
const DUPLICATE_KEY: Fault = Fault::new(VARIANT_DUPLICATE_KEY, "{0} already has {1}. Use `variant_set` to replace it.");
const TOO_LARGE: Fault = Fault::fatal(VARIANT_SIZE_LIMIT, "The index in {1} is too far past the end of its array.");

/// What is done at the end of a path.
#[derive(Clone, Copy, PartialEq)]
enum Change {
    Set,
    /// Like `Set`, but it makes nothing that is missing.
    Replace,
    Insert,
    Append,
    Delete,
}

pub(super) fn register(r: &mut Registry) {
    let params = || vec![("v", VARIANT.exact()), ("path", STRING.exact()), ("val", ANY)];
    r.function("variant_set", "`v` with `val` at `path`. What is missing on the way is made if `create_if_missing`.")
        .takes_named_arguments()
        .example(r#"variant_set(parse_json('{"a": 1}'), '$.b.c', 2)"#, r#"{"a":1,"b":{"c":2}}"#)
        .generic([params(), vec![("create_if_missing", BOOLEAN.exact().default(true))]].concat(), |b| {
            bind(b, Change::Set)
        });
    r.function("try_variant_set", "Like `variant_set`, but NULL where the path does not fit the variant.")
        .takes_named_arguments()
        .example("try_variant_set(parse_json('[1]'), '$.a', 2)", "NULL")
        .attempts("variant_set");
    r.function("variant_insert", "`v` with `val` as a new member, or as a new element before the one at `path`.")
        .example("variant_insert(parse_json('[1, 3]'), '$[1]', 2)", "[1,2,3]")
        .generic(params(), |b| bind(b, Change::Insert));
    r.function("try_variant_insert", "Like `variant_insert`, but NULL where the path does not fit or the key exists.")
        .example(r#"try_variant_insert(parse_json('{"a": 1}'), '$.a', 2)"#, "NULL")
        .attempts("variant_insert");
    r.function("variant_array_append", "`v` with `val` at the end of the array at `path`.")
        .example(r#"variant_array_append(parse_json('{"a": [1]}'), '$.a', 'x')"#, r#"{"a":[1,"x"]}"#)
        .generic(params(), |b| bind(b, Change::Append));
    r.function("try_variant_array_append", "Like `variant_array_append`, but NULL where `path` is not an array.")
        .example("try_variant_array_append(parse_json('1'), '$', 2)", "NULL")
        .attempts("variant_array_append");

    r.function("variant_delete", "`v` without the part at each path, one after the other. NULL paths are ignored.")
        .example(r#"variant_delete(parse_json('{"a": [1, 2], "b": 3}'), '$.a[0]', '$.b')"#, r#"{"a":[2]}"#)
        .generic([("v", VARIANT.exact()), ("path", STRING.exact()), ("paths", STRING.exact().repeated())], |b| {
            let mut variant = b.args[0].clone();
            for path in &b.args[1..] {
                variant = b.apply_to(vec![variant, path.clone()], VARIANT, columns(delete)).sees_nulls();
            }
            Ok(variant.nullable(b.args[0].is_nullable()))
        });
    r.function("variant_strip_nulls", "`v` without the members that are null, nor such elements if `include_arrays`.")
        .takes_named_arguments()
        .example(r#"variant_strip_nulls(parse_json('{"a": null, "b": [1, null]}'))"#, r#"{"b":[1]}"#)
        .overload(
            [("v", VARIANT.exact()), ("include_arrays", BOOLEAN.exact().default(true))],
            VARIANT,
            columns(|call| {
                let args = call.args;
                edit_each(call, |out, variant, row| {
                    strip_nulls(out, variant, flag(&args[1], row));
                    Ok(())
                })
            }),
        );
}

fn bind(b: &mut Binder<'_>, change: Change) -> Result<Expr> {
    let nullable = b.args.iter().any(Expr::is_nullable);
    b.coerce(2, &DataType::Variant)?;
    let edited = b.apply(VARIANT, columns(move |call| put(call, change))).nullable(nullable);
    Ok(if b.mode() == Mode::Try { edited.or_null() } else { edited })
}

/// Has `edit` write a variant in place of each one in the first argument.
fn edit_each(call: &mut Call<'_>, mut edit: impl FnMut(&mut Writer, &Variant, usize) -> Outcome) -> Result<ArrayRef> {
    let variants = &call.args[0];
    call.restrict(variants.nulls(call.rows).as_ref());
    write_each(call, |out, row| edit(out, &variant_at(variants, row), row))
}

fn variant_at(variants: &Vector, row: usize) -> Variant<'_, '_> {
    VariantColumn::new(&variants.array).get(variants.index(row)).unwrap_or(Variant::Null)
}

fn flag(flags: &Vector, row: usize) -> bool {
    flags.array.as_boolean().value(flags.index(row))
}

fn put(call: &mut Call<'_>, change: Change) -> Result<ArrayRef> {
    let args = call.args;
    let mut paths = Paths::new(&args[1]);
    edit_each(call, |out, variant, row| {
        let change = if change == Change::Set && !flag(&args[3], row) { Change::Replace } else { change };
        edit(out, variant, paths.get(row), change, &variant_at(&args[2], row))
    })
}

fn delete(call: &mut Call<'_>) -> Result<ArrayRef> {
    let mut paths = Paths::new(&call.args[1]);
    edit_each(call, |out, variant, row| {
        if paths.is_null(row) {
            out.value(variant);
            return Ok(());
        }
        edit(out, variant, paths.get(row), Change::Delete, &Variant::Null)
    })
}

fn edit(out: &mut Writer, variant: &Variant, path: Option<&[Step]>, change: Change, new: &Variant) -> Outcome {
    let path = path.filter(|path| change == Change::Append || !path.is_empty()).ok_or(&BAD_PATH)?;
    Edit { change, new, longest_gap: MAX_GAP / path.len().max(1) }.copy(out, variant, path)
}

struct Edit<'a> {
    change: Change,
    new: &'a Variant<'a, 'a>,
    longest_gap: usize,
}

impl Edit<'_> {
    /// Writes `variant`, with the change at `path`. Only `Append` goes on to the end of a path.
    fn copy(&self, out: &mut Writer, variant: &Variant, path: &[Step]) -> Outcome {
        let is_object = matches!(path, [Step::Key(_), ..]);
        let fits_path =
            if is_object { matches!(variant, Variant::Object(_)) } else { matches!(variant, Variant::List(_)) };
        if !fits_path {
            if self.change != Change::Delete {
                return Err(&WRONG_KIND);
            }
            out.value(variant);
            return Ok(());
        }

        let container = out.open(is_object);
        let mut length = 0;
        let mut is_found = false;
        for (key, child) in children(variant) {
            let step = if is_object { Step::Key(key) } else { Step::Index(length) };
            let is_on_path = path.first() == Some(&step);
            length += 1;
            is_found |= is_on_path;
            match (self.change, path) {
                _ if !is_on_path => out.child(&container, key).value(&child),
                (Change::Set | Change::Replace, [_]) => out.child(&container, key).value(self.new),
                (Change::Insert, [Step::Key(_)]) => return Err(&DUPLICATE_KEY),
                (Change::Insert, [_]) => {
                    out.child(&container, key).value(self.new);
                    out.child(&container, key).value(&child);
                }
                (Change::Delete, [_]) => {}
                _ => with_stack(|| self.copy(out.child(&container, key), &child, &path[1..]))?,
            }
        }
        match self.change {
            Change::Append if path.is_empty() => out.child(&container, "").value(self.new),
            Change::Set | Change::Insert if !is_found => self.create(out, &container, length, path)?,
            _ => {}
        }
        out.close(container);
        Ok(())
    }

    /// Adds `path` to `container`, which has `length` children and not its first step.
    fn create(&self, out: &mut Writer, container: &Container, length: usize, path: &[Step]) -> Outcome {
        let key = match path[0] {
            Step::Key(key) => key,
            Step::Index(index) if index - length > self.longest_gap => return Err(&TOO_LARGE),
            Step::Index(index) => {
                for _ in length..index {
                    out.child(container, "").value(&Variant::Null);
                }
                ""
            }
        };
        out.child(container, key);
        match &path[1..] {
            [] => out.value(self.new),
            rest => {
                let inner = out.open(matches!(rest[0], Step::Key(_)));
                with_stack(|| self.create(out, &inner, 0, rest))?;
                out.close(inner);
            }
        }
        Ok(())
    }
}

fn strip_nulls(out: &mut Writer, variant: &Variant, include_arrays: bool) {
    let is_object = matches!(variant, Variant::Object(_));
    if !is_object && !matches!(variant, Variant::List(_)) {
        return out.value(variant);
    }
    let container = out.open(is_object);
    for (key, child) in children(variant) {
        let is_stripped = matches!(child, Variant::Null) && (is_object || include_arrays);
        if !is_stripped {
            with_stack(|| strip_nulls(out.child(&container, key), &child, include_arrays));
        }
    }
    out.close(container);
}

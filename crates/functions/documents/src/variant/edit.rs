//! The functions that give a changed copy of a variant.

use std::collections::BTreeMap;

use parquet_variant::Variant;
use selex_expr::prelude::*;
use selex_formats::columns::{Builder, Variants};
use selex_types::with_stack;

use super::live_variants;
use super::path::{Paths, Step};
use selex_formats::variant::Tree;

/// The most nulls that one change may add to fill the gaps in arrays.
const MAX_GAP: usize = 1 << 20;

const BAD_PATH: Fault = Fault::fatal(
    "INVALID_VARIANT_PATH",
    "A path must lead to a part of the variant. Write `$`, then any of `.key`, `['key']` and `[0]`.",
);
const WRONG_KIND: Fault =
    Fault::new("VARIANT_PATH_TYPE_MISMATCH", "The path {1} needs an object or an array where {0} has something else.");
const DUPLICATE_KEY: Fault =
    Fault::new("VARIANT_DUPLICATE_KEY", "{0} already has {1}. Use `variant_set` to replace it.");
const TOO_LARGE: Fault = Fault::fatal("VARIANT_SIZE_LIMIT", "The index in {1} is too far past the end of its array.");

type Outcome<T = ()> = Result<T, &'static Fault>;

/// What is done at the end of a path.
#[derive(Clone, Copy)]
enum Change {
    Set,
    Insert,
    Append,
}

pub(super) fn register(r: &mut Registry) {
    let params = || vec![("v", VARIANT.exact()), ("path", STRING.exact()), ("val", ANY)];
    r.function("variant_set", "`v` with `val` at `path`. What is missing on the way is made if `create_if_missing`.")
        .example(r#"variant_set(parse_json('{"a": 1}'), '$.b.c', 2)"#, r#"{"a":1,"b":{"c":2}}"#)
        .generic([params(), vec![("create_if_missing", BOOLEAN.exact().default(true))]].concat(), |b| {
            bind(b, Change::Set)
        });
    r.function("try_variant_set", "Like `variant_set`, but NULL where the path does not fit the variant.")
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
            Ok(b.apply(VARIANT, columns(delete)).sees_nulls().nullable(b.args[0].is_nullable()))
        });
    r.function("variant_strip_nulls", "`v` without the members that are null, nor such elements if `include_arrays`.")
        .example(r#"variant_strip_nulls(parse_json('{"a": null, "b": [1, null]}'))"#, r#"{"b":[1]}"#)
        .overload(
            [("v", VARIANT.exact()), ("include_arrays", BOOLEAN.exact().default(true))],
            VARIANT,
            columns(|call| {
                let (variants, include_arrays) = (call.flat(0)?, call.flat(1)?);
                edit_each(call, &variants, |tree, row| {
                    strip_nulls(tree, include_arrays.as_boolean().value(row));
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

/// Runs `edit` on each live row of `variants`.
fn edit_each<'a>(
    call: &mut Call<'_>,
    variants: &'a ArrayRef,
    mut edit: impl FnMut(&mut Tree<'a>, usize) -> Outcome,
) -> Result<ArrayRef> {
    let mut edited = Variants::default();
    for (row, variant) in live_variants(call, variants).into_iter().enumerate() {
        if let Some(mut tree) = variant.map(Tree::Value) {
            match edit(&mut tree, row) {
                Ok(()) => tree.push_to(&mut edited),
                Err(fault) => call.fail(row, fault),
            }
        }
        edited.pad_to(row + 1);
    }
    edited.finish()
}

fn put(call: &mut Call<'_>, change: Change) -> Result<ArrayRef> {
    let (variants, values, args) = (call.flat(0)?, call.flat(2)?, call.args);
    let (paths, mut values) = (Paths::new(&args[1]), live_variants(call, &values));
    edit_each(call, &variants, |tree, row| {
        let (path, value) = (paths.get(row).ok_or(&BAD_PATH)?, values[row].take().map_or(Tree::NULL, Tree::Value));
        match (change, path.split_last()) {
            (Change::Append, _) => match find(tree, path)?.map(Tree::open) {
                Some(Tree::Array(elements)) => elements.push(value),
                Some(_) => return Err(&WRONG_KIND),
                None => {}
            },
            (_, None) => return Err(&BAD_PATH),
            (Change::Set, _) if args[3].array.as_boolean().value(args[3].index(row)) => *make(tree, path)? = value,
            (Change::Set, _) => find(tree, path)?.into_iter().zip([value]).for_each(|(old, new)| *old = new),
            (Change::Insert, Some((&last, parents))) => match (find(tree, parents)?.map(Tree::open), last) {
                (Some(Tree::Object(members)), Step::Key(key)) if members.contains_key(key) => {
                    return Err(&DUPLICATE_KEY);
                }
                (Some(Tree::Array(elements)), Step::Index(index)) if index < elements.len() => {
                    elements.insert(index, value)
                }
                _ => *make(tree, path)? = value,
            },
        }
        Ok(())
    })
}

fn delete(call: &mut Call<'_>) -> Result<ArrayRef> {
    let (variants, paths) = (call.flat(0)?, call.args[1..].iter().map(Paths::new).collect::<Vec<_>>());
    edit_each(call, &variants, |tree, row| {
        for path in paths.iter().filter(|path| !path.is_null(row)) {
            let (last, parents) = path.get(row).and_then(<[Step]>::split_last).ok_or(&BAD_PATH)?;
            match (find(tree, parents).ok().flatten().map(Tree::open), *last) {
                (Some(Tree::Object(members)), Step::Key(key)) => drop(members.remove(key)),
                (Some(Tree::Array(elements)), Step::Index(index)) if index < elements.len() => {
                    drop(elements.remove(index))
                }
                _ => {}
            }
        }
        Ok(())
    })
}

/// The part at `path`, if it is there.
fn find<'t, 'a>(tree: &'t mut Tree<'a>, path: &[Step<'a>]) -> Outcome<Option<&'t mut Tree<'a>>> {
    path.iter().try_fold(Some(tree), |part, step| match (part.map(Tree::open), *step) {
        (Some(Tree::Object(members)), Step::Key(key)) => Ok(members.get_mut(key)),
        (Some(Tree::Array(elements)), Step::Index(index)) => Ok(elements.get_mut(index)),
        (Some(_), _) => Err(&WRONG_KIND),
        (None, _) => Ok(None),
    })
}

/// The part at `path`, which is made, with the containers that lead to it, if it is not there.
fn make<'t, 'a>(mut tree: &'t mut Tree<'a>, path: &[Step<'a>]) -> Outcome<&'t mut Tree<'a>> {
    for (at, step) in path.iter().enumerate() {
        let empty = || match path.get(at + 1) {
            Some(Step::Key(_)) => Tree::Object(BTreeMap::new()),
            _ => Tree::Array(Vec::new()),
        };
        tree = match (tree.open(), *step) {
            (Tree::Object(members), Step::Key(key)) => members.entry(key).or_insert_with(empty),
            (Tree::Array(elements), Step::Index(index)) => match index.checked_sub(elements.len()) {
                None => &mut elements[index],
                Some(gap) if gap > MAX_GAP / path.len() => return Err(&TOO_LARGE),
                Some(_) => {
                    elements.resize_with(index, || Tree::NULL);
                    elements.push_mut(empty())
                }
            },
            _ => return Err(&WRONG_KIND),
        };
    }
    Ok(tree)
}

fn strip_nulls(tree: &mut Tree, include_arrays: bool) {
    let keeps = |part: &mut Tree, may_go: bool| {
        with_stack(|| strip_nulls(part, include_arrays));
        !(may_go && matches!(part, Tree::Value(Variant::Null)))
    };
    match tree.open() {
        Tree::Object(members) => members.retain(|_, value| keeps(value, true)),
        Tree::Array(elements) => elements.retain_mut(|element| keeps(element, include_arrays)),
        Tree::Value(_) => {}
    }
}

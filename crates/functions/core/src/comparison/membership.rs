//! `x IN (a, b, c)`.

use foldhash::HashSet;
use selex_expr::Kind;
use selex_expr::kernel::{pack, vectorized_on};
use selex_expr::order::{Keys, Ordered};
use selex_expr::prelude::*;
use selex_types::Collation;

use super::bytes::equal_bytes;
use super::check_order;

/// Up to this many numbers, a vectorized pass for each beats one hash lookup.
const FEW: usize = 16;
/// The same for strings.
const FEW_STRINGS: usize = 5;

pub(super) fn register(r: &mut Registry) {
    r.function("in", "Whether `x` equals one of `items`. If it equals none and one of them is NULL, so is the result.")
        .known_as(Builtin::In)
        .never_fails()
        .shares_collation()
        .example("2 IN (1, 2.0)", "true")
        .generic([("x", ANY), ("items", ANY.repeated())], bind)
        .spelled("({0} IN ({1..}))");
}

fn bind(b: &mut Binder<'_>) -> Result<Expr> {
    if !b.args.iter().all(|item| item.data_type().same_structure(b.args[0].data_type())) {
        b.unify(..)?;
    }
    check_order(b)?;
    let (value, items) = (&b.args[0], &b.args[1..]);
    let constant = |item: &Expr| if let Kind::Literal { value, .. } = item.kind() { Some(value.clone()) } else { None };
    let result = match items.iter().map(constant).collect::<Option<Vec<_>>>() {
        Some(none) if none.is_empty() => return Ok(Expr::literal(false)),
        Some(constants) => {
            b.apply_to(vec![value.clone()], BOOLEAN, among(&layout::concat(&constants)?, value.data_type())?)
        }
        None => any_equal(b, value, items)?,
    };
    Ok(result.nullable(b.args.iter().any(Expr::is_nullable)))
}

/// `x = a OR x = b OR ...`, as a balanced tree.
fn any_equal(b: &Binder<'_>, value: &Expr, items: &[Expr]) -> Result<Expr> {
    match items.split_at(items.len() / 2) {
        ([], last) => b.call("=", [value.clone(), last[0].clone()]),
        (first, last) => b.call("or", [any_equal(b, value, first)?, any_equal(b, value, last)?]),
    }
}

type Search = Box<dyn Fn(&ArrayRef) -> Result<BooleanBuffer> + Send + Sync>;

fn among(items: &ArrayRef, data_type: &DataType) -> Result<KernelRef> {
    let has_null = items.logical_null_count() > 0;
    let items = match items.logical_nulls() {
        Some(nulls) => layout::filter(items, nulls.inner())?,
        None => items.clone(),
    };
    let search = match data_type {
        DataType::String(Collation::BINARY) | DataType::Binary => bytes(&items),
        _ => match_native!(items, T => numbers::<T>(&items), _ => keys(&items, data_type.clone())?),
    };
    Ok(infallible_columns(move |call| {
        let found = search(&call.flat(0)?)?;
        if has_null {
            call.restrict(Some(&NullBuffer::new(found.clone())));
        }
        Ok(layout::booleans(found, call.nulls()))
    }))
}

fn numbers<T: Ordered<Key: Send + Sync>>(items: &ArrayRef) -> Search {
    let items: HashSet<T::Key> = layout::values::<T>(items).iter().map(|item| item.key()).collect();
    if let Some(search) = (items.len() > FEW).then(|| by_position::<T>(&items)).flatten() {
        return search;
    }
    Box::new(move |array| {
        let values = &layout::values::<T>(array)[..];
        if items.len() > FEW {
            return Ok(BooleanBuffer::collect_bool(values.len(), |row| items.contains(&values[row].key())));
        }
        let mut found = vec![false; values.len()];
        for some in Vec::from_iter(items.iter().copied()).chunks(4) {
            let four: [T::Key; 4] = std::array::from_fn(|at| some[at % some.len()]);
            vectorized_on(
                &mut found,
                #[inline(always)]
                |found| {
                    for (found, value) in found.iter_mut().zip(values) {
                        *found |= four.iter().fold(false, |any, &item| any | (value.key() == item));
                    }
                },
            );
        }
        Ok(pack(&found))
    })
}

/// A table with a slot for every number from the least item to the greatest, if they are near each other.
fn by_position<T: Ordered>(items: &HashSet<T::Key>) -> Option<Search> {
    const WIDEST: usize = 1 << 18;
    let keys = items.iter().map(|&key| key.into() as i64);
    let (least, greatest) = keys.clone().min().zip(keys.clone().max()).filter(|_| size_of::<T>() <= 8)?;
    let beyond = usize::try_from(greatest.abs_diff(least)).ok().filter(|&span| span < WIDEST)? + 1;
    let mut table = vec![false; beyond + 1];
    keys.for_each(|key| table[key.abs_diff(least) as usize] = true);
    Some(Box::new(move |array| {
        let slot = |value: &T| ((value.key().into() as i64).wrapping_sub(least) as u64).min(beyond as u64) as usize;
        let table = &table[..=beyond];
        Ok(pack(&Vec::from_iter(layout::values::<T>(array).iter().map(|value| table[slot(value)]))))
    }))
}

fn bytes(items: &ArrayRef) -> Search {
    if items.len() <= FEW_STRINGS {
        let items: Vec<ArrayRef> = (0..items.len()).map(|row| items.slice(row, 1)).collect();
        return Box::new(move |array| {
            let matches = items.iter().map(|item| equal_bytes(Bytes::new(array), Bytes::new(item)));
            Ok(matches.reduce(|all, more| &all | &more).unwrap_or_else(|| BooleanBuffer::new_unset(array.len())))
        });
    }
    let items: HashSet<Box<[u8]>> = (0..items.len()).map(|row| Bytes::new(items).get(row).into()).collect();
    Box::new(move |array| {
        let values = Bytes::new(array);
        Ok(BooleanBuffer::collect_bool(array.len(), |row| items.contains(values.get(row))))
    })
}

fn keys(items: &ArrayRef, data_type: DataType) -> Result<Search> {
    let keys = Keys::of(items, &data_type)?;
    let items: HashSet<Box<[u8]>> = (0..items.len()).map(|row| keys.get(row).into()).collect();
    Ok(Box::new(move |array| {
        let values = Keys::of(array, &data_type)?;
        Ok(BooleanBuffer::collect_bool(array.len(), |row| items.contains(values.get(row))))
    }))
}

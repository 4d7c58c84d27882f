//! Sorting and reversing an array, and its least and greatest elements.

use std::cmp::Ordering;

use selex_expr::prelude::*;

use crate::checks::orderable_array;
use crate::lists::{Order, element_type, extremes, sorted, take_present};

pub(super) fn register(r: &mut Registry) {
    r.function("sort_array", "`array` in order. NULLs come first if it ascends, and last if it descends.")
        .example("sort_array(array(2, NULL, 1))", "[NULL, 1, 2]")
        .generic([("array", ARRAY), ("ascending", BOOLEAN.exact().constant().default(true))], |b| {
            orderable_array(b)?;
            let order = if b.constant(1)?.as_bool() == Some(false) { Order::Descending } else { Order::Ascending };
            Ok(b.apply(b.arg_type(0), sort_kernel(order)))
        });

    r.function("reverse", "The elements of an array are put in the opposite order.")
        .example("reverse(array(1, 2, 3))", "[3, 2, 1]")
        .generic([("array", ARRAY)], |b| Ok(b.apply(b.arg_type(0), columns(reverse))));

    r.function("array_min", "The least element of `array`. NULLs are skipped.")
        .example("array_min(array(2, NULL, 1))", "1")
        .generic([("array", ARRAY)], |b| bind_extreme(b, Ordering::Less));

    r.function("array_max", "The greatest element of `array`. NULLs are skipped, and NaN is greater than any number.")
        .example("array_max(array(2, NULL, 1))", "2")
        .generic([("array", ARRAY)], |b| bind_extreme(b, Ordering::Greater));
}

/// Sorts the first argument.
pub(crate) fn sort_kernel(order: Order) -> KernelRef {
    columns(move |call| {
        let lists = call.lists(0)?;
        let positions = sorted(&lists, element_type(call.arg_type(0)), order)?;
        Ok(lists.with_elements(layout::take(&lists.elements, positions)?))
    })
}

fn reverse(call: &mut Call<'_>) -> Result<ArrayRef> {
    let lists = call.lists(0)?;
    let mut positions = lists.parents();
    for (at, slot) in positions.iter_mut().enumerate() {
        let row = *slot as usize;
        *slot = lists.offsets[row] as u32 + (lists.offsets[row + 1] as u32 - 1 - at as u32);
    }
    Ok(lists.with_elements(layout::take(&lists.elements, positions)?))
}

fn bind_extreme(b: &mut Binder<'_>, beyond: Ordering) -> Result<Expr> {
    let kernel = columns(move |call| {
        let lists = call.lists(0)?;
        take_present(&lists.elements, extremes(&lists, call.result_type(), beyond)?)
    });
    Ok(b.apply(orderable_array(b)?.element, kernel).nullable(true))
}

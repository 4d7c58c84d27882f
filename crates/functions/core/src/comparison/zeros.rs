//! -0.0 and 0.0 are one key of a grouping, and the group shows it as 0.0.

use selex_expr::order::without_negative_zeros;
use selex_expr::prelude::*;

pub(super) fn register(r: &mut Registry) {
    r.function("normalize_zeros", "`value` with 0.0 for each -0.0 in it, at any depth.")
        .known_as(Builtin::NormalizeZeros)
        .internal()
        .generic([("value", ANY)], |b| {
            Ok(b.apply(b.arg_type(0), infallible_columns(|call| Ok(without_negative_zeros(&call.flat(0)?)))))
        });
}

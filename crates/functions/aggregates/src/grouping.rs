//! The functions that tell the grouping sets of a `ROLLUP` or a `CUBE` apart. The analyzer computes them.

use selex_expr::Role;
use selex_expr::prelude::*;

use crate::declare;

pub(crate) fn register(r: &mut Registry) {
    declare(r, "grouping", "1 if the row's grouping set leaves `key` out, and 0 if it has it.")
        .known_as(Builtin::Grouping)
        .role(Role::Grouping)
        .example("SELECT x, grouping(x) FROM VALUES (7) AS t(x) GROUP BY ROLLUP (x)", "7, 0; NULL, 1")
        .generic([("key", ANY)], |b| Ok(placeholder(b, DataType::Byte)));
    declare(r, "grouping_id", "A bit for each key of `GROUP BY`, set if the row's grouping set leaves it out.")
        .known_as(Builtin::GroupingId)
        .role(Role::Grouping)
        .bare_keywords(&["grouping__id"])
        .example("SELECT grouping_id() FROM VALUES (1, 2) AS t(x, y) GROUP BY ROLLUP (x, y)", "0; 1; 3")
        .generic([("keys", ANY.repeated())], |b| Ok(placeholder(b, DataType::Long)));
}

/// A call that only carries its arguments and its type. The analyzer replaces it by a constant for each grouping set.
fn placeholder(b: &Binder<'_>, returns: DataType) -> Expr {
    b.apply(returns, columns(|_| Err(Error::internal("a grouping function was not replaced")))).volatile()
}

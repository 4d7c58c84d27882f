//! Counting rows.

use selex_expr::aggregate::Dependence;
use selex_expr::kernel::Lane;
use selex_expr::prelude::*;

use crate::fold::Fold;
use crate::rows::Rows;
use crate::{declare, over};

pub(crate) fn register(r: &mut Registry) {
    declare(r, "count", "The number of rows where no argument is NULL. `count(*)` counts all rows.")
        .known_as(Builtin::Count)
        .example(over!("count(x)", "(1), (NULL), (3)"), "2")
        .generic([("value", ANY), ("others", ANY.repeated())], |b| Ok(count(b)));
    declare(r, "count_if", "The number of rows where `condition` is true.")
        .example(over!("count_if(x > 1)", "(1), (2), (3)"), "2")
        .generic([("condition", BOOLEAN)], |b| Ok(Count { only_true: true }.over(b, &*b.args, BIGINT).nullable(false)));
}

/// The number of rows where no argument is NULL.
pub(crate) fn count(b: &Binder<'_>) -> Expr {
    Count { only_true: false }.over(b, &*b.args, BIGINT).nullable(false)
}

struct Count {
    /// Whether a row counts only if its argument is true.
    only_true: bool,
}

impl Fold for Count {
    type State = i64;

    fn empty(&self) -> i64 {
        0
    }

    fn update(&self, args: &[ArrayRef], rows: Rows<'_, Self>) -> Result<()> {
        let rows = rows.without_nulls(args);
        if self.only_true {
            rows.each_value(&bool::read(&args[0]), |count, flag| *count += i64::from(flag));
        } else {
            rows.each_count(|count, more| *count += more as i64);
        }
        Ok(())
    }

    fn merge(&self, count: &mut i64, later: &i64) -> Result<()> {
        *count += later;
        Ok(())
    }

    fn finish(&self, counts: &[i64]) -> Result<ArrayRef> {
        Ok(layout::primitive(counts.to_vec(), None))
    }

    fn dependence(&self) -> Dependence {
        Dependence::None
    }

    fn state_type(&self) -> Option<DataType> {
        Some(DataType::Long)
    }

    fn import(&self, counts: &ArrayRef, rows: Rows<'_, Self>) -> Result<()> {
        rows.each_value(layout::values::<i64>(counts), |count, more| *count += more);
        Ok(())
    }
}

//! Comparing two columns of one type, in [Spark's order](selex_expr::order).

use std::cmp::Ordering;

use selex_expr::kernel::Narrow;
use selex_expr::order::{Keys, Ordered};
use selex_expr::prelude::*;
use selex_text::decimal::NARROW_PRECISION;
use selex_types::Collation;

use super::bytes::{equal_bytes, ordered_bytes};
use crate::logic::present;

/// The orderings of left and right for which a comparison is true.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Test {
    less: bool,
    equal: bool,
    greater: bool,
}

impl Test {
    pub(super) const LESS: Test = Test { less: true, equal: false, greater: false };
    pub(super) const EQUAL: Test = Test { less: false, equal: true, greater: false };
    pub(super) const GREATER: Test = Test { less: false, equal: false, greater: true };

    pub(super) const fn or_equal(self) -> Test {
        Test { equal: true, ..self }
    }

    /// The same test, with its sides exchanged.
    fn mirrored(self) -> Test {
        Test { less: self.greater, greater: self.less, ..self }
    }

    pub(super) fn holds(self, ordering: Ordering) -> bool {
        self.passes(ordering, Ordering::Equal)
    }

    /// It has no branch, so one loop serves every operator.
    #[inline(always)]
    pub(super) fn passes<K: Ord>(self, left: K, right: K) -> bool {
        let (less, equal) = (left < right, left == right);
        (self.less & less) | (self.equal & equal) | (self.greater & !(less | equal))
    }
}

/// Compares the two arguments on every row. What it gives beside a NULL means nothing.
pub(super) fn compare(call: &mut Call<'_>, test: Test) -> Result<ArrayRef> {
    let (left, right) = (&call.args[0], &call.args[1]);
    let bits = match call.arg_type(0) {
        DataType::Boolean => return Ok(call.infallible(move |left: bool, right: bool| test.passes(left, right))),
        DataType::Decimal(digits) if digits.precision <= NARROW_PRECISION => {
            return Ok(call.infallible(move |left: Narrow, right: Narrow| test.passes(left.get(), right.get())));
        }
        DataType::String(Collation::BINARY) | DataType::Binary => {
            let (column, other, test) = if left.is_constant { (1, left, test.mirrored()) } else { (0, right, test) };
            let column = call.flat(column)?;
            let (column, other) = (Bytes::new(&column), Bytes::new(&other.array));
            if test == Test::EQUAL { equal_bytes(column, other) } else { ordered_bytes(column, other, test) }
        }
        data_type => {
            match_native!(left.array, T => return Ok(call.infallible(move |a: T, b: T| test.passes(a.key(), b.key()))), _ => {
                let (a, b) = (Keys::of(&left.array, data_type)?, Keys::of(&right.array, data_type)?);
                BooleanBuffer::collect_bool(call.rows, |row| test.holds(a.get(left.index(row)).cmp(b.get(right.index(row)))))
            })
        }
    };
    Ok(layout::booleans(bits, call.nulls()))
}

pub(super) fn null_safe_equal(call: &mut Call<'_>) -> Result<ArrayRef> {
    let equal = compare(call, Test::EQUAL)?;
    if call.args.iter().all(|arg| arg.array.logical_null_count() == 0) {
        return Ok(equal);
    }
    let (left, right) = (present(&call.args[0], call.rows), present(&call.args[1], call.rows));
    let bits = &(&(&left & &right) & equal.as_boolean().values()) | &!&(&left | &right);
    Ok(layout::booleans(bits, call.nulls()))
}

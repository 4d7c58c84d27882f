//! The state of a sum or an average, and the numbers that it is kept in.

use num_traits::AsPrimitive;
use selex_expr::kernel::Lane;
use selex_expr::prelude::*;
use selex_text::decimal;

// Without the padding that an `i128` asks for, more groups stay in cache.
#[derive(Clone, Copy, Default)]
#[repr(C, packed(8))]
pub(crate) struct RunningSum<S> {
    pub(crate) sum: S,
    /// With [`OVERFLOWED`] set if the sum ever did, which keeps this within 16 bytes for a sum of 64 bits.
    pub(crate) count: u64,
}

pub(crate) const OVERFLOWED: u64 = 1 << 63;

impl<S: Sum> RunningSum<S> {
    #[inline(always)]
    pub(crate) fn merge(&mut self, later: RunningSum<S>) {
        let (sum, overflowed) = self.sum.plus(later.sum);
        let had_overflowed = (self.count | later.count) & OVERFLOWED != 0;
        let flag = if had_overflowed || overflowed { OVERFLOWED } else { 0 };
        *self = RunningSum { sum, count: self.count.wrapping_add(later.count) | flag };
    }
}

/// A number that a sum is kept in.
pub(crate) trait Sum: Lane + Send + Sync + AsPrimitive<i128> {
    /// Whether the exact total of a block of rows can be added at once.
    const HOLDS_ANY_I64: bool;

    fn data_type() -> DataType;

    fn from_i64(total: i64) -> Self;

    /// The low and the high 64 bits of an integer.
    #[inline(always)]
    fn halves(self) -> (i64, i64) {
        let wide: i128 = self.as_();
        (wide as i64, (wide >> 64) as i64)
    }

    /// The wrapped sum, and whether it overflowed.
    fn plus(self, other: Self) -> (Self, bool);
}

impl Sum for i32 {
    const HOLDS_ANY_I64: bool = false;

    fn data_type() -> DataType {
        DataType::Int
    }

    fn from_i64(total: i64) -> i32 {
        total as i32
    }

    #[inline(always)]
    fn plus(self, other: i32) -> (i32, bool) {
        self.overflowing_add(other)
    }
}

impl Sum for i64 {
    const HOLDS_ANY_I64: bool = true;

    fn data_type() -> DataType {
        DataType::Long
    }

    fn from_i64(total: i64) -> i64 {
        total
    }

    #[inline(always)]
    fn plus(self, other: i64) -> (i64, bool) {
        self.overflowing_add(other)
    }
}

impl Sum for f64 {
    const HOLDS_ANY_I64: bool = false;

    fn data_type() -> DataType {
        DataType::Double
    }

    fn from_i64(total: i64) -> f64 {
        total as f64
    }

    #[inline(always)]
    fn plus(self, other: f64) -> (f64, bool) {
        (self + other, false)
    }
}

/// The digits of decimals. Only 38 digits are checked for, as a narrower result has ten more than its values.
impl Sum for i128 {
    const HOLDS_ANY_I64: bool = true;

    fn data_type() -> DataType {
        DataType::Decimal(DecimalType::new(DecimalType::MAX_PRECISION, 0))
    }

    fn from_i64(total: i64) -> i128 {
        total.into()
    }

    #[inline(always)]
    fn plus(self, other: i128) -> (i128, bool) {
        // A sum that wraps 128 bits still has more than 38 digits.
        let sum = self.wrapping_add(other);
        (sum, !decimal::fits(sum, DecimalType::MAX_PRECISION))
    }
}

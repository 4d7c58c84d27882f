//! Counts, sums and averages.

use std::marker::PhantomData;

use num_traits::AsPrimitive;
use selex_expr::kernel::Lane;
use selex_expr::prelude::*;
use selex_text::decimal::{self, POWERS_F64, Rounding};
use selex_types::condition::{
    ARITHMETIC_OVERFLOW, Condition, INTERVAL_ARITHMETIC_OVERFLOW, NUMERIC_VALUE_OUT_OF_RANGE,
};

use crate::fold::{Fold, Rows, column};
use crate::{declare, over};

pub(crate) fn register(r: &mut Registry) {
    declare(r, "count", "The number of rows where no argument is NULL. `count(*)` counts all rows.")
        .known_as(Builtin::Count)
        .example(over!("count(x)", "(1), (NULL), (3)"), "2")
        .generic([("value", ANY), ("others", ANY.repeated())], |b| Ok(count(b)));
    declare(r, "count_if", "The number of rows where `condition` is true.")
        .example(over!("count_if(x > 1)", "(1), (2), (3)"), "2")
        .generic([("condition", BOOLEAN)], |b| Ok(Count { only_true: true }.over(b, &*b.args, BIGINT).nullable(false)));

    let value = || [("value", one_of([NUMERIC, YEAR_MONTH, DAY_TIME]))];
    declare(r, "sum", "The sum of the numbers or intervals.")
        .example(over!("sum(x)", "(1), (NULL), (3)"), "4")
        .generic(value(), |b| Ok(sum(b)));
    declare(r, "try_sum", "Like `sum`, but NULL if it overflows.")
        .example(over!("try_sum(x)", "(9223372036854775807), (1)"), "NULL")
        .attempts("sum");
    declare(r, "avg", "The mean of the numbers or intervals.")
        .alias("mean")
        .example(over!("avg(x)", "(1), (NULL), (4)"), "2.5")
        .generic(value(), |b| Ok(average(b)));
    declare(r, "try_avg", "Like `avg`, but NULL if it overflows.")
        .example(over!("try_avg(x)", "(INTERVAL 2147483647 MONTHS), (INTERVAL 1 MONTH)"), "NULL")
        .attempts("avg");
}

/// The number of rows where no argument is NULL.
pub(crate) fn count(b: &Binder<'_>) -> Expr {
    Count { only_true: false }.over(b, &*b.args, BIGINT).nullable(false)
}

fn sum(b: &Binder<'_>) -> Expr {
    let own = b.arg_type(0);
    match own {
        DataType::Byte => summed::<i8, i64>(b, DataType::Long),
        DataType::Short => summed::<i16, i64>(b, DataType::Long),
        DataType::Int => summed::<i32, i64>(b, DataType::Long),
        DataType::Long | DataType::DayTimeInterval(..) => summed::<i64, i64>(b, own),
        DataType::YearMonthInterval(..) => summed::<i32, i32>(b, own),
        DataType::Decimal(own) => summed::<i128, i128>(b, DataType::Decimal(widened(own, 10, 0))),
        DataType::Float => summed::<f32, f64>(b, DataType::Double),
        _ => summed::<f64, f64>(b, DataType::Double),
    }
}

/// The mean of the first argument, over the rows where no argument is NULL.
pub(crate) fn average(b: &Binder<'_>) -> Expr {
    fn of_numbers<I: Lane + AsPrimitive<S>, S: Sum + AsPrimitive<f64>>(b: &Binder<'_>) -> Expr {
        totalled::<I, S, _>(b, DataType::Double, |sum, count| Some(sum.as_() / count as f64))
    }
    let rounded = |sum: i128, count: u64| decimal::divide_rounded(sum, count.into(), Rounding::HalfUp);
    match b.arg_type(0) {
        DataType::Byte => of_numbers::<i8, i64>(b),
        DataType::Short => of_numbers::<i16, i64>(b),
        DataType::Int => of_numbers::<i32, i64>(b),
        DataType::Long => of_numbers::<i64, f64>(b),
        DataType::Float => of_numbers::<f32, f64>(b),
        DataType::YearMonthInterval(..) => totalled::<i32, i32, _>(b, DataType::YEAR_TO_MONTH, move |sum, count| {
            Some(rounded(sum.into(), count) as i32)
        }),
        DataType::DayTimeInterval(..) => totalled::<i64, i64, _>(b, DataType::DAY_TO_SECOND, move |sum, count| {
            Some(rounded(sum.into(), count) as i64)
        }),
        DataType::Decimal(own) => {
            let mean = widened(own, 4, 4);
            totalled::<i128, i128, _>(b, DataType::Decimal(mean), move |sum, count| match mean.precision {
                // Spark divides as doubles when they have enough digits.
                ..=15 => {
                    let quotient = sum as f64 / count as f64 / POWERS_F64[usize::from(own.scale)];
                    decimal::from_f64(quotient, mean.precision, mean.scale)
                }
                _ => decimal::divide(sum, count.into(), mean.scale - own.scale)
                    .filter(|&digits| decimal::fits(digits, mean.precision)),
            })
        }
        _ => of_numbers::<f64, f64>(b),
    }
}

fn widened(own: DecimalType, digits: u8, after_point: u8) -> DecimalType {
    let bounded = |count: u8| count.min(DecimalType::MAX_PRECISION);
    DecimalType::new(bounded(own.precision + digits), bounded(own.scale + after_point))
}

fn summed<I: Lane + AsPrimitive<S>, S: Sum>(b: &Binder<'_>, returns: DataType) -> Expr {
    totalled::<I, S, S>(b, returns, |sum, _| Some(sum))
}

/// Sums values of type `I` as `S`. `result` takes the sum and the count, and is `None` if it does not fit `returns`.
fn totalled<I: Lane + AsPrimitive<S>, S: Sum, O: Lane>(
    b: &Binder<'_>,
    returns: DataType,
    result: impl Fn(S, u64) -> Option<O> + Send + Sync + 'static,
) -> Expr {
    let overflow = match (b.mode(), b.arg_type(0)) {
        (Mode::Try, _) | (Mode::Legacy, DataType::Decimal(_)) => Overflow::Null,
        (_, own) if own.is_ansi_interval() => Overflow::Raise(INTERVAL_ARITHMETIC_OVERFLOW::WITH_SUGGESTION),
        (Mode::Ansi, _) => Overflow::Raise(ARITHMETIC_OVERFLOW),
        (Mode::Legacy, _) => Overflow::Wrap,
    };
    Totals { overflow, result, returns: returns.clone(), types: PhantomData::<fn(I, S)> }.over(b, &*b.args, returns)
}

struct Count {
    only_true: bool,
}

impl Fold for Count {
    type State = i64;

    fn empty(&self) -> i64 {
        0
    }

    fn update(&self, args: &[ArrayRef], rows: Rows<'_, Self>) -> Result<()> {
        let rows = rows.without_nulls(args);
        match self.only_true {
            true => rows.each_value(&bool::read(&args[0]), |count, flag| *count += i64::from(flag)),
            false => rows.each_value(&vec![(); args[0].len()], |count, ()| *count += 1),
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
}

struct Totals<I, S, F> {
    overflow: Overflow,
    result: F,
    returns: DataType,
    types: PhantomData<fn(I, S)>,
}

enum Overflow {
    Raise(Condition),
    Null,
    Wrap,
}

#[derive(Clone, Copy, Default)]
struct Total<S> {
    sum: S,
    /// With [`OVERFLOWED`] set if the sum ever did, which keeps a total of 64 bits within 16 bytes.
    count: u64,
}

const OVERFLOWED: u64 = 1 << 63;

impl<I, S, O, F> Fold for Totals<I, S, F>
where
    I: Lane + AsPrimitive<S>,
    S: Sum,
    O: Lane,
    F: Fn(S, u64) -> Option<O> + Send + Sync + 'static,
{
    type State = Total<S>;

    fn empty(&self) -> Total<S> {
        Total::default()
    }

    fn update(&self, args: &[ArrayRef], rows: Rows<'_, Self>) -> Result<()> {
        // It would take billions of the largest INTs in one group to overflow a BIGINT.
        let can_overflow = size_of::<I>() == size_of::<S>();
        rows.without_nulls(args).each_value(&I::read(&args[0]), |total, value| {
            let (sum, overflowed) = total.sum.plus(value.as_());
            *total = Total { sum, count: (total.count + 1) | if can_overflow & overflowed { OVERFLOWED } else { 0 } };
        });
        Ok(())
    }

    fn merge(&self, total: &mut Total<S>, later: &Total<S>) -> Result<()> {
        let (sum, overflowed) = total.sum.plus(later.sum);
        let flag = (total.count | later.count) & OVERFLOWED | if overflowed { OVERFLOWED } else { 0 };
        *total = Total { sum, count: total.count.wrapping_add(later.count) | flag };
        Ok(())
    }

    fn finish(&self, totals: &[Total<S>]) -> Result<ArrayRef> {
        let mut failure = None;
        let results = column(totals.iter().map(|total| {
            let (count, overflowed) = (total.count & !OVERFLOWED, total.count & OVERFLOWED != 0);
            let fits = !overflowed || matches!(self.overflow, Overflow::Wrap);
            let result = (count > 0 && fits).then(|| (self.result)(total.sum, count)).flatten();
            if let (None, 1.., Overflow::Raise(condition)) = (result, count, &self.overflow) {
                failure.get_or_insert(if fits { NUMERIC_VALUE_OUT_OF_RANGE::WITH_SUGGESTION } else { *condition });
            }
            result
        }));
        match failure {
            None => Ok(results),
            Some(condition) => bail!(
                condition,
                "A sum or an average is too large for {}. Use `try_sum` or `try_avg` to get NULL for it.",
                self.returns
            ),
        }
    }
}

/// A running sum.
trait Sum: Lane + Send + Sync {
    /// The wrapped sum, and whether it overflowed.
    fn plus(self, other: Self) -> (Self, bool);
}

macro_rules! sums {
    ($($sum:ty => |$a:ident, $b:ident| $plus:expr;)*) => {$(
        impl Sum for $sum {
            #[inline(always)]
            fn plus(self, $b: Self) -> (Self, bool) {
                let $a = self;
                $plus
            }
        }
    )*};
}

sums! {
    i32 => |a, b| a.overflowing_add(b);
    i64 => |a, b| a.overflowing_add(b);
    f64 => |a, b| (a + b, false);
    // A sum that wraps is still past 38 digits. One with fewer digits has ten to spare.
    i128 => |a, b| (a.wrapping_add(b), !decimal::fits(a.wrapping_add(b), DecimalType::MAX_PRECISION));
}

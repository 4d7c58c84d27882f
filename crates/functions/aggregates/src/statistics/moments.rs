//! Variance, skewness and kurtosis, by Welford's online method and Pébay's extension of it to higher moments.
//!
//! A group keeps its mean and the sums of the powers of the distances from that mean, and updates them for each value.
//! That costs a division for a row. Summing plain powers would be cheaper, but loses every digit when the values are
//! large and close together.

use selex_expr::aggregate::Dependence;
use selex_expr::prelude::*;

use crate::fold::{Fold, column, export_doubles, import_doubles, struct_type};
use crate::rows::Rows;
use crate::{declare, over};

pub(super) fn register(r: &mut Registry) {
    let value = || [("value", DOUBLE)];
    declare(r, "var_pop", "The variance of the values, as a whole population.")
        .example(over!("var_pop(x)", "(1), (5)"), "4.0")
        .generic(value(), bind::<false>(|m| Some(m.second / m.count)));
    declare(r, "var_samp", "The variance of the values, as a sample.")
        .alias("variance")
        .example(over!("var_samp(x)", "(1), (5)"), "8.0")
        .generic(value(), bind::<false>(Moments::sample_variance));
    declare(r, "stddev_pop", "The standard deviation of the values, as a whole population.")
        .example(over!("stddev_pop(x)", "(1), (5)"), "2.0")
        .generic(value(), bind::<false>(|m| Some((m.second / m.count).sqrt())));
    declare(r, "stddev_samp", "The standard deviation of the values, as a sample.")
        .alias("stddev")
        .alias("std")
        .example(over!("stddev_samp(x)", "(1), (3), (5)"), "2.0")
        .generic(value(), bind::<false>(|m| m.sample_variance().map(f64::sqrt)));
    declare(r, "skewness", "The skewness of the values.")
        .example(over!("skewness(x)", "(1), (2), (3)"), "0.0")
        .generic(value(), bind::<true>(Moments::skewness));
    declare(r, "kurtosis", "The excess kurtosis of the values.")
        .example(over!("kurtosis(x)", "(1), (2), (3)"), "-1.5")
        .generic(value(), bind::<true>(Moments::kurtosis));
}

fn bind<const HIGHER: bool>(result: fn(&Moments) -> Option<f64>) -> impl Fn(&mut Binder<'_>) -> Result<Expr> {
    move |b| Ok(Statistic::<HIGHER>(result).over(b, &*b.args, DOUBLE))
}

/// The sums of the powers of the distances from the mean.
#[derive(Clone, Copy, Default)]
struct Moments {
    count: f64,
    mean: f64,
    second: f64,
    third: f64,
    fourth: f64,
}

impl Moments {
    fn sample_variance(&self) -> Option<f64> {
        (self.count > 1.0).then(|| self.second / (self.count - 1.0))
    }

    fn skewness(&self) -> Option<f64> {
        let Moments { count, second, third, .. } = *self;
        (second != 0.0).then(|| count.sqrt() * third / (second * second * second).sqrt())
    }

    fn kurtosis(&self) -> Option<f64> {
        let Moments { count, second, fourth, .. } = *self;
        (second != 0.0).then(|| count * fourth / (second * second) - 3.0)
    }

    /// The moments of the union of two sets, `a` of `n` values and `b` of `m`.
    fn union(a: &Moments, b: &Moments) -> Moments {
        let n = a.count;
        let m = b.count;
        let gap = b.mean - a.mean;
        let step = gap / (n + m);
        Moments {
            count: n + m,
            mean: a.mean + step * m,
            second: a.second + b.second + gap * step * n * m,
            third: a.third + b.third + step * step * gap * n * m * (n - m) + 3.0 * step * (n * b.second - m * a.second),
            fourth: a.fourth
                + b.fourth
                + step * step * step * gap * n * m * (n * n - n * m + m * m)
                + 6.0 * step * step * (n * n * b.second + m * m * a.second)
                + 4.0 * step * (n * b.third - m * a.third),
        }
    }
}

/// A function of the moments. The third and fourth are kept only if `HIGHER`.
struct Statistic<const HIGHER: bool>(fn(&Moments) -> Option<f64>);

impl<const HIGHER: bool> Fold for Statistic<HIGHER> {
    type State = Moments;

    fn empty(&self) -> Moments {
        Moments::default()
    }

    fn update(&self, args: &[ArrayRef], rows: Rows<'_, Self>) -> Result<()> {
        rows.without_nulls(args).each_value(layout::values::<f64>(&args[0]), |m, x| {
            m.count += 1.0;
            let gap = x - m.mean;
            let step = gap / m.count;
            m.mean += step;
            m.second += gap * (gap - step);
            if HIGHER {
                let gap_squared = gap * gap;
                let step_squared = step * step;
                m.third = m.third - 3.0 * step * m.second + gap * (gap_squared - step_squared);
                m.fourth = m.fourth - 4.0 * step * m.third - 6.0 * step_squared * m.second
                    + gap * (gap * gap_squared - step * step_squared);
            }
        });
        Ok(())
    }

    fn merge(&self, moments: &mut Moments, later: &Moments) -> Result<()> {
        if later.count > 0.0 {
            *moments = if moments.count > 0.0 { Moments::union(moments, later) } else { *later };
        }
        Ok(())
    }

    fn finish(&self, states: &[Moments]) -> Result<ArrayRef> {
        let result = |moments: &Moments| {
            if moments.count == 0.0 {
                return None;
            }
            // A union with no values turns what has overflowed into NaN, which is what Spark gives for it.
            self.0(&Moments::union(&Moments::default(), moments))
        };
        Ok(column(states.iter().map(result)))
    }

    fn dependence(&self) -> Dependence {
        Dependence::Merging
    }

    fn state_type(&self) -> Option<DataType> {
        Some(struct_type(vec![DataType::Double; 5]))
    }

    fn export(&self, states: &[Moments]) -> Result<ArrayRef> {
        Ok(export_doubles(states, |m| [m.count, m.mean, m.second, m.third, m.fourth]))
    }

    fn import(&self, states: &ArrayRef, rows: Rows<'_, Self>) -> Result<()> {
        let parts = import_doubles(states);
        rows.try_each(|moments, row| {
            let [count, mean, second, third, fourth] = parts(row);
            self.merge(moments, &Moments { count, mean, second, third, fourth })
        })
    }
}

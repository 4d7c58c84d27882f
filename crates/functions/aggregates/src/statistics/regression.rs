//! Statistics of pairs of numbers. A row counts if neither of its numbers is NULL.

use selex_expr::prelude::*;

use crate::fold::{Fold, Rows, column};
use crate::totals::{average, count};
use crate::{declare, over};

pub(super) fn register(r: &mut Registry) {
    macro_rules! declare {
        ($($name:literal, $description:literal, $call:literal => $result:literal, $param:ident, $bind:expr;)*) => {$(
            declare(r, $name, $description)
                .example(over!($call, "(1, 0), (5, 2), (9, NULL)", "y, x"), $result)
                .generic([("y", $param), ("x", $param)], $bind);
        )*};
    }
    declare! {
        "corr", "Pearson's correlation of `y` and `x`.", "corr(y, x)" => "1.0", DOUBLE,
            as_given(|p| Some((p.squares[0] * p.squares[1]).sqrt()).filter(|&all| all != 0.0).map(|all| p.products / all));
        "covar_pop", "The covariance of `y` and `x`, as a whole population.", "covar_pop(y, x)" => "2.0", DOUBLE,
            as_given(|p| Some(p.products / p.count));
        "covar_samp", "The covariance of `y` and `x`, as a sample.", "covar_samp(y, x)" => "4.0", DOUBLE,
            as_given(|p| (p.count > 1.0).then(|| p.products / (p.count - 1.0)));
        "regr_slope", "The slope of the least-squares line of `y` on `x`.", "regr_slope(y, x)" => "2.0", DOUBLE,
            x_first(Pairs::slope);
        "regr_intercept", "Where the least-squares line of `y` on `x` meets the y axis.", "regr_intercept(y, x)" => "1.0", DOUBLE,
            x_first(|p| Some(p.means[1] - p.slope()? * p.means[0]));
        "regr_r2", "The share of the variance of `y` that its line on `x` explains.", "regr_r2(y, x)" => "1.0", DOUBLE,
            as_given(Pairs::determination);
        "regr_sxx", "The sum of the squared distances of `x` from its mean.", "regr_sxx(y, x)" => "2.0", DOUBLE,
            as_given(|p| Some(p.squares[1]));
        "regr_syy", "The sum of the squared distances of `y` from its mean.", "regr_syy(y, x)" => "8.0", DOUBLE,
            as_given(|p| Some(p.squares[0]));
        "regr_sxy", "The sum of the products of the distances of `y` and `x` from their means.", "regr_sxy(y, x)" => "4.0", DOUBLE,
            as_given(|p| Some(p.products));
        "regr_count", "The number of pairs.", "regr_count(y, x)" => "2", NUMERIC, |b| Ok(count(b));
        "regr_avgy", "The mean of `y` over the pairs.", "regr_avgy(y, x)" => "3.0", NUMERIC, |b| Ok(average(b));
        "regr_avgx", "The mean of `x` over the pairs.", "regr_avgx(y, x)" => "1.0", NUMERIC, |b| {
            b.args.reverse();
            Ok(average(b))
        };
    }
}

fn as_given(result: fn(&Pairs) -> Option<f64>) -> impl Fn(&mut Binder<'_>) -> Result<Expr> {
    move |b| Ok(Statistic(result).over(b, &*b.args, DOUBLE))
}

/// The order of the two decides the last digits.
fn x_first(result: fn(&Pairs) -> Option<f64>) -> impl Fn(&mut Binder<'_>) -> Result<Expr> {
    move |b| Ok(Statistic(result).over(b, [b.args[1].clone(), b.args[0].clone()], DOUBLE))
}

/// The sums of the squares, and of the products, of the distances from the means.
#[derive(Clone, Copy, Default)]
struct Pairs {
    count: f64,
    means: [f64; 2],
    squares: [f64; 2],
    products: f64,
}

impl Pairs {
    /// Of the second on the first.
    fn slope(&self) -> Option<f64> {
        (self.squares[0] != 0.0).then(|| self.products / self.squares[0])
    }

    /// Of the first on the second.
    fn determination(&self) -> Option<f64> {
        match self.squares {
            [_, 0.0] => None,
            [0.0, _] => Some(1.0),
            [y, x] => Some((self.products / (y * x).sqrt()).powi(2)),
        }
    }

    fn union(&self, other: &Pairs) -> Pairs {
        let (n, m) = (self.count, other.count);
        let gaps = [0, 1].map(|at| other.means[at] - self.means[at]);
        let steps = gaps.map(|gap| gap / (n + m));
        Pairs {
            count: n + m,
            means: [0, 1].map(|at| self.means[at] + steps[at] * m),
            squares: [0, 1].map(|at| self.squares[at] + other.squares[at] + gaps[at] * steps[at] * n * m),
            products: self.products + other.products + gaps[0] * steps[1] * n * m,
        }
    }
}

struct Statistic(fn(&Pairs) -> Option<f64>);

impl Fold for Statistic {
    type State = Pairs;

    fn empty(&self) -> Pairs {
        Pairs::default()
    }

    fn update(&self, args: &[ArrayRef], rows: Rows<'_, Self>) -> Result<()> {
        let columns = [0, 1].map(|at| layout::values::<f64>(&args[at]));
        rows.without_nulls(args).each(|pairs, row| {
            pairs.count += 1.0;
            let before = [0, 1].map(|at| columns[at][row] - pairs.means[at]);
            pairs.means = [0, 1].map(|at| pairs.means[at] + before[at] / pairs.count);
            let after = [0, 1].map(|at| columns[at][row] - pairs.means[at]);
            pairs.squares = [0, 1].map(|at| pairs.squares[at] + before[at] * after[at]);
            pairs.products += before[0] * after[1];
        });
        Ok(())
    }

    fn merge(&self, pairs: &mut Pairs, later: &Pairs) -> Result<()> {
        if later.count > 0.0 {
            *pairs = if pairs.count > 0.0 { pairs.union(later) } else { *later };
        }
        Ok(())
    }

    fn finish(&self, states: &[Pairs]) -> Result<ArrayRef> {
        // Spark's last step is a union with no pairs, which turns what has overflowed into NaN.
        Ok(column(states.iter().map(|p| (p.count > 0.0).then(|| self.0(&Pairs::default().union(p))).flatten())))
    }
}

//! Powers, logarithms, trigonometry, and the other functions from doubles to a number.

use std::f64::consts::{E, PI};

use selex_expr::Function;
use selex_expr::prelude::*;

use crate::strict;

/// `$compute` as a closure that is sure to be inlined, without which its loop would not vectorize.
macro_rules! inlined {
    ($compute:path) => {
        std::convert::identity(
            #[inline(always)]
            |x: f64| $compute(x),
        )
    };
}

pub(crate) fn register(r: &mut Registry) {
    powers(r);
    logarithms(r);
    trigonometry(r);
    others(r);
}

fn powers(r: &mut Registry) {
    unary(r, "sqrt", "The square root of `x`, or NaN if `x` is negative.", infallible(f64::sqrt))
        .example("sqrt(6.25)", "2.5")
        .spelled("SQRT({0})");
    unary(r, "cbrt", "The cube root of `x`.", infallible(inlined!(strict::cbrt)))
        .example("cbrt(-27)", "-3.0")
        .spelled("CBRT({0})");
    unary(r, "exp", "e to the power of `x`.", infallible(inlined!(strict::exp)))
        .example("exp(0)", "1.0")
        .spelled("EXP({0})");
    unary(r, "expm1", "`exp(x) - 1`, accurate near zero.", infallible(inlined!(strict::expm1)))
        .example("expm1(1e-20)", "1.0E-20")
        .spelled("EXPM1({0})");
    for (name, example, spelling) in [("pow", "pow(2, 10)", "pow({*})"), ("power", "power(2, 10)", "POWER({*})")] {
        r.function(name, "`base` to the power of `exponent`.")
            .example(example, "1024.0")
            .spelled(spelling)
            .generic([("base", DOUBLE), ("exponent", DOUBLE)], bind_pow);
    }
    r.function("hypot", "`sqrt(x * x + y * y)`, with no overflow on the way.")
        .example("hypot(3, 4)", "5.0")
        .spelled("HYPOT({*})")
        .overload([("x", DOUBLE), ("y", DOUBLE)], DOUBLE, rows(strict::hypot));
    r.function("e", "Euler's number.").example("e()", "2.718281828459045").spelled("E()").generic([], constant(E));
}

fn logarithms(r: &mut Registry) {
    unary(r, "ln", "The natural logarithm of `x`, or NULL unless `x` is positive.", above(0.0, inlined!(strict::ln)))
        .example("ln(1)", "0.0");
    unary(
        r,
        "log2",
        "The logarithm of `x` to base 2, or NULL unless `x` is positive.",
        above(0.0, inlined!(strict::log2)),
    )
    .example("log2(8)", "3.0")
    .spelled("LOG2({0})");
    unary(
        r,
        "log10",
        "The logarithm of `x` to base 10, or NULL unless `x` is positive.",
        above(0.0, inlined!(strict::log10)),
    )
    .example("log10(1000)", "3.0")
    .spelled("LOG10({0})");
    unary(r, "log1p", "`ln(1 + x)`, accurate near zero.", above(-1.0, inlined!(strict::log1p)))
        .example("log1p(1e-20)", "1.0E-20")
        .spelled("LOG1P({0})");
    r.function("log", "The logarithm of `x` to `base`, by default e. It is NULL unless both are positive.")
        .example("log(10, 100)", "2.0")
        .nullable(true)
        .spelled("LOG({*})")
        .generic([("x", DOUBLE)], |b| {
            b.spell("LOG(E(), {0})");
            Ok(b.apply(DOUBLE, above(0.0, inlined!(strict::ln))))
        })
        .overload(
            [("base", DOUBLE), ("x", DOUBLE)],
            DOUBLE,
            infallible_columns(|call| {
                null_where(call.infallible(|base: f64, x: f64| (base <= 0.0) | (x <= 0.0)), call);
                Ok(call.infallible(
                    #[inline(always)]
                    |base: f64, x: f64| strict::ln(x) / strict::ln(base),
                ))
            }),
        );
}

/// Java's `sin`, `cos` and `tan` are within one unit of the last place, and agree best with the platform's.
fn trigonometry(r: &mut Registry) {
    macro_rules! declare {
        ($($name:literal, $spelling:literal, $description:literal, $kernel:expr, $x:literal => $result:literal;)*) => {$(
            unary(r, $name, $description, $kernel)
                .example(concat!($name, "(", $x, ")"), $result)
                .spelled(concat!($spelling, "({0})"));
        )*};
    }
    declare! {
        "sin", "SIN", "The sine of `x` radians.", plain(f64::sin), "pi() / 2" => "1.0";
        "cos", "COS", "The cosine of `x` radians.", plain(f64::cos), "pi()" => "-1.0";
        "tan", "TAN", "The tangent of `x` radians.", plain(f64::tan), "0" => "0.0";
        "cot", "COT", "The cotangent of `x` radians.", plain(|x| 1.0 / x.tan()), "0" => "Infinity";
        "sec", "SEC", "The secant of `x` radians.", plain(|x| 1.0 / x.cos()), "0" => "1.0";
        "csc", "CSC", "The cosecant of `x` radians.", plain(|x| 1.0 / x.sin()), "pi() / 2" => "1.0";
        "asin", "ASIN", "The angle in radians whose sine is `x`.", plain(libm::asin), "1" => "1.5707963267948966";
        "acos", "ACOS", "The angle in radians whose cosine is `x`.", plain(libm::acos), "-1" => "3.141592653589793";
        "atan", "ATAN", "The angle in radians whose tangent is `x`.", plain(libm::atan), "1" => "0.7853981633974483";
        "sinh", "SINH", "The hyperbolic sine of `x`.", infallible(inlined!(strict::sinh)), "1" => "1.1752011936438014";
        "cosh", "COSH", "The hyperbolic cosine of `x`.", infallible(inlined!(strict::cosh)), "0" => "1.0";
        "tanh", "TANH", "The hyperbolic tangent of `x`.", infallible(inlined!(strict::tanh)), "100" => "1.0";
        "asinh", "ASINH", "The inverse of `sinh`.", infallible(inlined!(strict::asinh)), "1" => "0.881373587019543";
        "acosh", "ACOSH", "The inverse of `cosh`.", infallible(inlined!(strict::acosh)), "1" => "0.0";
        "atanh", "ATANH", "The inverse of `tanh`.", infallible(inlined!(strict::atanh)), "1" => "Infinity";
    }
    // Adding zero turns -0.0 into 0.0, as Spark does here.
    r.function("atan2", "The angle in radians from the positive x axis to the point (`x`, `y`).")
        .example("atan2(0, -1)", "3.141592653589793")
        .spelled("ATAN2({*})")
        .overload([("y", DOUBLE), ("x", DOUBLE)], DOUBLE, rows(|y: f64, x: f64| strict::atan2(y + 0.0, x + 0.0)));
    unary(r, "degrees", "`x` radians in degrees.", infallible(f64::to_degrees))
        .example("degrees(pi())", "180.0")
        .spelled("DEGREES({0})");
    unary(r, "radians", "`x` degrees in radians.", infallible(f64::to_radians))
        .example("radians(180)", "3.141592653589793")
        .spelled("RADIANS({0})");
    r.function("pi", "The number pi.").example("pi()", "3.141592653589793").spelled("PI()").generic([], constant(PI));
}

fn others(r: &mut Registry) {
    for (name, example, spelling) in [("sign", "sign(-7)", "sign({0})"), ("signum", "signum(-7)", "SIGNUM({0})")] {
        let sign = infallible(|x: f64| if x == 0.0 { x } else { x.signum() });
        unary(r, name, "-1.0, 0.0 or 1.0, as the number or interval `x` is negative, zero or positive.", sign)
            .example(example, "-1.0")
            .spelled(spelling)
            .overload([("x", YEAR_MONTH)], DOUBLE, infallible(|x: i32| f64::from(x.signum())))
            .overload([("x", DAY_TIME)], DOUBLE, infallible(|x: i64| x.signum() as f64));
    }
    unary(r, "rint", "The whole number nearest to `x`. A tie goes to the even one.", infallible(f64::round_ties_even))
        .example("rint(2.5)", "2.0");
    r.function("factorial", "The product of the numbers from 1 to `n`, or NULL unless `n` is from 0 to 20.")
        .example("factorial(5)", "120")
        .nullable(true)
        .overload([("n", INT)], BIGINT, rows(factorial));

    let range = |of: Param| [("value", of.clone()), ("min", of.clone()), ("max", of), ("numBucket", BIGINT)];
    r.function(
        "width_bucket",
        "Which of `numBucket` equal parts of the range from `min` to `max` holds `value`, counted from 1. \
         It is 0 before the range, and `numBucket + 1` after it.",
    )
    .example("width_bucket(42, 0, 100, 10)", "5")
    .nullable(true)
    .overload(range(DOUBLE), BIGINT, rows(width_bucket))
    .overload(
        range(YEAR_MONTH),
        BIGINT,
        rows(|x: i32, a: i32, b: i32, n: i64| width_bucket(x.into(), a.into(), b.into(), n)),
    )
    .overload(
        range(DAY_TIME),
        BIGINT,
        rows(|x: i64, a: i64, b: i64, n: i64| width_bucket(x as f64, a as f64, b as f64, n)),
    );
}

fn bind_pow(b: &mut Binder<'_>) -> Result<Expr> {
    let kernel = match b.args[1].as_constant() {
        _ if !b.settings().fast_paths => rows(strict::pow),
        Some(Value::Double(2.0)) => infallible(|base: f64| base * base),
        // The library has shortcuts for these exponents, so the vectorized form would leave every row to it.
        Some(Value::Double(0.5 | 1.0 | -1.0)) => rows(strict::pow),
        _ => infallible_columns(speculative_pow),
    };
    Ok(b.apply(DOUBLE, kernel))
}

/// Computes all rows in vector units, and then again, one by one, the few for which that gave NaN.
fn speculative_pow(call: &mut Call<'_>) -> Result<ArrayRef> {
    let usual = call.infallible(
        #[inline(always)]
        |base: f64, exponent: f64| strict::usual_pow(base, exponent),
    );
    let powers = layout::values::<f64>(&usual);
    let any_is_nan = vectorized(
        #[inline(always)]
        || powers.iter().fold(false, |any, power| any | power.is_nan()),
    );
    if !any_is_nan {
        return Ok(usual);
    }
    let value = |arg: &Vector, row: usize| layout::values::<f64>(&arg.array)[arg.index(row)];
    let mut powers = powers.to_vec();
    for (row, power) in powers.iter_mut().enumerate() {
        if power.is_nan() {
            *power = strict::pow(value(&call.args[0], row), value(&call.args[1], row));
        }
    }
    Ok(layout::primitive(powers, call.nulls()))
}

fn factorial(n: i32) -> Option<i64> {
    /// The next one does not fit a BIGINT.
    const MAX: i32 = 20;
    if (0..=MAX).contains(&n) { Some((1..=i64::from(n)).product()) } else { None }
}

fn width_bucket(value: f64, start: f64, end: f64, buckets: i64) -> Option<i64> {
    if !(1..i64::MAX).contains(&buckets) || value.is_nan() || start == end || !start.is_finite() || !end.is_finite() {
        return None;
    }
    if start > end {
        // A range that falls is the mirror image of one that rises.
        return width_bucket(-value, -start, -end, buckets);
    }
    if value < start {
        Some(0)
    } else if value >= end {
        Some(buckets + 1)
    } else {
        Some(((buckets as f64 * (value - start) / (end - start)) as i64).wrapping_add(1))
    }
}

/// Declares a function from a double to a double. Spark calls all of them nullable.
fn unary<'r>(r: &'r mut Registry, name: &'static str, description: &'static str, run: KernelRef) -> &'r mut Function {
    r.function(name, description).nullable(true).overload([("x", DOUBLE)], DOUBLE, run)
}

/// A library call does not vectorize, so one loop serves all of them.
fn plain(compute: fn(f64) -> f64) -> KernelRef {
    rows(move |x: f64| compute(x))
}

/// `compute` for the numbers above `bound` and NaN, and NULL for the others.
fn above(bound: f64, compute: impl Fn(f64) -> f64 + Copy + Send + Sync + 'static) -> KernelRef {
    infallible_columns(move |call| {
        null_where(call.infallible(|x: f64| x <= bound), call);
        Ok(call.infallible(compute))
    })
}

/// Makes the result NULL in the rows where the boolean array `undefined` is true.
fn null_where(undefined: ArrayRef, call: &mut Call<'_>) {
    let defined = NullBuffer::new(!undefined.as_boolean().values());
    if defined.null_count() > 0 {
        call.restrict(Some(&defined));
    }
}

fn constant(value: f64) -> impl Fn(&mut Binder<'_>) -> Result<Expr> {
    move |_| Ok(Expr::literal(value))
}

//! Rounding numbers: `round`, `bround`, `ceil` and `floor`.

mod decimals;
mod floats;

use num_traits::AsPrimitive;
use selex_expr::OnFailure;
use selex_expr::kernel::Lane;
use selex_expr::prelude::*;
use selex_text::decimal::{self, Rounding};
use selex_types::condition::{ARITHMETIC_OVERFLOW, NON_FOLDABLE_ARGUMENT};

const OVERFLOW: Fault =
    Fault::new(ARITHMETIC_OVERFLOW, "{0} does not fit {type} once it is rounded. Cast it to a wider type first.");
/// Further from the point than this, every double stays as it is or becomes zero.
const MAX_SCALE: i64 = 400;

pub(crate) fn register(r: &mut Registry) {
    let params = || [("x", NUMERIC), ("scale", INT.constant().default(0))];
    r.function("round", "`x` rounded to `scale` digits after the point. A tie goes away from zero.")
        .example("round(2.5)", "3")
        .example("round(1250, -2)", "1300")
        .nullable(true)
        .generic(params(), |b| to_scale(b, Rounding::HalfUp));
    r.function("bround", "`x` rounded to `scale` digits after the point. A tie goes to the even digit.")
        .example("bround(2.5)", "2")
        .nullable(true)
        .generic(params(), |b| to_scale(b, Rounding::HalfEven));

    const UP: &str = "`x` rounded up to a whole number, or to `scale` digits after the point.";
    const DOWN: &str = "`x` rounded down to a whole number, or to `scale` digits after the point.";
    for (name, description, spelling, rounding, example, result) in [
        ("ceil", UP, "CEIL({0})", Rounding::Ceiling, "ceil(3.141, 1)", "3.2"),
        ("ceiling", UP, "ceiling({0})", Rounding::Ceiling, "ceiling(-1.5)", "-1"),
        ("floor", DOWN, "FLOOR({0})", Rounding::Floor, "floor(-1.5)", "-2"),
    ] {
        r.function(name, description)
            .example(example, result)
            .nullable(true)
            .generic([("x", NUMERIC)], move |b| {
                b.spell(spelling);
                to_whole(b, rounding)
            })
            .generic([("x", DECIMAL), ("scale", ANY)], move |b| {
                if !b.args[1].is_foldable() || !matches!(b.constant(1)?, Value::Int(_)) {
                    bail!(NON_FOLDABLE_ARGUMENT, "`{name}` needs a constant INT for its scale.");
                }
                to_scale(b, rounding)
            });
    }
}

/// The result has the type of the argument, but for the digits of a decimal.
fn to_scale(b: &mut Binder<'_>, rounding: Rounding) -> Result<Expr> {
    let scale = b.constant(1)?.as_i64().unwrap_or(0).clamp(-MAX_SCALE, MAX_SCALE) as i32;
    let own = b.arg_type(0);
    let kernel = match own {
        DataType::Decimal(from) => return Ok(decimals::rounded(b, from, scale, rounding)),
        DataType::Float => floats::rounded::<f32>(scale, rounding),
        DataType::Double => floats::rounded::<f64>(scale, rounding),
        _ if scale >= 0 => infallible_columns(|call| call.flat(0)),
        DataType::Byte => integers::<i8>(scale, rounding),
        DataType::Short => integers::<i16>(scale, rounding),
        DataType::Int => integers::<i32>(scale, rounding),
        _ => integers::<i64>(scale, rounding),
    };
    Ok(keeping_in_legacy(b, b.apply(own, kernel)))
}

fn to_whole(b: &mut Binder<'_>, rounding: Rounding) -> Result<Expr> {
    match b.arg_type(0) {
        DataType::Decimal(from) if from.scale > 0 => Ok(decimals::rounded(b, from, 0, rounding)),
        own @ DataType::Decimal(_) => Ok(b.apply(own, infallible_columns(|call| call.flat(0)))),
        own if own.is_integral() => {
            b.coerce(0, &DataType::Long)?;
            Ok(b.apply(BIGINT, infallible_columns(|call| call.flat(0))))
        }
        _ => {
            b.coerce(0, &DataType::Double)?;
            let to_long = |whole: f64| (whole as i64, (whole >= i64::MAX as f64) | (whole < i64::MIN as f64));
            let kernel = match rounding {
                Rounding::Floor => checked(&OVERFLOW, move |x: f64| to_long(x.floor())),
                _ => checked(&OVERFLOW, move |x: f64| to_long(x.ceil())),
            };
            Ok(keeping_in_legacy(b, b.apply(BIGINT, kernel)))
        }
    }
}

/// For a negative `scale`.
fn integers<T>(scale: i32, rounding: Rounding) -> KernelRef
where
    T: Lane + Into<i128>,
    i128: AsPrimitive<T>,
{
    // Every integer is less than half of 10^20, so larger units give the same.
    let unit = decimal::pow10(scale.unsigned_abs().min(20) as u8);
    checked(&OVERFLOW, move |x: T| {
        let rounded = decimal::divide_rounded(x.into(), unit, rounding) * unit;
        let wrapped: T = rounded.as_();
        (wrapped, wrapped.into() != rounded)
    })
}

/// With ANSI mode off, a result that overflows keeps the value that its kernel gave.
fn keeping_in_legacy(b: &Binder<'_>, rounded: Expr) -> Expr {
    if b.mode() == Mode::Legacy { rounded.on_failure(OnFailure::Keep) } else { rounded }
}

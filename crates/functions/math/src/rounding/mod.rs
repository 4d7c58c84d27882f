//! Rounding numbers: `round`, `bround`, `ceil` and `floor`.

mod floats;

use num_traits::AsPrimitive;
use selex_expr::OnFailure;
use selex_expr::kernel::{Lane, Narrow};
use selex_expr::prelude::*;
use selex_text::decimal::{self, Rounding};
use selex_types::condition::{ARITHMETIC_OVERFLOW, NON_FOLDABLE_ARGUMENT, NUMERIC_VALUE_OUT_OF_RANGE};

const OVERFLOW: Fault =
    Fault::new(ARITHMETIC_OVERFLOW, "{0} does not fit {type} once it is rounded. Cast it to a wider type first.");
const TOO_MANY_DIGITS: Fault = Fault::fatal(
    NUMERIC_VALUE_OUT_OF_RANGE::WITHOUT_SUGGESTION,
    "{0} does not fit {type} once it is rounded. Cast it to DOUBLE first.",
);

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
    // Further out, every double stays as it is or becomes zero.
    let scale = b.constant(1)?.as_i64().unwrap_or(0).clamp(-400, 400) as i32;
    let own = b.arg_type(0);
    let kernel = match own {
        DataType::Decimal(from) => return Ok(decimals(b, from, scale, rounding)),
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
        DataType::Decimal(from) if from.scale > 0 => Ok(decimals(b, from, 0, rounding)),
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

fn decimals(b: &Binder<'_>, from: DecimalType, scale: i32, rounding: Rounding) -> Expr {
    let (own_scale, scale) = (i32::from(from.scale), scale.min(from.scale.into()));
    // One more digit before the point, as 9.5 may become 10.
    let whole_digits = i32::from(from.precision) - own_scale + 1;
    let precision = if scale < 0 { whole_digits.max(1 - scale) } else { whole_digits + scale };
    let to = DecimalType::new(precision.min(DecimalType::MAX_PRECISION.into()) as u8, scale.max(0) as u8);
    let round = move |x: i128| {
        let rounded = decimal::rescale(x, own_scale, scale, rounding);
        let padded = rounded.and_then(|rounded| decimal::rescale(rounded, scale, to.scale.into(), rounding));
        padded.filter(|&digits| decimal::fits(digits, to.precision)).ok_or(&TOO_MANY_DIGITS)
    };
    let unit = decimal::POWERS_F64.get((own_scale - scale) as usize).filter(|_| scale >= 0);
    let kernel = columns(move |call| {
        Ok(unit.and_then(|&unit| small_decimals(call, unit, rounding)).unwrap_or_else(|| call.map_rows(round)))
    });
    b.apply(DataType::Decimal(to), kernel)
}

/// Divides digits by `unit` as doubles, which vectorizes, if they are all small enough for that to be exact.
fn small_decimals(call: &mut Call<'_>, unit: f64, rounding: Rounding) -> Option<ArrayRef> {
    const LIMIT: i128 = 1 << 49;
    // Beside this bias, the low bits of a double are the nearest integer, with a tie going to the even one.
    const BIAS: f64 = (3u64 << 51) as f64;
    let spread = |all: u128, digits: &i128| all | digits.wrapping_add(LIMIT) as u128;
    (layout::values::<i128>(&call.args[0].array).iter().fold(0, spread) < 2 * LIMIT as u128).then_some(())?;
    Some(call.infallible(move |digits: Narrow| {
        let quotient = (f64::from_bits(BIAS.to_bits().wrapping_add(digits.get() as u64)) - BIAS) / unit;
        let (half_up, floor, ceiling) =
            ((quotient + 0.5f64.copysign(quotient)).trunc(), quotient.floor(), quotient.ceil());
        let rounded = if rounding == Rounding::HalfUp { half_up } else { quotient };
        let rounded = if rounding == Rounding::Floor { floor } else { rounded };
        let rounded = if rounding == Rounding::Ceiling { ceiling } else { rounded };
        Narrow::new((rounded + BIAS).to_bits().wrapping_sub(BIAS.to_bits()) as i64)
    }))
}

/// For a negative `scale`.
fn integers<T>(scale: i32, rounding: Rounding) -> KernelRef
where
    T: Lane + Into<i128>,
    i128: AsPrimitive<T>,
{
    let unit = decimal::pow10(scale.unsigned_abs().min(20) as u8);
    checked(&OVERFLOW, move |x: T| {
        let rounded = decimal::divide_rounded(x.into(), unit, rounding) * unit;
        let wrapped: T = rounded.as_();
        (wrapped, wrapped.into() != rounded)
    })
}

fn keeping_in_legacy(b: &Binder<'_>, rounded: Expr) -> Expr {
    if b.mode() == Mode::Legacy { rounded.on_failure(OnFailure::Keep) } else { rounded }
}

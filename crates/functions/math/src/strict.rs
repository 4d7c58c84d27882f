//! Logarithms, powers and hyperbolic functions with the last bit that Java's `StrictMath` gives, on any platform.
//!
//! `StrictMath` is defined by the algorithms of fdlibm, so their constants and their order of operations are kept.
//! The inlined ones choose between results where those branch, which lets their loops vectorize.

use std::f64::consts::{LN_2, LOG2_E, LOG10_E};

const LN_2_HIGH: f64 = f64::from_bits(0x3FE6_2E42_FEE0_0000);
const LN_2_LOW: f64 = f64::from_bits(0x3DEA_39EF_3579_3C76);
const FRACTION: u64 = (1 << 52) - 1;
/// The series for a logarithm, from its second term on.
const LN_TERMS: [u64; 7] = [
    0x3FE5_5555_5555_5593,
    0x3FD9_9999_9997_FA04,
    0x3FD2_4924_9422_9359,
    0x3FCC_71C5_1D8E_78AF,
    0x3FC7_4664_96CB_03DE,
    0x3FC3_9A09_D078_C69F,
    0x3FC2_F112_DF3E_5244,
];
/// From here on, one is lost beside a square.
const LARGE: f64 = (1 << 28) as f64;

/// The natural logarithm of a number that is positive or NaN.
#[inline(always)]
pub(crate) fn ln(x: f64) -> f64 {
    const ODD: [u64; 4] = [LN_TERMS[0], LN_TERMS[2], LN_TERMS[4], LN_TERMS[6]];
    const EVEN: [u64; 3] = [LN_TERMS[1], LN_TERMS[3], LN_TERMS[5]];

    // x = 2^k * (1 + f), where 1 + f lies between the square roots of 1/2 and 2.
    let (fraction, exponent) = split(x);
    let top = (fraction >> 32) as i64;
    let is_large = top >= 0x6A09C;
    let k = exponent + if is_large { 1.0 } else { 0.0 };
    let f = f64::from_bits(fraction | if is_large { 0.5f64 } else { 1.0 }.to_bits()) - 1.0;

    let s = f / (2.0 + f);
    let z = s * s;
    let w = z * z;
    let rest = z * polynomial(w, ODD) + w * polynomial(w, EVEN);
    let half_square = 0.5 * f * f;
    let correction = if (top + 2) & 0xF_FFFF < 3 {
        f * f * (0.5 - f * (1.0 / 3.0)) - k * LN_2_LOW
    } else if (0x6147A..=0x6B851).contains(&top) {
        half_square - (s * (half_square + rest) + k * LN_2_LOW)
    } else {
        s * (f - rest) - k * LN_2_LOW
    };
    if x < f64::INFINITY { k * LN_2_HIGH - (correction - f) } else { x }
}

/// `ln(1 + x)`
#[inline(always)]
pub(crate) fn log1p(x: f64) -> f64 {
    // 1 + x = 2^k * (1 + f) as in `ln`, and `lost` makes up for the rounding of the sum. Near zero, f is x itself.
    let top_of_x = (x.to_bits() >> 32) as i64;
    let is_near = (top_of_x < 0x3FDA_827A) | (0x8000_0000..=0xBFD2_BEC3).contains(&top_of_x);
    let sum = if x < 2.0 * INTEGER_BITS { 1.0 + x } else { x };
    let (fraction, exponent) = split(sum);
    let top = (fraction >> 32) as i64;
    let is_large = top >= 0x6A09E;
    let k = if is_near { 0.0 } else { exponent + if is_large { 1.0 } else { 0.0 } };
    let f = if is_near { x } else { f64::from_bits(fraction | if is_large { 0.5f64 } else { 1.0 }.to_bits()) - 1.0 };
    let lost = if exponent > 0.0 { 1.0 - (sum - x) } else { x - (sum - 1.0) } / sum;
    let low = if (k == 0.0) | (sum == x) { k * LN_2_LOW } else { k * LN_2_LOW + lost };

    let (s, half_square) = (f / (2.0 + f), 0.5 * f * f);
    let correction = if !is_near & ((top == 0) | (top > 0xF_FFFC)) {
        half_square * (1.0 - 2.0 / 3.0 * f) - low
    } else {
        half_square - (s * (half_square + s * s * polynomial(s * s, LN_TERMS)) + low)
    };
    let usual = if x.abs() < 0.5 / LARGE { x - x * x * 0.5 } else { k * LN_2_HIGH - (correction - f) };
    let unusual = if x == -1.0 { f64::NEG_INFINITY } else { x.sqrt() };
    if (x > -1.0) & (x < f64::INFINITY) { usual } else { unusual }
}

#[inline(always)]
pub(crate) fn log2(x: f64) -> f64 {
    ln(x) / LN_2
}

#[inline(always)]
pub(crate) fn log10(x: f64) -> f64 {
    const LOG10_2_HIGH: f64 = f64::from_bits(0x3FD3_4413_509F_6000);
    const LOG10_2_LOW: f64 = f64::from_bits(0x3D59_FEF3_11F1_2B36);

    let (fraction, exponent) = split(x);
    let (k, unit) = if exponent < 0.0 { (exponent + 1.0, 0.5f64) } else { (exponent, 1.0) };
    let low = k * LOG10_2_LOW + LOG10_E * ln(f64::from_bits(fraction | unit.to_bits()));
    if x < f64::INFINITY { low + k * LOG10_2_HIGH } else { x }
}

#[inline(always)]
pub(crate) fn exp(x: f64) -> f64 {
    const TERMS: [u64; 5] = [
        0x3FC5_5555_5555_553E,
        0xBF66_C16C_16BE_BD93,
        0x3F11_566A_AF25_DE2C,
        0xBEBB_BD41_C5D2_6BF1,
        0x3E66_3769_72BE_A4D0,
    ];

    // x = k * ln(2) + r. Past the bounds, the result is zero or infinite anyway.
    let x = x.clamp(-750.0, 715.0);
    let k = if x.abs().to_bits() >> 32 > 0x3FD6_2E42 { (LOG2_E * x + 0.5f64.copysign(x)).trunc() } else { 0.0 };
    let (high, low) = (x - k * LN_2_HIGH, k * LN_2_LOW);
    let r = high - low;
    let c = r - r * r * polynomial(r * r, TERMS);
    let reduced = 1.0 - ((low - r * c / (2.0 - c)) - high);
    // 2^k itself may not be a normal number, but its halves are.
    let half = (k * 0.5).floor();
    reduced * power_of_two(half) * power_of_two(k - half)
}

pub(crate) fn sinh(x: f64) -> f64 {
    let (size, half) = (x.abs(), 0.5f64.copysign(x));
    match (size, libm::expm1(size)) {
        _ if size < 1.0 / LARGE => x,
        (..1.0, t) => half * (2.0 * t - t * t / (t + 1.0)),
        (..22.0, t) => half * (t + t / (t + 1.0)),
        _ => half_exp(size).copysign(x),
    }
}

pub(crate) fn cosh(x: f64) -> f64 {
    match x.abs() {
        size if size.to_bits() >> 32 < 0x3FD6_2E43 => {
            let t = libm::expm1(size);
            1.0 + t * t / (2.0 * (1.0 + t))
        }
        size @ ..22.0 => 0.5 * exp(size) + 0.5 / exp(size),
        size => half_exp(size),
    }
}

pub(crate) fn tanh(x: f64) -> f64 {
    let size = x.abs();
    let t = libm::expm1(if size < 1.0 { -2.0 } else { 2.0 } * size);
    if size < 1.0 { -t / (t + 2.0) } else { 1.0 - 2.0 / (t + 2.0) }.copysign(x)
}

/// `exp(x) / 2`, even where `exp(x)` overflows.
fn half_exp(x: f64) -> f64 {
    if x.to_bits() >> 32 < 0x4086_2E42 { 0.5 * exp(x) } else { 0.5 * exp(0.5 * x) * exp(0.5 * x) }
}

#[inline(always)]
pub(crate) fn asinh(x: f64) -> f64 {
    let (size, root) = (x.abs(), (x * x + 1.0).sqrt());
    let far = ln(if size > LARGE { size } else { 2.0 * size + 1.0 / (root + size) });
    let near = if size < 1.0 / LARGE { size } else { log1p(size + x * x / (1.0 + root)) };
    if size > 2.0 { far + if size > LARGE { LN_2 } else { 0.0 } } else { near }.copysign(x)
}

#[inline(always)]
pub(crate) fn acosh(x: f64) -> f64 {
    let far = ln(if x >= LARGE { x } else { 2.0 * x - 1.0 / (x + (x * x - 1.0).sqrt()) });
    let excess = if x < 1.0 { f64::NAN } else { x - 1.0 };
    let near = log1p(excess + (2.0 * excess + excess * excess).sqrt());
    if x > 2.0 { far + if x >= LARGE { LN_2 } else { 0.0 } } else { near }
}

#[inline(always)]
pub(crate) fn atanh(x: f64) -> f64 {
    0.5 * (log1p(x) - log1p(-x))
}

/// Unlike C's `pow`, Java's has no exceptions for a base of one.
pub(crate) fn pow(base: f64, exponent: f64) -> f64 {
    if !exponent.is_finite() && base.abs() == 1.0 { f64::NAN } else { libm::pow(base, exponent) }
}

/// A double whose last bits are the small integer that is added to it.
const INTEGER_BITS: f64 = (1u64 << 52) as f64;

/// The bits of the fraction, and the exponent, of a positive number.
#[inline(always)]
fn split(x: f64) -> (u64, f64) {
    let (normal, bias) = if x < f64::MIN_POSITIVE { (x * INTEGER_BITS, 1075.0) } else { (x, 1023.0) };
    let biased = f64::from_bits(normal.to_bits() >> 52 | INTEGER_BITS.to_bits()) - INTEGER_BITS;
    (normal.to_bits() & FRACTION, biased - bias)
}

#[inline(always)]
fn power_of_two(exponent: f64) -> f64 {
    f64::from_bits((exponent + (1023.0 + INTEGER_BITS)).to_bits() << 52)
}

/// Horner's rule, over the bits of the coefficients from the constant term on.
#[inline(always)]
fn polynomial<const N: usize>(x: f64, coefficients: [u64; N]) -> f64 {
    let mut sum = f64::from_bits(coefficients[N - 1]);
    for at in (0..N - 1).rev() {
        sum = f64::from_bits(coefficients[at]) + x * sum;
    }
    sum
}

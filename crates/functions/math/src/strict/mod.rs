//! Logarithms, powers, roots and hyperbolic functions with the last bit that Java's `StrictMath` gives, on any platform.
//!
//! `StrictMath` is defined by the algorithms of fdlibm, so their constants and their order of operations are kept.
//! The file NOTICE, at the root of the repository, has fdlibm's notice.
//!
//! Each function reduces its argument to a small range, evaluates a polynomial there, and scales the result back. Where
//! fdlibm branches, these compute both results and choose one, which lets their loops vectorize. Any change to the order
//! of operations changes last bits. A hexadecimal threshold is compared with the high 32 bits of a double.

mod power;

use std::f64::consts::{FRAC_PI_2, LN_2, LOG2_E, LOG10_E};

pub(crate) use power::{pow, usual_pow};

/// `ln(2)` in two parts, of which the first can be multiplied by an exponent exactly.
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
/// The series for an exponential.
const EXP_TERMS: [u64; 5] =
    [0x3FC5_5555_5555_553E, 0xBF66_C16C_16BE_BD93, 0x3F11_566A_AF25_DE2C, 0xBEBB_BD41_C5D2_6BF1, 0x3E66_3769_72BE_A4D0];
/// From here on, `exp(-x)` is lost beside `exp(x)`.
const ONE_SIDED: f64 = 22.0;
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

    let s = f / (2.0 + f);
    let half_square = 0.5 * f * f;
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
    let (k, high, low) = reduce(x);
    let r = high - low;
    let c = r - r * r * polynomial(r * r, EXP_TERMS);
    if x.abs() < 1.0 / LARGE { 1.0 + x } else { scale(1.0 - ((low - r * c / (2.0 - c)) - high), k) }
}

/// `exp(x) - 1`
#[inline(always)]
pub(crate) fn expm1(x: f64) -> f64 {
    const TERMS: [u64; 6] = [
        0x3FF0_0000_0000_0000,
        0xBFA1_1111_1111_10F4,
        0x3F5A_01A0_19FE_5585,
        0xBF14_CE19_9EAA_DBB7,
        0x3ED0_CFCA_86E6_5239,
        0xBE8A_FDB7_6E09_C32D,
    ];

    let (k, high, low) = reduce(x);
    let r = high - low;
    let lost = (high - r) - low;
    let half_square = r * (0.5 * r);
    let series = polynomial(half_square, TERMS);
    let t = 3.0 - series * (0.5 * r);
    let e = r * (half_square * ((series - t) / (6.0 - r * t)) - lost) - lost - half_square;
    // exp(r) is 1 + r - e. Where the one is taken off depends on how large it is beside the rest.
    let one = power_of_two(-k.clamp(0.0, 57.0));
    let near = if k == 0.0 { r - e } else { 0.5 * (r - e) - 0.5 };
    let doubled = if r < -0.25 { -2.0 * (e - (r + 0.5)) } else { 1.0 + 2.0 * (r - e) };
    let middle = scale(if k < 20.0 { (1.0 - one) - (e - r) } else { r - (e + one) + 1.0 }, k);
    let far = scale(1.0 - (e - r), k) - 1.0;
    let above = if k == 1.0 { doubled } else { middle };
    if (-1.0..=56.0).contains(&k) { if k > 0.0 { above } else { near.copysign(x) } } else { far }
}

#[inline(always)]
pub(crate) fn sinh(x: f64) -> f64 {
    let size = x.abs();
    let t = expm1(size);
    let twice = if size < 1.0 { 2.0 * t - t * t / (t + 1.0) } else { t + t / (t + 1.0) };
    let small = if size < 1.0 / LARGE { size } else { 0.5 * twice };
    if size < ONE_SIDED { small } else { half_exp(size) }.copysign(x)
}

#[inline(always)]
pub(crate) fn cosh(x: f64) -> f64 {
    let size = x.abs();
    let t = expm1(size);
    let usual = half_exp(size) + if size < ONE_SIDED { 0.25 / half_exp(size) } else { 0.0 };
    if size.to_bits() >> 32 < 0x3FD6_2E43 { 1.0 + t * t / (2.0 * (1.0 + t)) } else { usual }
}

#[inline(always)]
pub(crate) fn tanh(x: f64) -> f64 {
    let size = x.abs();
    let t = expm1(if size < 1.0 { -2.0 } else { 2.0 } * size);
    if size < 1.0 { -t / (t + 2.0) } else { 1.0 - 2.0 / (t + 2.0) }.copysign(x)
}

/// `exp(x) / 2`, even where `exp(x)` overflows.
#[inline(always)]
fn half_exp(x: f64) -> f64 {
    let fits = x.to_bits() >> 32 < 0x4086_2E42;
    let part = exp(if fits { x } else { 0.5 * x });
    0.5 * part * if fits { 1.0 } else { part }
}

#[inline(always)]
pub(crate) fn asinh(x: f64) -> f64 {
    let size = x.abs();
    let root = (x * x + 1.0).sqrt();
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

#[inline(always)]
pub(crate) fn cbrt(x: f64) -> f64 {
    // A third of the exponent gives 5 bits, a rational function 23, and one step of Halley's method the rest.
    let size = x.abs();
    let (normal, bias) =
        if size < f64::MIN_POSITIVE { (size * (1u64 << 54) as f64, 696_219_795) } else { (size, 715_094_163) };
    let kept = if size < f64::MIN_POSITIVE { normal.to_bits() as u32 } else { 0 };
    let rough = f64::from_bits(u64::from((normal.to_bits() >> 32) as u32 / 3 + bias) << 32 | u64::from(kept));
    let s = 19.0 / 35.0 + rough * rough / size * rough;
    let close = rough * (5.0 / 14.0 + 45.0 / 28.0 / (s + 99.0 / 70.0 - 864.0 / 1225.0 / s));
    let above = f64::from_bits(top_half(close).to_bits().wrapping_add(1 << 32));
    let ratio = size / (above * above);
    let root = above + above * ((ratio - above) / (above + above + ratio));
    if (size > 0.0) & (size < f64::INFINITY) { root.copysign(x) } else { x }
}

pub(crate) fn hypot(x: f64, y: f64) -> f64 {
    let long = x.abs().max(y.abs());
    let short = x.abs().min(y.abs());
    if !x.is_finite() || !y.is_finite() || short <= long / (1u64 << 61) as f64 {
        return if long == f64::INFINITY { long } else { x.abs() + y.abs() };
    }
    // The squares are summed in halves that lose no bits, and at a scale where they do not overflow.
    let (_, exponent) = split(long);
    let unit = power_of_two(exponent.max(-1022.0));
    let a = long / unit;
    let b = short / unit;
    let gap = a - b;
    let square = if gap > b {
        top_half(a) * top_half(a) + (b * b + (a - top_half(a)) * (a + top_half(a)))
    } else {
        let twice = top_half(2.0 * a);
        twice * top_half(b) + (gap * gap + (twice * (b - top_half(b)) + (2.0 * a - twice) * b))
    };
    square.sqrt() * unit
}

/// For a steep angle on the left, Java's is one unit above a right angle.
pub(crate) fn atan2(y: f64, x: f64) -> f64 {
    let angle = libm::atan2(y, x);
    if angle.abs() == FRAC_PI_2 && x < 0.0 && y.is_finite() { FRAC_PI_2.next_up().copysign(y) } else { angle }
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

/// `x` as `k * ln(2) + high - low`, with `k` whole. Past the bounds, its `exp` is zero or infinite anyway.
#[inline(always)]
fn reduce(x: f64) -> (f64, f64, f64) {
    let x = x.clamp(-750.0, 715.0);
    let k = if x.abs().to_bits() >> 32 > 0x3FD6_2E42 { (LOG2_E * x + 0.5f64.copysign(x)).trunc() } else { 0.0 };
    (k, x - k * LN_2_HIGH, k * LN_2_LOW)
}

/// `x * 2^k`. The power itself may not be a normal number, but its halves are.
#[inline(always)]
fn scale(x: f64, k: f64) -> f64 {
    let half = (k * 0.5).floor();
    x * power_of_two(half) * power_of_two(k - half)
}

/// `x` without the low 32 bits of its fraction.
#[inline(always)]
fn top_half(x: f64) -> f64 {
    f64::from_bits(x.to_bits() >> 32 << 32)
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

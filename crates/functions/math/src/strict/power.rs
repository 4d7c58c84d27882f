//! `x^y` as `2^(y * log2(x))`, where the product needs more bits than one double has.
//!
//! So the logarithm and the product are each kept as the sum of two doubles. The steps and the constants are those of
//! fdlibm, as is explained in the parent module.

use std::f64::consts::LN_2;

use super::{EXP_TERMS, polynomial, power_of_two, split, top_half};

/// Unlike C's `pow`, Java's has no exceptions for a base of one.
pub(crate) fn pow(base: f64, exponent: f64) -> f64 {
    if !exponent.is_finite() && base.abs() == 1.0 { f64::NAN } else { libm::pow(base, exponent) }
}

/// What [`pow`] gives, with no branch; or NaN, where an argument is special or the result is near the ends of the range.
#[inline(always)]
pub(crate) fn usual_pow(base: f64, exponent: f64) -> f64 {
    let logarithm = log2(base.abs());
    let head = top_half(exponent);
    let product =
        Sum { head: head * logarithm.head, tail: (exponent - head) * logarithm.head + exponent * logarithm.tail };
    let is_whole = exponent.trunc() == exponent;
    let is_odd = (0.5 * exponent).trunc() != 0.5 * exponent;
    let has_shortcut = (exponent == 0.5) | (exponent == 2.0) | (exponent.abs() == 1.0);
    let is_usual =
        base.is_normal() & ((base > 0.0) | is_whole) & (exponent.abs() < 1e9) & (product.head.abs() < 1000.0);
    let sign = if is_odd { 1.0f64.copysign(base) } else { 1.0 };
    if is_usual & !has_shortcut { sign * exp2(product) } else { f64::NAN }
}

/// A number in two parts, of which the first is short enough to be multiplied exactly.
#[derive(Clone, Copy)]
struct Sum {
    head: f64,
    tail: f64,
}

impl Sum {
    #[inline(always)]
    fn of(large: f64, small: f64) -> Sum {
        let head = top_half(large + small);
        Sum { head, tail: small - (head - large) }
    }
}

#[inline(always)]
fn log2(x: f64) -> Sum {
    const TERMS: [u64; 6] = [
        0x3FE3_3333_3333_3303,
        0x3FDB_6DB6_DB6F_ABFF,
        0x3FD5_5555_518F_264D,
        0x3FD1_7460_A91D_4101,
        0x3FCD_864A_93C9_DB65,
        0x3FCA_7E28_4A45_4EEF,
    ];
    /// `2 / (3 ln(2))`, whole and in parts.
    const FACTOR: f64 = f64::from_bits(0x3FEE_C709_DC3A_03FD);
    const FACTOR_PARTS: Sum = parts(0x3FEE_C709_E000_0000, 0xBE3E_2FE0_145B_01F5);
    const LOG2_OF_1_5: Sum = parts(0x3FE2_B803_4000_0000, 0x3E4C_FDEB_43CF_D006);

    // x = 2^k * m, where m is near a center of 1 or 1.5.
    let (fraction, exponent) = split(x);
    let is_high = fraction >> 32 >= 0xB_B67A;
    let is_middle = (0x3_988F..0xB_B67A).contains(&(fraction >> 32));
    let (k, unit) = if is_high { (exponent + 1.0, 0.5f64) } else { (exponent, 1.0) };
    let (center, of_center) = if is_middle { (1.5, LOG2_OF_1_5) } else { (1.0, parts(0, 0)) };
    let m = f64::from_bits(fraction | unit.to_bits());

    // ln(m / center) = 2/3 * s * (3 + s^2 + ...), where s = (m - center) / (m + center).
    let divisor =
        f64::from_bits(((m.to_bits() >> 33 | 0x2000_0000) + if is_middle { 0xC_0000 } else { 0x8_0000 }) << 32);
    let inverse = 1.0 / (m + center);
    let s = (m - center) * inverse;
    let head = top_half(s);
    let tail = inverse * ((m - center - head * divisor) - head * (m - (divisor - center)));
    let rest = s * s * (s * s) * polynomial(s * s, TERMS) + tail * (head + s);
    let series = top_half(3.0 + head * head + rest);
    let scaled = Sum::of(head * series, tail * series + (rest - (series - 3.0 - head * head)) * s);

    let large = FACTOR_PARTS.head * scaled.head;
    let small = FACTOR_PARTS.tail * scaled.head + scaled.tail * FACTOR + of_center.tail;
    let all = top_half(large + small + of_center.head + k);
    Sum { head: all, tail: small - (all - k - of_center.head - large) }
}

#[inline(always)]
fn exp2(x: Sum) -> f64 {
    const LN_2_PARTS: Sum = parts(0x3FE6_2E43_0000_0000, 0xBE20_5C61_0CA8_6C39);

    // 2^x = 2^k * exp(r), where k is whole and r is small.
    let rough = top_half(x.head + x.tail);
    let k = if rough.abs() > 0.5 { (rough + 0.5f64.copysign(rough)).trunc() } else { 0.0 };
    let rest = Sum::of(x.head - k, x.tail);
    let large = rest.head * LN_2_PARTS.head;
    let small = rest.tail * LN_2 + rest.head * LN_2_PARTS.tail;
    let r = large + small;
    let lost = small - (r - large);
    let c = r - r * r * polynomial(r * r, EXP_TERMS);
    (1.0 - (r * c / (c - 2.0) - (lost + r * lost) - r)) * power_of_two(k)
}

const fn parts(head: u64, tail: u64) -> Sum {
    Sum { head: f64::from_bits(head), tail: f64::from_bits(tail) }
}

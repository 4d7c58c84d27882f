//! Arithmetic on floats and doubles. Only a divisor of zero fails.

use num_traits::Float;
use selex_expr::kernel::Lane;
use selex_expr::prelude::*;

use super::{Operator, ZERO_DIVISOR, ZERO_MODULUS};

pub(super) fn bind(b: &Binder<'_>, operator: Operator, mode: Mode) -> Result<Expr> {
    let common = b.arg_type(0);
    let kernel = if common == DataType::Float { kernel::<f32>(operator) } else { kernel::<f64>(operator) };
    // What cannot fail needs no policy for failures, which would make the result nullable.
    let mode = if operator.divides() { mode } else { Mode::Ansi };
    operator.apply(b, mode, common, kernel)
}

fn kernel<T: Lane + Float>(operator: Operator) -> KernelRef {
    match operator {
        Operator::Add => infallible(|left: T, right: T| left + right),
        Operator::Subtract => infallible(|left: T, right: T| left - right),
        Operator::Multiply => infallible(|left: T, right: T| left * right),
        Operator::Divide | Operator::Quotient => {
            checked(&ZERO_DIVISOR, |divisor: T, dividend: T| (dividend / divisor, divisor.is_zero()))
        }
        Operator::Remainder | Operator::PositiveRemainder => checked(&ZERO_MODULUS, move |divisor: T, dividend: T| {
            let remainder = dividend % divisor;
            let adds_divisor = operator == Operator::PositiveRemainder && remainder < T::zero();
            (if adds_divisor { (remainder + divisor) % divisor } else { remainder }, divisor.is_zero())
        }),
    }
}

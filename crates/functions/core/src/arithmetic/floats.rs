//! Arithmetic on floats and doubles. Only a divisor of zero fails.

use num_traits::Float;
use selex_expr::kernel::Lane;
use selex_expr::prelude::*;

use super::{DIVIDE_BY_ZERO, Operator, REMAINDER_BY_ZERO};

pub(super) fn bind(b: &Binder<'_>, operator: Operator, mode: Mode) -> Result<Expr> {
    let common = b.arg_type(0);
    let kernel = if common == DataType::Float { kernel::<f32>(operator) } else { kernel::<f64>(operator) };
    operator.apply(b, if operator.divides() { mode } else { Mode::Ansi }, common, kernel)
}

fn kernel<T: Lane + Float>(operator: Operator) -> KernelRef {
    match operator {
        Operator::Add => total(|left: T, right: T| left + right),
        Operator::Subtract => total(|left: T, right: T| left - right),
        Operator::Multiply => total(|left: T, right: T| left * right),
        Operator::Divide | Operator::Quotient => {
            checked(&DIVIDE_BY_ZERO, |divisor: T, dividend: T| (dividend / divisor, divisor.is_zero()))
        }
        Operator::Remainder | Operator::PositiveRemainder => {
            checked(&REMAINDER_BY_ZERO, move |divisor: T, dividend: T| {
                let remainder = dividend % divisor;
                let is_lifted = operator == Operator::PositiveRemainder && remainder < T::zero();
                (if is_lifted { (remainder + divisor) % divisor } else { remainder }, divisor.is_zero())
            })
        }
    }
}

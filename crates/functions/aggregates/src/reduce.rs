//! Aggregates that combine values into one of the same type: the extremes, and logic over booleans and bits.

use num_traits::PrimInt;
use selex_expr::aggregate::Dependence;
use selex_expr::kernel::Lane;
use selex_expr::order::Ordered;
use selex_expr::prelude::*;

use crate::fold::{Fold, column};
use crate::pick::{Extreme, pick_extreme};
use crate::rows::Rows;
use crate::{declare, over, require_orderable};

pub(crate) fn register(r: &mut Registry) {
    declare(r, "min", "The least value.")
        .example(over!("min(x)", "(3), (NULL), (2)"), "2")
        .generic([("value", ANY)], |b| extreme(b, Extreme::Least));
    declare(r, "max", "The greatest value. NaN is greater than any other number.")
        .known_as(Builtin::Max)
        .example(over!("max(x)", "('b'), (NULL), ('c')"), "c")
        .generic([("value", ANY)], |b| extreme(b, Extreme::Greatest));

    declare(r, "bool_and", "Whether all values are true.")
        .alias("every")
        .example(over!("bool_and(x)", "(true), (NULL), (false)"), "false")
        .generic([("value", BOOLEAN)], |b| Ok(reduce(b, true, |a, b| a & b)));
    declare(r, "bool_or", "Whether any value is true.")
        .alias("any")
        .alias("some")
        .example(over!("bool_or(x)", "(true), (NULL), (false)"), "true")
        .generic([("value", BOOLEAN)], |b| Ok(reduce(b, false, |a, b| a | b)));

    declare(r, "product", "The product of the values. As in Spark, only the DataFrame API has it.")
        .internal()
        .spelled("product({0})")
        .generic([("value", DOUBLE)], |b| {
            let combine = |a: f64, b: f64| a * b;
            let product =
                Reduce { identity: 1.0, combine, data_type: DataType::Double, dependence: Dependence::Merging };
            Ok(product.over(b, &*b.args, DOUBLE))
        });

    declare(r, "bit_and", "The bits that are set in all values.")
        .example(over!("bit_and(x)", "(12), (10)"), "8")
        .generic([("value", INTEGRAL)], |b| Ok(bitwise(b, Bitwise::And)));
    declare(r, "bit_or", "The bits that are set in any value.")
        .example(over!("bit_or(x)", "(12), (10)"), "14")
        .generic([("value", INTEGRAL)], |b| Ok(bitwise(b, Bitwise::Or)));
    declare(r, "bit_xor", "The bits that are set in an odd number of values.")
        .example(over!("bit_xor(x)", "(12), (10)"), "6")
        .generic([("value", INTEGRAL)], |b| Ok(bitwise(b, Bitwise::Xor)));
}

enum Bitwise {
    And,
    Or,
    Xor,
}

fn bitwise(b: &Binder<'_>, operator: Bitwise) -> Expr {
    fn of_integers<T: PrimInt + Lane + Send + Sync>(b: &Binder<'_>, operator: Bitwise) -> Expr {
        match operator {
            Bitwise::And => reduce(b, !T::zero(), |a, b| a & b),
            Bitwise::Or => reduce(b, T::zero(), |a, b| a | b),
            Bitwise::Xor => reduce(b, T::zero(), |a, b| a ^ b),
        }
    }
    match b.arg_type(0) {
        DataType::Byte => of_integers::<i8>(b, operator),
        DataType::Short => of_integers::<i16>(b, operator),
        DataType::Int => of_integers::<i32>(b, operator),
        _ => of_integers::<i64>(b, operator),
    }
}

fn extreme(b: &Binder<'_>, wanted: Extreme) -> Result<Expr> {
    // The plain comparison settles nearly every row, without waiting for the key of a float.
    fn of_numbers<T: Ordered + Lane>(b: &Binder<'_>, wanted: Extreme, least: T, greatest: T) -> Expr {
        match wanted {
            Extreme::Least => reduce(b, greatest, |a, b| if b > a || b.key() >= a.key() { a } else { b }),
            Extreme::Greatest => reduce(b, least, |a, b| if b < a || b.key() <= a.key() { a } else { b }),
        }
    }
    use arrow_schema::DataType as Arrow;
    require_orderable(b, &b.args[0])?;
    Ok(match layout::of(b.args[0].data_type()) {
        Arrow::Int8 => of_numbers(b, wanted, i8::MIN, i8::MAX),
        Arrow::Int16 => of_numbers(b, wanted, i16::MIN, i16::MAX),
        Arrow::Int32 => of_numbers(b, wanted, i32::MIN, i32::MAX),
        Arrow::Int64 => of_numbers(b, wanted, i64::MIN, i64::MAX),
        Arrow::Decimal128(..) => of_numbers(b, wanted, i128::MIN, i128::MAX),
        Arrow::Float32 => of_numbers(b, wanted, f32::NEG_INFINITY, f32::NAN),
        Arrow::Float64 => of_numbers(b, wanted, f64::NEG_INFINITY, f64::NAN),
        _ => pick_extreme(b, wanted),
    })
}

/// The aggregate that folds the values with `combine`, from an `identity` that changes none of them.
fn reduce<T: Lane + Send + Sync>(
    b: &Binder<'_>,
    identity: T,
    combine: impl Fn(T, T) -> T + Send + Sync + 'static,
) -> Expr {
    let data_type = b.arg_type(0);
    // Of the two zeros, an extreme is the one that comes first.
    let dependence = if data_type.is_floating() { Dependence::Order } else { Dependence::None };
    Reduce { identity, combine, data_type, dependence }.over(b, &*b.args, b.arg_type(0))
}

struct Reduce<T, F> {
    identity: T,
    combine: F,
    data_type: DataType,
    dependence: Dependence,
}

impl<T: Lane + Send + Sync, F: Fn(T, T) -> T + Send + Sync + 'static> Fold for Reduce<T, F> {
    /// The result so far, and whether there was a value.
    type State = (T, bool);

    fn empty(&self) -> (T, bool) {
        (self.identity, false)
    }

    fn update(&self, args: &[ArrayRef], rows: Rows<'_, Self>) -> Result<()> {
        let add = |state: &mut (T, bool), value| *state = ((self.combine)(state.0, value), true);
        rows.without_nulls(args).each_value(&T::read(&args[0]), add);
        Ok(())
    }

    fn merge(&self, state: &mut (T, bool), later: &(T, bool)) -> Result<()> {
        *state = ((self.combine)(state.0, later.0), state.1 | later.1);
        Ok(())
    }

    fn finish(&self, states: &[(T, bool)]) -> Result<ArrayRef> {
        Ok(column(states.iter().map(|&(value, seen)| seen.then_some(value))))
    }

    fn dependence(&self) -> Dependence {
        self.dependence
    }

    fn state_type(&self) -> Option<DataType> {
        Some(self.data_type.clone())
    }
}

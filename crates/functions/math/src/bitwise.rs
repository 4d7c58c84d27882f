//! The bits of integers.

use selex_expr::Function;
use selex_expr::prelude::*;
use selex_types::condition::{DATATYPE_MISMATCH, INVALID_PARAMETER_VALUE};

const NO_SUCH_BIT: Fault = Fault::new(
    INVALID_PARAMETER_VALUE::BIT_POSITION_RANGE,
    "{0} has no bit {1}. Positions start at 0, and end before the width of the type.",
);

/// Evaluates `$body` with `$T` as the Rust type of an integer type.
macro_rules! match_integer {
    ($data_type:expr, $T:ident => $body:expr) => {
        match_integer!(
            @arms $data_type, $T, $body,
            DataType::Byte => i8, DataType::Short => i16, DataType::Int => i32, _ => i64
        )
    };
    (@arms $data_type:expr, $T:ident, $body:expr, $($pattern:pat => $rust:ty),*) => {
        match $data_type {
            $($pattern => {
                type $T = $rust;
                $body
            })*
        }
    };
}

pub(crate) fn register(r: &mut Registry) {
    operators(r);
    shifts(r);
    counting(r);
}

fn operators(r: &mut Registry) {
    macro_rules! declare {
        ($($operator:tt, $description:literal, $result:literal;)*) => {$(
            r.function(stringify!($operator), $description)
                .operator()
                .symmetry(Symmetry::Associative)
                .example(concat!("12 ", stringify!($operator), " 10"), $result)
                .spelled("({0} {name} {1})")
                .generic([("left", ANY), ("right", ANY)], |b| {
                    let common = common_integer_type(b)?;
                    Ok(b.apply(common.clone(), match_integer!(common, T => infallible(|a: T, b: T| a $operator b))))
                });
        )*};
    }
    declare! {
        &, "The bits that are set in both integers.", "8";
        |, "The bits that are set in either integer.", "14";
        ^, "The bits that are set in just one of the integers.", "6";
    }
    r.function("~", "The integer with every bit flipped.")
        .operator()
        .example("~5", "-6")
        .spelled("~{0}")
        .generic([("n", INTEGRAL)], |b| {
            Ok(b.apply(b.arg_type(0), match_integer!(b.arg_type(0), T => infallible(|n: T| !n))))
        });
}

fn common_integer_type(b: &mut Binder<'_>) -> Result<DataType> {
    let operator = b.name();
    let left = b.arg_type(0);
    let right = b.arg_type(1);
    let common = match b.unify(..) {
        Ok(DataType::Null) => DataType::Int,
        Ok(common) if common.is_integral() => common,
        _ => {
            let cause = if left == right {
                DATATYPE_MISMATCH::BINARY_OP_WRONG_TYPE
            } else {
                DATATYPE_MISMATCH::BINARY_OP_DIFF_TYPES
            };
            bail!(cause, "`{operator}` needs integers, and was given {left} and {right}.")
        }
    };
    b.coerce(0, &common)?;
    b.coerce(1, &common)?;
    Ok(common)
}

/// As in Java, only the low bits of the count matter: five for an INT, and six for a BIGINT.
fn shifts(r: &mut Registry) {
    let left = Shift {
        description: "`n` shifted left by `count` bits.",
        int: infallible(|n: i32, count: i32| n.wrapping_shl(count as u32)),
        long: infallible(|n: i64, count: i32| n.wrapping_shl(count as u32)),
    };
    left.function(r, "shiftleft").example("shiftleft(-8, 1)", "-16");
    left.operator(r, "<<").example("-8 << 1", "-16");

    let right = Shift {
        description: "`n` shifted right by `count` bits, keeping its sign.",
        int: infallible(|n: i32, count: i32| n.wrapping_shr(count as u32)),
        long: infallible(|n: i64, count: i32| n.wrapping_shr(count as u32)),
    };
    right.function(r, "shiftright").example("shiftright(-8, 1)", "-4");
    right.operator(r, ">>").example("-8 >> 1", "-4");

    let unsigned = Shift {
        description: "`n` shifted right by `count` bits, with zeros coming in.",
        int: infallible(|n: i32, count: i32| (n as u32).wrapping_shr(count as u32) as i32),
        long: infallible(|n: i64, count: i32| (n as u64).wrapping_shr(count as u32) as i64),
    };
    unsigned.function(r, "shiftrightunsigned").example("shiftrightunsigned(-8, 1)", "2147483644");
    unsigned.operator(r, ">>>").example("-8 >>> 1", "2147483644");
}

/// One kind of shift, which is both a function and an operator.
struct Shift {
    description: &'static str,
    int: KernelRef,
    long: KernelRef,
}

impl Shift {
    fn function<'r>(&self, r: &'r mut Registry, name: &'static str) -> &'r mut Function {
        r.function(name, self.description).overload([("n", INT), ("count", INT)], INT, self.int.clone()).overload(
            [("n", BIGINT.exact()), ("count", INT)],
            BIGINT,
            self.long.clone(),
        )
    }

    fn operator<'r>(&self, r: &'r mut Registry, symbol: &'static str) -> &'r mut Function {
        self.function(r, symbol).operator().spelled("({0} {name} {1})")
    }
}

fn counting(r: &mut Registry) {
    r.function("bit_count", "How many bits are set in `n`, once it is widened to a BIGINT.")
        .example("bit_count(7)", "3")
        .generic([("n", one_of([INTEGRAL, BOOLEAN]).exact())], |b| {
            if b.arg_type(0) == DataType::Boolean {
                return Ok(b.apply(INT, infallible(|flag: bool| i32::from(flag))));
            }
            b.coerce(0, &DataType::Long)?;
            Ok(b.apply(INT, infallible(|n: i64| n.count_ones() as i32)))
        });
    r.function("bit_get", "The bit of `n` at `pos`, counted from 0 at the lowest.")
        .alias("getbit")
        .example("bit_get(4, 2)", "1")
        .generic([("n", INTEGRAL), ("pos", INT)], |b| {
            let width = match_integer!(b.arg_type(0), T => T::BITS);
            b.coerce(0, &DataType::Long)?;
            let bit = move |n: i64, pos: i32| (n.wrapping_shr(pos as u32) as i8 & 1, pos as u32 >= width);
            Ok(b.apply(TINYINT, checked(&NO_SUCH_BIT, bit)))
        });
}

//! The bits of integers.

use selex_expr::prelude::*;
use selex_types::condition::{DATATYPE_MISMATCH, INVALID_PARAMETER_VALUE};

const NO_SUCH_BIT: Fault = Fault::new(
    INVALID_PARAMETER_VALUE::BIT_POSITION_RANGE,
    "{0} has no bit {1}. Positions start at 0, and end before the width of the type.",
);

/// Evaluates `$body` with `$T` as the Rust type of an integer type.
macro_rules! match_integer {
    ($data_type:expr, $T:ident => $body:expr) => {
        match_integer!(@arms $data_type, $T, $body, DataType::Byte => i8, DataType::Short => i16, DataType::Int => i32, _ => i64)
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
    macro_rules! declare {
        ($($name:literal, $operator:literal, $description:literal, $shift:ident($int:ty, $long:ty), $result:literal;)*) => {$(
            for (name, is_operator, example, spelling) in [
                ($name, false, concat!($name, "(-8, 1)"), "{name}({*})"),
                ($operator, true, concat!("-8 ", $operator, " 1"), "({0} {name} {1})"),
            ] {
                let function = r
                    .function(name, $description)
                    .example(example, $result)
                    .spelled(spelling)
                    .overload([("n", INT), ("count", INT)], INT, infallible(|n: i32, by: i32| (n as $int).$shift(by as u32) as i32))
                    .overload(
                        [("n", BIGINT.exact()), ("count", INT)],
                        BIGINT,
                        infallible(|n: i64, by: i32| (n as $long).$shift(by as u32) as i64),
                    );
                if is_operator {
                    function.operator();
                }
            }
        )*};
    }
    declare! {
        "shiftleft", "<<", "`n` shifted left by `count` bits.", wrapping_shl(u32, u64), "-16";
        "shiftright", ">>", "`n` shifted right by `count` bits, keeping its sign.", wrapping_shr(i32, i64), "-4";
        "shiftrightunsigned", ">>>", "`n` shifted right by `count` bits, with zeros coming in.", wrapping_shr(u32, u64), "2147483644";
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

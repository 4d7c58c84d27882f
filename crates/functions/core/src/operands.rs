//! The steps by which the two operands of an operator come to agree on a type.

use selex_expr::prelude::*;
use selex_text::decimal::digit_count;
use selex_types::coercion::{decimal_for, promote_string, tightest_type};
use selex_types::condition::DATATYPE_MISMATCH;

/// The types of the left and the right operand.
pub(crate) fn types(b: &Binder<'_>) -> (DataType, DataType) {
    (b.arg_type(0), b.arg_type(1))
}

pub(crate) fn cast_both(b: &mut Binder<'_>, to: &DataType) -> Result<()> {
    b.coerce(0, to)?;
    b.coerce(1, to)
}

/// In ANSI mode, a string beside a value of another kind takes that kind.
pub(crate) fn promote_strings(b: &mut Binder<'_>) -> Result<()> {
    match promote_string(b.args[0].data_type(), b.args[1].data_type()) {
        Some(promoted) if b.settings().ansi => cast_both(b, &promoted),
        _ => Ok(()),
    }
}

/// An integer beside a decimal becomes a decimal, and a decimal beside a float becomes a double.
pub(crate) fn promote_decimals(b: &mut Binder<'_>) -> Result<()> {
    for (decimal, other) in [(0, 1), (1, 0)] {
        let other_type = b.arg_type(other);
        if !matches!(b.args[decimal].data_type(), DataType::Decimal(_)) {
            continue;
        }
        if other_type.is_floating() {
            return cast_both(b, &DataType::Double);
        }
        if other_type.is_integral()
            && let Some(widest) = decimal_for(&other_type)
        {
            // A literal has only the digits that it needs, which leaves more for the fraction of the result.
            let precision = match b.args[other].as_literal().and_then(|value| value.as_i64()) {
                Some(literal) if other_type != DataType::Byte => digit_count(literal.into()),
                _ => widest.precision,
            };
            return b.coerce(other, &DataType::decimal(precision, 0));
        }
    }
    Ok(())
}

/// Casts both operands to the tightest type that holds them, and returns it.
pub(crate) fn unify(b: &mut Binder<'_>) -> Result<DataType> {
    let common =
        tightest_type(b.args[0].data_type(), b.args[1].data_type(), b.settings()).ok_or_else(|| mismatch(b))?;
    cast_both(b, &common)?;
    Ok(common)
}

/// Spark replaces an operand of the type `VOID` with a literal where it gives both a type, and the name shows it.
pub(crate) fn spell_void_as_null(b: &mut Binder<'_>) {
    match [0, 1].map(|side| *b.args[side].data_type() == DataType::Null) {
        [true, true] => b.spell("(NULL {name} NULL)"),
        [true, false] => b.spell("(NULL {name} {1})"),
        [false, true] => b.spell("({0} {name} NULL)"),
        _ => {}
    }
}

/// The error for operands that the operator does not take.
pub(crate) fn mismatch(b: &Binder<'_>) -> Error {
    let operator = b.name();
    let (left, right) = types(b);
    if left == right {
        return error!(DATATYPE_MISMATCH::BINARY_OP_WRONG_TYPE, "`{operator}` does not work on {left}.");
    }
    error!(
        DATATYPE_MISMATCH::BINARY_OP_DIFF_TYPES,
        "`{operator}` cannot combine {left} with {right}. Cast one of them."
    )
}

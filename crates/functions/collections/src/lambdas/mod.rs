//! Higher-order functions. A lambda runs on the elements of many lists at once, as an expression runs on rows.

mod arithmetic_fold;
mod arrays;
mod fold;
mod maps;
mod sort;

use selex_expr::prelude::*;

pub(crate) fn register(r: &mut Registry) {
    arrays::register(r);
    fold::register(r);
    sort::register(r);
    maps::register(r);
}

/// Resolves the lambda at position 1, whose body must be a condition.
fn bind_condition(b: &mut Binder<'_>, parameters: &[(DataType, bool)]) -> Result<Expr> {
    let condition = b.lambda(1, parameters)?;
    if !matches!(condition.data_type(), DataType::Boolean | DataType::Null) {
        return Err(b.wrong_type(1, "a lambda that gives a BOOLEAN"));
    }
    b.coerce(1, &DataType::Boolean)?;
    Ok(condition)
}

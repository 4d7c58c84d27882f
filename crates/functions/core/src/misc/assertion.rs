//! Errors that a query raises on purpose.

use selex_expr::prelude::*;
use selex_types::condition::USER_RAISED_EXCEPTION;

pub(super) fn register(r: &mut Registry) {
    r.function("raise_error", "Fails with `message`, on each row that reaches it.")
        .example("if(2 > 1, 'fine', raise_error('impossible'))", "fine")
        .overload([("message", STRING)], DataType::Null, columns(raise))
        .sees_nulls()
        .nullable(true)
        .spelled("raise_error(USER_RAISED_EXCEPTION, map(errorMessage, {0}))");
    r.function("assert_true", "NULL if `condition` is true. Otherwise it fails, with `message` if one is given.")
        .example("assert_true(2 > 1)", "NULL")
        .generic([("condition", BOOLEAN.exact()), ("message", STRING.optional())], assert_true);
}

fn raise(call: &mut Call<'_>) -> Result<ArrayRef> {
    for row in 0..call.rows {
        call.fail_with(row, |call| Error::new(USER_RAISED_EXCEPTION, call.value(0, row).as_str().unwrap_or("NULL")));
    }
    Ok(layout::all_null(&DataType::Null, call.rows))
}

fn assert_true(b: &mut Binder<'_>) -> Result<Expr> {
    if b.args.len() == 1 {
        b.spell("assert_true({0}, '{0}' is not true!)");
        b.args.push(Expr::literal("The condition of `assert_true` is false or NULL."));
    }
    let failure = b.call("raise_error", [b.args[1].clone()])?;
    b.call("if", [b.args[0].clone(), Expr::null(DataType::Null), failure])
}

//! Evaluates typed expressions on one batch of rows.
//!
//! A [`Projector`] is compiled once from expressions and the columns that it will be given. It holds no state of a
//! run, so any number of threads can use one.

mod chain;
mod inputs;
mod lambda;
mod program;
mod projector;
mod run;

use arrow_array::ArrayRef;
pub use inputs::{Form, InputColumn};
pub use projector::{Columns, Projector, errors_type};
use selex_expr::Expr;
use selex_expr::kernel::{Context, Failures};
use selex_types::Result;

/// The one value of an expression that reads no column.
pub fn evaluate_constant(expr: &Expr) -> Result<ArrayRef> {
    let program = program::Program::new([expr])?;
    let (context, mut failures) = (Context::default(), Failures::lowest());
    let value = run::Run::new(&program, &[], 1, &context).output(0, None, &mut failures)?;
    match failures.into_rows().pop() {
        Some((_, Some(error))) => Err(error),
        _ => Ok(value.array),
    }
}

//! The file that a row was read from. Each function binds to its value for a row that comes from no file, and the
//! analyzer has the scan supply the others.

use selex_expr::Builtin;
use selex_expr::prelude::*;
use selex_types::Value;

pub(super) fn register(r: &mut Registry) {
    let without_file = |value: Value| {
        move |b: &mut Binder<'_>| {
            b.refuse_if_distributed("only the cluster's engine knows the file of a row")?;
            Ok(Expr::literal(value.clone()))
        }
    };
    r.function("input_file_name", "The URI of the file that the row was read from, or the empty string.")
        .known_as(Builtin::InputFileName)
        .example("length(input_file_name())", "0")
        .generic([], without_file("".into()));
    r.function("input_file_block_start", "0 for a row that was read from a file, which is one block, and else -1.")
        .known_as(Builtin::InputFileBlockStart)
        .example("input_file_block_start()", "-1")
        .generic([], without_file(Value::Long(-1)));
    r.function("input_file_block_length", "The size in bytes of the file that the row was read from, or -1.")
        .known_as(Builtin::InputFileBlockLength)
        .example("input_file_block_length()", "-1")
        .generic([], without_file(Value::Long(-1)));
}

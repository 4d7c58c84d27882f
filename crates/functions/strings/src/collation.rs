//! `collate` and `collation`, and how the other functions learn the collation of their arguments.

use selex_expr::prelude::*;
use selex_text::collation::Collator;
use selex_types::Collation;
use selex_types::condition::UNEXPECTED_INPUT_TYPE;

pub(crate) fn register(r: &mut Registry) {
    r.function("collate", "`str` under the collation called `name`, as `str COLLATE name` gives it.")
        .known_as(Builtin::Collate)
        .example("collate('Ada', 'UTF8_LCASE') = 'ADA'", "true")
        .generic([("str", STRING.exact()), ("name", ANY.constant())], |b| {
            let Value::String(name) = b.constant(1)? else {
                bail!(UNEXPECTED_INPUT_TYPE, "`collate` needs the name of a collation, such as 'UTF8_LCASE'.");
            };
            let returns = DataType::String(Collation::parse(&name)?);
            // The call is kept from being folded, because an explicit collation takes precedence over others.
            Ok(b.apply_to(vec![b.args[0].clone()], returns, infallible_columns(|call| call.flat(0))).stable())
        });
    r.function("collation", "The full name of the collation of `str`.")
        .example("collation('a' COLLATE utf8_lcase)", "SYSTEM.BUILTIN.UTF8_LCASE")
        .generic([("str", STRING.exact())], |b| Ok(Expr::literal(format!("SYSTEM.BUILTIN.{}", collation_of(b)))));
}

pub(crate) fn collation_of(b: &Binder<'_>) -> Collation {
    if let DataType::String(collation) = b.collated(&DataType::STRING) { collation } else { Collation::BINARY }
}

/// Binds the kernel that `make` gives for the arguments' collation.
pub(crate) fn with_collator(
    returns: Param,
    make: impl Fn(Collator) -> KernelRef,
) -> impl Fn(&mut Binder<'_>) -> Result<Expr> {
    let returns = DataType::from(returns);
    move |b| Ok(b.apply(b.collated(&returns), make(Collator::new(collation_of(b)))))
}

/// Like [`with_collator`], for a function that searches.
pub(crate) fn searching(
    returns: Param,
    make: impl Fn(Collator) -> KernelRef,
) -> impl Fn(&mut Binder<'_>) -> Result<Expr> {
    let bind = with_collator(returns, make);
    move |b| {
        let name = collation_of(b).name();
        if name.contains("_AI") && !name.contains("_CI") {
            return Err(b.wrong_type(0, "a STRING whose collation, if it ignores accents, ignores case too"));
        }
        bind(b)
    }
}

/// Whether two strings are equal only if their bytes are, so that not even trailing spaces are ignored.
pub(crate) fn compares_bytes(collator: Collator) -> bool {
    collator.is_binary() && collator.significant(" ") == " "
}

/// The place of the first character of `text` that equals `wanted` under the collation.
pub(crate) fn position_in(text: &str, wanted: char, collator: Collator) -> Option<usize> {
    let mut buffer = [0; 4];
    let wanted = &*wanted.encode_utf8(&mut buffer);
    text.chars().position(|c| collator.match_prefix(wanted, c.encode_utf8(&mut [0; 4])) == Some(wanted.len()))
}

/// Whether a pattern ignores case. Patterns work under `UTF8_BINARY` and `UTF8_LCASE` only, and follow the subject's.
pub(crate) fn pattern_ignores_case(b: &Binder<'_>) -> Result<bool> {
    match b.arg_type(0) {
        DataType::String(collation) if collation.name() == "UTF8_LCASE" => Ok(true),
        DataType::String(collation) if collation.name() == "UTF8_BINARY" => Ok(false),
        _ => Err(b.wrong_type(0, "a STRING with the collation UTF8_BINARY or UTF8_LCASE")),
    }
}

//! `LIKE` and its forms.

mod pattern;

use pattern::LikePattern;
use selex_expr::prelude::*;
use selex_types::condition::INVALID_ESCAPE_CHAR;

use crate::collation::pattern_ignores_case;
use crate::search::column::occurs;
use crate::text::Text;

pub(crate) fn register(r: &mut Registry) {
    let params = || [("str", STRING), ("pattern", STRING), ("escape", STRING.optional())];
    r.function("like", "Whether all of `str` matches `pattern`, in which `%` is any text and `_` any one character.")
        .example("'selex' LIKE 's_l%'", "true")
        .example("'50%' LIKE '%!%' ESCAPE '!'", "true")
        .generic(params(), |b| {
            let escape = escape_of(b)?;
            b.spell(if escape == '\\' { "{0} LIKE {1}" } else { "{0} LIKE {1} ESCAPE '{2}'" });
            bind(b, escape, if pattern_ignores_case(b)? { folded } else { |_, text| Ok(text) })
        });
    r.function("ilike", "Like `like`, but in either letter case.")
        .example("'SELEX' ILIKE 's_l%'", "true")
        .spelled("ilike({0}, {1})")
        .generic(params(), |b| {
            pattern_ignores_case(b)?;
            bind(b, escape_of(b)?, |b, text| b.call("lower", [text]))
        });
    for (name, connective) in [("like any", "or"), ("like all", "and"), ("not like any", "or"), ("not like all", "and")]
    {
        r.function(name, "`LIKE ANY` or `LIKE ALL` with constant patterns.").internal().nullable(true).generic(
            [("str", STRING), ("pattern", STRING), ("patterns", STRING.repeated())],
            move |b| {
                b.spell_with(|args| format!("{}({})", name.replace(' ', ""), args[0]));
                let test = |pattern: &Expr| {
                    let like = b.call("like", [b.args[0].clone(), pattern.clone()])?;
                    if name.starts_with("not") { b.call("not", [like]) } else { Ok(like) }
                };
                b.args[2..].iter().try_fold(test(&b.args[1])?, |all, next| b.call(connective, [all, test(next)?]))
            },
        );
    }
}

fn escape_of(b: &Binder<'_>) -> Result<char> {
    let Some(escape) = b.args.get(2) else { return Ok('\\') };
    (escape.as_literal().and_then(|escape| escape.as_str()?.parse().ok()))
        .ok_or_else(|| error!(INVALID_ESCAPE_CHAR, "The escape of `{}` must be a literal of one character.", b.name()))
}

/// Under `UTF8_LCASE`, the two small sigmas are one letter.
fn folded(b: &Binder<'_>, text: Expr) -> Result<Expr> {
    let lowered = b.call("lower", [text.relabel(DataType::STRING)])?;
    b.call("replace", [lowered, Expr::literal("ς"), Expr::literal("σ")])
}

fn bind(b: &Binder<'_>, escape: char, prepare: fn(&Binder<'_>, Expr) -> Result<Expr>) -> Result<Expr> {
    let kernel = prepared(1, move |pattern| {
        let pattern = LikePattern::new(pattern, escape)?;
        Ok(columns(move |call| match pattern.as_search() {
            Some((text, place)) => occurs(call, text, place),
            None => Ok(call.map_rows(|text: Text| pattern.matches(text))),
        }))
    });
    Ok(b.apply_to(vec![prepare(b, b.args[0].clone())?, prepare(b, b.args[1].clone())?], BOOLEAN, kernel))
}

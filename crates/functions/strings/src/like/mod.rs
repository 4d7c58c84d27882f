//! `LIKE` and its forms.

mod pattern;

use pattern::LikePattern;
use selex_expr::prelude::*;

use crate::collation::pattern_ignores_case;
use crate::search::column::occurs;

pub(crate) fn register(r: &mut Registry) {
    let params = || [("str", STRING), ("pattern", STRING), ("escape", STRING.optional())];
    r.function("like", "Whether all of `str` matches `pattern`, in which `%` is any text and `_` any one character.")
        .example("'selex' LIKE 's_l%'", "true")
        .example("'50%' LIKE '%!%' ESCAPE '!'", "true")
        .generic(params(), |b| {
            let escape = escape_of(b)?;
            b.spell(if escape == '\\' { "{0} LIKE {1}" } else { "{0} LIKE {1} ESCAPE '{2}'" });
            bind(b, escape, pattern_ignores_case(b)?)
        });
    r.function("ilike", "Like `like`, but in either letter case.")
        .example("'SELEX' ILIKE 's_l%'", "true")
        .spelled("ilike({0}, {1})")
        .generic(params(), |b| {
            pattern_ignores_case(b)?;
            bind(b, escape_of(b)?, true)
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
    (escape.as_literal().and_then(|escape| escape.as_str()?.parse().ok())).ok_or_else(|| {
        error!("INVALID_ESCAPE_CHAR", "The escape of `{}` must be a literal of one character.", b.name())
    })
}

fn bind(b: &Binder<'_>, escape: char, ignores_case: bool) -> Result<Expr> {
    let prepare = |arg: &Expr| if ignores_case { b.call("lower", [arg.clone()]) } else { Ok(arg.clone()) };
    let kernel = prepared(1, move |pattern| {
        let pattern = LikePattern::new(pattern, escape)?;
        Ok(columns(move |call| match pattern.as_search() {
            Some((text, place)) => occurs(call, text, place),
            None => Ok(call.map_rows(|text: &[u8]| pattern.matches(text))),
        }))
    });
    Ok(b.apply_to(vec![prepare(&b.args[0])?, prepare(&b.args[1])?], BOOLEAN, kernel))
}

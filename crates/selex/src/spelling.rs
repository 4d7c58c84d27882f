//! A [`Column`] as text for people, before it is analyzed.

use std::fmt;

use selex_analyzer::HostExpr;
use selex_parser::ast::{Callee, Expr, ExprKind};
use selex_text::display::literal_name;
use selex_types::{Settings, with_stack};

use crate::{Column, IntoType};

/// Much as PySpark shows a column: `(price * 2) AS twice`. It is not always valid SQL.
impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&spell(&self.0))
    }
}

fn spell(expr: &Expr) -> String {
    if let Some(text) = &expr.text {
        return text.to_string();
    }
    let list = |items: &[Expr]| items.iter().map(spell).collect::<Vec<_>>().join(", ");
    let cast = |value: &Expr, to: String, is_try: bool| {
        format!("{}CAST({} AS {to})", if is_try { "TRY_" } else { "" }, spell(value))
    };
    with_stack(|| match &*expr.kind {
        ExprKind::Literal(value, data_type) => literal_name(value, data_type, &Settings::default()),
        ExprKind::Name(parts) => parts.join("."),
        ExprKind::Star(star) => {
            let target: String = star.target.iter().map(|part| format!("{part}.")).collect();
            target + if star.is_deep { "**" } else { "*" }
        }
        ExprKind::Field { base, name } => format!("{}.{name}", spell(base)),
        ExprKind::Subscript { base, index } => format!("{}[{}]", spell(base), spell(index)),
        ExprKind::Alias { value, name } => format!("{} AS {name}", spell(value)),
        ExprKind::MultiAlias { value, names } => format!("{} AS ({})", spell(value), names.join(", ")),
        ExprKind::InList { value, list: items } => format!("({} IN ({}))", spell(value), list(items)),
        ExprKind::Lambda { parameters, body } => format!("({}) -> {}", parameters.join(", "), spell(body)),
        ExprKind::Cast { value, to, is_try } => cast(value, to.to_string(), *is_try),
        ExprKind::CastToNamed { value, to, is_try } => {
            cast(value, to.into_type().map_or_else(|_| to.clone(), |to| to.to_string()), *is_try)
        }
        ExprKind::Case { branches, otherwise, .. } => {
            let branches = branches.iter().map(|(when, then)| format!(" WHEN {} THEN {}", spell(when), spell(then)));
            let otherwise = otherwise.iter().map(|value| format!(" ELSE {}", spell(value)));
            format!("CASE{} END", branches.chain(otherwise).collect::<String>())
        }
        ExprKind::Call(call) => {
            let name = if let Callee::Builtin(name) | Callee::Name(name) = &call.function { name } else { "UDF" };
            let is_operator = crate::FunctionInfo::named(name).is_some_and(crate::FunctionInfo::is_operator);
            let text = match &call.args[..] {
                [left, right] if is_operator => {
                    format!("({} {} {})", spell(left), name.to_uppercase(), spell(right))
                }
                args => format!("{name}({}{})", if call.distinct { "DISTINCT " } else { "" }, list(args)),
            };
            if call.over.is_some() { text + " OVER (...)" } else { text }
        }
        ExprKind::SortKey(key) => {
            let (direction, nulls) =
                (if key.descending { "DESC" } else { "ASC" }, if key.nulls_first { "FIRST" } else { "LAST" });
            format!("{} {direction} NULLS {nulls}", spell(&key.value))
        }
        ExprKind::Host(host)
            if let Some(HostExpr::Column(_, name) | HostExpr::OwnColumn(_, name)) = host.downcast_ref() =>
        {
            name.to_string()
        }
        _ => "...".to_owned(),
    })
}

//! The word `DEFAULT` where a value is assigned to a column or a variable.

use selex_parser::ast::{Expr, ExprKind, Query, QueryKind};
use selex_types::{Result, with_stack};

/// `query`, with the `default` of its place for each item of its `VALUES` or its select list that is the word `DEFAULT`.
pub(super) fn with_defaults(query: &Query, default: &dyn Fn(usize) -> Result<Option<Expr>>) -> Result<Query> {
    let replace = |items: &mut Vec<Expr>| -> Result<()> {
        for (position, item) in items.iter_mut().enumerate() {
            if is_default(item)
                && let Some(value) = default(position)?
            {
                *item = value;
            }
        }
        Ok(())
    };
    let mut kind = QueryKind::clone(&query.kind);
    match &mut kind {
        QueryKind::Values(rows) => rows.iter_mut().try_for_each(replace)?,
        QueryKind::Project { items, .. } => replace(items)?,
        QueryKind::With { body: input, .. }
        | QueryKind::Alias { input, .. }
        | QueryKind::Sort { input, .. }
        | QueryKind::Limit { input, .. } => *input = with_stack(|| with_defaults(input, default))?,
        _ => {}
    }
    Ok(Query::new(kind, query.span))
}

fn is_default(item: &Expr) -> bool {
    match &*item.kind {
        ExprKind::Name(parts) => parts.len() == 1 && parts[0].eq_ignore_ascii_case("DEFAULT"),
        ExprKind::Alias { value, .. } => is_default(value),
        _ => false,
    }
}

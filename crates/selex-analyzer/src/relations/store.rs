//! Store assignment: the casts that values go through on their way into a table.

use selex_expr::CastMode;
use selex_parser::ast;
use selex_types::{Result, Span, StructType};

use crate::{Analyzer, Relation};

impl Analyzer<'_> {
    /// The rows of `target` that `values` make of `input`. The fields of structs go by position, unless `by_name`.
    pub fn store(
        &self,
        input: &Relation,
        values: &[ast::Expr],
        target: &StructType,
        by_name: bool,
    ) -> Result<Relation> {
        let selected = self.select(input, values)?;
        let mut columns = Vec::new();
        for (column, field) in selected.scope.attributes().iter().zip(target.iter()) {
            let value = if by_name { self.ordered_for(column.expr(), &field.data_type)? } else { column.expr() };
            let stored = self.env.cast_in(CastMode::Store, value, &field.data_type, Span::NONE);
            columns.push((field.name.clone(), stored.map_err(|error| error.in_column(&field.name))?));
        }
        Ok(Relation::computed(selected.plan, columns))
    }
}

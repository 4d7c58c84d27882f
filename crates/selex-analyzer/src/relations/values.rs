//! `VALUES`.

use std::sync::Arc;

use arrow_array::ArrayRef;
use selex_expr::{Builtin, Expr, Kind, Volatility};
use selex_parser::ast;
use selex_planner::{Attribute, Memory, Operator, Plan};
use selex_types::coercion::common_type_without_strings;
use selex_types::condition::{INVALID_INLINE_TABLE, UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY};
use selex_types::{Field, Result, Settings, bail, error, layout};

use crate::expressions::Resolver;
use crate::expressions::extracted::Extracted;
use crate::{Analyzer, Relation, Scope};

impl Analyzer<'_> {
    pub(super) fn values(&self, rows: &[Vec<ast::Expr>]) -> Result<Relation> {
        let width = rows.first().map_or(0, Vec::len);
        if let Some((number, row)) = (1..).zip(rows).find(|(_, row)| row.len() != width) {
            bail!(
                INVALID_INLINE_TABLE::NUM_COLUMNS_MISMATCH,
                "Row {number} has {} value(s), and the first has {width}.",
                row.len()
            );
        }
        let mut output = Vec::new();
        let mut columns = Vec::new();
        for position in 0..width {
            let (field, cells) = self.values_column(rows, position)?;
            output.push(Attribute::fresh(field));
            columns.push(cells);
        }
        // What reads the clock must wait for the query to run, so that all of that query sees one time.
        if columns.iter().flatten().any(|cell| cell.volatility() == Volatility::Stable) {
            return Ok(Relation::new(self.generated_rows(&columns, &output)?));
        }
        let table = self.shared_table(columns, rows.len())?;
        Ok(Relation::new(Plan::new(Operator::Memory { table, positions: (0..width).collect() }, output)))
    }

    /// The cells of `rows` at `position`, cast to their common type.
    fn values_column(&self, rows: &[Vec<ast::Expr>], position: usize) -> Result<(Field, Vec<Expr>)> {
        let extracted = Extracted::default();
        let resolver = Resolver::new(self, Scope::empty(), &extracted);
        let cells = rows.iter().map(|row| resolver.value(&row[position])).collect::<Result<Vec<_>>>()?;
        if cells.iter().any(Expr::has_subquery) {
            bail!(
                UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY::SCALAR_SUBQUERY_IN_VALUES,
                "VALUES cannot hold a subquery. Use SELECT and UNION ALL."
            );
        }
        if !cells.iter().all(Expr::is_foldable) {
            bail!(INVALID_INLINE_TABLE::CANNOT_EVALUATE_EXPRESSION_IN_INLINE_TABLE, "VALUES can hold only constants.");
        }

        // Spark widens the columns of VALUES by the legacy rules in either mode.
        let mut legacy = Settings::clone(self.settings());
        legacy.ansi = false;
        let name = format!("col{}", position + 1);
        let types: Vec<_> = cells.iter().map(Expr::data_type).collect();
        let Some(common) = common_type_without_strings(&types, &legacy) else {
            bail!(
                INVALID_INLINE_TABLE::INCOMPATIBLE_TYPES_IN_INLINE_TABLE,
                "The values of `{name}` have no common type."
            );
        };
        let nullable = cells.iter().any(Expr::is_nullable);
        let cells = cells.into_iter().map(|cell| self.env.cast(cell, &common)).collect::<Result<_>>()?;
        Ok((Field::new(name, common, nullable), cells))
    }

    /// A plan that computes the cells of `columns` when it runs.
    fn generated_rows(&self, columns: &[Vec<Expr>], output: &[Attribute]) -> Result<Plan> {
        let row = |number: usize| {
            self.env.call(Builtin::Struct, Vec::from_iter(columns.iter().map(|cells| cells[number].clone())))
        };
        let rows = (0..columns[0].len()).map(row).collect::<Result<Vec<_>>>()?;
        Ok(Plan::one_row().generate(self.env.call(Builtin::Array, rows)?, output, false))
    }

    /// The table of the cells of `columns`. Subqueries that write the same cells get one table, so that they are equal.
    fn shared_table(&self, columns: Vec<Vec<Expr>>, rows: usize) -> Result<Arc<Memory>> {
        let is_in_subquery = !self.nesting.outer_rows.is_empty();
        if is_in_subquery && let Some(known) = self.tables_read.values.borrow().get(&columns) {
            return Ok(known.clone());
        }
        let mut arrays = Vec::new();
        for cells in &columns {
            arrays.push(layout::concat(&cells.iter().map(|cell| self.cell_value(cell)).collect::<Result<Vec<_>>>()?)?);
        }
        let table = Arc::new(Memory { batches: vec![(arrays, rows)], host_schema: None });
        if is_in_subquery && !columns.is_empty() {
            self.tables_read.values.borrow_mut().insert(columns, table.clone());
        }
        Ok(table)
    }

    fn cell_value(&self, cell: &Expr) -> Result<ArrayRef> {
        if let Kind::Literal { value, .. } = cell.kind() {
            return Ok(value.clone());
        }
        self.env.evaluate_constant(cell).map_err(|cause| {
            error!(INVALID_INLINE_TABLE::FAILED_SQL_EXPRESSION_EVALUATION, "{}", cause.message())
                .at(cause.span().unwrap_or_default())
        })
    }
}

//! What can stand after FROM: views, files, VALUES and functions that give rows.

use arrow_array::ArrayRef;
use selex_expr::{Expr, Kind};
use selex_parser::ast::{self, Call, Callee, ExprKind, ObjectName};
use selex_planner::{Attribute, Memory, Operator, Plan};
use selex_types::coercion::common_type_without_strings;
use selex_types::condition::{
    FAILED_FUNCTION_CALL, INVALID_INLINE_TABLE, TABLE_OR_VIEW_NOT_FOUND, UNEXPECTED_INPUT_TYPE,
    UNRESOLVABLE_TABLE_VALUED_FUNCTION, WRONG_NUM_ARGS,
};
use selex_types::{DataType, Field, Result, Settings, Span, Value, bail, error, layout, same_name};

use crate::expressions::Resolver;
use crate::expressions::names::quoted;
use crate::{Analyzer, Relation, Scope};

const FILE_FORMATS: [&str; 7] = ["csv", "json", "parquet", "arrow", "text", "xml", "orc"];

impl Analyzer<'_> {
    pub(super) fn table(&self, name: &ObjectName) -> Result<Relation> {
        match &self.object_name(name)?[..] {
            [name] if let Some(table) = self.common_table(name) => Ok(table.qualified(name)),
            [name] if let Some(view) = self.catalog.view(name)? => Ok(view.qualified(name)),
            [format, path] if FILE_FORMATS.iter().any(|known| known.eq_ignore_ascii_case(format)) => {
                self.catalog.file(Some(format), path)
            }
            parts => bail!(
                TABLE_OR_VIEW_NOT_FOUND,
                "There is no view {}. To read a file, put its path in quotes.",
                quoted(parts)
            ),
        }
    }

    fn common_table(&self, name: &str) -> Option<Relation> {
        let mut tables = self.nesting.tables.iter();
        tables.rfind(|(own, _)| same_name(own, name, self.settings().case_sensitive)).map(|(_, table)| table.clone())
    }

    pub(super) fn values(&self, rows: &[Vec<ast::Expr>]) -> Result<Relation> {
        let width = rows.first().map_or(0, Vec::len);
        if let Some((number, row)) = (1..).zip(rows).find(|(_, row)| row.len() != width) {
            bail!(
                INVALID_INLINE_TABLE::NUM_COLUMNS_MISMATCH,
                "Row {number} has {} value(s), and the first has {width}.",
                row.len()
            );
        }
        let scope = Scope::default();
        let mut resolver = Resolver::new(self, &scope);
        let (mut fields, mut columns) = (Vec::new(), Vec::new());
        for position in 0..width {
            let cells = rows.iter().map(|row| resolver.value(&row[position])).collect::<Result<Vec<_>>>()?;
            let name = format!("col{}", position + 1);
            // Spark widens the columns of VALUES by the legacy rules in either mode.
            let mut legacy = Settings::clone(self.settings());
            legacy.ansi = false;
            let data_type =
                common_type_without_strings(&cells.iter().map(Expr::data_type).collect::<Vec<_>>(), &legacy)
                    .ok_or_else(|| {
                        error!(
                            INVALID_INLINE_TABLE::INCOMPATIBLE_TYPES_IN_INLINE_TABLE,
                            "The values of `{name}` have no common type."
                        )
                    })?;
            columns.push(layout::concat(
                &cells.iter().map(|cell| self.cell(cell, &data_type)).collect::<Result<Vec<_>>>()?,
            )?);
            fields.push(Field::new(name, data_type, cells.iter().any(Expr::is_nullable)));
        }
        Ok(Relation::new(Plan::memory(Memory { batches: vec![(columns, rows.len())], host_schema: None }, &fields)))
    }

    fn cell(&self, cell: &Expr, data_type: &DataType) -> Result<ArrayRef> {
        if !cell.is_foldable() {
            bail!(INVALID_INLINE_TABLE::CANNOT_EVALUATE_EXPRESSION_IN_INLINE_TABLE, "VALUES can hold only constants.");
        }
        let cell = self.env.cast(cell.clone(), data_type)?;
        match cell.kind() {
            Kind::Literal { value, .. } => Ok(value.clone()),
            _ => (self.env.evaluate)(&cell).map_err(|cause| {
                error!(INVALID_INLINE_TABLE::FAILED_SQL_EXPRESSION_EVALUATION, "{}", cause.message())
                    .at(cause.span().unwrap_or_default())
            }),
        }
    }

    pub(super) fn table_function(&self, call: &Call, span: Span) -> Result<Relation> {
        let scope = Scope::default();
        let mut resolver = Resolver::new(self, &scope);
        if let Some(function) = resolver.sql_function(&call.function) {
            return resolver.call_table_function(&function, call);
        }
        if let Callee::Name(name) = &call.function
            && self.env.registry.get(name).is_none()
            && !self.env.registry.is_missing(name)
        {
            bail!(UNRESOLVABLE_TABLE_VALUED_FUNCTION, "There is no function `{name}` that gives rows.");
        }
        let one_row = Relation::new(Plan::new(Operator::OneRow, Vec::new()));
        self.lateral_view(&one_row, &ast::Expr::new(ExprKind::Call(call.clone()), span), false, "", &[])
    }

    pub(super) fn range(&self, args: &[ast::Expr]) -> Result<Relation> {
        let as_long = |arg: &ast::Expr| ExprKind::Cast { value: arg.clone(), to: DataType::Long, is_try: false }.into();
        let number = |arg| match self.constant(&as_long(arg))?.0 {
            Value::Long(number) => Ok(number),
            _ => bail!(UNEXPECTED_INPUT_TYPE, "The arguments of `range` must not be NULL."),
        };
        match args.iter().map(number).collect::<Result<Vec<_>>>()?[..] {
            [end] => Relation::range(0, end, 1),
            [start, end] => Relation::range(start, end, 1),
            [start, end, step] | [start, end, step, _] => Relation::range(start, end, step),
            _ => bail!(WRONG_NUM_ARGS::WITHOUT_SUGGESTION, "Call it as range(end) or range(start, end[, step])."),
        }
    }
}

impl Relation {
    /// A column `id` that goes from `start` up to `end`.
    pub fn range(start: i64, end: i64, step: i64) -> Result<Relation> {
        if step == 0 {
            bail!(FAILED_FUNCTION_CALL, "The step of `range` must not be 0.");
        }
        let id = Attribute::fresh(Field::new("id", DataType::Long, false));
        Ok(Relation::new(Plan::new(Operator::Range { start, end, step }, vec![id])))
    }
}

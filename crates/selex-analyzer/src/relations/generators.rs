//! Functions that give rows, in a select list, a `LATERAL VIEW` or a `FROM`.

use std::sync::Arc;

use selex_expr::Expr;
use selex_parser::ast;
use selex_planner::{Attribute, Plan};
use selex_types::condition::{UDTF_ALIAS_NUMBER_MISMATCH, UNSUPPORTED_GENERATOR};
use selex_types::{DataType, Error, Field, Result, bail};

use crate::expressions::Resolver;
use crate::expressions::context::Clause;
use crate::expressions::extracted::Extracted;
use crate::{Analyzer, Relation, ScopeColumn};

/// A call of a generator.
#[derive(Clone)]
pub(crate) struct Generator {
    /// An array of structs. Each struct becomes a row.
    pub(crate) rows: Expr,
    /// One for each field of those structs.
    pub(crate) columns: Vec<Attribute>,
    /// Whether an array that is NULL or empty gives a row of NULLs.
    outer: bool,
}

impl Generator {
    /// The generator of the array of structs `rows`. Its columns have `names`, or else the names of the fields.
    pub(crate) fn new(rows: Expr, outer: bool, names: &[String]) -> Result<Generator> {
        let DataType::Array(array) = rows.data_type() else {
            return Err(Error::internal("a generator gives no array"));
        };
        let DataType::Struct(fields) = &array.element else {
            return Err(Error::internal("a generator gives no structs"));
        };
        if !names.is_empty() && names.len() != fields.len() {
            bail!(
                UDTF_ALIAS_NUMBER_MISMATCH,
                "The generator gives {} column(s), and has {} name(s).",
                fields.len(),
                names.len()
            );
        }
        let column = |(position, field): (usize, &Field)| {
            let name = names.get(position).map_or_else(|| field.name.clone(), |name| name.as_str().into());
            Attribute::fresh(Field { name, nullable: field.nullable || array.contains_null || outer, ..field.clone() })
        };
        Ok(Generator { columns: fields.iter().enumerate().map(column).collect(), rows, outer })
    }

    /// The rows of `input`, each repeated for every row that this gives for it.
    pub(crate) fn after(self, input: Plan) -> Plan {
        input.generate(self.rows, &self.columns, self.outer)
    }
}

impl Analyzer<'_> {
    /// `input LATERAL VIEW [OUTER] call table AS names`
    pub(super) fn lateral_view(
        &self,
        input: &Relation,
        call: &ast::Expr,
        outer: bool,
        table: &str,
        names: &[String],
    ) -> Result<Relation> {
        let extracted = Extracted::over(&input.plan);
        let resolver = Resolver::new(self, &input.scope, &extracted).in_clause(Clause::LateralView);
        let Some((rows, is_outer_function)) = resolver.generator(call)? else {
            bail!(UNSUPPORTED_GENERATOR::NOT_GENERATOR, "This needs a function that gives rows, such as explode.");
        };
        resolver.check_row_wise(&rows)?;
        let generator = Generator::new(rows, outer || is_outer_function, names)?;

        let qualifier = (!table.is_empty()).then(|| Arc::from([table.to_owned()]));
        let mut columns = input.scope.columns.clone();
        for column in &generator.columns {
            columns.push(ScopeColumn { attribute: column.clone(), qualifier: qualifier.clone() });
        }
        let plan = generator.after(extracted.expand_time_window(extracted.files.added_to(input.plan_with_hidden()?)?));
        Ok(Relation::narrowed(plan, input.scope.with_columns(columns)))
    }
}

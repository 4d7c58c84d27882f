//! Running SQL statements.

use selex_analyzer::Analyzer;
use selex_parser::ast::{self, ObjectName, Statement, ViewSource};
use selex_text::zone::Zone;
use selex_types::condition::{
    INVALID_INTERVAL_FORMAT, ROUTINE_ALREADY_EXISTS, ROUTINE_NOT_FOUND, TABLE_OR_VIEW_NOT_FOUND,
    TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS,
};
use selex_types::{DataType, Result, Settings, StructType, Value, bail, guarded};

use super::{Session, UserFunction, default_settings};
use crate::{Column, DataFrame, builtins};

/// The values of the `:name` and `?` markers in a statement. They are never read as SQL.
#[derive(Clone, Debug, Default)]
pub struct Parameters(pub(crate) selex_analyzer::Parameters);

impl Parameters {
    /// No values yet.
    pub fn new() -> Parameters {
        Parameters::default()
    }

    /// Adds the value of `:name`.
    pub fn named(mut self, name: &str, value: impl Into<Column>) -> Parameters {
        self.0.named.push((name.to_owned(), value.into().0));
        self
    }

    /// Adds the value of the next `?`.
    pub fn positional(mut self, value: impl Into<Column>) -> Parameters {
        self.0.positional.push(value.into().0);
        self
    }
}

impl Session {
    /// Analyzes a query, or runs any other statement at once.
    pub fn sql(&self, statement: &str) -> Result<DataFrame> {
        self.sql_with(statement, &Parameters::new())
    }

    /// Like [`sql`](Self::sql), with values for the markers in the statement.
    pub fn sql_with(&self, statement: &str, parameters: &Parameters) -> Result<DataFrame> {
        let statement = &*selex_parser::substitute(statement, &self.settings());
        let mut env = builtins::environment(self.settings());
        env.sql = Some(statement.into());
        let analyzer = Analyzer::new(env, self, &parameters.0);
        guarded(|| self.run(&selex_parser::parse_statement(statement, analyzer.settings())?, &analyzer))
            .map_err(|error| error.in_sql(statement))
    }

    fn run(&self, statement: &Statement, analyzer: &Analyzer<'_>) -> Result<DataFrame> {
        match statement {
            Statement::Query(query) => return Ok(self.frame(analyzer.relation(query)?)),
            Statement::Set { key, value } => return self.set(key.as_deref(), value.as_deref()),
            Statement::SetTimeZone(zone) => {
                let zone = zone.as_ref().map_or_else(|| Ok(Zone::system_id()), |zone| zone_id(zone, analyzer))?;
                return self.set(Some(Settings::TIME_ZONE), Some(&zone));
            }
            Statement::Reset(Some(key)) => {
                self.check_settable(key)?;
                self.unset_conf(key)?;
            }
            Statement::Reset(None) => self.reset_all()?,
            Statement::CreateView { name, replace, source: ViewSource::Query { columns, query } } => {
                self.define_view(&view_name(name, analyzer)?, columns, query, *replace, analyzer)?;
            }
            Statement::CreateView { name, replace, source: ViewSource::Files { schema, format, options } } => {
                let view = self.files(Some(format), schema.as_ref(), options, false)?;
                self.create_view(&view_name(name, analyzer)?, view, *replace)?;
            }
            Statement::DropView { name, if_exists } => {
                let name = view_name(name, analyzer)?;
                if !self.drop_temp_view(&name) && !if_exists {
                    bail!(TABLE_OR_VIEW_NOT_FOUND, "There is no view `{name}` to drop.");
                }
            }
            Statement::CreateFunction { function, replace } => {
                let name = &function.name;
                if !replace && self.state().functions.get(name, false).is_some() {
                    bail!(
                        ROUTINE_ALREADY_EXISTS,
                        "There is a function `{name}` already. Replace it, or choose another name."
                    );
                }
                analyzer.check_function(function)?;
                let _replaced = self.state().functions.insert(name, UserFunction::Sql(function.clone().into()), false);
            }
            Statement::DropFunction { name, if_exists } => {
                let name = analyzer.object_name(name)?.join(".");
                let dropped = self.state().functions.remove(&name, false);
                if dropped.is_none() && !if_exists {
                    bail!(ROUTINE_NOT_FOUND, "There is no temporary function `{name}` to drop.");
                }
            }
            Statement::Copy(query, output) => {
                let rows = self.copy(analyzer.relation(query)?, output)?;
                let schema = StructType::new().add("num_affected_rows", DataType::Long, false);
                return self.from_values([vec![Value::Long(rows as i64)]], schema);
            }
            Statement::InsertDirectory(query, output) => {
                self.insert_directory(analyzer.relation(query)?, output)?;
            }
            Statement::Describe(query) => return self.describe(&analyzer.relation(query)?.schema()),
            Statement::DescribeFunction { name, extended } => return self.describe_function(name, *extended),
            Statement::Show { what, pattern } => return self.show(*what, pattern.as_deref()),
            Statement::ShowColumns(query) => return self.lines("col_name", analyzer.relation(query)?.schema().names()),
            Statement::Explain { query, mode } => {
                return self.lines("plan", [self.frame(analyzer.relation(query)?).explain_in(*mode)?]);
            }
        }
        Ok(self.of_columns(&[], Vec::new(), 0))
    }

    /// Fails for a setting that only the host may change. SQL that may not touch files cannot say where to spill.
    fn check_settable(&self, key: &str) -> Result<()> {
        if key == Settings::TEMP_DIRECTORY { self.check_file_access() } else { Ok(()) }
    }

    /// Gives its default back to each setting that SQL may change.
    fn reset_all(&self) -> Result<()> {
        let mut settings = default_settings();
        for (key, value) in self.settings().given() {
            if self.check_settable(key).is_err() {
                settings.set(key, value)?;
            }
        }
        self.state().settings = settings.into();
        Ok(())
    }

    /// Changes a setting if there is a `value`, and lists that setting, or all that were set.
    fn set(&self, key: Option<&str>, value: Option<&str>) -> Result<DataFrame> {
        if let (Some(key), Some(value)) = (key, value) {
            self.check_settable(key)?;
            self.set_conf(key, value)?;
        }
        let one = |key: &str| vec![(key.to_owned(), self.conf(key).unwrap_or_else(|| "<undefined>".to_owned()))];
        let rows = key.map_or_else(|| self.confs(), one).into_iter().map(|(key, value)| vec![key.into(), value.into()]);
        self.from_values(
            rows,
            StructType::new().add("key", DataType::STRING, false).add("value", DataType::STRING, false),
        )
    }
}

fn view_name(name: &ObjectName, analyzer: &Analyzer<'_>) -> Result<String> {
    match <[String; 1]>::try_from(analyzer.object_name(name)?) {
        Ok([name]) => Ok(name),
        Err(parts) => {
            bail!(TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS, "The name of a view has one part, unlike `{}`.", parts.join("."))
        }
    }
}

fn zone_id(zone: &ast::Expr, analyzer: &Analyzer<'_>) -> Result<String> {
    match analyzer.constant(zone)?.0 {
        Value::String(id) => Ok(id),
        Value::DayTimeInterval(micros) if micros % 1_000_000 == 0 => {
            let sign = if micros < 0 { '-' } else { '+' };
            let seconds = micros.unsigned_abs() / 1_000_000;
            let id = format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
            Ok(id.strip_suffix(":00").unwrap_or(&id).to_owned())
        }
        _ => bail!(INVALID_INTERVAL_FORMAT, "A time zone is a string, or an interval of whole seconds."),
    }
}

//! Creating and dropping the functions that are defined in SQL.

use std::sync::Arc;

use selex_analyzer::{Analyzer, Parameters};
use selex_parser::ast::{IfExists, Lifetime, SqlFunction};
use selex_types::condition::{FORBIDDEN_OPERATION, INVALID_SQL_SYNTAX, ROUTINE_ALREADY_EXISTS, ROUTINE_NOT_FOUND};
use selex_types::{Error, Result, bail, error};

use super::Session;
use super::lookup::{Reader, UserFunction};
use super::names::DatabaseName;
use crate::FunctionInfo;

impl Session {
    /// The names of the temporary functions, which were registered or defined in SQL, sorted.
    pub fn function_names(&self) -> Vec<String> {
        self.state().functions.sorted()
    }

    /// The full names of the functions in `database`, sorted.
    pub(super) fn permanent_function_names(&self, database: &DatabaseName) -> Vec<String> {
        let prefix = database.member("").to_string();
        let mut names = self.state().permanent_functions.sorted();
        names.retain(|name| name.starts_with(&prefix));
        names
    }

    pub(super) fn create_function(
        &self,
        parts: &[String],
        lifetime: Lifetime,
        if_exists: IfExists,
        function: &SqlFunction,
        analyzer: &Analyzer<'_>,
    ) -> Result<()> {
        if lifetime != Lifetime::Permanent {
            let name = temporary_name(parts)?;
            if if_exists == IfExists::Keep {
                bail!(INVALID_SQL_SYNTAX, "A temporary function takes OR REPLACE, but not IF NOT EXISTS.");
            }
            if if_exists == IfExists::Fail && self.state().functions.get(name, false).is_some() {
                return Err(already_exists(name));
            }
            let function = SqlFunction { name: name.to_owned(), ..function.clone() };
            analyzer.check_function(&function)?;
            let _replaced = self.state().functions.insert(name, UserFunction::Sql(function.into()), false);
            return Ok(());
        }

        let name = self.full_name(parts, analyzer.settings())?;
        name.database.require()?;
        let full_name = name.to_string();
        match (self.state().permanent_functions.get(&full_name, false), if_exists) {
            (Some(_), IfExists::Keep) => return Ok(()),
            (Some(_), IfExists::Fail) => return Err(already_exists(&full_name)),
            _ => {}
        }
        let [catalog, database, _] = name.parts().map(Arc::from);
        let function = SqlFunction { name: name.name, database: Some([catalog, database]), ..function.clone() };
        let reader = Reader::new(self);
        Analyzer::new(analyzer.env.clone(), &reader, &Parameters::default()).check_function(&function)?;
        reader.refuse_temporary(&full_name)?;
        self.state().permanent_functions.insert(&full_name, function.into(), false);
        Ok(())
    }

    /// Drops a function. As in a call, a bare name first means a temporary one.
    pub(super) fn drop_function(&self, parts: &[String], lifetime: Lifetime, if_exists: bool) -> Result<()> {
        if let Ok(name) = temporary_name(parts) {
            let dropped = self.state().functions.remove(name, false);
            if dropped.is_some() {
                return Ok(());
            }
        }
        if lifetime == Lifetime::Permanent {
            let name = self.full_name(parts, &self.settings())?;
            if self.state().permanent_functions.remove(&name.to_string(), false).is_some() {
                return Ok(());
            }
        }
        let name = parts.join(".");
        if FunctionInfo::named(&name).is_some() && !if_exists {
            bail!(FORBIDDEN_OPERATION, "`{name}` is a built-in function, which cannot be dropped.");
        }
        if !if_exists {
            bail!(ROUTINE_NOT_FOUND, "There is no function `{name}` to drop.");
        }
        Ok(())
    }
}

fn temporary_name(parts: &[String]) -> Result<&str> {
    match super::names::TemporaryName::of(parts) {
        Some(name) if !name.is_global => Ok(&parts[parts.len() - 1]),
        _ => bail!(
            INVALID_SQL_SYNTAX,
            "A temporary function is in no database, so `{}` cannot name one.",
            parts.join(".")
        ),
    }
}

fn already_exists(name: &str) -> Error {
    error!(ROUTINE_ALREADY_EXISTS, "There is a function `{name}` already. Replace it, or choose another name.")
}

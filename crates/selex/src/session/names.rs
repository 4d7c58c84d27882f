//! What a name of one, two or three parts refers to.

use std::fmt;
use std::sync::Arc;

use selex_types::condition::{
    INVALID_SCHEMA_OR_RELATION_NAME, REQUIRES_SINGLE_PART_NAMESPACE, SCHEMA_NOT_FOUND, TABLE_OR_VIEW_NOT_FOUND,
};
use selex_types::{Error, Result, Settings, bail, error, same_name};

use super::Session;
use crate::catalog::{Catalog, Database, Table};

/// The database of the global temporary views.
pub(super) const GLOBAL_TEMP: &str = "global_temp";

/// Things by name, in the order in which they were added.
#[derive(Clone)]
pub(crate) struct Names<T>(Vec<(String, T)>);

/// The name of a temporary view.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct TemporaryName {
    pub is_global: bool,
    pub name: String,
}

/// A database of a catalog, which need not exist.
#[derive(Clone)]
pub(super) struct DatabaseName {
    pub catalog: Arc<dyn Catalog>,
    pub catalog_name: String,
    pub name: String,
}

/// A table, a view or a function of a database, which need not exist.
#[derive(Clone)]
pub(super) struct FullName {
    pub database: DatabaseName,
    pub name: String,
}

impl<T> Default for Names<T> {
    fn default() -> Self {
        Names(Vec::new())
    }
}

impl<T> Names<T> {
    pub(crate) fn get(&self, name: &str, case_sensitive: bool) -> Option<&T> {
        self.0.iter().find(|(own, _)| same_name(own, name, case_sensitive)).map(|(_, value)| value)
    }

    /// Adds `value`, and returns what it replaces.
    pub(crate) fn insert(&mut self, name: &str, value: T, case_sensitive: bool) -> Option<T> {
        let replaced = self.remove(name, case_sensitive);
        self.0.push((name.to_owned(), value));
        replaced
    }

    pub(crate) fn remove(&mut self, name: &str, case_sensitive: bool) -> Option<T> {
        let position = self.0.iter().position(|(own, _)| same_name(own, name, case_sensitive))?;
        Some(self.0.remove(position).1)
    }

    pub(crate) fn sorted(&self) -> Vec<String> {
        let mut names: Vec<String> = self.0.iter().map(|(name, _)| name.clone()).collect();
        names.sort();
        names
    }
}

impl TemporaryName {
    /// The temporary view that `parts` could name.
    pub(super) fn of(parts: &[String]) -> Option<TemporaryName> {
        let (name, qualifiers) = parts.split_last()?;
        let is_global = match qualifiers.join(".").to_ascii_lowercase().as_str() {
            "" | "session" | "system.session" => false,
            GLOBAL_TEMP => true,
            _ => return None,
        };
        Some(TemporaryName { is_global, name: name.clone() })
    }

    pub(super) fn local(name: &str) -> TemporaryName {
        TemporaryName { is_global: false, name: name.to_owned() }
    }
}

impl Session {
    /// Makes the databases of `catalog` known as `name.database`. The name `spark_catalog` replaces the built-in one.
    pub fn register_catalog(&self, name: &str, catalog: impl Catalog + 'static) {
        let _replaced = self.state().catalogs.insert(name, Arc::new(catalog), false);
    }

    pub(super) fn catalog(&self, name: &str) -> Option<Arc<dyn Catalog>> {
        self.state().catalogs.get(name, false).cloned()
    }

    /// The database that `parts` name. With no parts it is the current one. A first part that is a catalog means that.
    pub(super) fn database_name(&self, parts: &[String], settings: &Settings) -> Result<DatabaseName> {
        let [current_catalog, current_database] = &settings.current_database;
        let (catalog_name, rest) = match parts {
            [first, rest @ ..] if self.catalog(first).is_some() => (first.to_lowercase(), rest),
            _ => (current_catalog.to_string(), parts),
        };
        let name = match rest {
            [] if catalog_name == **current_catalog => current_database,
            [] => Settings::DATABASE,
            [name] => name,
            _ => bail!(
                REQUIRES_SINGLE_PART_NAMESPACE,
                "There is no catalog `{}`, and a database's name has one part.",
                parts[0]
            ),
        };
        let catalog = self.catalog(&catalog_name).ok_or_else(|| Error::internal("the current catalog is gone"))?;
        Ok(DatabaseName { catalog, catalog_name, name: stored_name(name, settings) })
    }

    /// The database that `parts` name outright. The name of a catalog does not stand for its current database here.
    pub(super) fn named_database(&self, parts: &[String], settings: &Settings) -> Result<DatabaseName> {
        if parts.len() == 1 && self.catalog(&parts[0]).is_some() {
            bail!(SCHEMA_NOT_FOUND, "`{}` is a catalog. Name a database after it.", parts[0]);
        }
        self.database_name(parts, settings)
    }

    pub(super) fn full_name(&self, parts: &[String], settings: &Settings) -> Result<FullName> {
        let (name, database) = parts.split_last().ok_or_else(|| Error::internal("an empty name"))?;
        Ok(FullName { database: self.database_name(database, settings)?, name: stored_name(name, settings) })
    }
}

fn stored_name(name: &str, settings: &Settings) -> String {
    if settings.case_sensitive { name.to_owned() } else { name.to_lowercase() }
}

/// Refuses the name of a new database or table that could not safely name a folder.
pub(super) fn check_new_name(name: &str) -> Result<()> {
    if name.is_empty() || !name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_') {
        bail!(INVALID_SCHEMA_OR_RELATION_NAME, "`{name}` is not a valid name here. Use only letters, digits and `_`.");
    }
    Ok(())
}

impl DatabaseName {
    pub(super) fn get(&self) -> Result<Option<Database>> {
        Ok(self.catalog.databases()?.remove(&self.name))
    }

    pub(super) fn require(&self) -> Result<Database> {
        self.get()?
            .ok_or_else(|| error!(SCHEMA_NOT_FOUND, "There is no database `{}`. SHOW DATABASES lists them.", self.name))
    }

    pub(super) fn member(&self, name: &str) -> FullName {
        FullName { database: self.clone(), name: name.to_owned() }
    }
}

impl FullName {
    pub(super) fn get(&self) -> Result<Option<Table>> {
        self.database.catalog.table(&self.database.name, &self.name)
    }

    pub(super) fn require(&self) -> Result<Table> {
        self.get()?.ok_or_else(|| error!(TABLE_OR_VIEW_NOT_FOUND, "There is no table or view {self}."))
    }

    pub(super) fn set(&self, table: Option<Table>) -> Result<()> {
        self.database.catalog.set_table(&self.database.name, &self.name, table)
    }

    pub(super) fn parts(&self) -> [&str; 3] {
        [&self.database.catalog_name, &self.database.name, &self.name]
    }
}

impl fmt::Display for FullName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.parts().join("."))
    }
}

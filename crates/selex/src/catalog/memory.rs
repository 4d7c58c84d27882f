//! The built-in catalog.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use selex_types::{Result, Settings};

use super::{Catalog, Database, Table};

/// A catalog that keeps its definitions in memory, and starts with an empty database called `default`.
pub struct MemoryCatalog(Mutex<Definitions>);

struct Definitions {
    databases: BTreeMap<String, Database>,
    /// By database, and then by name.
    tables: BTreeMap<String, BTreeMap<String, Table>>,
}

impl Default for MemoryCatalog {
    fn default() -> MemoryCatalog {
        let default = Database { comment: Some("default database".to_owned()), ..Database::default() };
        let databases = BTreeMap::from([(Settings::DATABASE.to_owned(), default)]);
        MemoryCatalog(Mutex::new(Definitions { databases, tables: BTreeMap::new() }))
    }
}

impl MemoryCatalog {
    fn definitions(&self) -> MutexGuard<'_, Definitions> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Catalog for MemoryCatalog {
    fn table_names(&self, database: &str) -> Result<Vec<String>> {
        Ok(self.definitions().tables.get(database).into_iter().flat_map(BTreeMap::keys).cloned().collect())
    }

    fn table(&self, database: &str, name: &str) -> Result<Option<Table>> {
        Ok(self.definitions().tables.get(database).and_then(|tables| tables.get(name)).cloned())
    }

    fn databases(&self) -> Result<BTreeMap<String, Database>> {
        Ok(self.definitions().databases.clone())
    }

    fn set_table(&self, database: &str, name: &str, table: Option<Table>) -> Result<()> {
        let mut definitions = self.definitions();
        let tables = definitions.tables.entry(database.to_owned()).or_default();
        let _replaced = match table {
            Some(table) => tables.insert(name.to_owned(), table),
            None => tables.remove(name),
        };
        // The old table may hold a host's data, which is not to be freed under the lock.
        drop(definitions);
        Ok(())
    }

    fn set_database(&self, name: &str, database: Option<Database>) -> Result<()> {
        let databases = &mut self.definitions().databases;
        match database {
            Some(database) => databases.insert(name.to_owned(), database),
            None => databases.remove(name),
        };
        Ok(())
    }
}

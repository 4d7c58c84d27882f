//! The temporary views and functions of a session.

use std::sync::Arc;

use selex_analyzer::{Catalog, FileReference, Relation};
use selex_expr::Function;
use selex_parser::ast::{ObjectName, QueryKind, SqlFunction};
use selex_types::{DataType, Result, same_name};

use super::Session;
use super::views::View;
use crate::DataFrame;

#[derive(Clone)]
pub(super) enum UserFunction {
    Host(Arc<Function>),
    Sql(Arc<SqlFunction>),
}

/// Things by name, in the order in which they were added.
#[derive(Clone)]
pub(crate) struct Names<T>(Vec<(String, T)>);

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

impl Session {
    /// The temporary view called `name`.
    pub fn table(&self, name: &str) -> Result<DataFrame> {
        self.query(QueryKind::Table(ObjectName::Parts(selex_parser::parse_name(name, &self.settings())?)))
    }

    /// The names of the temporary views, sorted.
    pub fn view_names(&self) -> Vec<String> {
        self.state().views.sorted()
    }

    /// The names of the functions that were registered or defined in SQL, sorted.
    pub fn function_names(&self) -> Vec<String> {
        self.state().functions.sorted()
    }
}

impl Catalog for Session {
    fn view(&self, name: &str) -> Result<Option<Relation>> {
        Ok(self.current_view(name, &[])?.map(View::into_relation))
    }

    fn function(&self, name: &str) -> Option<Arc<Function>> {
        let UserFunction::Host(function) = self.state().functions.get(name, false)?.clone() else { return None };
        Some(function)
    }

    fn sql_function(&self, name: &str) -> Option<Arc<SqlFunction>> {
        let UserFunction::Sql(function) = self.state().functions.get(name, false)?.clone() else { return None };
        Some(function)
    }

    fn infer_json(&self, texts: &Relation, options: &[(String, String)], must_be_json: bool) -> Result<Vec<DataType>> {
        self.frame(texts.clone()).infer_json(options, must_be_json)
    }

    fn file(&self, file: &FileReference) -> Result<Relation> {
        if file.options.iter().any(|(name, _)| name.eq_ignore_ascii_case("path")) {
            return Err(crate::Error::not_implemented("the option `path` after a file. Use a glob, or UNION ALL"));
        }
        let mut options = file.options.clone();
        options.push(("path".to_owned(), file.path.clone()));
        // Spark has ``csv.`path` `` too, and reads no header there.
        let is_sparks = file.format.is_some() && self.settings().spark_file_defaults;
        self.files(file.format.as_deref(), None, &options, !is_sparks)
    }
}

#[cfg(not(feature = "files"))]
impl Session {
    pub(super) fn files(
        &self,
        _: Option<&str>,
        _: Option<&crate::StructType>,
        _: &[(String, String)],
        _: bool,
    ) -> Result<Relation> {
        Err(no_files())
    }

    pub(super) fn check_file_access(&self) -> Result<()> {
        Err(no_files())
    }

    pub(super) fn copy(&self, _: Relation, _: &selex_parser::ast::FileOutput) -> Result<u64> {
        Err(no_files())
    }

    pub(super) fn insert_directory(&self, _: Relation, _: &selex_parser::ast::FileOutput) -> Result<u64> {
        Err(no_files())
    }
}

#[cfg(not(feature = "files"))]
fn no_files() -> crate::Error {
    crate::Error::not_implemented("files in a build without the feature `files`")
}

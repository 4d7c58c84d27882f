//! Temporary views. One that was defined in SQL follows the views that it reads when they are replaced, as in Spark.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use selex_analyzer::{Analyzer, Catalog, FileReference, Parameters, Relation};
use selex_expr::{Environment, Function};
use selex_parser::ast::{ExprKind, Query, SqlFunction};
use selex_types::coercion::is_lossless;
use selex_types::condition::{
    CANNOT_UP_CAST_DATATYPE, CREATE_VIEW_COLUMN_ARITY_MISMATCH, INCOMPATIBLE_VIEW_SCHEMA_CHANGE, RECURSIVE_VIEW,
    TEMP_TABLE_OR_VIEW_ALREADY_EXISTS,
};
use selex_types::{DataType, Field, Result, bail, same_name};

use super::Session;
use crate::builtins;

#[derive(Clone)]
pub(super) struct View {
    relation: Relation,
    /// Different for each view that is created, under any name.
    version: u64,
    definition: Option<Arc<Definition>>,
    /// The views that `relation` was made from, directly or not, and the version of each.
    reads: Arc<BTreeMap<String, u64>>,
}

/// All that it takes to analyze a view's query again.
struct Definition {
    query: Query,
    env: Environment<'static>,
    parameters: Parameters,
    /// The columns that the query first gave. The view keeps to these.
    columns: Vec<Field>,
}

impl Session {
    /// Drops a temporary view with its cached rows, and says whether there was one.
    pub fn drop_temp_view(&self, name: &str) -> bool {
        let case_sensitive = self.settings().case_sensitive;
        let dropped = self.state().views.remove(name, case_sensitive);
        if let Some(view) = &dropped {
            self.uncache_plan(&view.relation.plan);
        }
        dropped.is_some()
    }

    pub(crate) fn create_view(&self, name: &str, relation: Relation, replace: bool) -> Result<()> {
        self.add_view(name, View::new(relation), replace)
    }

    /// `CREATE TEMPORARY VIEW name (columns) AS query`
    pub(super) fn define_view(
        &self,
        name: &str,
        columns: &[String],
        query: &Query,
        replace: bool,
        analyzer: &Analyzer<'_>,
    ) -> Result<()> {
        let mut env = builtins::environment(analyzer.env.settings.clone());
        env.sql.clone_from(&analyzer.env.sql);
        let mut definition =
            Definition { query: query.clone(), env, parameters: analyzer.parameters.clone(), columns: Vec::new() };
        let (relation, reads) = definition.analyze(self, &[], |_, relation| Ok(relation))?;
        if replace && reads.keys().any(|read| same_name(read, name, analyzer.settings().case_sensitive)) {
            bail!(RECURSIVE_VIEW, "The view `{name}` would read itself. Give the new one another name.");
        }
        definition.columns = relation.schema().to_vec();
        let relation =
            if columns.is_empty() { relation } else { relation.renamed(columns, CREATE_VIEW_COLUMN_ARITY_MISMATCH)? };
        self.add_view(
            name,
            View { definition: Some(definition.into()), reads: reads.into(), ..View::new(relation) },
            replace,
        )
    }

    /// The view called `name`, analyzed again if one that it reads has changed.
    ///
    /// `readers` has the versions of the views that are being analyzed again, and wait for this one.
    pub(super) fn current_view(&self, name: &str, readers: &[u64]) -> Result<Option<View>> {
        let Some(view) = self.stored_view(name) else { return Ok(None) };
        let has_changed =
            |(read, &version): (&String, _)| self.stored_view(read).is_none_or(|now| now.version != version);
        let Some(definition) = view.definition.as_ref().filter(|_| view.reads.iter().any(has_changed)) else {
            return Ok(Some(view));
        };
        if readers.contains(&view.version) {
            bail!(RECURSIVE_VIEW, "The view `{name}` now reads itself, through another view or a function.");
        }
        let readers = [readers, &[view.version]].concat();
        let (relation, reads) =
            definition.analyze(self, &readers, |analyzer, relation| definition.conform(analyzer, &relation, name))?;
        let relation =
            relation.renamed(&Vec::from_iter(view.relation.schema().names()), CREATE_VIEW_COLUMN_ARITY_MISMATCH)?;
        Ok(Some(View { relation, reads: reads.into(), ..view }))
    }

    fn stored_view(&self, name: &str) -> Option<View> {
        let state = self.state();
        state.views.get(name, state.settings.case_sensitive).cloned()
    }

    fn add_view(&self, name: &str, view: View, replace: bool) -> Result<()> {
        let mut state = self.state();
        let case_sensitive = state.settings.case_sensitive;
        if !replace && state.views.get(name, case_sensitive).is_some() {
            bail!(
                TEMP_TABLE_OR_VIEW_ALREADY_EXISTS,
                "There is a view `{name}` already. Replace it, or choose another name."
            );
        }
        let _replaced = state.views.insert(name, view, case_sensitive);
        // The old view may hold a host's data, which is not to be freed under the lock.
        drop(state);
        Ok(())
    }
}

impl View {
    fn new(relation: Relation) -> View {
        static VERSIONS: AtomicU64 = AtomicU64::new(0);
        View { relation, version: VERSIONS.fetch_add(1, Ordering::Relaxed), definition: None, reads: Arc::default() }
    }

    pub(super) fn into_relation(self) -> Relation {
        self.relation
    }
}

impl Definition {
    /// The query after `finish`, and the views that it reads.
    fn analyze(
        &self,
        session: &Session,
        readers: &[u64],
        finish: impl FnOnce(&Analyzer<'_>, Relation) -> Result<Relation>,
    ) -> Result<(Relation, BTreeMap<String, u64>)> {
        let catalog = Recorder { session, readers, reads: RefCell::default() };
        let analyzer = Analyzer::new(self.env.clone(), &catalog, &self.parameters);
        let relation = finish(&analyzer, analyzer.relation(&self.query)?)?;
        Ok((relation, catalog.reads.take()))
    }

    /// The columns of `relation` that have the names of those that the query first gave, in their first types.
    fn conform(&self, analyzer: &Analyzer<'_>, relation: &Relation, view: &str) -> Result<Relation> {
        let case_sensitive = analyzer.settings().case_sensitive;
        let item = |(position, Field { name, data_type, .. }): (usize, &Field)| {
            let namesakes =
                self.columns[..position].iter().filter(|earlier| same_name(&earlier.name, name, case_sensitive));
            let Some(column) = relation.scope.named(name, case_sensitive).nth(namesakes.count()) else {
                bail!(
                    INCOMPATIBLE_VIEW_SCHEMA_CHANGE,
                    "The query of the view `{view}` no longer gives `{name}`. Create the view again."
                );
            };
            let now = &column.attribute.field.data_type;
            if !is_lossless(now, data_type) {
                bail!(
                    CANNOT_UP_CAST_DATATYPE,
                    "`{name}` in the view `{view}` was {data_type}, and is now {now}. Create the view again."
                );
            }
            Ok(ExprKind::Cast { value: column.reference(), to: data_type.as_nullable(), is_try: false }.into())
        };
        analyzer.select(relation, &self.columns.iter().enumerate().map(item).collect::<Result<Vec<_>>>()?)
    }
}

/// A session's catalog, which notes the views that are read from it.
struct Recorder<'a> {
    session: &'a Session,
    readers: &'a [u64],
    reads: RefCell<BTreeMap<String, u64>>,
}

impl Catalog for Recorder<'_> {
    fn view(&self, name: &str) -> Result<Option<Relation>> {
        let Some(view) = self.session.current_view(name, self.readers)? else { return Ok(None) };
        self.reads
            .borrow_mut()
            .extend(BTreeMap::clone(&view.reads).into_iter().chain([(name.to_owned(), view.version)]));
        Ok(Some(view.relation))
    }

    fn function(&self, name: &str) -> Option<Arc<Function>> {
        self.session.function(name)
    }

    fn sql_function(&self, name: &str) -> Option<Arc<SqlFunction>> {
        self.session.sql_function(name)
    }

    fn infer_json(&self, texts: &Relation, options: &[(String, String)], must_be_json: bool) -> Result<Vec<DataType>> {
        self.session.infer_json(texts, options, must_be_json)
    }

    fn file(&self, file: &FileReference) -> Result<Relation> {
        self.session.file(file)
    }
}

//! The columns that a name can refer to.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use selex_expr::{ColumnId, Expr};
use selex_parser::ast;
use selex_planner::{Attribute, Plan};
use selex_types::{NameIndex, StructType, same_name, with_stack};

use crate::HostExpr;
use crate::relations::Summary;

/// An analyzed query: its plan, and what its columns are called. The scope lists the plan's outputs, in order.
#[derive(Clone)]
pub struct Relation {
    pub plan: Plan,
    pub scope: Arc<Scope>,
}

/// Columns by name. Duplicate names are legal, and fail only when they are referred to.
#[derive(Default)]
pub struct Scope {
    pub columns: Vec<ScopeColumn>,
    /// The input of the projection that gave these columns. A filter or a sort may reach back to it.
    pub(crate) behind: Option<Arc<Scope>>,
    /// The columns of a `USING` join that only a qualifier reaches. The plan gives them when it is asked to.
    pub(crate) hidden: Option<Arc<Scope>>,
    /// After a join of a frame with itself, the columns that both sides gave, with the id of the right side's copy.
    pub(crate) twins: HashMap<ColumnId, ColumnId>,
    /// The keys that a grouping set may make NULL, though they are never NULL in a row.
    pub(crate) missing_keys: Vec<Expr>,
    /// How a frame's `agg` gave these columns. A filter or a sort may name its aggregates again.
    pub(crate) summary: Option<Box<Summary>>,
    by_name: OnceLock<NameIndex>,
    by_id: OnceLock<HashMap<ColumnId, usize>>,
}

#[derive(Clone, Debug)]
pub struct ScopeColumn {
    pub attribute: Attribute,
    /// The `t` of `t.a`.
    pub qualifier: Option<Arc<str>>,
}

impl Relation {
    /// The columns of `plan`, under their own names.
    pub fn new(plan: Plan) -> Relation {
        let columns =
            plan.output().iter().map(|attribute| ScopeColumn { attribute: attribute.clone(), qualifier: None });
        Relation { scope: Arc::new(Scope::new(columns.collect(), None)), plan }
    }

    pub fn schema(&self) -> StructType {
        self.scope.columns.iter().map(|column| column.attribute.field.clone()).collect()
    }

    /// The same columns, now qualified by `name`.
    pub fn qualified(&self, name: &str) -> Relation {
        let qualifier = Some(Arc::from(name));
        let columns = self
            .scope
            .columns
            .iter()
            .map(|column| ScopeColumn { qualifier: Clone::clone(&qualifier), ..column.clone() });
        Relation { plan: self.plan.clone(), scope: Arc::new(Scope::new(columns.collect(), None)) }
    }
}

impl Scope {
    pub fn new(columns: Vec<ScopeColumn>, behind: Option<Arc<Scope>>) -> Scope {
        Scope {
            columns,
            behind,
            hidden: None,
            twins: HashMap::default(),
            missing_keys: Vec::new(),
            summary: None,
            by_name: OnceLock::new(),
            by_id: OnceLock::new(),
        }
    }

    /// The scope of a projection of this one. If the names stay where they are, so does their index.
    pub(crate) fn followed_by(self: &Arc<Scope>, columns: Vec<ScopeColumn>) -> Scope {
        let mut scope = Scope::new(columns, Some(self.clone()));
        let is_same = |(a, b): (&ScopeColumn, &ScopeColumn)| std::ptr::eq(a.name(), b.name()) || a.name() == b.name();
        if scope.columns.len() == self.columns.len() && scope.columns.iter().zip(&self.columns).all(is_same) {
            scope.by_name = self.by_name.clone();
        }
        scope
    }

    pub(crate) fn hide(&mut self, columns: Vec<ScopeColumn>) {
        self.hidden = (!columns.is_empty()).then(|| Arc::new(Scope::new(columns, None)));
    }

    /// This scope, and its hidden columns.
    pub(crate) fn visible(&self) -> impl Iterator<Item = &Scope> {
        std::iter::once(self).chain(self.hidden.as_deref())
    }

    pub fn attributes(&self) -> Vec<Attribute> {
        self.columns.iter().map(|column| column.attribute.clone()).collect()
    }

    /// The columns called `name`, in order.
    pub fn named<'a>(&'a self, name: &str, case_sensitive: bool) -> impl Iterator<Item = &'a ScopeColumn> {
        self.positions(name, case_sensitive).map(|position| &self.columns[position])
    }

    /// Where the columns called `name` are.
    pub fn positions(&self, name: &str, case_sensitive: bool) -> impl Iterator<Item = usize> {
        let index = self.by_name.get_or_init(|| NameIndex::new(self.columns.iter().map(ScopeColumn::name)));
        index.candidates(name).filter(move |&at| same_name(self.columns[at].name(), name, case_sensitive))
    }

    /// Whether a join of a frame with itself has given two copies of the column `id`.
    pub fn has_twin(&self, id: ColumnId) -> bool {
        self.twins.contains_key(&id)
    }

    pub fn with_id(&self, id: ColumnId) -> Option<&ScopeColumn> {
        let positions =
            self.by_id.get_or_init(|| self.columns.iter().map(|column| column.attribute.id).zip(0..).collect());
        positions.get(&id).map(|&at| &self.columns[at])
    }
}

impl ScopeColumn {
    pub fn name(&self) -> &str {
        &self.attribute.field.name
    }

    /// A reference to this column, which holds even if its name is repeated.
    pub fn reference(&self) -> ast::Expr {
        HostExpr::OwnColumn(self.attribute.id, self.attribute.field.name.clone()).into()
    }

    pub(crate) fn is_in(&self, table: &str, case_sensitive: bool) -> bool {
        self.qualifier.as_ref().is_some_and(|own| same_name(own, table, case_sensitive))
    }
}

/// A frame of thousands of steps has as many scopes behind it.
impl Drop for Scope {
    fn drop(&mut self) {
        if self.behind.is_some() || self.summary.is_some() {
            with_stack(|| drop((self.behind.take(), self.summary.take())));
        }
    }
}

//! Every leaf of every struct as a column.

use std::sync::Arc;

use selex_expr::{Builtin, Expr};
use selex_planner::{Attribute, Plan};
use selex_types::condition::{COLUMN_ALREADY_EXISTS, DATATYPE_MISMATCH, UNRESOLVED_COLUMN};
use selex_types::{DataType, Field, Result, StructType, bail, same_name, with_stack};

use super::{Part, dotted, project};
use crate::suggest::did_you_mean;
use crate::{Analyzer, Relation};

/// How structs are flattened.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use]
pub struct Flatten {
    /// What joins the names on the way to a leaf. It is `_` by default.
    pub separator: String,
    /// How many levels of structs to open, if not all.
    pub depth: Option<usize>,
    /// The paths of the arrays to turn into rows. An empty or NULL one keeps its row, with NULLs.
    pub explode: Vec<String>,
    /// Whether each exploded array also gives its elements' positions, from 0. For `items` that is `items_pos`.
    pub position: bool,
    /// Whether two leaves may get the same name. See [`allow_duplicates`](Self::allow_duplicates).
    pub allow_duplicates: bool,
}

impl Default for Flatten {
    fn default() -> Flatten {
        Flatten {
            separator: "_".to_owned(),
            depth: None,
            explode: Vec::new(),
            position: false,
            allow_duplicates: false,
        }
    }
}

impl Flatten {
    /// The default options: every level, `_` between the names, and no array exploded.
    pub fn new() -> Flatten {
        Flatten::default()
    }

    /// Joins the names on the way to a leaf with `separator`.
    pub fn separator(self, separator: impl Into<String>) -> Flatten {
        Flatten { separator: separator.into(), ..self }
    }

    /// Opens only `depth` levels of structs.
    pub fn depth(self, depth: usize) -> Flatten {
        Flatten { depth: Some(depth), ..self }
    }

    /// Turns the arrays at `paths` into rows.
    pub fn explode(self, paths: impl IntoIterator<Item = impl Into<String>>) -> Flatten {
        Flatten { explode: paths.into_iter().map(Into::into).collect(), ..self }
    }

    /// Says whether each exploded array also gives its elements' positions, from 0. For `items` that is `items_pos`.
    pub fn position(self, position: bool) -> Flatten {
        Flatten { position, ..self }
    }

    /// Says whether two leaves may get the same name, which is otherwise an error.
    ///
    /// Use it if a later step picks some of the columns. That step fails with `AMBIGUOUS_REFERENCE` only if it uses such a
    /// name, and `*` gives both columns. In either case, flatten again without this for an error that has both paths.
    pub fn allow_duplicates(self, allow_duplicates: bool) -> Flatten {
        Flatten { allow_duplicates, ..self }
    }
}

impl Analyzer<'_> {
    /// Opens the structs of `input`, and turns into rows the arrays and maps that `how` names.
    pub fn flatten(&self, input: &Relation, how: &Flatten) -> Result<Relation> {
        let explode = how.explode.iter().map(|path| self.split_path(input, path)).collect::<Result<Vec<_>>>()?;
        let mut walk = Flattening::new(self, how, input.plan.clone());
        walk.explode = explode.iter().map(Vec::as_slice).collect();
        Part::columns_of(input).into_iter().try_for_each(|column| walk.enter(column))?;
        walk.check_exploded()?;
        if !how.allow_duplicates {
            walk.check_names()?;
        }
        Ok(project(input, walk.plan, walk.leaves))
    }

    /// The leaves of the named `values`, which are at `path`, as flattening names them by default.
    pub(crate) fn leaves(
        &self,
        path: &[String],
        values: impl Iterator<Item = (Arc<str>, Expr)>,
    ) -> Result<Vec<(Arc<str>, Expr)>> {
        let how = Flatten::default();
        let mut walk = Flattening::new(self, &how, Plan::one_row());
        walk.path = path.iter().map(|name| name.as_str().into()).collect();
        for (name, value) in values {
            walk.enter(Part::new(name, value))?;
        }
        Ok(walk.leaves.into_iter().map(|leaf| (leaf.field.name, leaf.value)).collect())
    }
}

/// A depth-first walk over the columns and their fields, which collects the leaves.
struct Flattening<'a> {
    analyzer: &'a Analyzer<'a>,
    how: &'a Flatten,
    /// The paths that have not been reached yet.
    explode: Vec<&'a [String]>,
    plan: Plan,
    /// The way to the part at hand.
    path: Vec<Arc<str>>,
    leaves: Vec<Part>,
    /// The way to each of `leaves`.
    paths: Vec<Vec<Arc<str>>>,
}

impl<'a> Flattening<'a> {
    fn new(analyzer: &'a Analyzer<'a>, how: &'a Flatten, plan: Plan) -> Flattening<'a> {
        Flattening { analyzer, how, explode: Vec::new(), plan, path: Vec::new(), leaves: Vec::new(), paths: Vec::new() }
    }

    fn enter(&mut self, part: Part) -> Result<()> {
        self.path.push(part.field.name.clone());
        with_stack(|| self.visit(part))?;
        self.path.pop();
        Ok(())
    }

    fn visit(&mut self, part: Part) -> Result<()> {
        let is_named = self.take_named();
        let leads_further = self.leads_further();
        let is_within_depth = self.how.depth.is_none_or(|depth| self.path.len() <= depth);
        match part.value.data_type() {
            DataType::Array(_) if is_named || leads_further => {
                let element = self.explode(&part.value)?.remove(0);
                self.visit(part.with_value(element.value))
            }
            DataType::Map(_) if is_named => {
                self.explode(&part.value)?.into_iter().try_for_each(|half| self.enter(half))
            }
            other if is_named => bail!(
                DATATYPE_MISMATCH::UNEXPECTED_INPUT_TYPE,
                "Only an array or a map can be exploded, and {} is {other}.",
                dotted(&self.path)
            ),
            // A struct with no fields stays, so that no column vanishes.
            DataType::Struct(fields) if !fields.is_empty() && (is_within_depth || leads_further) => {
                let field = |(at, field): (usize, &Field)| Part { field: field.clone(), value: part.value.field(at) };
                fields.iter().enumerate().try_for_each(|own| self.enter(field(own)))
            }
            _ => {
                self.add_leaf(part);
                Ok(())
            }
        }
    }

    /// Whether the part at hand is to be exploded, by its path or by its flat name. That uses the request up.
    fn take_named(&mut self) -> bool {
        let is_here = |wanted: &&[String]| match wanted {
            [name] => same_name(name, &self.path.join(&self.how.separator), self.analyzer.settings().case_sensitive),
            _ => wanted.len() == self.path.len() && self.starts(wanted),
        };
        let Some(position) = self.explode.iter().position(is_here) else { return false };
        self.explode.remove(position);
        true
    }

    /// Whether something inside the part at hand is to be exploded.
    fn leads_further(&self) -> bool {
        self.explode.iter().any(|wanted| wanted.len() > self.path.len() && self.starts(wanted))
    }

    /// Whether `wanted` and the path at hand agree as far as both go.
    fn starts(&self, wanted: &[String]) -> bool {
        self.path
            .iter()
            .zip(wanted)
            .all(|(own, wanted)| same_name(own, wanted, self.analyzer.settings().case_sensitive))
    }

    /// Makes rows of `collection`, and returns the columns that they have. Their position becomes a leaf at once.
    fn explode(&mut self, collection: &Expr) -> Result<Vec<Part>> {
        let function = if self.how.position { Builtin::PosExplodeOuter } else { Builtin::ExplodeOuter };
        let rows = self.analyzer.env.call(function, vec![collection.clone()])?;
        let generator = crate::relations::Generator::new(rows, true, &[])?;
        let part = |column: &Attribute| Part { field: column.field.clone(), value: column.expr() };
        let mut parts: Vec<Part> = generator.columns.iter().map(part).collect();
        self.plan = generator.after(self.plan.clone());
        if self.how.position {
            // An array of arrays has a position for each level, and no name between them: `pos`, `pos2` and so on.
            let is_outer_level = |path: &&Vec<Arc<str>>| path[..path.len() - 1] == self.path;
            let level = 1 + self.paths.iter().rev().take_while(is_outer_level).count();
            self.path.push(if level == 1 { "pos".into() } else { format!("pos{level}").into() });
            self.add_leaf(parts.remove(0));
            self.path.pop();
        }
        Ok(parts)
    }

    fn add_leaf(&mut self, part: Part) {
        let name = self.path.join(&self.how.separator).into();
        self.leaves.push(Part { field: Field { name, nullable: part.value.is_nullable(), ..part.field }, ..part });
        self.paths.push(self.path.clone());
    }

    /// Fails if a path to explode was never reached.
    fn check_exploded(&self) -> Result<()> {
        let Some(wanted) = self.explode.first().map(|path| dotted(path)) else { return Ok(()) };
        let fields = self.leaves.iter().map(|leaf| &leaf.field);
        let collections = fields.filter(|leaf| matches!(leaf.data_type, DataType::Array(_) | DataType::Map(_)));
        let hint = did_you_mean(&wanted, collections.map(|leaf| &*leaf.name));
        bail!(UNRESOLVED_COLUMN::WITH_SUGGESTION, "There is no array {wanted} to explode.{hint}");
    }

    /// Fails if two leaves got one name.
    fn check_names(&self) -> Result<()> {
        let names: StructType = self.leaves.iter().map(|leaf| leaf.field.clone()).collect();
        for (at, name) in names.names().enumerate() {
            let first = names.positions(name, self.analyzer.settings().case_sensitive).next().unwrap_or(at);
            if first == at {
                continue;
            }
            let earlier = dotted(&self.paths[first]);
            let later = dotted(&self.paths[at]);
            if earlier == later {
                bail!(COLUMN_ALREADY_EXISTS, "Two columns would be called `{name}`. Rename or drop {later} first.");
            }
            if same_name(&earlier, &later, false) {
                bail!(
                    COLUMN_ALREADY_EXISTS,
                    "{earlier} and {later} differ only in case. Set spark.sql.caseSensitive=true to keep both."
                );
            }
            bail!(
                COLUMN_ALREADY_EXISTS,
                "Both {earlier} and {later} would be called `{name}`. Choose another separator, or rename one of them."
            );
        }
        Ok(())
    }
}

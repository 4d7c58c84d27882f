//! Every leaf of every struct as a column.

use std::sync::Arc;

use selex_expr::{Builtin, Expr};
use selex_planner::{Attribute, Plan};
use selex_types::condition::{COLUMN_ALREADY_EXISTS, DATATYPE_MISMATCH, UNRESOLVED_COLUMN};
use selex_types::{DataType, Field, Result, StructType, bail, same_name, with_stack};

use super::{Part, dotted, project};
use crate::suggest::did_you_mean;
use crate::{Analyzer, Relation};

impl Analyzer<'_> {
    /// Opens the structs of `input`, down to `depth` levels. The arrays and maps at the paths in `explode` become rows.
    pub fn flatten(
        &self,
        input: &Relation,
        separator: &str,
        depth: usize,
        explode: &[Vec<String>],
    ) -> Result<Relation> {
        let mut walk = Flattening {
            analyzer: self,
            separator,
            depth,
            explode: explode.iter().map(Vec::as_slice).collect(),
            plan: input.plan.clone(),
            path: Vec::new(),
            leaves: Vec::new(),
            paths: Vec::new(),
        };
        Part::columns_of(input).into_iter().try_for_each(|column| walk.enter(column))?;
        walk.check()?;
        Ok(project(input, walk.plan, walk.leaves))
    }
}

/// A depth-first walk over the columns and their fields, which collects the leaves.
struct Flattening<'a> {
    analyzer: &'a Analyzer<'a>,
    separator: &'a str,
    depth: usize,
    /// The paths that have not been reached yet.
    explode: Vec<&'a [String]>,
    plan: Plan,
    /// The way to the part at hand.
    path: Vec<Arc<str>>,
    leaves: Vec<Part>,
    /// The way to each of `leaves`.
    paths: Vec<Vec<Arc<str>>>,
}

impl Flattening<'_> {
    fn enter(&mut self, part: Part) -> Result<()> {
        self.path.push(part.field.name.clone());
        with_stack(|| self.visit(part))?;
        self.path.pop();
        Ok(())
    }

    fn visit(&mut self, part: Part) -> Result<()> {
        let is_named = self.take_named();
        let leads_further = self.leads_further();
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
            DataType::Struct(fields) if !fields.is_empty() && (self.path.len() <= self.depth || leads_further) => {
                let field = |(at, field): (usize, &Field)| Part { field: field.clone(), value: part.value.field(at) };
                fields.iter().enumerate().try_for_each(|own| self.enter(field(own)))
            }
            _ => {
                let name = self.path.join(self.separator).into();
                self.leaves
                    .push(Part { field: Field { name, nullable: part.value.is_nullable(), ..part.field }, ..part });
                self.paths.push(self.path.clone());
                Ok(())
            }
        }
    }

    /// Whether the part at hand is to be exploded, by its path or by its flat name. That uses the request up.
    fn take_named(&mut self) -> bool {
        let is_here = |wanted: &&[String]| match wanted {
            [name] => same_name(name, &self.path.join(self.separator), self.analyzer.settings().case_sensitive),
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

    /// Makes rows of `collection`, and returns the columns that they have.
    fn explode(&mut self, collection: &Expr) -> Result<Vec<Part>> {
        let rows = self.analyzer.env.call(Builtin::ExplodeOuter, vec![collection.clone()])?;
        let generator = crate::relations::Generator::new(rows, true, &[])?;
        let part = |column: &Attribute| Part { field: column.field.clone(), value: column.expr() };
        let parts = generator.columns.iter().map(part).collect();
        self.plan = generator.after(self.plan.clone());
        Ok(parts)
    }

    /// Fails if a path to explode was never reached, or if two leaves got one name.
    fn check(&self) -> Result<()> {
        let names: StructType = self.leaves.iter().map(|leaf| leaf.field.clone()).collect();
        if let Some(wanted) = self.explode.first().map(|path| dotted(path)) {
            let collections =
                names.iter().filter(|leaf| matches!(leaf.data_type, DataType::Array(_) | DataType::Map(_)));
            let hint = did_you_mean(&wanted, collections.map(|leaf| &*leaf.name));
            bail!(UNRESOLVED_COLUMN::WITH_SUGGESTION, "There is no array {wanted} to explode.{hint}");
        }
        for (at, name) in names.names().enumerate() {
            if let Some(first) =
                names.positions(name, self.analyzer.settings().case_sensitive).next().filter(|&first| first < at)
            {
                bail!(
                    COLUMN_ALREADY_EXISTS,
                    "Both {} and {} would be called `{name}`. Choose another separator, or rename one of them.",
                    dotted(&self.paths[first]),
                    dotted(&self.paths[at])
                );
            }
        }
        Ok(())
    }
}

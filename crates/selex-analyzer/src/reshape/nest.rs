//! Columns that share a prefix as structs: the reverse of flattening.

use foldhash::HashMap;
use selex_types::condition::{COLUMN_ALREADY_EXISTS, INVALID_PARAMETER_VALUE, UNRESOLVED_COLUMN};
use selex_types::{Field, Result, bail};

use super::{Part, project, structure};
use crate::suggest::did_you_mean;
use crate::{Analyzer, Relation};

/// The most parts that a name may have.
const MAX_DEPTH: usize = 100;

/// A column, and the parts of its name that are yet to be used.
type Member<'a> = (&'a Part, &'a [&'a str]);

impl Analyzer<'_> {
    /// Splits the name of each column of `input` at `separator`, and makes a struct of each prefix.
    ///
    /// With `prefixes`, a name is split only after each of them that it starts with.
    pub fn nest(&self, input: &Relation, separator: &str, prefixes: Option<&[String]>) -> Result<Relation> {
        if separator.is_empty() {
            bail!(INVALID_PARAMETER_VALUE::STRING, "Nesting needs a separator that is not empty.");
        }
        let columns = Part::columns_of(input);
        let names: Vec<&str> = columns.iter().map(|column| &*column.field.name).collect();
        let paths = match prefixes {
            Some(prefixes) => self.split_after_prefixes(&names, separator, prefixes)?,
            None => names.iter().map(|name| split(name, separator)).collect(),
        };
        if let Some(path) = paths.iter().find(|path| path.len() > MAX_DEPTH) {
            bail!(
                INVALID_PARAMETER_VALUE::STRING,
                "`{}` would be more than {MAX_DEPTH} structs deep.",
                path.join(separator)
            );
        }
        let members = columns.iter().zip(paths.iter().map(Vec::as_slice)).collect();
        Ok(project(input, input.plan.clone(), self.gather(members)?))
    }

    /// The parts of each of `names`. It is an error if a prefix starts none of them.
    fn split_after_prefixes<'n>(
        &self,
        names: &[&'n str],
        separator: &str,
        prefixes: &[String],
    ) -> Result<Vec<Vec<&'n str>>> {
        let mut is_used: HashMap<String, bool> = prefixes.iter().map(|prefix| (self.name_key(prefix), false)).collect();
        let mut paths = Vec::with_capacity(names.len());
        for name in names {
            let mut path = Vec::new();
            let mut start = 0;
            for (end, _) in name.char_indices() {
                let next = end + separator.len();
                let is_between_parts = end > start && next < name.len() && name[end..].starts_with(separator);
                if is_between_parts && let Some(is_used) = is_used.get_mut(&self.name_key(&name[..end])) {
                    *is_used = true;
                    path.push(&name[start..end]);
                    start = next;
                }
            }
            path.push(&name[start..]);
            paths.push(path);
        }
        if let Some(prefix) = prefixes.iter().find(|prefix| !is_used[&self.name_key(prefix)]) {
            let found = names.iter().filter_map(|name| name.split_once(separator)).map(|(first, _)| first);
            let hint = did_you_mean(prefix, found);
            bail!(UNRESOLVED_COLUMN::WITH_SUGGESTION, "No column's name starts with `{prefix}{separator}`.{hint}");
        }
        Ok(paths)
    }

    /// What is equal for two names that mean the same column.
    fn name_key(&self, name: &str) -> String {
        if self.settings().case_sensitive { name.to_owned() } else { name.to_lowercase() }
    }

    /// One part for each distinct first name among `members`, in the order in which they first occur.
    fn gather(&self, members: Vec<Member<'_>>) -> Result<Vec<Part>> {
        let mut groups: Vec<Vec<Member<'_>>> = Vec::new();
        let mut places = HashMap::default();
        for member @ (_, path) in members {
            let place = *places.entry(self.name_key(path[0])).or_insert(groups.len());
            if place == groups.len() {
                groups.push(Vec::new());
            }
            groups[place].push(member);
        }
        let part = |group: Vec<Member<'_>>| match (&group[..], group.iter().position(|(_, path)| path.len() == 1)) {
            ([(column, [name])], _) => {
                Ok(Part { field: Field { name: (*name).into(), ..column.field.clone() }, value: column.value.clone() })
            }
            (_, Some(leaf)) => bail!(
                COLUMN_ALREADY_EXISTS,
                "The columns `{}` and `{}` need the same place. Rename one, or choose another separator.",
                group[leaf].0.field.name,
                group[usize::from(leaf == 0)].0.field.name
            ),
            (_, None) => {
                let fields = self.gather(group.iter().map(|&(column, path)| (column, &path[1..])).collect())?;
                Ok(Part::new(group[0].1[0], structure(&self.env, None, fields)?))
            }
        };
        groups.into_iter().map(part).collect()
    }
}

/// A name with an empty part, such as `_errors`, stays whole.
fn split<'a>(name: &'a str, separator: &str) -> Vec<&'a str> {
    let parts: Vec<&str> = name.split(separator).collect();
    if parts.contains(&"") { vec![name] } else { parts }
}

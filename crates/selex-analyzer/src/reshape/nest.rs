//! Columns that share a prefix as structs: the reverse of flattening.

use foldhash::HashMap;
use selex_types::condition::{COLUMN_ALREADY_EXISTS, INVALID_PARAMETER_VALUE};
use selex_types::{Field, Result, bail};

use super::{Part, project, structure};
use crate::{Analyzer, Relation};

/// The most parts that a name may have.
const MAX_DEPTH: usize = 100;

/// A column, and the parts of its name that are yet to be used.
type Member<'a> = (&'a Part, &'a [&'a str]);

impl Analyzer<'_> {
    /// Splits the name of each column of `input` at `separator`, and makes a struct of each prefix.
    pub fn nest(&self, input: &Relation, separator: &str) -> Result<Relation> {
        if separator.is_empty() {
            bail!(INVALID_PARAMETER_VALUE::STRING, "`nest` needs a separator that is not empty.");
        }
        let columns = Part::columns_of(input);
        let paths: Vec<Vec<&str>> = columns.iter().map(|column| split(&column.field.name, separator)).collect();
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

    /// One part for each distinct first name among `members`, in the order in which they first occur.
    fn gather(&self, members: Vec<Member<'_>>) -> Result<Vec<Part>> {
        let mut groups: Vec<Vec<Member<'_>>> = Vec::new();
        let mut places = HashMap::default();
        for member @ (_, path) in members {
            let key = if self.settings().case_sensitive { path[0].to_owned() } else { path[0].to_lowercase() };
            let place = *places.entry(key).or_insert(groups.len());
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

//! Finds the grouping sets in an aggregate, so that the executor can compute the coarser ones from the finer.
//!
//! In a plan, `ROLLUP` and `CUBE` are plain operators: a generator repeats each row for every set, and a key that some
//! sets lack is `if(is_present, key, NULL)`. So no rewrite needs to know of them. This reads the sets back from that.

use foldhash::{HashMap, HashSet};
use selex_expr::{Builtin, ColumnId, Expr};
use selex_types::Value;

use crate::{Aggregate, Operator, Plan};

/// The groups of an aggregate as those of several groupings of one input, each by some of the keys.
pub struct GroupingSets<'a> {
    /// The rows before they are repeated. The aggregate's calls read nothing else.
    pub input: &'a Plan,
    /// All that some set groups by. They are distinct, and at most 64.
    pub keys: Vec<&'a Expr>,
    pub sets: Vec<GroupingSet>,
}

pub struct GroupingSet {
    /// A bit for each of the keys that it groups by.
    pub keys: u64,
    /// What each of the aggregate's `firsts` is in its groups.
    pub firsts: Vec<SetColumn>,
}

pub enum SetColumn {
    Key(usize),
    Constant(Value),
}

/// One of the aggregate's keys. A `field` is a position among the generated columns.
enum Key {
    /// A key of the input, if that field is true or there is none.
    Input {
        key: usize,
        field: Option<usize>,
    },
    Generated {
        field: usize,
    },
}

impl Aggregate {
    /// `None` unless this aggregate is over grouping sets.
    pub fn grouping_sets(&self) -> Option<GroupingSets<'_>> {
        let Operator::Generate { input, rows, generated, .. } = self.input.operator() else { return None };
        let Value::Array(rows) = rows.as_constant()? else { return None };
        let fields: HashMap<ColumnId, usize> = generated.iter().copied().zip(0..).collect();
        let field_of = |expr: &Expr| fields.get(&expr.as_column()?).copied();
        let reads_fields = |expr: &Expr| expr.any(&|part| field_of(part).is_some());
        if self.calls.iter().any(|(_, call)| call.exprs().any(reads_fields)) {
            return None;
        }

        let mut input_keys: Vec<&Expr> = Vec::new();
        let mut keys = Vec::new();
        for expr in &self.keys {
            if let Some(field) = field_of(expr) {
                keys.push(Key::Generated { field });
                continue;
            }
            let (value, field) = match expr.as_call_of(Builtin::If).map(|call| &call.args[..]) {
                Some([flag, value, other]) if field_of(flag).is_some() && other.as_constant() == Some(Value::Null) => {
                    (value, field_of(flag))
                }
                _ => (expr, None),
            };
            if reads_fields(value) || input_keys.len() == u64::BITS as usize {
                return None;
            }
            let key = input_keys.iter().position(|&known| known == value).unwrap_or(input_keys.len());
            if key == input_keys.len() {
                input_keys.push(value);
            }
            keys.push(Key::Input { key, field });
        }
        let position_of = |(_, first): &(ColumnId, Expr)| self.keys.iter().position(|key| key == first);
        let firsts: Vec<usize> = self.firsts.iter().map(position_of).collect::<Option<_>>()?;

        let mut sets = Vec::new();
        let mut numbers = HashSet::default();
        for row in &rows {
            let Value::Struct(row) = row else { return None };
            // Two rows of the generator must not give the same group.
            if !numbers.insert(number_of(&keys, row)?) {
                return None;
            }
            sets.push(set_of(&keys, &firsts, row));
        }
        // A key that no set has is never evaluated, and so must not fail.
        let used = sets.iter().fold(0, |used, set| used | set.keys);
        if input_keys.is_empty() || used.count_ones() as usize != input_keys.len() {
            return None;
        }
        Some(GroupingSets { input, keys: input_keys, sets })
    }
}

/// The number of the set for one `row` of the generator, which is the first key that is generated.
fn number_of(keys: &[Key], row: &[Value]) -> Option<i64> {
    for key in keys {
        if let Key::Generated { field } = key {
            return row[*field].as_i64();
        }
    }
    None
}

/// The set for one `row` of the generator. `firsts` are positions among `keys`.
fn set_of(keys: &[Key], firsts: &[usize], row: &[Value]) -> GroupingSet {
    let column_of = |key: &Key| match *key {
        Key::Generated { field } => SetColumn::Constant(row[field].clone()),
        Key::Input { field: Some(field), .. } if row[field].as_bool() != Some(true) => SetColumn::Constant(Value::Null),
        Key::Input { key, .. } => SetColumn::Key(key),
    };
    let mut bits = 0;
    for key in keys {
        if let SetColumn::Key(key) = column_of(key) {
            bits |= 1 << key;
        }
    }
    GroupingSet { keys: bits, firsts: firsts.iter().map(|&key| column_of(&keys[key])).collect() }
}

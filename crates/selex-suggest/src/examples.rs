//! A count of values, and a few of them to show.

use std::collections::BTreeSet;
use std::fmt;

const MAX_EXAMPLES: usize = 3;
const MAX_BYTES: usize = 60;

/// The examples are the values that sort first, so they do not depend on which thread saw which rows.
#[derive(Clone, Default)]
pub(crate) struct Examples {
    pub(crate) count: u64,
    values: BTreeSet<String>,
}

impl Examples {
    pub(crate) fn add(&mut self, value: &str) {
        self.count += 1;
        self.keep(&value[..value.floor_char_boundary(MAX_BYTES)]);
    }

    pub(crate) fn merge(&mut self, other: &Examples) {
        self.count += other.count;
        for value in &other.values {
            self.keep(value);
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.count == 0
    }

    fn keep(&mut self, value: &str) {
        let is_full = self.values.len() == MAX_EXAMPLES;
        if (is_full && self.values.last().is_some_and(|last| value >= last.as_str())) || self.values.contains(value) {
            return;
        }
        self.values.insert(value.to_owned());
        if is_full {
            self.values.pop_last();
        }
    }
}

impl fmt::Display for Examples {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let literals: Vec<String> = self.values.iter().map(|value| crate::sql::string(value)).collect();
        f.write_str(&literals.join(", "))
    }
}

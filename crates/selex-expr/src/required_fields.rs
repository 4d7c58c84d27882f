//! Which fields inside one value are read. Scans, row converters and `from_json` skip the others.

use std::collections::BTreeMap;

use selex_types::DataType;

/// How much of one value is read. By default that is none of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum RequiredFields {
    All,
    /// These fields of a struct, by position.
    Only(BTreeMap<usize, RequiredFields>),
}

impl Default for RequiredFields {
    fn default() -> Self {
        RequiredFields::Only(BTreeMap::new())
    }
}

impl RequiredFields {
    /// Adds all of the field that these positions lead to. With no positions, that is the whole value.
    pub fn add_path(&mut self, path: &[usize]) {
        let mut part = self;
        for &position in path {
            let RequiredFields::Only(fields) = part else { return };
            part = fields.entry(position).or_default();
        }
        *part = RequiredFields::All;
    }

    pub fn add(&mut self, more: &RequiredFields) {
        match (&mut *self, more) {
            (RequiredFields::All, _) => {}
            (_, RequiredFields::All) => *self = RequiredFields::All,
            (RequiredFields::Only(own), RequiredFields::Only(more)) => {
                for (&position, inner) in more {
                    own.entry(position).or_default().add(inner);
                }
            }
        }
    }

    /// `data_type` with only the fields that are read.
    pub fn prune(&self, data_type: &DataType) -> DataType {
        let (RequiredFields::Only(read), DataType::Struct(fields)) = (self, data_type) else {
            return data_type.clone();
        };
        DataType::structure(read.iter().map(|(&at, inner)| fields[at].with_type(inner.prune(&fields[at].data_type))))
    }
}

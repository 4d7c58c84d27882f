//! A variant that can be changed. Only the containers on the way to a change are taken apart.

use std::collections::BTreeMap;

use parquet_variant::{ObjectFieldBuilder, Variant, VariantBuilder, VariantBuilderExt};
use selex_formats::columns::Variants;
use selex_types::with_stack;

pub(super) enum Tree<'a> {
    Value(Variant<'a, 'a>),
    Object(BTreeMap<&'a str, Tree<'a>>),
    Array(Vec<Tree<'a>>),
}

impl Tree<'_> {
    pub(super) const NULL: Self = Tree::Value(Variant::Null);

    /// Takes this value apart, if it is a container.
    pub(super) fn open(&mut self) -> &mut Self {
        match self {
            Tree::Value(Variant::Object(object)) => {
                *self = Tree::Object(object.iter().map(|(key, value)| (key, Tree::Value(value))).collect());
            }
            Tree::Value(Variant::List(list)) => *self = Tree::Array(list.iter().map(Tree::Value).collect()),
            _ => {}
        }
        self
    }

    /// Encodes this value as the next row of `column`.
    pub(super) fn push_to(self, column: &mut Variants) {
        let mut builder = VariantBuilder::new();
        self.append_to(&mut builder);
        let (metadata, value) = builder.finish();
        column.push(&metadata, &value);
    }

    fn append_to(mut self, builder: &mut impl VariantBuilderExt) {
        self.open();
        match self {
            Tree::Value(scalar) => builder.append_value(scalar),
            Tree::Object(members) => with_stack(|| {
                let mut object = builder.new_object();
                members
                    .into_iter()
                    .for_each(|(key, value)| value.append_to(&mut ObjectFieldBuilder::new(key, &mut object)));
                object.finish();
            }),
            Tree::Array(elements) => with_stack(|| {
                let mut list = builder.new_list();
                elements.into_iter().for_each(|element| element.append_to(&mut list));
                list.finish();
            }),
        }
    }
}

//! The types of variants: `schema_of_variant` and its aggregate.

use std::any::Any;
use std::ops::Range;

use parquet_variant::Variant;
use selex_expr::Role;
use selex_expr::aggregate::Accumulator;
use selex_expr::prelude::*;
use selex_formats::json::Merger;
use selex_text::decimal::digit_count;
use selex_text::variant::{Scalar, VariantColumn};
use selex_types::{quote_if_needed, with_stack};

use super::live_variants;

pub(super) fn register(r: &mut Registry) {
    r.function("schema_of_variant", "The type of the variant, in SQL.")
        .example(r#"schema_of_variant(parse_json('{"a": [1, 2.5]}'))"#, "OBJECT<a: ARRAY<DECIMAL(21,1)>>")
        .overload(
            [("v", VARIANT.exact())],
            STRING,
            columns(|call| {
                let variants = call.flat(0)?;
                let merger = merger(call.settings().case_sensitive);
                let types = live_variants(call, &variants).into_iter();
                print_all(types.map(|variant| type_of(&variant.unwrap_or(Variant::Null), &merger)))
            }),
        );
    r.function("schema_of_variant_agg", "The narrowest type that holds all the variants, in SQL.")
        .example("SELECT schema_of_variant_agg(parse_json(j)) FROM VALUES ('[]'), ('[1]') AS t(j)", "ARRAY<BIGINT>")
        .role(Role::Aggregate)
        .generic([("v", VARIANT.exact())], |b| {
            let case_sensitive = b.settings().case_sensitive;
            let types =
                move || Box::new(Types { groups: Vec::new(), merger: merger(case_sensitive) }) as Box<dyn Accumulator>;
            Ok(b.aggregate(b.args.clone(), STRING, types).nullable(false))
        });
}

/// Finds a type that holds two others. Where there is none, that is `VARIANT`.
fn merger(case_sensitive: bool) -> Merger {
    Merger { fallback: DataType::Variant, case_sensitive }
}

fn type_of(variant: &Variant, merger: &Merger) -> DataType {
    let inner = |variant| with_stack(|| type_of(&variant, merger));
    match (variant, Scalar::of(variant)) {
        (Variant::List(list), _) => {
            let mut common = DataType::Null;
            for element in list.iter() {
                common = merger.merge(&common, &inner(element));
            }
            DataType::array(common, true)
        }
        (Variant::Object(object), _) => {
            Merger::structure(object.iter().map(|(key, value)| Field::new(key, inner(value), true)).collect())
        }
        (_, None) => DataType::Null,
        (_, Some(scalar)) => match scalar {
            Scalar::Boolean(_) => DataType::Boolean,
            Scalar::Long(_) => DataType::Long,
            Scalar::Float(_) => DataType::Float,
            Scalar::Double(_) => DataType::Double,
            Scalar::Decimal(digits, scale) => DataType::decimal(digit_count(digits).max(scale), scale),
            Scalar::String(_) | Scalar::Uuid(_) => DataType::STRING,
            Scalar::Binary(_) => DataType::Binary,
            Scalar::Date(_) => DataType::Date,
            Scalar::Timestamp(_) => DataType::Timestamp,
            Scalar::TimestampNtz(_) => DataType::TimestampNtz,
            Scalar::Time(_) => DataType::Time(6),
        },
    }
}

fn print_all(types: impl Iterator<Item = DataType>) -> Result<ArrayRef> {
    let mut texts = BytesBuilder::default();
    for data_type in types {
        texts.push(print(&data_type).as_bytes());
    }
    texts.into_strings(None)
}

/// The type in SQL, with `OBJECT` for `STRUCT`.
fn print(data_type: &DataType) -> String {
    with_stack(|| match data_type {
        DataType::Array(of) => format!("ARRAY<{}>", print(&of.element)),
        DataType::Struct(fields) => {
            let member = |field: &Field| format!("{}: {}", quote_if_needed(&field.name), print(&field.data_type));
            format!("OBJECT<{}>", fields.iter().map(member).collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    })
}

/// The type so far of each group.
struct Types {
    groups: Vec<DataType>,
    merger: Merger,
}

impl Types {
    fn add(&mut self, group: u32, found: &DataType) {
        let so_far = &mut self.groups[group as usize];
        if so_far != found {
            *so_far = self.merger.merge(so_far, found);
        }
    }
}

impl Accumulator for Types {
    fn grow(&mut self, groups: usize) {
        self.groups.resize(groups, DataType::Null);
    }

    fn update(&mut self, args: &[ArrayRef], groups: &[u32], selection: Option<&NullBuffer>) -> Result<()> {
        let variants = VariantColumn::new(&args[0]);
        for (row, &group) in groups.iter().enumerate() {
            if selection.is_none_or(|rows| rows.is_valid(row))
                && let Some(variant) = variants.get(row)
            {
                self.add(group, &type_of(&variant, &self.merger));
            }
        }
        Ok(())
    }

    fn merge(&mut self, other: &dyn Accumulator, pairs: &[(u32, u32)]) -> Result<()> {
        let other: &Types = (other as &dyn Any).downcast_ref().expect("one aggregate makes one kind of accumulator");
        for &(from, to) in pairs {
            self.add(to, &other.groups[from as usize]);
        }
        Ok(())
    }

    fn merge_within(&mut self, pairs: &[(u32, u32)]) -> Result<()> {
        for &(from, to) in pairs {
            let found = self.groups[from as usize].clone();
            self.add(to, &found);
        }
        Ok(())
    }

    fn finish(&self, groups: Range<usize>) -> Result<ArrayRef> {
        print_all(self.groups[groups].iter().cloned())
    }

    fn size(&self) -> usize {
        size_of_val(&self.groups[..])
    }
}

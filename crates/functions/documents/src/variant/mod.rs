//! The VARIANT functions, and the casts from and to VARIANT.

mod build;
mod edit;
mod get;
mod groups;
mod path;
mod schema;

use parquet_variant::Variant;
use selex_expr::Role;
use selex_expr::prelude::*;
use selex_formats::columns::{Builder, Bytes as Texts, Variants};
use selex_formats::json::VariantParser;
use selex_formats::variant::{Writer, children};
use selex_text::variant::{VariantColumn, members};

use crate::arguments::Documents;

/// Whether the variant of one row could be written.
type Outcome = Result<(), &'static Fault>;

pub(crate) fn register(r: &mut Registry) {
    r.family("Variants");
    r.variant_cast = Some(|b, value, to, mode| match to {
        DataType::Variant => Ok(build::bind(b, value)),
        _ => get::bind(b, vec![value], to, mode == CastMode::Try),
    });

    r.function("parse_json", "The variant that the JSON text stands for.")
        .example(r#"parse_json('{"b": 1.50, "a": [true]}')"#, r#"{"a":[true],"b":1.5}"#)
        .overload([("jsonStr", STRING.exact())], VARIANT, columns(parse_json));
    r.function("try_parse_json", "Like `parse_json`, but NULL for text that is not JSON.")
        .example("try_parse_json('[1,')", "NULL")
        .attempts("parse_json");

    build::register(r);
    get::register(r);
    edit::register(r);
    schema::register(r);

    r.function("is_variant_null", "Whether the variant is JSON's `null`. It is false for NULL.")
        .example("is_variant_null(parse_json('null'))", "true")
        .overload([("v", VARIANT.exact())], BOOLEAN, infallible_columns(is_variant_null))
        .sees_nulls()
        .nullable(false);
    r.function("is_valid_variant", "Whether the variant is well-formed. Malformed ones are refused as they are read.")
        .example("is_valid_variant(parse_json('[1]'))", "true")
        .overload([("v", VARIANT.exact())], BOOLEAN, rows(|| true));

    let explode = |b: &mut Binder<'_>| {
        let fields =
            [("pos", DataType::Int, false), ("key", DataType::STRING, true), ("value", DataType::Variant, false)];
        let row = DataType::structure(fields.map(|(name, data_type, nullable)| Field::new(name, data_type, nullable)));
        Ok(b.apply(DataType::array(row, false), columns(explode)))
    };
    r.function("variant_explode", "A row of `pos`, `key` and `value` for each member or element of the variant.")
        .takes_named_arguments()
        .example(r#"SELECT key FROM variant_explode(parse_json('{"a": 1, "b": 2}'))"#, "a; b")
        .role(Role::Generator { outer: false })
        .generic([("input", VARIANT.exact())], explode);
    r.function("variant_explode_outer", "Like `variant_explode`, with a row of NULLs where there would be none.")
        .takes_named_arguments()
        .example("SELECT value FROM variant_explode_outer(parse_json('[]'))", "NULL")
        .role(Role::Generator { outer: true })
        .generic([("input", VARIANT.exact())], explode);
}

fn parse_json(call: &mut Call<'_>) -> Result<ArrayRef> {
    let mut variants = Variants::default();
    let mut parser = VariantParser::new(call.settings().variant_duplicate_keys);
    for (row, document) in Documents::of(call)?.iter().enumerate() {
        let Some((buffer, place)) = document else { continue };
        variants.pad_to(row);
        if let Err(why) = parser.push(buffer, place.clone(), &mut variants) {
            call.fail_with(row, |_| why.to_error(&buffer[place], "Use `try_parse_json` to get NULL instead."));
        }
    }
    variants.pad_to(call.rows);
    variants.finish()
}

fn is_variant_null(call: &mut Call<'_>) -> Result<ArrayRef> {
    let arg = &call.args[0];
    let variants = VariantColumn::new(&arg.array);
    Ok(layout::booleans(BooleanBuffer::collect_bool(call.rows, |row| variants.holds_null(arg.index(row))), None))
}

fn explode(call: &mut Call<'_>) -> Result<ArrayRef> {
    let mut lengths = Vec::with_capacity(call.rows);
    let mut positions = Vec::new();
    let mut keys = Texts::strings();
    let mut values = Variants::default();
    let mut writer = Writer::default();
    for variant in live_variants(call, &call.flat(0)?) {
        let before = values.rows();
        match &variant {
            Some(Variant::Object(object)) => {
                for (key, value) in members(object) {
                    keys.push(key.as_bytes());
                    writer.push(&mut values, &value);
                }
            }
            Some(other) => {
                for (_, element) in children(other) {
                    writer.push(&mut values, &element);
                }
            }
            None => {}
        }
        // The elements of an array have NULL for their key.
        keys.pad_to(values.rows());
        lengths.push(values.rows() - before);
        positions.extend(0..(values.rows() - before) as i32);
    }
    let count = positions.len();
    let rows =
        layout::structure(vec![layout::primitive(positions, None), keys.finish()?, values.finish()?], None, count);
    Ok(layout::list(OffsetBuffer::from_lengths(lengths), rows, None))
}

/// A column of the variants that `write` writes, one for each live row.
fn write_each(call: &mut Call<'_>, mut write: impl FnMut(&mut Writer, usize) -> Outcome) -> Result<ArrayRef> {
    let mut variants = Variants::default();
    let mut writer = Writer::default();
    for row in 0..call.rows {
        if call.is_live(row)
            && let Err(fault) = writer.push_with(&mut variants, |out| write(out, row))
        {
            call.fail(row, fault);
        }
        variants.pad_to(row + 1);
    }
    variants.finish()
}

/// The variant of each live row of `array`.
fn live_variants<'a>(call: &Call<'_>, array: &'a ArrayRef) -> Vec<Option<Variant<'a, 'a>>> {
    let variants = VariantColumn::new(array);
    (0..call.rows).map(|row| if call.is_live(row) { variants.get(row) } else { None }).collect()
}

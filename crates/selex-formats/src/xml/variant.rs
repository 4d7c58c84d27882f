//! XML as VARIANT, and the view of an element that this shares with inference.

use parquet_variant::Variant;
use selex_text::variant;
use selex_types::{Value, same_name, with_stack};

use super::document::{Document, Kind, is_blank};
use super::options::XmlOptions;
use super::scalar::boolean;
use crate::variant::Writer;

/// An attribute's or an element's own text, or a child element.
#[derive(Clone, Copy)]
pub(super) enum Member<'a> {
    Text(&'a str),
    Element(usize),
}

/// What an element holds, grouped by the name of its field. Of names that differ in case, the first counts.
pub(super) fn members<'a>(
    document: &'a Document,
    element: usize,
    options: &XmlOptions,
) -> Vec<(String, Vec<Member<'a>>)> {
    let attributes = options.attributes(document, element).map(|(name, text)| (name, Member::Text(text)));
    let children = document.children(element).filter_map(|child| match document.kind(child) {
        Kind::Element => Some((options.name(document, child).to_owned(), Member::Element(child))),
        Kind::Text if !document.value(child).chars().all(is_blank) => {
            Some((options.value_tag.clone(), Member::Text(document.value(child))))
        }
        _ => None,
    });
    let mut all: Vec<_> = attributes.chain(children).collect();
    all.sort_by_cached_key(|(name, _)| if options.case_sensitive { name.clone() } else { name.to_lowercase() });
    let groups = all.chunk_by(|(a, _), (b, _)| same_name(a, b, options.case_sensitive));
    groups.map(|group| (group[0].0.clone(), group.iter().map(|&(_, member)| member).collect())).collect()
}

pub(super) fn of_element(document: &Document, element: usize, options: &XmlOptions) -> Value {
    build(|out| write(out, Member::Element(element), document, options))
}

pub(super) fn of_text(text: &str, options: &XmlOptions) -> Value {
    build(|out| out.value(&scalar(text, options)))
}

fn build(fill: impl FnOnce(&mut Writer)) -> Value {
    let mut writer = Writer::default();
    fill(&mut writer);
    let (metadata, value) = writer.finish();
    Value::Variant { value: value.to_vec(), metadata: metadata.to_vec() }
}

fn write(out: &mut Writer, member: Member, document: &Document, options: &XmlOptions) {
    let fields = match member {
        Member::Text(text) => return out.value(&scalar(text, options)),
        Member::Element(element) => members(document, element, options),
    };
    with_stack(|| match &fields[..] {
        [] => out.value(&Variant::Null),
        [(name, values)] if *name == options.value_tag => write_all(out, values, document, options),
        _ => {
            let object = out.open(true);
            fields.iter().for_each(|(name, values)| write_all(out.child(&object, name), values, document, options));
            out.close(object);
        }
    });
}

fn write_all(out: &mut Writer, values: &[Member], document: &Document, options: &XmlOptions) {
    if let [only] = values {
        return write(out, *only, document, options);
    }
    let array = out.open(false);
    values.iter().for_each(|&value| write(out.child(&array, ""), value, document, options));
    out.close(array);
}

fn scalar<'a>(text: &'a str, options: &XmlOptions) -> Variant<'a, 'a> {
    let Some(text) = options.value(text) else { return Variant::Null };
    let decimal = || {
        let number = options.decimals.parse(text.as_bytes())?;
        let scale = u8::try_from(number.scale().max(0)).ok().filter(|&scale| scale <= 38)?;
        variant::decimal(number.to_unscaled(38, scale).ok()?, scale)
    };
    let typed =
        || boolean(text).map(Variant::from).or_else(|| text.parse().ok().map(variant::integer)).or_else(decimal);
    options.infers_types.then(typed).flatten().unwrap_or_else(|| text.into())
}

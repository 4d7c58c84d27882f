//! An element seen as named fields, which is how inference and VARIANT take it.

use selex_types::same_name;

use super::document::{Document, Kind, is_blank};
use super::options::XmlOptions;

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

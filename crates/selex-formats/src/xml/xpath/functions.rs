//! The core functions of XPath 1.0.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use selex_types::Result;
use smallvec::{SmallVec, smallvec};

use super::evaluate::{Context, Item, Nodes, text_of};
use crate::xml::document::is_blank;

#[derive(Clone, Copy)]
pub(super) struct Function(Body);

type Body = for<'a> fn(&mut Call<'a>) -> Result<Item<'a>>;

/// Each function's name, how many arguments it takes, and its body.
const FUNCTIONS: &[(&str, RangeInclusive<usize>, Body)] = &[
    ("last", 0..=0, |call| number(call.context.size as f64)),
    ("position", 0..=0, |call| number(call.context.position as f64)),
    ("count", 1..=1, |call| number(call.next().into_nodes()?.len() as f64)),
    ("name", 0..=1, |call| text(call.node()?.map_or("", |node| call.context.document.name(node)))),
    ("local-name", 0..=1, |call| text(call.node()?.map_or("", |node| call.context.document.local_name(node)))),
    // No namespace is resolved, and no attribute is known to be an ID or a language.
    ("namespace-uri", 0..=1, |_| text("")),
    ("id", 1..=1, |_| Ok(Item::Nodes(Nodes::new()))),
    ("lang", 1..=1, |_| boolean(false)),
    ("string", 0..=1, |call| text(call.text())),
    ("concat", 2..=usize::MAX, |call| text((0..call.arguments.len()).map(|_| call.text()).collect::<String>())),
    ("starts-with", 2..=2, |call| boolean(call.text().starts_with(&*call.text()))),
    ("contains", 2..=2, |call| boolean(call.text().contains(&*call.text()))),
    ("substring-before", 2..=2, |call| text(call.text().split_once(&*call.text()).unwrap_or_default().0.to_owned())),
    ("substring-after", 2..=2, |call| text(call.text().split_once(&*call.text()).unwrap_or_default().1.to_owned())),
    ("substring", 2..=3, substring),
    ("string-length", 0..=1, |call| number(call.text().encode_utf16().count() as f64)),
    ("normalize-space", 0..=1, |call| {
        text(call.text().split(is_blank).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "))
    }),
    ("translate", 3..=3, translate),
    ("boolean", 1..=1, |call| boolean(call.next().boolean())),
    ("not", 1..=1, |call| boolean(!call.next().boolean())),
    ("true", 0..=0, |_| boolean(true)),
    ("false", 0..=0, |_| boolean(false)),
    ("number", 0..=1, |call| number(call.number())),
    ("sum", 1..=1, sum),
    ("floor", 1..=1, |call| number(call.number().floor())),
    ("ceiling", 1..=1, |call| number(call.number().ceil())),
    ("round", 1..=1, |call| number(round(call.number()))),
];

impl Function {
    /// The error says what is wrong with the call.
    pub(super) fn named(name: &str, arguments: usize) -> Result<Function, String> {
        match FUNCTIONS.iter().find(|(known, ..)| *known == name) {
            Some((_, counts, body)) if counts.contains(&arguments) => Ok(Function(*body)),
            Some(_) => Err(format!("`{name}` does not take {arguments} arguments")),
            None => Err(format!("XPath 1.0 has no function `{name}`")),
        }
    }

    pub(super) fn call<'a>(self, context: Context<'a>, arguments: SmallVec<[Item<'a>; 3]>) -> Result<Item<'a>> {
        self.0(&mut Call { context, arguments: arguments.into_iter() })
    }
}

struct Call<'a> {
    context: Context<'a>,
    arguments: smallvec::IntoIter<[Item<'a>; 3]>,
}

impl<'a> Call<'a> {
    /// The next argument. One that was left out is the context node.
    fn next(&mut self) -> Item<'a> {
        self.arguments.next().unwrap_or_else(|| Item::Nodes(smallvec![self.context.node]))
    }

    fn text(&mut self) -> Cow<'a, str> {
        self.next().text(self.context.document)
    }

    fn number(&mut self) -> f64 {
        self.next().number(self.context.document)
    }

    fn node(&mut self) -> Result<Option<usize>> {
        Ok(self.next().into_nodes()?.first().copied())
    }
}

fn substring<'a>(call: &mut Call<'a>) -> Result<Item<'a>> {
    let (whole, start) = (call.text(), round(call.number()));
    let end = if call.arguments.len() == 0 { f64::INFINITY } else { start + round(call.number()) };
    let units = (1..).zip(whole.encode_utf16()).filter(|&(place, _)| (start..end).contains(&f64::from(place)));
    text(char::decode_utf16(units.map(|(_, unit)| unit)).map(|c| c.unwrap_or('?')).collect::<String>())
}

fn translate<'a>(call: &mut Call<'a>) -> Result<Item<'a>> {
    let (whole, from, to) = (call.text(), call.text(), call.text());
    let replace = |c| from.chars().position(|known| known == c).map_or(Some(c), |place| to.chars().nth(place));
    text(whole.chars().filter_map(replace).collect::<String>())
}

fn sum<'a>(call: &mut Call<'a>) -> Result<Item<'a>> {
    let document = call.context.document;
    let terms = call.next().into_nodes()?.into_iter().map(|node| Item::Text(text_of(document, node)).number(document));
    number(terms.fold(0.0, |sum, term| sum + term))
}

/// Halves go towards positive infinity.
fn round(value: f64) -> f64 {
    (value + 0.5).floor().copysign(value)
}

fn text<'a>(text: impl Into<Cow<'a, str>>) -> Result<Item<'a>> {
    Ok(Item::Text(text.into()))
}

fn number<'a>(number: f64) -> Result<Item<'a>> {
    Ok(Item::Number(number))
}

fn boolean<'a>(flag: bool) -> Result<Item<'a>> {
    Ok(Item::Boolean(flag))
}

//! The four types of XPath 1.0, and the conversions between them.

use std::borrow::Cow;

use selex_types::condition::INVALID_XPATH;
use selex_types::{Result, bail};
use smallvec::SmallVec;

use crate::xml::document::{Document, Kind, is_blank};

/// Most sets of nodes are small, and so need no allocation.
pub(super) type Nodes = SmallVec<[usize; 8]>;

/// A value of one of XPath's four types.
pub(super) enum Item<'a> {
    /// In document order, with no node twice.
    Nodes(Nodes),
    Boolean(bool),
    Number(f64),
    Text(Cow<'a, str>),
}

/// The value of a node, or all the text inside an element.
pub(super) fn text_of(document: &Document, node: usize) -> Cow<'_, str> {
    if !matches!(document.kind(node), Kind::Root | Kind::Element) {
        return document.value(node).into();
    }
    let texts = (node..document.after(node)).filter(|&inner| document.kind(inner) == Kind::Text);
    texts.fold(Cow::Borrowed(""), |joined, text| joined + document.value(text))
}

impl<'a> Item<'a> {
    pub(super) fn boolean(&self) -> bool {
        match self {
            Self::Nodes(nodes) => !nodes.is_empty(),
            Self::Boolean(flag) => *flag,
            Self::Number(number) => *number != 0.0 && !number.is_nan(),
            Self::Text(text) => !text.is_empty(),
        }
    }

    pub(super) fn number(&self, document: &'a Document) -> f64 {
        match self {
            Self::Boolean(flag) => f64::from(*flag),
            Self::Number(number) => *number,
            _ => {
                let text = self.text(document);
                let text = text.trim_matches(is_blank);
                let is_plain = text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-'));
                if is_plain { text.parse().unwrap_or(f64::NAN) } else { f64::NAN }
            }
        }
    }

    pub(super) fn text(&self, document: &'a Document) -> Cow<'a, str> {
        match self {
            Self::Nodes(nodes) => nodes.first().map_or("".into(), |&node| text_of(document, node)),
            Self::Boolean(flag) => flag.to_string().into(),
            Self::Number(f64::INFINITY) => "Infinity".into(),
            Self::Number(f64::NEG_INFINITY) => "-Infinity".into(),
            // Adding zero turns -0 into 0.
            Self::Number(number) => (number + 0.0).to_string().into(),
            Self::Text(text) => text.clone(),
        }
    }

    pub(super) fn into_nodes(self) -> Result<Nodes> {
        let Self::Nodes(nodes) = self else {
            bail!(INVALID_XPATH, "The XPath gives a value where nodes are needed. For a value, use xpath_string.");
        };
        Ok(nodes)
    }
}

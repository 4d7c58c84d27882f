//! The nodes that one step of a path reaches from one node: those on its axis that pass its test.

use super::item::Nodes;
use super::syntax::{Axis, Step, Test};
use crate::xml::document::{Document, Kind};

/// The nodes on a step's axis that pass its test, the nearest first.
pub(super) fn along(document: &Document, node: usize, step: &Step) -> Nodes {
    let is_content = |&other: &usize| !matches!(document.kind(other), Kind::Attribute | Kind::End);
    let lineage = std::iter::successors(Some(node), |&node| document.parent(node));
    let parent = document.parent(node).filter(|_| is_content(&node));
    let siblings = parent.into_iter().flat_map(|parent| document.children(parent));
    let descendants = (node + 1..document.after(node)).filter(is_content);
    match step.axis {
        Axis::Itself => passing(document, step, [node]),
        Axis::Child => passing(document, step, document.children(node)),
        Axis::Parent => passing(document, step, document.parent(node)),
        Axis::Ancestor => passing(document, step, lineage.skip(1)),
        Axis::AncestorOrSelf => passing(document, step, lineage),
        Axis::Descendant => passing(document, step, descendants),
        Axis::DescendantOrSelf => passing(document, step, [node].into_iter().chain(descendants)),
        Axis::Following => passing(document, step, (document.after(node)..document.len()).filter(is_content)),
        Axis::Preceding => {
            let is_closed = |&other: &usize| document.after(other) <= node;
            passing(document, step, (0..node).rev().filter(is_content).filter(is_closed))
        }
        Axis::FollowingSibling => passing(document, step, siblings.filter(|&sibling| sibling > node)),
        Axis::PrecedingSibling => {
            passing(document, step, siblings.take_while(|&sibling| sibling < node)).into_iter().rev().collect()
        }
        Axis::Attribute => {
            let is_plain = |&at: &usize| document.name(at).split(':').next() != Some("xmlns");
            passing(document, step, document.attributes(node).filter(is_plain))
        }
    }
}

fn passing(document: &Document, step: &Step, nodes: impl IntoIterator<Item = usize>) -> Nodes {
    nodes.into_iter().filter(|&node| passes(document, node, step)).collect()
}

fn passes(document: &Document, node: usize, step: &Step) -> bool {
    let kind = document.kind(node);
    let named_kind = if step.axis == Axis::Attribute { Kind::Attribute } else { Kind::Element };
    let is_named = kind == named_kind;
    match &step.test {
        Test::Node => true,
        Test::Text => kind == Kind::Text,
        Test::Comment => kind == Kind::Comment,
        Test::Instruction(target) => {
            kind == Kind::Instruction && target.as_ref().is_none_or(|target| target == document.name(node))
        }
        Test::AnyName => is_named,
        // Java looks descendants up by their whole name, and compares local names on the other axes.
        Test::Name(name) if step.axis == Axis::Descendant => is_named && document.name(node) == name,
        Test::Name(name) => is_named && document.local_name(node) == name,
        Test::Prefixed => false,
    }
}

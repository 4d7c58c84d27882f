//! Evaluates a parsed XPath on a document.

use std::borrow::Cow;

use selex_types::condition::INVALID_XPATH;
use selex_types::{Result, bail};
use smallvec::{SmallVec, smallvec};

use super::syntax::{Axis, Expr, Operator, Step, Test};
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

#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub document: &'a Document,
    pub node: usize,
    pub position: usize,
    pub size: usize,
}

impl<'a> Context<'a> {
    pub(super) fn evaluate(self, expr: &'a Expr) -> Result<Item<'a>> {
        Ok(match expr {
            Expr::Number(number) => Item::Number(*number),
            Expr::Text(text) => Item::Text(text.into()),
            Expr::Negate(inner) => Item::Number(-self.evaluate(inner)?.number(self.document)),
            Expr::Root => Item::Nodes(smallvec![0]),
            Expr::Context => Item::Nodes(smallvec![self.node]),
            Expr::Chain(first, others) => {
                let apply = |left, (operator, right): &'a (Operator, Expr)| self.apply(left, *operator, right);
                others.iter().try_fold(self.evaluate(first)?, apply)?
            }
            Expr::Call(function, arguments) => {
                function.call(self, arguments.iter().map(|argument| self.evaluate(argument)).collect::<Result<_>>()?)?
            }
            Expr::Path(start, predicates, steps) => {
                let nodes = self.narrow(self.evaluate(start)?.into_nodes()?, predicates)?;
                Item::Nodes(steps.iter().try_fold(nodes, |nodes, step| self.follow(&nodes, step))?)
            }
        })
    }

    fn apply(self, left: Item<'a>, operator: Operator, right: &'a Expr) -> Result<Item<'a>> {
        match (operator, left.boolean()) {
            (Operator::Or, true) | (Operator::And, false) => return Ok(Item::Boolean(left.boolean())),
            _ => {}
        }
        let right = self.evaluate(right)?;
        let arithmetic = |apply: fn(f64, f64) -> f64| apply(left.number(self.document), right.number(self.document));
        Ok(match operator {
            Operator::Or | Operator::And => Item::Boolean(right.boolean()),
            Operator::Add => Item::Number(arithmetic(|a, b| a + b)),
            Operator::Subtract => Item::Number(arithmetic(|a, b| a - b)),
            Operator::Multiply => Item::Number(arithmetic(|a, b| a * b)),
            Operator::Divide => Item::Number(arithmetic(|a, b| a / b)),
            Operator::Modulo => Item::Number(arithmetic(|a, b| a % b)),
            Operator::Union => {
                Item::Nodes(in_order(left.into_nodes()?.into_iter().chain(right.into_nodes()?).collect()))
            }
            _ => Item::Boolean(self.compare(&left, operator, &right)),
        })
    }

    /// A comparison holds for a set of nodes if it holds for any of them.
    fn compare(self, left: &Item, operator: Operator, right: &Item) -> bool {
        let text = |&node: &usize| Item::Text(text_of(self.document, node));
        let is_equality = matches!(operator, Operator::Equal | Operator::NotEqual);
        let order = match (left, right) {
            (Item::Nodes(_), Item::Boolean(_)) | (Item::Boolean(_), Item::Nodes(_)) => {
                left.boolean().partial_cmp(&right.boolean())
            }
            (Item::Nodes(nodes), _) => return nodes.iter().any(|node| self.compare(&text(node), operator, right)),
            (_, Item::Nodes(nodes)) => return nodes.iter().any(|node| self.compare(left, operator, &text(node))),
            (Item::Boolean(_), _) | (_, Item::Boolean(_)) if is_equality => {
                left.boolean().partial_cmp(&right.boolean())
            }
            (Item::Text(left), Item::Text(right)) if is_equality => left.partial_cmp(right),
            _ => left.number(self.document).partial_cmp(&right.number(self.document)),
        };
        order.map_or(operator == Operator::NotEqual, |order| match operator {
            Operator::Equal => order.is_eq(),
            Operator::NotEqual => order.is_ne(),
            Operator::Less => order.is_lt(),
            Operator::LessOrEqual => order.is_le(),
            Operator::Greater => order.is_gt(),
            _ => order.is_ge(),
        })
    }

    fn follow(self, nodes: &[usize], step: &'a Step) -> Result<Nodes> {
        let mut reached = Nodes::new();
        for &node in nodes {
            let candidates = along(self.document, node, step);
            reached.extend(self.narrow(candidates, &step.predicates)?);
            if reached.len() > 2 * self.document.len() {
                reached = in_order(reached);
            }
        }
        Ok(in_order(reached))
    }

    fn narrow(self, mut nodes: Nodes, predicates: &'a [Expr]) -> Result<Nodes> {
        for predicate in predicates {
            let (size, mut kept) = (nodes.len(), Nodes::new());
            for (position, node) in (1..).zip(nodes) {
                let is_kept = match (Context { node, position, size, ..self }).evaluate(predicate)? {
                    Item::Number(wanted) => wanted == position as f64,
                    other => other.boolean(),
                };
                kept.extend(is_kept.then_some(node));
            }
            nodes = kept;
        }
        Ok(nodes)
    }
}

/// The nodes on a step's axis that pass its test, the nearest first.
fn along(document: &Document, node: usize, step: &Step) -> Nodes {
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
    let is_named = kind == if step.axis == Axis::Attribute { Kind::Attribute } else { Kind::Element };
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

fn in_order(mut nodes: Nodes) -> Nodes {
    nodes.sort_unstable();
    nodes.dedup();
    nodes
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
                text.parse().ok().filter(|_| is_plain).unwrap_or(f64::NAN)
            }
        }
    }

    pub(super) fn text(&self, document: &'a Document) -> Cow<'a, str> {
        match self {
            Self::Nodes(nodes) => nodes.first().map_or("".into(), |&node| text_of(document, node)),
            Self::Boolean(flag) => flag.to_string().into(),
            Self::Number(number) if number.is_infinite() => if *number > 0.0 { "Infinity" } else { "-Infinity" }.into(),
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

//! Evaluates a parsed XPath on a document, by walking its tree. Each step of a path maps a set of nodes to the next.

use selex_types::Result;
use smallvec::smallvec;

use super::axes::along;
use super::item::{Item, Nodes, text_of};
use super::syntax::{Expr, Operator, Step};
use crate::xml::document::Document;

/// The node that an expression is evaluated at, and its position, from 1, among the `size` nodes under test.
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
            Expr::Operations(first, others) => {
                let mut result = self.evaluate(first)?;
                for (operator, right) in others {
                    result = self.apply(result, *operator, right)?;
                }
                result
            }
            Expr::Call(function, arguments) => {
                function.call(self, arguments.iter().map(|argument| self.evaluate(argument)).collect::<Result<_>>()?)?
            }
            Expr::Path(start, predicates, steps) => {
                let mut nodes = self.narrow(self.evaluate(start)?.into_nodes()?, predicates)?;
                for step in steps {
                    nodes = self.follow(&nodes, step)?;
                }
                Item::Nodes(nodes)
            }
        })
    }

    /// Applies a binary operator. `right` is not evaluated if `left` decides the result.
    fn apply(self, left: Item<'a>, operator: Operator, right: &'a Expr) -> Result<Item<'a>> {
        match operator {
            Operator::Or if left.boolean() => return Ok(Item::Boolean(true)),
            Operator::And if !left.boolean() => return Ok(Item::Boolean(false)),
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
        // NaN differs from everything.
        let Some(order) = order else { return operator == Operator::NotEqual };
        match operator {
            Operator::Equal => order.is_eq(),
            Operator::NotEqual => order.is_ne(),
            Operator::Less => order.is_lt(),
            Operator::LessOrEqual => order.is_le(),
            Operator::Greater => order.is_gt(),
            _ => order.is_ge(),
        }
    }

    /// The nodes that `step` leads to from any of `nodes`.
    fn follow(self, nodes: &[usize], step: &'a Step) -> Result<Nodes> {
        let mut reached = Nodes::new();
        for &node in nodes {
            let candidates = along(self.document, node, step);
            reached.extend(self.narrow(candidates, &step.predicates)?);
            // Many nodes may reach the same ones. Dropping repeats now and then bounds the memory.
            if reached.len() > 2 * self.document.len() {
                reached = in_order(reached);
            }
        }
        Ok(in_order(reached))
    }

    /// The nodes that pass each predicate in turn. A number passes the node at that position.
    fn narrow(self, mut nodes: Nodes, predicates: &'a [Expr]) -> Result<Nodes> {
        for predicate in predicates {
            let size = nodes.len();
            let mut kept = Nodes::new();
            for (position, node) in (1..).zip(nodes) {
                let is_kept = match (Context { node, position, size, ..self }).evaluate(predicate)? {
                    Item::Number(wanted) => wanted == position as f64,
                    other => other.boolean(),
                };
                if is_kept {
                    kept.push(node);
                }
            }
            nodes = kept;
        }
        Ok(nodes)
    }
}

/// `nodes` in document order, with none twice.
fn in_order(mut nodes: Nodes) -> Nodes {
    nodes.sort_unstable();
    nodes.dedup();
    nodes
}

//! Visiting and rewriting expressions. A node with several parents is dealt with once.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use selex_types::{Result, with_stack};

use super::{Expr, Kind, Node};
use crate::Builtin;

impl Expr {
    /// The same for all clones of one node, and different for any other node that is alive.
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.0) as usize
    }

    /// Calls `enter` on each node once, parents first. It goes below a node only if `enter` returns true.
    pub fn visit(&self, enter: &mut dyn FnMut(&Expr) -> bool) {
        let mut waiting = smallvec::SmallVec::<[&Expr; 16]>::from_slice(&[self]);
        let mut seen = HashSet::default();
        while let Some(expr) = waiting.pop() {
            let is_new = !expr.is_shared() || expr.children().is_empty() || seen.insert(expr.address());
            if is_new && enter(expr) {
                waiting.extend(expr.children().iter().rev());
            }
        }
    }

    /// Whether `test` holds for any node.
    pub fn any(&self, test: &dyn Fn(&Expr) -> bool) -> bool {
        let mut found = false;
        self.visit(&mut |part| {
            found = found || test(part);
            !found
        });
        found
    }

    /// Whether any step can fail for some row.
    pub fn can_fail(&self) -> bool {
        self.any(&|part| part.as_application().is_some_and(|call| call.can_fail()))
    }

    /// The conditions that this one joins with AND, in order.
    pub fn conjuncts(&self) -> Vec<Expr> {
        self.operands(Builtin::And)
    }

    /// What this joins with `operator`, in order. That is only itself if it is anything else.
    pub fn operands(&self, operator: Builtin) -> Vec<Expr> {
        let mut operands = Vec::new();
        self.visit(&mut |part| {
            let is_link = part.is_call_of(operator);
            if !is_link {
                operands.push(part.clone());
            }
            is_link
        });
        operands
    }

    /// This tree, with each outermost node that `replace` answers for replaced.
    pub fn replace(&self, replace: &mut dyn FnMut(&Expr) -> Result<Option<Expr>>) -> Result<Expr> {
        self.replace_once(replace, &mut HashMap::default())
    }

    fn replace_once(
        &self,
        replace: &mut dyn FnMut(&Expr) -> Result<Option<Expr>>,
        done: &mut HashMap<usize, Expr>,
    ) -> Result<Expr> {
        if let Some(known) = done.get(&self.address()) {
            return Ok(known.clone());
        }
        let is_shared = self.is_shared() && !self.children().is_empty();
        let replaced = match replace(self)? {
            Some(replaced) => replaced,
            None => self.with_children(with_stack(|| {
                self.children().iter().map(|child| child.replace_once(replace, done)).collect::<Result<_>>()
            })?),
        };
        if is_shared {
            done.insert(self.address(), replaced.clone());
        }
        Ok(replaced)
    }

    /// This node over other children, which have the same types.
    pub fn with_children(&self, mut children: Vec<Expr>) -> Expr {
        if self.children().iter().zip(&children).all(|(old, new)| old.address() == new.address()) {
            return self.clone();
        }
        let mut node = Node::clone(&self.0);
        match &mut node.kind {
            Kind::Field(child, _) | Kind::Relabel(child) | Kind::Lambda(_, child) => *child = children.swap_remove(0),
            Kind::Apply(call) => call.args = children,
            Kind::Literal { .. } | Kind::Column(_) => {}
        }
        node.summarize();
        Expr(Arc::new(node))
    }

    /// Whether the node may have several parents.
    pub fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }
}

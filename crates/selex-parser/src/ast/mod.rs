//! The syntax tree, which SQL text and DataFrame calls both build.

mod catalog;
mod expr;
mod query;
mod statement;

use std::any::Any;
use std::sync::Arc;
use std::{fmt, mem};

use selex_types::{Span, with_stack};

pub use catalog::*;
pub use expr::*;
pub use query::*;
pub use statement::*;

/// Something that only a host can make. The analyzer knows its type.
pub type Opaque = Arc<dyn Any + Send + Sync>;

/// A node and its place in the text. A clone shares the whole subtree.
#[derive(Clone)]
pub struct Node<K: Default> {
    pub kind: Arc<K>,
    /// Empty for a node that a host built.
    pub span: Span,
    /// The text that the spans from here down point into, on the root of an expression that was parsed by itself.
    pub text: Option<Arc<str>>,
}

impl<K: Default> Node<K> {
    pub fn new(kind: K, span: Span) -> Self {
        Self { kind: Arc::new(kind), span, text: None }
    }
}

impl<K: Default> From<K> for Node<K> {
    fn from(kind: K) -> Self {
        Self::new(kind, Span::default())
    }
}

/// A chain of 10,000 operators is 10,000 levels deep, so dropping it may need more stack.
impl<K: Default> Drop for Node<K> {
    fn drop(&mut self) {
        if let Some(kind) = Arc::get_mut(&mut self.kind) {
            with_stack(|| drop(mem::take(kind)));
        }
    }
}

impl<K: Default + fmt::Debug> fmt::Debug for Node<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        with_stack(|| self.kind.fmt(f))
    }
}

/// The name of a database, a table, a view or a function.
#[derive(Clone, Debug)]
pub enum ObjectName {
    Parts(Vec<String>),
    /// `IDENTIFIER(expr)`: a constant string that holds the name.
    Computed(Expr),
}

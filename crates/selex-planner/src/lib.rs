//! The logical plan, and the rewrites that improve it. A rewrite never changes an answer.

mod explain;
mod needs;
mod plan;
mod relational;
mod rewrite;
mod sink;
mod source;
mod subquery;
mod walk;
mod workers;

pub use needs::{Need, Needs};
pub use plan::{Attribute, Memory, Operator, Plan};
pub use relational::{
    Aggregate, AggregateCall, FrameBound, Join, JoinKey, JoinKind, Recursion, Sort, Window, WindowCall,
};
pub use rewrite::optimize;
pub use sink::{AnySink, Sink, SinkState, Write};
pub use source::{Morsel, Morsels, Source};
pub use subquery::Subquery;
pub use workers::{Task, Workers};

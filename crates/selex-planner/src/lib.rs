//! The logical plan, and the rewrites that improve it. A rewrite never changes an answer.

mod decorrelate;
mod explain;
mod fingerprint;
mod plan;
mod relational;
mod required;
mod rewrite;
mod sessions;
mod sink;
mod source;
mod subquery;
mod walk;
mod workers;

pub use decorrelate::decorrelate;
pub use plan::{Attribute, Memory, Operator, Plan};
pub use relational::{
    Aggregate, AggregateCall, FrameBound, Join, JoinKey, JoinKind, Recursion, Sort, Window, WindowCall,
};
pub use required::RequiredColumns;
pub use rewrite::optimize;
pub use sink::{AnySink, Sink, SinkState, Write};
pub use source::{Morsel, Morsels, ScanRequest, Source};
pub use subquery::{Lateral, Parameter};
pub use workers::{Task, TaskResult, Tasks, Workers};

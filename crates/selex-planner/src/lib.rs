//! The logical plan, and the rewrites that improve it. A rewrite never changes an answer.

mod decorrelate;
mod estimate;
mod explain;
mod expose;
mod fingerprint;
mod plan;
mod relational;
mod required;
mod rewrite;
mod sessions;
mod share;
mod sink;
mod source;
mod statistics;
mod subquery;
mod walk;
mod workers;

pub use estimate::Estimator;
pub use plan::{Attribute, Memory, Operator, Plan};
pub use relational::{
    Aggregate, AggregateCall, FrameBound, Join, JoinKey, JoinKind, Recursion, Side, Sort, Window, WindowCall,
};
pub use required::RequiredColumns;
use selex_expr::Environment;
use selex_types::Result;
pub use sink::{AnySink, Sink, SinkState, Write};
pub use source::{HiddenColumn, KeyFilter, Morsel, Morsels, ScanRequest, Source};
pub use statistics::{ColumnStatistics, Statistics};
pub use subquery::{Lateral, Parameter};
pub use workers::{Task, TaskResult, Tasks, Workers};

/// `plan` as it will run: its subqueries are joins, and it is optimized unless the settings say otherwise.
pub fn prepare(plan: &Plan, env: &Environment<'_>) -> Result<Plan> {
    let runnable = share::share(&decorrelate::decorrelate(plan, env)?)?;
    if env.settings.rewrites { rewrite::optimize(&runnable) } else { Ok(runnable) }
}

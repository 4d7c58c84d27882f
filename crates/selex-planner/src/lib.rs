//! The logical plan, and the rewrites that improve it. A rewrite never changes an answer.

mod needs;
mod plan;
mod rewrite;
mod source;

pub use needs::{Need, Needs};
pub use plan::{Attribute, Memory, Operator, Plan};
pub use rewrite::optimize;
pub use source::{Morsel, Morsels, Source};

//! The operators of a plan, as ways to make and extend a [`Stream`](crate::Stream).

mod generate;
mod rowwise;
pub(crate) mod scan;

//! The operators of a plan, as ways to make and extend a [`Stream`](crate::Stream).

mod aggregate;
mod generate;
mod input;
mod join;
mod key_table;
mod keys;
pub(crate) mod memory;
mod parallel;
mod rowwise;
pub(crate) mod scan;
pub(crate) mod shared;
mod sort;
mod table;
mod union;
mod window;
mod write;

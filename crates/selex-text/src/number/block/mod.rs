//! Reads and writes the common spellings of numbers, [`BLOCK`] values at a time, in loops that vectorize.
//!
//! Each step is a loop of its own over the whole block, with no branch in it. Everything here is inlined into the
//! caller, which chooses the vector instructions. What a block cannot handle is left to the functions for one value.

#![allow(clippy::needless_range_loop, reason = "one counter for several arrays reads best, and vectorizes")]

mod parse;
mod write;

pub use parse::{Offsets, parse_decimals, parse_doubles, parse_floats, parse_integers};
pub use write::{write_decimals, write_doubles};

/// The values in a block.
pub const BLOCK: usize = 64;

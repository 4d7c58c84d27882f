//! How reading goes on after a value that could not be read.
//!
//! Spark's partial results follow from one rule: such a value is given up, and so is every array and map around it, as
//! far as the nearest struct, whose field stays NULL.

use crate::json::scan::{Broken, Scan, Scanner};

/// After a member of the object at `depth` could not be read: whether the object has more to read.
#[cold]
pub(super) fn recover(scanner: &mut Scanner, depth: usize) -> Scan<bool> {
    if !scanner.is_stalled() {
        return scanner.resume_object().map(|()| true);
    }
    if scanner.depth() == depth {
        return Err(Broken);
    }
    scanner.clear_stall();
    Ok(false)
}

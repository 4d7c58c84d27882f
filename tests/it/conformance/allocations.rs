//! No ordinary function allocates for each row.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::LazyLock;

use regex::Regex;

use super::replay::{Check, check_all, cycled};

/// The calls that do, which `docs/performance.md` lists.
static MAY_ALLOCATE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"_xml\(|xpath|schema_of_variant|'(pretty|sortKeys|locale)'|\(\?<?[=!]|\\\\[1b]|a\+\+|\\\\Z|Σ").unwrap()
});

#[test]
fn more_rows_take_no_more_allocations() {
    const FEW: usize = 16;
    const MANY: usize = 96;
    /// Many cases have an odd row or two, so it takes most rows to fail.
    const MAX_PER_ROW: f64 = 0.5;
    check_all(|replay| {
        if replay.case.error.is_some() || MAY_ALLOCATE.is_match(&replay.case.sql) {
            return Check::Skipped;
        }
        // Spark answered the case, and it may still be one of the known misses.
        let Ok(projection) = replay.builder().compile(&replay.items) else { return Check::Skipped };
        let allocations = |rows| {
            let input = replay.laid_out(|_, column| cycled(column, rows));
            let before = ALLOCATIONS.get();
            projection.evaluate(&input).ok()?;
            Some(ALLOCATIONS.get() - before)
        };
        let per_row = || Some(allocations(MANY)?.saturating_sub(allocations(FEW)?) as f64 / (MANY - FEW) as f64);

        let mut found = per_row();
        if found.is_some_and(|found| found > MAX_PER_ROW) {
            // The first rows compile patterns, and learn the shapes of documents.
            allocations(4096);
            found = per_row();
        }
        match found {
            None => Check::Skipped,
            Some(found) if found > MAX_PER_ROW => Check::Failed(format!("{found:.1} allocations a row")),
            Some(_) => Check::Passed,
        }
    });
}

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: each call goes to the system's allocator as it came.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller vouches for the layout.
        unsafe { System.alloc(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller vouches for the block, which came from `alloc`.
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: likewise.
        unsafe { System.dealloc(block, layout) }
    }
}

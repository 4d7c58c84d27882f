//! The most bytes that a column may have while it is being computed.
//!
//! Nothing says in advance how large the values of `repeat(s, n)` will be. So whoever runs expressions gives them some
//! *room*, and code that makes more than it was given calls [`check_room`] before it allocates. The caller can then
//! try again with fewer rows. The room belongs to the thread, because columns are copied in too many places to hand it
//! to each.

use std::cell::Cell;

use crate::condition::RESULT_TOO_LARGE;
use crate::{Error, Result, error};

/// The most bytes that Arrow's 32-bit offsets can count.
pub const MAX_ROOM: usize = i32::MAX as usize;

thread_local! {
    static ROOM: Cell<usize> = const { Cell::new(MAX_ROOM) };
    static WAS_EXCEEDED: Cell<bool> = const { Cell::new(false) };
    static LARGEST_COLUMN: Cell<usize> = const { Cell::new(0) };
}

/// Puts the room of the outer work back, also after a panic.
struct OuterRoom {
    bytes: usize,
    was_exceeded: bool,
}

impl Drop for OuterRoom {
    fn drop(&mut self) {
        ROOM.set(self.bytes);
        WAS_EXCEEDED.set(self.was_exceeded);
    }
}

/// Runs `work` with room for columns of `bytes`.
///
/// If it needs more, the result is [`too_large`] even if `work` goes on, so that no `try_` function makes a NULL of it.
pub fn with_room<T>(bytes: usize, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let _outer = OuterRoom { bytes: ROOM.replace(bytes.min(MAX_ROOM)), was_exceeded: WAS_EXCEEDED.replace(false) };
    let result = work();
    if WAS_EXCEEDED.get() && !result.as_ref().is_err_and(|error| error.is(RESULT_TOO_LARGE)) {
        return Err(too_large());
    }
    result
}

/// The most bytes that a column may have now.
#[inline]
pub fn room() -> usize {
    ROOM.get()
}

/// Fails unless a column may have `bytes`.
#[inline]
pub fn check_room(bytes: usize) -> Result<()> {
    if bytes <= room() { Ok(()) } else { Err(exceed()) }
}

#[cold]
fn exceed() -> Error {
    WAS_EXCEEDED.set(true);
    too_large()
}

/// Records that a column of `bytes` was computed, for work that cannot be tried again and must learn from it.
#[inline]
pub fn note_column(bytes: usize) {
    LARGEST_COLUMN.set(LARGEST_COLUMN.get().max(bytes));
}

/// The most bytes that [`note_column`] was given on this thread since the last call.
pub fn take_largest_column() -> usize {
    LARGEST_COLUMN.take()
}

/// The error for a column that there is no room for.
pub fn too_large() -> Error {
    if room() < MAX_ROOM {
        let megabytes = room().div_ceil(1 << 20);
        return error!(
            RESULT_TOO_LARGE,
            "A value would take more than the {megabytes} MB that selex.memoryLimit leaves for one. Use smaller \
             values, or raise that setting."
        );
    }
    error!(RESULT_TOO_LARGE, "A value would pass 1 GB, or one batch of a column 2 GB. Use smaller values.")
}

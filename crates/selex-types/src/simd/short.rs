//! Loads and moves of a fixed size, for values that are usually short.
//!
//! Moving a size that is known at compile time takes an instruction or two, and any other size takes a call of `memcpy`.
//! So these functions are given the buffer from the start of a value onward, and take a whole chunk of it. The caller
//! masks off, or overwrites, whatever followed the value.

/// The first `N` of `bytes`, with zeros for those that it lacks.
#[inline(always)]
pub fn padded<const N: usize>(bytes: &[u8]) -> [u8; N] {
    match bytes.first_chunk() {
        Some(chunk) => *chunk,
        None => pad(bytes),
    }
}

/// Calls `look` with [`padded`] of `bytes`. It reads them in place if it can, which is faster for a wide block.
#[inline(always)]
pub fn with_padded<const N: usize, T>(bytes: &[u8], look: impl FnOnce(&[u8; N]) -> T) -> T {
    #[cold]
    #[inline(never)]
    fn at_end<const N: usize, T>(bytes: &[u8], look: impl FnOnce(&[u8; N]) -> T) -> T {
        look(&pad(bytes))
    }
    match bytes.first_chunk() {
        Some(block) => look(block),
        None => at_end(bytes, look),
    }
}

#[inline(always)]
fn pad<const N: usize>(bytes: &[u8]) -> [u8; N] {
    std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0))
}

/// Appends the first `length` of `bytes`, which is usually at most `CHUNK`.
#[inline(always)]
pub fn append_short<const CHUNK: usize>(out: &mut Vec<u8>, bytes: &[u8], length: usize) {
    // The chunk is moved before the length is tested. The compiler would merge two alternatives into one `memcpy`.
    let start = out.len();
    if let Some(chunk) = bytes.first_chunk::<CHUNK>() {
        out.extend_from_slice(chunk);
        if length <= CHUNK {
            out.truncate(start + length);
            return;
        }
    }
    out.extend_from_slice(&bytes[out.len() - start..length]);
}

/// Like [`append_short`], but overwrites the start of `room`, which must hold `length` bytes and at least `CHUNK`.
#[inline(always)]
pub fn copy_short<const CHUNK: usize>(room: &mut [u8], bytes: &[u8], length: usize) {
    if let Some(chunk) = bytes.first_chunk::<CHUNK>() {
        room[..CHUNK].copy_from_slice(chunk);
        if length <= CHUNK {
            return;
        }
    }
    room[..length].copy_from_slice(&bytes[..length]);
}

//! The values that string kernels read, and the helpers that their declarations share.

use std::ops::{ControlFlow, Range};

use selex_expr::kernel::{Arg, MAX_VALUE_BYTES};
use selex_expr::prelude::*;
use selex_types::condition::RESULT_TOO_LARGE;

use crate::{chars, needle};

/// A string or a binary, with the rest of its column's buffer after it. Work on it may read past its end.
#[derive(Clone, Copy)]
pub(crate) struct Text<'a> {
    padded: &'a [u8],
    len: usize,
}

/// A string, both as `&str` and as [`Text`].
#[derive(Clone, Copy)]
pub(crate) struct Str<'a>(pub &'a str, pub Text<'a>);

impl Arg for Str<'_> {
    type Item<'a> = Str<'a>;
    type Reader<'a> = (<&'a str as Arg>::Reader<'a>, <Text<'a> as Arg>::Reader<'a>);

    fn reader(array: &ArrayRef) -> Self::Reader<'_> {
        (<&str>::reader(array), Text::reader(array))
    }

    #[inline(always)]
    fn get<'a>((strings, texts): &Self::Reader<'a>, row: usize) -> Str<'a> {
        Str(strings.value(row), Text::get(texts, row))
    }
}

impl Arg for Text<'_> {
    type Item<'a> = Text<'a>;
    type Reader<'a> = (&'a [i32], &'a [u8]);

    fn reader(array: &ArrayRef) -> Self::Reader<'_> {
        let bytes = Bytes::new(array);
        (bytes.offsets, bytes.data)
    }

    #[inline(always)]
    fn get<'a>(&(offsets, data): &Self::Reader<'a>, row: usize) -> Text<'a> {
        let (end, start) = (offsets[row + 1] as usize, offsets[row] as usize);
        Text { padded: &data[start..], len: end - start }
    }
}

impl<'a> Text<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Text<'a> {
        Text { padded: bytes, len: bytes.len() }
    }

    /// The value without its first `skipped` bytes.
    #[inline(always)]
    pub(crate) fn after(self, skipped: usize) -> Text<'a> {
        Text { padded: &self.padded[skipped..], len: self.len - skipped }
    }

    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        self.len
    }

    #[inline(always)]
    pub(crate) fn bytes(self) -> &'a [u8] {
        &self.padded[..self.len]
    }

    /// The value of a string. This checks the bytes again, so it is for slow paths.
    pub(crate) fn as_str(self) -> &'a str {
        str::from_utf8(self.bytes()).unwrap_or_default()
    }

    /// The eight bytes from `at` on, with the first in the lowest bits, unless the buffer ends before them.
    #[inline(always)]
    pub(crate) fn word(self, at: usize) -> Option<u64> {
        self.padded.get(at..)?.first_chunk().copied().map(u64::from_le_bytes)
    }

    /// The number of characters in the first `end` bytes.
    #[inline(always)]
    pub(crate) fn chars_before(self, end: usize) -> usize {
        needle::count_chars(self.padded, end)
    }

    /// A bit for each byte that starts a character, if the value is shorter than a block.
    #[inline(always)]
    pub(crate) fn char_starts(self) -> Option<u64> {
        if self.len < needle::BLOCK { Some(needle::char_starts(self.padded, 0) & ((1 << self.len) - 1)) } else { None }
    }

    /// Copies the value to the start of `room`, which has `CHUNK` bytes to spare.
    #[inline(always)]
    pub(crate) fn copy<const CHUNK: usize>(self, room: &mut [u8]) {
        selex_types::simd::copy_short::<CHUNK>(room, self.padded, self.len);
    }

    /// See [`needle::for_each`].
    #[inline(always)]
    pub(crate) fn for_each(
        self,
        part: Range<usize>,
        needle: &[u8],
        overlap: bool,
        found: impl FnMut(usize) -> ControlFlow<()>,
    ) {
        needle::for_each(self.padded, part, needle, overlap, found);
    }

    /// Appends a part of the value, which is usually at most `CHUNK` bytes.
    #[inline(always)]
    pub(crate) fn write<const CHUNK: usize>(self, part: Range<usize>, out: &mut Vec<u8>) {
        selex_types::simd::append_short::<CHUNK>(out, &self.padded[part.start..], part.end - part.start);
    }
}

/// Appends bytes that are usually very few, for which a call of `memcpy` costs more than the copy.
#[inline(always)]
pub(crate) fn write_short(bytes: &[u8], out: &mut Vec<u8>) {
    match *bytes {
        [] => {}
        [a] => out.push(a),
        [a, b] => out.extend_from_slice(&[a, b]),
        [a, b, c] => out.extend_from_slice(&[a, b, c]),
        [a, b, c, d] => out.extend_from_slice(&[a, b, c, d]),
        _ => out.extend_from_slice(bytes),
    }
}

/// What positions and lengths count in one argument.
#[derive(Clone, Copy)]
pub(crate) struct Units {
    pub are_bytes: bool,
}

impl Units {
    /// Looks at the whole column once: in ASCII, as in a binary, each unit is a byte.
    pub(crate) fn of(call: &Call<'_>, position: usize) -> Units {
        let is_ascii = || Bytes::new(&call.args[position].array).all().is_ascii();
        Units { are_bytes: *call.arg_type(position) == DataType::Binary || is_ascii() }
    }

    #[inline(always)]
    pub(crate) fn count(self, text: Text) -> usize {
        self.before(text, text.len())
    }

    /// The number of units in the first `end` bytes.
    #[inline(always)]
    pub(crate) fn before(self, text: Text, end: usize) -> usize {
        if self.are_bytes { end } else { text.chars_before(end) }
    }

    /// Where `bytes` go on after `skipped` units; their end if they have no more.
    #[inline(always)]
    pub(crate) fn offset(self, bytes: &[u8], skipped: usize) -> usize {
        if self.are_bytes { skipped.min(bytes.len()) } else { chars::offset(bytes, skipped) }
    }
}

/// A parameter that takes a string or a binary as it is, and casts anything else to a string.
pub(crate) fn string_or_binary() -> Param {
    one_of([STRING, BINARY])
}

/// Makes the arguments at `positions` strings unless all of them are binaries, and returns their type.
pub(crate) fn unify_text(b: &mut Binder<'_>, positions: impl Iterator<Item = usize> + Clone) -> Result<DataType> {
    let binaries: Vec<usize> = positions.clone().filter(|&at| b.arg_type(at) == DataType::Binary).collect();
    if !binaries.is_empty() && binaries.len() == positions.count() {
        return Ok(DataType::Binary);
    }
    let string = b.collated(&DataType::STRING);
    binaries.into_iter().try_for_each(|position| b.coerce(position, &string))?;
    Ok(string)
}

/// Binds `kernel` with a result of the first argument's type.
pub(crate) fn same_type(kernel: KernelRef) -> impl Fn(&mut Binder<'_>) -> Result<Expr> {
    move |b| Ok(b.apply(b.arg_type(0), kernel.clone()))
}

/// Binds `kernel` with a string result that has the default collation, whatever the arguments have.
pub(crate) fn new_string(kernel: KernelRef) -> impl Fn(&mut Binder<'_>) -> Result<Expr> {
    move |b| Ok(b.apply(STRING, kernel.clone()))
}

/// Fails for a value that is too large to make.
pub(crate) fn check_size(bytes: usize) -> Result<(), &'static Fault> {
    const TOO_LARGE: Fault = Fault::fatal(RESULT_TOO_LARGE, "The result for {0} would be larger than 1 GB.");
    if bytes <= MAX_VALUE_BYTES { Ok(()) } else { Err(&TOO_LARGE) }
}

/// Runs `fill` for each live row, with the row's first argument. Returns where each row's pieces start, and the pieces.
#[inline(always)]
pub(crate) fn pieces<'a, A: Arg>(
    call: &mut Call<'a>,
    mut fill: impl FnMut(A::Item<'a>, usize, &mut BytesBuilder) -> Result<()>,
) -> Result<(OffsetBuffer<i32>, ArrayRef)> {
    let source = &call.args[0];
    let (values, size) = (A::reader(&source.array), Bytes::new(&source.array).all().len());
    let mut out = BytesBuilder::with_capacity(call.rows + size / 4, size + needle::BLOCK);
    let mut offsets = Vec::with_capacity(call.rows + 1);
    offsets.push(0);
    for row in 0..call.rows {
        if call.is_live(row)
            && let Err(error) = fill(A::get(&values, source.index(row)), row, &mut out)
        {
            out.truncate(offsets[row] as usize);
            call.fail(row, error);
        }
        layout::to_offset(out.data.len())?;
        offsets.push(layout::to_offset(out.rows())?);
    }
    Ok((OffsetBuffer::new(offsets.into()), out.into_strings(None)?))
}

/// The part of each row of the first argument that `choose` gives. It also runs on what lies under NULLs.
///
/// Finding all the parts first gives the exact size of the result, and two loops that are free of branches.
#[inline(always)]
pub(crate) fn slices(call: &mut Call<'_>, choose: impl Fn(Text) -> Range<usize>) -> Result<ArrayRef> {
    let column = call.flat(0)?;
    let (offsets, data) = Text::reader(&column);
    let (mut starts, mut ends, mut size) = (vec![0; call.rows], vec![0; call.rows], 0);
    for (row, (start, end)) in starts.iter_mut().zip(&mut ends).enumerate() {
        let part = choose(Text::get(&(offsets, data), row));
        size += part.end - part.start;
        (*start, *end) = (offsets[row] + part.start as i32, size as i32);
    }
    if size == Bytes::new(&column).all().len() {
        return Ok(column);
    }
    let mut out = BytesBuilder::with_capacity(call.rows, size + needle::BLOCK);
    out.data.resize(size + needle::BLOCK, 0);
    match size <= 20 * call.rows {
        true => gather::<32>(data, &starts, &ends, &mut out.data),
        false => gather::<{ needle::BLOCK }>(data, &starts, &ends, &mut out.data),
    }
    out.data.truncate(size);
    out.end_values(&ends);
    call.finish_bytes(out)
}

fn gather<const CHUNK: usize>(data: &[u8], starts: &[i32], ends: &[i32], out: &mut [u8]) {
    let mut at = 0;
    for (&start, &end) in starts.iter().zip(ends) {
        Text { padded: &data[start as usize..], len: end as usize - at }.copy::<CHUNK>(&mut out[at..]);
        at = end as usize;
    }
}

/// The rows of `column` with other bytes, of which there are as many.
pub(crate) fn with_bytes(column: &ArrayRef, bytes: Vec<u8>) -> Result<ArrayRef> {
    let mut out = BytesBuilder::with_capacity(column.len(), 0);
    out.data = bytes;
    out.end_values(&Bytes::new(column).rebased_offsets()[1..]);
    out.into_strings(column.nulls().cloned())
}

/// The value of the argument at `position`, if it is a constant `INT`.
pub(crate) fn constant_int(call: &Call<'_>, position: usize) -> Option<i32> {
    let arg = &call.args[position];
    arg.is_constant.then(|| layout::values::<i32>(&arg.array)[0])
}

/// The bytes of the argument at `position`, if it is a constant.
pub(crate) fn constant_bytes<'a>(call: &Call<'a>, position: usize) -> Option<&'a [u8]> {
    let arg = &call.args[position];
    arg.is_constant.then(|| Bytes::new(&arg.array).get(0))
}

//! Parquet's hybrid of run-length encoding and bit packing, in which a page has the codes of its values.
//!
//! The bytes are a sequence of runs. A run is either one code that repeats, or groups of eight codes of a fixed width.
//! Nothing says where a run starts, so finding a code means walking the headers before it. A range of codes is
//! unpacked with vector instructions. A few scattered codes are picked out one at a time.

use std::hint::select_unpredictable;
use std::ops::Range;

use bytes::Bytes;
use selex_types::simd::{self, padded};

use super::{Decoded, Fault};
use crate::parquet::thrift::Thrift;

const TOO_FEW: Fault = Fault::Damaged("a page has fewer values than rows");
/// This many codes are written at once, which may be past the end of their run.
const BLOCK: usize = 16;

#[derive(Clone, Copy, Default)]
pub(super) struct Run {
    /// The positions of its first value and of the one after its last.
    pub(super) first: usize,
    pub(super) end: usize,
    /// Where its values start in the bytes.
    pub(super) data: usize,
    /// Where the header of the next run is.
    next: usize,
    pub(super) is_packed: bool,
}

impl Run {
    /// The run that follows this one in `bytes`, whose values have `width` bits. The default run precedes the first.
    #[inline(always)]
    pub(super) fn following(&self, bytes: &[u8], width: usize) -> Option<Run> {
        let (header, data) = match *bytes.get(self.next)? {
            short @ 0..0x80 => (usize::from(short), self.next + 1),
            _ => long_header(bytes, self.next)?,
        };
        let is_packed = header % 2 == 1;
        let length = header / 2;
        let mut count = select_unpredictable(is_packed, length * 8, length);
        let size = select_unpredictable(is_packed, length * width, width.div_ceil(8));
        // Some writers leave out the padding of the last group.
        if size > bytes.len() - data {
            count = if is_packed { (bytes.len() - data) * 8 / width } else { 0 };
        }
        Some(Run { first: self.end, end: self.end + count, data, next: data + size, is_packed })
    }
}

/// The header at `start`, and where it ends.
#[inline(never)]
fn long_header(bytes: &[u8], start: usize) -> Option<(usize, usize)> {
    let mut reader = Thrift { rest: &bytes[start..] };
    let header = u32::try_from(reader.varint()?).ok()?;
    Some((header as usize, bytes.len() - reader.rest.len()))
}

/// The codes of one page.
pub(super) struct Codes {
    bytes: Bytes,
    width: usize,
    /// The runs in which the last read started and ended. The next one usually starts at or after one of them.
    started_in: Run,
    ended_in: Run,
    /// The codes that were unpacked last, and the position of the first. A column may be tested and then read.
    unpacked: Vec<u32>,
    first_unpacked: usize,
}

impl Codes {
    /// `bytes` has the width of a code, and then the runs. A page of NULLs may have neither.
    pub(super) fn new(bytes: Bytes) -> Decoded<Codes> {
        let width = bytes.first().map_or(0, |&width| usize::from(width));
        if width > 32 {
            return Err(Fault::Damaged("the codes of a page have more than 32 bits"));
        }
        Ok(Codes {
            bytes: bytes.slice(bytes.len().min(1)..),
            width,
            started_in: Run::default(),
            ended_in: Run::default(),
            unpacked: Vec::new(),
            first_unpacked: 0,
        })
    }

    /// The codes at `positions`, which are not empty.
    pub(super) fn range(&mut self, positions: Range<usize>) -> Decoded<&[u32]> {
        if !self.has_unpacked(&positions) {
            self.seek(positions.start)?;
            self.unpack(positions.clone()).ok_or(TOO_FEW)?;
        }
        Ok(&self.unpacked[positions.start - self.first_unpacked..][..positions.len()])
    }

    /// Appends the codes at `positions`, which never descend.
    pub(super) fn pick(&mut self, positions: &[u32], out: &mut Vec<u32>) -> Decoded<()> {
        /// Picking one code costs about as much as unpacking this many.
        const PICK_COST: usize = 16;
        let (Some(&first), Some(&last)) = (positions.first(), positions.last()) else { return Ok(()) };
        let span = first as usize..last as usize + 1;
        if positions.len() * PICK_COST >= span.len() || self.has_unpacked(&span) {
            let codes = self.range(span)?;
            out.extend(positions.iter().map(|&position| codes[(position - first) as usize]));
            return Ok(());
        }
        self.seek(span.start)?;
        let bytes = &self.bytes[..];
        let mut run = self.started_in;
        let start = out.len();
        out.resize(start + positions.len(), 0);
        for (code, &position) in out[start..].iter_mut().zip(positions) {
            while run.end <= position as usize {
                let Some(next) = run.following(bytes, self.width) else { return Err(TOO_FEW) };
                run = next;
            }
            let bit = select_unpredictable(run.is_packed, (position as usize - run.first) * self.width, 0);
            *code = code_at(&bytes[run.data..], bit, self.width);
        }
        self.ended_in = run;
        Ok(())
    }

    fn has_unpacked(&self, positions: &Range<usize>) -> bool {
        self.first_unpacked <= positions.start && positions.end <= self.first_unpacked + self.unpacked.len()
    }

    /// Starts a read in the run that has `position`.
    fn seek(&mut self, position: usize) -> Decoded<()> {
        let mut run =
            [self.ended_in, self.started_in].into_iter().find(|run| run.first <= position).unwrap_or_default();
        while run.end <= position {
            let Some(next) = run.following(&self.bytes, self.width) else { return Err(TOO_FEW) };
            run = next;
        }
        self.started_in = run;
        Ok(())
    }

    /// Unpacks `positions`, from the start of the group of the first.
    fn unpack(&mut self, positions: Range<usize>) -> Option<()> {
        let width = self.width;
        let bytes = &self.bytes[..];
        let mut run = self.started_in;
        let groups_before = (positions.start - run.first) / 8;
        let first = run.first + 8 * groups_before;
        let mut out = std::mem::take(&mut self.unpacked);
        out.resize(positions.end - first + BLOCK, 0);
        let mut from = if run.is_packed { run.data + groups_before * width } else { run.data };
        let mut done = 0;
        loop {
            let count = run.end.min(positions.end) - first - done;
            let room = &mut out[done..].as_chunks_mut::<BLOCK>().0[..count.div_ceil(BLOCK)];
            if run.is_packed {
                simd::unpack(&bytes[from..], width, room);
            } else {
                room.fill([code_at(&bytes[from..], 0, width); BLOCK]);
            }
            done += count;
            if run.end >= positions.end {
                break;
            }
            run = run.following(bytes, width)?;
            from = run.data;
        }
        out.truncate(done);
        self.unpacked = out;
        self.first_unpacked = first;
        self.ended_in = run;
        Some(())
    }
}

/// The code of `width` bits that starts at `bit`.
#[inline(always)]
fn code_at(bytes: &[u8], bit: usize, width: usize) -> u32 {
    ((u64::from_le_bytes(padded(&bytes[bit / 8..])) >> (bit % 8)) % (1 << width)) as u32
}

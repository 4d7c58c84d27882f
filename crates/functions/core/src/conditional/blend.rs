//! Puts one column together from several, each of which supplies some of the rows.

use arrow_schema::DataType as Arrow;
use selex_expr::prelude::*;

use crate::logic::{equal_to, every};

pub(crate) struct Blend {
    /// The rows that each part supplies, and its values. No row is in two parts.
    parts: Vec<(BooleanBuffer, Vector)>,
    /// The live rows that no part supplies yet. Those that stay open are NULL.
    open: BooleanBuffer,
    open_rows: usize,
    live_rows: usize,
}

impl Blend {
    pub(crate) fn new(call: &mut Call<'_>) -> Blend {
        let nulls = call.nulls();
        let live_rows = call.rows - nulls.as_ref().map_or(0, NullBuffer::null_count);
        let open = nulls.map_or_else(|| every(true, call.rows), NullBuffer::into_inner);
        Blend { parts: Vec::new(), open, open_rows: live_rows, live_rows }
    }

    pub(crate) fn open(&self) -> &BooleanBuffer {
        &self.open
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.open_rows == 0
    }

    /// Those of `rows` that are open, if any is.
    pub(crate) fn among_open(&self, rows: &BooleanBuffer) -> Option<BooleanBuffer> {
        let rows = if self.open_rows == rows.len() { rows.clone() } else { rows & &self.open };
        rows.has_true().then_some(rows)
    }

    pub(crate) fn add(&mut self, rows: BooleanBuffer, values: Vector) {
        self.open_rows -= rows.count_set_bits();
        if !self.is_complete() {
            self.open = &self.open ^ &rows;
        }
        self.parts.push((rows, values));
    }

    pub(crate) fn finish(mut self, call: &mut Call<'_>) -> Result<ArrayRef> {
        let rows = call.rows;
        let sample = match &self.parts[..] {
            [] => return Ok(layout::all_null(call.result_type(), rows)),
            [(_, only)] if self.is_complete() => return only.flat(rows),
            [(_, first), ..] => first.array.clone(),
        };
        let valid =
            self.union(|taken, values| values.nulls(rows).map_or_else(|| taken.clone(), |nulls| taken & nulls.inner()));
        call.restrict(valid.has_false().then(|| NullBuffer::new(valid)).as_ref());
        // Beside parts that give only NULLs, a part is the result as it stands.
        let mut with_values = self.parts.iter().filter(|(_, values)| values.array.null_count() < values.array.len());
        if let (Some((_, only)), None) = (with_values.next(), with_values.next()) {
            return only.flat(rows);
        }
        match_native!(sample, T => return Ok(layout::primitive(self.numbers::<T>(rows), call.nulls())), _ => {});
        // The rows of no part are copied from the first one, whose values may be large.
        if self.live_rows - self.open_rows < rows {
            self.parts.insert(0, (every(false, rows), Vector::constant(layout::all_null(call.result_type(), 1))));
        }
        match sample.data_type() {
            Arrow::Boolean => {
                Ok(layout::booleans(self.union(|taken, flags| taken & &equal_to(true, flags, rows)), call.nulls()))
            }
            Arrow::Utf8 | Arrow::Binary => call.finish_bytes(self.labels(rows).map_or_else(|| self.bytes(rows), Ok)?),
            _ => {
                let arrays: Vec<ArrayRef> = self.parts.iter().map(|(_, values)| values.array.clone()).collect();
                let pick = |(row, part): (usize, &u32)| (*part as usize, self.parts[*part as usize].1.index(row));
                layout::interleave(&arrays, &self.choices(rows).iter().enumerate().map(pick).collect::<Vec<_>>())
            }
        }
    }

    fn union(&self, bits: impl Fn(&BooleanBuffer, &Vector) -> BooleanBuffer) -> BooleanBuffer {
        let all = self.parts.iter().map(|(taken, values)| bits(taken, values)).reduce(|all, more| &all | &more);
        all.expect("there is a part")
    }

    fn numbers<T: Native>(&self, rows: usize) -> Vec<T> {
        let (first, later) = (&self.parts[0].1, &self.parts[1..]);
        let numbers = layout::values::<T>(&first.array);
        let mut out = if first.is_constant { vec![numbers[0]; rows] } else { numbers.to_vec() };
        for (taken, values) in later {
            overwrite(&mut out, taken, layout::values(&values.array), values.is_constant);
        }
        out
    }

    /// For each row, the part that supplies it.
    fn choices(&self, rows: usize) -> Vec<u32> {
        let mut choices = vec![0; rows];
        (0..).zip(&self.parts).skip(1).for_each(|(part, (taken, _))| overwrite(&mut choices, taken, &[part], true));
        choices
    }

    /// The column, if every part is a short constant, as when a CASE sorts rows into classes.
    fn labels(&self, rows: usize) -> Option<BytesBuilder> {
        const LONGEST: usize = 16;
        let label = |(_, values): &(BooleanBuffer, Vector)| {
            let (text, mut padded) = (Bytes::new(&values.array).get(0), [0; LONGEST]);
            padded.get_mut(..text.len()).filter(|_| values.is_constant)?.copy_from_slice(text);
            Some((padded, text.len()))
        };
        let labels = self.parts.iter().map(label).collect::<Option<Vec<_>>>()?;
        let longest = labels.iter().map(|(_, length)| length).max()?;
        let (mut data, mut end) = (vec![0; rows * longest + LONGEST], 0);
        let append = |&part: &u32| {
            let (padded, length) = &labels[part as usize];
            data[end..end + LONGEST].copy_from_slice(padded);
            end += length;
            end as i32
        };
        let ends: Vec<i32> = self.choices(rows).iter().map(append).collect();
        data.truncate(end);
        let mut out = BytesBuilder::with_capacity(rows, 0);
        out.data = data;
        out.end_values(&ends);
        Some(out)
    }

    fn bytes(&self, rows: usize) -> Result<BytesBuilder> {
        // A constant gets room behind it, so that it too is copied in one fixed-size move.
        let padded =
            |values: &Vector| values.is_constant.then(|| [Bytes::new(&values.array).get(0), &[0; 32]].concat());
        let constants: Vec<Option<Vec<u8>>> = self.parts.iter().map(|(_, values)| padded(values)).collect();
        let ends: Vec<[i32; 2]> =
            constants.iter().map(|bytes| [0, bytes.as_ref().map_or(0, |bytes| bytes.len() as i32 - 32)]).collect();
        let mut size = 64;
        let sources: Vec<(&[i32], &[u8], usize)> = (self.parts.iter().zip(&constants).zip(&ends))
            .map(|(((taken, values), constant), ends)| {
                let column = Bytes::new(&values.array);
                size += column.all().len() * taken.count_set_bits() / column.rows();
                constant
                    .as_ref()
                    .map_or((&column.offsets[..], &column.data[..], usize::MAX), |bytes| (&ends[..], &bytes[..], 0))
            })
            .collect();
        layout::to_offset(size)?;
        let mut out = BytesBuilder::with_capacity(rows, size);
        for (row, part) in self.choices(rows).into_iter().enumerate() {
            let (offsets, data, mask) = sources[part as usize];
            out.push_range(data, offsets[row & mask] as usize..offsets[(row & mask) + 1] as usize);
        }
        Ok(out)
    }
}

/// Copies `values` over `out` wherever `taken` is set.
fn overwrite<T: Copy>(out: &mut [T], taken: &BooleanBuffer, values: &[T], is_constant: bool) {
    let repeated = [values[0]; 64];
    vectorized(
        #[inline(always)]
        || {
            for (number, (out, word)) in out.chunks_mut(64).zip(taken.bit_chunks().iter_padded()).enumerate() {
                let values = if is_constant { &repeated[..] } else { &values[64 * number..] };
                for (bit, (slot, &value)) in out.iter_mut().zip(values).enumerate() {
                    *slot = std::hint::select_unpredictable(word >> bit & 1 == 1, value, *slot);
                }
            }
        },
    );
}

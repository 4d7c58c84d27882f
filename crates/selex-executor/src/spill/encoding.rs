//! Columns as the bytes of a spill file.
//!
//! A column is its Arrow buffers in depth-first order, each after its length and padded to the alignment of any number.
//! Types stay in memory. So a large buffer is written from where it lies, and what is read back is used where it lands.
//! Arrow's stream format would copy every buffer and repeat the schema. It serves only for the types that the engine
//! has no layout for.

use std::mem;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrayRef, BinaryArray, ListArray, NullArray, RecordBatch, StringArray, StructArray, make_array,
};
use arrow_buffer::{BooleanBuffer, Buffer, MutableBuffer, NullBuffer, OffsetBuffer};
use arrow_ipc::reader::StreamDecoder;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::DataType as Arrow;
use selex_types::layout::{self, Bytes, Lists};
use selex_types::{Error, Result};

const ALIGNMENT: usize = size_of::<i128>();

/// Copying a buffer that is smaller than this costs less than a call to the system for it.
const WORTH_A_WRITE: usize = 32 << 10;

#[derive(Default)]
pub(super) struct Encoder {
    pieces: Vec<Buffer>,
    /// The bytes that follow `pieces`.
    gathered: Vec<u8>,
}

impl Encoder {
    pub(super) fn column(&mut self, array: &ArrayRef) -> Result<()> {
        let layout = array.data_type();
        if !is_layout(layout) {
            return self.foreign_column(array);
        }
        let nulls = array.nulls().filter(|nulls| nulls.null_count() > 0);
        self.buffer(nulls.map(|nulls| nulls.inner().sliced()).unwrap_or_default());
        match layout {
            Arrow::Null => {}
            Arrow::Boolean => self.buffer(array.as_boolean().values().sliced()),
            Arrow::Utf8 | Arrow::Binary => {
                let bytes = Bytes::new(array);
                self.buffer(bytes.rebased_offsets().into_inner().into_inner());
                self.buffer(bytes.data.slice_with_length(bytes.offsets[0] as usize, bytes.all().len()));
            }
            Arrow::List(_) => {
                let lists = Lists::new(array);
                self.buffer(lists.offsets.into_inner().into_inner());
                self.column(&lists.elements)?;
            }
            Arrow::Struct(_) => {
                for field in array.as_struct().columns() {
                    self.column(field)?;
                }
            }
            _ => self.buffer(array.to_data().buffers()[0].clone()),
        }
        Ok(())
    }

    fn foreign_column(&mut self, array: &ArrayRef) -> Result<()> {
        let batch = RecordBatch::try_from_iter_with_nullable([("", array.clone(), true)])?;
        let mut writer = StreamWriter::try_new(Vec::new(), batch.schema_ref())?;
        writer.write(&batch)?;
        self.buffer(writer.into_inner()?.into());
        Ok(())
    }

    fn buffer(&mut self, buffer: Buffer) {
        let length = buffer.len();
        self.gathered.extend((length as u128).to_ne_bytes());
        if length < WORTH_A_WRITE {
            self.gathered.extend_from_slice(&buffer);
        } else {
            self.pieces.push(mem::take(&mut self.gathered).into());
            self.pieces.push(buffer);
        }
        let padding = length.next_multiple_of(ALIGNMENT) - length;
        self.gathered.extend_from_slice(&[0; ALIGNMENT][..padding]);
    }

    /// The pieces to write, end to end.
    pub(super) fn finish(mut self) -> Vec<Buffer> {
        self.pieces.push(self.gathered.into());
        self.pieces
    }
}

/// Whether an array of this type is written as its buffers.
fn is_layout(layout: &Arrow) -> bool {
    layout.is_primitive()
        || matches!(
            layout,
            Arrow::Null | Arrow::Boolean | Arrow::Utf8 | Arrow::Binary | Arrow::List(_) | Arrow::Struct(_)
        )
}

/// Room for what an [`Encoder`] gave, whose size is a multiple of the alignment.
pub(super) fn aligned_zeros(bytes: usize) -> MutableBuffer {
    vec![0_i128; bytes / ALIGNMENT].into()
}

pub(super) struct Decoder {
    bytes: Buffer,
    position: usize,
}

impl Decoder {
    /// `bytes` must be what an [`Encoder`] gave.
    pub(super) fn new(bytes: Buffer) -> Decoder {
        Decoder { bytes, position: 0 }
    }

    /// The next column, which must have been written with this type and length.
    pub(super) fn column(&mut self, layout: &Arrow, rows: usize) -> Result<ArrayRef> {
        if !is_layout(layout) {
            return self.foreign_column();
        }
        let bits = self.buffer();
        let nulls = if bits.is_empty() { None } else { Some(NullBuffer::new(BooleanBuffer::new(bits, 0, rows))) };
        Ok(match layout {
            Arrow::Null => Arc::new(NullArray::new(rows)),
            Arrow::Boolean => layout::booleans(BooleanBuffer::new(self.buffer(), 0, rows), nulls),
            Arrow::Utf8 => {
                let offsets = self.offsets();
                // SAFETY: these are the buffers of a `StringArray`, from a file that only this process can write to.
                Arc::new(unsafe { StringArray::new_unchecked(offsets, self.buffer(), nulls) })
            }
            Arrow::Binary => {
                let offsets = self.offsets();
                Arc::new(BinaryArray::try_new(offsets, self.buffer(), nulls)?)
            }
            Arrow::List(element) => {
                let offsets = self.offsets();
                let elements = self.column(element.data_type(), offsets[rows] as usize)?;
                Arc::new(ListArray::try_new(element.clone(), offsets, elements, nulls)?)
            }
            Arrow::Struct(fields) => {
                let columns = fields.iter().map(|field| self.column(field.data_type(), rows)).collect::<Result<_>>()?;
                Arc::new(StructArray::try_new_with_length(fields.clone(), columns, nulls, rows)?)
            }
            _ => {
                let numbers = arrow_array::new_empty_array(layout).into_data().into_builder();
                make_array(numbers.len(rows).buffers(vec![self.buffer()]).nulls(nulls).build()?)
            }
        })
    }

    fn foreign_column(&mut self) -> Result<ArrayRef> {
        let batch = StreamDecoder::new().decode(&mut self.buffer())?;
        Ok(batch.ok_or_else(|| Error::internal("a spilled column is cut short"))?.column(0).clone())
    }

    fn offsets(&mut self) -> OffsetBuffer<i32> {
        OffsetBuffer::new(self.buffer().into())
    }

    fn buffer(&mut self) -> Buffer {
        let header = self.bytes[self.position..].first_chunk().expect("each buffer follows its length");
        let length = u128::from_ne_bytes(*header) as usize;
        let start = self.position + size_of::<u128>();
        self.position = start + length.next_multiple_of(ALIGNMENT);
        self.bytes.slice_with_length(start, length)
    }
}

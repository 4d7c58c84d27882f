//! Building and combining bitmaps, with which distinct numbers can be counted in stages.

use selex_expr::aggregate::Dependence;
use selex_expr::prelude::*;
use selex_types::condition::INVALID_BITMAP_POSITION;

use crate::fold::Fold;
use crate::rows::Rows;
use crate::{declare, over};

const BYTES: usize = 4096;

pub(crate) fn register(r: &mut Registry) {
    let bind = |fold: Bitmaps| move |b: &mut Binder<'_>| Ok(fold.over(b, &*b.args, BINARY).nullable(false));
    declare(r, "bitmap_construct_agg", "A bitmap of 32,768 bits, with those at the given positions set.")
        .example(over!("bitmap_count(bitmap_construct_agg(x))", "(1), (5), (1)"), "2")
        .generic([("position", BIGINT)], bind(Bitmaps::Construct));
    declare(r, "bitmap_or_agg", "A bitmap of the bits that are set in any of the bitmaps.")
        .example(over!("bitmap_count(bitmap_or_agg(x))", "(x'03'), (x'06')"), "3")
        .generic([("bitmap", BINARY.exact())], bind(Bitmaps::Or));
    declare(r, "bitmap_and_agg", "A bitmap of the bits that are set in all of the bitmaps.")
        .example(over!("bitmap_count(bitmap_and_agg(x))", "(x'03'), (x'06')"), "1")
        .generic([("bitmap", BINARY.exact())], bind(Bitmaps::And));
}

#[derive(Clone, Copy, PartialEq)]
enum Bitmaps {
    Construct,
    Or,
    And,
}

/// The bitmap of one group, which its first row allocates.
type Bitmap = Option<Box<[u8; BYTES]>>;

impl Bitmaps {
    fn identity(self) -> [u8; BYTES] {
        [if self == Bitmaps::And { 0xFF } else { 0 }; BYTES]
    }

    fn get_or_allocate(self, bitmap: &mut Bitmap) -> &mut [u8; BYTES] {
        bitmap.get_or_insert_with(|| Box::new(self.identity()))
    }

    /// ANDs or ORs `other` into `bitmap`. If `other` is shorter, it counts as going on with zeros.
    fn combine(self, bitmap: &mut Bitmap, other: &[u8]) {
        let (shared, rest) = self.get_or_allocate(bitmap).split_at_mut(other.len().min(BYTES));
        if self == Bitmaps::And {
            for (byte, other) in shared.iter_mut().zip(other) {
                *byte &= other;
            }
            rest.fill(0);
        } else {
            for (byte, other) in shared.iter_mut().zip(other) {
                *byte |= other;
            }
        }
    }
}

impl Fold for Bitmaps {
    type State = Bitmap;

    fn empty(&self) -> Bitmap {
        None
    }

    fn update(&self, args: &[ArrayRef], rows: Rows<'_, Self>) -> Result<()> {
        let rows = rows.without_nulls(args);
        if *self != Bitmaps::Construct {
            let others = Bytes::new(&args[0]);
            rows.each(|bitmap, row| self.combine(bitmap, others.get(row)));
            return Ok(());
        }
        let positions = layout::values::<i64>(&args[0]);
        rows.try_each(|bitmap, row| {
            let position = positions[row];
            let Some(byte) = self.get_or_allocate(bitmap).get_mut(position as usize / 8) else {
                bail!(INVALID_BITMAP_POSITION, "A bitmap has no bit {position}. Use `bitmap_bit_position` first.");
            };
            *byte |= 1 << (position % 8);
            Ok(())
        })
    }

    fn merge(&self, bitmap: &mut Bitmap, later: &Bitmap) -> Result<()> {
        if let Some(later) = later {
            self.combine(bitmap, &later[..]);
        }
        Ok(())
    }

    fn finish(&self, states: &[Bitmap]) -> Result<ArrayRef> {
        let identity = self.identity();
        BytesBuilder::from_iter(states.iter().map(|bitmap| &bitmap.as_deref().unwrap_or(&identity)[..]))
            .into_binaries(None)
    }

    const FIRST_HEAP_BYTES: usize = BYTES;

    fn dependence(&self) -> Dependence {
        Dependence::None
    }

    fn state_type(&self) -> Option<DataType> {
        Some(DataType::Binary)
    }

    fn import(&self, states: &ArrayRef, rows: Rows<'_, Self>) -> Result<()> {
        let others = Bytes::new(states);
        rows.each(|bitmap, row| self.combine(bitmap, others.get(row)));
        Ok(())
    }

    fn heap_bytes(bitmap: &Bitmap) -> usize {
        bitmap.as_ref().map_or(0, |_| BYTES)
    }
}

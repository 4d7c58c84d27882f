//! `listagg`: joining the strings of a group.
//!
//! A group appends the normalized sort key and the value of each row to one buffer, and sorts them only for the result.

use selex_expr::kernel::MAX_VALUE_BYTES;
use selex_expr::order::{RowKeys, SortOrder};
use selex_expr::prelude::*;
use selex_types::coercion::implicit_cast;
use selex_types::condition::{DATATYPE_MISMATCH, INVALID_WITHIN_GROUP_EXPRESSION};

use crate::fold::{Fold, nulls};
use crate::rows::Rows;
use crate::{declare, over, require_orderable};

pub(crate) fn register(r: &mut Registry) {
    declare(
        r,
        "listagg",
        "The strings or binaries joined by `delimiter`, in the order of `WITHIN GROUP` or of their rows.",
    )
    .takes_within_group()
    .needs_whole_partition()
    .alias("string_agg")
    .example(over!("listagg(x, '-') WITHIN GROUP (ORDER BY x)", "('b'), (NULL), ('a')"), "a-b")
    .generic([("value", ANY), ("delimiter", ANY.constant().default(Value::Null))], listagg);
}

fn listagg(b: &mut Binder<'_>) -> Result<Expr> {
    let keys = b.modifiers().within_group.clone();
    for (key, ..) in &keys {
        require_orderable(b, key)?;
    }
    if b.modifiers().distinct && keys.iter().any(|(key, ..)| *key != b.args[0]) {
        bail!(
            INVALID_WITHIN_GROUP_EXPRESSION::MISMATCH_WITH_DISTINCT_INPUT,
            "With DISTINCT, `{}` can be ordered only by its value.",
            b.name()
        );
    }
    let text = one_of([STRING, BINARY]).expected;
    let has_delimiter = b.arg_type(1) != DataType::Null;
    for position in 0..=usize::from(has_delimiter) {
        let to =
            implicit_cast(&b.arg_type(position), &text, b.settings()).ok_or_else(|| b.wrong_type(position, &text))?;
        b.coerce(position, &to)?;
    }
    let returns = b.arg_type(0);
    if has_delimiter && b.arg_type(1).is_string() != returns.is_string() {
        bail!(DATATYPE_MISMATCH::DATA_DIFF_TYPES, "`{}` needs a delimiter of the same type as its values.", b.name());
    }
    let delimiter = match b.constant(1)? {
        Value::String(text) => text.into_bytes(),
        Value::Binary(bytes) => bytes,
        _ => Vec::new(),
    };
    if !keys.is_empty() {
        let distinct = if b.modifiers().distinct { "DISTINCT " } else { "" };
        let order: Vec<String> = keys.iter().map(|(_, order, written)| spell_key(&written.text, *order)).collect();
        b.spell_with(|args| {
            format!("listagg({distinct}{}) WITHIN GROUP (ORDER BY {})", args.join(", "), order.join(", "))
        });
    }
    let args: Vec<Expr> = b.args[..1].iter().chain(keys.iter().map(|(key, ..)| key)).cloned().collect();
    let order = keys.iter().map(|(key, order, _)| (key.data_type().clone(), *order)).collect();
    Ok(Join { delimiter, order, is_text: returns.is_string() }.over(b, args, returns))
}

fn spell_key(name: &str, order: SortOrder) -> String {
    let direction = if order.descending { "DESC" } else { "ASC" };
    format!("{name} {direction} NULLS {}", if order.nulls_first { "FIRST" } else { "LAST" })
}

struct Join {
    delimiter: Vec<u8>,
    order: Vec<(DataType, SortOrder)>,
    is_text: bool,
}

/// The sort key and the value of each row, end to end.
#[derive(Clone, Default)]
struct Pieces {
    bytes: Vec<u8>,
    /// For each row, the bytes of its key and of its value.
    lengths: Vec<(u32, u32)>,
}

impl Pieces {
    fn in_order(&self) -> impl Iterator<Item = &[u8]> {
        let mut rest = &self.bytes[..];
        let mut pieces = Vec::with_capacity(self.lengths.len());
        for &(key_length, value_length) in &self.lengths {
            let (piece, after) = rest.split_at(key_length as usize + value_length as usize);
            pieces.push(piece.split_at(key_length as usize));
            rest = after;
        }
        pieces.sort_by_key(|&(key, _)| key);
        pieces.into_iter().map(|(_, value)| value)
    }
}

impl Fold for Join {
    type State = Pieces;

    fn empty(&self) -> Pieces {
        Pieces::default()
    }

    fn update(&self, args: &[ArrayRef], rows: Rows<'_, Self>) -> Result<()> {
        let columns: Vec<_> = args[1..].iter().zip(&self.order).map(|(key, (of, order))| (key, of, *order)).collect();
        let keys = RowKeys::new(&columns, args[0].len())?;
        let values = Bytes::new(&args[0]);
        rows.without_nulls(&args[..1]).each(|pieces, row| {
            let key = keys.get(row);
            let value = values.get(row);
            pieces.bytes.extend_from_slice(key);
            pieces.bytes.extend_from_slice(value);
            pieces.lengths.push((key.len() as u32, value.len() as u32));
        });
        Ok(())
    }

    fn merge(&self, pieces: &mut Pieces, later: &Pieces) -> Result<()> {
        pieces.bytes.extend_from_slice(&later.bytes);
        pieces.lengths.extend_from_slice(&later.lengths);
        Ok(())
    }

    fn finish(&self, states: &[Pieces]) -> Result<ArrayRef> {
        let mut out = BytesBuilder::with_capacity(states.len(), 0);
        for pieces in states {
            if out.data.len() + pieces.lengths.len() * self.delimiter.len() > 2 * MAX_VALUE_BYTES {
                return Err(layout::too_large());
            }
            for (at, value) in pieces.in_order().enumerate() {
                if at > 0 {
                    out.data.extend_from_slice(&self.delimiter);
                }
                out.data.extend_from_slice(value);
            }
            out.end_value();
        }
        let nulls = nulls(states.iter().map(|pieces| !pieces.lengths.is_empty()));
        if self.is_text { out.into_strings(nulls) } else { out.into_binaries(nulls) }
    }

    fn heap_bytes(pieces: &Pieces) -> usize {
        pieces.bytes.capacity() + size_of_val(&pieces.lengths[..])
    }
}

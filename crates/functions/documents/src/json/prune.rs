//! Schema pruning: has `from_json` read only the fields that are used.
//!
//! Skipping a value is much cheaper than converting it. The call keeps its type, and gives NULL for the fields that
//! nobody reads. What Spark makes of a malformed document depends on the whole schema, so those are read a second time.

use std::collections::HashMap;

use selex_expr::kernel::FastPath;
use selex_expr::prelude::*;
use selex_expr::{Environment, RequiredFields};
use selex_types::with_stack;

use super::read::FromJson;
use crate::arguments::Documents;

/// The rewrite for fields that are picked in the projection that has the call. The planner sees to later ones.
pub(super) fn prune(exprs: &mut [Expr], _: &Environment<'_>) -> Result<()> {
    let mut uses = HashMap::<Expr, RequiredFields>::new();
    for expr in exprs.iter() {
        note_uses(expr, &mut uses);
    }
    let pruned = uses.into_iter().filter_map(|(call, fields)| call.for_fields(&fields).map(|pruned| (call, pruned)));
    let pruned: HashMap<Expr, Expr> = pruned.collect();
    if pruned.is_empty() {
        return Ok(());
    }
    for expr in exprs {
        *expr = expr.replace(&mut |expr| Ok(pruned.get(expr).cloned()))?;
    }
    Ok(())
}

/// Adds to `uses`, for each call of `from_json` in `expr`, the fields that are taken from it.
fn note_uses(expr: &Expr, uses: &mut HashMap<Expr, RequiredFields>) {
    expr.visit(&mut |part| {
        let (expr, path) = part.field_path();
        let Some(call) = expr.as_call_of(Builtin::FromJson) else { return true };
        uses.entry(expr.clone()).or_default().add_path(&path);
        for text in &call.args {
            with_stack(|| note_uses(text, uses));
        }
        false
    });
}

/// A kernel that gives the same as `whole` in the `used` fields, unless no field can be spared.
pub(super) fn kernel(whole: &FromJson, used: &RequiredFields) -> Option<KernelRef> {
    let narrow = used.prune(&whole.data_type);
    if narrow == whole.data_type || !has_independent_fields(whole) {
        return None;
    }
    let reader_of = |data_type: &DataType| FromJson::new(data_type.clone(), whole.options.clone(), None);
    Some(Arc::new(Pruned { narrow: reader_of(&narrow), whole: reader_of(&whole.data_type), used: used.clone() }))
}

/// Whether no field can affect another in a document whose syntax is sound.
fn has_independent_fields(kernel: &FromJson) -> bool {
    let DataType::Struct(fields) = &kernel.data_type else { return false };
    let corrupt = kernel.options.corrupt_record_column.as_ref().and_then(|name| fields.position(name));
    // A bad value of these types can throw Spark's parser off, and of two fields with one name only the last is read.
    let affects_others = |part: &DataType| match part {
        DataType::Struct(fields) => fields.names().any(|name| fields.positions(name, true).count() > 1),
        other => matches!(other, DataType::Binary | DataType::Variant),
    };
    kernel.advice.is_none() && corrupt.is_none() && !kernel.data_type.contains(&affects_others)
}

/// `values`, which have only the `used` fields of `data_type`, with NULLs for the others.
fn widen(used: &RequiredFields, values: &ArrayRef, data_type: &DataType) -> ArrayRef {
    let (RequiredFields::Only(used), DataType::Struct(fields)) = (used, data_type) else { return values.clone() };
    let mut read_columns = values.as_struct().columns().iter();
    let mut columns = Vec::with_capacity(fields.len());
    for (at, field) in fields.iter().enumerate() {
        if let Some(inner) = used.get(&at)
            && let Some(column) = read_columns.next()
        {
            columns.push(widen(inner, column, &field.data_type));
        } else {
            columns.push(layout::all_null(&field.data_type, values.len()));
        }
    }
    layout::structure(columns, values.nulls().cloned(), values.len())
}

/// Reads each document with the narrow type, and the malformed ones again with the whole.
struct Pruned {
    narrow: FromJson,
    whole: FromJson,
    used: RequiredFields,
}

impl Kernel for Pruned {
    fn run(&self, call: &mut Call<'_>) -> Result<ArrayRef> {
        if !FastPath::PrunedJson.try_take(call.settings()) {
            return self.whole.run(call);
        }
        let documents = Documents::of(call)?;
        let mut malformed = Vec::new();
        let values = self.narrow.read(documents.iter(), |row, text, _| malformed.push((row, text)))?;
        let values = widen(&self.used, &values, &self.whole.data_type);
        if malformed.is_empty() {
            return Ok(values);
        }
        let again = self.whole.read(malformed.iter().map(|&(_, text)| Some((text, 0..text.len()))), |_, _, _| {})?;
        let mut picks: Vec<_> = (0..call.rows).map(|row| (0, row)).collect();
        for (at, &(row, _)) in malformed.iter().enumerate() {
            picks[row] = (1, at);
        }
        layout::interleave(&[values, again], &picks)
    }
}

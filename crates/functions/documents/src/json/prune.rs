//! The rewrite that has `from_json` read only the fields that are used.

use std::any::Any;
use std::collections::{BTreeMap, HashMap};

use selex_expr::prelude::*;
use selex_expr::{Application, Body, Environment, Kind};
use selex_types::with_stack;

use super::read::FromJson;
use crate::arguments::Documents;

/// The parts of a value that are used: all of it, or some fields of a struct, by position.
#[derive(Clone, Default)]
struct Use {
    is_whole: bool,
    fields: BTreeMap<usize, Use>,
}

pub(super) fn prune(exprs: &mut [Expr], _: &Environment<'_>) -> Result<()> {
    let mut uses = HashMap::<Expr, Use>::new();
    for expr in exprs.iter() {
        note_uses(expr, &mut uses);
    }
    let narrowed: HashMap<Expr, (Expr, Use)> = uses.into_iter().filter_map(|(call, used)| narrow(call, used)).collect();
    for expr in exprs.iter_mut().filter(|_| !narrowed.is_empty()) {
        *expr = expr.replace(&mut |expr| {
            let (call, path) = split_fields(expr);
            let Some((narrow, used)) = narrowed.get(call) else { return Ok(None) };
            let (mut value, mut used) = (narrow.clone(), used);
            for position in path {
                value = value.field(if used.is_whole { position } else { used.fields.range(..position).count() });
                used = if used.is_whole { used } else { &used.fields[&position] };
            }
            Ok(Some(value))
        })?;
    }
    Ok(())
}

fn note_uses(expr: &Expr, uses: &mut HashMap<Expr, Use>) {
    expr.visit(&mut |expr| {
        let (call, path) = split_fields(expr);
        if prunable(call).is_none() {
            return true;
        }
        let root = uses.entry(call.clone()).or_default();
        path.into_iter().fold(root, |used, position| used.fields.entry(position).or_default()).is_whole = true;
        with_stack(|| note_uses(&call.children()[0], uses));
        false
    });
}

/// What `expr` picks a field of, and the positions that lead from there.
fn split_fields(mut expr: &Expr) -> (&Expr, Vec<usize>) {
    let mut path = Vec::new();
    while let Kind::Field(base, position) = expr.kind() {
        path.insert(0, *position);
        expr = base;
    }
    (expr, path)
}

/// The kernel of a `from_json` whose fields cannot affect one another in a well-formed document.
fn prunable(expr: &Expr) -> Option<&FromJson> {
    let (Body::Kernel(kernel), DataType::Struct(fields)) = (&expr.as_application()?.body, expr.data_type()) else {
        return None;
    };
    let kernel: &FromJson = (&**kernel as &dyn Any).downcast_ref()?;
    let keeps_corrupt =
        kernel.options.corrupt_record_column.as_ref().is_some_and(|name| fields.position(name).is_some());
    // A bad value of these types can throw Spark's parser off, and of two fields with one name only the last is read.
    let is_touchy = |part: &DataType| match part {
        DataType::Struct(fields) => fields.names().any(|name| fields.positions(name, true).count() > 1),
        other => matches!(other, DataType::Binary | DataType::Variant),
    };
    (kernel.advice.is_none() && !keeps_corrupt && !expr.data_type().contains(&is_touchy)).then_some(kernel)
}

/// `call`, a call that reads only what is `used`, and that use; unless all is used.
fn narrow(call: Expr, used: Use) -> Option<(Expr, (Expr, Use))> {
    let (whole, data_type) = (prunable(&call)?, used.narrow_type(call.data_type()));
    if data_type == whole.data_type {
        return None;
    }
    let kernel = Pruned {
        narrow: FromJson::new(data_type.clone(), whole.options.clone(), None),
        whole: FromJson::new(whole.data_type.clone(), whole.options.clone(), None),
        used: used.clone(),
    };
    let application = Application { body: Body::Kernel(Arc::new(kernel)), ..call.as_application()?.clone() };
    Some((call, (Expr::new(Kind::Apply(application), data_type, true), used)))
}

impl Use {
    fn narrow_type(&self, data_type: &DataType) -> DataType {
        let (false, DataType::Struct(fields)) = (self.is_whole, data_type) else { return data_type.clone() };
        let narrow = |(&at, used): (&usize, &Use)| fields[at].with_type(used.narrow_type(&fields[at].data_type));
        DataType::structure(self.fields.iter().map(narrow))
    }

    fn narrow_column(&self, values: &ArrayRef) -> ArrayRef {
        if self.is_whole {
            return values.clone();
        }
        let fields = self.fields.iter().map(|(&at, used)| used.narrow_column(values.as_struct().column(at)));
        layout::structure(fields.collect(), values.nulls().cloned(), values.len())
    }
}

/// What is left of a malformed document depends on the whole type, so those are read again with it.
struct Pruned {
    narrow: FromJson,
    whole: FromJson,
    used: Use,
}

impl Kernel for Pruned {
    fn run(&self, call: &mut Call<'_>) -> Result<ArrayRef> {
        let (documents, mut malformed) = (Documents::of(call)?, Vec::new());
        let values = self.narrow.read(documents.iter(), |row, text, _| malformed.push((row, text)))?;
        if malformed.is_empty() {
            return Ok(values);
        }
        let again = self.whole.read(malformed.iter().map(|&(_, text)| Some((text, 0..text.len()))), |_, _, _| {})?;
        let mut picks: Vec<_> = (0..call.rows).map(|row| (0, row)).collect();
        malformed.iter().enumerate().for_each(|(at, &(row, _))| picks[row] = (1, at));
        layout::interleave(&[values, self.used.narrow_column(&again)], &picks)
    }
}

//! The lookup that sends each row of a `PIVOT` to its column.

use foldhash::HashMap;
use selex_expr::order::RowKeys;
use selex_expr::prelude::*;

use crate::fold::column;

pub(crate) fn register(r: &mut Registry) {
    r.function("pivot_index", "The first position of `value` in `values`, from 0, or NULL. A NULL finds a NULL.")
        .known_as(Builtin::PivotIndex)
        .internal()
        .generic([("value", ANY), ("values", ANY.constant())], |b| {
            let data_type = b.arg_type(0);
            let Value::Array(values) = b.constant(1)? else { return Err(b.wrong_type(1, "ARRAY")) };
            let keys = RowKeys::of(&Value::column(&Vec::from_iter(&values), &data_type.as_nullable())?, &data_type)?;
            let mut positions: HashMap<Vec<u8>, i32> = HashMap::default();
            for position in 0..values.len() {
                positions.entry(keys.get(position).to_vec()).or_insert(position as i32);
            }
            let look_up = infallible_columns(move |call| {
                let values = call.flat(0)?;
                let keys = RowKeys::of(&values, &data_type)?;
                Ok(column((0..values.len()).map(|row| positions.get(keys.get(row)).copied())))
            });
            Ok(b.apply_to(vec![b.args[0].clone()], INT, look_up).sees_nulls().nullable(true))
        });
}

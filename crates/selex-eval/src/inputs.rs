//! The columns that expressions are given, and how the parts that they read reach the engine's layouts.

use std::cell::OnceCell;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType as Arrow, FieldRef};
use selex_expr::ColumnId;
use selex_expr::kernel::Vector;
use selex_types::arrow::{bind_field, import, import_under};
use selex_types::{DataType, Field, Result, layout};

/// One column of the batches that a [`Projector`](crate::Projector) is given or gives.
#[derive(Clone, Debug)]
pub struct InputColumn {
    pub id: ColumnId,
    pub field: Field,
    pub form: Form,
}

/// Which Arrow layout the arrays of a column have.
#[derive(Clone, Debug)]
pub enum Form {
    /// The engine's own.
    Own,
    /// Any layout of the type. Struct fields bind by name, and those that nothing reads may be absent.
    Foreign,
    /// Foreign, and from a host that gets the column back as it is, if it only passes through.
    Host(FieldRef),
}

impl InputColumn {
    /// A whole array of this column in the engine's layout.
    pub fn import(&self, array: &ArrayRef) -> Result<ArrayRef> {
        match self.form {
            Form::Own => Ok(array.clone()),
            Form::Foreign | Form::Host(_) => import(array, &self.field.data_type, &self.field.name),
        }
    }

    /// The field of `array` at `path`, as an input of a program.
    pub(crate) fn read(&self, array: &ArrayRef, path: &[usize]) -> Result<Input> {
        if let Form::Own = self.form {
            return Ok(Input::Flat(descend(array.clone(), path)));
        }
        // The full name is needed only for an error, so it is put together only then.
        self.read_foreign(array, path, &self.field.name)
            .or_else(|_| self.read_foreign(array, path, &self.name_of(path)))
    }

    fn read_foreign(&self, mut array: &ArrayRef, mut path: &[usize], name: &str) -> Result<Input> {
        let (mut data_type, mut nulls) = (&self.field.data_type, None);
        while let ([position, rest @ ..], DataType::Struct(fields), Arrow::Struct(_)) =
            (path, data_type, array.data_type())
        {
            nulls = NullBuffer::union(nulls.as_ref(), array.nulls());
            array = bind_field(array.as_struct(), nulls.as_ref(), &fields[*position], *position, name)?;
            (data_type, path) = (&fields[*position].data_type, rest);
        }
        if let Some(dictionary) = array.as_any_dictionary_opt()
            && (1..=array.len() / 2).contains(&dictionary.values().len())
            && let Ok(entries) = import(dictionary.values(), data_type, name)
        {
            // One more entry stands for NULL, since a function need not give NULL for it.
            let entries = descend(layout::concat(&[entries, layout::all_null(data_type, 1)])?, path);
            let nulls = NullBuffer::union(nulls.as_ref(), array.nulls());
            let key = |(row, key)| {
                if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) { entries.len() - 1 } else { key }
            };
            let keys = dictionary.normalized_keys().into_iter().enumerate().map(|pair| key(pair) as u32).collect();
            return Ok(Input::Dictionary { entries, keys, flat: OnceCell::new() });
        }
        Ok(Input::Flat(layout::mask(
            &descend(import_under(nulls.as_ref(), array, data_type, name)?, path),
            nulls.as_ref(),
        )))
    }

    fn name_of(&self, path: &[usize]) -> String {
        let (mut name, mut data_type) = (self.field.name.to_string(), &self.field.data_type);
        for &position in path {
            let DataType::Struct(fields) = data_type else { break };
            name = format!("{name}.{}", fields[position].name);
            data_type = &fields[position].data_type;
        }
        name
    }
}

pub(crate) fn descend(array: ArrayRef, path: &[usize]) -> ArrayRef {
    path.iter().fold(array, |array, &position| layout::field(&array, position))
}

/// What a program reads, in the engine's layout.
pub(crate) enum Input {
    Flat(ArrayRef),
    Dictionary { entries: ArrayRef, keys: Vec<u32>, flat: OnceCell<Result<ArrayRef>> },
}

impl Input {
    pub(crate) fn values(&self) -> Result<Vector> {
        match self {
            Input::Flat(array) => Ok(Vector::column(array.clone())),
            Input::Dictionary { entries, .. } if entries.len() == 1 => Ok(Vector::constant(entries.clone())),
            Input::Dictionary { entries, keys, flat } => {
                flat.get_or_init(|| layout::take(entries, keys.clone())).clone().map(Vector::column)
            }
        }
    }
}

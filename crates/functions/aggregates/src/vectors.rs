//! Sums and means of vectors of floats, element by element.

use selex_expr::aggregate::Dependence;
use selex_expr::prelude::*;
use selex_types::condition::VECTOR_DIMENSION_MISMATCH;

use crate::fold::{Fold, arrays};
use crate::rows::Rows;
use crate::{declare, over};

pub(crate) fn register(r: &mut Registry) {
    let bind = |is_mean: bool| {
        move |b: &mut Binder<'_>| match b.arg_type(0) {
            DataType::Array(array) if array.element == DataType::Float => {
                Ok(Vectors { is_mean }.over(b, &*b.args, DataType::array(DataType::Float, false)))
            }
            _ => Err(b.wrong_type(0, "ARRAY<FLOAT>")),
        }
    };
    declare(r, "vector_sum", "The sum of the vectors. One with a NULL element is left out.")
        .example(over!("vector_sum(x)", "(array(1F, 2F)), (array(3F, 4F))"), "[4.0, 6.0]")
        .generic([("vector", ANY)], bind(false));
    declare(r, "vector_avg", "The mean of the vectors. One with a NULL element is left out.")
        .example(over!("vector_avg(x)", "(array(1F, 2F)), (array(3F, 4F))"), "[2.0, 3.0]")
        .generic([("vector", ANY)], bind(true));
}

struct Vectors {
    is_mean: bool,
}

/// The sum or the mean of `count` vectors.
#[derive(Clone, Default)]
struct Combined {
    elements: Vec<f32>,
    count: u64,
}

impl Vectors {
    /// Adds `other`, which is the sum or the mean of `count` vectors, to `state`.
    fn add(&self, state: &mut Combined, other: &[f32], count: u64) -> Result<()> {
        let own = state.elements.len();
        let others = other.len();
        state.count += count;
        if state.count == count {
            other.clone_into(&mut state.elements);
        } else if own != others {
            bail!(VECTOR_DIMENSION_MISMATCH, "The vectors of a group must be equally long, not {own} and {others}.");
        } else if self.is_mean {
            let share = count as f32 / state.count as f32;
            for (mean, other) in state.elements.iter_mut().zip(other) {
                *mean += (other - *mean) * share;
            }
        } else {
            for (sum, other) in state.elements.iter_mut().zip(other) {
                *sum += other;
            }
        }
        Ok(())
    }
}

impl Fold for Vectors {
    type State = Combined;

    fn empty(&self) -> Combined {
        Combined::default()
    }

    fn update(&self, args: &[ArrayRef], rows: Rows<'_, Self>) -> Result<()> {
        let lists = Lists::new(&args[0]);
        let elements = layout::values::<f32>(&lists.elements);
        let nulls = lists.elements.nulls();
        rows.without_nulls(args).try_each(|state, row| match nulls {
            Some(nulls) if lists.range(row).any(|at| nulls.is_null(at)) => Ok(()),
            _ => self.add(state, &elements[lists.range(row)], 1),
        })
    }

    fn merge(&self, state: &mut Combined, later: &Combined) -> Result<()> {
        if later.count == 0 { Ok(()) } else { self.add(state, &later.elements, later.count) }
    }

    fn finish(&self, states: &[Combined]) -> Result<ArrayRef> {
        let elements: Vec<f32> = states.iter().flat_map(|state| &state.elements).copied().collect();
        let lengths = states.iter().map(|state| (state.count > 0).then_some(state.elements.len()));
        arrays(lengths, layout::primitive(elements, None))
    }

    fn dependence(&self) -> Dependence {
        Dependence::Merging
    }

    fn heap_bytes(state: &Combined) -> usize {
        size_of_val(&state.elements[..])
    }
}

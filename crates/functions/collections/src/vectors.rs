//! Arrays of floats as vectors. Sums are taken in double precision, and a vector with a NULL in it gives NULL.

use arrow_buffer::ScalarBuffer;
use selex_expr::prelude::*;
use selex_types::condition::{INVALID_VECTOR_NORM_DEGREE, VECTOR_DIMENSION_MISMATCH};

use crate::lists::{ListArg, has_null, null_if_has_null};

const DIMENSIONS: Fault = Fault::new(VECTOR_DIMENSION_MISMATCH, "The vectors {0} and {1} differ in length.");
const DEGREE: Fault = Fault::new(INVALID_VECTOR_NORM_DEGREE, "The degree of a norm must be 1, 2 or infinity, not {1}.");

pub(crate) fn register(r: &mut Registry) {
    r.function("vector_inner_product", "The dot product of two vectors.")
        .example("vector_inner_product(array(1F, 2F), array(3F, 4F))", "11.0")
        .generic([("left", ANY), ("right", ANY)], |b| bind_pair(b, |left, right| Some(dot(left, right))));

    r.function("vector_l2_distance", "The Euclidean distance between two vectors.")
        .example("vector_l2_distance(array(0F, 0F), array(3F, 4F))", "5.0")
        .generic([("left", ANY), ("right", ANY)], |b| {
            bind_pair(b, |left, right| Some(sum(left, right, |a, b| (a - b) * (a - b)).sqrt()))
        });

    r.function("vector_cosine_similarity", "The cosine of the angle between two vectors, or NULL if one is zero.")
        .example("vector_cosine_similarity(array(1F, 0F), array(3F, 4F))", "0.6")
        .generic([("left", ANY), ("right", ANY)], |b| {
            bind_pair(b, |left, right| {
                let norms = (dot(left, left) * dot(right, right)).sqrt();
                (norms != 0.0).then(|| dot(left, right) / norms)
            })
        });

    r.function("vector_norm", "The norm of `vector` of `degree` 1, 2 or infinity.")
        .example("vector_norm(array(3F, 4F))", "5.0")
        .generic([("vector", ANY), ("degree", ANY.default(2.0_f32))], |b| {
            let kernel = columns(|call| {
                let norms = norms(call, &call.lists(0)?);
                Ok(layout::primitive(Vec::from_iter(norms.into_iter().map(|norm| norm as f32)), call.nulls()))
            });
            bind_with_degree(b, DataType::Float, kernel)
        });

    r.function("vector_normalize", "`vector` divided by its norm of `degree`, or NULL if that is zero.")
        .example("vector_normalize(array(3F, 4F))", "[0.6, 0.8]")
        .generic([("vector", ANY), ("degree", ANY.default(2.0_f32))], |b| {
            bind_with_degree(b, DataType::array(DataType::Float, true), columns(normalize))
        });
}

fn require_vector(b: &Binder<'_>, position: usize) -> Result<()> {
    let vector = DataType::array(DataType::Float, true);
    if b.arg_type(position).same_structure(&vector) { Ok(()) } else { Err(b.wrong_type(position, vector)) }
}

/// A function of two vectors of one length. `measure` may give NULL.
fn bind_pair(b: &Binder<'_>, measure: fn(&[f32], &[f32]) -> Option<f64>) -> Result<Expr> {
    require_vector(b, 0)?;
    require_vector(b, 1)?;
    let kernel = columns(move |call| {
        let left = VectorArg::new(&call.args[0]);
        let right = VectorArg::new(&call.args[1]);
        let mut results = vec![0.0; call.rows];
        for (row, result) in results.iter_mut().enumerate() {
            if left.get(row).len() != right.get(row).len() {
                call.fail(row, &DIMENSIONS);
            } else if !left.has_null(row)
                && !right.has_null(row)
                && let Some(value) = measure(left.get(row), right.get(row))
            {
                *result = value as f32;
            } else {
                call.set_null(row);
            }
        }
        Ok(layout::primitive(results, call.nulls()))
    });
    Ok(b.apply(FLOAT, kernel).nullable(true))
}

/// An argument that holds arrays of floats.
struct VectorArg {
    arrays: ListArg,
    values: ScalarBuffer<f32>,
    has_null: Option<BooleanBuffer>,
}

impl VectorArg {
    fn new(arg: &Vector) -> VectorArg {
        let arrays = ListArg::new(arg);
        VectorArg { values: layout::values(&arrays.lists.elements).clone(), has_null: has_null(&arrays.lists), arrays }
    }

    fn get(&self, row: usize) -> &[f32] {
        &self.values[self.arrays.range(row)]
    }

    fn has_null(&self, row: usize) -> bool {
        let at = if self.arrays.is_constant { 0 } else { row };
        self.has_null.as_ref().is_some_and(|has_null| has_null.value(at))
    }
}

fn bind_with_degree(b: &Binder<'_>, returns: DataType, kernel: KernelRef) -> Result<Expr> {
    require_vector(b, 0)?;
    if b.arg_type(1) != DataType::Float {
        return Err(b.wrong_type(1, "FLOAT"));
    }
    Ok(b.apply(returns, kernel).nullable(true))
}

/// The norm of each of `vectors`, of the degree in the second argument.
fn norms(call: &mut Call<'_>, vectors: &Lists) -> Vec<f64> {
    let values = layout::values::<f32>(&vectors.elements);
    let degrees = &call.args[1];
    let degree_values = layout::values::<f32>(&degrees.array);
    let mut norms = vec![0.0; vectors.rows()];
    for (row, norm) in norms.iter_mut().enumerate() {
        let vector = &values[vectors.range(row)];
        match degree_values[degrees.index(row)] {
            1.0 => *norm = sum(vector, vector, |value, _| value.abs()),
            2.0 => *norm = dot(vector, vector).sqrt(),
            f32::INFINITY => *norm = vector.iter().map(|value| value.abs()).fold(0.0, f32::max).into(),
            _ => call.fail(row, &DEGREE),
        }
    }
    null_if_has_null(call, vectors);
    norms
}

fn normalize(call: &mut Call<'_>) -> Result<ArrayRef> {
    let vectors = call.lists(0)?;
    let mut values = layout::values::<f32>(&vectors.elements).to_vec();
    for (row, norm) in norms(call, &vectors).into_iter().enumerate() {
        let vector = &mut values[vectors.range(row)];
        if norm == 0.0 && !vector.is_empty() {
            call.set_null(row);
        }
        for value in vector {
            *value = (f64::from(*value) / norm) as f32;
        }
    }
    Ok(layout::list(vectors.offsets, layout::primitive(values, None), call.nulls()))
}

fn dot(left: &[f32], right: &[f32]) -> f64 {
    sum(left, right, |a, b| a * b)
}

/// The sum of `term` over pairs of elements. It adds subtotals of eight, which rounds as Spark does.
fn sum(left: &[f32], right: &[f32], term: impl Fn(f64, f64) -> f64) -> f64 {
    let (left_blocks, left_rest) = left.as_chunks::<8>();
    let (right_blocks, right_rest) = right.as_chunks::<8>();
    let mut total = 0.0;
    for (left, right) in left_blocks.iter().zip(right_blocks) {
        let mut subtotal = -0.0;
        for (&a, &b) in left.iter().zip(right) {
            subtotal += term(a.into(), b.into());
        }
        total += subtotal;
    }
    for (&a, &b) in left_rest.iter().zip(right_rest) {
        total += term(a.into(), b.into());
    }
    total
}

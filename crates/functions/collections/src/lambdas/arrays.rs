//! Lambdas on each element of an array.

use arrow_buffer::BooleanBufferBuilder;
use selex_expr::kernel::Owners;
use selex_expr::prelude::*;

use super::bind_condition;
use crate::arrays::zip;
use crate::checks::array_at;
use crate::lists::{any_marked, has_null, indexes, is_true, keep, null_unless_found};

pub(super) fn register(r: &mut Registry) {
    r.function("transform", "An array of what `function` gives for each element, or for each element and its index.")
        .known_as(Builtin::Transform)
        .example("transform(array(1, 2), x -> x * 10)", "[10, 20]")
        .example("transform(array('a', 'b'), (x, i) -> x || i)", "[a0, b1]")
        .generic([("array", ANY), ("function", LAMBDA)], |b| {
            let parameters = element_and_index(b)?;
            let body = b.lambda(1, &parameters)?;
            let kernel = columns(move |call| {
                let (lists, results) = on_elements(call, parameters.len())?;
                Ok(lists.with_elements(results))
            });
            Ok(b.apply(DataType::array(body.data_type().clone(), body.is_nullable()), kernel))
        });

    r.function("filter", "The elements for which `condition` is true. It may take the index too.")
        .example("filter(array(1, 2, 3), x -> x % 2 = 1)", "[1, 3]")
        .generic([("array", ANY), ("condition", LAMBDA)], |b| {
            let parameters = element_and_index(b)?;
            bind_condition(b, &parameters)?;
            let kernel = columns(move |call| {
                let (lists, verdicts) = on_elements(call, parameters.len())?;
                keep(&lists, &is_true(&verdicts))
            });
            Ok(b.apply(b.arg_type(0), kernel))
        });

    r.function("exists", "Whether `condition` is true for some element. If not, it is NULL if the condition ever is.")
        .example("exists(array(1, 2), x -> x > 1)", "true")
        .generic([("array", ANY), ("condition", LAMBDA)], |b| {
            bind_quantifier(b, true, b.settings().three_valued_exists)
        });

    r.function("forall", "Whether `condition` is false for no element. If so, it is NULL if the condition ever is.")
        .example("forall(array(1, 2), x -> x > 1)", "false")
        .generic([("array", ANY), ("condition", LAMBDA)], |b| bind_quantifier(b, false, true));

    r.function(
        "zip_with",
        "An array of what `function` gives for the elements at each index. NULLs pad the shorter array.",
    )
    .example("zip_with(array(1, 2), array(10, 20), (x, y) -> x + y)", "[11, 22]")
    .generic([("left", ANY), ("right", ANY), ("function", LAMBDA)], |b| {
        let body = b.lambda(2, &[(array_at(b, 0)?.element, true), (array_at(b, 1)?.element, true)])?;
        let kernel = columns(|call| {
            let (offsets, pairs) = zip(call, 2)?;
            let lists = Lists { offsets, elements: pairs[0].clone(), nulls: call.nulls() };
            Ok(lists.with_elements(call.lambda_on_elements(2, &lists, &pairs)?))
        });
        Ok(b.apply(DataType::array(body.data_type().clone(), body.is_nullable()), kernel))
    });
}

/// The parameters of a lambda that takes an element, and its index if it has two.
fn element_and_index(b: &Binder<'_>) -> Result<Vec<(DataType, bool)>> {
    let array = array_at(b, 0)?;
    let mut parameters = vec![(array.element, array.contains_null)];
    if b.lambda_arity(1) == Some(2) {
        parameters.push((DataType::Int, false));
    }
    Ok(parameters)
}

/// The first argument, and what the lambda gives for each of its elements.
fn on_elements(call: &mut Call<'_>, arity: usize) -> Result<(Lists, ArrayRef)> {
    let lists = call.lists(0)?;
    let mut parameters = vec![lists.elements.clone()];
    if arity == 2 {
        parameters.push(indexes(&lists));
    }
    let results = call.lambda_on_elements(1, &lists, &parameters)?;
    Ok((lists, results))
}

/// `exists` or `forall`. The answer is `decisive` if the condition is that for some element.
fn bind_quantifier(b: &mut Binder<'_>, decisive: bool, is_three_valued: bool) -> Result<Expr> {
    let array = array_at(b, 0)?;
    let condition = bind_condition(b, &[(array.element, array.contains_null)])?;
    let kernel = columns(move |call| {
        let lists = call.lists(0)?;
        let (verdicts, failed) = call.attempt_on_elements(1, &lists, std::slice::from_ref(&lists.elements))?;
        let decides = if decisive {
            is_true(&verdicts)
        } else {
            is_true(&layout::booleans(!verdicts.as_boolean().values(), verdicts.nulls().cloned()))
        };
        raise_undecided(call, &lists, &decides, failed)?;
        let is_decided = any_marked(&lists, &decides);
        if is_three_valued {
            null_unless_found(call, &is_decided, has_null(&Lists { elements: verdicts, ..lists }));
        }
        Ok(layout::booleans(if decisive { is_decided } else { !&is_decided }, call.nulls()))
    });
    Ok(b.apply(BOOLEAN, kernel).nullable(b.args[0].is_nullable() || (is_three_valued && condition.is_nullable())))
}

/// Spark stops at the first element that decides, so only a failure before it counts. Those run again, to raise.
fn raise_undecided(call: &mut Call<'_>, lists: &Lists, decides: &BooleanBuffer, mut failed: Vec<usize>) -> Result<()> {
    if failed.is_empty() {
        return Ok(());
    }
    failed.sort_unstable();
    let parents = lists.parents();
    failed.dedup_by_key(|at| parents[*at]);
    let mut reached = BooleanBufferBuilder::new(decides.len());
    reached.append_n(decides.len(), false);
    for at in failed {
        let first = lists.range(parents[at] as usize).start;
        let was_decided = (first..at).any(|earlier| decides.value(earlier));
        reached.set_bit(at, !was_decided);
    }
    let reached = NullBuffer::new(reached.finish());
    call.lambda(1, std::slice::from_ref(&lists.elements), &Owners::Elements(lists), Some(&reached))?;
    Ok(())
}

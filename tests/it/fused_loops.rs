//! Arithmetic on long batches runs as one fused loop, which must agree with the kernels that run on short ones.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use selex::Projection;
use selex_expr::kernel::FastPath;
use selex_tests::batch;

const CASES: u32 = 300;

const NUMBERS: &str = "SELECT int(hash(id) % 1000) i, nullif(hash(id, 1) % 50, 0) j, xxhash64(id) >> 24 k, hash(id) / 7 x, \
    (hash(id) / 100)::DECIMAL(12,2) d FROM range(1500)";

fn arithmetic() -> impl Strategy<Value = String> {
    let leaf = prop::sample::select(&["i", "j", "k", "x", "d", "3", "0", "2.5", "NULL"][..]).prop_map(String::from);
    leaf.prop_recursive(4, 12, 2, |inner| {
        let operator = prop::sample::select(&["+", "-", "*", "/", "%"][..]);
        let function = prop::sample::select(&["abs", "sqrt", "bigint", "-"][..]);
        prop_oneof![
            3 => (inner.clone(), operator, inner.clone()).prop_map(|(left, operator, right)| format!("({left} {operator} {right})")),
            1 => (function, inner).prop_map(|(function, value)| format!("{function}({value})")),
        ]
    })
}

#[test]
fn long_batches_agree_with_short_ones() {
    let numbers = batch(NUMBERS);
    let fused_cases = Cell::new(0);
    let config =
        ProptestConfig { cases: CASES, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() };
    let outcome = TestRunner::new(config).run(&(arithmetic(), any::<bool>()), |(item, ansi)| {
        // The result is compared as text, since NaNs may differ in their bits.
        let answer = |batch_size: usize| {
            let projection = Projection::builder(numbers.schema())
                .conf("spark.sql.ansi.enabled", ansi)
                .conf("selex.batchSize", batch_size)
                .compile([format!("string({item})")])
                .unwrap();
            projection.evaluate(&numbers).map_err(|error| (error.condition().to_owned(), error.row()))
        };
        let before = FastPath::FusedLoop.count();
        let short = answer(500);
        prop_assert_eq!(FastPath::FusedLoop.count(), before, "a short batch was fused");
        prop_assert_eq!(answer(2000), short);
        if FastPath::FusedLoop.count() > before {
            fused_cases.update(|count| count + 1);
        }
        Ok(())
    });
    if let Err(failure) = outcome {
        panic!("{failure}");
    }
    assert!(fused_cases.get() >= CASES / 4, "only {} of {CASES} cases ran a fused loop", fused_cases.get());
}

//! Arithmetic on long columns takes a fast path, which must agree with the kernels that run on short ones.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use selex_tests::{session, shown};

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

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn long_strips_agree_with_short_ones(item in arithmetic(), ansi: bool) {
        let answer = |batch_size: usize| {
            let session = session();
            session.set_conf("spark.sql.ansi.enabled", ansi)?;
            let numbers = selex_tests::one_batch(&session.sql(NUMBERS)?)?;
            session.set_conf("selex.batchSize", batch_size)?;
            shown(&session.from_batch(numbers)?.select_expr([&item])?)
        };
        let outcome = |batch_size| answer(batch_size).map_err(|error: selex::Error| (error.condition().to_owned(), error.row()));
        prop_assert_eq!(outcome(2000), outcome(500));
    }
}

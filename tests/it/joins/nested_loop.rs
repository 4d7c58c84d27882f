//! Every kind of join, with either side built and with or without spilling, against a plain nested loop.
//!
//! The plans are made by hand, since SQL leaves the build side to the optimizer.

use std::sync::{Arc, LazyLock};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use rstest::rstest;
use selex_executor::Execution;
use selex_expr::kernel::Context;
use selex_expr::{Builtin, ColumnId, Environment, Expr, Registry};
use selex_planner::{Join, JoinKey, JoinKind, Memory, Operator, Plan, Side};
use selex_types::condition::{DIVIDE_BY_ZERO, SCALAR_SUBQUERY_TOO_MANY_ROWS};
use selex_types::{DataType, Field, Result, Settings, Value};

#[derive(Clone, Copy, Debug)]
struct Row {
    keys: [Option<i64>; 2],
    low: Option<i64>,
    high: Option<i64>,
}

/// The columns of a table. The first two are the number of the row, as such and as text.
const NUMBER: usize = 0;
const LABEL: usize = 1;
const FIRST_KEY: usize = 2;
const LOW: usize = 4;
const HIGH: usize = 5;

/// How a small number is stored. Each way keeps its order.
#[derive(Clone, Copy, Debug)]
enum Encoding {
    Dense,
    Gaps,
    Sparse,
    Double,
    Text,
    Array,
}

const ENCODINGS: &[Encoding] =
    &[Encoding::Dense, Encoding::Gaps, Encoding::Sparse, Encoding::Double, Encoding::Text, Encoding::Array];

impl Encoding {
    fn data_type(self) -> DataType {
        match self {
            Encoding::Dense => DataType::Int,
            Encoding::Gaps | Encoding::Sparse => DataType::Long,
            Encoding::Double => DataType::Double,
            Encoding::Text => DataType::STRING,
            Encoding::Array => DataType::array(DataType::Long, true),
        }
    }

    fn value(self, number: Option<i64>) -> Value {
        let Some(number) = number else { return Value::Null };
        match self {
            Encoding::Dense => Value::Int(number as i32 - 3),
            Encoding::Gaps => Value::Long(number * 37 - 100),
            Encoding::Sparse => Value::Long(i64::MIN + (number << 43)),
            Encoding::Double => Value::Double(number as f64 / 4.0 - 2.0),
            Encoding::Text => Value::String(format!("a rather long prefix {number:06}")),
            Encoding::Array => Value::Array(vec![Value::Long(number / 3), Value::Long(number % 3)]),
        }
    }
}

/// A column of the left side, an operator, and a column of the right side.
type Comparison = (usize, Builtin, usize);

const CONDITIONS: &[&[Comparison]] = &[
    &[],
    &[],
    &[(LOW, Builtin::Equal, HIGH)],
    &[(LOW, Builtin::Less, LOW)],
    &[(LOW, Builtin::GreaterOrEqual, HIGH)],
    &[(LOW, Builtin::GreaterOrEqual, LOW), (LOW, Builtin::LessOrEqual, HIGH)],
    &[(LOW, Builtin::Less, HIGH), (HIGH, Builtin::Greater, LOW)],
    &[(LOW, Builtin::Greater, LOW), (HIGH, Builtin::GreaterOrEqual, HIGH)],
];

#[derive(Clone, Debug)]
struct Case {
    left: Vec<Row>,
    right: Vec<Row>,
    /// For each key in use, whether NULL matches NULL.
    null_safe: Vec<bool>,
    key_encoding: Encoding,
    condition: &'static [Comparison],
    bound_encoding: Encoding,
    batch_size: usize,
    threads: usize,
}

fn rows(distinct_keys: i64) -> impl Strategy<Value = Vec<Row>> {
    let number = |end: i64| prop::option::weighted(0.9, 0..end);
    let row = (number(distinct_keys), number(2), number(60), number(6)).prop_map(|(first, second, low, length)| Row {
        keys: [first, second],
        low,
        high: length.map(|length| low.unwrap_or(30) + length),
    });
    (prop_oneof![vec(row.clone(), 0..4), vec(row, 0..130)], 0..4).prop_map(|(mut rows, arrangement)| {
        if arrangement < 2 {
            rows.sort_by_key(|row| row.keys[0]);
        }
        if arrangement == 0 {
            rows.retain(|row| row.keys[0].is_some());
            rows.dedup_by_key(|row| row.keys[0]);
        }
        rows
    })
}

fn cases() -> impl Strategy<Value = Case> {
    let sides = select(&[1, 8, 200][..]).prop_flat_map(|distinct_keys| (rows(distinct_keys), rows(distinct_keys)));
    let keys = (vec(prop::bool::weighted(0.3), 0..3), select(ENCODINGS));
    let condition = (select(CONDITIONS), select(ENCODINGS));
    (sides, keys, condition, select(&[9, 40, 1000][..]), 1..4_usize).prop_map(
        |((left, right), (null_safe, key_encoding), (condition, bound_encoding), batch_size, threads)| Case {
            left,
            right,
            null_safe,
            key_encoding,
            condition,
            bound_encoding,
            batch_size,
            threads,
        },
    )
}

fn environment(settings: &[(&str, String)]) -> Environment<'static> {
    static REGISTRY: LazyLock<Registry> = LazyLock::new(|| Registry::build(selex_fn_core::register));
    let mut all = Settings::default();
    for (key, value) in settings {
        all.set(key, value).unwrap();
    }
    Environment {
        registry: &REGISTRY,
        settings: Arc::new(all),
        sql: None,
        evaluate: selex_eval::evaluate_constant,
        parse_type: |_, _| Ok(DataType::Null),
    }
}

/// The rows of a join, each as the numbers of its left and right rows or its mark, and the error that ended them.
type Answer = (Vec<[Option<i64>; 2]>, Option<String>);

fn run(env: &Environment<'static>, join: Join) -> Answer {
    let mut output = join.left.clone().join(join.right.clone(), join.kind, Vec::new()).output().to_vec();
    output.retain(|column| ["number", "label", "exists"].contains(&&*column.field.name));
    let plan = Plan::new(Operator::Join(join), output);
    let mut rows = Vec::new();
    let mut read = || -> Result<()> {
        for batch in
            Execution::new(env.clone(), Context::default(), Arc::default()).stream(&plan)?.imported().in_order()
        {
            let batch = batch?;
            for row in 0..batch.rows {
                let columns = batch.columns.iter().zip(plan.output());
                let values: Vec<_> =
                    columns.map(|(array, column)| Value::read(array, &column.field.data_type, row)).collect();
                for side in values.chunks_exact(2) {
                    assert_eq!(side[NUMBER].as_i64().map(|number| number.to_string()).as_deref(), side[LABEL].as_str());
                }
                let second = values.get(2).and_then(|value| value.as_bool().map(i64::from).or(value.as_i64()));
                rows.push([values[NUMBER].as_i64(), second]);
            }
        }
        Ok(())
    };
    let error = read().err().map(|error| error.condition().to_owned());
    (rows, error)
}

fn table(rows: &[Row], keys: Encoding, bounds: Encoding) -> Plan {
    let column = |name: &str, data_type: DataType, value: &dyn Fn(usize) -> Value| {
        let values: Vec<Value> = (0..rows.len()).map(value).collect();
        (Value::column(&Vec::from_iter(&values), &data_type).unwrap(), Field::new(name, data_type, true))
    };
    let (arrays, fields): (Vec<_>, Vec<_>) = [
        column("number", DataType::Long, &|row| Value::Long(row as i64)),
        column("label", DataType::STRING, &|row| Value::String(row.to_string())),
        column("first", keys.data_type(), &|row| keys.value(rows[row].keys[0])),
        column("second", keys.data_type(), &|row| keys.value(rows[row].keys[1])),
        column("low", bounds.data_type(), &|row| bounds.value(rows[row].low)),
        column("high", bounds.data_type(), &|row| bounds.value(rows[row].high)),
    ]
    .into_iter()
    .unzip();
    Plan::memory(Memory { batches: vec![(arrays, rows.len())], host_schema: None }, &fields)
}

fn column(plan: &Plan, position: usize) -> Expr {
    plan.output()[position].expr()
}

fn kinds() -> [JoinKind; 7] {
    use JoinKind::*;
    [Inner, Left, Full, Semi, Anti, Mark(ColumnId::fresh()), Single]
}

impl Case {
    fn join(&self, env: &Environment<'_>, kind: JoinKind, build: Side) -> Join {
        let left = table(&self.left, self.key_encoding, self.bound_encoding);
        let right = table(&self.right, self.key_encoding, self.bound_encoding);
        let key = |(position, &null_safe)| JoinKey {
            left: column(&left, position),
            right: column(&right, position),
            null_safe,
        };
        let keys = (FIRST_KEY..).zip(&self.null_safe).map(key).collect();
        let compare = |&(own, operator, other): &Comparison| {
            env.call(operator, [column(&left, own), column(&right, other)]).unwrap()
        };
        let conditions = self.condition.iter().map(compare).collect();
        Join { left, right, kind, keys, conditions, build }
    }

    fn is_match(&self, left: &Row, right: &Row) -> bool {
        let is_equal = |(key, &null_safe): (usize, &bool)| {
            left.keys[key] == right.keys[key] && (null_safe || left.keys[key].is_some())
        };
        let holds = |&(own, operator, other): &Comparison| {
            let bound = |row: &Row, position: usize| if position == LOW { row.low } else { row.high };
            let (Some(own), Some(other)) = (bound(left, own), bound(right, other)) else { return false };
            match operator {
                Builtin::Less => own < other,
                Builtin::LessOrEqual => own <= other,
                Builtin::Greater => own > other,
                Builtin::GreaterOrEqual => own >= other,
                _ => own == other,
            }
        };
        self.null_safe.iter().enumerate().all(is_equal) && self.condition.iter().all(holds)
    }

    fn expected(&self, kind: JoinKind) -> Answer {
        let mut rows = Vec::new();
        for (left, number) in self.left.iter().zip(0..) {
            let matches = self.right.iter().zip(0..).filter(|(right, _)| self.is_match(left, right));
            let matches: Vec<_> = matches.map(|(_, other)| [Some(number), Some(other)]).collect();
            match kind {
                JoinKind::Single if matches.len() > 1 => {
                    return (rows, Some(SCALAR_SUBQUERY_TOO_MANY_ROWS.name().to_owned()));
                }
                JoinKind::Mark(_) => rows.push([Some(number), Some(i64::from(!matches.is_empty()))]),
                JoinKind::Inner | JoinKind::Semi if matches.is_empty() => {}
                _ if matches.is_empty() => rows.push([Some(number), None]),
                JoinKind::Semi => rows.push([Some(number), None]),
                JoinKind::Anti => {}
                _ => rows.extend(matches),
            }
        }
        if kind == JoinKind::Full {
            for (right, number) in self.right.iter().zip(0..) {
                if !self.left.iter().any(|left| self.is_match(left, right)) {
                    rows.push([None, Some(number)]);
                }
            }
        }
        (rows, None)
    }

    fn check(&self, kinds: &[JoinKind], force_spill: bool) {
        let env = environment(&[
            ("selex.batchSize", self.batch_size.to_string()),
            ("selex.threads", self.threads.to_string()),
            ("selex.forceSpill", force_spill.to_string()),
        ]);
        for &kind in kinds {
            let (mut expected, expected_error) = self.expected(kind);
            for build in [Side::Right, Side::Left] {
                let join = self.join(&env, kind, build);
                if build == Side::Left && !join.can_hold_left() {
                    continue;
                }
                let (mut rows, error) = run(&env, join);
                let context = format!("{kind:?}, {build:?} built, spilled: {force_spill}");
                assert_eq!(error, expected_error, "{context}");
                if build == Side::Right && !force_spill {
                    let left_rows = |rows: &[[Option<i64>; 2]]| Vec::from_iter(rows.iter().map(|row| row[0]));
                    assert_eq!(left_rows(&rows), left_rows(&expected), "{context}");
                }
                rows.sort();
                expected.sort();
                if error.is_some() {
                    assert!(expected.iter().all(|row| rows.contains(row)), "{context}");
                } else {
                    assert_eq!(rows, expected, "{context}");
                }
            }
        }
    }
}

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(config(150))]

    #[test]
    fn in_memory(case in cases()) {
        case.check(&kinds(), false);
    }
}

proptest! {
    #![proptest_config(config(60))]

    #[test]
    fn spilled(case in cases()) {
        case.check(&kinds(), true);
    }
}

/// Enough rows for several threads to build the table, and for a partition of it each.
#[rstest]
#[case(Encoding::Gaps, 1)]
#[case(Encoding::Sparse, 3)]
fn a_table_that_many_threads_build(#[case] encoding: Encoding, #[case] copies: i64) {
    const ROWS: i64 = 270_000;
    let distinct = ROWS / copies;
    let row = |key: i64| Row { keys: [Some(key), None], low: None, high: None };
    let case = Case {
        left: (0..40).map(|number| row(number * 7919)).collect(),
        right: (0..ROWS).map(|number| row(number * 7 % distinct)).collect(),
        null_safe: vec![false],
        key_encoding: encoding,
        condition: &[],
        bound_encoding: Encoding::Dense,
        batch_size: 10_000,
        threads: 4,
    };
    let env = environment(&[("selex.threads", case.threads.to_string())]);
    assert_eq!(run(&env, case.join(&env, JoinKind::Left, Side::Right)), case.expected(JoinKind::Left));
}

/// The condition is `6 / (left.low - right.low) > 0`, and the right side is 1, 2, 3.
#[rstest]
#[case::after_its_match(&[5, 2, 3], &[0, 1, 2], false)]
#[case::before_any_match(&[5, 0, 2, 1, 9], &[0, 2], true)]
fn a_semi_join_fails_only_for_a_row_that_has_no_match_yet(
    #[case] left: &[i64],
    #[case] expected: &[i64],
    #[case] fails: bool,
    #[values(2, 100)] batch_size: usize,
) {
    let table = |lows: &[i64]| {
        let rows = Vec::from_iter(lows.iter().map(|&low| Row { keys: [None; 2], low: Some(low), high: None }));
        table(&rows, Encoding::Dense, Encoding::Dense)
    };
    let env = environment(&[("selex.batchSize", batch_size.to_string())]);
    let left = table(left);
    let right = table(&[1, 2, 3]);
    let difference = env.call(Builtin::Subtract, [column(&left, LOW), column(&right, LOW)]).unwrap();
    let quotient = env.call(Builtin::Divide, [Expr::literal(6), difference]).unwrap();
    let conditions = vec![env.call(Builtin::Greater, [quotient, Expr::literal(0)]).unwrap()];
    let join = Join { left, right, kind: JoinKind::Semi, keys: Vec::new(), conditions, build: Side::Right };
    let (rows, error) = run(&env, join);
    assert_eq!(Vec::from_iter(rows.iter().filter_map(|row| row[0])), expected);
    assert_eq!(error, fails.then(|| DIVIDE_BY_ZERO.name().to_owned()));
}

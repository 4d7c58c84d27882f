//! The cost of compiling five everyday expressions, and of evaluating them on one row.

use std::hint::black_box;

use criterion::{Criterion, criterion_group, criterion_main};
use selex::Projection;
use selex_tests::batch;
use serde::{Deserialize, Serialize};

const FIVE_EXPRESSIONS: [&str; 5] = [
    "cast(year as int) year",
    "upper(make) make",
    "case when price > 100 then 'high' else 'low' end band",
    "price * (1 - discount) net",
    "date_add(sold, 30) due",
];

#[derive(Serialize)]
struct Request {
    year: &'static str,
    make: &'static str,
    price: f64,
    discount: f64,
    sold: &'static str,
}

#[derive(Deserialize)]
#[expect(dead_code, reason = "only the cost of filling it matters")]
struct Features {
    year: i32,
    make: String,
    band: String,
    net: f64,
    due: String,
}

fn five_expressions(criterion: &mut Criterion) {
    let row = batch(
        "SELECT '2012' year, 'Tesla' make, 120.5::DECIMAL(12,2) price, 0.1::DECIMAL(4,2) discount, DATE'2020-01-31' sold",
    );
    let request = Request { year: "2012", make: "Tesla", price: 120.5, discount: 0.1, sold: "2020-01-31" };
    let projection = Projection::compile(row.schema(), FIVE_EXPRESSIONS).unwrap();

    let mut group = criterion.benchmark_group("five expressions");
    group.bench_function("compile", |b| {
        b.iter(|| Projection::compile(row.schema(), black_box(FIVE_EXPRESSIONS)).unwrap())
    });
    group.bench_function("evaluate", |b| b.iter(|| projection.evaluate(black_box(&row)).unwrap()));
    group.bench_function("evaluate_row", |b| {
        b.iter(|| projection.evaluate_row::<Features>(black_box(&request)).unwrap())
    });
    group.finish();
}

criterion_group!(benches, five_expressions);
criterion_main!(benches);

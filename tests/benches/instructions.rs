//! Counts the instructions that the main kernels take for each row. Unlike a time, the count is the same on every run.
//!
//! It runs itself under valgrind, once for each expression.

use std::process::Command;

use selex::Projection;
use selex::arrow::RecordBatch;
use selex_tests::batch;

const ROWS: usize = 50_000;
const INPUT: &str = "SELECT id, id / 7 x, (id / 100)::DECIMAL(12,2) price, string(id) digits, string(id / 8) fraction, \
    concat('Some words ', id) text, timestamp_seconds(id * 9999) ts, string(timestamp_seconds(id * 9999)) ts_text, \
    to_json(struct(id, string(id) name)) doc, sequence(0, int(id % 9)) list";
const KERNELS: [&str; 14] = [
    "cast(digits as int)",
    "cast(fraction as double)",
    "cast(ts_text as timestamp)",
    "cast(x as string)",
    "(x * x + 1) / 2",
    "price * (1 - 0.1)",
    "case when x > 100 then 'high' else 'low' end",
    "upper(text)",
    "text like '%99%'",
    "regexp_extract(text, '([0-9]+)')",
    "date_format(ts, 'yyyy-MM-dd HH:mm')",
    "from_json(doc, 'id BIGINT, name STRING')",
    "to_json(struct(id, text))",
    "transform(list, n -> n * 2 + 1)",
];

fn main() {
    if let Ok(kernel) = std::env::var("SELEX_KERNEL") {
        let input = batch(&format!("{INPUT} FROM range({ROWS})"));
        return counted(&Projection::compile(input.schema(), [kernel]).unwrap(), &input);
    }
    for kernel in KERNELS {
        let output = Command::new("valgrind")
            .args(["--tool=callgrind", "--callgrind-out-file=/dev/null", "--toggle-collect=*instructions*counted*"])
            .arg(std::env::current_exe().unwrap())
            .env("SELEX_KERNEL", kernel)
            .output()
            .expect("valgrind is installed");
        let report = String::from_utf8_lossy(&output.stderr);
        let count = report.lines().find_map(|line| line.split_once("Collected : ")?.1.trim().parse::<f64>().ok());
        println!("{:8.1}  {kernel}", count.filter(|_| output.status.success()).expect(&report) / ROWS as f64);
    }
}

#[inline(never)]
fn counted(projection: &Projection, input: &RecordBatch) {
    std::hint::black_box(projection.evaluate(input).unwrap());
}

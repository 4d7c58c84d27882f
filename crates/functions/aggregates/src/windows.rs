//! The functions that need `OVER`. Only their declarations are here: the executor's window operator computes them.

use selex_expr::prelude::*;
use selex_expr::window::WindowFunction;
use selex_expr::{Body, Function, Role};
use selex_types::condition::{COUNTER_DIFF_NEGATIVE_COUNTER_VALUE, COUNTER_DIFF_START_TIME_DECREASED};

use crate::{constant_in, over};

pub(crate) fn register(r: &mut Registry) {
    r.family("Windows");
    rankings(r);
    let shifts = [
        (
            "lag",
            -1,
            "`value` from `offset` rows earlier, or `default`.",
            over!("lag(x) OVER (ORDER BY x)", "(1), (2)"),
            "NULL; 1",
        ),
        (
            "lead",
            1,
            "`value` from `offset` rows later, or `default`.",
            over!("lead(x, 1, 0) OVER (ORDER BY x)", "(1), (2)"),
            "2; 0",
        ),
    ];
    for (name, sign, description, example, result) in shifts {
        let params = [
            ("value", ANY),
            ("offset", INT.constant().default(1)),
            ("default", ANY.default(Value::Null)),
            ignore_nulls(),
        ];
        declare(r, name, description)
            .takes_null_treatment()
            .shares_collation()
            .example(example, result)
            .generic(params, move |b| shift(b, sign))
            .spelled("{name}({0}, {1}, {2})");
    }
    declare(r, "nth_value", "`value` in row number `n` of the frame.")
        .takes_null_treatment()
        .example(over!("nth_value(x, 2) OVER (ORDER BY x)", "(5), (6), (7)"), "NULL; 6; 6")
        .generic([("value", ANY), ("n", INT.constant()), ignore_nulls()], |b| {
            let position = constant_in(b, 1, "n", 1..=i32::MAX.into())? as u32 - 1;
            let ignore_nulls = ignores_nulls(b, 2)?;
            b.spell(if ignore_nulls { "{name}({0}, {1}) ignore nulls" } else { "{name}({0}, {1})" });
            Ok(apply(b, &b.args[..1], b.arg_type(0), WindowFunction::NthValue { position, ignore_nulls })
                .nullable(true))
        });
    declare(
        r,
        "counter_diff",
        "How much a counter has grown since its last value, or NULL if it was reset: it fell, or its `start_time` rose.",
    )
    .takes_named_arguments()
        .example(over!("counter_diff(x) OVER (ORDER BY t)", "(1, 10), (2, 25), (3, 5)", "t, x"), "NULL; 15; NULL")
        .generic([("value", NUMERIC.exact()), ("start_time", ANY_TIMESTAMP.exact().optional())], counter_diff);
}

fn rankings(r: &mut Registry) {
    use WindowFunction::*;
    declare(r, "row_number", "The row's number in its partition, from 1.")
        .known_as(Builtin::RowNumber)
        .example(over!("row_number() OVER (ORDER BY x)", "(5), (5), (9)"), "1; 2; 3")
        .generic([], |b| Ok(apply(b, &[], DataType::Int, RowNumber)));
    declare(r, "rank", "One more than the number of rows that sort before this one.")
        .example(over!("rank() OVER (ORDER BY x)", "(5), (5), (9)"), "1; 1; 3")
        .generic([("ignored", ANY.repeated())], |b| Ok(apply(b, &[], DataType::Int, Rank)))
        .spelled("RANK()");
    declare(r, "dense_rank", "Like `rank`, with no gaps after ties.")
        .example(over!("dense_rank() OVER (ORDER BY x)", "(5), (5), (9)"), "1; 1; 2")
        .generic([("ignored", ANY.repeated())], |b| Ok(apply(b, &[], DataType::Int, DenseRank)))
        .spelled("DENSE_RANK()");
    declare(r, "percent_rank", "The share of the other rows that sort before this one.")
        .example(over!("percent_rank() OVER (ORDER BY x)", "(5), (6), (9)"), "0.0; 0.5; 1.0")
        .generic([("ignored", ANY.repeated())], |b| Ok(apply(b, &[], DataType::Double, PercentRank)))
        .spelled("PERCENT_RANK()");
    declare(r, "cume_dist", "The share of the rows that sort before this one or tie with it.")
        .example(over!("cume_dist() OVER (ORDER BY x)", "(5), (9)"), "0.5; 1.0")
        .generic([], |b| Ok(apply(b, &[], DataType::Double, CumeDist)));
    declare(r, "ntile", "Which of `buckets` nearly equal runs of rows this one is in, from 1.")
        .example(over!("ntile(2) OVER (ORDER BY x)", "(5), (6), (9)"), "1; 1; 2")
        .generic([("buckets", INT.exact().constant().default(1))], |b| {
            Ok(apply(b, &[], DataType::Int, Ntile(constant_in(b, 0, "buckets", 1..=i32::MAX.into())? as u32)))
        });
}

/// `lag` if `sign` is -1, and `lead` if it is 1.
fn shift(b: &mut Binder<'_>, sign: i32) -> Result<Expr> {
    let offset = sign * constant_in(b, 1, "offset", (-i32::MAX).into()..=i32::MAX.into())? as i32;
    // The default takes the type of the value, and may bring NULLs into it.
    let returns = match b.arg_type(2) {
        default if default.same_structure(&b.arg_type(0)) && default != b.arg_type(0) => b.arg_type(0).as_nullable(),
        _ => b.arg_type(0),
    };
    let args = [b.args[0].clone(), b.cast(b.args[2].clone(), &returns)?];
    Ok(apply(b, &args, returns, WindowFunction::Shift { offset, ignore_nulls: ignores_nulls(b, 3)? }))
}

fn counter_diff(b: &mut Binder<'_>) -> Result<Expr> {
    const NEGATIVE: Fault = Fault::new(COUNTER_DIFF_NEGATIVE_COUNTER_VALUE, "A counter cannot be negative.");
    const EARLIER: Fault = Fault::new(COUNTER_DIFF_START_TIME_DECREASED, "A counter's start time cannot go back.");
    let value = b.args[0].clone();
    let is_true = |test: Expr| b.call("<=>", [test, Expr::literal(true)]);
    let refuse = |test: Expr, fault: &'static Fault| {
        Ok::<_, Error>(b.apply_to(
            vec![is_true(test)?],
            BOOLEAN,
            rows(move |is_bad: bool| if is_bad { Err(fault) } else { Ok(false) }),
        ))
    };
    // The arguments in the last row before this one that has a value.
    let has_value = b.call("isnotnull", [value.clone()])?;
    let reading = b.call("when", [has_value.clone(), b.call("struct", &b.args[..])?])?;
    let reading_type = reading.data_type().clone();
    let lag = WindowFunction::Shift { offset: -1, ignore_nulls: true };
    let before = apply(b, &[reading, Expr::null(reading_type.clone())], reading_type, lag);

    // These are tested in order. A test that `refuse` makes raises where it holds, and is false elsewhere.
    let mut resets = vec![refuse(b.call("<", [value.clone(), Expr::literal(0)])?, &NEGATIVE)?];
    if let Some(start) = b.args.get(1) {
        let moved =
            |direction| b.call("and", [has_value.clone(), b.call(direction, [start.clone(), before.field(1)])?]);
        resets.extend([refuse(moved("<")?, &EARLIER)?, is_true(moved(">")?)?]);
    }
    let mut is_reset = b.call("<", [value.clone(), before.field(0)])?;
    for test in resets.into_iter().rev() {
        is_reset = b.call("or", [test, is_reset])?;
    }
    let growth = b.cast(b.call("-", [value, before.field(0)])?, &b.arg_type(0))?;
    b.call("if", [is_reset, Expr::null(b.arg_type(0)), growth])
}

fn declare<'r>(r: &'r mut Registry, name: &'static str, description: &'static str) -> &'r mut Function {
    r.function(name, description).role(Role::Window)
}

fn apply(b: &Binder<'_>, args: &[Expr], returns: DataType, function: WindowFunction) -> Expr {
    b.application(args.to_vec(), returns, Body::Window(function))
}

fn ignore_nulls() -> (&'static str, Param) {
    ("ignoreNulls", BOOLEAN.constant().default(false))
}

fn ignores_nulls(b: &Binder<'_>, position: usize) -> Result<bool> {
    Ok(b.modifiers().ignore_nulls.unwrap_or(b.constant(position)? == Value::Boolean(true)))
}

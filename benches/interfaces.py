#!/usr/bin/env python3
"""Time one job through each interface and shape of input, and how the time grows with rows, columns and steps."""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet

import selex
import tables
from selex.sql import SparkSession
from selex.sql import functions as F

JOB = ["cast(year as int) year", "upper(make) make"]
ROWS, FEW_ROWS, STATEMENTS = 2_000_000, 100_000, 2000
session = SparkSession.builder.getOrCreate()


def seconds(run: Callable[[], Any], rounds: int = 3) -> float:
    def once() -> float:
        start = time.perf_counter()
        run()
        return time.perf_counter() - start

    return min(once() for _ in range(rounds))


def through_frame(table: pa.Table, job: list[str] = JOB) -> Callable[[], Any]:
    frame = session.createDataFrame(table)
    return lambda: frame.selectExpr(*job).toArrow()


def interfaces(cars: pa.Table, shell: str, folder: Path) -> None:
    rows = list(zip(*cars[:FEW_ROWS].to_pydict().values(), strict=True))
    few, projection = session.createDataFrame(cars[:FEW_ROWS]), selex.Projection(cars.schema, JOB)
    encoded = pa.table({name: cars[name].dictionary_encode() for name in cars.column_names})
    pyarrow.parquet.write_table(cars, folder / "in.parquet", row_group_size=131_072)
    select = [shell, "select", str(folder / "in.parquet"), *JOB, "-o", str(folder / "out.parquet"), "--overwrite"]
    requests = (
        json.dumps({"sql": f"SELECT {', '.join(JOB)} FROM VALUES ('2012', 'Kia') t(year, make)"}) + "\n"
    ).encode()
    runs: list[tuple[str, int, Callable[[], Any]]] = [
        ("frame, one batch", ROWS, through_frame(cars)),
        ("frame, batches of 100 rows", ROWS, through_frame(pa.Table.from_batches(cars.to_batches(100)))),
        ("frame, dictionaries", ROWS, through_frame(encoded)),
        ("Projection, one batch", ROWS, lambda: projection(cars)),
        ("createDataFrame from tuples", FEW_ROWS, lambda: session.createDataFrame(rows, "year STRING, make STRING")),
        ("collect", FEW_ROWS, lambda: few.selectExpr(*JOB).collect()),
        ("Python UDF", FEW_ROWS, lambda: few.select(F.udf(str.upper, "string")("make")).toArrow()),
        ("selex select, Parquet to Parquet", ROWS, lambda: subprocess.run(select, check=True)),
        (
            "selex pipe, a row a statement",
            STATEMENTS,
            lambda: subprocess.run([shell, "pipe"], input=requests * STATEMENTS, check=True, capture_output=True),
        ),
    ]
    for name, count, run in runs:
        print(f"{name:36}{seconds(run) / count * 1e9:10.1f} ns/row", flush=True)


def growth(cars: pa.Table) -> None:
    def columns(count: int) -> Callable[[], Any]:
        return through_frame(
            pa.table({f"c{at}": cars["year"][:1000] for at in range(count)}), [f"int(c{at})" for at in range(count)]
        )

    def steps(count: int) -> Callable[[], Any]:
        return lambda: reduce(
            lambda frame, _: frame.withColumn("id", F.col("id") + 1), range(count), session.range(1000)
        ).toArrow()

    def leaves(count: int) -> Callable[[], Any]:
        group = tables.struct(**{f"f{at}": pa.array(range(100)) for at in range(100)})
        frame = session.createDataFrame(pa.table({f"s{at}": group for at in range(count // 100)}))
        return lambda: frame.flatten().toArrow()

    shapes: list[tuple[str, int, Callable[[int], Callable[[], Any]]]] = [
        ("rows", ROWS, lambda count: through_frame(pa.concat_tables([cars] * (count // ROWS)).combine_chunks())),
        ("columns", 300, columns),
        ("expressions", 300, lambda count: through_frame(cars[:1000], [f"int(year) + {at}" for at in range(count)])),
        ("chained steps", 300, steps),
        ("leaves to flatten", 2000, leaves),
    ]
    for name, count, make in shapes:
        small, large = seconds(make(count), 5), seconds(make(10 * count), 5)
        print(
            f"{count:,} {name}: {small * 1e3:.2f} ms; ten times as many: {large / small:.1f} times as long", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shell", default="target/release/selex", help="the selex binary")
    cars = tables.make("cars", ROWS, 1).select(["year", "make"])
    with tempfile.TemporaryDirectory() as folder:
        interfaces(cars, parser.parse_args().shell, Path(folder))
    growth(cars)


if __name__ == "__main__":
    main()

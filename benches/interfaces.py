#!/usr/bin/env python3
"""Time one job through each interface and shape of input, and how time and memory grow with rows, columns and steps."""

import argparse
import json
import multiprocessing
import re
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


def make_cars(count: int) -> pa.Table:
    return tables.make("cars", count, 1).select(["year", "make"])


def interfaces(cars: pa.Table, shell: str, folder: Path) -> None:
    tuples = list(zip(*cars[:FEW_ROWS].to_pydict().values(), strict=True))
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
        ("createDataFrame from tuples", FEW_ROWS, lambda: session.createDataFrame(tuples, "year STRING, make STRING")),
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


def rows(count: int) -> Callable[[], Any]:
    return through_frame(pa.concat_tables([make_cars(1000)] * (count // 1000)).combine_chunks())


def columns(count: int) -> Callable[[], Any]:
    years = make_cars(1000)["year"]
    return through_frame(pa.table({f"c{at}": years for at in range(count)}), [f"int(c{at})" for at in range(count)])


def expressions(count: int) -> Callable[[], Any]:
    return through_frame(make_cars(1000), [f"int(year) + {at}" for at in range(count)])


def steps(count: int) -> Callable[[], Any]:
    return lambda: reduce(
        lambda frame, _: frame.withColumn("id", F.col("id") + 1), range(count), session.range(1000)
    ).toArrow()


def leaves(count: int) -> Callable[[], Any]:
    group = tables.struct(**{f"f{at}": pa.array(range(100)) for at in range(100)})
    frame = session.createDataFrame(pa.table({f"s{at}": group for at in range(count // 100)}))
    return lambda: frame.flatten().toArrow()


def cost(make: Callable[[int], Callable[[], Any]], count: int) -> tuple[float, int]:
    """The seconds that a job takes, and the kilobytes by which it raises the peak memory of a new Linux process."""

    def kilobytes(key: str) -> int:
        return int(re.findall(rf"{key}:\s*(\d+)", Path("/proc/self/status").read_text())[0])

    run = make(count)
    Path("/proc/self/clear_refs").write_text("5")
    before = kilobytes("VmRSS")
    run()
    added = kilobytes("VmHWM") - before
    return seconds(run, 7), added


def growth() -> None:
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for make, count in ((rows, ROWS), (columns, 300), (expressions, 300), (steps, 300), (leaves, 2000)):
            (taken, memory), (longer, more_memory) = (pool.apply(cost, (make, n)) for n in (count, 10 * count))
            print(
                f"{count:,} {make.__name__}: {taken * 1e3:.2f} ms and {memory / 1024:.1f} MB; ten times as many take "
                f"{longer / taken:.1f} times as long, and {more_memory / memory:.1f} times the memory",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shell", default="target/release/selex", help="the selex binary")
    with tempfile.TemporaryDirectory() as folder:
        interfaces(make_cars(ROWS), parser.parse_args().shell, Path(folder))
    growth()


if __name__ == "__main__":
    main()
